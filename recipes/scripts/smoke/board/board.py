"""What the board does in the checks of desktop.py. It has only the runtime-only wheel."""

import platform
import sys
from pathlib import Path

import numpy as np
from api import FUNCTIONS, api, provoke_an_error
from runner import not_run


def backends(machine: str, *planned: str) -> str:
    if platform.machine() != machine:
        sys.exit(f"this is {platform.machine()}, not {machine}")
    if any(map(api.has_function, FUNCTIONS["llvm"][0])):
        sys.exit("the wheel has the compiler")
    devices = {name: groups[0] for name, groups in FUNCTIONS.items() if name != "llvm"}
    found = sorted(name for name, group in devices.items() if any(map(api.has_function, group)))
    has = ", ".join(["the CPU", *found])
    if {"llvm", *found} != set(planned):
        sys.exit(f"planned {', '.join(planned)}, but the wheel has {has}")
    return f"TVM {api.version()} has no compiler, and a runtime for {has}"


def network() -> str:
    module = api.load_module(str(Path("network.so").absolute()))
    np.save("output.npy", api.run_network(module, np.load("x.npy"), api.device("llvm")))
    return "ran the network"


def error() -> str:
    provoke_an_error()
    return "a C++ error reaches Python"


def kernel(backend: str, size: str) -> str:
    device = api.device(backend)
    if backend == "cuda" and not device.exist:
        not_run("the engine has no GPU")
    a = np.arange(int(size), dtype="float32")
    arrays = [api.tensor(values, device) for values in (a, 2 * a, np.zeros_like(a))]
    api.function(api.load_module(str(Path("kernel.so").absolute())), "add")(*arrays)
    np.testing.assert_allclose(api.to_numpy(arrays[2]), 3 * a)
    return f"a kernel that the full wheel compiled equals numpy on the {backend} device"


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*sys.argv[2:]))
