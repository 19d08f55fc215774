import random
import re
import sys

import pytest

from bench.scaling import estimate
from orchestrator.base.files import RECIPES

sys.path.insert(0, str(RECIPES / "scripts/build"))
import batches
import objects
import toolchain
import unity
from batches import Batch, Savings
from compilers import Compilers
from objects import Command
from step import OutOfMemoryError, ran_out_of_memory
from unity import Unity


def plan(commands, size):
    return [batch.members for batch in batches.plan(commands, size, None, Savings())]


@pytest.fixture
def command(tmp_path):
    def command(name, text="", flags=("c++",), target="tvm"):
        source = tmp_path / name
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text(text)
        return Command(flags, source, tmp_path / f"CMakeFiles/{target}.dir/{name}.o")

    return command


@pytest.fixture
def tree(command):
    return [command(f"src/d{i % 7}/e{i % 3}/f{i}.cc") for i in range(400)]


def test_every_file_is_in_one_batch_whatever_the_order(tree):
    planned = plan(tree, 24)
    assert sorted(c.source for batch in planned for c in batch) == sorted(c.source for c in tree)
    assert all(8 <= len(batch) <= 24 for batch in planned)
    assert plan(random.Random(0).sample(tree, len(tree)), 24) == planned


def test_a_new_file_leaves_nearly_all_batches_alone(tree, command):
    before = set(plan(tree, 24))
    lost = [
        len(before - set(plan([*tree, command(f"src/d{i % 7}/e1/new{i}.cc")], 24)))
        for i in range(10)
    ]
    assert max(lost) <= 2


def test_a_backends_files_disturb_no_batch(tree, command):
    more = [command("src/d1/e1/build_cuda_on.cc"), command("src/d2/vulkan/device.cc")]
    assert set(plan(tree, 24)) < set(plan([*tree, *more], 24))


def test_large_files_make_smaller_batches_and_a_huge_one_is_alone(command):
    sizes = [batches.MOST_BYTES // 8] * 20 + [batches.MOST_BYTES * 2]
    files = [command(f"src/f{i}.cc", " " * size) for i, size in enumerate(sizes)]
    planned = plan(files, 24)
    assert (files[-1],) in planned
    assert max(map(len, planned)) <= 8
    assert sum(map(len, planned)) == len(files)


def test_files_stay_apart_if_their_target_flags_or_headers_differ(command):
    files = [
        command("a.cc"),
        command("b.cc", target="runtime"),
        command("c.cc", flags=("c++", "-fno-rtti")),
        command("d.cc", "#define WIDE 1\n#include <json.h>\n"),
        command("e.cc", "#include <json.h>\n#define LOCAL 1\n"),
    ]
    planned = [[c.source.stem for c in batch] for batch in plan(files, 24)]
    assert planned == [["d"], ["a", "e"], ["b"], ["c"]]


def test_the_culprit_is_the_file_that_the_error_is_in(command):
    batch = Batch(tuple(command(f"{name}.cc") for name in "abcdef"))
    a, e = batch.members[0].source, batch.members[4].source
    direct = f"{a}:1:1: warning: x\n{e}:3:4: fatal error: redefinition\n{a}:1:1: note: here\n"
    assert batches.culprit(batch, direct) == 4
    assert batches.culprit(batch, f"In file included from {e}:2:\n/x.h:1:1: error: y\n") == 4
    assert batches.culprit(batch, "/x.h:1:1: error: in a template\n") is None
    assert batches.culprit(batch, f"{a}:1:1: error: its own fault\n") == 0


def test_an_error_of_the_trees_own_is_reached_with_no_other_file_compiled(command):
    members = tuple(command(f"{name}.cc", flags=("c++", "-O2")) for name in "abcdef")
    batch = Batch(members, "#include <x.h>\n#include <y.h>", common_prelude="#include <x.h>")
    broken, dropped = members[3].source, []
    while retreat := batches.retreat(batch, [m.source for m in batch.members].index(broken), "-O2"):
        batch = retreat.parts[0]
        dropped.append(retreat.dropped)
    headers = ["its folder's precompiled header", "the precompiled header"]
    assert dropped == ["batching", *headers, "batching", "-O2 for -O3"]
    assert [(member.source, member.flags) for member in batch.members] == [(broken, ("c++", "-O3"))]


def test_the_prelude_has_what_most_files_include_and_leaves_the_runtime_alone(
    command, tmp_path, monkeypatch
):
    monkeypatch.setattr(batches, "SOURCE", tmp_path)
    flags = ("c++", f"-I{tmp_path}/include")
    for name, text in {"deep": "", "top": "#include <new/deep.h>", "rare": ""}.items():
        command(f"include/new/{name}.h", text)
    command("src/private.h", "#include <new/top.h>")
    texts = ["#include <new/deep.h>", "#include <new/rare.h>", *['#include "private.h"'] * 8]
    files = [command(f"src/f{i}.cc", text, flags, "renamed") for i, text in enumerate(texts)]
    runtime = [command(f"src/runtime/f{i}.cc", texts[0], flags, "other") for i in range(10)]
    cuda = [command(f"src/cuda/f{i}.cc", texts[1], flags, "renamed") for i in range(20)]
    planned = batches.plan([*files, *runtime, *cuda], 5, {"A": "B"}, Savings())
    preludes = {(batch.members[0].target, batch.prelude) for batch in planned if batch.members[1:]}
    expected = "#ifndef BATCH_PRELUDE\n#define BATCH_PRELUDE\n#define A B\n"
    expected += "#include <new/deep.h>\n#include <new/top.h>\n#endif\n"
    assert preludes == {("renamed", expected), ("other", "")}


def test_a_large_folder_and_several_batches_with_their_own_flags_get_further_headers(
    command, tmp_path, monkeypatch
):
    monkeypatch.setattr(batches, "SOURCE", tmp_path)
    flags = ("c++", f"-I{tmp_path}/include")
    for name in "all", "large", "rare", "small", "apart", "alone":
        command(f"include/{name}.h")

    def files(folder, count, *own):
        text = f"#include <all.h>\n#include <{folder}.h>\n"
        return [command(f"src/{folder}/f{i}.cc", text, (*flags, *own)) for i in range(count)]

    rest = [command(f"src/rest/f{i}.cc", "#include <all.h>", flags) for i in range(30)]
    rare = command("src/large/rare.cc", "#include <rare.h>", flags)
    commands = [*files("large", 21), rare, *files("small", 10), *rest]
    commands += [*files("apart", 6, "-fno-rtti"), *files("alone", 4, "-fno-plt")]
    found = {
        (batch.members[0].source.parent.name, *re.findall(r"<(\w+)", batch.prelude))
        for batch in batches.plan(commands, 5, {}, Savings())
    }
    assert found == {
        ("large", "all", "large"),
        ("small", "all"),
        ("rest", "all"),
        ("apart", "all", "apart"),
        ("alone",),
    }


def test_lighter_flags_go_to_the_compiler_library_and_never_to_the_runtime(command):
    names = ["hot/a", "hot/b", "cold/a", "cold/b", "colder/a", "runtime/cold/a"]
    files = [command(f"src/{name}.cc") for name in names]
    files += [
        command("src/cold/own_flags.cc", flags=("c++", "-fno-rtti")),
        command("src/cold/configures.cc", "#define WIDE 1\n#include <json.h>\n"),
        command("src/cold/small_target.cc", target="small"),
        ffi := command("src/ffi.cc", target="ffi"),
    ]
    savings = Savings(["-all"], ["-cold"], ["src/cold", "runtime/cold"], {ffi.output})
    flags = {
        str(member.source).rpartition("/src/")[2].removesuffix(".cc"): " ".join(batch.flags)
        for batch in batches.plan(files, 4, {}, savings)
        for member in batch.members
    }
    assert flags == {
        **dict.fromkeys(["hot/a", "hot/b", "colder/a"], "-all"),
        **dict.fromkeys(["cold/a", "cold/b", "cold/own_flags"], "-all -cold"),
        **dict.fromkeys(["runtime/cold/a", "cold/configures", "cold/small_target"], ""),
        "ffi": "-O0",
    }


@pytest.mark.parametrize("prelude", ["", "#define A"])
def test_the_way_back_ends_without_the_lighter_flags(command, prelude):
    batch = Batch((command("a.cc", flags=("c++", "-O2")),), prelude, ("-O1",))
    while retreat := batches.retreat(batch, 0, "-O2"):
        (batch,) = retreat.parts
    assert batch == Batch((command("a.cc", flags=("c++", "-O3")),))


@pytest.mark.parametrize(
    ("status", "output", "is_memory"),
    [
        (-9, "", True),
        (1, "g++: fatal error: Killed signal terminated program cc1plus", True),
        (1, "clang++: error: unable to execute command: Killed", True),
        (1, "cc1plus: out of memory allocating 65536 bytes", True),
        (1, "LLVM ERROR: out of memory\nAllocation failed", True),
        (1, "collect2: fatal error: ld terminated with signal 9 [Killed]", True),
        (1, 'a.cc:3:1: error: expected ;\n    3 | LOG(FATAL) << "out of memory"', False),
        (1, "a.cc:3:1: error: static assertion failed: Killed, out of memory", False),
        (1, "ld.lld: error: undefined symbol: out of memory", False),
        (-11, "", False),
    ],
)
def test_a_lack_of_memory_is_told_from_an_error_that_speaks_of_one(status, output, is_memory):
    assert ran_out_of_memory(status, output) is is_memory


@pytest.mark.parametrize(("cores", "gib", "jobs"), [(2, 24, 2), (16, 8, 4), (8, 1, 1)])
def test_jobs_fit_both_cores_and_memory(monkeypatch, cores, gib, jobs):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(cores))
    monkeypatch.setattr("os.sysconf", {"SC_PHYS_PAGES": gib, "SC_PAGE_SIZE": 1 << 30}.get)
    monkeypatch.setattr(toolchain, "_numbers", lambda *_: [])
    assert toolchain.jobs() == jobs


def test_a_compiler_killed_for_memory_runs_again_with_fewer_jobs(command, tmp_path, capsys):
    dies_once = command("a.cc", flags=("sh", "-c", "[ -e died ] || { touch died; kill -9 $$; }"))
    assert Compilers(tmp_path, 4, {}).run(dies_once, "a").status == 0
    assert "going on with 2 job(s)" in capsys.readouterr().out
    always = command("b.cc", flags=("sh", "-c", "kill -9 $$"))
    with pytest.raises(OutOfMemoryError, match="even with one job"):
        Compilers(tmp_path, 4, {}).run(always, "b")


@pytest.mark.parametrize(
    ("with_it", "status", "runs"),
    [
        ("exit 0", 0, "on on"),
        ("kill -SEGV $$", 0, "on off off"),
        ("echo a.cc:1:1: error: its own; exit 1", 1, "on on"),
    ],
)
def test_the_allocator_is_given_up_only_if_it_is_at_fault(command, tmp_path, with_it, status, runs):
    script = f'echo ${{FAST:-off}} >> runs; [ -z "$FAST" ] || {{ {with_it}; }}'
    compilers = Compilers(tmp_path, 2, {"FAST": "on"})
    for name in "ab":
        assert compilers.run(command(name, flags=("sh", "-c", script)), name).status == status
    assert (tmp_path / "runs").read_text().split() == runs.split()


@pytest.mark.parametrize(("with_it", "runs"), [(":", "on"), ("kill -SEGV $$", "on off")])
def test_the_launcher_takes_the_allocator_where_it_works(tmp_path, monkeypatch, with_it, runs):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(objects.ALLOCATOR, '{"FAST": "on"}')
    (tmp_path / "c++").write_text(
        f'[ "$1" = -E ] && exit 1; echo ${{FAST:-off}} >> runs; [ -z "$FAST" ] || {with_it}; : >a.o'
    )
    assert objects.launch(["sh", "c++", "-c", "a.cc", "-o", "a.o"]) == 0
    assert (tmp_path / "runs").read_text().split() == runs.split()


# It fails on both clashing files together. Each of those alone ends only once the other has begun.
CLASHING = """
case "$*" in *" -E "*) exit 1 ;; esac
for word; do case $last in -c) source=$word ;; -o) output=$word ;; esac; last=$word; done
case $(grep -c clash "$source") in
  2) exit 1 ;;
  1) echo >> begun; until [ "$(wc -l < begun)" = 2 ]; do sleep 0.01; done ;;
esac
echo object > "$output"
"""


def test_the_parts_of_a_failed_batch_run_side_by_side_and_the_log_says_what_they_awaited(
    command, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(unity, "FOLDER", tmp_path / "batches")
    compiler = command("c++", '#!/bin/sh\nexec timeout 60 sh clashing.sh "$@"').source
    compiler.chmod(0o755)
    command("clashing.sh", CLASHING)
    members = tuple(command(f"clash{i}.cc", "clash", (str(compiler),)) for i in range(2))
    Unity(tmp_path, Compilers(tmp_path, 2, {})).compile([Batch(members, "#define A")])
    log = capsys.readouterr().out
    assert re.findall(r"(?m)^(\w+) .* s of CPU \(job \d+(.*)\)$", log) == [
        ("compiled", ""),
        ("tried", ", after 1"),
        ("tried", ", after 2"),
        *[("compiled", ", after 3")] * 2,
    ]
    assert len(estimate([log + "phase compile took 1 s, 1 s of CPU"], 2).critical_path) == 4
