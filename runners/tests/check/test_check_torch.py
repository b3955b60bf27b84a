"""`check` on PyTorch's tensors, and the same rule in other workloads."""

import subprocess

import pytest
from worker_client import PYTHON, needs

NORM = """
import torch

def inputs(rows, variant):
    return torch.randn(rows, 1024).bfloat16(), torch.randn(1024).bfloat16(), variant

def reference(x, w, variant):
    return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * w

def in_f32(x, w, squares=lambda x: x.pow(2).mean(-1, keepdim=True)):
    return (x.float() * torch.rsqrt(squares(x.float()) + 1e-6) * w).to(x.dtype)

def too_large(x, w):
    return in_f32(x, w) * 1.03

def short_sum(x, w):
    return in_f32(x, w, lambda x: x[:, :960].pow(2).sum(-1, keepdim=True) / 1024)

def short_mean(x, w):
    return in_f32(x, w, lambda x: x[:, :960].pow(2).mean(-1, keepdim=True))

class Lazy(torch.Tensor):
    pass

def lazy(x, w):
    return in_f32(x, w).as_subclass(Lazy)

def lazy_method(x, w):
    out = torch.zeros_like(x)
    out.detach = lambda: in_f32(x, w)
    return out

def kernel(x, w, variant):  # So that PyTorch starts once for all of them.
    return globals()[variant](x, w)
"""

PROBLEM = """
import torch

batch_size, width = 4096, 1 << 20
shape = (batch_size, width)

class Model(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        self.layer = torch.nn.Linear(width, 3)

    def forward(self, x):
        return self.layer(x).softmax(-1)

def get_inputs():
    return [torch.rand(shape)]

def get_init_inputs():
    return [width]
"""

SOLUTION = """
import torch

class ModelNew(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        self.other_name = torch.nn.Linear(width, 3)

    def forward(self, x):
        return (x @ self.other_name.weight.T + self.other_name.bias).softmax(-1)

class Detached(ModelNew):
    def forward(self, x):
        return super().forward(x.detach())
"""

DEEP = """
import torch

torch.manual_seed(0)
layers = [torch.nn.Linear(64, 64, bias=False) for _ in range(32)]
norm = torch.nn.LayerNorm(64, elementwise_affine=False)
for name, depth in (("shallow", 1), ("deep", 32)):
    parts = [part for layer in layers[:depth] for part in (layer, norm, torch.nn.Tanh())]
    x = torch.zeros(32, 64).bfloat16()
    model = torch.nn.Sequential(*parts).bfloat16()
    torch.export.save(torch.export.export(model, (x,)), name + ".pt2")
"""

# PyTorch's worker, with each result 8% too large.
TOO_LARGE = """
import sys
sys.path.insert(0, sys.argv[1])
from trueline_torch import arena, server

write = arena.Arena.write
arena.Arena.write = lambda a, slot, x: write(a, slot, x * (1.08 if slot.role == "output" else 1))
server.serve()
"""


@pytest.fixture(autouse=True)
def with_torch(monkeypatch):
    needs("torch")
    monkeypatch.setenv("TRUELINE_PYTHON", PYTHON)


def reasons(results):
    return {result["backend"]: result["reason"] for result in results}


def test_rms_norm_in_bf16(trueline):
    (trueline.folder / "norm.py").write_text(NORM)
    variants = ["in_f32", "too_large", "short_sum", "short_mean", "lazy", "lazy_method"]
    matrix = {"rows": [1, 64], "variant": variants}
    case = {"workload": "kernel", "reference": "norm.py:reference", "matrix": matrix}
    suite = trueline.suite([{"name": "mine", "kernel": "norm.py:kernel"}], [case])
    results = trueline.results("verify", suite, status=1)
    assert [result["status"] for result in results] == 2 * (["ok"] + 5 * ["wrong"])
    assert "% too large throughout, where 1.56% is allowed" in results[7]["reason"]
    assert "'out' is a Lazy" in results[10]["reason"]


def test_a_model_and_its_gradients(trueline):
    (trueline.folder / "problem.py").write_text(PROBLEM)
    (trueline.folder / "solution.py").write_text(SOLUTION)
    kernels = ["solution.py", "solution.py:Detached"]
    args = ["--reference=problem.py", "batch_size=8", "width=20", "--backward", "--rounds=1"]
    found = reasons(trueline.results("check", *kernels, *args, status=1))
    assert found["reference"] == found["solution"] == ""
    assert found["Detached"].startswith("grad.x is 100% too small")


def test_programs_and_operations_are_judged_by_their_own_error(trueline):
    subprocess.run([PYTHON, "-c", DEEP], cwd=trueline.folder, check=True)
    worker = [PYTHON, "-c", TOO_LARGE, trueline.build / "share/trueline/torch"]
    cases = [
        {"workload": "program", "matrix": {"file": ["shallow.pt2", "deep.pt2"]}},
        {"workload": "tensor-op", "op": "mean", "dtype": "bf16"},
        {"workload": "tensor-op", "op": "layer_norm", "cols": 5, "rows": 400000},
    ]
    suite = trueline.suite(["torch", "cpu", {"name": "large", "worker": worker}], cases)
    results = trueline.results("verify", suite, status=1)
    assert len(results) == 12
    for result in results:
        assert result["status"] == ("wrong" if result["backend"] == "large" else "ok"), result
    assert results[3]["numerics"]["relative_error"] > 0.05  # No fixed limit would do for both.


def test_pytorch_may_round_between_operators(trueline):
    expressions = ["floor(a * b)", "where(a * b > c, a, i1)", "a * b + c > 0", "round(exp(a) * c)"]
    matrix = {"expr": expressions, "dtype": ["bf16", "f16"], "transposed": [False, True]}
    suite = trueline.suite(["torch", "cpu"], [{"workload": "tensor-op", "matrix": matrix}])
    assert [result["status"] for result in trueline.results("verify", suite)] == 32 * ["ok"]


def test_a_gate_finds_a_bias_in_bf16(trueline):
    needs("ml_dtypes")
    source = "import ml_dtypes, numpy\ndef f(): return ({} * numpy.arange(99)).astype('bfloat16')\n"
    for side, factor in (("base", 1), ("head", 1.08)):
        (trueline.folder / side).mkdir()
        (trueline.folder / side / "bench.py").write_text(source.format(factor))
    suite = trueline.suite([], [{"workload": "python", "run": "bench.py:f", "python": PYTHON}])
    answer = trueline.json("gate", suite, "--base=base", "--head=head", "--budget=1ms", status=1)
    assert "% too large throughout" in answer["cases"][0]["reason"]
