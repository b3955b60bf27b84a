"""The google-benchmark workload, against the real library."""

import json
import subprocess
import sys

import pytest
from conftest import ROOT


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    if subprocess.run(["pkg-config", "--exists", "benchmark"]).returncode:
        pytest.skip("Google Benchmark is not installed")
    path = tmp_path_factory.mktemp("benchmarks") / "bench"
    source = ROOT / "runners/tests/gate/benchmarks.cc"
    subprocess.run(["c++", source, "-o", path, "-lbenchmark", "-pthread"], check=True)
    return path


def suite_of(trueline, *run, **keys):
    case = {"workload": "google-benchmark", "run": run, **keys}
    return trueline.suite([], [case], vars={"slowdown": 1})


def test_each_benchmark_is_a_case_with_its_own_time(trueline, program):
    results = trueline.results("run", suite_of(trueline, program), "--rounds", 1, status=3)
    by_name = {result["case"].replace("/manual_time", ""): result for result in results}
    times = {name: r["seconds"]["median"] for name, r in by_name.items() if r["status"] == "ok"}
    assert 0 < times.pop("clock") < 1e-3
    assert times == pytest.approx(
        {
            "sort": 1e-3,
            "sort.": 2e-3,
            "sorts": 3e-3,
            "f<a*, (b|c)[2]>{1}+?^$\\": 4,
            "aggregates/repeats:3": 5e-3,
            "complexity/8": 6e-3,
        }
    )
    others = {name: r["status"] for name, r in by_name.items() if r["status"] != "ok"}
    assert others == {"twice": "skipped", "error": "failed", "crash": "failed"}
    assert "no disk" in by_name["error"]["reason"]
    assert "SIGSEGV" in by_name["crash"]["reason"]
    metrics = by_name["sort"]["rounds"][0]["metrics"]
    assert metrics["counter.peak_bytes"] == 7 < metrics["peak_bytes"]


def test_a_gate_names_the_slower_benchmark_within_the_cases_own_filter(trueline, program):
    run = [program, "--benchmark_filter=^sorts?/", "--benchmark_repetitions=1"]
    suite = suite_of(trueline, *run, name="lib", env={"SLOWDOWN": "${slowdown}"})
    answer = trueline.json("gate", suite, "--base", ".", "--head-set", "slowdown=1.18", status=1)
    assert {c["case"]: (c["verdict"], round(c["ratio"], 6)) for c in answer["cases"]} == {
        "lib/sort/manual_time": ("slower", 1.18),
        "lib/sorts/manual_time": ("same", 1),
    }


def test_many_benchmarks_share_processes_and_keep_their_own_verdicts(trueline, program):
    run = ["sh", "-c", f'echo >> log; exec {program} "$@"', "sh", "--benchmark_filter=many|error"]
    keys = {"env": {"SLOWDOWN": "${slowdown}", "MANY": 1}, "threshold": "50%"}
    options = ("--base", ".", "--head-set", "slowdown=2")
    cases = trueline.json("gate", suite_of(trueline, *run, **keys), *options, status=1)["cases"]
    others = {c["case"]: c["verdict"] for c in cases if c["verdict"] != "same"}
    assert others == {"many.17/manual_time": "slower", "error": "failed"}
    processes = (trueline.folder / "log").stat().st_size
    assert processes < sum(c["pairs"] for c in cases)


def test_a_skip_as_releases_since_1_8_write_it(trueline):
    row = {"name": "gpu", "skipped": True, "skip_message": "no GPU", "real_time": 0}
    (trueline.folder / "row.json").write_text(json.dumps({"benchmarks": [row]}))
    (trueline.folder / "bench.py").write_text(
        "import shutil, sys\n"
        "flags = dict(word.split('=', 1) for word in sys.argv[1:])\n"
        "if '--benchmark_out' in flags: shutil.copy('row.json', flags['--benchmark_out'])\n"
        "elif '--benchmark_filter' not in flags: print('gpu')\n"
    )
    (result,) = trueline.results("run", suite_of(trueline, sys.executable, "bench.py"), status=3)
    assert result["status"] == "skipped"
    assert "no GPU" in result["reason"]


@pytest.mark.parametrize(
    ("run", "reason"), [("./absent", "cannot start"), ("true", "no cases"), ("echo", "no result")]
)
def test_another_program_is_no_benchmark(trueline, run, reason):
    (result,) = trueline.results("run", suite_of(trueline, run), status=3)
    assert reason in result["reason"]
