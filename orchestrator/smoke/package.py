"""Tells from a Python package's text which dotted names it certainly lacks."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache

from orchestrator.base import syntax

# No index supplies these: they are the tree's or absent.
ROOTS = ("tvm", "tvm_tirx", "topi", "nnvm")
_MAKES_NAMES = re.compile(
    rb"\b(globals|locals|vars)\(\)|\bexec\(|sys\.modules|__path__|\binit_\w*api\(|_init_api\w*\("
    rb"|(?m:^[\w.]+\(.*\b__name__\b)"
)


@dataclass
class _Module:
    bound: dict[str, set[str | None]] = field(default_factory=dict)
    """For each name, what it is imported from; None where it is defined in another way."""
    stars: list[str] = field(default_factory=list)
    is_open: bool = False
    """It may have names that its text does not show."""


class Package:
    def __init__(self, sources: Mapping[str, bytes]) -> None:
        self._sources = sources
        self._paths: dict[str, str | None] = {}  # None for a folder with no __init__.py
        self._module = cache(self._read_module)
        self._is_given = cache(self._is_set_elsewhere)
        for path in sources:
            parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
            if path.endswith(".py") and parts[0] in ROOTS:
                self._paths[".".join(parts)] = path
                for end in range(1, len(parts)):
                    self._paths.setdefault(".".join(parts[:end]), None)

    def has_module(self, name: str) -> bool:
        return name in self._paths

    def lacking(self, name: str) -> str | None:
        """The shortest start of the name that is certainly absent. Classes are not looked into."""
        root, *members = name.split(".")
        if root not in self._paths:
            return root if root in ROOTS else None
        module: str | None = root
        for count, member in enumerate(members, 1):
            if module is None:
                break
            if not self._may_have(module, member, set()) and not self._is_given(module, member):
                return ".".join([root, *members[:count]])
            module = self._module_at(f"{module}.{member}")
        return None

    def nearest(self, name: str) -> str | None:
        parent, _, member = name.rpartition(".")
        if parent not in self._paths:
            return None
        names = set(self._module(parent).bound)
        for other in self._paths:
            if other.rpartition(".")[0] == parent:
                names.add(other.rpartition(".")[2])
        close = get_close_matches(member, sorted(names), 1, 0.7)
        return f"{parent}.{close[0]}" if close else None

    def _may_have(self, name: str, member: str, seen: set[str]) -> bool:
        if name in seen:
            return False
        if name not in self._paths or f"{name}.{member}" in self._paths or member.startswith("__"):
            return True
        seen.add(name)
        module = self._module(name)
        if module.is_open or member in module.bound or "__getattr__" in module.bound:
            return True
        return any(self._may_have(other, member, seen) for other in module.stars)

    def _is_set_elsewhere(self, module: str, member: str) -> bool:
        """Whether another file may put the name there."""
        ways = (
            rf"{re.escape(module)}\.{member} = ",
            rf"setattr\({re.escape(module)},",
            rf"""modules\[f?["']{re.escape(module)}(["']|\.\{{|\.{member}["'])""",
            rf"""_api\([^()]*, ["']{re.escape(module)}["']\)""",
        )
        patterns = [re.compile(way.encode()) for way in ways]
        return any(each.search(text) for each in patterns for text in self._sources.values())

    def _module_at(self, name: str) -> str | None:
        """The module that a name stands for, if it certainly stands for one."""
        for _ in range(10):  # imports of imports, which may form a circle
            parent, _, member = name.rpartition(".")
            origins = self._module(parent).bound.get(member) if parent in self._paths else None
            if not origins or origins == {name}:
                return name if name in self._paths else None
            origin, *others = origins
            if origin is None or others:
                break
            name = origin
        return None

    def _read_module(self, name: str) -> _Module:
        path = self._paths[name]
        if path is None:
            return _Module()
        tree = parse(self._sources[path])
        if tree is None:
            return _Module(is_open=True)
        module = _Module(is_open=bool(_MAKES_NAMES.search(self._sources[path])))
        for member, origin in _bindings(tree, path.split("/")[:-1]):
            if member == "*" and origin:
                module.stars.append(origin)
            else:
                module.bound.setdefault(member, set()).add(origin)
        return module


def parse(text: bytes) -> ast.Module | None:
    try:
        return syntax.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return None  # it may be for a newer Python than this one


def _bindings(node: ast.AST, package: list[str]) -> Iterator[tuple[str, str | None]]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield node.name, None
        for inner in ast.walk(node):
            if isinstance(inner, ast.Global):
                yield from ((name, None) for name in inner.names)
    elif isinstance(node, ast.Import | ast.ImportFrom):
        yield from _imported(node, package)
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id, None
    else:
        for child in ast.iter_child_nodes(node):
            yield from _bindings(child, package)


def _imported(node: ast.Import | ast.ImportFrom, package: list[str]) -> Iterator[tuple[str, str]]:
    if isinstance(node, ast.Import):
        for alias in node.names:
            root = alias.name.partition(".")[0]
            yield (alias.asname, alias.name) if alias.asname else (root, root)
        return
    start = package[: len(package) - node.level + 1] if node.level else []
    origin = ".".join([*start, node.module] if node.module else start)
    if node.level == 1 and node.module:  # binds the submodule too, which may be a compiled one
        child = node.module.partition(".")[0]
        yield child, ".".join([*package, child])
    for alias in node.names:
        yield alias.asname or alias.name, origin if alias.name == "*" else f"{origin}.{alias.name}"
