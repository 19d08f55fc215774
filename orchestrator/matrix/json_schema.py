"""The JSON Schema of a matrix, for editors. `python -m` this module to print it."""

import ast
import inspect
import json
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from orchestrator.base import syntax
from orchestrator.matrix import schema as models

# An editor's YAML parser reads 3.12 and ON as a number and a boolean, where this tool reads text.
SCALAR = ["string", "number", "boolean"]


def json_schema() -> dict[str, Any]:
    schema = models.MatrixFile.model_json_schema()
    for name, section in {**schema["$defs"], "MatrixFile": schema}.items():
        described = dict(_descriptions(getattr(models, name)))
        for key, field in section["properties"].items():
            if key in described:
                field["description"] = described[key]
    schema["properties"]["version"] |= {"const": 1, "default": 1}
    schema["$defs"]["Source"]["type"] = ["object", *SCALAR]
    schema["patternProperties"] = {"^x-": {}}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **_loosened(schema)}


def _descriptions(model: type) -> Iterator[tuple[str, str]]:
    """The docstring under each key. Pydantic could read them, but would at every start."""
    for each in reversed(model.__mro__):
        if issubclass(each, models.Section):
            (definition,) = syntax.parse(inspect.getsource(each)).body
            for pair in pairwise(ast.iter_child_nodes(definition)):
                match pair:
                    case ast.AnnAssign(ast.Name(key)), ast.Expr(ast.Constant(str(text))):
                        yield key, inspect.cleandoc(text)


def _loosened(node: Any) -> Any:
    """Loosen a schema to what people type: one value for a list, and an empty section."""
    if isinstance(node, list):
        return [_loosened(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: _loosened(value) for key, value in node.items() if key != "title"}
    if node.get("type") == "string":
        return node | {"type": SCALAR}
    if node.get("type") == "array":
        items = node.pop("items")
        del node["type"]
        return node | {"anyOf": [{"type": "array", "items": items}, items, {"type": "null"}]}
    return node


if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=2))
