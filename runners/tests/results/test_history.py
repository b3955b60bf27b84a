"""`trueline history` on series whose changes are known."""

import csv
import json
import math
import random
import re
import time

import pytest
from projects import Repository
from stores import Store


def noisy(levels, seed=1, spread=0.01):
    rng = random.Random(seed)
    return [level * math.exp(rng.gauss(0, spread)) for level in levels]


def changes_of(trueline, columns, *args):
    """Stores each column as a case, with commit i called "c{i}"."""
    with Store(trueline.folder) as store:
        for i in range(max(map(len, columns.values()))):
            row = {name: values[i] for name, values in columns.items() if i < len(values)}
            store.run({"cpu": row}, commit=f"c{i}")
    return {s["case"]: s["changes"] for s in trueline.json("history", *args)["series"]}


def commits(changes):
    return [change["commit"] for change in changes]


def test_steps_have_their_first_commit_and_size(trueline):
    found = changes_of(
        trueline,
        {
            "steps": noisy([1] * 40 + [1.1] * 30 + [0.55] * 30),
            "recent": noisy([1] * 50 + [1.2] * 3),
            "shortest": [1, 1, 1, 2, 2, 2],
            "outliers": noisy([1] * 20 + [3] + [1] * 20 + [0.2, 4] + [1] * 20 + [5]),
            "constant": [2] * 30,
        },
    )
    assert commits(found["steps"]) == ["c40", "c70"]
    assert [c["ratio"] for c in found["steps"]] == pytest.approx([1.1, 0.5], rel=0.01)
    assert [c["direction"] for c in found["steps"]] == ["worse", "better"]
    assert (commits(found["recent"]), commits(found["shortest"])) == (["c50"], ["c3"])
    assert found["outliers"] == found["constant"] == []
    text = trueline("history").stdout
    assert "3 of 5 series changed, and 2 ended worse" in text and "outliers" not in text
    assert "outliers" in trueline("history", "--all").stdout
    large = trueline.json("history", "--threshold", "15%", "--filter", "steps")["series"]
    assert [commits(series["changes"]) for series in large] == [["c70"]]


def test_drift_below_any_threshold_is_one_change(trueline):
    ramp = [1] * 60 + [1 + i / 1000 for i in range(100)] + [1.1] * 60
    found = changes_of(trueline, {"ramp": noisy(ramp), "curve": list(range(1, 200))})
    (drift,) = found["ramp"]
    assert drift["kind"] == "drift" and drift["ratio"] == pytest.approx(1.1, rel=0.01)
    assert abs(drift["index"] - 60) < 15 and abs(int(drift["last_commit"][1:]) - 160) < 15
    assert [change["kind"] for change in found["curve"]] == ["drift"]


def test_a_slight_drift_in_a_time_is_shown_only_on_request(trueline):
    rows = [
        f"c{i},{10.01 + i / 1000},{10 + i / 200},{10.002 if i > 9 else 10},{10.01 + i / 1000},"
        f"{50000.25 if i > 9 else 50000}"
        for i in range(20)
    ]
    heading = "commit,slight (ms),drift (ms),step (ms),loss,heap (KiB)"
    (trueline.folder / "a.csv").write_text("\n".join([heading, *rows]))
    trueline("import", "a.csv")
    changed = {s["case"] for s in trueline.json("history")["series"] if s["changes"]}
    assert changed == {"drift (ms)", "step (ms)", "loss", "heap (KiB)"}
    assert "0 ended worse" in trueline("history", "--filter", "slight").stdout
    text = trueline("history", "--threshold", "0%").stdout
    assert re.search(r"0\.2% slower .* 10\.01 ms +10\.03 ms", text)
    assert re.search(r"0\.02% slower .* 10\.000 ms +10\.002 ms", text)
    assert re.search(r"50000 KiB +50000\.2 KiB", text)


def test_noise_with_outliers_is_rarely_a_change(trueline):
    rng = random.Random(5)
    columns = {
        str(seed): noisy(
            [rng.uniform(1.1, 3) if rng.random() < 0.02 else 1 for _ in range(200)], seed
        )
        for seed in range(200)
    }
    assert sum(map(bool, changes_of(trueline, columns).values())) <= 4


@pytest.mark.parametrize("share", [0.03, 0.06, 0.12])
def test_chance_bursts_of_outliers_are_no_change(trueline, share):
    rng = random.Random(4)

    def spiked(levels):
        return [level * (rng.uniform(1.4, 2.4) if rng.random() < share else 1) for level in levels]

    columns = {str(seed): noisy(spiked([1] * 1000), seed) for seed in range(10)}
    columns["step"] = noisy(spiked([1] * 500 + [1.13] * 20 + [1] * 480))
    found = changes_of(trueline, columns, "--threshold", "3%")  # A burst is ten times that.
    assert [name for name in found if found[name]] == ["step"]
    assert [change["index"] for change in found["step"]] == pytest.approx([500, 520], abs=2)


def test_a_large_jump_at_the_newest_points_shows_at_once(trueline):
    columns = {
        "one": noisy([1] * 19 + [1.3]),
        "two": noisy([1] * 18 + [10] * 2),
        "young": noisy([1] * 3 + [0.5]),
        "after a step": noisy([1] * 10 + [2] * 9 + [4]),
        "small": noisy([1] * 19 + [1.05]),
        "within noise": noisy([1] * 19, spread=0.2) + [1.3],
        "gone again": noisy([1] * 18 + [10, 1]),
        "as so often": noisy([1, 1, 1, 1, 3] * 4),
    }
    assert [name for name, own in changes_of(trueline, columns).items() if own] == ["after a step"]
    jumps = {s["case"]: s["unconfirmed"] for s in trueline.json("history")["series"]}
    assert {name: (j["commit"], j["ratio"]) for name, j in jumps.items() if j} == {
        "one": ("c19", pytest.approx(1.3, rel=0.04)),
        "two": ("c18", pytest.approx(10, rel=0.04)),
        "young": ("c3", pytest.approx(0.5, rel=0.04)),
        "after a step": ("c19", pytest.approx(2, rel=0.04)),
    }
    text = trueline("history").stdout
    assert text.startswith("bench: two") and text.count("unconfirmed") == 4
    trueline("report")
    assert ", unconfirmed</li>" in (trueline.folder / "report/index.html").read_text()


def test_a_machine_that_grows_noisy_is_no_change(trueline):
    columns = {str(i): noisy([1] * 70, i) + noisy([1] * 20, 100 + i, 0.1) for i in range(20)}
    columns["step"] = noisy([1] * 70) + noisy([1.5] * 20, spread=0.1)
    found = changes_of(trueline, columns)
    assert [name for name in found if found[name]] == ["step"]


def test_runs_of_one_commit_are_one_point(trueline):
    with Store(trueline.folder) as store:
        for i in range(20):
            for seconds in [20] * 3 + [10] * 3:
                store.run({"cpu": {"a": seconds}}, commit=f"c{i}")
        for _ in range(5):
            store.run({"cpu": {"a": 99}}, commit="proposed", kind="gate-head")
    (series,) = trueline.json("history", "--all")["series"]
    assert series["changes"] == [] and [v["value"] for v in series["values"]] == [15] * 20


@pytest.mark.parametrize("same_commit", [False, True])
def test_environment_is_told_from_code(trueline, same_commit):
    with Store(trueline.folder) as store:
        for i, seconds in enumerate(noisy([1] * 15 + [1.3] * 15 + [1.6] * 15)):
            store.run(
                {"cuda": {"a": seconds}},
                commit=f"c{14 if same_commit and i == 15 else i}",
                properties={"cuda": {"driver": "550" if i < 15 else "570"}},
                environment={"kernel": f"6.{i % 2}"},
            )
    first, second = trueline.json("history")["series"][0]["changes"]
    assert (first["cause"], first["environment"]) == ("environment", "driver (550, then 570)")
    assert (second["cause"], second["commit"]) == ("code", "c30")
    assert ("environment, or code" in trueline("history").stdout) != same_commit


def test_commits_take_the_repository_s_order(trueline):
    repository = Repository(trueline.folder)
    hashes = [repository.commit(subject=f"Step <{i}>") for i in range(12)]
    with Store(trueline.folder) as store:
        for i in random.Random(1).sample(range(12), 12):
            store.run({"cpu": {"a": 1 if i < 7 else 2}}, commit=hashes[i][: 8 if i % 2 else 40])
    answer = trueline.json("history")
    assert answer["order"] == "git" and commits(answer["series"][0]["changes"]) == [hashes[7][:8]]
    (change,) = answer["series"][0]["changes"]
    committed = int(repository.git("show", "--no-patch", "--format=%ct", hashes[7]))
    assert change["date"] == time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(committed))
    assert change["subject"] == "Step <7>"
    assert re.search(f"{change['date'][:10]} .* Step <7>", trueline("history").stdout)
    trueline("report")
    assert "Step &#60;7&#62;" in (trueline.folder / "report/index.html").read_text()


def test_machines_stay_apart_and_a_renamed_case_joins_its_past(trueline):
    with Store(trueline.folder) as store:
        for i in range(12):
            name, seconds = ("old/n=1", 1) if i < 6 else ("new/n=1", 2)
            store.run({"cpu": {name: seconds}}, commit=f"c{i}")
            store.run({"cpu": {name: 7}}, commit=f"c{i}", machine="other")
    assert [s["changes"] for s in trueline.json("history")["series"]] == [[]] * 4
    joined = trueline.json("history", "--rename", "old/n=1 -> new/n=1")["series"]
    assert [(s["case"], s["machine"], commits(s["changes"])) for s in joined] == [
        ("new/n=1", "box", ["c6"]),
        ("new/n=1", "other", []),
    ]
    assert "was called 'odl'" in trueline("history", "--rename", "odl -> new", status=2).stderr
    assert "OLD -> NEW" in trueline("history", "--rename", "old=new", status=2).stderr
    assert "no series" in trueline("history", "--machine", "absent", status=2).stderr


def test_metrics_keep_their_direction_and_sign(trueline):
    def metric(values, better):
        params = {"unit": "ops/s", "better": better}
        return [{"workload": "metric", "params": params, "numerics": {"value": v}} for v in values]

    halved = [8] * 9 + [4] * 9
    columns = {"rate": metric(halved, "higher"), "cost": metric(halved, "lower")}
    found = changes_of(trueline, {**columns, "signed": metric([-1e308] * 9 + [1e308] * 9, "lower")})
    assert {name: (c["direction"], c["ratio"]) for name, (c,) in found.items()} == {
        "rate": ("worse", pytest.approx(0.5)),
        "cost": ("better", pytest.approx(0.5)),
        "signed": ("worse", None),
    }
    trueline("report")


def test_the_newest_result_says_which_way_is_better(trueline):
    def metric(value, better):
        return {"workload": "metric", "params": {"better": better}, "numerics": {"value": value}}

    columns = {
        "corrected": [metric(8, "lower")] * 9 + [metric(4, "higher")] * 9,
        "unknown": [metric(value, "unknown") for value in [8] * 6 + [4] * 6 + [6] * 6],
    }
    found = changes_of(trueline, columns)
    assert [c["direction"] for name in columns for c in found[name]] == ["worse"] * 3


def test_real_series(trueline):
    folder = trueline.root.parent / "shared/data/series"
    if not folder.is_dir():
        pytest.skip(f"{folder} is missing")

    def rows(name):
        return list(csv.DictReader((folder / f"mozilla-{name}.csv").read_text().splitlines()))

    columns = {f"runs{i}": [float(row["value"]) for row in rows(f"runs{i}")] for i in (1, 2, 3, 5)}
    columns["well_log"] = json.loads((folder / "well_log.json").read_text())["series"][0]["raw"]
    found = {k: [c["index"] for c in v] for k, v in changes_of(trueline, columns).items()}
    labels = json.loads((folder / "annotations.json").read_text())["well_log"]["7"]
    expected = [(row["series"], int(row["index"])) for row in rows("expected")]
    for name, index in expected + [("well_log", label) for label in labels]:
        assert min(abs(index - own) for own in found[name]) <= 5, (name, index)
    assert found["runs5"] == []
