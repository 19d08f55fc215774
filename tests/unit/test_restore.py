import json
import shutil
from dataclasses import replace

import pytest
from support.planning import builds
from support.project import make_repository
from support.records import recorded

from orchestrator.base.errors import Error, InputError
from orchestrator.base.files import Cache
from orchestrator.base.model import DamagedError, dump, load
from orchestrator.execute import tag_of
from orchestrator.lock.trees import Trees
from orchestrator.matrix.schema import Source
from orchestrator.plan.dockerfile import rendered
from orchestrator.store.format1 import restore_build, restore_tree
from orchestrator.store.model import Record


@pytest.fixture
def trees(tmp_path):
    """Those of another machine."""
    return Trees(Cache(tmp_path / "other cache"), tmp_path)


def altered(record, old, new):
    assert old.encode() in dump(record)
    return load(Record, dump(record).replace(old.encode(), new.encode()), "the record", "")


@pytest.mark.parametrize("base", ["scratch", "ubuntu:24.04"])
def test_a_record_gives_back_the_very_build_and_tree(project, trees, base):
    (project.folder / "check.py").write_text(
        '# /// script\n# dependencies = ["onnx"]\n# ///\nprint()\n'
    )
    project.write(backend="cuda+vulkan", overrides=[{"smoke": "check.py", "base": base}])
    (build,) = builds(project).values()
    store, record = recorded(project, build)
    shutil.rmtree(project.tree)
    restored = restore_build(store, trees.cache, record)
    assert (restored.files(), rendered(restored)) == (build.files(), rendered(build))
    assert restored.compile.key == build.compile.key
    assert tag_of(restored.smoke.environment, ["0"]) == tag_of(build.smoke.environment, ["0"])
    assert restore_tree(store, trees, record) == trees.path_of(build.source)
    assert trees.has(build.source)


def test_an_input_that_was_changed_in_the_store_is_refused(project, trees):
    store, record = recorded(project, *builds(project).values())
    (script,) = project.store.glob("builds/files/*/compile.py")
    script.write_bytes(script.read_bytes().swapcase())
    with pytest.raises(Error, match=r"compile\.py is damaged"):
        restore_build(store, trees.cache, record)


def test_a_snapshot_of_another_tree_is_refused(project, trees):
    store, record = recorded(project, *builds(project).values())
    with pytest.raises(Error, match="another tree"):
        restore_tree(store, trees, altered(record, record.build.source.tree.hash, "0" * 64))
    assert not list(trees.cache.folder("trees").iterdir())


def test_a_record_cannot_put_its_own_image_under_a_known_key(project, trees):
    (build,) = builds(project).values()
    store, record = recorded(project, build)
    forged = altered(record, "bin/ccmake", "bin/clang")
    stages = restore_build(store, trees.cache, forged).environments
    changed = {name for name, stage in stages.items() if stage.key != build.environments[name].key}
    assert changed == {"compiler", "toolchain", "with-llvm", "with-bindings", "runtime"}


@pytest.mark.parametrize(
    "line",
    [
        "ADD http://127.0.0.1:1/x /x",
        " add\t$ADDRESS /x",
        "A\\\nDD http://127.0.0.1:1/x /x",
        "ONBUILD ADD x /x",
        "FROM 127.0.0.1:1/x AS compiler",
        'COPY --fr"om"=127.0.0.1:1/x /x /x',
        "COPY \\\n --from=other /x /x",
        "# escape=`",
        "RUN --network=host true",
        "run  --mount=from=127.0.0.1:1/x,target=/x true",
        "RUN \\\n --network=host true",
        "R\\\nUN --network=host true",
    ],
)
def test_a_record_cannot_send_the_engine_to_an_address(project, trees, line):
    store, record = recorded(project, *builds(project).values())
    forged = altered(record, "ADD layers/compiler.tar /", json.dumps(line)[1:-1])
    with pytest.raises(Error, match="would have the engine fetch"):
        restore_build(store, trees.cache, forged)


@pytest.mark.parametrize("stage", ["other", "runtime", "llvm"])
def test_a_record_whose_stages_do_not_fit_is_refused(project, trees, stage):
    store, record = recorded(project, *builds(project).values())
    with pytest.raises(Error, match="compile step that is out of place"):
        restore_build(
            store, trees.cache, altered(record, '"stage": "with-llvm"', f'"stage": "{stage}"')
        )


def test_only_the_user_can_name_a_repository_on_this_machine(project, trees, monkeypatch):
    make_repository(project.tree)
    spec = {"git": str(project.tree)}
    project.write(tvm={"tiny": spec})
    (build,) = builds(project).values()
    store, record = recorded(project, build)
    monkeypatch.setattr(store.storage, "address", "s3://bucket/{}".format)
    with pytest.raises(InputError, match="a place on this machine"):
        restore_tree(store, trees, record)
    assert not trees.has(build.source)
    restore_tree(store, replace(trees, own=[Source(**spec)]), record)
    assert trees.has(build.source)


@pytest.mark.parametrize("spec", ['"git": "--upload-pack=x"', '"git": "ext::sh -c x"'])
def test_a_record_cannot_hold_a_git_option(project, spec):
    _, record = recorded(project, *builds(project).values())
    with pytest.raises(DamagedError, match="not a git address"):
        altered(record, '"path": "tvm"', spec)


def test_a_path_source_is_never_read_from_its_folder(project):
    store, record = recorded(project, *builds(project).values())
    here = Trees(Cache(project.cache), project.folder)
    with pytest.raises(Error, match="lacks its source tree"):
        restore_tree(store, here, altered(record, "source.tar.gz", "other.tar.gz"))


def test_a_step_cannot_stand_in_for_a_missing_stage(project, trees):
    store, record = recorded(project, *builds(project).values())
    stages = {name: stage for name, stage in record.build.stages.items() if name != "runtime"}
    steps = record.build.steps | {
        "runtime": record.build.steps["package"].model_copy(update={"name": "runtime"})
    }
    build = record.build.model_copy(update={"stages": stages, "steps": steps})
    with pytest.raises(Error, match="lacks runtime"):
        restore_build(store, trees.cache, record.model_copy(update={"build": build}))
