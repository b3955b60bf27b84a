"""The example worker for OpenVINO and ONNX Runtime."""

import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT
from worker_client import PYTHON, needs

sys.path.append(str(ROOT / "runners" / "tests" / "models"))
from pt2_writer import node, write

EXAMPLES = ROOT / "docs" / "examples"
WORKER = [PYTHON, "-B", str(EXAMPLES / "runtime_worker.py")]
RUNTIMES = ["openvino", "onnxruntime"]
WRITE_ONNX = """
import sys, numpy, onnx, onnx.parser
model = onnx.parser.parse_model('''
    <ir_version: 8, opset_import: ["": 17]>
    layer (float[16,64] x, float[16,48] z) => (float[16,48] y, float[16,48] s) {
        y = MatMul(x, w)
        s = %s(y, z)
    }''' % sys.argv[2])
model.graph.initializer.append(onnx.numpy_helper.from_array(numpy.load("w.npy"), "w"))
onnx.save(model, sys.argv[1])
"""


def write_program(folder, name, last=None):
    """The program gives x w and x w - z. Its ONNX file, if any, ends in the operator `last`."""
    w = np.random.default_rng(0).standard_normal((64, 48), np.float32)
    nodes = [
        node("y", "mm.default", self="x", mat2="w"),
        node("s", "sub.Tensor", self="y", other="z"),
    ]
    if last:
        np.save(folder / "w.npy", w)
        subprocess.run([PYTHON, "-c", WRITE_ONNX, f"{name}.onnx", last], cwd=folder, check=True)
    inputs = {"x": ("float32", [16, 64]), "z": ("float32", [16, 48])}
    return write(folder / f"{name}.pt2", inputs, nodes, "y s", {"w": w})


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_the_example_suite_is_judged_and_timed(trueline, tmp_path, runtime):
    needs(runtime)
    needs("onnx")
    settings = [
        "--set",
        f"python={PYTHON}",
        "--set",
        f"model={write_program(tmp_path, 'm', 'Sub')}",
    ]
    [result] = trueline.results(
        "run", EXAMPLES / "runtimes.yaml", *settings, "--backend", runtime, "--rounds", 1
    )
    assert result["status"] == "ok" and result["seconds"]["median"] > 0
    assert result["numerics"]["relative_error"] < 1e-6  # So it did not compute in bf16.


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_stale_conversion_is_wrong_and_a_missing_one_skipped(trueline, tmp_path, runtime):
    needs(runtime)
    needs("onnx")
    files = [write_program(tmp_path, "stale", "Add"), write_program(tmp_path, "missing")]
    cases = [{"workload": "program", "file": file} for file in files]
    backend = {"name": runtime, "worker": WORKER, "options": {"runtime": runtime}}
    stale, missing = trueline.results("verify", trueline.suite([backend], cases), status=1)
    assert stale["status"] == "wrong"
    assert missing["status"] == "skipped" and "missing.onnx" in missing["reason"]


def test_without_its_package_it_says_what_to_install(trueline, tmp_path):
    needs("numpy")
    (tmp_path / "openvino.py").write_text("raise ImportError('not here')")
    backend = {"name": "peer", "worker": WORKER, "options": {"runtime": "openvino"}}
    backend["env"] = {"PYTHONPATH": str(tmp_path)}
    done = trueline("verify", trueline.suite(["cpu", backend], [{"workload": "program"}]))
    assert "install openvino" in done.stdout + done.stderr
