"""Parses Python's text, from any thread."""

import ast
import threading
import warnings

# Python 3.11 keeps one depth count for all threads' parsers, and raises SystemError when two
# overlap. The filters of warnings are shared too.
_ONE_AT_A_TIME = threading.Lock()


def parse(source: str | bytes, name: str = "<unknown>") -> ast.Module:
    """Warnings about the text, such as of an unknown escape, are not shown."""
    with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"):
        return ast.parse(source, name)
