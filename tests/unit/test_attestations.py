import json
from dataclasses import replace

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from google.protobuf.json_format import Parse, ParseDict
from in_toto_attestation.predicates.provenance.v1.provenance_pb2 import Provenance
from in_toto_attestation.v1 import statement_pb2
from in_toto_attestation.v1.resource_descriptor import ResourceDescriptor
from in_toto_attestation.v1.statement import Statement
from support.planning import builds
from support.records import made_up

from orchestrator.matrix.schema import Source
from orchestrator.publish.attestations import PROVENANCE, SBOM, describe
from orchestrator.store.model import Component

CELL = "tiny-llvm-py3.12"
CARRIED = {
    "llvmdev": Component(version="1.0", license="Apache-2.0 WITH LLVM-exception", linking="static"),
    "zlib": Component(version="1.0", license="the zlib licence", linking="bundled"),
}


def documents(build):
    """The provenance and the SBOM of the main wheel, once every document has been validated."""
    made = made_up(build, CARRIED)
    found = describe(build, made)
    assert len(found) == 2 * len(made) == 4
    for name, content in found.items():
        if name.endswith(SBOM):
            assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(content.decode()) is None
            continue
        Statement.copy_from_pb(Parse(content, statement_pb2.Statement())).validate()
        predicate = ParseDict(json.loads(content)["predicate"], Provenance())
        for dependency in predicate.build_definition.resolved_dependencies:
            ResourceDescriptor.copy_from_pb(dependency).validate()
    return [json.loads(found[made[0].wheels[0].name + suffix]) for suffix in (PROVENANCE, SBOM)]


def test_provenance_names_the_wheel_and_all_that_its_steps_read(project):
    (project.folder / "fix.patch").write_text("a patch")
    project.write(overrides=[{"patches": "fix.patch", "base": "ubuntu:24.04"}])
    build = builds(project)[CELL]
    statement, sbom = documents(build)
    (wheel,) = made_up(build)[0].wheels
    assert statement["subject"] == [{"name": wheel.name, "digest": {"sha256": wheel.sha256}}]
    listed = statement["predicate"]["buildDefinition"]["resolvedDependencies"]
    digests = {value for each in listed for value in each["digest"].values()}
    assert {f.sha256 for name in ("compile", "package") for f in build.steps[name].files} <= digests
    assert {
        p.sha256 for name in ("compiler", "llvm") for p in build.environments[name].conda
    } <= digests
    assert {build.source.tree.hash, build.environments["base"].base[-64:]} <= digests
    assert not {package.sha256 for package in build.environments["requirements"].pip} & digests
    assert len(sbom["components"][0]["pedigree"]["patches"]) == 1


def test_the_sbom_lists_what_is_linked_in(project):
    build = builds(project)[CELL]
    _, sbom = documents(build)
    tree, llvm, zlib = sbom["components"]
    assert (tree["name"], tree["version"]) == ("tvm", build.source.tree.version)
    (locked,) = (
        package for package in build.environments["llvm"].conda if package.name == "llvmdev"
    )
    assert llvm["hashes"][0]["content"] == locked.sha256
    assert llvm["purl"].startswith("pkg:conda/llvmdev@1.0?")
    assert [each["properties"][0]["value"] for each in (llvm, zlib)] == ["static", "bundled"]
    assert llvm["licenses"] == [{"expression": "Apache-2.0 WITH LLVM-exception"}]
    assert zlib["licenses"] == [{"license": {"name": "the zlib licence"}}]


def test_cells_that_share_a_wheel_share_its_documents(project):
    project.write(python=["3.12", "3.13"])
    first, second = (describe(build, made_up(build)) for build in builds(project).values())
    assert first == second


@pytest.mark.parametrize(
    ("spec", "address"),
    [
        ({"git": "https://me:secret@example.org/a b"}, "git+https://example.org/a%20b"),
        ({"git": "git@example.org:me/tvm"}, "git+ssh://git@example.org/me/tvm"),
        ({"url": "https://example.org/tvm.tgz?secret"}, "https://example.org/tvm.tgz"),
        ({"pypi": "Some_Fork==1"}, "pkg:pypi/some-fork?file_name=some_fork-1.tar.gz"),
        ({"git": "/home/secret/tvm"}, None),
        ({"url": "file:///home/secret/tvm.tgz"}, None),
        ({"path": "/home/secret/tvm"}, None),
    ],
)
def test_a_source_is_named_without_credentials_or_local_paths(project, spec, address):
    build = builds(project)[CELL]
    source = build.source.model_copy(update={"spec": Source(**spec), "file": "some_fork-1.tar.gz"})
    statement, sbom = documents(replace(build, compile=replace(build.compile, source=source)))
    parameters = statement["predicate"]["buildDefinition"]["externalParameters"]
    assert parameters["source"].get("uri") == address
    assert "secret" not in json.dumps([statement, sbom])
