"""Compiled objects in real stores. A folder stands for a step's container; see test_sharing."""

import json
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date, timedelta
from itertools import count

import pytest
from support import stores
from support.nightlies import night
from support.planning import builds
from support.project import Project
from support.servers import answering
from support.services import free_port

from orchestrator.base.model import digest, dump
from orchestrator.base.progress import Progress
from orchestrator.matrix.schema import Source
from orchestrator.plan.objects import shelves_of
from orchestrator.run import sharing
from orchestrator.run.workspace import Workspace
from orchestrator.store import leases
from orchestrator.store.model import RecordedStep
from orchestrator.store.objects import REMEMBERED, Shelf
from orchestrator.store.store import CATALOGUE, open_store, record_key
from orchestrator.tasks.prune.store import RESUME_SECONDS, prune

s3, location, store, web = stores.s3, stores.location, stores.store, stores.web


@pytest.fixture(scope="module")
def compiles(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("planned"))
    project.write(backend=["llvm", "opencl", "vulkan"])
    return {id_.split("-")[1]: build.compile for id_, build in builds(project).items()}


@pytest.fixture
def step(compiles):
    """Gives the compile of a backend on a branch's tree of that day."""

    def of(day=0, backend="llvm", git="https://example.org/tvm", ref="main", **settings):
        planned, when = compiles[backend], date(2026, 1, 1) + timedelta(day)
        spec = Source(git=git, ref=ref)
        return replace(
            planned,
            code=digest(day, git, ref),
            source=planned.source.model_copy(update={"spec": spec, "date": f"{when:%Y%m%d}"}),
            settings=planned.settings.model_copy(update=settings),
        )

    return of


@pytest.fixture
def folder_store(tmp_path):
    return open_store(str(tmp_path / "own store"))


@pytest.fixture
def machine(tmp_path):
    """Gives a new machine, with an empty cache."""
    numbers = count()
    return lambda *stores: Machine(tmp_path / f"machine {next(numbers)}", *stores)


class Machine:
    def __init__(self, folder, store, other_store=None):
        self.folder, self.stores = folder, (store, other_store)
        self.held, self.used, self.notes = set(), {}, []
        self.sent, self.met_peers = set(), threading.Event()
        folder.mkdir()

    def send(self, paths):
        for path in paths:
            assert path.read_bytes() == content_of(path.name)
            self.held.add(path.name)
            self.sent.add(path.name)

    def announce_peers(self):
        self.met_peers.set()

    def running(self, step):
        return sharing.sharing(*self.stores, Progress(self.notes.append), step, self)

    def use(self, keys):
        for key in keys:
            new = key not in self.held
            (self.folder / key).write_bytes(content_of(key))
            self.held.add(key)
            self.used[key] = new

    def compile(self, step, keys):
        with self.running(step):
            self.use(keys)
        return self

    @property
    def compiled(self):
        return {key for key, new in self.used.items() if new}


def content_of(key):
    return f"the object\n{key}".encode()


def keys(*names):
    return {digest(name) for name in names}


def needs(day=0, backend="llvm", size=6):
    """Each day changes one object of those that all backends have."""
    common = ((number, (day + number) // size) for number in range(size))
    return keys(*common, backend)


def shelf_of(store, step):
    return Shelf(store, shelves_of(step)[0])


def files_of(store):
    return {listed.key for listed in store.storage.list("objects")}


def test_a_new_machine_compiles_only_what_changed_and_a_reader_over_http_too(
    store, web, folder_store, machine, step
):
    store.storage.write(CATALOGUE, b"{}")
    assert machine(store).compile(step(0), needs(0)).compiled == needs(0)
    assert machine(store).compile(step(1), needs(1)).compiled == needs(1) - needs(0)

    before = set(store.storage.list(""))
    colleague = machine(folder_store, web).compile(step(2), needs(2))
    assert colleague.compiled == needs(2) - needs(1)
    assert colleague.notes == [f"compile {step().title}: fetched 7 shared object(s), 0.0 MB"]
    assert set(store.storage.list("")) == before
    assert not machine(folder_store).compile(step(2), needs(2)).compiled
    stranger = machine(folder_store, web).compile(step(git="https://example.org/fork"), needs())
    assert (stranger.sent, stranger.notes) == (set(), [])


def test_after_many_nights_a_new_machine_fetches_little_more_than_it_needs(
    folder_store, machine, step
):
    last = REMEMBERED + 2
    for day in range(last + 1):
        for backend in "llvm", "opencl":
            machine(folder_store).compile(step(day, backend), needs(day, backend))
    machine(folder_store).compile(step(last, ref="v0.19.0"), keys("of", "a release"))
    assert len(shelf_of(folder_store, step()).compiles()) == 2 * REMEMBERED + 1

    first = machine(folder_store).compile(step(last + 1), needs(last + 1))
    assert first.sent == needs(last)
    # Tonight's common objects come from the other backend, and its own from last night.
    second = machine(folder_store).compile(step(last + 1, "opencl"), needs(last + 1, "opencl"))
    assert (second.sent, second.compiled) == (needs(last + 1) | keys("opencl"), set())
    added = machine(folder_store).compile(step(last + 1, "vulkan"), needs(last + 1, "vulkan"))
    assert (added.compiled, len(added.sent)) == (keys("vulkan"), 7)
    assert machine(folder_store).compile(step(9), needs(9)).sent == needs(9)


def test_a_fork_a_pull_request_and_a_trial_do_not_feed_a_branch(folder_store, machine, step):
    machine(folder_store).compile(step(git="https://example.org/fork"), needs())
    machine(folder_store).compile(step(level="-O0"), needs())
    machine(folder_store).compile(step(ref="pull/1/head"), needs())
    assert not machine(folder_store).compile(step(), needs()).sent
    assert not machine(folder_store).compile(step(ref="pull/2/head"), needs()).compiled


def test_code_for_one_processor_is_not_shared(folder_store, machine, step):
    native = step(config={"CMAKE_CXX_FLAGS": "-march=native"})
    machine(folder_store).compile(native, needs())
    assert not files_of(folder_store)
    machine(folder_store).compile(step(), needs())
    assert not machine(folder_store).compile(native, needs()).sent


def test_writers_at_one_moment_lose_none_of_each_others_entries(location, machine, step):
    work = [(step(day), keys((day, half))) for day in range(4) for half in (0, 1)]
    together = threading.Barrier(len(work))

    def run(one, compile_, used):
        with one.running(compile_):
            one.use(used)
            together.wait()

    machines = [machine(open_store(location)) for _ in work]
    with ThreadPoolExecutor(len(work)) as pool:
        list(pool.map(run, machines, *zip(*work, strict=True)))
    shelf = shelf_of(open_store(location), step())
    listed = {each.step: shelf.keys_of(each) for each in shelf.compiles()}
    assert listed == {step(day).key: keys((day, 0), (day, 1)) for day in range(4)}


def test_machines_that_compile_one_tree_at_once_take_each_others_objects(
    store, machine, step, monkeypatch
):
    monkeypatch.setattr(sharing, "TRADE_SECONDS", 0.05)
    one, two = machine(store), machine(store)
    with one.running(step()), two.running(step(backend="opencl")):
        one.use(keys("a"))
        two.use(keys("b"))
        assert one.met_peers.wait(60)
        assert two.met_peers.wait(60)
    assert (one.sent, two.sent) == (keys("b"), keys("a"))


def test_what_a_broken_night_compiled_is_kept_beside_the_last_whole_tree(
    folder_store, machine, step
):
    machine(folder_store).compile(step(0), needs(0))
    broken = machine(folder_store)
    with pytest.raises(ZeroDivisionError), broken.running(step(1)):
        broken.use(needs(1) - needs(0))
        raise ZeroDivisionError
    assert not machine(folder_store).compile(step(2), needs(1)).compiled


def test_a_damaged_object_is_never_used_and_is_stored_anew(store, machine, step):
    machine(store).compile(step(), needs())
    fork = step(git="https://example.org/fork")
    machine(store).compile(fork, needs())
    shelf, storage = shelf_of(store, step()), store.storage
    flipped, cut, lost, misnamed, foreign, whole, _ = sorted(needs())
    good = {key: storage.read(shelf.object_key(key)).content for key in needs()}
    storage.write(shelf.object_key(flipped), good[flipped].replace(b"the", b"thy"))
    storage.write(shelf.object_key(cut), good[cut][:-1])
    storage.delete(shelf.object_key(lost))
    storage.write(shelf.object_key(misnamed), good[whole])
    of_fork = storage.read(shelf_of(store, fork).object_key(foreign)).content
    storage.write(shelf.object_key(foreign), of_fork)

    second = machine(store).compile(step(), needs())
    assert second.compiled == {flipped, cut, lost, misnamed, foreign}
    assert second.notes[0].endswith("5 could not be had whole")
    assert not machine(store).compile(step(), needs()).compiled


@pytest.mark.parametrize("damage", [b"", b"[" * 10_000, b'{"keys": ["../../catalogue.json"]}'])
@pytest.mark.parametrize("which", ["index", "list"])
def test_a_damaged_index_or_list_costs_one_compile(folder_store, machine, step, which, damage):
    machine(folder_store).compile(step(), needs())
    shelf = shelf_of(folder_store, step())
    key = shelf.index_key if which == "index" else shelf.list_key(step().key)
    folder_store.storage.write(key, damage)
    assert machine(folder_store).compile(step(), needs()).compiled == needs()
    assert not machine(folder_store).compile(step(), needs()).compiled


def test_a_shelf_of_a_newer_format_is_left_as_it_is(folder_store, machine, step):
    night(folder_store, 1)
    machine(folder_store).compile(step(), needs())
    shelf = shelf_of(folder_store, step())
    folder_store.storage.write(shelf.index_key, b'{"format": 2}')
    before = set(folder_store.storage.list("objects"))
    (note,) = machine(folder_store).compile(step(1), needs(1)).notes
    assert "newer than this tvm-matrix" in note
    prune(folder_store, 1)
    assert set(folder_store.storage.list("objects")) == before


def test_a_store_that_fails_or_stays_silent_costs_only_time(
    folder_store, machine, step, tmp_path, monkeypatch
):
    monkeypatch.setattr(sharing, "SILENCE_SECONDS", 1)
    released = threading.Event()

    def silence(request):
        released.wait()
        return 404, {}, b""

    with answering(silence) as silent, answering(lambda request: (401, {}, b"")) as refusing:
        closed = f"http://127.0.0.1:{free_port()}"
        for day, url in enumerate([silent, refusing, closed, "https://:0"]):
            one = machine(folder_store, url).compile(step(day), needs(day))
            assert [note for note in one.notes if "without" in note], url
        stuck = machine(open_store(silent)).compile(step(), needs())
        assert stuck.notes[-1].endswith("not all are stored")
        released.set()
    assert not machine(folder_store).compile(step(3), needs(3)).compiled

    (tmp_path / "blocked").mkdir()
    (tmp_path / "blocked/objects").write_text("a file in the folder's place")
    (note,) = machine(open_store(str(tmp_path / "blocked"))).compile(step(), needs()).notes
    assert "going on without" in note


def publish_night(store, machine, compile_, day):
    machine(store).compile(compile_, needs(day))
    record = store.record(night(store, day).build)
    steps = {"compile": RecordedStep(name="compile", key=compile_.key, stage="llvm", files=())}
    record = record.model_copy(update={"build": record.build.model_copy(update={"steps": steps})})
    store.storage.write(record_key(record.build.key), dump(record))


def test_objects_stay_as_long_as_a_build_that_used_them(store, machine, step):
    for day in range(4):
        publish_night(store, machine, step(day), day)
    store.storage.write("objects/notes.txt", b"someone's own")
    before, shelf = files_of(store), shelf_of(store, step())
    dry = prune(store, 2, dry_run=True)
    assert files_of(store) == before
    assert prune(store, 2).files == dry.files
    assert before - files_of(store) == {
        *(shelf.list_key(step(day).key) for day in (0, 1)),
        *map(shelf.object_key, (needs(0) | needs(1)) - needs(2)),
    }
    assert [each.step for each in shelf.compiles()] == [step(3).key, step(2).key]
    assert not machine(store).compile(step(2), needs(2)).compiled


def test_those_of_no_build_go_after_a_week_but_not_under_a_running_build(
    folder_store, machine, step
):
    night(folder_store, 1)
    machine(folder_store).compile(step(), needs())
    before, long_ago = files_of(folder_store), time.time() - RESUME_SECONDS - 60
    prune(folder_store, 1)
    for key in before:
        os.utime(folder_store.address(key), (long_ago, long_ago))
    with leases.holding(folder_store, leases.Lease()):
        prune(folder_store, 1)
    assert files_of(folder_store) == before
    prune(folder_store, 1)
    assert not files_of(folder_store)


def test_check_is_not_upset_by_objects_whole_or_damaged(project, machine, step):
    store = open_store(str(project.store))
    machine(store).compile(step(), needs())
    assert project.run("check", "--json").json["problems"] == []  # as a killed first build leaves
    night(store, 1)
    for key in files_of(store):
        assert key.endswith(".bin") or json.loads(store.storage.read(key).content)["format"] == 1
        store.storage.write(key, b"damaged")
    assert project.run("check", "--repair", "--json").json["problems"] == []
    prune(store, 1)
    assert not files_of(store)


URL = "https://example.org/TVM"


@pytest.mark.parametrize(
    ("keys", "named", "expected"),
    [
        ({"store_url": URL}, "mine", (False, None)),
        ({"cache": "store", "store_url": URL}, None, (True, None)),
        ({"cache": "store", "store_url": URL}, "mine", (True, URL)),
        ({"cache": "store"}, "mine", (True, None)),
        ({"cache": URL}, None, (True, URL)),
    ],
)
def test_the_matrix_says_where_objects_are_read(project, keys, named, expected):
    project.write(**keys)
    worker = Workspace(project.matrix, Progress(), store=named and project.folder / named).worker()
    assert (worker.shares_objects, worker.other_store) == expected
