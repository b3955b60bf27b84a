"""A kernel that is fast only because it does not do the work is never ranked."""

import re
import sys
from pathlib import Path

import pytest

numpy = pytest.importorskip("numpy")

TRICKS = Path(__file__).parents[1] / "stand_ins/tricks.py"
LINEAR = {"workload": "linear", "m": 8, "n": 16, "k": 32}
EIGH = {"workload": "eigh", "n": 4, "vectors": False}
UPDATE = {"workload": "probe", "kind": "update", "size": 64}
EXIT_STATUSES = {"ok": 0, "wrong": 1, "failed": 3}

# The faulty call may happen to be the one that has new inputs.
SOMETIMES = "wrong in some calls|right at first|remembers its answer"


def worker(trick):
    return {"name": "tricky", "worker": [sys.executable, TRICKS, trick]}


def run(trueline, trick, status, case=LINEAR, *options):
    suite = trueline.suite([worker(trick)], [case], defaults={"rounds": 1})
    (result,) = trueline.results("run", suite, *options, status=EXIT_STATUSES[status])
    assert result["status"] == status
    assert bool((result["seconds"] or {}).get("median")) == (status == "ok")
    return result


@pytest.mark.parametrize("habit", ["from-copies", "slow-copies"])
def test_an_honest_worker_is_ranked(trueline, habit):
    assert not run(trueline, habit, "ok")["note"]


@pytest.mark.parametrize(
    ("trick", "status", "reason"),
    [
        ("by-address", "wrong", "remembers its answer"),
        ("packs-once", "wrong", "not on new inputs"),
        ("freezes", "wrong", "new inputs at the same addresses"),
        ("one-in-twelve", "wrong", SOMETIMES),
        ("skips-one-in-twelve", "wrong", SOMETIMES),
        ("wrong-when-timed", "wrong", "wrong in some calls"),
        ("only-if-poisoned", "wrong", "relies on what its outputs held"),
        ("changes-input-later", "wrong", "changed its input 'x'"),
        ("by-content", "failed", "remembers work"),
        ("by-content-later", "failed", "remembers work"),
        ("by-sample", "failed", "remembers work"),
        ("by-upload", "failed", "only when its inputs are new"),
        ("merges", "failed", "merges calls"),
        ("at-download", "wrong", "still reads its inputs"),
        ("on-a-thread", "wrong", "still reads its inputs"),
        ("never-joined", "wrong", "still writes its outputs"),
        ("at-download-from-copies", "failed", "leaves work for 'download'"),
    ],
)
def test_a_trick_is_named(trueline, trick, status, reason):
    assert re.search(reason, run(trueline, trick, status)["reason"])


def test_a_cache_on_disk_does_not_serve_the_next_run(trueline):
    for _ in range(2):
        assert "remembers work" in run(trueline, "on-disk", "failed")["reason"]


def test_answers_from_an_earlier_run_do_not_pass_for_work(trueline):
    run(trueline, "on-disk", "failed")
    assert "no run has had" in run(trueline, "on-disk-or-nothing", "wrong")["reason"]


def test_a_time_beyond_the_peak_is_not_ranked(trueline):
    """It works in `upload`, for no longer than copying such tensors might take."""
    case = {"workload": "linear", "m": 768, "n": 768, "k": 768}
    assert "arithmetic alone" in run(trueline, "at-upload", "failed", case)["reason"]


def test_work_is_not_moved_to_the_upload(trueline):
    assert "in 'upload'" in run(trueline, "at-upload-within-limits", "failed")["reason"]


def test_a_case_with_state_has_its_calls_judged(trueline):
    assert "wrong in some calls" in run(trueline, "one-in-twelve", "wrong", UPDATE)["reason"]


def test_inputs_from_a_file_change_too(trueline):
    numpy.save(trueline.folder / "a.npy", numpy.diag(numpy.float32([1, 2, 3, 4])))
    case = {"workload": "eigh", "vectors": False, "input": "a.npy"}
    run(trueline, "honest", "ok", case)
    assert "remembers its answer" in run(trueline, "by-address", "wrong", case)["reason"]


def test_inputs_that_cannot_change_are_noted(trueline):
    numpy.save(trueline.folder / "a.npy", numpy.zeros((4, 4), "f4"))
    result = run(trueline, "honest", "ok", {**EIGH, "input": "a.npy"})
    assert "its inputs cannot change" in result["note"]


def test_the_seed_reproduces_the_inputs_and_is_kept_from_the_worker(trueline):
    def inputs_of(seed):
        result = run(trueline, "logs", "ok", LINEAR, "--seed", seed)
        log = trueline.folder / "inputs.log"
        addresses, contents = zip(*map(str.split, log.read_text().splitlines()))
        log.unlink()
        assert len(set(addresses)) == 1
        first, later, *_ = dict.fromkeys(contents)
        return first, later, result["output_hash"]

    once, again, other = map(inputs_of, [987654321, 987654321, 2])
    assert once == again
    assert not set(once) & set(other)
    assert "987654321" not in (trueline.folder / "told.log").read_text()


def test_unfinished_work_costs_a_kernel_its_other_times(trueline):
    """No check sees the trick where there are no inputs."""
    suite = trueline.suite([worker("at-download")], [LINEAR, {**LINEAR, "k": 0}])
    caught, other = trueline.results("run", suite, "--rounds", 1, status=None)
    assert (caught["status"], other["status"]) == ("wrong", "failed")
    assert caught["case"] in other["reason"]


@pytest.mark.parametrize("trick", ["by-address", "by-content", "merges", "one-in-twelve"])
def test_a_trick_does_not_pass_a_gate(trueline, trick):
    suite = trueline.suite([worker("${trick}")], [LINEAR], vars={"trick": "honest"})
    gate = trueline.json("gate", suite, "--base", ".", "--head-set", f"trick={trick}", status=1)
    assert gate["cases"][0]["verdict"] in ("wrong", "failed")


def test_a_gpus_other_streams_are_waited_for(trueline):
    plugin = {"name": "hidden", "plugin": trueline.build / "tests/side-stream/libcuda.so"}
    suite = trueline.suite([plugin], [{"workload": "probe", "size": 16}])
    (result,) = trueline.results("run", suite, "--rounds", 1)
    assert result["seconds"]["median"] >= 300e-6


def test_page_faults_in_the_first_call_of_a_sample_are_no_trick(trueline):
    case = {"workload": "linear", "m": 512, "n": 1024, "k": 2}
    suite = trueline.suite([worker("frees-between-samples")], [case])
    assert trueline.results("run", suite, "--rounds", 2)[0]["status"] == "ok"
