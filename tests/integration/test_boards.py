"""Runtime-only cells on the real engine: cross-compiled, and tested under QEMU."""

import io
import zipfile
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile
from support.project import Project

pytestmark = [pytest.mark.engine, pytest.mark.slow]

ARM = "linux-aarch64"
BOARD = {"platform": ARM, "runtime_only": True}
FULL, NATIVE = "tiny-opencl-py3.12", "tiny-opencl-runtime-py3.12"
CROSS = f"{NATIVE}-{ARM}"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("boards"))
    project.write(backend="opencl", include=[BOARD, {"runtime_only": True}])
    return project


@pytest.fixture(scope="module")
def built(project):
    return project.build()


def libraries_in(cell):
    for wheel in cell["wheels"]:
        with zipfile.ZipFile(wheel["path"]) as archive:
            for name in archive.namelist():
                if name.endswith(".so"):
                    yield name, ELFFile(io.BytesIO(archive.read(name)))


def test_the_desktops_wheel_is_compiled_once(built):
    assert built.states == dict.fromkeys([FULL, CROSS, NATIVE], "built")
    assert built.ran("compile") == 3


@pytest.mark.parametrize(("id_", "cpu"), [(CROSS, "EM_AARCH64"), (NATIVE, "EM_X86_64")])
def test_the_wheels_have_only_the_runtime(built, id_, cpu):
    found = {name: elf["e_machine"] for name, elf in libraries_in(built.cells[id_])}
    assert found == {"tvm/lib/libtvm_runtime.so": cpu, "tvm_ffi/lib/libtvm_ffi.so": cpu}
    assert built.cells[id_]["image"] is None


def test_they_load_on_a_board_with_large_pages(built):
    """A Raspberry Pi 5 has pages of 16 KiB, and some servers of 64."""
    for _, elf in libraries_in(built.cells[CROSS]):
        for segment in elf.iter_segments("PT_LOAD"):
            assert (segment["p_vaddr"] - segment["p_offset"]) % 65536 == 0


def test_the_results_say_what_was_emulated(built):
    checks = {check["name"]: check for check in built.cells[CROSS]["smoke"]}
    for name in "install", "backends", "network", "error":
        assert checks[name]["result"] == "passed"
        assert checks[name]["detail"].startswith("emulated aarch64: ")
    assert checks["kernel-opencl"]["result"] == "not-run"
    native = {check["name"]: check for check in built.cells[NATIVE]["smoke"]}
    assert native["kernel-opencl"]["result"] == "passed"
    assert "emulated" not in str(native)


def test_nothing_is_left_to_do_and_the_store_is_whole(project, built):
    assert set(project.build().states.values()) == {"cached"}
    project.run("prune")
    project.run("check")
    project.run("retest")


def test_check_finds_the_loss_of_a_desktop_wheel_that_no_cell_lists(project, built):
    store = project.folder / "boards alone"
    project.build("--only", CROSS, "--store", store)
    (store / Path(built.cells[FULL]["wheels"][0]["path"]).relative_to(project.store)).unlink()
    assert "apache_tvm-" in project.run("check", "--store", store, status=1).out


def test_match_gives_both_sides(project, built):
    found = project.run("match", "--json", "--runtime-only", "--platform", ARM).json
    assert (found["id"], list(found["runs"])) == (CROSS, ["emulated"])
    assert found["desktop"]["install"] == built.cells[FULL]["install"]


def test_verify_rebuilds_them(project, built):
    cell = project.run("verify", "--json", "--only", CROSS).cells[CROSS]
    assert [wheel["published"] for wheel in cell["wheels"]] == [
        wheel["sha256"] for wheel in built.cells[CROSS]["wheels"]
    ]
    assert all(wheel["rebuilt"] == wheel["published"] for wheel in cell["wheels"])


def test_a_runtime_that_computes_wrongly_only_on_arm_fails(project, built):
    wrong = "(x.values) + __import__('platform').machine().count('aarch64'))"
    project.edit("python/tvm/runtime.py", "(network)(x.values))", f"(network){wrong}")
    project.write(backend="opencl", platform=ARM, overrides={"runtime_only": True})
    cell = project.build(status=1).cells[CROSS]
    assert [check["name"] for check in cell["smoke"] if check["result"] == "failed"] == ["network"]
