"""Compiles an imported network for each of the cell's backends, and compares what it gives."""

import os
import subprocess
import sys
from typing import Any, Dict, List, Union

import numpy as np
from api import HOSTS, RelayApi, api, first_of
from checks import _has_nvidia_gpu
from runner import not_run, read_settings

ARCH_WITHOUT_A_GPU = "sm_75"
ONLY = "SMOKE_ONLY_BACKEND"  # the variable that confines a second run of the script


class Relay:
    def __init__(self, module: Any, weights: Any) -> None:
        self.module, self.weights = module, weights

    def compile(self, backend: str, arch: str = "") -> Any:
        if arch:
            RelayApi()._compile_cuda_for(arch)
        return first_of("tvm.relay.build")(self.module, backend, params=self.weights)

    def run(self, built: Any, device: Any, x: Any) -> Any:
        graphs = first_of("tvm.contrib.graph_executor", "tvm.contrib.graph_runtime")
        if isinstance(built, tuple):  # before 0.7, with the weights apart
            runtime = graphs.create(built[0], built[1], device)
            runtime.set_input(**built[2])
        else:
            runtime = graphs.GraphModule(built["default"](device))
        runtime.run(x=x)
        return api.to_numpy(runtime.get_output(0))


class Relax:
    def __init__(self, module: Any) -> None:
        self.module = module

    def compile(self, backend: str, arch: str = "") -> Any:
        options: Dict[str, Any] = {"kind": backend, **({"arch": arch} if arch else {})}
        if backend == "vulkan":  # Relax's indices have 64 bits, which the target must allow
            options["supports_int64"] = True
        target = first_of("tvm_tirx.target.Target", "tvm.target.Target")(options, "llvm")
        module = self.module
        with target:
            if backend not in HOSTS:  # not every era binds threads by itself
                dlight = first_of("tvm.s_tir.dlight", "tvm.dlight")
                module = first_of("tvm.relax.transform.LegalizeOps")()(module)
                module = dlight.ApplyDefaultSchedule(dlight.gpu.Fallback())(module)
            return first_of("tvm.compile", "tvm.relax.build")(module, target)

    def run(self, built: Any, device: Any, x: Any) -> Any:
        machine = first_of("tvm.relax.VirtualMachine")(built, device)
        return api.to_numpy(machine["main"](api.tensor(x, device)))


def compare(network: Union[Relay, Relax], x: Any, expected: Any, reference: str) -> str:
    """Says where the network equals `expected`. If a backend cannot run it, that is `not-run`."""
    ran: List[str] = []
    unrun: List[str] = []
    for backend in os.environ.get(ONLY, "").split() or read_settings()["backends"]:
        if backend == "vulkan" and "opencl" in ran:  # their software drivers crash in one process
            subprocess.check_call([sys.executable, *sys.argv], env={**os.environ, ONLY: backend})
            ran.append(backend)
        elif backend == "opengl":
            unrun.append("it is not tried on opengl")
        elif backend == "cuda" and not _has_nvidia_gpu():
            network.compile(backend, ARCH_WITHOUT_A_GPU)
            unrun.append("it compiles for cuda, but the engine has no GPU")
        else:
            result = network.run(network.compile(backend), api.device(backend), x)
            np.testing.assert_allclose(result, expected, 1e-4, 1e-5, err_msg=f"on {backend}")
            ran.append(backend)
    frontend = type(network).__name__
    said = f"a convolutional network through {frontend} equals {reference} on {', '.join(ran)}"
    if unrun:
        not_run("; ".join([said, *unrun]))
    return said
