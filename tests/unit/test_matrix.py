import json
import re

import pytest

from orchestrator.base.errors import InputError
from orchestrator.base.files import TEMPLATES
from orchestrator.matrix.read import read
from orchestrator.store.tags import as_tag

CLEAN = "version: 1\ntvm: [v0.24.0, main]\npython: ['3.10', '3.12']\nbackend: [llvm, cuda]\n"


@pytest.fixture
def parse(tmp_path):
    def parse(text):
        path = tmp_path / "matrix.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read(path)

    return parse


@pytest.fixture
def ids(parse):
    return lambda text: [cell.id for cell in parse(text).cells]


@pytest.fixture
def mistakes(parse):
    def mistakes(text):
        with pytest.raises(InputError) as raised:
            parse(text)
        return [line.partition("matrix.yaml:")[2] for line in str(raised.value).splitlines()]

    return mistakes


def test_every_combination_is_a_cell(ids):
    assert ids(CLEAN)[:5] == [
        "v0.24.0-llvm-py3.10",
        "v0.24.0-llvm-py3.12",
        "v0.24.0-cuda-py3.10",
        "v0.24.0-cuda-py3.12",
        "main-llvm-py3.10",
    ]
    assert len(ids(CLEAN)) == 8


def test_the_starter_is_a_matrix():
    assert [cell.id for cell in read(TEMPLATES / "starter.yaml").cells] == ["stable-llvm-py3.12"]


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN.replace("'", ""),
        CLEAN.replace("'3.10', '3.12'", "cp310, py3.12"),
        CLEAN.replace("'3.10', '3.12'", "Python3.10, 3.10, py312"),
        CLEAN.replace("llvm, cuda", "LLVM, Cuda, llvm+cuda"),
        CLEAN + "exclude:\ninclude: []\noverrides:\nstore:\n",
        "x-all: &all [3.10, 3.12]\n" + CLEAN.replace("['3.10', '3.12']", "*all"),
        "x-all: &all {backend: [llvm, cuda]}\n<<: *all\n" + CLEAN.partition("backend")[0],
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("utf-16-be"),
        CLEAN.encode("utf-32"),
    ],
)
def test_a_matrix_as_people_type_it_equals_the_clean_one(parse, typed):
    assert parse(typed).cells == parse(CLEAN).cells


def test_a_scalar_stands_for_a_list(ids):
    text = "tvm: main\npython: 3.10\nbackend: vulkan+OpenCL\ninclude: {backend: cuda12.8}"
    assert ids(text) == ["main-opencl+vulkan-py3.10", "main-cuda-12.8-py3.10"]


@pytest.mark.parametrize("commit", ["1234567", "0755123", "12e3456", "1_000"])
def test_a_commit_stays_text(parse, commit):
    assert parse(f"tvm: [{commit}]\npython: 3.12").sources[commit].ref == commit


LISTED_REFS = [
    *("main", "pull/123/head", "refs/pull/123/head", "fünf", "funf", "修正", "修复", "main-2"),
    *("main~2", "main^2", "v1^{/a fix}", ":/a fix", "@", "@{1}", "a+b", "_a", "a/$(b)'"),
    *("released", "long" * 20, "long" * 21),
]


def test_each_listed_ref_gets_its_own_name_that_is_fit_for_a_path_and_a_tag(parse):
    matrix = parse(f"tvm: {json.dumps(LISTED_REFS)}\npython: 3.12")
    names = {source.ref: name for name, source in matrix.sources.items()}
    assert list(names) == LISTED_REFS
    assert [names[ref] for ref in LISTED_REFS[:3]] == [
        "main",
        "pull-123-head",
        "refs-pull-123-head",
    ]
    assert re.fullmatch("funf-[0-9a-f]{6}", names["fünf"])
    for cell in matrix.cells:
        assert re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", cell.id)
        assert as_tag(cell.id) == cell.id
    for ref in LISTED_REFS:
        assert list(parse(f"tvm: {json.dumps(ref)}\npython: 3.12").sources) == [names[ref]]


def test_a_selector_takes_a_listed_ref_as_it_was_written(ids):
    text = "tvm: [main, main~2, fünf, pull/1/head, pull/2/head]\npython: 3.12\n"
    assert ids(text + "exclude: {tvm: [main~2, fünf, pull/*]}") == ["main-llvm-py3.12"]


def test_cmake_values_stay_as_written(parse):
    text = CLEAN + "overrides: [{cmake: {A: ON, B: OFF, C: no, D: 010, E: 1.10}}]"
    expected = {"A": "ON", "B": "OFF", "C": "no", "D": "010", "E": "1.10"}
    assert parse(text).cells[0].settings.cmake == expected


def test_include_comes_after_exclude(ids):
    text = CLEAN + "exclude: [{tvm: 'v*'}, {python: 3.10}]\n"
    assert ids(text) == ["main-llvm-py3.12", "main-cuda-py3.12"]
    text += "include: [{tvm: v0.24.0, python: colab, backend: cuda}]"
    assert ids(text)[2:] == ["v0.24.0-cuda-colab"]


def test_later_overrides_win_and_lists_add_up(parse):
    text = (
        CLEAN
        + """
include: [{tvm: main, python: 3.12, backend: cuda-12.4+vulkan}]
overrides:
  - {cmake: {A: 1, B: 1}, packages: zlib, llvm: 17}
  - {match: {backend: cuda}, cmake: {B: 2}, packages: [cudnn, zlib], llvm: 18, batching: off}
"""
    )
    cells = {cell.id: cell.settings for cell in parse(text).cells}
    plain, cuda = cells["main-llvm-py3.12"], cells["main-cuda-py3.12"]
    assert (plain.cmake, plain.packages, plain.llvm) == ({"A": "1", "B": "1"}, ("zlib",), "17")
    assert (cuda.cmake, cuda.packages, cuda.llvm) == ({"A": "1", "B": "2"}, ("zlib", "cudnn"), "18")
    assert (plain.batching, cuda.batching) == (True, False)
    assert cells["main-cuda-12.4+vulkan-py3.12"] == cuda


def test_a_target_fixes_its_own_platform(parse):
    cells = parse("tvm: main\npython: [3.12, colab]\nplatform: linux-aarch64").cells
    assert [cell.platform for cell in cells] == ["linux-aarch64", "linux-64"]


def test_paths_start_at_the_matrix(parse, tmp_path):
    (tmp_path / "fix.patch").touch()
    matrix = parse(CLEAN + "store: out/here\noverrides: [{patches: fix.patch}]")
    assert matrix.store == str(tmp_path / "out/here")
    assert matrix.cells[0].settings.patches == (str(tmp_path / "fix.patch"),)


def test_all_mistakes_are_reported_at_once(mistakes):
    found = mistakes(
        """tvm: [main]
python: [3.12]
backend: [llvm, cdua]
pyhton: [3.10]
exclude:
  - {python: 3.9}
overrides:
  - cmkae: {A: B}
  - match: {tvm: mian}
store: a
store: b
"""
    )
    expected = ["3: 'cuda'", "4: 'python'", "6: 3.12", "8: 'cmake'", "9: 'main'", "11: line 10"]
    assert len(found) == len(expected)
    for mistake, line_and_hint in zip(found, expected, strict=True):
        line, hint = line_and_hint.split(" ", 1)
        assert mistake.startswith(line)
        assert hint in mistake


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("version: 1", "version: 2") + "new: key", "Upgrade"),
        ("", "not a matrix"),
        ("tvm: [main", "not YAML"),
        ("tvm:\u00a0main\npython: 3.12", "no-break space"),
        (f"```yaml\n{CLEAN}```", "Markdown fence"),
        (b"tvm: caf\xe9", "UTF-8"),
        ("tvm: main", "python lists nothing"),
        ("tvm: main\npython: 3.1", "3.10"),
        ("tvm: main\npython: 3.12.4", "Write 3.12"),
        ("tvm: {a: {git: x, path: y}}\npython: 3.12", "exactly one"),
        ("tvm: {a: {git: --upload-pack=x}}\npython: 3.12", "not a git address"),
        ("tvm: {a: {git: x, ref: --all}}\npython: 3.12", "not a tag"),
        ("tvm: [v1..main]\npython: 3.12", "not a tag"),
        ("tvm: ['main:README.md']\npython: 3.12", "not a tag"),
        ("tvm: [^main]\npython: 3.12", "not a tag"),
        ("tvm: [a/b, a-b]\npython: 3.12", "both be named 'a-b'"),
        ("tvm: {a: {path: x, subdir: ../y}}\npython: 3.12", "not a folder inside"),
        ("tvm: {../a: main}\npython: 3.12", "cannot name a source"),
        ("tvm: {released: main}\npython: 3.12", "keeps the name"),
        (CLEAN + "cmake: {A: B}", "overrides"),
        (CLEAN + "optimize: fast", "'release' or 'quick', not 'fast'"),
        (CLEAN + "platform: osx-64", "unknown platform"),
        (CLEAN + "exclude: [{tvm: '*'}]", "every cell is excluded"),
        (CLEAN + "include: [{tvm: stable}]", "no source is named"),
        (CLEAN + "overrides: [{patches: none.patch}]", "no file 'none.patch'"),
        (CLEAN + "overrides: [{smoke: none}]", "Built-in checks"),
        (CLEAN + "overrides: [{allow: all}]", "unknown rule"),
        (CLEAN + "overrides: [{cmake: {USE_CUDA: ON}}]", "List cuda under backend"),
        (CLEAN + 'overrides: [{cmake: {"A)\\nb(": c}}]', "name of a CMake option"),
        (CLEAN + 'overrides: [{base: "a\\nRUN b"}]', "not an image"),
        (CLEAN + "overrides: [{packages: 'other::zlib'}]", "conda-forge package"),
    ],
)
def test_a_mistake_is_named(mistakes, text, message):
    (found,) = mistakes(text)
    assert message in found


def test_limits(mistakes):
    laughs = "a0: &a0 [x, x]\n" + "".join(
        f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]\n" for i in range(1, 12)
    )
    assert "aliases expand" in mistakes(laughs)[-1]
    assert "aliases expand" in mistakes("tvm: &a [*a]")[-1]
    assert "nested" in mistakes("tvm: " + "[" * 30 + "]" * 30)[0]
    assert "larger than" in mistakes("#" * (3 << 20))[0]
    many = f"tvm: {[f'r{i}' for i in range(13_000)]}\npython: [3.10, 3.11]\nbackend: [llvm, cuda]"
    assert "more than 50000 cells" in mistakes(many)[0]


def test_only_selects_by_glob_and_must_match(parse):
    matrix = parse(CLEAN)
    assert len(matrix.select(["*-CUDA-*", "main-llvm-py3.10"])) == 5
    with pytest.raises(InputError, match=r"Did you mean 'main-llvm-py3\.10'"):
        matrix.select(["*", "main-llvm-3.10"])


@pytest.mark.parametrize(("typed", "meant"), [("Store", "store"), ("s3://b/Mine", "s3://b/Mine")])
def test_only_an_address_keeps_its_case_under_cache(project, typed, meant):
    project.write(cache=typed)
    assert read(project.matrix).options.cache == meant
