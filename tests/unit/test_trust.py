"""Whatever a matrix, lock, tree or wheel says is refused, or else stays a mere value."""

import base64
import json
import os
import re
import shutil
import subprocess
import tarfile
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support.planning import made_up_lock
from support.project import Project, git, make_repository
from support.records import made_up, recorded
from support.servers import Quiet, serving

from orchestrator.base.errors import Error, InputError, StepFailedError, redact
from orchestrator.base.files import Cache
from orchestrator.base.model import dump, load
from orchestrator.lock import file as lockfile
from orchestrator.lock.sources.facts import facts_of
from orchestrator.lock.sources.folder import read as read_folder
from orchestrator.lock.sources.snapshot import Snapshot
from orchestrator.lock.trees import Trees
from orchestrator.matrix.read import read
from orchestrator.matrix.schema import Source
from orchestrator.plan.dockerfile import rendered
from orchestrator.plan.model import BuildInfo
from orchestrator.plan.planner import Planner
from orchestrator.publish.attestations import describe
from orchestrator.publish.records import add_wheels
from orchestrator.store.model import Entry, Wheel, now
from orchestrator.store.store import open_store

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=12)

MARK = "evil"
PIECES = [
    *" \t\n\r\\\"'`$;&|#()[]{}<>*=@:/-+.,\x00\x0b\x85\u2028é1",
    "\\\n",
    "${",
    "$(",
    "--",
    "]]",
]
ATTACKS = [
    f"\nRUN {MARK}",
    f")\n{MARK}(",
    f'")\n{MARK}("',
    f"; {MARK}",
    f"$({MARK})",
    f" {MARK}",
    f'" {MARK}="',
    f"{MARK}\\",
]
HOSTILE = st.lists(st.sampled_from([*PIECES, *ATTACKS, MARK]), min_size=1, max_size=3).map("".join)


def attacked(test):
    """With each known attack, and then with random text."""
    for attack in ATTACKS:
        test = example(text=attack)(test)
    return seeded(given(text=HOSTILE)(test))


def instructions(dockerfile):
    """As Docker reads them, with each word that could be a value reduced to its place."""
    text = re.sub(r"\\[ \t]*\n", "", re.sub(r"(?m)^[ \t]*#.*\n", "", dockerfile))
    lines = (re.sub(r'"(\\.|[^"\\$`])*"', "TEXT", line) for line in re.split(r"[\n\r]", text))
    return [
        [words[0], *(re.sub(r"[\w.+!=:@/-]+", "w", word) for word in words[1:])]
        for words in map(str.split, lines)
        if words
    ]


# A command with two arguments: the second is plain, or is quoted with nothing in it to expand.
SET = re.compile(r'set\((\w+) (?:([\w./+-]+)|"((?:\\.|[^"\\$@\n\r])*)")\)', re.ASCII)


def cmake_options(config):
    found = [SET.fullmatch(line) for line in config.split("\n") if line and line[0] != "#"]
    assert all(found), config
    escapes = {"n": "\n", "r": "\r"}
    return {
        each[1]: each[2] or re.sub(r"\\(.)", lambda m: escapes.get(m[1], m[1]), each[3])
        for each in found
    }


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("trust"))
    project.settings = {"packages": "zlib", "base": "ubuntu:24.04", "cmake": {"NOTE": "x"}}
    project.write(overrides=[project.settings])
    project.read = read(project.matrix)
    project.locked = made_up_lock(project.read, project.cache)
    project.planned = Planner(project.read, project.locked).plan(project.read.cells[0]).build
    return project


def assert_same_shape(build, expected):
    new, old = rendered(build), rendered(expected)
    assert instructions(new["Dockerfile"]) == instructions(old["Dockerfile"])
    assert len(cmake_options(new["config.cmake"])) == len(cmake_options(old["config.cmake"]))
    assert headers(build) == headers(expected)


def headers(build):
    (wheel,) = json.loads(build.files()["inputs/package.json"].content)["wheels"]
    lines = re.split(r"[\n\r]", wheel["metadata"].partition("\n\n")[0])
    return {line.partition(":")[0] for line in lines}


def previewed(project, source=None, **overrides):
    document = {
        "tvm": {"tiny": source or {"path": "tvm"}},
        "python": "3.12",
        "overrides": [project.settings | overrides],
    }
    (project.folder / "other.yaml").write_text(json.dumps(document))
    matrix = read(project.folder / "other.yaml")
    return Planner(matrix, lockfile.Lock()).preview(matrix.cells[0])


@attacked
def test_no_value_of_a_matrix_adds_an_instruction_or_a_command(plain, text):
    expected = previewed(plain)
    sources = [
        {"path": f"tvm{text}"},
        {"path": "tvm", "subdir": f"a{text}"},
        {"git": f"https://example.org/{text}"},
        {"git": "https://example.org/tvm", "ref": f"a{text}"},
        {"url": f"https://example.org/{text}"},
        {"pypi": f"fork==1{text}"},
    ]
    overrides = [
        {"cmake": {"NOTE": text}},
        {"cmake": {f"NOTE{text}": "x"}},
        {"packages": f"zlib{text}"},
        {"base": f"ubuntu{text}"},
        {"llvm": f"19{text}"},
        {"distribution": f"tvm{text}"},
    ]
    for source, override in [*((s, {}) for s in sources), *((None, o) for o in overrides)]:
        with suppress(InputError):
            assert_same_shape(previewed(plain, source, **override), expected)
    if "\0" not in text:
        config = rendered(previewed(plain, cmake={"NOTE": text}))["config.cmake"]
        assert cmake_options(config)["NOTE"] == text


@attacked
def test_no_value_of_a_lock_adds_an_instruction_or_a_command(plain, text):
    locked = plain.locked
    source = locked.sources["tiny"]
    (wheel, *_), (image,) = plain.planned.environments["requirements"].pip, locked.bases.values()
    package = plain.planned.environments["sdk"].conda[0]
    values = [
        *(source.era, source.tree.version, source.tree.requires[0], source.tree.requires_python),
        *(source.bindings.version, image, package.file, package.subdir, wheel.file, wheel.name),
    ]
    original = dump(locked).decode()
    for value in filter(None, values):
        assert json.dumps(value) in original
        forged = original.replace(json.dumps(value), json.dumps(value + text))
        with suppress(InputError):
            lock = load(lockfile.Lock, forged.encode(), "the lock", "")
            if build := Planner(plain.read, lock).plan(plain.read.cells[0]).build:
                assert_same_shape(build, plain.planned)


@attacked
def test_no_value_of_a_tree_adds_an_instruction_or_a_header(plain, text):
    tree = read_folder(plain.tree, Source(path="tvm"), ())
    quoted = json.dumps(text)[1:-1]
    for path, content in [
        ("python/tvm/libinfo.py", f'__version__ = "0.25.0{text}"'),
        ("pyproject.toml", f'[project]\ndependencies = ["numpy{quoted}"]'),
        ("pyproject.toml", f"[project]\ndependencies = [\"numpy; os_name == '{quoted}'\"]"),
        (
            "pyproject.toml",
            f'[project]\ndependencies = ["numpy"]\nrequires-python = ">=3.10{quoted}"',
        ),
        (
            "pyproject.toml",
            f'[project]\ndependencies = ["numpy"]\nrequires-python = "===3{quoted}"',
        ),
    ]:
        with suppress(InputError):
            facts = facts_of(Snapshot(tree.files | {path: content.encode()}, tree.kinds), "it")
            source = plain.locked.sources["tiny"].model_copy(update=facts)
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(Trees, "lock", lambda *_, source=source: source)
                lock = made_up_lock(plain.read, plain.cache)
            if build := Planner(plain.read, lock).plan(plain.read.cells[0]).build:
                assert_same_shape(build, plain.planned)


@pytest.mark.parametrize(
    ("name", "metadata", "components"),
    [
        ("$(evil).whl", "", "{}"),
        ("tvm-1-py3-none-any;evil.whl", "", "{}"),
        ("tvm-1-py3-none-any.whl", "Requires-Python: >=3\n evil", "{}"),
        ("tvm-1-py3-none-any.whl", None, "{}"),
        ("tvm-1-py3-none-any.whl", "", '{"../evil": 1}'),
    ],
)
def test_a_forged_wheel_fails_its_step_and_reaches_no_store(
    plain, tmp_path, name, metadata, components
):
    with zipfile.ZipFile(tmp_path / name, "w") as wheel:
        if metadata is not None:
            wheel.writestr("tvm-1.dist-info/METADATA", metadata)
    (tmp_path / f"{name}.json").write_text(components)
    store, step = open_store(str(tmp_path / "store")), plain.planned.steps["package"]
    with pytest.raises(StepFailedError, match="no proper wheel"):
        add_wheels(store, step, [tmp_path / name], [tmp_path / "package.log"])
    assert not (tmp_path / "store").exists()


@attacked
def test_no_name_adds_a_word_to_an_install_line(plain, text):
    text = text.replace("\0", "")
    wheel, info = made_up(plain.planned)[0].wheels[0], plain.planned.info
    with suppress(ValueError):
        wheel = Wheel(**dict(wheel) | {"name": f"tvm{text}.whl"})
    assert re.fullmatch(r"[\w.+!=-]+", wheel.name)
    entry = Entry(
        id="cell",
        source="tiny",
        build=plain.planned.key,
        info=info.model_copy(update={"also_install": (f"numpy{text}",)}),
        listed=now(),
        wheels=[wheel],
        runs={},
    )
    store = open_store(str(plain.folder / f"store{text}"))
    script = f"""pip() {{ printf '%s\\0' "$@"; }}; {store.install_line(entry)}"""
    words = subprocess.check_output(["sh", "-c", script], cwd=plain.folder).decode().split("\0")
    assert words == ["install", store.address(wheel.key), f"numpy{text}", ""]


@pytest.mark.parametrize("text", ["--index-url=x", "-e x", "./x", "x @ http://127.0.0.1:1/x.whl"])
def test_a_requirement_in_a_lock_or_a_store_is_no_option_or_address(plain, text):
    project, info = plain.planned.source.tree, plain.planned.info
    for model, fields in (
        (lockfile.PythonProject, dict(project) | {"requires": [text]}),
        (BuildInfo, dict(info) | {"also_install": [text]}),
    ):
        with pytest.raises(InputError, match="is damaged"):
            load(model, json.dumps(fields).encode(), "the file", "")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("options"))
    make_repository(project.tree)
    return project


@settings(seeded, max_examples=5)
@given(st.sampled_from(["--upload-pack=", "-u", "ext::", "--exec="]), st.sampled_from(["", " "]))
def test_no_address_or_ref_becomes_an_option_of_git(repository, option, space):
    """Not from a matrix, and not from the .gitmodules of a tree."""
    witness, trees = repository.folder / "ran", Trees(Cache(repository.cache), repository.folder)
    text = f"{space}{option}touch {witness} #:x"
    for spec in {"git": text}, {"git": "tvm", "ref": text}:
        with pytest.raises(ValueError, match=r"is not a (git address|tag)"):
            Source(**{key: value.strip() for key, value in spec.items()})
    name = "submodule.3rdparty/tvm-ffi.url"
    git(repository.tree, "config", "--file=.gitmodules", name, text)
    git(repository.tree, "commit", "--allow-empty", "--message=change", ".gitmodules")
    bare = repository.folder / "bare.git"  # a clone would supply the submodule by itself
    shutil.rmtree(bare, ignore_errors=True)
    git(repository.folder, "clone", "--bare", "tvm", bare)
    git(bare, "remote", "remove", "origin")
    with pytest.raises(Error, match="Cannot read the repository"):
        trees.lock(Source(git="bare.git"))
    assert not witness.exists()


SECRET = "s3cr3t"


@settings(seeded, max_examples=100)
@given(
    st.sampled_from(["http", "https", "HTTPS", "ssh", "git+ssh"]),
    st.text("ab%:@!$&'()*+,;=-._~"),
    st.text("ab%:@!$&'()*+,;=-._~"),
)
def test_any_password_is_taken_out_of_an_address(scheme, before, after):
    address = f"{scheme}://me:{before}{SECRET}{after}@example.org/tvm"
    assert SECRET not in str(Error(f"Cannot read {address}: gone", f"See '{address}'."))
    assert SECRET not in lockfile.public(Source(git=address)).git
    assert redact(address).endswith("example.org/tvm")


@pytest.mark.parametrize(
    "password", [f"a/{SECRET}", f"{SECRET} b", f"a#{SECRET}/c", f"a?/{SECRET}"]
)
def test_a_password_that_was_not_escaped_is_taken_out_too(password):
    assert redact(f"See https://me:{password}@example.org/a") == "See https://example.org/a"


@pytest.mark.parametrize(
    "text", ["http://example.org:80/a@b", "http://[::1]/a@b", "http://example.org: ask me@there"]
)
def test_an_address_with_no_password_stays_whole(text):
    assert redact(text) == text


class Guarded(Quiet):
    def do_GET(self):  # noqa: N802
        password = "Basic " + base64.b64encode(f"me:{SECRET}".encode()).decode()
        if self.headers["Authorization"] == password or self.path.endswith(f"?token={SECRET}"):
            return super().do_GET()
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="test"')
        return self.end_headers()


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("served"))
    with tarfile.open(project.folder / "tvm.tar", "w") as archive:
        archive.add(project.tree, "tvm")
    make_repository(project.tree)
    for name in "tvm", "tvm-ffi":
        git(project.folder / name, "update-server-info")
        shutil.copytree(project.folder / name / ".git", project.folder / "git" / name)
    with serving(project.folder, Guarded) as address:
        yield address.removeprefix("http://")


ADDRESSES = [
    ("git", "http://me:{secret}@{host}/git/{name}"),
    ("url", "http://me:{secret}@{host}/{name}.tar"),
    ("url", "http://{host}/{name}.tar?token={secret}"),
]


@pytest.mark.parametrize(("kind", "form"), ADDRESSES)
def test_credentials_reach_no_lock_record_cache_or_rendered_file(project, served, kind, form):
    project.write(tvm={"tiny": {kind: form.format(secret=SECRET, host=served, name="tvm")}})
    matrix = read(project.matrix)
    lockfile.write(project.lock, lock := made_up_lock(matrix, project.cache))
    build = Planner(matrix, lock).plan(matrix.cells[0]).build
    store, record = recorded(project, build)
    store.add_record(record)
    result = project.run("render")
    written = [
        Path(folder, name)
        for folder, _, names in os.walk(project.folder.parent)
        for name in names
        if name != project.matrix.name
    ]
    assert {"Dockerfile", "matrix.lock", f"{build.key}.json"} <= {path.name for path in written}
    assert [path for path in written if SECRET.encode() in path.read_bytes()] == []
    assert SECRET not in result.out + result.err + str(describe(build, record.outputs))


@pytest.mark.parametrize(("kind", "form"), ADDRESSES)
@pytest.mark.parametrize(("secret", "name"), [(f"{SECRET}-expired", "tvm"), (SECRET, "absent")])
def test_credentials_reach_no_error(project, served, kind, form, secret, name):
    spec = Source(**{kind: form.format(secret=secret, host=served, name=name)})
    with pytest.raises(Error) as raised:
        Trees(Cache(project.cache), project.folder).lock(spec)
    assert served in str(raised.value)
    assert SECRET not in str(raised.value)
