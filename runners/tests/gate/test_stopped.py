"""A gate that is stopped gives its verdicts so far in every output, and never a pass."""

import json
import resource
import signal
import subprocess
import time

import pytest
from projects import verdicts, write_script, write_suite
from stores import query

GATE = ("gate", "s.yaml", "--base", "base", "--head", "head", "--markdown", "m", "--junit", "j")
ENDLESS = ("--rounds", 10000, "--inconclusive", "pass")


def pass_once(trueline):
    for side in ("base", "head"):
        write_script(trueline.folder / side / "a", "true")
        write_script(trueline.folder / side / "b", "echo >> runs")
    write_suite(trueline.folder / "s.yaml", [{"name": n, "run": [f"./{n}"]} for n in "ab"])
    trueline(*GATE, "--budget", "1ms", "--inconclusive", "pass")
    assert "Pass" in (trueline.folder / "m").read_text()


def count_runs(trueline):
    return (trueline.folder / "head" / "runs").stat().st_size


def stop(trueline, number):
    with trueline.start(*GATE, *ENDLESS, "--json") as process:
        deadline = time.monotonic() + 60
        while count_runs(trueline) < 30 and time.monotonic() < deadline:
            time.sleep(0.01)
        process.send_signal(number)
        out, _ = process.communicate(timeout=60)
    assert process.returncode == -number
    return out


def assert_no_pass(trueline):
    assert "Pass" not in (trueline.folder / "m").read_text()
    assert 'errors="1"' in (trueline.folder / "j").read_text()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(("head", "headline"), [("true", "Stopped"), ("false", "Fail: 1 failed")])
def test_a_signal(trueline, number, head, headline):
    pass_once(trueline)
    write_script(trueline.folder / "head" / "a", head)
    answer = json.loads(stop(trueline, number))
    assert (answer["verdict"], "interrupted" in answer["stopped"]) == ("fail", True)
    first_line = (trueline.folder / "m").read_text().splitlines()[0]
    assert headline in first_line
    assert head == "true" or first_line.endswith("not all was measured")
    assert_no_pass(trueline)
    stored = query(trueline, "SELECT case_name, verdict FROM gate_cases WHERE gate_id = 2")
    assert dict(stored) == verdicts(answer)


def test_a_gate_that_is_killed_has_stored_its_pairs(trueline):
    pass_once(trueline)
    stop(trueline, signal.SIGKILL)
    assert_no_pass(trueline)
    ((base,), (head,)) = query(
        trueline, "SELECT count(*) FROM samples WHERE case_name = 'b' AND run > 2 GROUP BY run"
    )
    assert base == head >= count_runs(trueline) - 3  # Two checks, and the pair that was cut short.
    assert query(trueline, "SELECT verdict FROM gates") == [("pass",), ("fail",)]


def test_a_store_that_cannot_grow(trueline):
    pass_once(trueline)
    most = (trueline.folder / "trueline.db").stat().st_size + 20_000

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))

    answer = trueline.json(*GATE, *ENDLESS, status=3, preexec_fn=limit_file_size)
    assert "trueline.db" in answer["stopped"]
    assert sum(case["pairs"] for case in answer["cases"]) > 0
    assert_no_pass(trueline)


def test_a_closed_pipe(trueline):
    pass_once(trueline)
    command = [trueline.path, *GATE, *map(str, ENDLESS)]
    with subprocess.Popen(command, cwd=trueline.folder, stdout=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.wait(timeout=60) == 3
    assert_no_pass(trueline)


def test_a_gate_that_cannot_start_replaces_the_last_pass(trueline):
    pass_once(trueline)
    (trueline.folder / "s.yaml").write_text("cases: [")
    trueline(*GATE, status=2)
    assert_no_pass(trueline)
    assert "s.yaml" in (trueline.folder / "m").read_text()


def test_a_signal_during_the_build_is_not_blamed_on_the_code(trueline):
    pass_once(trueline)
    build = [["sh", "-c", "touch begun; exec sleep 60"]]
    write_suite(trueline.folder / "s.yaml", [{"run": ["./a"]}], build=build)
    with trueline.start(*GATE) as process:
        deadline = time.monotonic() + 60
        while not (trueline.folder / "base/begun").exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        process.terminate()
        process.communicate(timeout=60)
    assert "the build was interrupted" in (trueline.folder / "m").read_text()
    assert_no_pass(trueline)
