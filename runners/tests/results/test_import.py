"""`import` of other tools' files."""

import json
import struct
from pathlib import Path

import pytest
from conftest import ROOT
from stores import query

FILES = Path(__file__).parent / "files"
DATA = ROOT.parent / "shared/data/results"


def real(name):
    if not (DATA / name).exists():
        pytest.skip(f"{DATA / name} is absent")
    return DATA / name


def write(trueline, content, name="file"):
    text = content if isinstance(content, str) else json.dumps(content, indent=1)
    (trueline.folder / name).write_text(text)
    return name


def imported(trueline, *args):
    trueline("import", *args)
    return {result["case"]: result for result in trueline.results("export")}


def medians(results):
    return {name: r["seconds"]["median"] for name, r in results.items() if r["status"] == "ok"}


def row(name, time, **keys):
    return {"name": name, "iterations": 100, "real_time": time, "time_unit": "ms", **keys}


def google(*rows):
    return {"context": {}, "benchmarks": rows}


def nvbench_state(name, **figures):
    summaries = [
        {"tag": "nv/" + tag, "data": [{"name": "value", "value": str(value)}]}
        for tag, value in figures.items()
    ]
    return {"name": name, "summaries": summaries, "is_skipped": False}


@pytest.mark.parametrize("kind", ["json", "csv"])
def test_google_benchmarks_edge_cases(trueline, kind):
    path = real(f"google-benchmark/edge-cases.{kind}")
    assert "BigO" in trueline("import", path).stderr
    results = imported(trueline, path)
    samples = {name: sum(len(r["hot"]) for r in x["rounds"]) for name, x in results.items()}
    assert samples == {
        "sum/256/repeats:5": 5,
        "sum/4096/repeats:5": 5,
        'sum<int, "q">/1024/repeats:3': 0,
        "fails/repeats:2": 0,
        "empty/iterations:3000000000/threads:2": 1,
        "fixed/iterations:4/repeats:4/manual_time": 4,
    }
    times = medians(results)
    assert times["fixed/iterations:4/repeats:4/manual_time"] == 1e-3
    assert times['sum<int, "q">/1024/repeats:3'] == pytest.approx(3.96e-7, rel=0.02)
    assert 'device lost, "code" 7' in results["fails/repeats:2"]["reason"]
    assert query(trueline, "SELECT machine, substr(started, 1, 16) FROM runs") == [
        ("2 CPUs, L1 48 KiB, L2 1024 KiB, L3 32768 KiB", "2026-12-25T09:57")
    ]


@pytest.mark.parametrize("name", ["ascon-x86-after", "mlkem-x86", "scope-gpu-coherence-0-1"])
def test_times_are_googles_own_medians(trueline, name):
    path = real(f"google-benchmark/{name}.json")
    expected = {
        r["name"].removesuffix("_median"): r["real_time"] * {"ns": 1e-9, "us": 1e-6}[r["time_unit"]]
        for r in json.loads(path.read_text())["benchmarks"]
        if r["name"].endswith("_median")
    }
    assert medians(imported(trueline, path)) == pytest.approx(expected)


def test_every_real_file_survives_export_and_a_second_import(trueline):
    paths = sorted(real("").glob("*/*"))
    trueline("import", *paths)
    before = (trueline.folder / "trueline.db").read_bytes()
    assert [f["known"] for f in trueline.json("import", *paths)["files"]] == [1] * len(paths)
    assert (trueline.folder / "trueline.db").read_bytes() == before
    exports = [
        write(trueline, trueline("export", run).stdout, f"{run}.json")
        for run in range(1, len(paths) + 1)
    ]
    trueline("import", *exports, "trueline.db", "--db", "copy.db")
    for view in ["runs", "timings", "samples", "problems"]:
        sql = f"SELECT * FROM {view}"
        assert query(trueline, sql) == query(trueline, sql, "copy.db")


def test_files_of_aggregates_can_be_compared(trueline):
    trueline("import", *(real(f"google-benchmark/ascon-x86-{s}.json") for s in ["before", "after"]))
    cases = trueline.json("compare", 1, 2, status=None)["cases"]
    common = [case for case in cases if case["ratio"]]
    assert len(common) == 17
    assert all(case["low"] < case["ratio"] < case["high"] for case in common)
    assert sum(case["verdict"] == "inconclusive" for case in common) <= 4


def test_repetitions_decide_and_one_sample_does_not(trueline):
    for factor in [1, 1.18]:
        rows = [row("many", factor * (10 + i / 50)) for i in range(5)] + [row("one", factor)]
        trueline("import", write(trueline, google(*rows, *[row("equal", 3)] * 5)))
    answer = trueline.json("compare", 1, 2, status=1)
    assert [c["verdict"] for c in answer["cases"]] == ["slower", "inconclusive", "same"]
    assert any("one process" in warning for warning in answer["warnings"])


def test_bare_non_finite_counters_and_huge_counts(trueline):
    counters = '"a": NaN, "b": -Infinity, "c": nan, "d": inf, "e": -nan, "f": -inf, "g": 2'
    text = json.dumps(google(row("inf -nan", 1, iterations=16_000_000_001, x=0)))
    (result,) = imported(trueline, write(trueline, text.replace('"x": 0', counters))).values()
    assert result["case"] == "inf -nan"
    assert result["rounds"][0]["calls"] == 16_000_000_001
    assert result["rounds"][0]["metrics"] == {"counter.g": 2}


def test_suffixes_mark_aggregates_only_where_they_are_such(trueline):
    rows = [row("a", 1), row("a", 3), row("a_mean", 2), row("a_stddev", 9), row("a_max", 3)]
    rows += [row("rolling_mean", 4, iterations=7), row("rolling_median", 5), row("zero", 0)]
    results = imported(trueline, write(trueline, google(*rows)))
    assert results.pop("zero")["numerics"] == {"value": 0}
    assert medians(results) == {"a": 2e-3, "rolling_mean": 4e-3, "rolling_median": 5e-3}


def test_hyperfine_runs_are_rounds_and_failures_have_no_time(trueline):
    good = {"command": "a", "times": [1, 3, 2], "exit_codes": [0, 0, 0]}
    bad = {"command": "b", "times": [1, 1], "exit_codes": [0, None]}
    results = imported(trueline, write(trueline, {"results": [good, bad]}), "--commit", "c1")
    assert medians(results) == {"a": 2}
    assert len(results["a"]["rounds"]) == 3
    assert results["b"]["status"] == "failed"
    trueline("import", "file", "--commit", "c2", "--machine", "m")
    runs = query(trueline, "SELECT commit_id, machine FROM runs ORDER BY started, -id")
    assert runs == [("c1", ""), ("c2", "m")]


@pytest.mark.parametrize("version", ["1.20", "2.0"])
def test_hyperfines_versions_give_the_same_cases(trueline, version):
    """Both wrote their files for: -r 3 -L n 1,2 -L j 4 -n 'nap {n}' 'sleep 0.0{n}'."""
    path = FILES / f"hyperfine-{version}.json"
    own = [
        r["summary"]["time_wall_clock"]["median"] if "summary" in r else r["median"]
        for r in json.loads(path.read_text())["results"]
    ]
    results = imported(trueline, path)
    assert medians(results) == {"nap 1 (j=4)": own[0], "nap 2 (j=4)": own[1]}
    rounds = results["nap 1 (j=4)"]["rounds"]
    assert [r["metrics"]["counter.peak_resident_bytes"] > 1e5 for r in rounds] == [True] * 3


def test_hyperfines_table_is_refused(trueline):
    said = trueline("import", FILES / "hyperfine-2.0.csv", "--commit", "x", status=2).stderr
    assert "import the JSON" in said


def test_hyperfine_1_blames_no_command_for_an_earlier_ones_memory(trueline):
    rows = [
        {"command": c, "times": [1], "memory_usage_byte": [m]} for c, m in zip("abc", [7, 7, 9])
    ]
    results = imported(trueline, write(trueline, {"results": rows}))
    found = [r["rounds"][0]["metrics"].get("counter.peak_resident_bytes") for r in results.values()]
    assert found == [7, None, 9]


@pytest.mark.parametrize(
    "content",
    [
        {"results": [{"command": name, "times": [1]} for name in "aab"]},
        google(*[row(name, 1000, family_index=i) for i, name in enumerate("aab")]),
    ],
)
def test_namesakes_are_not_numbered(trueline, content):
    results = imported(trueline, write(trueline, content))
    assert medians(results) == {"b": 1}
    assert "a name of its own" in results["a"]["reason"]


def test_an_aggregate_without_its_suffix_keeps_its_name(trueline):
    rows = [row("hashing", 1, run_type="aggregate", aggregate_name="max")]
    rows += [row("sort_all", 1, run_type="aggregate"), row("f_mean", 2), row("f_median", 3)]
    assert list(imported(trueline, write(trueline, google(*rows)))) == [r["name"] for r in rows]


def test_counters_are_the_median_of_the_repetitions(trueline):
    rows = [row("a", 1, skipped=n, total_allocated_bytes=160 * n) for n in (3, 9, 1)]
    text = "no GPU, using the CPU\n" + json.dumps(google(*rows), sort_keys=True)
    assert "the JSON begins in line 2" in trueline("import", write(trueline, text)).stderr
    assert imported(trueline, "file")["a"]["rounds"][0]["metrics"] == {
        "counter.skipped": 3,
        "counter.total_allocated_bytes": 480,
        "counter.allocated_bytes_per_iter": 30,
    }


def test_a_skipped_row_of_google_benchmarks_csv(trueline):
    text = "name,iterations,real_time,time_unit,error_occurred,error_message\n"
    results = imported(trueline, write(trueline, text + 'a,9,5,s,,\nb,,,,false,"no device"\n'))
    assert medians(results) == {"a": 5}
    assert (results["b"]["status"], results["b"]["reason"]) == (
        "skipped",
        "it skipped itself: no device",
    )


def test_pytest_benchmark(trueline):
    entries = [
        {"name": "t", "fullname": "a.py::t", "stats": {"data": [1, 2, 6], "rounds": 3}},
        {"name": "t", "fullname": "b.py::t", "stats": {"median": 4, "rounds": 9}},
        {"name": "u", "fullname": "b.py::u", "stats": {"median": 5, "data": [1, "cut"]}},
    ]
    machine = {"node": "host", "cpu": {"brand_raw": "Xeon", "count": 4}}
    content = {"benchmarks": entries, "commit_info": {"id": "abc"}, "machine_info": machine}
    results = imported(trueline, write(trueline, content))
    assert medians(results) == {"a.py::t": 2, "b.py::t": 4, "b.py::u": 5}
    assert query(trueline, "SELECT count(*) FROM samples") == [(3,)]
    assert query(trueline, "SELECT commit_id, machine FROM runs") == [("abc", "Xeon, 4 CPUs")]


def test_nvbench_with_and_without_side_files(trueline):
    figures = {"cold/time/gpu/mean": 2e-3, "cold/time/cpu/mean": 9, "batch/time/gpu/mean": 1e-3}
    states = [nvbench_state(f"Device=0 N={n}", **figures) for n in range(2)]
    for n, state in enumerate(states):
        data = {"filename": f"/elsewhere/out.json-bin/{n}.bin", "size": "3"}
        named = [{"name": key, "value": value} for key, value in data.items()]
        state["summaries"].append({"hint": "file/sample_times", "data": named})
    states.append({"name": "big", "is_skipped": True, "skip_reason": "no room"})
    states.append({"name": "bad", "is_skipped": True, "skip_reason": "Unexpected error: x"})
    (trueline.folder / "out.json-bin").mkdir()
    (trueline.folder / "out.json-bin/0.bin").write_bytes(struct.pack("<3f", 0.25, 0.5, 4))
    content = {"devices": [{"name": "H100"}], "benchmarks": [{"name": "copy", "states": states}]}
    assert "1.bin is missing" in trueline("import", write(trueline, content)).stderr
    results = imported(trueline, "file")
    assert medians(results) == {"copy/Device=0 N=0": 0.5, "copy/Device=0 N=1": 2e-3}
    assert [results[f"copy/{name}"]["status"] for name in ["big", "bad"]] == ["skipped", "failed"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        ('{\n"benchmarks": [\n{"name": "a",', "line 3: the JSON is cut short"),
        ('{"benchmarks": []}\n{}', "line 2 follows"),
        ('{"a":' * 70, "limit of 64"),
        ('{"results": [\n  {"command": "a"},\n]}', "line 3 is not JSON at column 1: a comma"),
        ("{\n 'results': []}", "line 2 is not JSON at column 2: a text needs double quotes"),
        ('{"results": [ // none\n]}', "column 15: JSON has no comments"),
        ('starting\n{"results": [1 2]}', "line 2 is not JSON at column 16"),
        ({"schema_version": 3, "results": [{"command": "a"}]}, "version 3 of hyperfine's"),
        ({"other": 1}, "no known format"),
        (google(row("a", 1), row("b", "fast")), "benchmarks[1]: 'real_time'"),
        (google(row("a", 1, time_unit="weeks")), "'weeks' is no unit"),
        ({"results": [{"command": "a", "times": [1, -1]}]}, "results[0]: times[1]"),
        ({"format": "trueline-run", "format_version": 2}, "newer release"),
        ("PK\3\4\0", "not text"),
        ("SQLite format 3\0" + "\0" * 99, "another program"),
    ],
)
def test_a_broken_file_keeps_the_good_one_out_too(trueline, content, words):
    good = write(trueline, google(row("a", 1)), "good")
    message = trueline("import", good, write(trueline, content, "bad"), status=2).stderr
    assert words in message
    assert "nothing was imported: bad" in message
    assert query(trueline, "SELECT count(*) FROM runs") == [(0,)]


def test_the_size_limit(trueline):
    with (trueline.folder / "huge").open("wb") as file:
        file.truncate((512 << 20) + 1)
    assert "512 MiB" in trueline("import", "huge", status=2).stderr
    assert not (trueline.folder / "trueline.db").exists()
