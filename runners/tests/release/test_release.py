"""Every command that reads, on the files that release 06604ce wrote. README.md lists them."""

import csv
import io
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

FILES = Path(__file__).parent / "files"
RUNS = range(1, 7)


@pytest.fixture
def store(trueline):
    path = trueline.folder / "trueline.db"
    with closing(sqlite3.connect(path)) as db:
        db.executescript((FILES / "store.sql").read_text())
    return path


def assert_holds(now, then, place="export"):
    """A later release may add keys, but changes none."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, f"{place}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for index, (ours, theirs) in enumerate(zip(now, then)):
            assert_holds(ours, theirs, f"{place}[{index}]")
    else:
        assert now == (pytest.approx(then, rel=1e-12) if isinstance(then, float) else then), place


def assert_whole(trueline, *options):
    for run in RUNS:
        then = json.loads((FILES / f"run-{run}.json").read_text())
        assert_holds(trueline.json("export", run, *options), then)


def assert_reports_the_gate(trueline, *options):
    trueline("report", *options)
    page = (trueline.folder / "report/index.html").read_text()
    assert "1 slower" in page and "+668%" in page and "eigh/batch=2/n=3" in page


def test_every_reading_command_opens_the_store_and_leaves_it_alone(trueline, store):
    before = store.read_bytes()
    assert_whole(trueline)
    assert_reports_the_gate(trueline)
    rows = csv.DictReader(io.StringIO(trueline("export", "first", "--format=csv").stdout))
    assert [row["case"] for row in rows] == ["eigh/batch=2/n=3", "pause"]
    series = trueline.json("history", "--all")["series"]
    assert sorted(s["case"] for s in series) == [
        "eigh/batch=2/n=3",
        "parse (ms)",
        "pause",
        "size (bytes)",
    ]
    assert (
        len(
            trueline.json("compare", "first", "second", "--inconclusive=pass", status=None)["cases"]
        )
        == 2
    )
    assert [case["verdict"] for case in trueline.json("compare", 3, 4, status=1)["cases"]] == [
        "slower"
    ]
    refusal = trueline("minify", FILES / "bench.yaml", "--run=first", status=2).stderr
    assert "first has no such operation that was wrong or failed" in refusal
    trueline("import", store, "--db=other.db")
    assert_whole(trueline, "--db=other.db")
    assert_reports_the_gate(trueline, "--db=other.db")
    assert store.read_bytes() == before


def test_writing_to_the_store_keeps_what_it_held(trueline, store):
    trueline("run", FILES / "bench.yaml", "--rounds=1", "--machine=one")
    trueline("gate", FILES / "bench.yaml", "--base=.", "--filter=pause", "--budget=1ms", status=4)
    assert_whole(trueline)
    assert_reports_the_gate(trueline, 1, 4)
    assert len(trueline.json("history", "--all")["series"]) == 4
    with closing(sqlite3.connect(store)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []
        for view in ["run_summary", "timings", "numerics", "samples"]:
            assert db.execute(f"SELECT count(*) FROM {view} WHERE run = 1").fetchone()[0]


def test_exports_open_whole(trueline):
    exports = [FILES / f"run-{run}.json" for run in RUNS]
    for path in exports:
        assert_holds(trueline.json("export", path), json.loads(path.read_text()))
    assert len(trueline.json("compare", *exports[2:4], status=1)["cases"]) == 1
    trueline("report", *exports)
    trueline("import", *exports)
    assert_whole(trueline)


def test_a_batch_is_collected(trueline):
    batch = shutil.copytree(FILES / "batch", trueline.folder / "batch")
    answer = trueline.json("collect", batch, "--db=here.db", env={"PATH": "/none"})
    assert [(task["job"], task["state"]) for task in answer["tasks"]] == [(7, "done")]
    then = json.loads((batch / "task-1.json").read_text())
    assert_holds(trueline.json("export", "--db=here.db")["results"], then["results"])


def test_a_tuning_cache_keeps_its_choices(trueline):
    cache = Path(shutil.copy(FILES / "tuning.tsv", trueline.folder))
    old_device, old_class, _ = cache.read_text().splitlines()[1].split("\t")
    suite = trueline.suite(["cpu"], [{"workload": "linear", "m": 16, "n": 96, "k": 64}])
    env = {"TRUELINE_TUNING": str(cache)}
    assert not trueline.json("tune", suite, "--rounds=1", "--threads=2", env=env)["rebuilt"]
    lines = cache.read_text().splitlines()[1:-1]
    assert f"{old_device}\t{old_class}\tpackw512" in lines
    assert [line.split("\t")[1] for line in lines] == [old_class] * 2


@pytest.mark.parametrize("name", ["mxfp4.safetensors", "mxfp8_e4m3.pt2"])
def test_mx_files_decode_to_the_weight_that_went_in(trueline, name):
    assert Path(name).stem in trueline("inspect", FILES / name).stdout
    trueline("convert", FILES / name, "plain.npz", "--dequantize")
    weight = (np.arange(64).reshape(2, 32) % 7 - 3) * np.array([[0.5], [4.0]])
    assert np.array_equal(np.load(trueline.folder / "plain.npz")["weight"], weight)
