"""The general tensor operations through `apply`, and against PyTorch."""

import struct
import subprocess
from pathlib import Path

from worker_client import PYTHON, needs


def test_they_agree_with_pytorch(trueline):
    needs("torch")
    needs("safetensors")
    script = Path(__file__).with_name("tensor_ops_against_torch.py")
    subprocess.run([PYTHON, script, trueline.path], cwd=trueline.folder, check=True)


def test_apply_takes_a_lone_input_and_names_a_fault(trueline):
    (trueline.folder / "a.mtx").write_text("%%MatrixMarket matrix array real general\n2 1\n3\n-4\n")
    files = ["--in", "a.mtx", "--out", "out.npy"]
    trueline("apply", "pointwise", *files, "expr=max(a * 2, 0)")
    assert (trueline.folder / "out.npy").read_bytes().endswith(struct.pack("2d", 6, 0))
    assert "'tanh'" in trueline("apply", "pointwise", *files, "expr=tanhh(a)", status=2).stderr


def test_long_rows_are_judged_by_what_their_dtype_can_hold(trueline):
    (trueline.folder / "long.yaml").write_text(
        "defaults: {workload: tensor-op}\n"
        "cases:\n"
        "  - {op: softmax, rows: 8, cols: 131072, dtype: f16}\n"
        "  - {op: cumsum, rows: 100000, cols: 5, dim: 0, dtype: f64}\n"
    )
    assert "2 ok" in trueline("verify", "long.yaml").stdout
