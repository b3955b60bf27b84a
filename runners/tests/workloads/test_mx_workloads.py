"""The MX workloads, as a user runs them."""

import sys
from pathlib import Path

import pytest
from worker_client import PYTHON, needs

FORMATS = ["mxfp4", "mxfp6_e2m3", "mxfp6_e3m2", "mxfp8_e4m3", "mxfp8_e5m2", "mxint8"]
CONTAINERS = ["safetensors", "pt2"]
TRIP = {"workload": "mx-roundtrip", "rows": 9, "cols": 100}
STAGES = [f"{stage}_seconds" for stage in ("quantize", "save", "load", "dequantize")]


def all_are_right(results, count):
    assert len(results) == count
    for result in results:
        assert result["status"] == "ok" and result["numerics"]["differences"] == 0, result


def test_the_error_of_uniform_numbers_is_that_of_theory(trueline):
    case = {"workload": "mx-quantize", "rows": 256, "format": "mxint8", "input": "uniform"}
    [result] = trueline.results("verify", trueline.suite(["cpu"], [case]))
    # Steps of 1/128 and saturation at 127/128: noise is (127/128 / 12 + 1/128 / 3) / 128^2.
    assert result["numerics"]["sqnr_db"] == pytest.approx(48.06, abs=0.05)
    assert result["numerics"]["worst_error"] == pytest.approx(1 / 128, rel=0.01)
    assert result["numerics"]["bits_per_weight"] == 8.25


def test_a_file_decides_the_shape_and_dtype(trueline):
    np = pytest.importorskip("numpy")
    weights = np.ones((2, 3, 33), np.float16)
    weights[1, 2, 0] = 7  # It saturates to 6.
    np.savez(trueline.folder / "model.npz", w=weights, ids=np.arange(3))
    case = {"workload": "mx-dequantize", "input": "model.npz", "tensor": "w"}
    [result] = trueline.results("verify", trueline.suite(["cpu"], [case]))
    assert [result["params"][name] for name in ("rows", "cols", "dtype")] == [6, 33, "f16"]
    assert result["numerics"]["worst_error"] == 1
    assert result["numerics"]["sqnr_db"] == pytest.approx(10 * np.log10(197 + 49))
    assert result["numerics"]["bits_per_weight"] == pytest.approx(2 * 17 * 8 / 33)
    refusal = trueline("verify", trueline.suite(["cpu"], [{**case, "tensor": "ids"}]), status=2)
    assert "holds i64[3]" in refusal.stderr


def test_a_round_trip_stores_its_stages_and_leaves_no_file(trueline):
    scratch = trueline.folder / "scratch"
    scratch.mkdir()
    case = {**TRIP, "matrix": {"container": CONTAINERS, "writer": ["", "reference"]}}
    suite = trueline.suite(["cpu"], [case])
    results = trueline.results("run", suite, "--rounds", 2, env={"TMPDIR": str(scratch)})
    all_are_right(results, 4)
    assert not list(scratch.iterdir())
    for result in trueline.json("export")["results"]:
        assert 9 * 4 * 17 < result["numerics"]["file_bytes"] < 20000
        assert len(result["rounds"]) == 2
        for each in result["rounds"]:
            assert all(each["metrics"][stage] > 0 for stage in STAGES)


def test_a_wrong_file_is_caught_and_blamed(trueline):
    program = [sys.executable, Path(__file__).parents[1] / "stand_ins/careless_writer.py"]
    case = {**TRIP, "writer": "careless", "backends": ["cpu"]}
    suite = trueline.suite(["cpu", {"name": "careless", "worker": program}], [case])
    [result] = trueline.results("verify", suite, status=1)
    assert result["status"] == "wrong" and "the saved scales" in result["reason"]


def test_an_absent_writer_skips_the_case_and_an_unknown_one_fails_it(trueline):
    absent = {"name": "absent", "type": "torch", "python": "/no/such/python"}
    case = {**TRIP, "backends": ["cpu"], "matrix": {"writer": ["absent", "cpuu", "cpu"]}}
    results = trueline.results("verify", trueline.suite(["cpu", absent], [case]), status=3)
    assert [result["status"] for result in results] == ["skipped", "failed", "ok"]
    assert "the writer, absent" in results[0]["reason"] and "cpuu" in results[1]["reason"]


def test_pytorch_gives_the_same_bits(trueline):
    needs("torch")
    common = {"rows": 33, "cols": 100}
    rules = ["floor", "ceil", "rceil", "even"]
    cases = [
        {
            "workload": "mx-quantize",
            **common,
            "matrix": {"format": FORMATS, "scale": rules, "input": ["extremes", "boundaries"]},
        },
        {
            "workload": "mx-dequantize",
            "input": "extremes",
            **common,
            "matrix": {"format": FORMATS, "dtype": ["f32", "bf16", "f16"]},
        },
    ]
    suite = trueline.suite(["torch"], cases)
    all_are_right(trueline.results("verify", suite, env={"TRUELINE_PYTHON": PYTHON}), 66)


def test_pytorch_and_the_engine_read_each_others_files(trueline):
    needs("torch")
    needs("safetensors")
    matrix = {"format": ["mxfp4", "mxfp6_e2m3", "mxfp8_e5m2"], "container": CONTAINERS}
    cases = [
        {**TRIP, "writer": writer, "backends": [reader], "matrix": matrix}
        for writer, reader in [("cpu", "torch"), ("torch", "cpu"), ("", "torch")]
    ]
    suite = trueline.suite(["cpu", "torch"], cases)
    all_are_right(trueline.results("verify", suite, env={"TRUELINE_PYTHON": PYTHON}), 18)
