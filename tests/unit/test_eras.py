import ast
import json
from pathlib import Path

import pytest
from support.eras import LAYOUTS, lay_out
from support.planning import builds
from support.project import ROOT

from orchestrator.base.errors import InputError
from orchestrator.base.files import RECIPES, Cache
from orchestrator.knowledge import eras
from orchestrator.lock.file import Lock
from orchestrator.lock.trees import Trees
from orchestrator.matrix.read import read
from orchestrator.matrix.schema import Source
from orchestrator.plan.dockerfile import rendered
from orchestrator.plan.planner import Planner


def locked(project):
    return Trees(Cache(project.cache), project.folder).lock(Source(path="tvm"))


def settings(build, step):
    return json.loads(build.files()[f"inputs/{step}.json"].content)


def build_of(project, era, **matrix):
    lay_out(project.tree, era)
    project.write(**{"python": eras.eras()[era].example.python, **matrix})
    (build,) = builds(project).values()
    return build


def requires(wheel):
    lines = wheel["metadata"].splitlines()
    return [line.partition(" ")[2] for line in lines if line.startswith("Requires-Dist")]


def skip_of(project, ref, python="3.8", backend="llvm", **override):
    project.write(tvm=[ref], python=python, backend=backend, overrides=[override] * bool(override))
    matrix = read(project.matrix)
    return Planner(matrix, Lock()).plan(matrix.cells[0]).skip


@pytest.mark.parametrize("era", LAYOUTS)
def test_a_tree_tells_its_era(project, era):
    lay_out(project.tree, era)
    assert locked(project).era == era


def test_every_release_has_an_era_and_renders_with_no_lock(project):
    tags = ["v0.5", *(f"v0.{minor}.0" for minor in range(6, 29)), "main"]
    project.write(tvm=tags, backend="cuda")
    matrix = read(project.matrix)
    previews = [Planner(matrix, Lock()).preview(cell) for cell in matrix.cells]
    found = [preview.info.era for preview in previews]
    assert found == [eras.guess(tag).name for tag in tags]
    assert list(dict.fromkeys(found)) == list(reversed(eras.eras()))
    assert all("USE_CUDA ON)" in rendered(preview)["config.cmake"] for preview in previews)
    assert all(eras.guess(era.example.ref) == era for era in eras.eras().values())


def test_an_empty_submodule_is_named(project):
    lay_out(project.tree, "0.6")
    (project.tree / ".gitmodules").write_text("path = 3rdparty/HalideIR\n")
    with pytest.raises(InputError, match="lacks its submodule 3rdparty/HalideIR"):
        locked(project)


@pytest.mark.parametrize(
    ("cell", "rule", "words"),
    [
        ({"ref": "v0.9.0", "python": "3.9"}, "hybrid-script-python", "'IntImm' object is not"),
        ({"ref": "v0.7.0", "python": "colab"}, "hybrid-script-python", "Nearest: Python 3.8"),
        ({"ref": "v0.7.0", "backend": "opengl+vulkan"}, "opengl-removed", "Nearest: v0.6.1"),
        ({"ref": "v0.27.0", "python": "3.9"}, "python-floor", "Nearest: Python 3.10"),
        ({"ref": "v0.7.0", "llvm": "12"}, "llvm-range", "Nearest: LLVM 8"),
        ({"ref": "v0.15.0", "llvm": "12.0.0"}, "llvm-range", "cannot use LLVM 12.0.0"),
        ({"ref": "v0.15.0", "python": "3.13"}, "numpy-wheels", "Nearest: Python 3.12"),
        ({"ref": "v0.15.0", "python": "colab-2026.01"}, "preinstalled-conflict", "numpy<2,"),
        ({"ref": "v0.7.0", "backend": "cuda-10.1"}, "cuda-toolkit", "`base` image"),
    ],
)
def test_what_is_known_to_be_broken_is_skipped_unless_allowed(project, cell, rule, words):
    skip = skip_of(project, **cell)
    assert skip.rule == rule
    assert words in skip.reason
    lifted = skip_of(project, **cell, allow=[rule])
    assert lifted is None or lifted.rule != rule


@pytest.mark.parametrize(
    "cell",
    [
        {"ref": "v0.9.0"},
        {"ref": "v0.10.0", "python": "3.9"},
        {"ref": "v0.6.1", "backend": "opengl"},
        {"ref": "v0.15.0", "llvm": "12"},
        {"ref": "v0.19.0", "python": "colab"},
        {"ref": "v0.7.0", "backend": "cuda-10.1", "base": "nvidia/cuda:10.1-devel"},
    ],
)
def test_what_is_merely_untried_is_built(project, cell):
    assert skip_of(project, **cell) is None


def test_asking_for_a_skipped_cell_is_an_error(project):
    project.write(tvm=["v0.7.0"], python="3.9")
    assert "IntImm" in project.run("build", "--only", "v0.7.0-llvm-py3.9", status=2).err


def test_the_locked_tree_overrules_its_era(project):
    assert len(settings(build_of(project, "0.6", backend="opengl"), "package")["wheels"]) == 3
    (project.tree / "cmake/modules/OpenGL.cmake").unlink()
    (project.tree / "nnvm/python/nnvm/__init__.py").unlink()
    project.write(python="3.7", backend=["llvm", "opengl"])
    plain, opengl = builds(project).values()
    assert opengl is None
    assert "USE_OPENGL" not in rendered(plain)["config.cmake"]
    assert len(settings(plain, "package")["wheels"]) == 2
    assert build_of(project, "main", python="3.10") is None  # the era's floor, not the tree's


def test_main_gets_its_own_option_names_and_tirx(project):
    overrides = [{"cmake": {"USE_CUBLAS": "ON"}}]
    build = build_of(project, "main", backend="cuda", overrides=overrides)
    config = rendered(build)["config.cmake"]
    assert "set(TVM_TIRX_USE_CUDA ON)" in config
    assert "set(USE_" not in config
    assert list(settings(build, "compile")["options"]) == [
        "TVM_TIRX_USE_LLVM",
        "TVM_TIRX_USE_CUDA",
        "TVM_USE_CUBLAS",
    ]
    assert settings(build, "compile")["projects"] == [".", "3rdparty/tvm-tirx"]
    tvm, _ = settings(build, "package")["wheels"]
    assert requires(tvm)[:4] == [
        "typing_extensions",
        "numpy",
        "cuda-bindings==12.*",
        f"apache-tvm-tirx=={build.info.version}",
    ]
    assert not any("tvm" in package.name for package in build.environments["requirements"].pip)


@pytest.mark.parametrize(("era", "bound"), [("0.7", "numpy<1.24"), ("0.20", "ml_dtypes>=0.5.1")])
def test_a_wheel_declares_its_eras_bounds(project, era, bound):
    assert bound in requires(settings(build_of(project, era), "package")["wheels"][0])


def test_cython_is_built_for_each_python_and_tvm_once(project):
    lay_out(project.tree, "0.20")
    project.write(python=["3.11", "3.12", "3.13"])
    planned = builds(project).values()
    assert len({build.steps["package"].key for build in planned}) == 1
    assert len({build.steps["bindings"].key for build in planned}) == 3


@pytest.mark.parametrize(("api", "wheels"), [('wheel.py-api = "cp312"', 2), ("", 3)])
def test_tvm_ffi_is_shared_between_pythons_only_if_it_keeps_to_the_stable_abi(project, api, wheels):
    project.edit("3rdparty/tvm-ffi/pyproject.toml", 'wheel.py-api = "cp312"', api)
    project.write(python=["3.11", "3.12", "3.13"])
    assert len({build.steps["bindings"].key for build in builds(project).values()}) == wheels


@pytest.mark.parametrize(
    ("era", "folder", "option"),
    [("0.25", "", "USE_Z3"), ("main", "3rdparty/tvm-tirx", "TVM_TIRX_USE_Z3")],
)
def test_a_tree_that_can_use_z3_gets_it(project, era, folder, option):
    assert "pypi" not in build_of(project, era).environments
    module = project.tree / folder / "cmake/modules/contrib/Z3.cmake"
    module.parent.mkdir(parents=True)
    module.touch()
    (build,) = builds(project).values()
    assert f"set({option} ON)" in rendered(build)["config.cmake"]
    assert [each.name for each in build.environments["pypi"].pip] == ["mlc-z3-static"]


def test_an_old_cuda_comes_from_the_base_image(project):
    build = build_of(project, "0.7", backend="cuda-10.1", overrides=[{"base": "cuda:10.1"}])
    assert "set(CUDA_TOOLKIT_ROOT_DIR /usr/local/cuda)" in rendered(build)["config.cmake"]
    assert not {"sdk", "cuda-runtime"} & build.environments.keys()


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.yaml")), ids=lambda p: p.stem)
def test_an_example_plans_with_its_checks_and_no_skip(path):
    matrix = read(path)
    for cell in matrix.cells:
        planned = Planner(matrix, Lock()).plan(cell)
        assert planned.era
        assert not planned.skip
        assert cell.settings.smoke or cell.settings.image.pip
        assert all(Path(script).is_file() for script in cell.settings.smoke)


def test_the_smoke_scripts_suit_the_oldest_python():
    for script in (RECIPES / "scripts/smoke").rglob("*.py"):
        assert ast.parse(script.read_text(), script.name, feature_version=(3, 6)).body


def test_the_docs_say_how_far_each_era_is_proven():
    text = (ROOT / "docs/eras.md").read_text()
    for era in eras.eras().values():
        assert f"| {era.name} | {era.proven} | {era.evidence} |" in text
