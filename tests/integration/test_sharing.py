"""Real compiles on machines that have only a store in common."""

import re
import shutil
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from http.server import ThreadingHTTPServer

import pytest
from support.nightlies import HOST
from support.planning import locked_build
from support.project import Project, new_cache
from support.servers import Quiet
from support.services import s3_server

from orchestrator.base.files import Cache
from orchestrator.plan.model import File
from orchestrator.plan.objects import shelves_of
from orchestrator.run.scheduler import obtain
from orchestrator.run.threads import Threads
from orchestrator.store.objects import Shelf
from orchestrator.store.store import open_store

pytestmark = pytest.mark.engine
CELL = f"tiny-llvm-py{HOST}"
# Makes one object, and ends only once it has been handed another machine's.
TRADER = """
import json, pathlib, time
objects, own, other = pathlib.Path("/work/objects"), "{own}" * 64, "{other}" * 64
objects.mkdir(exist_ok=True)
(objects / own).write_text("made by {own}")
print("::" + json.dumps(dict(event="object", key=own, new=True)), flush=True)
for _ in range(3000):
    if pathlib.Path("/work/peers").exists():
        break
    time.sleep(0.1)
pathlib.Path("/out/libraries").mkdir()
pathlib.Path("/out/libraries/got").write_text((objects / other).read_text())
"""


def cached(log):
    done, total = re.search(r"(\d+) of (\d+) files are cached", log).groups()
    return "none" if done == "0" else "all" if done == total else "some"


def cached_on(machine):
    (log,) = machine.cache.glob("logs/*/compile.log")
    return cached(log.read_text())


def hashes(result):
    return [wheel["sha256"] for wheel in result.cells[CELL]["wheels"]]


@contextmanager
def over_tls(folder, certificate):
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=tests"]
    command += ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate]
    subprocess.run([*command, "-keyout", f"{certificate}.key"], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, f"{certificate}.key")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"https://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_a_second_machine_compiles_nothing_and_stores_nothing_anew(project, tmp_path):
    project.write(python=HOST)
    worker, build = locked_build(project)
    shelf, states = Shelf(worker.store, shelves_of(build.compile)[0]), []
    for name in "first", "second":
        machine = replace(worker, cache=Cache(new_cache(tmp_path / name)), shares_objects=True)
        obtain(build.compile, Threads(machine))
        log = machine.runner.log_of(build.compile).read_text()
        states.append((cached(log), set(worker.store.storage.list("objects"))))
    assert [state for state, _ in states] == ["none", "all"]
    assert states[0][1] == states[1][1]
    made = {path.name for path in tmp_path.glob("first/objects/*/*")}
    assert shelf.keys_of(*shelf.compiles()) == made


def test_containers_that_run_at_once_are_handed_each_others_objects(project, tmp_path, monkeypatch):
    monkeypatch.setattr("orchestrator.run.sharing.TRADE_SECONDS", 0.1)
    project.write(python=HOST)
    worker, build = locked_build(project)
    image = obtain(build.compile.environment, Threads(worker))
    tree = worker.tree(build.source)

    def run(own, other):
        script = File.of("scripts/compile.py", TRADER.format(own=own, other=other))
        machine = replace(worker, cache=Cache(tmp_path / own), shares_objects=True)
        step = replace(build.compile, files=(script,))
        (got,) = machine.runner.run(step, image, tree, tmp_path / own)
        return got.read_text()

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(run, "ab", "ba")) == ["made by b", "made by a"]


@pytest.mark.slow
def test_wheels_are_the_same_bytes_from_s3_from_https_from_damage_and_from_nothing(tmp_path):
    def machine(name, edited=True, **keys):
        project = Project(tmp_path / name)
        project.write(python=HOST, **keys)
        if edited:
            shutil.copy(first.lock, project.lock)
            project.edit("src/runtime/add.cc", "a[i] + b[i]", "b[i] + a[i]")
        return project

    with s3_server() as s3:
        bucket = s3.bucket()
        first = machine("first", edited=False, cache="store", store=bucket)
        first.build(env=s3.env)
        mirror = tmp_path / "mirror"
        with pytest.MonkeyPatch.context() as patch:
            for name, value in s3.env.items():
                patch.setenv(name, value)
            storage = open_store(bucket).storage
            for listed in storage.list(""):
                storage.download(listed.key, mirror / listed.key)

        alone = machine("alone")
        expected = hashes(alone.build())
        assert (cached_on(alone), (alone.store / "objects").exists()) == ("none", False)

        second = machine("second", cache="store", store=bucket)
        assert (hashes(second.build(env=s3.env)), cached_on(second)) == (expected, "some")
        verified = second.run("--verbose", "verify", env=s3.env)
        assert "/builds/records/" in verified.err
        assert "/objects/" not in verified.err
        second.run("check", env=s3.env)
        removed = second.run("prune", "--keep=1", "--all-sources", "--json", env=s3.env).json
        assert len([key for key in removed["store"]["files"] if key.endswith(".bin")]) == 1

    trusting = {"REQUESTS_CA_BUNDLE": str(tmp_path / "tls.pem")}
    with over_tls(mirror, tmp_path / "tls.pem") as url:
        colleague = machine("colleague", cache=url)
        assert (hashes(colleague.build(env=trusting)), cached_on(colleague)) == (expected, "some")
        for path in mirror.glob("objects/*/*.bin"):
            path.write_bytes(path.read_bytes()[:-1])
        unlucky = machine("unlucky", cache=url)
        assert (hashes(unlucky.build(env=trusting)), cached_on(unlucky)) == (expected, "none")
