"""What keeps the tree in order."""

import ast
import json
import os
import re
import subprocess
import sys
import time
from collections import Counter

import jsonschema
import pytest
import yaml
from support.project import ROOT

from orchestrator import execute
from orchestrator.matrix.json_schema import json_schema
from orchestrator.matrix.schema import MatrixFile, Override

LAYERS = [
    *("base", "knowledge", "matrix", "lock", "plan", "smoke", "execute", "storage", "store"),
    *("site", "publish", "run", "match", "doctor", "tasks", "api", "cli"),
]
MODULES = {path: ast.parse(path.read_text()) for path in ROOT.glob("orchestrator/*/**/*.py")}
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def nodes(kind, chosen=lambda layer: True):
    for path, module in MODULES.items():
        if chosen(path.relative_to(ROOT).parts[1]):
            yield from (node for node in ast.walk(module) if isinstance(node, kind))


def imported(chosen):
    """The dotted names that the chosen packages import."""
    found = {name.name for node in nodes(ast.Import, chosen) for name in node.names}
    for node in nodes(ast.ImportFrom, chosen):
        found |= {f"{node.module}.{name.name}" for name in node.names}
    return found


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    used = {name.split(".")[1] for name in imported(layer.__eq__) if "orchestrator." in name}
    assert used <= set(LAYERS[: LAYERS.index(layer) + 1])


def test_one_package_talks_to_the_engine():
    others = "execute".__ne__
    interface = {f"orchestrator.execute.{name}" for name in execute.__all__}
    reached = {name for name in imported(others) if re.match(r"docker|orchestrator.execute.", name)}
    assert reached <= interface
    assert not [node for node in nodes(ast.Attribute, others) if node.attr == "api"]


def test_python_is_parsed_only_through_the_function_that_threads_can_share():
    used = {ast.unparse(node) for node in nodes(ast.Attribute, "base".__ne__)}
    assert not used & {"ast.parse", "ast.literal_eval", "warnings.catch_warnings"}


def test_a_class_name_means_one_thing():
    names = Counter(node.name for node in nodes(ast.ClassDef) if not node.name.startswith("_"))
    assert [name for name, count in names.items() if count > 1] == []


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


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_to_sections_name_a_heading():
    links = [
        (page.parent / target if target else page, anchor)
        for page in PAGES
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text())
    ]
    assert links
    assert not [f"{page.name}#{anchor}" for page, anchor in links if anchor not in anchors_of(page)]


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
