"""A tree that no recipe has heard of, and on which each speed-up gets in the way somewhere."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support.project import Project, make_repository, venv_with

from bench.scaling import estimate
from orchestrator.knowledge.eras import eras

pytestmark = pytest.mark.engine

HOST = f"3.{sys.version_info.minor}"
COMMON = "#include <odd/common.h>\n"
# In one batch, the first file's declaration makes the second's function private.
LOST_IN_A_BATCH = {
    "src/ir/d_declares.cc": "static int Lost();",
    "src/ir/d_defines.cc": "int Lost() { return 5; }",
    "src/ir/d_uses.cc": "#define ALONE\n#include <cstddef>\nint Lost();\nint lost = Lost();",
}
SOURCES = {
    **LOST_IN_A_BATCH,
    "include/odd/common.h": "#pragma once\nconst int kCommon = 7;",
    **{f"src/target/many_{n}.cc": COMMON + f"int many_{n} = kCommon;" for n in range(85)},
    "src/target/sees.cc": '#ifdef BATCH_PRELUDE\nextern "C" int TVMSeen() { return 7; }\n#endif',
    "include/odd/few.h": "#pragma once\n#define FEW\nconst int kFew = 3;",
    **{f"src/target/few_{n}.cc": f"#include <odd/few.h>\nint few_{n} = kFew;" for n in range(15)},
    "src/target/zz_sees.cc": "#ifdef FEW\n"
    'extern "C" int TVMSeenInFolder() { return kFew; }\n#endif',
    "src/ir/a_clash.cc": 'static int kCommon = 1;\nextern "C" int TVMOwn() { return kCommon; }',
    "src/runtime/level.cc": "#ifndef __OPTIMIZE__\n#error only when optimised\n#endif",
    "extra.cc": 'extern "C" const char* TVMCommit() { return COMMIT; }',
    "tool.cc": '#include <cstdio>\nextern "C" const char* TVMCommit();\n'
    "int main() { std::puts(TVMCommit()); }",
    "unused.cc": "#error no wheel needs this",
    "python/tvm/hello.py": "def main():\n    print('usage: hello')",
}
MORE_CMAKE = """
find_package(Git REQUIRED)
execute_process(COMMAND ${GIT_EXECUTABLE} rev-parse HEAD OUTPUT_VARIABLE commit
                OUTPUT_STRIP_TRAILING_WHITESPACE)
add_library(odd_extra SHARED extra.cc)
target_compile_definitions(odd_extra PRIVATE COMMIT="${commit}")
install(TARGETS odd_extra DESTINATION plugins)
add_executable(odd_tool tool.cc)
target_link_libraries(odd_tool odd_extra)
add_library(odd_unused SHARED unused.cc)
target_link_options(odd_core PRIVATE -Wl,--no-undefined)
set_target_properties(odd_core PROPERTIES OUTPUT_NAME tvm_compiler)
"""


def add(project, sources):
    for name, text in sources.items():
        (project.tree / name).parent.mkdir(exist_ok=True)
        (project.tree / name).write_text(text + "\n")


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("odd"))
    add(project, SOURCES)
    cmake = project.tree / "CMakeLists.txt"
    cmake.write_text(cmake.read_text().replace("tvm_compiler", "odd_core") + MORE_CMAKE)
    project.edit("pyproject.toml", "[tool.", '[project.scripts]\nhello = "tvm.hello:main"\n[tool.')
    project.commit = make_repository(project.tree)
    project.write(tvm={"odd": {"git": "tvm"}}, python=HOST, optimize="quick")
    (project.cell,) = project.build().cells.values()
    return project


@pytest.fixture(scope="module")
def installed(odd):
    return venv_with(odd.folder / "venv", odd.cell["install"])


def test_the_wheel_follows_the_trees_own_packaging(odd):
    with zipfile.ZipFile(odd.cell["wheels"][0]["path"]) as wheel:
        names = set(wheel.namelist())
        info = f"apache_tvm-{odd.cell['version']}.dist-info"
        assert b"hello = tvm.hello:main" in wheel.read(f"{info}/entry_points.txt")
        extra = b'cloudpickle; python_version >= "3.10" and extra == "tuning"'
        assert b"Provides-Extra: tuning\nRequires-Dist: " + extra in wheel.read(f"{info}/METADATA")
    assert {"tvm/plugins/libodd_extra.so", "tvm/include/odd/common.h"} <= names
    assert not [name for name in names if "unused" in name or "libtvm_ffi" in name]


def test_a_further_program_is_a_command_and_the_tree_knows_its_commit(odd, installed):
    printed = subprocess.check_output([odd.folder / "venv/bin/odd_tool"], env={}, text=True)
    assert printed == f"{odd.commit}\n"


def test_that_program_runs_in_the_image_too(odd):
    image = odd.cell["image"]["reference"]
    command = ["docker", "run", "--rm", "--network=none", image, "odd_tool"]
    assert subprocess.check_output(command, text=True) == f"{odd.commit}\n"


def test_its_common_header_is_precompiled_and_a_file_that_clashes_with_it_is_right(installed):
    assert installed("from tvm.base import COMPILER as c; print(c.TVMOwn(), c.TVMSeen())") == "1 7"


def test_a_header_that_a_few_files_of_a_large_folder_include_is_precompiled_for_it(installed):
    assert installed("from tvm.base import COMPILER as c; print(c.TVMSeenInFolder())") == "3"


def test_the_output_and_the_record_say_what_was_dropped_and_why(odd):
    dropped = {
        (each["what"], each["where"].split()[0]): each["why"] for each in odd.cell["dropped"]
    }
    assert "redefinition of 'kCommon'" in dropped["the precompiled header", "src/ir/a_clash.cc"]
    assert "redefinition of 'Helper'" in dropped["batching", "src/ir/c_clash.cc"]
    assert "only when optimised" in dropped["-O0 for -O3", "src/runtime/level.cc"]
    assert dropped["every speed-up", "src/ir/d_declares.cc"] == "undefined symbol: Lost()"
    record = json.loads((odd.store / f"builds/records/{odd.cell['build']}.json").read_text())
    assert record["dropped"] == odd.cell["dropped"]
    assert "dropped the precompiled header at src/ir/a_clash.cc" in odd.run("build").out


def test_cached_objects_and_one_job_give_the_same_wheels_and_the_same_account(odd):
    shutil.rmtree(odd.cache / "steps")
    (again,) = odd.build("--store", "again", "--jobs", "1").cells.values()
    assert [each["sha256"] for each in again["wheels"]] == [
        each["sha256"] for each in odd.cell["wheels"]
    ]
    assert again["dropped"] == odd.cell["dropped"]


def test_a_symbol_that_the_tree_really_lacks_costs_no_second_compile(odd):
    add(odd, {"src/target/many_3.cc": COMMON + "int Absent();\nint many_3 = Absent();"})
    odd.write(tvm={"odd": {"path": "tvm"}}, python=HOST, optimize="quick")
    (cell,) = odd.build("--store", "broken", status=1).cells.values()
    assert "undefined symbol: Absent()" in cell["reason"]
    after_link = Path(cell["log"]).read_text().partition("undefined symbol")[2]
    assert after_link.count("\ncompiled ") <= 2  # the file, and the rest of its batch


def test_only_code_that_no_wheel_has_is_left_unoptimised_and_clang_takes_the_lighter_flags(project):
    optimised = "#ifndef __OPTIMIZE__\n#error not optimised\n#endif"
    allocator = eras()["0.24"].speed_ups.allocator["LD_PRELOAD"]
    ffi = "3rdparty/tvm-ffi"
    sources = {
        f"src/{folder}/many_{n}.cc": optimised for folder in ("ir", "target") for n in range(13)
    }
    sources |= {f"{ffi}/src/{name}.cc": optimised for name in ("shared", "static")}
    sources["src/ir/allocator.cc"] = f'#if !__has_include("{allocator}")\n#error absent\n#endif'
    add(project, sources)
    both = (
        "add_library(both OBJECT src/static.cc)\nadd_library(tvm_ffi SHARED $<TARGET_OBJECTS:both>"
    )
    project.edit(f"{ffi}/CMakeLists.txt", "add_library(tvm_ffi SHARED", f"{both} src/shared.cc")
    project.edit(
        "CMakeLists.txt", "${RUNTIME_SOURCES}", "${RUNTIME_SOURCES} $<TARGET_OBJECTS:both>"
    )
    project.write(python=HOST)
    (cell,) = project.build().cells.values()
    unoptimised = {each["why"] for each in cell["dropped"] if "Helper" not in each["why"]}
    assert unoptimised == {f"{ffi}/src/shared.cc:2:2: error: not optimised"}
    (log,) = project.cache.glob("logs/*/compile.log")
    assert "without it" not in log.read_text()
    path = [stretch.name for stretch in estimate([log.read_text()], 64).critical_path]
    assert (path[:4], path[-2:]) == (
        ["unpack", "configure", "rehearse", "plan"],
        ["link", "finish"],
    )


def test_a_wheel_that_only_batches_break_is_built_again_without_them(project):
    add(project, LOST_IN_A_BATCH)
    project.write(python=HOST)
    result = project.build()
    (cell,) = result.cells.values()
    assert "undefined symbol" in result.err.partition("built again with none")[0]
    (dropped,) = cell["dropped"]
    assert (cell["state"], dropped["what"]) == ("built", "every speed-up")
    assert "undefined symbol" in dropped["why"]
    again = project.build()
    assert (list(again.states.values()), "started" in again.err) == (["cached"], False)
    assert list(project.plan().states.values()) == ["done"]
