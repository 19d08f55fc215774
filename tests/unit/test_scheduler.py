"""The scheduler, on a kind of node that it has never heard of."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest

from orchestrator.base.errors import Error, HostError
from orchestrator.base.progress import Progress
from orchestrator.execute import Engine
from orchestrator.plan.graph import Node
from orchestrator.run.scheduler import obtain, walk
from orchestrator.run.steps import perform, recall
from orchestrator.run.threads import Threads
from orchestrator.run.worker import Worker
from orchestrator.store.store import open_store

ran = []


@dataclass(frozen=True, kw_only=True, eq=False)
class Join(Node):
    parts: tuple = ()
    does: Callable = lambda: None
    earlier: Callable = lambda: None

    @property
    def needs(self):
        return self.parts


@perform.register
def _join(node: Join, worker, outputs):
    ran.append(node.name)
    node.does()
    return node.name + "".join(f"({outputs[part.key]})" for part in node.parts)


@recall.register
def _earlier(node: Join, worker):
    return node.earlier()


@pytest.fixture
def pool(tmp_path):
    ran.clear()
    return Threads(Worker.of(open_store(str(tmp_path)), Progress()))


def ended(goals, pool):
    return {goal.name: output for goal, output in walk(goals, pool)}


def fail():
    raise Error("It broke.")


def test_a_node_that_goals_share_runs_once_and_before_them(pool):
    goals = [Join(name=name, parts=(Join(name="shared"),)) for name in "ab"]
    assert ended(goals, pool) == {"a": "a(shared)", "b": "b(shared)"}
    assert (ran[0], len(ran)) == ("shared", 3)


def test_what_is_recalled_or_known_is_not_run_nor_are_its_needs(pool):
    recalled = Join(name="old", earlier=lambda: "kept", parts=(Join(name="deep"),))
    known = Join(name="given")
    goal = Join(name="goal", parts=(recalled, known))
    assert obtain(goal, pool, {known.key: "handed in"}) == "goal(kept)(handed in)"
    assert ran == ["goal"]


def test_a_failure_ends_only_the_goals_that_need_it(pool):
    middle = Join(name="middle", parts=(Join(name="bad", does=fail),))
    found = ended([Join(name="a", parts=(middle,)), Join(name="b")], pool)
    assert (found["a"].message, found["b"], sorted(ran)) == ("It broke.", "b", ["b", "bad"])


def test_a_full_disk_in_one_goal_does_not_lose_the_others(pool):
    full = Join(name="full", does=lambda: Path("/dev/full").write_text("x"))
    found = ended([full, Join(name="other")], pool)
    assert isinstance(found["full"], HostError)
    assert "Free some space" in found["full"].hint
    assert found["other"] == "other"


def test_a_lane_runs_the_first_goals_work_first(pool):
    def chain(name):
        return Join(name=name, lane="compile", parts=(Join(name=name.upper(), lane="compile"),))

    ended([chain("a"), chain("b")], pool)
    assert ran == ["A", "a", "B", "b"]


def test_lanes_run_side_by_side(pool):
    together = threading.Barrier(3, timeout=60).wait
    lanes = "compile", "bindings", "other"
    ended([Join(name=lane, lane=lane, does=together) for lane in lanes], pool)
    assert sorted(ran) == sorted(lanes)


def test_a_bug_stops_the_pool_and_is_not_taken_for_a_failed_node(pool):
    with pytest.raises(ZeroDivisionError):
        obtain(Join(name="bug", does=lambda: 1 / 0), pool)
    with pytest.raises(Error, match="Interrupted"):
        pool._worker.engine.raise_if_stopped()


def test_after_a_long_compile_it_looks_again(pool):
    """Meanwhile one image is removed, another's download heals, and others build a wheel."""
    world = {"image": "there", "wheel": None, "network": False}

    def download():
        if not world["network"]:
            raise HostError("No route.")

    def long_compile():
        tried.wait(60)
        world.update(image=None, wheel="theirs", network=True)

    tried = threading.Event()
    image = Join(name="image", perishable=True, earlier=lambda: world["image"])
    flaky = Join(name="flaky", perishable=True, does=download)
    after_it = Join(name="signal", does=tried.set)
    first = Join(name="first", lane="compile", does=long_compile)
    second = Join(name="second", lane="compile")
    wheel = Join(name="wheel", parts=(second,), earlier=lambda: world["wheel"])
    pool.lanes = {"compile": 1, "other": 1}  # so that `flaky` has failed before the signal
    found = ended([Join(name="a", parts=(first, image, flaky)), wheel, after_it], pool)
    assert (found["a"], found["wheel"]) == ("a(first)(image)(flaky)", "theirs")
    assert (ran.count("flaky"), "second" in ran) == (2, False)


@pytest.mark.parametrize(
    ("cores", "gib", "way", "room"),
    [
        (2, 24, "localhost", 2),
        (16, 16, "localhost", 4),
        (64, 256, "localhost", 8),
        (64, 256, "ssh", 2),
    ],
)
def test_a_larger_engine_runs_more_tests_at_once(cores, gib, way, room):
    engine = Engine()
    engine.info = {"NCPU": cores, "MemTotal": gib << 30, "OSType": "linux", "Architecture": "amd64"}
    engine._api = SimpleNamespace(base_url=f"http+docker://{way}")
    pool = Threads(SimpleNamespace(engine=engine))
    with pool.opened(["linux-64"]):
        assert pool.lanes == {"compile": 1, "bindings": 1, "other": room}
