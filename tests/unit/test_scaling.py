import pytest

from bench.scaling import estimate
from orchestrator.base.errors import InputError

COMPILE = """\
phase configure took 9.0 s, 3.0 s of CPU
compiled a header for tvm in 20.0 s, 10.0 s of CPU (job 1)
compiled runtime.cc and 3 more in 50.0 s, 25.0 s of CPU (job 2)
tried a.cc and 9 more in 10.0 s, 5.0 s of CPU (job 3, after 1)
dropped batching at f.cc
compiled a.cc and 4 more in 40.0 s, 20.0 s of CPU (job 5, after 3, after 1)
compiled f.cc and 4 more in 60.0 s, 30.0 s of CPU (job 4, after 3, after 1)
phase compile took 100.0 s, 95.0 s of CPU
$ ninja -j 2
phase link took 2.0 s, 4.0 s of CPU
"""
PACKAGE = "phase package took 7.0 s, 7.0 s of CPU\n"


@pytest.mark.parametrize(("cores", "compiling"), [(1, 95), (2, 48), (64, 48)])
def test_phases_follow_one_another_and_jobs_share_the_cores(cores, compiling):
    assert estimate([COMPILE, PACKAGE], cores).seconds == 3 + compiling + 2 + 7


def test_more_jobs_than_cores_wait_their_turn():
    jobs = "".join(f"compiled {n}.cc in 9.0 s, 4.0 s of CPU (job {n})\n" for n in range(1, 34))
    log = jobs + "phase compile took 150.0 s, 132.0 s of CPU"
    assert [estimate([log], cores).seconds for cores in (2, 16, 64)] == [68, 12, 4]


def test_the_critical_path_leads_through_the_header_and_the_batch_that_failed():
    found = estimate([COMPILE, PACKAGE], 1)
    assert [(each.name, each.seconds) for each in found.critical_path] == [
        ("configure", 3),
        ("a header for tvm", 11),
        ("a.cc and 9 more", 6),
        ("f.cc and 4 more", 31),
        ("link", 2),
        ("package", 7),
    ]
    assert found.least_seconds == 60


def test_a_log_without_times_is_refused():
    with pytest.raises(InputError, match="does not say how long"):
        estimate(["compiled a.cc in 3 s"], 16)
