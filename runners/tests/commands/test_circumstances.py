"""What a result says of the machine and the libraries that gave it."""

import os
import platform
import shutil
import subprocess

import pytest

LINEAR = {"workload": "linear", "m": 8, "n": 16, "k": 32}
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="these are x86's kernels")


@pytest.fixture(autouse=True)
def no_forced_kernels(monkeypatch):
    monkeypatch.delenv("OPENBLAS_CORETYPE", raising=False)


@on_x86
@pytest.mark.unsanitized("the sanitizers do not run under QEMU")
@pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="this needs QEMU (Debian: qemu-user)")
def test_openblas_gets_its_best_kernels_on_a_cpu_that_it_does_not_know(trueline):
    raptor_lake = ["qemu-x86_64", "-cpu", "Haswell,family=6,model=183"]
    backend = {"name": "emulated", "worker": [*raptor_lake, trueline.path, "worker", "openblas"]}
    run = trueline.json("verify", trueline.suite([backend], [LINEAR]))
    properties = run["backends"][0]["properties"]
    assert properties["openblas_core"] == "Haswell" and "caution" not in properties
    assert run["results"][0]["status"] == "ok"


@on_x86
def test_a_result_says_that_openblas_was_forced_to_worse_kernels(trueline):
    with open("/proc/cpuinfo") as cpus:
        if " avx2" not in cpus.read():
            pytest.skip("this CPU has no AVX2")
    suite = trueline.suite(["openblas"], [LINEAR, {**LINEAR, "m": 9}])
    assert "OpenBLAS uses" not in trueline("verify", suite).stdout
    done = trueline("verify", suite, env={"OPENBLAS_CORETYPE": "Prescott"})
    words = "OpenBLAS uses its Prescott kernels because of OPENBLAS_CORETYPE"
    assert done.stderr.count(words) == 1 and words in done.stdout
    assert [words in result["note"] for result in trueline.results("export")] == [True, True]


def test_a_result_says_that_its_threads_exceed_the_cpus(trueline):
    one_cpu = {min(os.sched_getaffinity(0))}
    suite = trueline.suite(["cpu"], [LINEAR, {**LINEAR, "threads": 8}])
    done = trueline("verify", suite, preexec_fn=lambda: os.sched_setaffinity(0, one_cpu))
    assert "warning: 8 threads" in done.stderr
    assert ["8 threads" in result["note"] for result in trueline.results("export")] == [False, True]


def test_a_run_says_when_git_will_not_name_its_commit(trueline):
    subprocess.run(["git", "init", "--quiet", trueline.folder], check=True)
    suite = trueline.suite([], [{"workload": "command", "run": ["true"]}])
    foreign = {
        "GIT_TEST_ASSUME_DIFFERENT_OWNER": "1",
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
    }
    assert "no commit" not in trueline("verify", suite).stderr
    said = trueline("verify", suite, env=foreign).stderr
    assert "will have no commit" in said and "safe.directory" in said
