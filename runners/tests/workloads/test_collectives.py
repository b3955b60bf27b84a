"""The collective workload, on our ranks and on a library's."""

import json
import os
import re
import shutil
import signal
import sys
import time
import uuid
from pathlib import Path

import pytest

ONE_HOST = {
    "OMPI_ALLOW_RUN_AS_ROOT": 1,
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
    "OMPI_MCA_rmaps_base_oversubscribe": 1,
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_osc": "^rdma",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "UCX_TLS": "self,sm",
}
OPS = ["all_reduce", "all_gather", "reduce_scatter", "all_to_all", "broadcast"]


def backend(trueline, name):
    """Its processes can be found by a mark, and Open MPI's segments lie in the test's folder."""
    if name != "cpu" and not (trueline.build / f"libexec/trueline/rank-{name}").exists():
        pytest.skip(f"the ranks of {name} were not built")
    (trueline.folder / "segments").mkdir()
    env = {"MARK": uuid.uuid4().hex, **ONE_HOST}
    env["OMPI_MCA_btl_vader_backing_directory"] = trueline.folder / "segments"
    return {"name": name, "env": env}


def marked(chosen):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if chosen["env"]["MARK"].encode() in (process / "environ").read_bytes():
                found.append(process)
        except OSError:
            pass
    return found


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def leftovers(trueline, chosen):
    return marked(chosen) + list((trueline.folder / "segments").iterdir())


@pytest.mark.parametrize("name", ["cpu", "mpi", "openshmem"])
def test_every_collective_is_right(trueline, name):
    cases = [{"workload": "collective", "ranks": 3, "bytes": 24000, "op": op} for op in OPS]
    cases[-1]["root"] = 2
    chosen = backend(trueline, name)
    for result in trueline.results("verify", trueline.suite([chosen], cases)):
        is_lacking = name == "openshmem" and result["params"]["op"] == "reduce_scatter"
        assert result["status"] == ("skipped" if is_lacking else "ok"), result
    assert not leftovers(trueline, chosen)


@pytest.mark.parametrize("name", ["cpu", "mpi"])
def test_a_collective_is_timed(trueline, name):
    suite = trueline.suite([backend(trueline, name)], [{"workload": "collective"}])
    (result,) = trueline.results("run", suite, "--rounds", 1)
    assert result["seconds"]["median"] > 0
    assert (
        result["kernel"] == {"cpu": "all_reduce_one_shot_staged_f32", "mpi": "MPI_Allreduce"}[name]
    )


@pytest.mark.parametrize("name", ["cpu", "mpi"])
@pytest.mark.parametrize(
    ("drill", "words"),
    [
        ("stall", "timeout after 2 s: rank 1 is stuck before collective"),
        ("exit", "rank 1 died"),
        ("size", "2048 bytes of f32"),
        ("call", "but rank 1 called barrier"),
    ],
)
def test_a_fault_is_named_and_recorded_and_leaves_nothing(trueline, name, drill, words):
    chosen = backend(trueline, name)
    case = {"workload": "collective", "drill": drill, "timeout": 2 if drill == "stall" else 60}
    (result,) = trueline.results("verify", trueline.suite([chosen], [case]), status=3)
    assert result["status"] == "failed"
    assert words in result["reason"] and "collective" in result["reason"]
    wait_for(lambda: not leftovers(trueline, chosen))
    (trueline.folder / "run.json").write_text(trueline("export").stdout)
    trueline("import", "run.json", "--db", "copy.db")
    (stored,) = json.loads(trueline("export", "--db", "copy.db").stdout)["results"]
    assert stored["seconds"]["median"] is None
    assert "barrier: done" in stored["rounds"][0]["metrics"]["flight_rank_1"]
    trueline("report", "--db", "copy.db")
    page = (trueline.folder / "report/index.html").read_text()
    assert "barrier: done</td>" in page[page.index("Flight recorder") :]


@pytest.mark.parametrize("name", ["cpu", "openshmem"])
def test_a_rank_that_hangs_between_collectives_is_named(trueline, name):
    chosen = backend(trueline, name)
    case = {"workload": "collective", "drill": "linger", "timeout": 2}
    (result,) = trueline.results("verify", trueline.suite([chosen], [case]), status=3)
    assert re.search(r"rank 1 is stuck after collective \d+ \(.*all_reduce", result["reason"])
    assert result["rounds"][0]["metrics"]["flight_rank_1"].endswith("of f32: done\n")
    wait_for(lambda: not leftovers(trueline, chosen))


@pytest.mark.parametrize("name", ["cpu", "mpi"])
def test_a_killed_harness_leaves_nothing(trueline, name):
    chosen = backend(trueline, name)
    suite = trueline.suite([chosen], [{"workload": "collective", "drill": "stall"}])
    with trueline.start("verify", suite) as harness:
        wait_for(lambda: len(marked(chosen)) >= (3 if name == "cpu" else 4))
        time.sleep(1)
        os.kill(harness.pid, signal.SIGKILL)
    wait_for(lambda: not leftovers(trueline, chosen))


SLOPPY_WORKER = """
import json, mmap, os, struct, sys
channel = open(int(os.environ["TRUELINE_CHANNEL_FD"]))
for line in channel:
    request = json.loads(line)
    if request["request"] == "load":
        arena = mmap.mmap(int(os.environ["TRUELINE_ARENA_FD"]), request["arena_bytes"])
        at = {tensor["name"]: tensor["offset"] for tensor in request["tensors"]}
    if request["request"] == "run":
        total = sum(struct.unpack_from("f", arena, at[x])[0] for x in ("x.0", "x.1"))
        for y in ("y.0", "y.1"):
            struct.pack_into("f", arena, at[y], total)
        arena[at[sys.argv[1]] + int(sys.argv[2])] ^= 1
    os.write(channel.fileno(), b'{"status": "ok", "protocol": 1, "seconds": [1e-6]}\\n')
"""


@pytest.mark.parametrize(
    ("op", "flipped", "words"),
    [
        ("all_reduce", ["y.1", 0], "rank 1 have other bits"),
        ("all_reduce", ["y.0", 2], "sum error"),
        ("broadcast", ["y.1", 0], "does not hold what rank 0 sent"),
    ],
)
def test_a_wrong_bit_on_any_rank_is_caught(trueline, op, flipped, words):
    sloppy = {"name": "sloppy", "worker": [sys.executable, "-c", SLOPPY_WORKER, *flipped]}
    suite = trueline.suite([sloppy], [{"workload": "collective", "bytes": 4, "op": op}])
    (result,) = trueline.results("verify", suite, status=1)
    assert words in result["reason"]


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"bytes": 6}, "an element of f32 has 4"),
        ({"op": "all_to_all", "ranks": 3}, "cannot divide a length of 1024 among 3 ranks"),
        ({"op": "broadcast", "root": 2}, "there are 2 ranks"),
        ({"op": "all_gather", "algorithm": "two_shot"}, "only all_reduce"),
        ({"ranks": 0}, "ranks"),
    ],
)
def test_impossible_parameters_are_refused(trueline, params, words):
    suite = trueline.suite(["cpu"], [{"workload": "collective", **params}])
    assert words in trueline("verify", suite, status=2).stderr


def test_what_cannot_run_collectives_is_skipped_with_the_reason(trueline):
    backends = [
        "cpu",
        "openblas",
        {"name": "a", "type": "mpi", "options": {"launcher": ["no-such-launcher"]}},
        {"name": "b", "type": "mpi", "options": {"launcher": ["true"], "program": "unbuilt"}},
    ]
    results = trueline.results("verify", trueline.suite(backends, [{"workload": "collective"}]))
    reasons = {each["backend"]: each["reason"] for each in results if each["status"] == "skipped"}
    assert "no collectives" in reasons["openblas"]
    assert "'no-such-launcher' is not there" in reasons["a"]
    assert "mpicc -O2 -o unbuilt" in reasons["b"]


def test_a_launcher_that_fails_is_quoted(trueline):
    options = {
        "launcher": ["sh", "-c", "echo no slots for $2; exit 7", "sh"],
        "program": shutil.which("true"),
    }
    suite = trueline.suite([{"name": "mpi", "options": options}], [{"workload": "collective"}])
    (result,) = trueline.results("verify", suite, status=3)
    assert "exited with status 7" in result["reason"] and "no slots for 2" in result["reason"]


def test_a_launcher_that_has_lost_a_rank_may_end_by_itself(trueline):
    """A signal during its own abort crashes Open MPI's launcher, and its segments stay."""
    chosen = backend(trueline, "mpi")
    script = 'trap "echo signalled >> end" TERM; mpiexec "$@"; echo ended >> end'
    chosen["options"] = {"launcher": ["sh", "-c", script, "sh"]}
    suite = trueline.suite([chosen], [{"workload": "collective", "drill": "exit"}])
    (result,) = trueline.results("verify", suite, status=3)
    assert "rank 1 died" in result["reason"]
    assert (trueline.folder / "end").read_text() == "ended\n"
    wait_for(lambda: not leftovers(trueline, chosen))
