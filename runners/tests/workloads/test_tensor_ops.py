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
