"""The checks of a runtime-only wheel, which use it as people do.

This Python has the full wheel, and compiles. The one in /opt/board gets the wheel under test, and
runs what was compiled: under QEMU if it is for another CPU. Run with the name of a function, and
its arguments.
"""

import compileall
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Dict, List

import numpy as np
from runner import NOT_RUN, not_run, read_settings

SETTINGS = read_settings()
TRIPLE = SETTINGS["triple"]
INPUTS = Path("/inputs")
BOARD = str(Path(__file__).with_name("board.py"))
PORT = 9090
SIZE = 1024
RANDOM = np.random.RandomState(0)


def install() -> str:
    wheels = sorted(map(str, INPUTS.glob("board/*.whl")))
    _compile_bytecode()
    _on_board("-m", "pip", "install", "--no-index", "--no-compile", "--no-cache-dir", *wheels)
    _compile_bytecode()
    return "pip takes the wheels, and finds their requirements met"


def backends() -> str:
    return _on_board(BOARD, "backends", SETTINGS["machine"], *SETTINGS["backends"])


def network() -> str:
    x, expected = _export_network("network.so")
    np.save("x.npy", x)
    _on_board(BOARD, "network")
    np.testing.assert_allclose(np.load("output.npy"), expected, rtol=1e-4, atol=1e-5)
    return "two dense layers that the full wheel compiled equal numpy"


def rpc() -> str:
    from api import api, find

    if not find("tvm.rpc"):
        not_run("the tree has no tvm.rpc")
    if not api.has_function("rpc.Connect"):
        not_run("USE_RPC is off")
    x, expected = _export_network("network.so")
    command = _python("-m", "tvm.exec.rpc_server", "--host=127.0.0.1", f"--port={PORT}")
    # It starts a second Python, which QEMU is to run too. The runner ends them both.
    env, log = dict(_environment(), QEMU_EXECVE=_qemu()), Path("server.log")
    with log.open("wb") as file:  # or its last words could follow the check's, and pass for them
        server = subprocess.Popen(command, env=env, stdout=file, stderr=file)
    try:
        session = _connect(server)
        session.upload("network.so")
        output = api.run_network(session.load_module("network.so"), x, session.cpu(0))
    finally:
        print(log.read_text(errors="replace"))
    np.testing.assert_allclose(output, expected, rtol=1e-4, atol=1e-5)
    return "the same network, uploaded to the wheel's RPC server, equals numpy"


def error() -> str:
    return _on_board(BOARD, "error")


def kernel(backend: str) -> str:
    if TRIPLE:
        not_run(f"the emulated board has no {backend} driver")
    from api import api

    arch = "sm_75" if backend == "cuda" else None
    api.vector_add(SIZE, backend, arch).export_library("kernel.so")
    return _on_board(BOARD, "kernel", backend, str(SIZE))


def script(path: str) -> str:
    return _on_board(str(INPUTS / path))


def _compile_bytecode() -> None:
    """Both Pythons are of one version, and this one does it many times as fast as QEMU's."""
    if TRIPLE:
        unused = re.compile(r"/(tests?|idlelib|lib2to3|scipy|setuptools)/")
        compileall.compile_dir("/opt/board/lib", maxlevels=20, rx=unused, quiet=2)


def _export_network(path: str) -> List[Any]:
    """Returns an input, and the output that it should give."""
    from api import api

    shapes = (4, 8), (8, 16), (16, 2)
    x, first, second = (RANDOM.uniform(-1, 1, shape).astype("float32") for shape in shapes)
    built = api.compile_network(x, first, second, TRIPLE)
    built.export_library(path, **({"cc": f"/opt/emulator/bin/{TRIPLE}-g++"} if TRIPLE else {}))
    return [x, np.maximum(x @ first, 0) @ second]


def _connect(server: "subprocess.Popen[bytes]") -> Any:
    from tvm.rpc import connect

    while server.poll() is None:
        try:
            return connect("127.0.0.1", PORT)
        except RuntimeError as refused:
            if f"127.0.0.1:{PORT} failed" not in str(refused):
                raise
            time.sleep(0.5)
    sys.exit(f"the RPC server ended with status {server.returncode}")


def _on_board(*arguments: str) -> str:
    """Returns the last line of what the board's Python prints. Its failure ends the check."""
    done = subprocess.run(_python(*arguments), env=_environment(), stdout=subprocess.PIPE)
    text = done.stdout.decode(errors="replace").strip()
    if done.returncode:
        print(text)
    if done.returncode < 0:
        sys.exit(f"the board's Python was ended by signal {-done.returncode}")
    if done.returncode:
        sys.exit(NOT_RUN if done.returncode == NOT_RUN else 1)
    return text.rpartition("\n")[2]


def _python(*arguments: str) -> List[str]:
    return [*([_qemu()] if TRIPLE else []), "/opt/board/bin/python", *arguments]


def _qemu() -> str:
    return f"/opt/emulator/bin/qemu-execve-{SETTINGS['machine']}"


def _environment() -> Dict[str, str]:
    """QEMU's sysroot has the oldest glibc that the wheel claims."""
    sysroot = f"/opt/emulator/{TRIPLE}/sysroot"
    return dict(os.environ, QEMU_LD_PREFIX=sysroot, QEMU_CPU=SETTINGS["cpu"])


if __name__ == "__main__":
    detail = globals()[sys.argv[1]](*sys.argv[2:])
    print(f"emulated {SETTINGS['machine']}: {detail}" if TRIPLE else detail)
