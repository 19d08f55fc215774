"""From a patch to a user who has it, with real pip: the way that docs/releasing.md goes."""

import json
import subprocess
import sys
import zipfile

import pytest
from support import entries
from support.nightlies import HOST
from support.planning import builds
from support.project import git, make_repository, venv_with

from orchestrator.base.progress import Progress
from orchestrator.match.fit import is_tvm
from orchestrator.plan.versions import wheel_version
from orchestrator.site import derived
from orchestrator.store.store import open_store
from orchestrator.store.variants import tree_of
from orchestrator.tasks.promote import promote

FIX = """--- a/src/runtime/note.cc
+++ b/src/runtime/note.cc
@@ -1 +1 @@
-extern "C" const char* TVMNote() { return NOTE; }
+extern "C" const char* TVMNote() { return "mended"; }
"""
NOTE = """
import ctypes, tvm
tvm.RUNTIME.TVMNote.restype = ctypes.c_char_p
print(tvm.__version__, tvm.RUNTIME.TVMNote().decode())
"""


def rebuild(store, public, post, key):
    """Publishes a made-up build whose version is formed as a real one's is."""
    version = wheel_version(public, post, f"llvm.1234567a.{key}")
    entry = entries.add_build(store, python=HOST, wheels=[entries.add_wheel(store, version)])
    info = entry.info.model_copy(update={"version": version})
    return derived.publish(store, entry.model_copy(update={"info": info}))


@pytest.mark.parametrize("public", ["0.25.0", "0.25.dev20260304", "0.27.0.post1"])
def test_pip_upgrades_to_a_rebuild_whose_hash_is_lower(tmp_path, public):
    store = open_store(str(tmp_path / "store"))
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "venv/bin/python", "--isolated"]
    pip += ["install", "-U", "--disable-pip-version-check", "--no-cache-dir", "apache-tvm"]
    pip += ["--index-url", (tmp_path / "store/whl/released/llvm").as_uri()]
    built = []
    for post, key in (None, "ffffffff"), ("1", "aaaaaaaa"):
        built.append(entry := rebuild(store, public, post, key))
        assert promote(store, ["stable"], None, Progress())[0].warnings == []
        said = subprocess.check_output(pip, text=True)
        assert f"Successfully installed apache-tvm-{entry.info.version}" in said
    assert tree_of(built[0]) == tree_of(built[1])
    assert all(is_tvm(entry, wanted) for entry in built for wanted in (public, f"=={public}"))


def test_post_and_requires_change_the_package_and_not_the_compile(project):
    def planned(**override):
        project.write(overrides=[override] if override else [])
        (build,) = builds(project).values()
        return build

    plain, *others = planned(), planned(post=1), planned(requires="six>=1.16")
    for other in others:
        changed = [name for name, step in other.steps.items() if step.key != plain.steps[name].key]
        assert changed == ["package"]
    assert others[0].info.version.startswith("0.25.dev0+1.llvm.")
    assert "Requires-Dist: six>=1.16\n" in others[1].steps["package"].settings.wheels[0].metadata


@pytest.mark.engine
@pytest.mark.slow
@pytest.mark.parametrize(
    ("tag", "rebuilt"),
    [("v0.25.0", "0.25.0.post1+llvm."), ("night", "0.25.dev20260304+1.llvm.")],
    ids=["release", "development"],
)
def test_a_patch_reaches_a_user_and_a_release_is_withdrawn(project, tmp_path, tag, rebuilt):
    def built(*overrides):
        source = {"git": "tvm", "ref": tag}
        project.write(tvm={"stable": source}, python=HOST, overrides=list(overrides))
        result = project.build()
        return result, *result.cells.values()

    def pip_install(index_option, *arguments):
        index = (project.store / "whl/released/llvm").as_uri()
        pip = tmp_path / "venv/bin/pip"
        subprocess.run([pip, "install", "-qU", index_option, index, *arguments], check=True)
        return run(NOTE)

    make_repository(project.tree)
    git(project.tree, "tag", tag)
    _, first = built()
    project.run("promote", "stable")
    run = venv_with(tmp_path / "venv", first["install"])

    (project.folder / "fix.patch").write_text(FIX)
    fix = {"match": {"tvm": "stable"}, "patches": "fix.patch", "requires": "six>=1.16"}
    _, fixed = built(fix | {"post": 1})
    assert fixed["version"].startswith(rebuilt)
    with zipfile.ZipFile(fixed["wheels"][0]["path"]) as wheel:
        metadata = wheel.read(f"apache_tvm-{fixed['version']}.dist-info/METADATA").decode()
    assert "Requires-Dist: six>=1.16\n" in metadata
    locked = json.loads(project.lock.read_text())["requirements"].values()
    assert "six" in {package["name"] for each in locked for package in each["packages"]}
    promoted = project.run("promote", "stable", "--note", "Mends the note.")
    assert "Requirements: added six>=1.16" in promoted.out and not promoted.err
    pin = f"apache-tvm=={rebuilt.partition('+')[0]}"
    assert pip_install("--extra-index-url", pin) == f"{fixed['version']} mended"
    run("import six")

    result, second = built(fix | {"post": 2})
    assert (result.ran("compile"), result.ran("bindings"), result.ran("package")) == (0, 0, 1)
    project.run("promote", "stable")
    assert pip_install("--index-url", "apache-tvm") == f"{second['version']} mended"
    offer = project.run("match", "--python", HOST).out
    assert second["install"] in offer and f"# Origin: tvm at {tag} (not from upstream)" in offer
    project.run("verify")

    project.run("promote", "--back", "--note", "It was no better.")
    back = pip_install("--index-url", "apache-tvm", "--force-reinstall", "--no-deps")
    assert back == f"{fixed['version']} mended"
    project.run("check")
