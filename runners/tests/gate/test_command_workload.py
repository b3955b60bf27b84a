"""The command workload under `run` and `verify`, and `time`."""

import sys

import pytest
from projects import write_suite


def run_one(trueline, status=0, command="run", **case):
    write_suite(trueline.folder / "s.yaml", [case])
    (result,) = trueline.results(command, "s.yaml", "--rounds", 2, status=status)
    return result


def test_a_sleep_has_wall_time_but_little_cpu_time(trueline):
    result = run_one(trueline, run=["sleep", "0.1"])
    assert (result["case"], result["backend"]) == ("command/run=sleep 0.1", "none")
    assert "no reference" in result["note"]
    assert len(result["rounds"]) == 2
    for each in result["rounds"]:
        metrics = each["metrics"]
        assert each["hot"][0] - metrics.get("queued_seconds", 0) > 0.09
        assert metrics["cpu_seconds"] < 0.05
        assert metrics["peak_bytes"] < 5 << 20, "the harness's own memory must not count"


def test_peak_memory_covers_children(trueline):
    script = f"{sys.executable} -S -c 'b\"x\" * (64 << 20)'; true"
    result = run_one(trueline, command="verify", run=["sh", "-c", script])
    assert result["seconds"]["median"] is None
    assert 64 << 20 < result["rounds"][0]["metrics"]["peak_bytes"] < 100 << 20


def test_prepare_runs_before_each_process_and_is_not_timed(trueline):
    prepare = ["sh", "-c", "sleep 0.5; touch $NAME"]
    result = run_one(trueline, prepare=prepare, run=["rm", "a"], env={"NAME": "a"})
    assert result["seconds"]["median"] < 0.5


def test_arguments_reach_the_program_as_they_are(trueline):
    run_one(trueline, run=["touch", "a b; $(c) *"])
    assert (trueline.folder / "a b; $(c) *").exists()


def test_an_expected_exit_status(trueline):
    write_suite(trueline.folder / "s.yaml", [{"run": r, "status": 1} for r in ("false", "true")])
    expected, unexpected = trueline.results("verify", "s.yaml", status=3)
    assert expected["status"] == "ok"
    assert "exited with status 0, not 1" in unexpected["reason"]


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ({"run": ["sh", "-c", "echo no input >&2; exit 2"]}, "status 2; it printed: no input"),
        ({"run": ["sh", "-c", "kill -SEGV $$"]}, "SIGSEGV"),
        ({"run": ["sleep", "60"], "timeout": "100ms"}, "timeout"),
        ({"run": ["./absent"]}, "No such file"),
        ({"run": ["true"], "prepare": ["false"]}, "prepare: 'false' exited"),
    ],
)
def test_a_failure_has_its_reason(trueline, case, reason):
    assert reason in run_one(trueline, status=3, **case)["reason"]


@pytest.mark.parametrize(
    ("case", "complaint"),
    [
        ({"run": "sleep 1"}, "a list of arguments"),
        ({"run": []}, "empty"),
        ({"run": [["a"]]}, "expected one value"),
        ({"run": ["true"], "env": ["A=1"]}, "expected a map"),
        ({"name": "x"}, "needs this key"),
    ],
)
def test_bad_cases_are_refused(trueline, case, complaint):
    write_suite(trueline.folder / "s.yaml", [case])
    assert complaint in trueline("list", "s.yaml", status=2).stderr


def test_programs_and_operations_share_a_suite(trueline):
    cases = [{"workload": "command", "run": ["true"]}, {"workload": "eigh", "n": 3, "batch": 2}]
    results = trueline.results("verify", trueline.suite(["cpu", "reference"], cases))
    assert [result["backend"] for result in results] == ["none", "cpu", "reference"]


def test_an_absent_back_end_counts_though_no_case_needs_it(trueline):
    write_suite(trueline.folder / "s.yaml", [{"run": ["true"]}])
    absent = ["--backend", "torch"]
    for command in (["verify"], ["gate", "--base", ".", "--budget", "0.1s"]):
        done = trueline(*command, "s.yaml", *absent, status=3, env={"TRUELINE_PYTHON": "/no/such"})
        assert "the back end torch is absent" in done.stderr
    trueline("verify", "s.yaml", "--backend", "cpu")


def test_time_compares_each_command_with_the_first(trueline):
    answer = trueline.json("time", "sleep 0.001", "sleep 0.04", "--rounds", 25)
    assert [result["case"] for result in answer["results"]] == ["sleep 0.001", "sleep 0.04"]
    assert answer["results"][1]["seconds"]["median"] > 0.04
    assert [case["verdict"] for case in answer["cases"]] == ["slower"]


def test_time_uses_a_shell_where_needed_and_reports_failure(trueline):
    commands = ["cat in >> out", "cat in >> out", "false"]
    done = trueline("time", *commands, "--prepare", "echo a > in", "--rounds", 2, status=3)
    assert (trueline.folder / "out").read_text() == "a\n" * 6
    assert "cat in >> out (2)" in done.stdout
    assert "'false' exited with status 1" in done.stdout
    assert "needs a command" in trueline("time", status=2).stderr
    assert "empty" in trueline("time", " ", status=2).stderr
