"""Runs the general tensor operations with `apply`, and compares them with the PyTorch worker's own.

Usage: tensor_ops_against_torch.py TRUELINE, in an empty folder.
"""

import subprocess
import sys
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "torch"))
from trueline_torch.arena import DTYPES, Slot
from trueline_torch.operations import OPERATIONS

torch.manual_seed(1)
X = torch.randn(3, 5, 7) * 3
A = torch.cat([X.flatten(), torch.tensor([0, -0.0, 2.5, 500, 1e-39, float("inf"), float("nan")])])
FLOATS = {"a": A, "b": torch.randn(len(A))}
WHOLE = {"a": torch.randint(-(2**62), 2**62, (50,)), "b": torch.randint(1, 9, (50,)) * 2 - 9}
MASKED = {"x": X.index_fill(1, torch.tensor([1]), float("-inf"))}
NORM = {"x": X, "weight": torch.randn(7), "bias": torch.randn(7)}
INDEX = torch.randint(0, 5, (3, 2, 7))
DEFAULTS = {
    "pointwise": {},
    "reduce": {"dims": "all", "keepdim": False, "correction": 1},
    "cumsum": {},
    "softmax": {"dim": -1, "log": False, "safe": False},
    "layer_norm": {"dims": 1, "eps": 1e-5, "rms": False, "stats": False},
    "gather": {"dim": 1, "along": False, "negative": False},
}
OUTPUTS = ["out", "out1", "out2", "out3", "y", "mean", "rstd", "info"]
EXPRESSIONS = [
    (FLOATS, "a // b, a % b, fmod(a, b), trunc_div(a, b)"),
    (FLOATS, "min(a, b), max(0.5, a), clamp(a, -1, b), sign(a)"),
    (FLOATS, "floor(a), ceil(a), round(a), trunc(a)"),
    (FLOATS, "exp(a), expm1(a), exp2(a), a ** b"),
    (FLOATS, "log(a), log2(a), log10(a), log1p(a)"),
    (FLOATS, "sin(a), cos(a), tan(a), tanh(a)"),
    (FLOATS, "sigmoid(a), erf(a), silu(a), relu(a)"),
    (FLOATS, "gelu(b), gelu_tanh(a), rsqrt(a), sqrt(2) / abs(a)"),
    (FLOATS, "t = a * b; where(t > 0 and not isinf(t), t, -inf), isnan(a) | isfinite(a), 2 ** -1"),
    (FLOATS, "f32(f8_e4m3(a)), f32(f8_e5m2(a)), f32(f8_e4m3fnuz(a)), f32(f8_e5m2fnuz(a))"),
    (FLOATS, "f32(f8_e8m0(a)), bf16(a), f16(a), index + i0"),
    (WHOLE, "a // b, a % b, a * a, (a >> abs(b)) ^ ~b"),
]
CASES = [
    *(("pointwise", inputs, {"expr": text}) for inputs, text in EXPRESSIONS),
    *(("reduce", {"x": X}, {"op": op, "dims": "0,-1"}) for op in ("prod", "argmax", "var", "min")),
    ("reduce", {"x": X}, {"op": "sum"}),
    ("reduce", {"x": X > 4}, {"op": "any", "dims": "1", "keepdim": True}),
    ("cumsum", {"x": X}, {"dim": 1}),
    ("softmax", MASKED, {"safe": True}),
    ("softmax", MASKED, {"log": True}),
    ("layer_norm", NORM, {"stats": True}),
    ("layer_norm", NORM, {"rms": True}),
    ("gather", {"x": X, "index": INDEX}, {}),
    ("gather", {"x": X, "index": INDEX}, {"along": True}),
    ("gather", {"x": X, "index": INDEX - 5, "index1": INDEX[0] + 1}, {"negative": True}),
]


def slot(name, tensor):
    [dtype] = [ours for ours, theirs in DTYPES.items() if str(tensor.dtype) == f"torch.{theirs}"]
    place = {"shape": tensor.shape, "strides": tensor.stride(), "offset": 0}
    return Slot({"name": name, "role": "input", "dtype": dtype, **place})


for op, inputs, given in CASES:
    attrs = {**DEFAULTS[op], **given}
    save_file(inputs, "in.safetensors")
    files = ["--in", "in.safetensors", "--out", "out.safetensors"]
    words = [f"{key}={value}" for key, value in attrs.items()]
    subprocess.run([sys.argv[1], "apply", op, *files, *words], check=True)
    found = load_file("out.safetensors")
    ours = {name: found[name].clone() for name in OUTPUTS if name in found}
    slots = [[slot(*each) for each in tensors.items()] for tensors in (inputs, ours)]
    operation = OPERATIONS[op](attrs, *slots)
    theirs = dict(zip(ours, operation.outputs(operation.call(*inputs.values()))))
    print(op, given, flush=True)
    torch.testing.assert_close(ours, theirs, equal_nan=True)
