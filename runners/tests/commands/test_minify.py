"""`minify`, on the broken back end."""

import json
import subprocess

import numpy as np
import pytest


def broken(trueline, fault, *cases, **keys):
    backend = {
        "name": "it's broken",
        "plugin": trueline.build / "tests/faulty.so",
        "env": {"FAULT": "${fault}"},
        **keys,
    }
    cases = [{"workload": "eigh", **case} for case in cases]
    return trueline.suite(["reference", backend], cases, "a suite.yaml", vars={"fault": fault})


def replay(trueline, answer):
    return subprocess.run(
        answer["command"], shell=True, cwd=trueline.folder, capture_output=True, text=True
    )


def replayed_error(trueline, answer, uplo="L"):
    done = replay(trueline, answer)
    assert done.returncode == 0, done.stderr
    expected = np.linalg.eigvalsh(np.load(trueline.folder / "minified.npz")["a"], uplo)
    return abs(np.load(trueline.folder / "minified-out.npz")["w"] - expected).max()


@pytest.fixture
def matrices(trueline):
    """Four of these have the corner that sets the faults off, and one has the neighbour too."""
    a = np.random.default_rng(1).uniform(-0.4, 0.4, (300, 9, 9)).astype("f4")
    a += a.transpose(0, 2, 1)
    a[:, 0, 0] = 0
    a[[77, 130, 191, 299], 0, 0] = 0.99
    a[[20, 192], 0, 0] = -0.75
    np.save(trueline.folder / "a.npy", a)
    return a


def test_one_matrix_of_a_file_is_found_and_cut_down(trueline, matrices):
    suite = broken(trueline, "any-n-corner", {"input": "a.npy", "uplo": "U"})
    answer = trueline.json("minify", suite, status=1)
    assert answer["sizes"] == {"batch": 1, "n": 3}
    assert answer["finished"] and answer["excerpt"]
    small = np.load(trueline.folder / "minified.npz")["a"]
    assert any((small[0] == matrices[i, :3, :3]).all() for i in (77, 130, 191, 299))
    assert "uplo=U" in answer["command"]
    assert replayed_error(trueline, answer, "U") == pytest.approx(1, abs=1e-4)


def test_a_fault_that_needs_its_neighbour_keeps_it(trueline, matrices):
    suite = broken(trueline, "none", {"n": 2}, {"input": "a.npy"})
    answer = trueline.json("minify", suite, "--set", "fault=any-n-neighbour", status=1)
    assert answer["sizes"] == {"batch": 2, "n": 3}
    small = np.load(trueline.folder / "minified.npz")["a"]
    assert small[:, 0, 0].tolist() == pytest.approx([0.99, -0.75])
    assert replayed_error(trueline, answer) == pytest.approx(1, abs=1e-4)


def test_a_crash_is_shrunk_and_replayed(trueline):
    answer = trueline.json("minify", broken(trueline, "crash", {"n": 5, "batch": 50}), status=3)
    assert (answer["status"], answer["sizes"]) == ("failed", {"batch": 1, "n": 5})
    assert "SIGSEGV" in replay(trueline, answer).stderr


def test_the_last_line_is_the_command(trueline):
    suite = broken(trueline, "last-value", {"n": 5, "batch": 9})
    printed = trueline("minify", suite, status=1).stdout
    assert "batch: from 9 to 1" in printed
    assert replayed_error(trueline, {"command": printed.splitlines()[-1]}) > 1e-4


def test_a_spent_budget_still_gives_a_faulty_input(trueline):
    suite = broken(trueline, "last-value", {"n": 5, "batch": 9})
    answer = trueline.json("minify", suite, "--budget", "0.000001s", status=1)
    assert not answer["finished"]
    assert replayed_error(trueline, answer) > 1e-4


def test_right_cases_and_known_faults_leave_nothing_to_shrink(trueline):
    known = [{"case": "n=5", "reason": "reported"}]
    suite = broken(trueline, "nan", {"n": 4}, {"n": 5}, known_wrong=known)
    assert trueline.json("minify", suite) == {"status": "ok"}
    assert not (trueline.folder / "minified.npz").exists()
    assert trueline.json("minify", suite, "--filter", "n=5", status=1)["status"] == "wrong"


def test_a_stored_run_gives_the_case_and_the_seed(trueline):
    suite = broken(trueline, "last-value", {"n": 4}, {"n": 5})
    trueline("verify", suite, "--seed", 7, status=1)
    assert "not built in" in trueline("minify", "--run", "latest", status=2).stderr

    def shrunk(*args):
        trueline("minify", suite, *args, status=1)
        return np.load(trueline.folder / "minified.npz")["a"].tolist()

    assert shrunk("--run", "latest") == shrunk("--seed", 7) != shrunk()

    run = trueline.json("export")
    (trueline.folder / "other.json").write_text(json.dumps({**run, "seed": type(run["seed"])(8)}))
    assert "other inputs" in trueline("minify", suite, "--run", "other.json", status=2).stderr


def test_a_stored_run_alone_loads_no_plugin(trueline):
    plugin, env = trueline.build / "tests/faulty.so", {"FAULT": "any-n-corner"}
    trueline("verify", "quick", "--backend", plugin, "--filter", "*/n=3", env=env, status=1)
    assert "cannot rebuild" in trueline("minify", "--run", 1, env=env, status=2).stderr
    answer = trueline.json("minify", "--run", 1, "--backend", plugin, env=env, status=1)
    assert answer["sizes"] == {"batch": 1, "n": 3}


def test_an_absent_backend_is_no_fault_to_shrink(trueline):
    suite = trueline.suite([{"name": "gone", "worker": ["./gone"]}], [{"workload": "eigh"}])
    assert "cannot start" in trueline("minify", suite, status=3).stderr
    assert not (trueline.folder / "minified.npz").exists()
