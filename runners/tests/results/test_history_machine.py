"""`trueline history` tells a slow machine from slow code."""

import math
import os
import random
import shutil
import subprocess

import pytest
from projects import write_suite
from stores import Store


def fill(trueline, code, machine, suffers=1, seed=1):
    """Commit i's code takes code[i], on a machine that is machine[i] times slower than at best."""
    rng = random.Random(seed)
    with Store(trueline.folder, version=2) as store:
        for i, (own, slowness) in enumerate(zip(code, machine)):
            result = {"median": own * (slowness or 1) ** suffers * math.exp(rng.gauss(0, 0.01))}
            if slowness:
                result["probe"] = 0.01 * slowness * math.exp(rng.gauss(0, 0.01))
            store.run({"cpu": {"a": result}}, commit=f"c{i}", commit_subject=f"subject {i}")
    (series,) = trueline.json("history", "--all")["series"]
    return series


def story(series):
    return [(c["cause"], c["previous_commit"], c["commit"]) for c in series["changes"]]


@pytest.mark.parametrize("suffers", [0.5, 1, 1.5])
@pytest.mark.parametrize("length", [1, 3, 9])
def test_a_busy_neighbour_is_not_blamed_on_a_commit_and_hides_none(trueline, length, suffers):
    code = [1] * (10 + length) + [1.13] * 10
    series = fill(trueline, code, [1] * 10 + [1.8] * length + [1] * 10, suffers)
    assert story(series) == [("code", "c9", f"c{10 + length}")]
    assert series["changes"][0]["ratio"] == pytest.approx(1.13, rel=0.02)
    assert [v["disturbed"] for v in series["values"]].count(True) == series["disturbed"] == length


def test_every_commit_that_may_be_to_blame_is_named(trueline):
    fill(trueline, [1] * 10 + [1.13] * 10, [1] * 10 + [1.8] + [1] * 9)
    text = trueline("history").stdout
    assert "c10 or c11" in text and "c10 subject 10 (measured on a slow machine)\n" in text
    trueline("report")
    assert "c11 subject 11" in (trueline.folder / "report/index.html").read_text()


def test_a_program_that_does_not_suffer_keeps_its_points(trueline):
    series = fill(trueline, [1] * 11 + [2] * 9, [1] * 10 + [1.8] + [1] * 9, suffers=0)
    assert story(series) == [("code", "c10", "c11")]


def test_a_slow_moment_does_not_blur_a_step_that_it_cannot_explain(trueline):
    series = fill(trueline, [1] * 10 + [6.8] + [7] * 9, [1] * 10 + [1.3] + [1] * 9, suffers=0)
    assert story(series) == [("code", "c9", "c10")] and series["disturbed"] == 0


def test_a_machine_that_stays_slow_is_no_regression_and_hides_no_later_one(trueline):
    series = fill(trueline, [1] * 20 + [1.13] * 10, [1] * 10 + [1.5] * 20)
    assert story(series) == [("machine", "c9", "c10"), ("code", "c19", "c20")]
    assert series["changes"][0]["probe_ratio"] == pytest.approx(1.5, rel=0.02)
    assert "0 ended worse" in trueline("history", "--threshold", "20%").stdout


@pytest.mark.parametrize("code, machine", [(3, 1.2), (1.5, 0.8)])
def test_the_machine_excuses_only_what_it_explains(trueline, code, machine):
    series = fill(trueline, [1] * 10 + [code] * 10, [1] * 10 + [machine] * 10)
    assert story(series) == [("code", "c9", "c10")]


@pytest.mark.parametrize("code, shown", [(1, False), (10, True)])
def test_the_newest_jump_is_held_against_the_machine_too(trueline, code, shown):
    series = fill(trueline, [1] * 10 + [code], [1] * 10 + [1.5])
    assert bool(series["unconfirmed"]) == shown


def test_times_without_a_probe_keep_their_history(trueline):
    series = fill(trueline, [1] * 8 + [1.2] * 8 + [1.5] * 8 + [2] * 8, [None] * 16 + [1] * 16)
    assert story(series) == [("code", f"c{i - 1}", f"c{i}") for i in (8, 16, 24)]


def test_taking_off_the_wait_for_the_first_time_is_no_speed_up_of_the_code(trueline):
    series = fill(trueline, [1.3] * 8 + [1] * 8, [None] * 8 + [1] * 8)
    assert story(series) == [("environment", "c7", "c8")]


def test_a_quiet_run_of_a_commit_replaces_a_disturbed_one(trueline):
    with Store(trueline.folder, version=2) as store:
        for seconds, probe in [(2, 0.02), (1, 0.01), (3, 0.03)]:
            store.run({"cpu": {"a": {"median": seconds, "probe": probe}}}, commit="c")
    assert [v["value"] for v in trueline.json("history", "--all")["series"][0]["values"]] == [1]


@pytest.mark.skipif(not os.path.exists("/proc/self/schedstat"), reason="no account of waiting")
def test_a_real_neighbour_shows_in_the_probe_and_is_taken_off_the_time(trueline):
    """Three neighbours on its one CPU leave a program about a quarter of that, or less."""

    def pin():
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    count = "i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done"
    cases = [
        {"name": "serial", "run": ["sh", "-c", count]},
        {"name": "children", "run": ["sh", "-c", f"({count}) & ({count}); wait"]},
    ]
    write_suite(trueline.folder / "s.yaml", cases)
    busy = [shutil.which("sh"), "-c", "while :; do :; done"]
    neighbours = [subprocess.Popen(busy, preexec_fn=pin) for _ in range(3)]  # noqa: PLW1509
    try:
        serial, children = trueline.results("run", "s.yaml", "--rounds", 1, preexec_fn=pin)
    finally:
        for neighbour in neighbours:
            neighbour.kill()
            neighbour.wait()
    cpu_seconds = serial["rounds"][0]["metrics"]["cpu_seconds"]
    assert serial["unqueued"] < 1.5 * cpu_seconds < serial["seconds"]["median"]
    assert children["unqueued"] is None and children["probe"] > 1.5 * serial["probe"]
    judged = {s["case"]: s["values"][0] for s in trueline.json("history", "--all")["series"]}
    assert judged["serial"]["value"] == serial["unqueued"]
    assert judged["children"]["value"] == children["seconds"]["median"]
