"""How long to wait for a server or a check, and when to try again."""

import logging
import os
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from orchestrator.base.errors import InputError, TransientError
from orchestrator.base.lazy import tenacity

P = ParamSpec("P")
T = TypeVar("T")
log = logging.getLogger(__name__)


def _log_fault(state: "tenacity.RetryCallState") -> None:
    fault = state.outcome.exception() if state.outcome else None
    if isinstance(fault, TransientError):
        log.debug("%s Trying again in %.1f s.", fault.message, state.upcoming_sleep)


def retrying(work: Callable[P, T]) -> Callable[P, T]:
    """Try the work again after a fault that may pass."""

    @wraps(work)
    def retried(*arguments: P.args, **keywords: P.kwargs) -> T:
        attempts = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(TransientError),
            stop=tenacity.stop_after_attempt(6),
            wait=tenacity.wait_random_exponential(multiplier=0.25, max=8),
            before_sleep=_log_fault,
            reraise=True,
        )
        return attempts(work, *arguments, **keywords)

    return retried


def stall_seconds(default: int = 60) -> int:
    """How long a server may stay silent before a transfer is given up, and made again."""
    return _seconds("TVM_MATRIX_STALL_SECONDS", default)


def check_seconds() -> int:
    return _seconds("TVM_MATRIX_CHECK_SECONDS", 600)


def _seconds(variable: str, default: int) -> int:
    text = os.environ.get(variable) or str(default)
    if not text.isdecimal() or not int(text):
        raise InputError(f"{variable} is {text!r}.", "Set it to a number of seconds, 1 or more.")
    return int(text)
