"""Each era's own toolchain compiles and packages a fixture that has that era's layout."""

import zipfile

import pytest
from packaging.utils import parse_wheel_filename
from support.eras import LAYOUTS, lay_out
from support.planning import image_of, locked_build, wheels_of

from orchestrator.execute.archives import Item
from orchestrator.execute.containers import container
from orchestrator.knowledge.eras import eras

pytestmark = [pytest.mark.engine, pytest.mark.slow]

# Run in an image with glibc 2.28 and none of the compiler, LLVM or the SDKs.
PROLOGUE = """
import ctypes, glob, os, sys, zipfile
for wheel in glob.glob("/inputs/*.whl"):
    zipfile.ZipFile(wheel).extractall("/work")
def load(path):
    return ctypes.CDLL(f"/work/{path}", ctypes.RTLD_GLOBAL)
def doubled(library):
    library.TinyDouble.restype = ctypes.c_float
    return library.TinyDouble(ctypes.c_float(21))
def jitted(library):
    a, total = ctypes.c_float(21), ctypes.c_float()
    library.TinyAddOnLlvm(ctypes.byref(a), ctypes.byref(a), ctypes.byref(total), 1)
    return total.value, library.TinyLlvmMajor()
"""
ONE = "print(*jitted(load('tvm/libtvm.so')))"
APART = (
    "assert doubled(load('nnvm/libnnvm_compiler.so')) == doubled(load('tvm/libtvm_topi.so')) == 42;"
)
CYTHON = (
    "total, _ = jitted(load('tvm/libtvm.so'));"
    "sys.path.insert(0, os.path.dirname(*glob.glob('/work/tvm/**/core.*.so', recursive=True)));"
    "import core; print(total, core.llvm_major())"
)
EXPECTED = {
    "0.5": (["", "-nnvm", "-topi"], APART + ONE),
    "0.6": (["", "-nnvm", "-topi"], APART + ONE),
    "0.20": (["", "-cython"], CYTHON),
    "0.21": (["", "-cython"], CYTHON),
    "0.25": (
        ["", "-ffi"],
        "load('tvm/lib/libtvm_runtime_opencl.so');"
        "print(*jitted(load('tvm/lib/libtvm_compiler.so')))",
    ),
    "main": (
        ["", "-ffi", "-tirx"],
        "assert doubled(load('tvm/lib/libtvm_compiler.so')) == 42;"
        "load('tvm_tirx/lib/libtvm_runtime_opencl.so');"
        "print(*jitted(load('tvm_tirx/lib/libtvm_tirx_llvm_backend.so')))",
    ),
}


def make_wheels(project, era, files=None, **matrix):
    lay_out(project.tree, era)
    for name, text in (files or {}).items():
        (project.tree / name).parent.mkdir(parents=True, exist_ok=True)
        (project.tree / name).write_text(text)
    project.write(**{"python": eras()[era].example.python, **matrix})
    worker, build = locked_build(project)
    assert build.info.era == era
    return worker, build, wheels_of(worker, build)


@pytest.mark.parametrize("era", LAYOUTS)
def test_the_wheels_stand_alone_and_compile_with_the_eras_llvm(project, era):
    suffixes, code = EXPECTED.get(era, ([""], ONE))
    backend = "opencl" if era in ("0.25", "main") else "llvm"
    worker, build, wheels = make_wheels(project, era, backend=backend)
    names = sorted(parse_wheel_filename(wheel.name)[0] for wheel in wheels)
    assert names == [f"apache-tvm{suffix}" for suffix in suffixes]
    assert printed_by(code, worker, build, wheels) == [f"42.0 {eras()[era].llvm.default}"]


def printed_by(code, worker, build, wheels):
    command = ["/opt/tools/bin/python", "-c", PROLOGUE + code]
    with container(worker.engine, image_of(worker, build, "toolchain"), command) as running:
        running.put("/inputs", {wheel.name: Item(wheel) for wheel in wheels})
        return list(running.run(60))


def bundled(wheel):
    with zipfile.ZipFile(wheel) as archive:
        paths = (name for name in archive.namelist() if ".libs/lib" in name)
        return {name.rpartition("/")[2].partition("-")[0] for name in paths}


def test_a_tree_of_2019_links_every_backend_of_the_fcrc_tutorial(project):
    overrides = [{"cmake": {"USE_BLAS": "openblas"}}]
    _, _, wheels = make_wheels(project, "0.5", backend="opencl+opengl+vulkan", overrides=overrides)
    libraries = bundled(wheels[0])
    assert {"libglfw", "libvulkan", "libSPIRV", "libopenblasp"} <= libraries
    assert "libOpenCL" not in libraries


def test_a_tree_from_before_cuda_12_links_it(project):
    _, _, (wheel,) = make_wheels(project, "0.7", backend="cuda")
    with zipfile.ZipFile(wheel) as archive:
        library = archive.read("tvm/libtvm.so")
        assert b'setdefault("TOPHUB_LOCATION", "NONE")' in archive.read("tvm/autotvm/tophub.py")
    assert all(name in library for name in (b"libcudart.so.12", b"libnvrtc.so.12", b"libcuda.so.1"))
    assert not any(name.startswith(("libcu", "libnv")) for name in bundled(wheel))


def test_an_old_tree_has_its_command_its_data_and_no_name_that_numpy_2_removed(project):
    files = {"python/tvm/quantize.py": "found = np.math.ceil(1.5)\n"}
    _, _, (wheel,) = make_wheels(project, "0.16", files)
    with zipfile.ZipFile(wheel) as archive:
        texts = {name.rpartition("/")[2]: archive.read(name) for name in archive.namelist()}
        assert "tvm/configs/common.cmake" in archive.namelist()
    assert b"tvmc = tvm.tvmc:main" in texts["entry_points.txt"]
    assert b'Requires-Dist: onnx; extra == "importer-onnx"' in texts["METADATA"]
    exec(texts["quantize.py"], names := {"np": object()})
    assert names["found"] == 2


def test_z3_is_linked_in_with_its_licence(project):
    files = {
        "cmake/modules/contrib/Z3.cmake": "if(USE_Z3)\nfind_package(Z3 CONFIG REQUIRED)\n"
        "target_sources(tvm_compiler PRIVATE z3.cc)\n"
        "target_link_libraries(tvm_compiler z3::libz3 -Wl,--no-undefined)\nendif()\n",
        "z3.cc": '#include <z3++.h>\nextern "C" int TinyIsUnsat() { z3::context c; z3::solver s(c);'
        'auto x = c.int_const("x"); s.add(x < x); return s.check() == z3::unsat; }\n',
    }
    worker, build, wheels = make_wheels(project, "0.25", files)
    code = "print(load('tvm/lib/libtvm_compiler.so').TinyIsUnsat())"
    assert printed_by(code, worker, build, wheels) == ["1"]
    assert [name for name in zipfile.ZipFile(wheels[0]).namelist() if "LICENSE-Z3" in name]
