"""Platforms and runtime-only cells: their ids, their plans, their indexes and `match`."""

import json
import re
from contextlib import suppress
from types import SimpleNamespace

import pytest
import yaml
from support import entries
from support.matching import Shop, linux
from support.planning import builds, made_up_lock

from orchestrator.base.errors import HostError, InputError
from orchestrator.execute import Engine
from orchestrator.knowledge.eras import eras
from orchestrator.lock.file import CondaPackage, Lock
from orchestrator.lock.needs import conda_needs
from orchestrator.match.model import Host
from orchestrator.matrix.profile import Profile
from orchestrator.matrix.read import read
from orchestrator.plan.dockerfile import rendered
from orchestrator.plan.fanout import github_matrix, work_of
from orchestrator.plan.planner import Planner
from orchestrator.run.threads import Threads
from orchestrator.site import derived
from orchestrator.store import channels

ARM = "linux-aarch64"
BOTH = ["linux-64", ARM]
BOARD = {"platform": ARM, "runtime_only": True}
FULL, SMALL = "tiny-llvm-py3.12", "tiny-llvm-runtime-py3.12-linux-aarch64"


@pytest.fixture(autouse=True)
def machine(monkeypatch):
    def become(system, cpu):
        monkeypatch.setattr("platform.system", lambda: system)
        monkeypatch.setattr("platform.machine", lambda: cpu)

    become("Linux", "x86_64")
    return become


def planned(project, **keys):
    project.write(**keys)
    matrix = read(project.matrix)
    planner = Planner(matrix, made_up_lock(matrix, project.cache))
    return {cell.id: planner.plan(cell) for cell in matrix.cells}


@pytest.mark.parametrize(
    ("keys", "ids"),
    [
        ({"platform": ARM}, [FULL]),
        ({"platform": BOTH}, [FULL, f"{FULL}-{ARM}"]),
        ({"platform": BOTH[::-1]}, [f"{FULL}-{ARM}", FULL]),
        ({"platform": BOTH, "python": "colab"}, ["tiny-llvm-colab"]),
        ({"platform": BOTH, "exclude": {"platform": "*aarch64"}}, [FULL]),
        ({"include": BOARD}, [FULL, SMALL]),
        ({"include": BOARD, "python": ["3.12", "colab"]}, [FULL, "tiny-llvm-colab", SMALL]),
        ({"include": {"runtime_only": True}}, [FULL, "tiny-llvm-runtime-py3.12"]),
        ({"platform": ARM, "overrides": {"runtime_only": True}}, [SMALL]),
        ({"include": {"runtime_only": True}, "overrides": {"runtime_only": False}}, [FULL]),
        (
            {"platform": BOTH, "overrides": {"match": {"platform": ARM}, "runtime_only": True}},
            [FULL, SMALL],
        ),
    ],
)
def test_ids(project, keys, ids):
    project.write(**keys)
    assert [cell.id for cell in read(project.matrix).cells] == ids


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"platform": ["linux-64", "linux-arm64"]}, "unknown platform 'linux-arm64'"),
        ({"runtime_only": True}, "Move it into an entry of overrides"),
        ({"include": {"runtime_only": "perhaps"}}, "runtime_only takes true or false"),
        ({"include": {**BOARD, "python": "colab"}}, "colab is always linux-64"),
        ({"overrides": {"match": {"platform": ARM}, "runtime_only": True}}, "No cell has platform"),
    ],
)
def test_mistakes(project, keys, words):
    project.write(**keys)
    with pytest.raises(InputError, match=words):
        read(project.matrix)


def test_a_board_changes_no_other_build_and_is_tested_with_the_full_cells_own(project):
    alone = builds(project)[FULL]
    cells = planned(project, include=BOARD)
    assert cells[FULL].build.key == alone.key == cells[SMALL].build.desktop.key
    assert {step.key for step in alone.wheel_steps} < {
        n.key for n in cells[SMALL].build.smoke.graph
    }
    assert work_of(list(cells.values())) == {"trees": 1, "compiles": 2, "smoke_tests": 2}
    (job,) = github_matrix(list(cells.values()))["include"]
    assert (job["cells"], job["runner"]) == ([FULL, SMALL], "ubuntu-24.04")

    without_it = planned(project, platform=ARM, overrides={"runtime_only": True})[SMALL]
    assert without_it.build.key == cells[SMALL].build.key


def test_the_builder_of_a_board_is_x86_and_has_no_llvm(project):
    build = planned(project, include=BOARD)[SMALL].build
    assert {node.platform for node in build.smoke.graph if hasattr(node, "platform")} == {
        "linux-64"
    }
    assert "llvm" not in build.environments
    texts = rendered(build)
    assert re.search(r'set\(USE_LLVM "?OFF', texts["config.cmake"])
    assert "/opt/cross" in texts["Dockerfile"]
    assert "pip install" not in texts["Dockerfile"]
    (wheel,) = build.steps["package"].settings.wheels
    assert wheel.platform == "manylinux_2_28_aarch64"
    assert "+llvmruntime." in wheel.version


def test_a_script_runs_on_the_board_only_if_it_is_meant_for_it(project):
    for name in "compiles", "loads":
        (project.folder / f"{name}.py").write_text(f"print({name!r})")
    overrides = [{"smoke": "compiles.py"}, {"match": {"platform": ARM}, "smoke": "loads.py"}]
    build = planned(project, include=BOARD, overrides=overrides)[SMALL].build
    scripts = json.loads(build.files()["inputs/smoke.json"].content)["scripts"]
    assert [name for name, *_ in scripts if name in ("compiles", "loads")] == ["loads"]


def test_only_the_cpu_and_opencl_are_cross_compiled(project):
    cells = planned(project, backend=["opencl", "cuda", "vulkan"], include=BOARD)
    skipped = {each.cell.backend: each.skip.rule for each in cells.values() if each.skip}
    assert skipped == {"cuda": "cross-backend", "vulkan": "cross-backend"}


def test_the_lock_keeps_apart_two_platforms_packages_of_one_name():
    lock = Lock()
    packages = {
        subdir: CondaPackage(
            file="_openmp_mutex-4.5-20_gnu.conda", subdir=subdir, sha256=digit * 64
        )
        for subdir, digit in zip(BOTH, "01", strict=True)
    }
    for subdir, package in [*packages.items()] * 2:
        lock.add_environment(subdir, (), [package])
    assert [lock.environment(subdir) for subdir in BOTH] == [(p,) for p in packages.values()]
    assert lock.environments["linux-64"].packages == ("_openmp_mutex-4.5-20_gnu.conda",)


@pytest.mark.parametrize("era", eras())
def test_nothing_in_a_full_arm_build_is_for_x86(project, era):
    ref = eras()[era].example.ref
    project.write(tvm=[ref], backend="cuda+opencl+opengl+vulkan", platform=ARM)
    matrix = read(project.matrix)
    (cell,) = matrix.cells
    build = Planner(matrix, Lock()).preview(cell)
    texts = [*rendered(build).values(), repr(conda_needs(Profile(cell, eras()[era])))]
    texts += [file.content.decode() for file in build.files().values()]
    texts += [repr(each.inputs) for each in build.environments.values()]
    assert not re.findall(r".*(?:x86|amd64|linux-64).*", "\n".join(texts))


def test_plan_says_what_is_untried_and_what_is_emulated(project, machine):
    def notes(**keys):
        return {id_: " ".join(each.notes) for id_, each in planned(project, **keys).items()}

    said = notes(platform=BOTH, include=BOARD)
    assert said[FULL] == ""
    assert re.search("untried.*needs an Arm engine.*runtime_only", said[f"{FULL}-{ARM}"])
    assert "emulated with QEMU" in said[SMALL]
    assert "untried" not in said[SMALL]

    machine("Darwin", "arm64")
    said = notes(python=["3.12", "colab"], include=BOARD)
    assert re.search("emulate all of it: the compile.*10 times", said["tiny-llvm-colab"])
    for native in FULL, SMALL:
        assert "untried" in said[native]
        assert "emulate" not in said[native]


@pytest.mark.parametrize(
    ("system", "cpu", "runs"),
    [("linux", "x86_64", ["linux-64"]), ("linux", "aarch64", [ARM]), ("darwin", "aarch64", BOTH)],
)
def test_an_engine_holds_up_only_what_it_cannot_run(monkeypatch, system, cpu, runs):
    monkeypatch.setattr("orchestrator.execute.client.sys", SimpleNamespace(platform=system))
    engine = Engine()
    engine.info = {"OSType": "linux", "Architecture": cpu, "NCPU": 2, "MemTotal": 8 << 30}
    engine._api = SimpleNamespace(base_url="http+docker://localhost")
    pool = Threads(SimpleNamespace(engine=engine))

    def opens(*platforms):
        with suppress(HostError), pool.opened(platforms):
            return True
        return False

    assert [platform for platform in BOTH if opens(platform)] == runs
    assert opens(*BOTH)


@pytest.mark.parametrize(("address", "asks"), [("unix:///run/engine", False), ("ssh://gpu", True)])
def test_only_a_remote_engine_is_asked_for_a_gpu_that_is_not_here(
    monkeypatch, tmp_path, address, asks
):
    monkeypatch.setenv("DOCKER_HOST", address)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("orchestrator.execute.client.NVIDIA_DRIVER", tmp_path / "absent")
    engine = Engine()
    engine.info = {"Runtimes": {"nvidia": {}}}
    assert engine.may_have_gpu == asks


@pytest.fixture
def shop(tmp_path, monkeypatch, capsys):
    return Shop(tmp_path, monkeypatch, capsys)


def add_board(shop, desktop, backend="llvm", platform=ARM):
    info = desktop.info
    entry = entries.add_build(
        shop.store,
        backend=f"{backend}-runtime",
        python=info.python,
        commit=info.commit,
        platform=platform,
        device="emulated",
        desktop=info,
    )
    return derived.publish(shop.store, entry.model_copy(update={"desktop_wheels": desktop.wheels}))


def test_it_has_an_index_of_its_own_and_no_notebook(shop):
    full = entries.publish(shop.store)
    small = add_board(shop, full, platform="linux-64")
    for folder, has, lacks in ("llvm", full, small), ("llvm-runtime", small, full):
        page = (shop.folder / f"whl/stable/{folder}/apache-tvm/index.html").read_text()
        assert has.wheels[0].sha256 in page
        assert lacks.wheels[0].sha256 not in page
    assert channels.slot_of(small) != channels.slot_of(full)
    assert [path.name for path in shop.folder.glob("notebooks/*")] == ["stable-llvm-colab.ipynb"]


def test_match_offers_it_only_when_asked(shop):
    small = add_board(shop, entries.add_build(shop.store))
    on_board = linux(platform=ARM)
    assert "--runtime-only" in shop.reasons(host=on_board)[small.id]
    assert shop.match("--runtime-only", host=on_board)["id"] == small.id


def test_match_prints_both_lines_even_if_no_cell_lists_the_desktops(shop):
    desktop = entries.add_build(shop.store)
    small = add_board(shop, desktop)
    shop.add(version="0.26.0", commit="7654321")
    done = shop.run("match", "--runtime-only", "--platform", ARM)
    lines = [line for line in done.out.splitlines() if line and not line.startswith("#")]
    assert lines == [shop.store.install_line(small), shop.store.install_line(desktop)]
    assert "Tested on an emulated board" in done.out
    assert done.err == ""


def test_this_machine_describes_the_desktop_and_not_the_board(shop):
    add_board(shop, shop.add(python="3.11"), "opencl")
    ask = "--runtime-only", "--platform", ARM, "--backend", "opencl"
    found = shop.match(*ask)
    assert found["desktop"]["python"] == "3.11"
    assert found["warnings"] == [
        "the desktop's wheel does not fit this machine: it is for Python 3.11, not 3.12"
    ]
    shop.add(python="3.12")
    found = shop.match(*ask)
    assert (found["desktop"]["python"], found["warnings"]) == ("3.12", [])
    mac = Host("macOS", ARM, "3.12", no_wheels="macOS")
    assert shop.match(*ask, host=mac)["install"] == found["install"]
    assert shop.match(*ask, "--glibc", "2.27", status=1)["proposal"]["matrix"] is None


def test_match_proposes_an_entry_that_gives_the_cell(project, shop):
    shop.add(source="tiny")
    found = shop.match("--runtime-only", "--platform", ARM, "--python", "3.12", status=1)
    project.write(**yaml.safe_load(found["proposal"]["matrix"]))
    assert [cell.id for cell in read(project.matrix).cells] == [FULL, SMALL]


@pytest.mark.parametrize("option", [["--image"], ["--needs", "tvm.relax"]])
def test_match_refuses_what_a_runtime_cannot_have(shop, option):
    done = shop.run("match", "--runtime-only", *option, status=2)
    assert f"{option[0]} does not go with --runtime-only" in done.err
