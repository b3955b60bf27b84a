"""`trueline profile`. Programs spend set amounts of CPU time, which hold on a busy machine."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from projects import write_script, write_suite

SUBJECT = Path(__file__).with_name("subject.cc")
PYTHONS = sorted({sys.executable, os.getenv("TRUELINE_PYTHON") or sys.executable})

PYTHON = """
import threading, time

def größe(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(2000): pass

def nap(seconds):
    time.sleep(seconds)

def run(milliseconds):
    größe(0.002)
    nap(milliseconds / 1000)

def set_up(milliseconds):
    größe(0.03)
    return milliseconds

if __name__ == "__main__":
    import sys
    thread = threading.Thread(target=größe, args=[int(sys.argv[1]) / 1000])
    thread.start()
    thread.join()
"""


@pytest.fixture(scope="module")
def subject(tmp_path_factory):
    program = tmp_path_factory.mktemp("subject") / "subject"
    flags = ["-O1", "-g", "-fomit-frame-pointer", "-pthread"]
    subprocess.run(["c++", *flags, SUBJECT, "-o", program], check=True)
    return program


def line_of(text, start):
    return 1 + [line.strip().startswith(start) for line in text.splitlines()].index(True)


def grow(trueline, *flags, base=1, head=41, status=0, **case):
    """Profiles one case in which the variable `ms` grows."""
    write_suite(trueline.folder / "bench.yaml", [{"name": "it", **case}], vars={"ms": head})
    sides = ("--base", ".", "--base-set", f"ms={base}")
    return trueline.json("profile", "bench.yaml", *sides, *flags, status=status)["cases"][0]


def names(case):
    return [function["function"] for function in case["profile"]]


def assert_grew_by(function, seconds):
    growth = function["head_seconds"] - function["base_seconds"]
    assert function["low"] < growth < function["high"]
    assert seconds / 2 < growth < 2 * seconds


@pytest.mark.parametrize(
    ("where", "name", "start", "waits_in"),
    [
        ("thread", "shop::Basket<int>::weigh", "KEPT void weigh", None),
        ("child", "shop::Basket<int>::weigh", "KEPT void weigh", None),
        ("inlined", "folded_in", "static inline", None),
        ("sleep", "nap", "KEPT void nap", "usleep"),
    ],
)
def test_it_names_what_grew_and_not_who_waits_for_it(
    trueline, subject, where, name, start, waits_in
):
    case = grow(trueline, run=[str(subject), where, "${ms}"])
    assert names(case) in ([name], [name, "clock_gettime"])  # Spinning reads the clock.
    function = case["profile"][0]
    assert_grew_by(function, 0.04)
    assert Path(function["file"]) == SUBJECT
    assert function["line"] == line_of(SUBJECT.read_text(), start)
    assert function.get("waits_in") == waits_in
    assert where == "thread" or function["callers"][-1]["function"] == "main"


def test_a_wait_for_a_lock_counts_while_another_thread_runs(trueline, subject):
    case = grow(trueline, run=[str(subject), "lock", "${ms}"], head=81)
    waiting = case["profile"][names(case).index("enter")]
    assert "lock" in waiting["waits_in"]
    assert waiting["head_seconds"] > 0.03


def test_a_function_whose_time_stayed_is_not_named(trueline, subject):
    case = grow(trueline, "--budget", "1s", run=[str(subject), "inlined", "${ms}"], base=5, head=5)
    assert case["profile"] == []
    assert "more than noise" in case["profile_note"]


def test_a_python_function_is_profiled_without_its_set_up(trueline):
    (trueline.folder / "bench.py").write_text(PYTHON)
    run = ["bench.py:run", "${ms}"]
    case = grow(trueline, workload="python", python=sys.executable, run=run, setup="set_up")
    assert names(case) == ["nap"]
    [function] = case["profile"]
    assert_grew_by(function, 0.04)
    assert (function["file"], function["line"]) == ("bench.py", line_of(PYTHON, "def nap"))
    assert [caller["function"] for caller in function["callers"]] == ["run"]


@pytest.mark.parametrize("python", PYTHONS)
def test_a_thread_of_python_under_a_shell(trueline, python):
    (trueline.folder / "bench.py").write_text(PYTHON)
    write_script(trueline.folder / "program", f"'{python}' -S bench.py $1\ntrue")
    case = grow(trueline, run=["./program", "${ms}"], head=101)
    assert names(case)[0] == "größe"


@pytest.mark.skipif(not shutil.which("rustc"), reason="it needs rustc")
def test_rust_is_demangled(trueline):
    (trueline.folder / "main.rs").write_text(
        "mod shop { pub fn nap(ms: u64) {\n"
        "    std::thread::sleep(std::time::Duration::from_millis(ms)) } }\n"
        "fn main() { shop::nap(std::env::args().nth(1).unwrap().parse().unwrap()) }\n"
    )
    subprocess.run(["rustc", "-g", "main.rs"], cwd=trueline.folder, check=True)
    [function] = grow(trueline, run=["./main", "${ms}"])["profile"]
    assert (function["function"], function["file"]) == ("main::shop::nap", "main.rs")


def test_a_google_benchmark_is_profiled_for_one_iteration(trueline):
    (trueline.folder / "bench.cc").write_text(
        "#include <unistd.h>\n"
        "#include <benchmark/benchmark.h>\n"
        "static int ms;\n"
        "void nap(benchmark::State &state) { for (auto _ : state) usleep(1000 * ms); }\n"
        "BENCHMARK(nap)->UseRealTime();\n"
        "int main(int count, char **words) {\n"
        "    ms = atoi(words[1]);\n"
        "    usleep(3000 * ms);\n"
        "    benchmark::Initialize(&count, words);\n"
        "    benchmark::RunSpecifiedBenchmarks();\n"
        "}\n"
    )
    subprocess.run(["c++", "bench.cc", "-lbenchmark", "-obench"], cwd=trueline.folder, check=True)
    case = grow(trueline, workload="google-benchmark", run=["./bench", "${ms}"], head=11)
    assert names(case) == ["nap"]
    assert_grew_by(case["profile"][0], 0.01)


@pytest.mark.skipif(sys.version_info < (3, 11), reason="a method has no class in its name")
def test_a_result_files_benchmark_is_profiled_within_its_timing(trueline):
    (trueline.folder / "bench.py").write_text(PYTHON)
    script = (
        "import bench, sys, time, timeit; ms = int(sys.argv[1]); time.sleep(ms / 500);"
        "seconds = timeit.timeit(lambda: bench.nap(ms / 1000), number=4);"
        "print('BenchmarkIt 4', seconds / 4e-9, 'ns/op')"
    )
    case = grow(trueline, run=[sys.executable, "-BSc", script, "${ms}"], results="-", head=21)
    assert names(case) == ["nap"]
    assert_grew_by(case["profile"][0], 0.02)


@pytest.mark.skipif(sys.version_info < (3, 11), reason="a method has no class in its name")
def test_a_run_whose_timed_calls_were_missed_is_repeated(trueline):
    """Two runs in three do not enter the timing function, as if the sampler had slept."""
    (trueline.folder / "bench.py").write_text(PYTHON)
    script = (
        "import bench, timeit; log = open('log', 'a'); log.write('.');"
        "log.tell() % 3 or timeit.timeit(lambda: bench.nap(0.05), number=2);"
        "print('BenchmarkIt 2 5e7 ns/op')"
    )
    case = {"run": [sys.executable, "-BSc", script], "results": "-"}
    write_suite(trueline.folder / "bench.yaml", [case])
    (found,) = trueline.json("profile", "bench.yaml")["cases"]
    assert names(found)[0] == "nap"


def test_a_function_that_was_only_renamed_is_not_blamed(trueline):
    source = (
        "import time\n"
        "def old(): time.sleep(0.02)\n"
        "def new(): time.sleep(0.02)\n"
        "def nap(ms): time.sleep(ms / 1000)\n"
        "def run(ms): (old if ms == 1 else new)(); nap(ms)\n"
    )
    (trueline.folder / "bench.py").write_text(source)
    case = grow(trueline, workload="python", run=["bench.py:run", "${ms}"])
    assert names(case) == ["nap"]


def test_a_worker_alone_with_its_page_and_folded_stacks(trueline):
    trueline.suite(["reference"], [{"workload": "eigh", "n": 16, "batch": 8}])
    flags = ("--budget", "3s", "--out", "page", "--folded")
    lines = trueline("profile", "suite.yaml", *flags).stdout.splitlines()
    times = {line.rpartition(" ")[0]: int(line.rpartition(" ")[2]) for line in lines}
    assert all(stack.startswith("eigh/") and " on reference;" in stack for stack in times)
    launched = sum(time for stack, time in times.items() if "eigh" in stack.partition(";")[2])
    assert launched > 0.8 * sum(times.values())
    assert 'class="flame"' in (trueline.folder / "page/index.html").read_text()
    assert not (trueline.folder / "trueline.db").exists()


def test_one_line_says_why_there_is_no_profile(trueline):
    write_script(trueline.folder / "traced", "! grep -q 'TracerPid:.[1-9]' /proc/self/status")
    rows = json.dumps({"results": [{"command": "a", "mean": 1, "times": [1, 1]}]})
    cases = [
        {"name": "shy", "run": ["./traced"]},
        {"name": "long", "run": ["sleep", "0.6"]},
        {"name": "file", "run": ["echo", rows], "results": "-"},
    ]
    write_suite(trueline.folder / "bench.yaml", cases)
    answer = trueline.json("profile", "bench.yaml", "--budget", "0.5s", status=3)
    notes = [case["profile_note"] for case in answer["cases"]]
    assert "exited with status 1" in notes[0]
    assert "more than the 0.5 s allowed" in notes[1]
    assert "unknown tool" in notes[2]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "needs a suite"),
        (["quick", "--json", "--folded"], "both write"),
        (["quick", "--base-set", "a=1"], "needs --base"),
    ],
)
def test_bad_usage(trueline, words, cause):
    assert cause in trueline("profile", *words, status=2).stderr
