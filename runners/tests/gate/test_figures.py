"""What a gate judges besides time: reported figures, memory and sizes."""

import json
import sys

import pytest
from projects import QUICK, SLOW, verdicts, write_script, write_suite

SIDES = ("--base", "base", "--head", "head")


def gate_counters(trueline, base, head, status, **keys):
    """Each side prints one Google Benchmark row, in which $n counts its runs."""
    for side, counters in (("base", base), ("head", head)):
        row = {"name": "b", "iterations": 1, "real_time": 5, "time_unit": "ms", **counters}
        text = json.dumps({"benchmarks": [row]}).replace('"$', "$").replace('))"', "))")
        write_script(trueline.folder / side / "a", f"echo >> n; n=$(wc -l < n); cat <<E\n{text}\nE")
    case = {"run": ["./a"], "results": "-", "threshold": "30%", **keys}
    write_suite(trueline.folder / "s.yaml", [case])
    (case,) = trueline.json("gate", "s.yaml", *SIDES, status=status)["cases"]
    return case


def test_each_figure_with_a_known_direction_is_judged(trueline):
    base = {"allocs_per_iter": 0, "max_bytes_used": 900, "items_per_second": 8, "seed": 1}
    head = {"allocs_per_iter": 3, "max_bytes_used": 100, "items_per_second": 4, "seed": 9}
    case = gate_counters(trueline, base, head, status=1)
    found = {name: figure["verdict"] for name, figure in case["figures"].items()}
    assert found == {
        "allocs_per_iter": "worse",
        "max_bytes_used": "better",
        "items_per_second": "worse",
    }
    assert (case["verdict"], case["time_verdict"]) == ("slower", "same")
    assert "allocs_per_iter rose from 0 to 3" in case["reason"]


def test_a_figure_that_head_stops_reporting_is_no_pass(trueline):
    case = gate_counters(trueline, {"allocs": 5}, {}, status=3)
    assert case["unproven"] and "no longer reports allocs" in case["reason"]


def test_thresholds_go_by_name_and_give_a_direction(trueline):
    base = {"allocs": 100, "widgets": 100, "gadgets": 100}
    head = {"allocs": 150, "widgets": 98, "gadgets": 98}
    thresholds = {"alloc*": "60%", "widgets": "-1%", "gadgets": "1%"}
    case = gate_counters(trueline, base, head, status=1, thresholds=thresholds)
    assert case["moved"] == "widgets"


@pytest.mark.parametrize(("base", "change"), [(10, "+40.0%"), (0, "from 0")])
def test_a_row_shows_the_figure_that_failed_it(trueline, base, change):
    gate_counters(trueline, {"allocs": base}, {"allocs": 14}, status=1)
    table = " ".join(trueline("gate", "s.yaml", *SIDES, status=1).stdout.split())
    assert f"worse {change} in a figure {base}" in table


def test_a_total_over_more_iterations_is_no_growth(trueline):
    base = {"iterations": "$((n))", "allocs": "$((7 * n))"}
    head = {"iterations": "$((3 * n))", "allocs": "$((21 * n))"}
    assert gate_counters(trueline, base, head, status=0)["figures"]["allocs"]["head"] == 7


def test_a_column_that_is_no_time_is_a_case(trueline):
    for side, row in (("base", "0.9,400"), ("head", "0.8,200")):
        write_script(trueline.folder / side / "a", f"echo 'accuracy,size (bytes)'; echo {row}")
    write_suite(trueline.folder / "s.yaml", [{"run": ["./a"], "results": "-", "threshold": "3%"}])
    answer = trueline.json("gate", "s.yaml", *SIDES, status=1)
    assert verdicts(answer) == {"accuracy": "slower", "size (bytes)": "faster"}
    assert "1 worse, 1 better" in trueline("gate", "s.yaml", *SIDES, status=1).stdout


def test_peak_memory_is_that_of_all_processes_at_once(trueline):
    hold = f"{sys.executable} -S -c 'import time; x = b\"x\" * (40 << 20); time.sleep(0.5)'"
    write_script(trueline.folder / "a", f"{hold} & {hold} & {hold} & wait")
    write_suite(trueline.folder / "s.yaml", [{"run": ["./a"]}])
    (result,) = trueline.results("verify", "s.yaml")
    assert 120 << 20 < result["rounds"][0]["metrics"]["peak_bytes"] < 160 << 20


def test_pages_that_processes_share_count_once(trueline):
    source = "import os, time; x = b'x' * (40 << 20); os.fork(); os.fork(); time.sleep(0.3)"
    write_suite(trueline.folder / "s.yaml", [{"run": [sys.executable, "-S", "-c", source]}])
    (result,) = trueline.results("verify", "s.yaml")
    assert 40 << 20 < result["rounds"][0]["metrics"]["peak_bytes"] < 100 << 20  # Of 4 x 40.


def test_a_case_that_fails_on_memory_still_has_its_verdict_on_time(trueline):
    hold = "dd if=/dev/zero of=/dev/null count=1 bs=8M"
    write_script(trueline.folder / "base" / "a", SLOW.replace("0.03", "0.1"))
    write_script(trueline.folder / "head" / "a", f"{hold}; {QUICK}")
    write_suite(trueline.folder / "s.yaml", [{"run": ["./a"], "threshold": "50%"}])
    (case,) = trueline.json("gate", "s.yaml", *SIDES, status=1)["cases"]
    assert (case["moved"], case["time_verdict"]) == ("peak memory", "faster")


@pytest.fixture
def built(trueline):
    sizes = {"app": (1000, 1040), "lib/a.so": (500, 100), "lib/b.so": (500, 910), "doc": (0, 0)}
    for name, pair in sizes.items():
        for side, size in zip(("base", "head"), pair):
            path = trueline.folder / side / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(bytes(size))

    def write(files, **keys):
        return trueline.suite([], [{"workload": "size", "files": files, **keys}])

    return write


def test_sizes_of_files_folders_and_globs(trueline, built):
    answer = trueline.json("gate", built(["app", "lib", "lib/a*", "doc"]), *SIDES, status=1)
    assert {c["case"]: (c["verdict"], round(c["ratio"], 6)) for c in answer["cases"]} == {
        "size/app": ("slower", 1.04),
        "size/lib": ("same", 1.01),
        "size/lib/a*": ("faster", 0.2),
        "size/doc": ("same", 1),
    }
    trueline("gate", built(["app"], name="out", thresholds={"app": "5%"}), *SIDES)


def test_a_file_that_head_lacks_fails(trueline, built):
    (trueline.folder / "head" / "app").unlink()
    answer = trueline.json("gate", built(["app", "lib"]), *SIDES, status=1)
    assert verdicts(answer)["size/app"] == "failed"
    assert "is empty" in trueline("run", built([]), status=2).stderr


def test_run_stores_a_size_as_a_metric(trueline, built):
    suite = built(["head/lib"])
    (result,) = trueline.results("run", suite)
    assert (result["numerics"]["value"], result["params"]["unit"]) == (1010, "bytes")
    assert "1010 bytes" in trueline("run", suite).stdout
