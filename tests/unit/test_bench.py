from dataclasses import replace

import pytest

from bench import compare, results, table
from bench.compare import Seen
from bench.results import ROOT, Figure, Usage, processor_of
from orchestrator.base.errors import Error

OF_CELL = dict.fromkeys(
    ("first_file", "on_16_cores", "on_64_cores", "critical_path", "wheel_mb", "image_mb"), 91
)


def figure(wall, cpu, other=0, **fields):
    usage = Usage(wall_seconds=wall, cpu_seconds=cpu, other_cpu_seconds=other, peak_mb=900)
    return Figure(usage=usage, **{"machine": "one", "revision": "", **fields})


def judged(**figures):
    rows = (line.split(" | ") for line in table.table(figures).splitlines())
    return {row[0][2:]: (row[2], row[3]) for row in rows if len(row) > 4}


def test_rows_are_judged_against_the_stock_build():
    found = judged(
        stock=figure(1000, 2000, values={"cores": 2}),
        cell=figure(400, 500, values=OF_CELL),
        matrix=figure(500, 650, values={"stocks": 4}),
        backend=figure(30, 50),
    )
    assert found["One cell, cold"] == ("2.5 times", "no")
    assert found["4 backends by 4 Pythons, cold"] == ("8.0 times", "no")
    assert found["One more backend"] == ("3.0%", "yes")
    assert found["One more Python"] == ("not measured", "")


def test_a_stock_build_that_was_held_up_flatters_nothing():
    stock = figure(9000, 2000, other=9000, values={"cores": 2})
    assert judged(stock=stock, cell=figure(400, 500, values=OF_CELL))["One cell, cold"] == (
        "2.5 times",
        "no",
    )


@pytest.mark.parametrize("other", [{"machine": "another"}, {"day": "2020-01-01"}])
def test_figures_of_two_machines_or_days_are_never_divided(other):
    found = judged(stock=figure(1000, 2000, **other), backend=figure(100, 200))
    assert found["One more backend"] == ("no stock build of that machine and day", "")


def test_a_limit_is_met_or_missed_but_a_rough_figure_is_not_judged():
    found = judged(cell=figure(400, 500, values=OF_CELL), idle=figure(0.1, 0.1, rough=True))
    assert found["From `build` to the first compiled file, cold"] == ("91 s", "no")
    assert found["One cell on 64 cores, computed"] == ("91 s", "yes")
    assert found["16 cells, nothing to do"] == ("0.10 s", "rough")


def test_the_page_shows_the_committed_figures():
    figures = results.read(ROOT / "bench/results.json").figures
    assert table.table(figures) in (ROOT / "docs/benchmark.md").read_text()


STOCK = Seen(
    ["a", "b"], {"one": "passed", "two": "failure"}, [1.0, 1.4], {"graph": 100, "tuning": 900}
)


@pytest.mark.parametrize(
    ("batched", "holds", "note"),
    [
        (
            replace(STOCK, seconds=[1.06, 1.42], instructions={"graph": 102, "tuning": 920}),
            True,
            "",
        ),
        (replace(STOCK, seconds=[1.0, 1.54]), False, ""),
        (replace(STOCK, instructions={"graph": 104, "tuning": 850}), False, ""),
        (replace(STOCK, functions=["a", "c"]), False, "b: only stock\nc: only batched"),
        (
            replace(STOCK, outcomes={"one": "error"}),
            False,
            "one: passed -> error\ntwo: failure -> absent",
        ),
    ],
)
def test_the_comparison_fails_on_any_difference(batched, holds, note):
    found = compare.judge(STOCK, batched)
    assert (compare.holds(found), found.note) == (holds, note)


def test_the_models_figure_shows_how_far_its_pairs_agree():
    found = compare.judge(STOCK, replace(STOCK, seconds=[1.1, 1.33]))
    measured, _ = judged(compare=found)["Compiling a model"]
    assert measured.endswith("% of CPU time; single pairs -5.0% to +10.0%")


def test_builds_that_pass_no_test_do_not_count_as_equal():
    broken = Seen(["a"], {"arith": "error"}, [1.0])
    with pytest.raises(Error, match="nothing to compare"):
        compare.judge(broken, broken)


def test_an_address_in_a_tests_name_is_no_difference():
    sides = (
        replace(STOCK, outcomes={f"test[<Op at {at}>]": "passed"}) for at in ("0x7f45", "0x7f8b")
    )
    assert compare.holds(compare.judge(*sides))


def test_processors_of_one_name_and_two_generations_are_two_machines():
    cpuinfo = "cpu family\t: {}\nmodel\t\t: 1\nmodel name\t: AMD EPYC\n"
    assert processor_of(cpuinfo.format(25)) == "AMD EPYC (family 25, model 1)"
    assert processor_of(cpuinfo.format(26)) == "AMD EPYC (family 26, model 1)"
