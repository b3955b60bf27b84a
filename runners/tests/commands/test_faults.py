"""A broken back end is caught, named, and costs only its own case."""

import sys

import pytest

CASES = [{"workload": "eigh", "batch": 7, "matrix": {"n": [4, 5]}}]


def run_with_fault(trueline, fault, status, timeout="60s", **keys):
    backend = {
        "name": "faulty",
        "plugin": trueline.build / "tests/faulty.so",
        "env": {"FAULT": fault},
        **keys,
    }
    suite = trueline.suite([backend], CASES, defaults={"timeout": timeout})
    healthy, faulty = trueline.results("run", suite, "--rounds", 1, status=status)
    assert healthy["status"] == "ok"
    assert healthy["seconds"]["median"] > 0
    return faulty


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("last-value", "matrix 6"),
        ("last-vector", "matrix 6"),
        ("nan", "NaN"),
        ("unwritten", "unwritten"),
        ("partly-unwritten", "not written"),
        ("late", "after timing"),
        ("only-once", "after timing"),
        ("overrun", "out of bounds, after 'w'"),
        ("changes-input", "changed its input 'a'"),
    ],
)
def test_a_wrong_result_has_no_time(trueline, fault, reason):
    result = run_with_fault(trueline, fault, status=1)
    assert result["status"] == "wrong"
    assert reason in result["reason"]
    assert not (result["seconds"] or {}).get("median")


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("crash", "SIGSEGV"),
        ("exit", "exited with status 0"),
        ("killed", "memory"),
        ("error", "the device caught fire"),
        ("hang", "timeout"),
    ],
)
def test_a_failure_is_named(trueline, fault, reason):
    result = run_with_fault(trueline, fault, status=3, timeout="2s" if fault == "hang" else "60s")
    assert result["status"] == "failed"
    assert reason in result["reason"]


def test_an_unsupported_case_is_skipped(trueline):
    result = run_with_fault(trueline, "unsupported", status=0)
    assert (result["status"], result["reason"]) == ("skipped", "five is not supported")


@pytest.mark.parametrize(
    ("fault", "note"), [("chatter", '{"status": "debugging"}'), ("wobble", "differs")]
)
def test_a_harmless_oddity_is_noted(trueline, fault, note):
    result = run_with_fault(trueline, fault, status=0)
    assert result["status"] == "ok"
    assert note in result["note"]


def test_a_known_fault_is_shown_and_passes(trueline):
    known = [{"case": "n=5", "reason": "reported upstream"}]
    result = run_with_fault(trueline, "nan", status=0, known_wrong=known)
    assert (result["status"], result["known_wrong"]) == ("wrong", "reported upstream")


@pytest.mark.parametrize("fault", [{"case": "n="}, {"case": "n=5", "versions": "absent < 3"}])
def test_a_known_fault_excuses_no_other_case_or_version(trueline, fault):
    run_with_fault(trueline, "nan", status=1, known_wrong=[{**fault, "reason": "known"}])


def test_a_known_fault_does_not_excuse_a_crash(trueline):
    run_with_fault(trueline, "crash", status=3, known_wrong=[{"case": "n=5", "reason": "known"}])


# It solves 1 x 1 problems, and misbehaves as its argument says.
LIAR = r"""
import json, mmap, os, sys, time

habit = sys.argv[1]
channel = os.fdopen(int(os.environ["TRUELINE_CHANNEL_FD"]), "r+b", buffering=0)
for line in channel:
    request, reply = json.loads(line), {"status": "ok"}
    if request["request"] == "hello":
        if habit == "dies":
            sys.exit("no licence for this machine")
        reply["protocol"] = 2 if habit == "newer" else 1
    elif request["request"] == "load":
        arena = mmap.mmap(int(os.environ["TRUELINE_ARENA_FD"]), request["arena_bytes"])
        at = {tensor["name"]: tensor["offset"] for tensor in request["tensors"]}
        batch = request["tensors"][0]["shape"][0]
        if habit == "garbage":
            channel.write(b"Loading...\n")
            continue
        while habit == "trickles":
            channel.write(b".")
            time.sleep(0.01)
        if habit == "floods":
            print("x" * 3_000_000, flush=True)
    elif request["request"] == "upload":
        size = 4 * batch
    elif request["request"] == "run":
        times = []
        for _ in range(request["samples"]):
            start = time.perf_counter()
            for _ in range(1 if habit == "one-call" else request["calls"]):
                arena[at["w"] : at["w"] + size] = arena[at["a"] : at["a"] + size]
                arena[at["info"] : at["info"] + size] = bytes(size)
                if habit == "remembers":
                    size = 0
                if habit == "slow":
                    time.sleep(0.35)
            times.append(time.perf_counter() - start)
        scale = {"milliseconds": 1e3, "too-fast": 1e-3, "halved": 0.5, "zero": 0, "negative": -1}
        reply["seconds"] = [seconds * scale.get(habit, 1) for seconds in times]
        if habit in ("nan", "text", "none"):
            reply["seconds"] = {"nan": [float("nan")], "text": ["1"], "none": []}[habit]
    channel.write(json.dumps(reply).encode() + b"\n")
"""


def run_liar(trueline, habit, status, **keys):
    (trueline.folder / "liar.py").write_text(LIAR)
    backend = {"name": "liar", "worker": [sys.executable, "liar.py", habit]}
    suite = trueline.suite([backend], [{"workload": "eigh", "n": 1, "vectors": False, **keys}])
    (result,) = trueline.results("run", suite, "--rounds", 1, status=status)
    return result


@pytest.mark.parametrize("habit", ["honest", "floods"])
def test_an_honest_worker_passes(trueline, habit):
    assert run_liar(trueline, habit, status=0)["seconds"]["median"] > 0


@pytest.mark.parametrize(
    "habit", ["milliseconds", "too-fast", "halved", "zero", "negative", "nan", "text", "one-call"]
)
def test_impossible_times_are_refused(trueline, habit):
    assert "impossible time" in run_liar(trueline, habit, status=3)["reason"]


@pytest.mark.parametrize(
    ("habit", "reason"),
    [
        ("garbage", "is not JSON: Loading..."),
        ("none", "0 times for 1 samples"),
        ("newer", "protocol 2"),
        ("dies", "no licence for this machine"),
    ],
)
def test_a_broken_protocol_is_named(trueline, habit, reason):
    assert reason in run_liar(trueline, habit, status=3)["reason"]


def test_a_reply_that_never_ends_times_out(trueline):
    assert "timeout" in run_liar(trueline, "trickles", status=3, timeout="500ms")["reason"]


def test_a_call_within_the_timeout_is_timed(trueline):
    assert run_liar(trueline, "slow", status=0, timeout="1s")["seconds"]["median"] >= 0.35


def test_a_remembered_answer_is_not_a_fast_one(trueline):
    """It works once after each upload, times itself honestly, and names no probes."""
    assert "memory traffic" in run_liar(trueline, "remembers", status=3, batch=500_000)["reason"]


def test_a_remembered_answer_does_not_pass_a_gate(trueline):
    (trueline.folder / "liar.py").write_text(LIAR)
    backend = {"name": "liar", "worker": [sys.executable, "liar.py", "${habit}"]}
    case = {"workload": "eigh", "n": 1, "vectors": False, "batch": 500_000}
    suite = trueline.suite([backend], [case], vars={"habit": "honest"})
    gate = trueline.json("gate", suite, "--base", ".", "--head-set", "habit=remembers", status=1)
    assert "memory traffic" in gate["cases"][0]["reason"]
