"""Common machines with GPUs that are less obliging than an H100, on the test drivers."""

import fcntl
import os

import pytest

PRODUCT = {"workload": "linear", "m": 3, "n": 8, "k": 8}
EIGH = {"workload": "eigh", "n": 3, "batch": 5}
COLLECTIVE = {"workload": "collective", "bytes": 64}


@pytest.fixture
def machine(trueline):
    """Gives the command's results for some back ends and cases, on a machine with these traits."""
    launcher = trueline.build / "tests/with-test-drivers"
    if not (trueline.build / "tests/drivers/libcusolver.so.12").exists():
        pytest.skip("the test drivers for CUDA and its libraries were not built")
    command = trueline.path

    def results(verb, backends, cases, status=0, **traits):
        trueline.path = launcher
        env = {f"TRUELINE_TEST_{name.upper()}": os.fspath(v) for name, v in traits.items()}
        suite = trueline.suite(backends, cases, defaults={"rounds": 2})
        return trueline.results(command, verb, suite, env=env, status=status)

    return results


def test_back_ends_take_turns_on_a_gpu_that_admits_one_process(machine, tmp_path):
    cases = [EIGH, {**EIGH, "n": 4}]
    results = machine("run", ["cuda", "cusolver"], cases, exclusive_folder=tmp_path)
    assert (tmp_path / "gpu-0.lock").exists()
    assert [r["status"] for r in results] == ["ok"] * 4


def test_a_gpu_that_another_program_has_is_named_as_such(machine, tmp_path):
    with open(tmp_path / "gpu-0.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        (result,) = machine("verify", ["cuda"], [EIGH], status=3, exclusive_folder=tmp_path)
    assert "exclusive-process mode, and another process has it" in result["reason"]


def test_collectives_are_skipped_on_such_a_gpu(machine, tmp_path):
    results = machine("verify", ["cuda"], [COLLECTIVE, EIGH], exclusive_folder=tmp_path)
    assert [r["status"] for r in results] == ["skipped", "ok"]
    assert "exclusive-process mode" in results[0]["reason"]


@pytest.mark.parametrize("backend", ["cuda", "hip"])
def test_collectives_are_skipped_without_peer_access(trueline, machine, backend):
    if not (trueline.build / f"lib/trueline/{backend}.so").exists():
        pytest.skip(f"{backend} was not built")
    cases = [COLLECTIVE, {**COLLECTIVE, "ranks": 3}, {**COLLECTIVE, "ranks": 1}]
    results = machine("verify", [backend], cases, no_peer_access="1")
    assert [r["status"] for r in results] == ["skipped", "skipped", "ok"]
    assert "has no peer access to GPU" in results[0]["reason"]


def test_libraries_run_where_our_kernels_do_not(trueline, machine):
    if not (trueline.build / "engine/backends/gpu/images/timing.ptx_old").exists():
        pytest.skip("TRUELINE_CUDA_ARCHITECTURES has nothing below 80")
    results = machine("verify", ["cublas", "cuda"], [PRODUCT], architecture="sm_60")
    results += machine("run", ["cusolver", "cuda"], [EIGH], architecture="sm_60")
    assert [r["status"] for r in results] == ["ok", "skipped"] * 2
    assert "no kernels for sm_60" in results[-1]["reason"]
