# /// script
# dependencies = ["torch>=2.1"]
# ///
"""A small convolutional network, from torch.export and compiled, equals PyTorch.

It is tried in two processes, with torch imported before TVM and after it: where the two share an
LLVM or a C++ library by accident, one order crashes. So neither is imported at the top.
"""

import subprocess
import sys
from importlib import import_module
from typing import Any

from runner import NOT_RUN, not_run


def in_both_orders() -> None:
    for first, second in ("torch", "tvm"), ("tvm", "torch"):
        command = [sys.executable, __file__, first, second]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        errors, *crash = done.stderr.partition("Fatal Python error")
        print(done.stdout + errors)
        if done.returncode not in (0, NOT_RUN):  # the runner quotes what precedes a crash report
            ending = "crashed" if done.returncode < 0 else "failed"
            sys.exit(f"it {ending} with {first} imported before {second}\n{''.join(crash)}")
    print("with torch imported before tvm and after it,", done.stdout.splitlines()[-1])
    sys.exit(done.returncode)


def compare_with_torch() -> str:
    import torch
    from networks import compare
    from torch import nn

    class Network(nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.first = nn.Sequential(nn.Conv2d(3, 8, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2))
            self.second = nn.Conv2d(8, 8, 3, padding=1)
            self.classify = nn.Linear(8 * 8 * 8, 10)

        def forward(self, x: Any) -> Any:
            pooled = self.first(x)
            return self.classify((self.second(pooled) + pooled).view(1, -1))

    torch.manual_seed(0)
    model, x = Network().eval(), torch.randn(1, 3, 16, 16)
    with torch.no_grad():
        expected, network = model(x).numpy(), imported(torch.export.export(model, (x,)), x)
    return compare(network, x.numpy(), expected, f"torch {torch.__version__}")


def imported(program: Any, x: Any) -> Any:
    """Older trees have only Relay's importer, which reads TorchScript."""
    import torch
    from api import find, first_of
    from networks import Relax, Relay

    convert = find("tvm.relax.frontend.torch.from_exported_program")
    if convert:
        return Relax(convert(program, unwrap_unit_return_tuple=True))
    from_script = first_of("tvm.relay.frontend.from_pytorch")
    if not hasattr(torch.jit, "trace"):
        not_run(f"this TVM reads only TorchScript, which torch {torch.__version__} cannot make")
    return Relay(*from_script(torch.jit.trace(program.module(), x), [("x", x.shape)]))


if sys.argv[1:]:
    for name in sys.argv[1:]:
        import_module(name)
    print(compare_with_torch())
else:
    in_both_orders()
