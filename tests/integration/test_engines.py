"""The same tiny images in the machine's engine, in Podman, in containerd's store and over SSH."""

import json
import logging
import os
import secrets
import subprocess
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import engines
from support.images import TinyImages
from support.services import PASSWORD, USER, registry_server

from orchestrator.base.errors import HostError
from orchestrator.base.model import sha256_of
from orchestrator.execute import images, registry
from orchestrator.execute.archives import Item, packed
from orchestrator.execute.assembly import assemble
from orchestrator.execute.client import Engine, StreamError
from orchestrator.execute.containers import container
from orchestrator.knowledge.system import host_platform
from orchestrator.plan.images import Assembly
from orchestrator.publish import layout
from orchestrator.store import oci
from orchestrator.store.store import open_store

pytestmark = pytest.mark.engine

KINDS = {
    "podman": engines.podman,
    "newest-podman": lambda: engines.podman(newest=True),
    "containerd": engines.containerd_docker,
    "ssh": engines.engine_over_ssh,
}
# Says which network it is in, and waits a second for each argument.
PROGRAM = """
#include <net/if.h>
#include <stdio.h>
#include <unistd.h>
int main(int count, char **arguments) {
  char name[64] = "";
  readlink("/proc/self/ns/net", name, 63);
  printf("%s eth0=%u\\n", name, if_nametoindex("eth0"));
  return sleep(count - 1);
}
"""
RUNNABLE = 'FROM scratch\nCOPY program /program\nRUN ["/program"]\n'


@pytest.fixture(
    scope="module",
    params=["own", *(pytest.param(kind, marks=pytest.mark.slow) for kind in KINDS)],
)
def server(request):
    if request.param == "own":
        yield None
        return
    with KINDS[request.param]() as started:
        yield started


@pytest.fixture
def tiny(server, tmp_path, monkeypatch):
    for name, value in (server.env if server else {}).items():
        monkeypatch.setenv(name, value)
    made = TinyImages(tmp_path / "cache")
    yield made
    made.remove()


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    path = tmp_path_factory.mktemp("program") / "program"
    subprocess.run(["gcc", "-static", "-xc", "-o", path, "-"], input=PROGRAM.encode(), check=True)
    return {"program": Item(path, executable=True)}


@contextmanager
def built(engine, dockerfile, context, log=print):
    tag = f"tvm-matrix-test:{secrets.token_hex(4)}"
    images.build(engine, tag, dockerfile, context, log)
    try:
        yield tag
    finally:
        engine.api.remove_image(tag)


@pytest.fixture
def private(server, monkeypatch):
    port, certificate = getattr(server, "port", None), getattr(server, "certificate", None)
    if certificate:
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    with registry_server(True, port, certificate) as running:
        monkeypatch.setenv("DOCKER_CONFIG", running.env["DOCKER_CONFIG"])
        yield running


def test_an_image_is_built_with_no_network(server, tiny, context):
    lines = []
    with built(tiny.engine, RUNNABLE, context, lines.append):
        (said,) = (line for line in "\n".join(lines).splitlines() if line.startswith("net:"))
    engines_own = Path(f"/proc/{getattr(server, 'pid', 'self')}/ns/net").readlink()
    assert said.split()[0] != str(engines_own)
    assert said.endswith("eth0=0")


def layer_with(folder, name, content):
    with packed({name: Item(content, executable=True)}) as archive:
        data = archive.read() + bytes(1024)
    (path := folder / f"{sha256_of(data)}.tar").write_bytes(data)
    return path


def test_an_image_is_put_together_on_a_parent_that_is_not_sent_again(
    tiny, context, tmp_path, private
):
    engine, platform = tiny.engine, host_platform()
    parent, child = (f"tvm-matrix-test:{tiny.name}-{name}" for name in ("parent", "child"))
    pushed = f"{private.host}/tvm:assembled"
    program = layer_with(tmp_path, "program", context["program"].content)
    note = layer_with(tmp_path, "note", tiny.name.encode())
    try:
        assemble(engine, parent, platform, None, [program], Assembly(env={"A": "1", "B": "1"}))
        program.unlink()
        ids = []
        for _ in range(2):
            assemble(engine, child, platform, parent, [note], Assembly(env={"B": "2"}))
            ids.append(images.image_id(engine, child))
            assert engine.api.inspect_image(child)["Config"]["Env"] == ["A=1", "B=2"]
            assert images.list_images(engine)[0][ids[-1]]["ParentId"] == images.image_id(
                engine, parent
            )
            with container(engine, child, ["/program"]) as running:
                assert next(running.run(120)).startswith("net:")
                assert running.get("/note", tmp_path)[0].read_text() == tiny.name
            images.tag(engine, child, pushed)
            ids.append(registry.push(engine, pushed))
            store = open_store(str(tmp_path / "store"))
            assert oci.holds(store, layout.add(store, engine, tiny.cache, child))
            for name in pushed, child:
                engine.api.remove_image(name)
        assert ids[:2] == ids[2:]
    finally:
        for name in pushed, child, parent:
            if images.image_id(engine, name):
                engine.api.remove_image(name)


@pytest.mark.parametrize("dockerfile", ['FROM scratch\nRUN ["/absent"]\n', "COPY\n"])
def test_a_build_that_fails_says_so(tiny, dockerfile):
    with pytest.raises((StreamError, HostError)) as caught:
        images.build(tiny.engine, "tvm-matrix-test:never", dockerfile, {}, print)
    assert "Cannot reach" not in caught.value.message
    assert not images.image_id(tiny.engine, "tvm-matrix-test:never")


def test_containers_run_side_by_side_and_end_cleanly(tiny, context, tmp_path):
    def run(number):
        with container(tiny.engine, tag, ["/program", "wait"]) as running:
            running.put("/inputs", {f"{number}.txt": Item(b"x" * 100_000)})
            (line,) = running.run(120)
            (file,) = running.get("/inputs", tmp_path)
            return line.split()[1], running.status(), file.stat().st_size

    with built(tiny.engine, RUNNABLE, context) as tag, ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(4))) == [("eth0=0", 0, 100_000)] * 4


def test_a_container_ends_at_its_time_limit(tiny, context):
    with built(tiny.engine, RUNNABLE, context) as tag:
        with container(tiny.engine, tag, ["/program", *["wait"] * 600]) as running:
            list(running.run(1))
            assert running.timed_out
        assert not tiny.engine.api.containers(all=True, filters={"id": running.id})


def test_a_build_runs_no_credential_helper(tiny, context, tmp_path, monkeypatch):
    helper = tmp_path / "docker-credential-stale"
    helper.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\necho {PASSWORD}\n")
    helper.chmod(0o755)
    (tmp_path / "config.json").write_text('{"credsStore": "stale"}')
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    with built(Engine(), RUNNABLE, context):
        assert not (tmp_path / "ran").exists()
    with pytest.raises(HostError, match=r"credential helper for 127\.0\.0\.1:1 failed") as caught:
        registry.pull(Engine(), "127.0.0.1:1/tvm:1")
    assert PASSWORD not in str(caught.value)


def test_a_damaged_login_is_named(tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text(json.dumps({"auths": {"a.example": {"auth": "x"}}}))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    with pytest.raises(HostError, match=r"config\.json"):
        _ = Engine().info


def test_an_image_from_the_store_is_downloaded_once(tiny, tmp_path):
    store = open_store(str(tmp_path / "store"))
    image = tiny.add_build(store, "store").image
    tiny.remove()
    image = image.model_copy(update={"id": f"sha256:{'0' * 64}"})  # as another engine called it
    name = layout.load(store, tiny.engine, tiny.cache, image)
    try:
        store.storage.delete(oci.blob_key(oci.blobs(store, image.layout)[-1]))
        assert layout.load(store, tiny.engine, tiny.cache, image) == name
    finally:
        tiny.engine.api.remove_image(name)


def test_the_engine_that_built_an_image_does_not_download_it(tiny, tmp_path):
    store = open_store(str(tmp_path / "store"))
    image = tiny.add_build(store, "store").image
    store.storage.delete(oci.blob_key(oci.blobs(store, image.layout)[-1]))
    assert layout.load(store, tiny.engine, tiny.cache, image) == image.reference


def test_a_local_base_is_pinned_by_its_id(tiny, context, caplog):
    caplog.set_level(logging.DEBUG, "orchestrator")
    with built(tiny.engine, RUNNABLE, context) as base:
        pinned = registry.pin(tiny.engine, base)
        assert pinned == images.image_id(tiny.engine, base)
        with built(tiny.engine, f'FROM {pinned} AS base\nRUN ["/program"]\n', {}):
            pass
    with pytest.raises(HostError, match="came from no registry"):
        registry.pull(tiny.engine, pinned)
    assert "registry:" not in caplog.text


def test_a_base_is_pinned_by_digest_only_if_a_registry_has_it(tiny, private):
    name = f"{private.host}/base:1"
    images.tag(tiny.engine, tiny.make(), name)
    assert registry.pin(tiny.engine, name) == images.image_id(tiny.engine, name)
    pinned = f"{private.host}/base@{registry.push(tiny.engine, name)}"
    tiny.remove()
    assert registry.pin(tiny.engine, name) == pinned  # which pulls it
    assert registry.pin(tiny.engine, name) == pinned


def test_what_a_registry_has_is_found_and_not_pushed_again(tiny, private, tmp_path):
    def uploads():
        return (private.folder / "server.log").read_text().count('"PUT /v2/')

    store = open_store(str(tmp_path / "store"))
    publisher = tiny.publisher(store)
    entry = publisher.publish(tiny.add_build(store, f"{private.host}/tvm"))
    assert set(private.tags("tvm").values()) == {entry.image.digest}
    before = uploads()
    assert publisher.holds(entry.image)
    assert registry.digest_in_registry(tiny.engine, f"{private.host}/tvm:absent") is None
    publisher.point(f"{private.host}/tvm:{entry.id}", entry.image)
    assert uploads() == before > 0

    (private.folder / "config.json").write_text("{}")
    with pytest.raises(HostError, match="docker login"):
        publisher.holds(entry.image)


def test_a_push_that_is_refused_asks_for_a_login(tiny, private):
    (private.folder / "config.json").write_text("{}")
    images.tag(tiny.engine, tiny.make(), f"{private.host}/tvm:1")
    with pytest.raises(HostError, match=f"docker login {private.host}"):
        registry.push(tiny.engine, f"{private.host}/tvm:1")


def test_requests_are_logged_without_credentials(tiny, private, caplog):
    caplog.set_level(logging.DEBUG, "orchestrator")
    name = f"{private.host}/tvm:1"
    images.tag(tiny.engine, tiny.make(), name)
    assert registry.push(tiny.engine, name) == registry.digest_in_registry(tiny.engine, name)
    assert f"registry: push {name}" in caplog.messages
    assert any("engine: POST" in line and "/images/load" in line for line in caplog.messages)
    assert PASSWORD not in caplog.text
    assert b64encode(f"{USER}:{PASSWORD}".encode()).decode() not in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("removed", "cause"), [("known_hosts", "known_hosts"), ("id_ed25519.pub", "uthentication")]
)
def test_an_ssh_login_that_fails_says_why(monkeypatch, removed, cause):
    with engines.engine_over_ssh() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        (server.folder / removed).unlink()
        with pytest.raises(HostError, match="Cannot reach the Docker engine at ssh://") as caught:
            _ = Engine().info
    assert cause in caught.value.message
