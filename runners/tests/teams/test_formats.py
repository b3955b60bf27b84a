"""Importing the results of Go, Rust, Catch2, JMH, BenchmarkDotNet, asv, vitest and Bencher.

The expected values are read by eye from the files, whose origin docs/reference/tools.md gives.
"""

import json
import shutil
from pathlib import Path

import pytest
from projects import LENIENT, verdicts

FILES = Path(__file__).parent / "files"
SHOP, LONG = "example.com/shop", "a group with a long name/sum (u64)"
WRAPPED = "Fibonacci, recursive/a name <so long> that the console has to wrap it"

# Each case has its seconds, its value and direction, or its status.
EXPECTED = {
    "go.txt": {
        f"{SHOP}/BenchmarkFill/size-64-2": (247.3e-9 + 253.8e-9) / 2,
        f"{SHOP}/BenchmarkFill/size-4096-2": (1366e-9 + 3787e-9) / 2,
        f"{SHOP}/BenchmarkJoin-2": (316.4e-9 + 379.3e-9) / 2,
        f"{SHOP}/text/BenchmarkJoin-2": (142.1e-9 + 86.98e-9) / 2,
    },
    "go.json": {
        f"{SHOP}/BenchmarkFill/size-64-2": 249.6e-9,
        f"{SHOP}/BenchmarkFill/size-4096-2": 6618e-9,
        f"{SHOP}/BenchmarkJoin-2": 132.8e-9,
        f"{SHOP}/BenchmarkSkipped": "skipped",
        f"{SHOP}/text/BenchmarkJoin-2": 66.66e-9,
    },
    "go-failed.txt": {
        f"{SHOP}/text/BenchmarkBad/x": "failed",
        f"{SHOP}/text/BenchmarkBad": "failed",
        f"{SHOP}/text/BenchmarkBad2-2": "failed",
        f"{SHOP}/text/BenchmarkLog-2": 6.42e-14,
        f"{SHOP}/text/BenchmarkJoin-2": 49.86e-9,
    },
    "libtest.txt": {"sum": 5885.88e-9, "text::broken": "failed", "text::repeat": 6.34e-9},
    "criterion.txt": {"sum 20": 19.737e-9, f"{LONG}/100": 90.885e-9, f"{LONG}/1000": 968.89e-9},
    "criterion-bencher.txt": {"sum 20": 16e-9, f"{LONG}/100": 93e-9, f"{LONG}/1000": 851e-9},
    "catch2.txt": {
        "Fibonacci, recursive/10": 185.711e-9,
        WRAPPED: 2.0478e-6,
        "Strings/short/fill": 9.67374e-9,
        "Strings/long/fill": 582.658e-9,
    },
    "catch2.xml": {
        "Fibonacci, recursive/10": 191.35e-9,
        WRAPPED: 53225.6e-9,
        "Strings/short/fill": 9.45731e-9,
        "Strings/long/fill": 35.4382e-9,
    },
    "jmh.json": {
        "shop.Cart.add/thrpt/kind=list/size=10": 1e-3 / 2500,
        "shop.Cart.total/avgt": 12.5e-6,
        "shop.Cart.total/sample": 14e-6,
    },
    "Shop.Cart-report-full.json": {
        "Shop.Cart.Add(N: 10)": 77e-9,
        "Shop.Cart.Add(N: 10) [Runtime=.NET 9.0]": 61e-9,
        "Shop.Cart.Broken": "failed",
    },
    "asv": {
        "lists.Sort.time_sorted(10, 'up')": 341e-9,
        "lists.Sort.time_sorted(10, 'down')": "skipped",
        "lists.Sort.time_sorted(1000, 'up')": 2.634e-6,
        "lists.Sort.time_sorted(1000, 'down')": 3.205e-6,
        "lists.peakmem_list": (30134272, "lower"),
        "lists.time_join": 1.16413e-6,
        "lists.track_misses": (7, "lower"),
    },
    "vitest.json": {
        "src/cart.bench.ts > cart > add": 0.25e-3,
        "src/cart.bench.ts > cart > broken": "failed",
    },
    "bencher.json": {
        "parse": 88e-9,
        "parse/allocations": (3, "lower"),
        "serve/throughput": (1500, "higher"),
        "shop/file-size": (1048576, "lower"),
        "shop/build-time": 12.5,
    },
}


def imported(trueline, path):
    trueline("import", path)
    return {result["case"]: result for result in trueline.json("export")["results"]}


def outcomes(results):
    def outcome(result):
        if result["status"] != "ok":
            return result["status"]
        if result["workload"] == "metric":
            return (result["numerics"]["value"], result["params"]["better"])
        return pytest.approx(result["seconds"]["median"], rel=1e-5, abs=0)

    return {name: outcome(result) for name, result in results.items()}


def write(trueline, text, name="file"):
    (trueline.folder / name).write_text(text)
    return name


@pytest.mark.parametrize("name", EXPECTED)
def test_a_tools_file_gives_its_numbers(trueline, name):
    assert outcomes(imported(trueline, FILES / name)) == EXPECTED[name]


@pytest.mark.parametrize("name", ["go.txt", "libtest.txt", "criterion.txt", "catch2.txt"])
def test_colours_and_windows_line_ends_change_nothing(trueline, name):
    lines = (FILES / name).read_text().splitlines()
    text = "".join(f"\x1b[1;32m{line}\x1b[0m\r\n" for line in ["$ make bench", *lines])
    assert outcomes(imported(trueline, write(trueline, text))) == EXPECTED[name]


def test_criterions_folder_is_one_run_with_every_sample(trueline):
    results = imported(trueline, FILES / "criterion")
    assert results.keys() == EXPECTED["criterion.txt"].keys()
    written = json.loads((FILES / "criterion" / LONG / "100/new/sample.json").read_text())
    seconds = [1e-9 * time / n for time, n in zip(written["times"], written["iters"], strict=True)]
    assert results[f"{LONG}/100"]["rounds"][0]["hot"] == pytest.approx(seconds, abs=0)


def test_asv_gives_its_commit(trueline):
    trueline("import", FILES / "asv")
    assert "81082e9ec1c12f2b96c13e2754f29e08b70db30b" in trueline("export").stdout


def test_a_go_name_depends_on_its_own_line_and_package(trueline):
    lines = [f"BenchmarkA{end}\t10\t{i + 1} ns/op" for i, end in enumerate(["", "-4", "/n-4-4"])]
    together = outcomes(imported(trueline, write(trueline, "\n".join(["pkg: p", *lines]))))
    alone = {}
    for line in lines:
        alone |= outcomes(imported(trueline, write(trueline, f"pkg: p\n{line}")))
    assert list(together) == list(alone)
    assert together == {"p/BenchmarkA": 1e-9, "p/BenchmarkA-4": 2e-9, "p/BenchmarkA/n-4-4": 3e-9}


def test_a_go_package_that_crashed_is_a_failure(trueline):
    text = "goarch: amd64\npkg: p\nBenchmarkA\t1\t5 ns/op\npanic: boom\nFAIL\tp\t0.1s\n"
    text += "FAIL\tq [build failed]\npkg: r\nBenchmarkB-2   \t  20"
    expected = {"p/BenchmarkA": 5e-9, "p": "failed", "q": "failed", "r/BenchmarkB-2": "failed"}
    assert outcomes(imported(trueline, write(trueline, text))) == expected


@pytest.mark.parametrize(
    ("name", "old", "new", "case"),
    [
        ("go.json", " 2 allocs/op", " 9 allocs/op", f"{SHOP}/BenchmarkJoin-2"),
        ("jmh.json", "48.0004", "480.0", "shop.Cart.add/thrpt/kind=list/size=10"),
        ("Shop.Cart-report-full.json", ": 368", ": 3680", "Shop.Cart.Add(N: 10)"),
        ("bencher.json", "1048576", "9048576", "shop/file-size"),
    ],
)
def test_the_gate_judges_sizes_and_allocations(trueline, name, old, new, case):
    text = (FILES / name).read_text()
    write(trueline, text, "base")
    write(trueline, text.replace(old, new), "head")
    program = {**LENIENT, "run": ["cat", "${side}"], "results": "-"}
    suite = trueline.suite([], [program], vars={"side": "base"})
    arguments = ["--base", ".", "--head-set", "side=head", "--filter", case]
    assert verdicts(trueline.json("gate", suite, *arguments, status=1))[case] == "slower"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"benchmarks": [{"runs": []}], "version": "1.0"}', "pyperf"),
        ('[{"name": "a", "unit": "ms", "value": 1}]', "github-action-benchmark"),
        ('{"version": 1, "test-run": {}}', "--reporter xml"),
        ("# JMH version: 1.37\n# VM version: JDK 17\n", "JMH's console"),
        ('"Benchmark","Mode","Threads","Samples","Score"\n"a","avgt",1,5,2.5\n', "JMH's CSV"),
        ("BenchmarkDotNet v0.14.0, Ubuntu\n| Method | Mean |\n", "--exporters json"),
        ("Benchmark   Time   CPU   Iterations\nBM_a  1 ns  1 ns  100\n", "Google Benchmark's"),
        ('{ "type": "suite", "event": "started" }\n{ "type": "bench" }\n', "libtest's JSON"),
        ("fib\n  Instructions:    1735\n", "Iai"),
        ("test a ... bench: 5 ns/iter (+/- 1)\ntest b ... bench: 1,2", "line 2: its time is not"),
        ("a    time:   [1.0 ns 2.0 ns 3.0 ns]\nb    time:   [1.0 ns 2", "line 2: its time is not"),
        ('<Catch2TestRun name="a">\n<TestCase name="b">', "cut short"),
        ('{"commit_hash": "a", "results": {}, "version": 1}', "asv update"),
    ],
)
def test_a_file_that_is_not_read_is_refused_with_its_cause(trueline, text, words):
    assert words in trueline("import", write(trueline, text), "--commit", "a", status=2).stderr


def test_only_what_this_run_wrote_to_a_folder_counts(trueline):
    shutil.copytree(FILES / "criterion", trueline.folder / "out")
    program = {"workload": "command", "results": "out"}
    fresh = trueline.suite([], [{**program, "run": ["touch", "out/sum 20/new/sample.json"]}])
    assert [result["case"] for result in trueline.results("run", fresh)] == ["sum 20"]
    (result,) = trueline.results(
        "run", trueline.suite([], [{**program, "run": ["true"]}]), status=3
    )
    assert "no new results" in result["reason"]


def test_what_asv_kept_of_an_earlier_run_does_not_count(trueline):
    (source,) = (FILES / "asv/box").glob("8*.json")
    document = json.loads(source.read_text())
    for name, row in document["results"].items():
        row[3] = 4e12 if name == "lists.time_join" else 1e12  # Its start, in milliseconds.
    write(trueline, json.dumps(document))
    program = {"workload": "command", "run": ["cp", "file", "out.json"], "results": "out.json"}
    results = trueline.results("run", trueline.suite([], [program]))
    assert [result["case"] for result in results] == ["lists.time_join"]
