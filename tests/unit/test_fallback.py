"""Which failed smoke checks are worth a second compile with no speed-up."""

import pytest

from orchestrator.run.pending import _may_be_ours
from orchestrator.smoke.model import Check


@pytest.mark.parametrize(
    ("detail", "worth_it"),
    [
        ("crashed with SIGSEGV.", True),
        ("AssertionError: Not equal to tolerance", True),
        ("ImportError: libtvm.so: undefined symbol: Lost", True),
        ("ModuleNotFoundError: No module named 'onnx'", False),
        ("logging.h:32:10: fatal error: dmlc/common.h: No such file or directory", False),
    ],
)
def test_only_what_machine_code_can_cause_is(detail, worth_it):
    assert _may_be_ours(Check(name="extension", result="failed", detail=detail)) == worth_it
