"""Finds the TVM names that a script or notebook uses, without running it."""

import ast
import json
import re
import textwrap
from collections.abc import Iterable
from pathlib import Path

from orchestrator.base import syntax
from orchestrator.base.errors import InputError
from orchestrator.match.names import ROOTS

# The rest of a cell under any other magic, such as %%bash, is not Python.
PYTHON_MAGICS = ("time", "timeit", "capture", "prun", "writefile", "tvm")
FALLBACK_ERRORS = {"ImportError", "ModuleNotFoundError", "AttributeError"}
_IPYTHON_LINE = re.compile(
    r"(?m)^([ \t]*)(?:(?:\w+ *= *)?(?:!(?!=)|%%?[a-z])(?:.*\\\n)*.*|\?.*|[\w.]+\?+ *)$"
)

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


def names_in(path: Path) -> tuple[list[str], list[str]]:
    """The TVM names that a file uses, and a warning for each part that could not be read."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", "Check the path.") from None
    is_notebook = path.suffix.lower() == ".ipynb"
    trees, unread = [], []
    for number, source in _notebook_code(path, content) if is_notebook else [(0, content)]:
        try:
            trees.append(_parse(source))
        except (SyntaxError, ValueError, RecursionError) as error:
            problem = str(error)
            if isinstance(error, SyntaxError):
                problem = f"line {error.lineno}: {error.msg}"
            if not is_notebook:
                hint = "Give a .py or .ipynb file, or list the names with --needs."
                raise InputError(f"{path} cannot be read as Python ({problem}).", hint) from None
            unread.append(f"cell {number} of {path} is not Python, and was left out ({problem})")
    reader = _Reader({}, set())
    try:
        reader.read(trees)
    except RecursionError:
        raise InputError(f"{path} is nested too deeply.", "List the names with --needs.") from None
    for name in sorted(reader.found):
        if name.endswith(".*"):
            unread.append(f"what {path} takes from `from {name[:-2]} import *` is not checked")
    return sorted({name.removesuffix(".*") for name in reader.found}), unread


def _notebook_code(path: Path, content: bytes) -> list[tuple[int, str]]:
    """The number and text of each part of a notebook that is Python."""
    code = []
    try:
        for number, cell in enumerate(json.loads(content)["cells"], 1):
            if cell["cell_type"] == "code":
                source = "".join(cell["source"])
                magic = re.match(r"\s*%%(\w+)", source)
                if not magic or magic[1] in PYTHON_MAGICS:
                    code.append((number, source))
    except (ValueError, KeyError, TypeError, RecursionError):
        hint = "Save it again from Jupyter or Colab; a page about a notebook is not one."
        raise InputError(f"{path} is not a Jupyter notebook.", hint) from None
    return code


def _parse(source: str | bytes) -> ast.Module:
    """Parses Python that may have IPython's lines, such as `!pip`, as Colab's exports do."""
    try:
        return syntax.parse(source)
    except SyntaxError:
        text = source if isinstance(source, str) else source.decode("utf-8-sig", "replace")
        text = re.sub(r"(?m)^([ \t]*)%time(?:it)? +(?!-)", r"\1", text.replace("\r\n", "\n"))
        return syntax.parse(textwrap.dedent(_IPYTHON_LINE.sub(r"\1pass", text)))


class _Reader(ast.NodeVisitor):
    """Reads one scope in order, following which of its variables stand for something of TVM's."""

    def __init__(self, meanings: dict[str, str], found: set[str]) -> None:
        self.meanings = meanings
        self.found = found
        self._functions: list[tuple[Function, set[str]]] = []

    def read(self, nodes: Iterable[ast.AST]) -> None:
        self._visit_all(nodes)
        # A function runs later, so it sees the imports that come after it.
        for function, found in self._functions:
            own = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
            outer = {name: meaning for name, meaning in self.meanings.items() if name not in own}
            body = function.body
            _Reader(outer, found).read(body if isinstance(body, list) else [body])

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            root = alias.name.partition(".")[0]
            self._need(alias.name)
            self._bind(alias.asname or root, alias.name if alias.asname else root)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        for alias in node.names:
            name = "" if node.level else f"{node.module}.{alias.name}"
            self._need(name)
            self._bind(alias.asname or alias.name, name)

    def visit_Name(self, node: ast.Name) -> None:
        if not isinstance(node.ctx, ast.Load):
            self.meanings.pop(node.id, None)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        if isinstance(node.ctx, ast.Load) and (name := self._meaning(node)):
            self._need(name)
        else:
            self.visit(node.value)

    def visit_Assign(self, node: ast.Assign) -> None:
        self.visit(node.value)
        meaning = self._meaning(node.value)
        self._visit_all(node.targets)
        for target in node.targets:
            if isinstance(target, ast.Name):
                self._bind(target.id, meaning)

    def visit_FunctionDef(self, node: Function) -> None:
        self.visit(node.args)
        if not isinstance(node, ast.Lambda):
            self._visit_all([*node.decorator_list, *filter(None, [node.returns])])
            self.meanings.pop(node.name, None)
        self._functions.append((node, self.found))

    visit_AsyncFunctionDef = visit_Lambda = visit_FunctionDef  # noqa: N815

    def visit_ListComp(self, node: ast.AST) -> None:
        parts = sorted(ast.iter_child_nodes(node), key=lambda n: type(n) is not ast.comprehension)
        _Reader(dict(self.meanings), self.found).read(parts)

    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp  # noqa: N815

    def visit_Try(self, node: ast.Try) -> None:
        if any(map(_is_fallback, node.handlers)):
            self._optional([*node.body, *node.handlers, *node.orelse])
            self._visit_all(node.finalbody)
        else:
            self.generic_visit(node)

    def visit_If(self, node: ast.If | ast.IfExp) -> None:
        if re.search(r"\b(hasattr|getattr|TYPE_CHECKING|__version__)\b", ast.unparse(node.test)):
            self._optional(ast.iter_child_nodes(node))
        else:
            self.generic_visit(node)

    visit_IfExp = visit_If  # noqa: N815

    def _optional(self, nodes: Iterable[ast.AST]) -> None:
        """Reads code that copes with several TVMs, and so needs none of the names in it."""
        found, before = self.found, dict(self.meanings)
        self.found = set()
        self._visit_all(nodes)
        self.found = found
        self.meanings = {
            name: meaning
            for name, meaning in self.meanings.items()
            if meaning in ("tvm", before.get(name))
        }

    def _visit_all(self, nodes: Iterable[ast.AST]) -> None:
        for node in nodes:
            self.visit(node)

    def _meaning(self, node: ast.AST) -> str:
        if isinstance(node, ast.Attribute) and (owner := self._meaning(node.value)):
            return f"{owner}.{node.attr}"
        return self.meanings.get(node.id, "") if isinstance(node, ast.Name) else ""

    def _bind(self, variable: str, meaning: str) -> None:
        self.meanings.pop(variable, None)
        if meaning.partition(".")[0] in ROOTS:
            self.meanings[variable] = meaning

    def _need(self, name: str) -> None:
        if name.partition(".")[0] in ROOTS:
            self.found.add(name.partition(".__")[0])


def _is_fallback(handler: ast.ExceptHandler) -> bool:
    """Whether the handler catches a missing name, and goes on."""
    caught = set(re.findall(r"\w+", ast.unparse(handler.type))) if handler.type else None
    gives_up = isinstance(handler.body[-1], ast.Raise)
    return not gives_up and (caught is None or bool(caught & FALLBACK_ERRORS))
