"""The example worker, with NumPy and with a stand-in for CuPy."""

import time

import pytest
from conftest import ROOT
from worker_client import PYTHON, Client, needs

EXAMPLES = ROOT / "docs" / "examples"
WORKER = [PYTHON, "-B", str(EXAMPLES / "numpy_worker.py")]
WITH_CUPY = {"PYTHONPATH": str(ROOT / "runners" / "tests" / "stand_ins" / "gpu")}
NUMPY = {"name": "numpy", "worker": WORKER, "env": {"OMP_NUM_THREADS": 1}}
CUPY = {"name": "cupy", "worker": WORKER, "device": "cuda:1", "env": WITH_CUPY}


@pytest.fixture(autouse=True)
def numpy():
    needs("numpy")


def test_the_example_suite_is_timed(trueline):
    options = ["--set", f"python={PYTHON}", "--backend", "numpy", "--rounds", 2]
    results = trueline.results("run", EXAMPLES / "numpy.yaml", *options)
    assert [r["status"] for r in results] == ["ok"] * 4
    assert all(r["kernel"] == "numpy.linalg.eigh" and r["seconds"]["median"] > 0 for r in results)


@pytest.mark.parametrize("backend", [NUMPY, CUPY], ids=["numpy", "cupy"])
def test_every_form_of_eigh_is_right(trueline, backend):
    forms = {"dtype": ["f32", "f64", "c64", "c128"], "uplo": ["L", "U"], "vectors": [True, False]}
    case = {"workload": "eigh", "batch": 3, "other_triangle": "nan"}
    suite = trueline.suite([backend], [{**case, "n": 5, "matrix": forms}, {**case, "n": 0}])
    results = trueline.results("verify", suite)
    assert [r["status"] for r in results] == ["ok"] * 17
    assert {r["kernel"].split(".")[0] for r in results} == {backend["name"]}


def test_a_batch_that_raises_is_wrong(trueline):
    case = {"workload": "eigh", "n": 8, "batch": 30, "input": "nonfinite"}
    [result] = trueline.results("verify", trueline.suite([NUMPY], [case]), status=1)
    assert result["status"] == "wrong"


def test_a_thread_count_that_it_lacks_is_skipped():
    with Client(WORKER, OMP_NUM_THREADS="1") as client:
        client.hello()
        reply = client.load_eigh(1, 2, threads=2)
    assert reply["status"] == "skipped" and "OMP_NUM_THREADS: 2" in reply["reason"]


def test_cupy_names_its_device_and_gives_seconds():
    with Client(WORKER, **WITH_CUPY) as client:
        assert client.hello("cuda:2")["status"] == "skipped"
        device = client.hello("cuda:1")["device"]
        assert device == {"name": "Stand-in GPU 1", "is_gpu": True, "limits_from": "cuda:1"}
        client.load_eigh(1, 2)
        client.execute(a=[2, 1, 1, 2])
        began = time.perf_counter()
        [seconds] = client.ok("run", calls=100, samples=1, cold=False)["seconds"]
        assert 0 < seconds < time.perf_counter() - began
        assert client.ask("run", calls=1, samples=1, cold=True)["status"] == "skipped"


def test_without_cupy_the_gpu_is_absent(tmp_path):
    (tmp_path / "cupy.py").write_text("raise ImportError('no libcuda')")
    with Client(WORKER, PYTHONPATH=str(tmp_path)) as client:
        reply = client.hello("cuda")
    assert reply["status"] == "skipped" and "install cupy" in reply["reason"]
