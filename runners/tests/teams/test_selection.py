"""A gate runs a suspect without the tool's other benchmarks."""

import json
import shlex
from pathlib import Path

import pytest
from projects import LENIENT, verdicts, write_script

FILES = Path(__file__).parent / "files"

# It stands in for a tool: it notes its arguments, and prints all its side's results regardless.
TOOL = 'printf "%s\\t" "$@" >> "log-$SIDE"; echo >> "log-$SIDE"; cat "$SIDE"'

PYTEST = json.dumps(
    {
        "benchmarks": [
            {"fullname": f"t.py::test_{name}", "stats": {"median": seconds}}
            for name, seconds in [("1", 1), ("10", 7), ("2", 1)]
        ]
    }
)
ASV = json.dumps(
    {
        "version": 2,
        "commit_hash": "a",
        "result_columns": ["result", "params"],
        "results": {"m.time_a": [[1, 7], [["8", "'x'"]]]},
    }
)


def text_of(name):
    return (FILES / name).read_text()


def gate(trueline, command, results, old, program=TOOL):
    """Head is many times slower wherever the results have `old`."""
    words = shlex.split(command)
    write_script(trueline.folder / words[0], program)
    (trueline.folder / "base").write_text(results)
    (trueline.folder / "head").write_text(results.replace(old, f"99{old}"))
    case = {**LENIENT, "run": words, "results": "-", "env": {"SIDE": "${side}"}}
    suite = trueline.suite([], [case], vars={"side": "base"})
    return trueline("gate", suite, "--base", ".", "--head-set", "side=head", "--json", status=1)


def calls(trueline, side):
    lines = (trueline.folder / f"log-{side}").read_text().splitlines()
    return [line.split("\t")[:-1] for line in lines]


@pytest.mark.parametrize(
    ("command", "results", "old", "alone"),
    [
        (
            "./go test -run xx -bench 'Fill|Join' -benchmem ./...",
            text_of("go.json"),
            "6618",
            "test -run xx '-bench=^BenchmarkFill$/^size-4096(-2)?$' -benchmem example.com/shop",
        ),
        (
            "./cargo bench --bench sums sum -- -s mine",
            text_of("criterion.txt"),
            "90.885",
            r"bench --bench sums -- -s mine '^(a group with a long name/sum \(u64\)/100)$'",
        ),
        (
            "./cargo +nightly bench -- --skip big t",
            text_of("libtest.txt").replace("FAILED", "ignored"),
            "6.34",
            "+nightly bench -- --skip big --exact text::repeat",
        ),
        (
            "./c2 -r xml [maths]",
            text_of("catch2.xml"),
            "191.35",
            r"-r xml [maths] 'Fibonacci\, recursive'",
        ),
        ("./pytest -k test t.py", PYTEST, "7", "--deselect=t.py::test_2 -k test t.py"),
        (
            "./asv run -b time_ --bench=x$",
            ASV,
            "7",
            r'''run "--bench=^(?=.*?(?:time_|x$))(?:m\.time_a\('x'\))$"''',
        ),
        (
            "./java -jar b.jar Cart -rf json",
            text_of("jmh.json"),
            "14.0",
            r"-jar b.jar Cart -rf json -e '^(?!(?:shop\.Cart\.total)$)'",
        ),
    ],
    ids=["go", "criterion", "libtest", "catch2", "pytest", "asv", "jmh"],
)
def test_a_suspect_runs_alone_on_both_sides(trueline, command, results, old, alone):
    answer = json.loads(gate(trueline, command, results, old).stdout)
    assert list(verdicts(answer).values()).count("slower") == 1
    assert calls(trueline, "head")[0] == shlex.split(command)[1:]
    assert shlex.split(alone) in calls(trueline, "head")
    assert shlex.split(alone) in calls(trueline, "base")


def test_a_tool_that_refuses_the_selection_runs_whole(trueline):
    program = f'case "$*" in *^*) exit 2;; esac; {TOOL}'
    done = gate(trueline, "./go test -bench .", text_of("go.txt"), "142.1", program)
    assert sorted(verdicts(json.loads(done.stdout)).values()) == ["same"] * 3 + ["slower"]
    assert done.stderr.count("a run of only some of them failed") == 1


def test_a_script_around_the_tool_gets_no_further_arguments(trueline):
    done = gate(trueline, "./bench.sh quick", text_of("go.txt"), "142.1")
    assert {tuple(call) for call in calls(trueline, "head")} == {("quick",)}
    assert "does not start its tool directly" in done.stderr


def test_a_failure_that_the_tool_printed_is_shown(trueline):
    run = ["sh", "-c", 'cat "$0"; exit 1', str(FILES / "go-failed.txt")]
    suite = trueline.suite([], [{"workload": "command", "run": run, "results": "-"}])
    (result,) = trueline.results("run", suite, status=3)
    assert "--- FAIL: BenchmarkBad/x" in result["reason"]
