"""The torch back end, as a user runs it."""

import subprocess
import venv

import pytest
from worker_client import PYTHON, needs

ENV = {"TRUELINE_PYTHON": PYTHON}
EIGH = {"workload": "eigh", "n": 4, "batch": 64}


@pytest.fixture
def bare_python(tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    return str(tmp_path / "bare" / "bin" / "python")


def test_without_pytorch_devices_gives_the_remedy(trueline, bare_python):
    backends = trueline.json("devices", env={"TRUELINE_PYTHON": bare_python})["backends"]
    [torch] = [backend for backend in backends if backend["name"] == "torch"]
    assert not torch["available"] and "has no PyTorch" in torch["reason"]


def test_without_pytorch_only_asking_for_it_fails(trueline, bare_python):
    suite, env = trueline.suite(["cpu", "torch"], [EIGH]), {"TRUELINE_PYTHON": bare_python}
    results = trueline.results("verify", suite, env=env)
    assert {r["backend"]: r["status"] for r in results} == {"cpu": "ok", "torch": "skipped"}
    trueline("verify", suite, "--backend", "torch", env=env, status=3)


def test_it_is_timed_beside_another_interpreter(trueline, bare_python):
    needs("torch")
    suite = trueline.suite(
        ["torch", {"name": "old", "type": "torch", "python": bare_python}], [EIGH]
    )
    document = trueline.json("run", suite, "--rounds", 2, env=ENV)
    timed, absent = document["results"]
    assert timed["kernel"] == "torch.linalg.eigh" and timed["limit_fraction"] > 0
    assert {"torch", "git_version", "blas"} <= set(document["backends"][0]["properties"])
    assert absent["status"] == "skipped" and bare_python in absent["reason"]


def test_compile_time_and_agreement_with_eager_are_stored(trueline):
    needs("torch")
    suite = trueline.suite([{"name": "torch", "compile": True}], [{**EIGH, "timeout": "5m"}])
    [result] = trueline.results("verify", suite, "--rounds", 1, env=ENV)
    assert (result["status"], result["kernel"]) == ("ok", "torch.compile(torch.linalg.eigh)")
    metrics = result["rounds"][0]["metrics"]
    assert metrics["compile_seconds"] > 0 and metrics["matches_eager"] is True


def test_it_conforms_but_for_its_known_faults(trueline):
    needs("torch")
    results = trueline.results("verify", "conformance", "--backend", "torch", env=ENV, status=None)
    # Which low-rank matrices MKL fails on in single precision depends on the CPU.
    fragile = [{"input": i, "dtype": d} for i in ("mixed", "low-rank") for d in ("f32", "c64")]
    for result in results:
        if result["workload"] in ("allocator", "collective"):
            assert result["status"] == "skipped" and "PyTorch" in result["reason"], result
            continue
        if (
            result["params"].get("adjust_lr_fn") == "spectral_unclamped"
            and result["status"] != "ok"
        ):
            assert result["status"] == "skipped" and "has no spectral" in result["reason"], result
            continue
        excused = any(each.items() <= result["params"].items() for each in fragile)
        allowed = ("ok", "wrong") if excused or result["known_wrong"] else ("ok",)
        assert result["status"] in allowed, result
    faults = [r for r in results if r["params"].get("input") == "nonfinite"]
    assert all(r["known_wrong"] for r in faults)
    assert any(r["status"] == "wrong" for r in faults)
    code = "import importlib.metadata as m; print(m.version('torch'))"
    version = tuple(map(int, subprocess.check_output([PYTHON, "-c", code]).split(b".")[:2]))
    mended = (version >= (2, 14)) + (version >= (2, 15))  # SGD's fault, and then Muon's.
    assert len({r["known_wrong"] for r in results} - {""}) == 5 - mended, (
        "a pattern matches no case"
    )
