"""Slowdowns that a median, or a dozen pairs, would not show."""

import sys

import pytest
from projects import verdicts, write_script, write_suite

SIDES = ("--base", "base", "--head", "head", "--no-profile")

# Its times are made up, so that the verdicts do not depend on the machine's.
REPORTER = """
echo >> runs; n=$(wc -l < runs)
printf 'work (s)\\n%s\\n' $(( {} ))
"""


def gate_scripts(trueline, base, head, *options, status, **keys):
    write_script(trueline.folder / "base" / "a", base)
    write_script(trueline.folder / "head" / "a", head)
    write_suite(trueline.folder / "s.yaml", [{"name": "a", "run": ["./a"], **keys}])
    return trueline.json("gate", "s.yaml", *SIDES, *options, status=status)["cases"]


def gate_reported(trueline, base, head, *options, status):
    scripts = REPORTER.format(base), REPORTER.format(head)
    keys = {"results": "-", "threshold": "3%"}
    (case,) = gate_scripts(trueline, *scripts, *options, status=status, **keys)
    return case


def test_one_run_in_three_that_stalls_is_slower_in_the_mean(trueline):
    case = gate_reported(trueline, "1", "n % 3 ? 1 : 10", status=1)
    assert (case["verdict"], case["moved"], case["ratio"]) == ("slower", "mean", 1)
    assert case["mean_ratio"] == pytest.approx(4, rel=0.1)
    assert "in the mean" in trueline("gate", "s.yaml", *SIDES, status=1).stdout


def test_stalls_that_both_sides_have_are_the_same(trueline):
    case = gate_reported(trueline, "n % 8 ? 1 : 9", "n % 8 ? 1 : 9", status=0)
    assert case["verdict"] == "same"
    assert case["pairs"] >= 48
    assert case["missed_stall_rate"] == pytest.approx(1 - 0.05 ** (1 / case["pairs"]))


def test_a_function_that_stalls_on_every_20th_call(trueline):
    """A short process of it makes too few calls to reach the 20th."""
    for side, stall in (("base", 0), ("head", 1)):
        (trueline.folder / side).mkdir()
        (trueline.folder / side / "bench.py").write_text(
            "import itertools, time\n"
            "calls, now = itertools.count(1), [0.0]\n"
            "time.perf_counter = lambda: now[0]\n"
            f"def f(): now[0] += 0.01 + {stall} * (next(calls) % 20 == 0)\n"
        )
    case = {"workload": "python", "run": "bench.py:f", "python": sys.executable}
    (case,) = trueline.json("gate", trueline.suite([], [case]), *SIDES, status=1)["cases"]
    assert case["moved"] == "mean"
    assert case["most_calls"] >= 19


def test_a_large_slowdown_is_decided_from_the_few_pairs_that_fit(trueline):
    (case,) = gate_scripts(trueline, "true", "exec sleep 0.4", "--budget", "2.2s", status=1)
    assert (case["verdict"], case["few_pairs"]) == ("slower", True)
    assert 2 <= case["pairs"] < 12


@pytest.mark.parametrize(("head", "status"), [("exec sleep 0.7", 1), ("true", 4)])
def test_what_is_undecided_fails_if_it_leans(trueline, head, status):
    options = ("--budget", "1ms", "--inconclusive", "lean")
    (case,) = gate_scripts(trueline, "true", head, *options, status=status)
    assert (case["verdict"], case["leans_slower"]) == ("inconclusive", status == 1)


def test_a_suspect_is_measured_and_listed_first(trueline):
    names = [f"steady-{i}" for i in range(6)]
    for side, seconds in (("base", 0.01), ("head", 0.2)):
        write_script(trueline.folder / side / "suspect", f"exec sleep {seconds}")
    cases = [{"name": name, "run": ["sleep", "0.1"]} for name in names]
    write_suite(trueline.folder / "s.yaml", [*cases, {"name": "suspect", "run": ["./suspect"]}])
    answer = trueline.json(
        "gate", "s.yaml", *SIDES, "--budget", "3.5s", "--markdown", "m", status=1
    )
    assert verdicts(answer)["suspect"] == "slower"
    table = (trueline.folder / "m").read_text()
    assert table.index("`suspect`") < table.index("`steady-0`")
