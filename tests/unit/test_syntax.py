"""Cells are checked side by side, so Python's text is parsed in several threads at once."""

import gc
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

from orchestrator.smoke.package import parse

SOURCE = b"pattern = '\\d'\n" + b"a = [(b, {c: d(e)})]\n" * 200


@pytest.fixture
def threads_take_turns():
    """Each collection lets another thread run, as a finaliser that waits for something does."""

    def pause(phase, info):
        time.sleep(0.0001)

    gc.callbacks.append(pause)
    yield
    gc.callbacks.remove(pause)


def test_threads_that_parse_at_once_get_whole_trees_and_leave_warnings_on(threads_take_turns):
    filters = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        trees = list(pool.map(parse, [SOURCE] * 20))
    assert [len(tree.body) for tree in trees] == [201] * 20
    assert warnings.filters == filters
