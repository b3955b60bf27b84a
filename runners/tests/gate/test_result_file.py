"""A `command` case that names a result file."""

import pytest

PROGRAM = """
echo run >> log
printf '{"benchmarks": [{"name": "a", "stats": {"data": [%s]}},
  {"name": "b", "stats": {"median": 2}}, {"name": "c", "stats": {"median": 3}}]}' "$1" > out.json
"""


def suite_of(trueline, program, results="out.json", **keys):
    (trueline.folder / "bench.sh").write_text(program)
    case = {"workload": "command", "run": ["sh", "bench.sh", "${a}"], "results": results, **keys}
    return trueline.suite([], [case], vars={"a": 1})


def test_the_benchmarks_share_one_process_in_each_round(trueline):
    suite = suite_of(trueline, PROGRAM, prepare=["sh", "-c", "echo prepare >> log"])
    results = trueline.results("run", suite, "--rounds", 3)
    assert {r["case"]: (r["seconds"]["median"], len(r["rounds"])) for r in results} == {
        "a": (1, 3),
        "b": (2, 3),
        "c": (3, 3),
    }
    assert (trueline.folder / "log").read_text().split() == ["prepare", "run"] * 4


def test_a_gate_judges_each_benchmark_by_itself(trueline):
    suite = suite_of(trueline, PROGRAM, name="lib")
    answer = trueline.json("gate", suite, "--base", ".", "--head-set", "a=1.18", status=1)
    verdicts = {case["case"]: case["verdict"] for case in answer["cases"]}
    assert verdicts == {"lib/a": "slower", "lib/b": "same", "lib/c": "same"}


def test_a_printed_rate_regresses_when_it_falls(trueline):
    suite = suite_of(trueline, 'echo "get (ops/s),put (ns/op),heap"; echo "$1,$1,5"', "-")
    answer = trueline.json("gate", suite, "--base", ".", "--head-set", "a=0.5", status=1)
    verdicts = {case["case"]: case["verdict"] for case in answer["cases"]}
    assert verdicts == {"get (ops/s)": "slower", "put (ns/op)": "faster", "heap": "same"}


def test_an_earlier_file_is_neither_believed_nor_harmed(trueline):
    old = trueline.folder / "out.json"
    old.write_text('{"results": [{"command": "a", "times": [1]}]}')
    written = old.stat().st_mtime_ns
    (result,) = trueline.results("run", suite_of(trueline, "true"), status=3)
    assert "did not write" in result["reason"]
    assert old.stat().st_mtime_ns == written


@pytest.mark.parametrize(
    ("program", "reason"),
    [
        ("echo '{' > out.json", "cut short"),
        (f"[ -e log ] && exit 5; {PROGRAM}", "5"),
        (f"[ -e log ] && printf 'other (s)\\n1\\n' > out.json && exit; {PROGRAM}", "left it out"),
    ],
)
def test_a_program_that_goes_wrong_fails_its_cases(trueline, program, reason):
    results = trueline.results("run", suite_of(trueline, program), status=3)
    assert all(r["status"] == "failed" and reason in r["reason"] for r in results)


def test_a_new_namesake_does_not_hide_a_slower_test(trueline):
    program = """
    entry() { printf '{"name": "t", "fullname": "%s.py::t", "stats": {"data": [%s]}}' "$1" "$2"; }
    [ "$1" = 1 ] || other="$(entry new 9),"
    echo "{\\"benchmarks\\": [$other $(entry old "$1")]}"
    """
    suite = suite_of(trueline, program, "-")
    answer = trueline.json("gate", suite, "--base", ".", "--head-set", "a=2", status=1)
    verdicts = {case["case"]: case["verdict"] for case in answer["cases"]}
    assert verdicts == {"old.py::t": "slower", "new.py::t": "added"}
