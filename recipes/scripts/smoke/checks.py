"""The checks that every wheel gets. Run with the name of a function, and its arguments."""

import ctypes
import re
import sys
import tarfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Set

import numpy as np
from api import HOSTS, api, provoke_an_error
from blame import absent_package
from runner import DRIVER, not_run, read_settings

SIZE = 1024
SETTINGS = read_settings()
RANDOM = np.random.RandomState(0)


def backends() -> str:
    """Asks the library itself: an import succeeds without them, and libinfo() can be a stub."""
    planned, found = set(SETTINGS["backends"]), api.enabled_backends()
    if planned - found or (SETTINGS["exact"] and found - planned):
        sys.exit(
            f"planned {', '.join(sorted(planned))}, but the wheel has {', '.join(sorted(found))}"
        )
    return f"TVM {api.version()} has {', '.join(sorted(found))}"


def kernel(backend: str) -> str:
    if backend not in api.enabled_backends():
        sys.exit(f"the wheel has no {backend} backend")
    if backend == "cuda" and not _has_nvidia_gpu():
        not_run("the engine has no GPU")
    device = api.device(backend)
    if not device.exist:
        sys.exit(f"TVM finds no {backend} device")
    compare_sum(api.vector_add(SIZE, backend), device)
    name = "the CPU" if backend in HOSTS else device.device_name or f"the {backend} device"
    return f"equals numpy on {name}"


def compile_cuda() -> str:
    if "cuda" not in api.enabled_backends():
        sys.exit("the wheel has no cuda backend")
    module = api.vector_add(SIZE, "cuda", arch="sm_75")
    if "__global__" not in api.device_source(module, "cuda"):
        sys.exit("the module holds no CUDA kernel")
    module.export_library("kernel.so")
    if 75 not in _cuda_architectures(Path("kernel.so").read_bytes()):
        sys.exit("the exported library holds no code for sm_75")
    return "compiled a kernel for sm_75"


def source_opengl() -> str:
    if "opengl" not in api.enabled_backends():
        sys.exit("the wheel has no opengl backend")
    source = api.device_source(api.vector_add(SIZE, "opengl"), "gl")
    if "#version" not in source or "texelFetch" not in source:
        sys.exit(f"the module holds no shader that reads its inputs: {source[:200]!r}")
    return f"read back a shader of {len(source.splitlines())} lines"


def network() -> str:
    if not find_spec("tvm"):
        not_run("tvm-tirx alone has no Relax")
    x, first, second = _random(4, 8), _random(8, 16), _random(16, 2)
    expected = np.maximum(x @ first, 0) @ second
    np.testing.assert_allclose(api.two_layers(x, first, second), expected, rtol=1e-4, atol=1e-5)
    return f"two dense layers through {api.frontend} equal numpy"


def export() -> str:
    path = str(Path("exported.so").absolute())
    api.vector_add(SIZE, "llvm").export_library(path)
    compare_sum(api.load_module(path), api.device("llvm"))
    return "an exported library, loaded again, equals numpy"


def export_tar() -> str:
    """As the tuners pass their kernels around."""
    path = str(Path("exported.tar").absolute())
    api.vector_add(SIZE, "llvm").export_library(path)
    if not tarfile.is_tarfile(path):
        sys.exit("what was exported as .tar is no archive")
    compare_sum(api.load_archive(path), api.device("llvm"))
    return "an exported .tar, linked and loaded again, equals numpy"


def rpc() -> str:
    require_rpc()
    from tvm.rpc import Server, connect

    api.vector_add(SIZE, "llvm").export_library("remote.so")
    try:
        server = Server("127.0.0.1")
    except ImportError as error:
        if not absent_package(str(error)):
            raise
        not_run(f"the RPC server needs {error.name}, which the wheel does not require")
    try:
        _run_remotely(connect("127.0.0.1", server.port))
    finally:
        server.terminate()
    return "a kernel uploaded to a local RPC server equals numpy"


def _run_remotely(session: Any) -> None:
    """Apart, so that the remote objects are freed while their server is there."""
    session.upload("remote.so")
    compare_sum(session.load_module("remote.so"), session.cpu(0))


def require_rpc() -> None:
    if not find_spec("tvm") or not find_spec("tvm.rpc"):
        not_run("the tree has no tvm.rpc")
    if not api.has_function("rpc.Connect") and not api.has_function("rpc._Connect"):
        not_run("USE_RPC is off")


def error() -> str:
    provoke_an_error()
    compare_sum(api.vector_add(SIZE, "llvm"), api.device("llvm"))
    return "a C++ error reaches Python, and TVM works after it"


def _random(*shape: int) -> Any:
    return RANDOM.uniform(-1, 1, shape).astype("float32")


def compare_sum(module: Any, device: Any, name: str = "add") -> None:
    a, b = _random(SIZE), _random(SIZE)
    arrays = [api.tensor(values, device) for values in (a, b, np.zeros_like(a))]
    api.function(module, name)(*arrays)
    np.testing.assert_allclose(api.to_numpy(arrays[2]), a + b, rtol=1e-6, atol=1e-6)


def _cuda_architectures(library: bytes) -> Set[int]:
    """Of the PTX, fatbins and cubins inside a library."""
    found = {int(number) for number in re.findall(rb"\.target sm_(\d+)", library)}
    found.update(header[44] for header in re.findall(rb"(?s)\x50\xed\x55\xba.{44}", library))
    for header in re.findall(rb"(?s)\x7fELF.{14}\xbe\x00.{32}", library):
        found.add(header[48 if header[8] < 8 else 49])  # the field moved in version 8 of the ABI
    return found


def _has_nvidia_gpu() -> bool:
    """Asks the driver, not TVM, so that a TVM that cannot see a GPU fails rather than skips."""
    driver, count = ctypes.CDLL(DRIVER), ctypes.c_int()
    return (
        not driver.cuInit(0)
        and not driver.cuDeviceGetCount(ctypes.byref(count))
        and count.value > 0
    )


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*sys.argv[2:]))
