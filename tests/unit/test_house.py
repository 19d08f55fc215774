"""What keeps the tree in order."""

import ast
import json
import os
import re
import subprocess
import sys
import time

import jsonschema
import pytest
import yaml
from support.project import ROOT

from orchestrator.matrix.json_schema import json_schema
from orchestrator.matrix.schema import MatrixFile, Override

LAYERS = [
    *("base", "knowledge", "matrix", "engine", "lock", "plan", "image", "build", "smoke"),
    *("store", "publish", "run", "verify", "match", "doctor", "upkeep", "cli"),
]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    imported = {
        node.module.split(".")[1]
        for path in (ROOT / "orchestrator" / layer).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("orchestrator.")
    }
    assert imported <= set(LAYERS[: LAYERS.index(layer) + 1])


def test_every_package_has_its_place_in_the_order_and_in_the_docs():
    packages = {path.parent.name for path in ROOT.glob("orchestrator/*/__init__.py")}
    assert packages == set(LAYERS)
    rows = re.findall(r"(?m)^\| (`\w+`(?:, `\w+`)*) \|", (ROOT / "docs/development.md").read_text())
    assert re.findall(r"\w+", " ".join(rows)) == LAYERS


def test_the_published_schema_is_current_and_tells_good_from_bad():
    schema = json.loads((ROOT / "docs/matrix.schema.json").read_text())
    assert schema == json_schema()
    for path in (
        ROOT / "matrix.yaml",
        ROOT / "templates/starter.yaml",
        *ROOT.glob("examples/*.yaml"),
    ):
        jsonschema.validate(yaml.safe_load(path.read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"tvm": "main", "python": 3.12, "overrides": {"cmkae": {}}}, schema)


def test_the_reference_has_every_key():
    text = (ROOT / "docs/matrix.md").read_text()
    assert not [
        key for key in {*MatrixFile.model_fields, *Override.model_fields} if f"`{key}`" not in text
    ]


def test_links_between_pages_lead_somewhere():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    ]
    assert links
    assert not [link for link in links if not link.exists()]


def collected(hash_seed):
    command = [sys.executable, "-m", "pytest", "--collect-only", "--quiet", "-m", ""]
    env = {**os.environ, "PYTHONHASHSEED": hash_seed}
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    return [line for line in done.stdout.splitlines() if "::" in line]


def test_the_tests_have_the_same_names_whenever_they_are_collected():
    """CI's workers each collect them, and run none if their lists differ."""
    first = collected("1")
    time.sleep(1)
    assert first
    assert collected("2") == first
