"""A run that is cut short keeps its finished cases and leaves no process behind."""

import os
import resource
import signal
import sqlite3
import time
import uuid
from contextlib import closing, suppress
from pathlib import Path

import pytest


def query(trueline, sql):
    path = trueline.folder / "trueline.db"
    with closing(sqlite3.connect(f"file:{path}?mode=rw", uri=True, timeout=30)) as store:
        return store.execute(sql).fetchall()


def processes_marked(mark):
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if mark.encode() in path.read_bytes():
                found.append(path.parent.name)
    return found


def wait_for(condition):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with suppress(sqlite3.OperationalError):
            if condition():
                return
        time.sleep(0.05)
    raise AssertionError("timed out")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_loses_no_finished_case(trueline, number):
    suite = trueline.suite(["reference"], [{"workload": "eigh", "matrix": {"n": [2, 3]}}])
    with trueline.start("run", suite, "--rounds", 10000) as process:
        wait_for(lambda: query(trueline, "SELECT count(*) FROM timings") == [(2,)])
        process.send_signal(number)
        process.communicate(timeout=60)
    assert process.returncode == -number
    run = trueline.json("export")
    assert run["complete"] is False
    assert [result["status"] for result in run["results"]] == ["ok", "ok"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_hung_worker_and_its_child_die_with_the_harness(trueline, number):
    mark = uuid.uuid4().hex
    backend = {
        "name": "faulty",
        "plugin": trueline.build / "tests/faulty.so",
        "env": {"FAULT": "hang-with-child", "MARK": mark},
    }
    suite = trueline.suite([backend], [{"workload": "eigh", "n": 5}])
    with trueline.start("verify", suite, start_new_session=True) as process:
        wait_for(lambda: len(processes_marked(mark)) == 2)
        os.killpg(process.pid, number)
        process.communicate(timeout=60)
    wait_for(lambda: not processes_marked(mark))
    assert query(trueline, "SELECT complete, failed FROM run_summary") == [(0, 0)]


def test_a_store_that_cannot_grow_keeps_what_it_has(trueline):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    cases = [{"workload": "eigh", "n": 2, "matrix": {"batch": list(range(1, 600))}}]
    suite = trueline.suite(["reference"], cases)
    done = trueline("verify", suite, status=3, preexec_fn=limit_file_size)
    assert "trueline.db" in done.stderr
    assert query(trueline, "PRAGMA integrity_check") == [("ok",)]
    ((complete, ok, failed),) = query(trueline, "SELECT complete, ok, failed FROM run_summary")
    assert (complete, failed) == (0, 0)
    assert 0 < ok < 599


def test_twelve_runs_share_a_store(trueline):
    suite = trueline.suite(["reference"], [{"workload": "eigh", "matrix": {"n": [1, 2, 3]}}])
    processes = [trueline.start("verify", suite) for _ in range(12)]
    for process in processes:
        _, errors = process.communicate(timeout=120)
        assert process.returncode == 0, errors
    assert query(trueline, "SELECT complete, ok FROM run_summary") == [(1, 3)] * 12
    assert query(trueline, "SELECT count(DISTINCT uuid) FROM runs") == [(12,)]
