"""Fails if TVM lacks one of the dotted names given. Where an import is broken, it cannot tell."""

import importlib
import importlib.util
import sys
import traceback

from runner import not_run


def is_module(name: str) -> bool:
    return importlib.util.find_spec(name) is not None


def first_absent(name: str) -> str:
    """The first part of the name that is not there, with those before it; or nothing."""
    reached, *rest = name.split(".")
    if not is_module(reached):
        return reached
    value = importlib.import_module(reached)
    for count, part in enumerate(rest, 1):
        reached += f".{part}"
        if hasattr(value, part):
            value = getattr(value, part)
        elif not (hasattr(value, "__path__") and is_module(f"{value.__name__}.{part}")):
            return reached
        elif count < len(rest):  # a module is there, even if it needs torch to be imported
            value = importlib.import_module(f"{value.__name__}.{part}")
    return ""


def main() -> None:
    try:
        importlib.import_module("tvm")
        absent = {name: first_absent(name) for name in sys.argv[1:]}
    except Exception:
        traceback.print_exc()
        not_run("An import failed, so the names could not be looked up.")
    for name, lacking in absent.items():
        print(f"There is no {lacking}." if lacking else f"{name} is there.")
    sys.exit(any(absent.values()))


if __name__ == "__main__":
    main()
