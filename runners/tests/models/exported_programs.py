"""Exports programs with PyTorch and holds `trueline apply` against them, all in one process.

Arguments: the command, then back ends. It works in the present folder and prints what differs.
"""

import copy
import json
import subprocess
import sys
import warnings

import torch
from exported_operators import TABLES, Table, make_inputs
from safetensors.torch import load_file, save_file
from torch import nn
from torch.export import Dim
from torch.nn import functional as F

COMMAND, *BACKENDS = sys.argv[1:]
TOLERANCES = {torch.float64: 1e-11, torch.float32: 2e-5, torch.float16: 2e-3, torch.bfloat16: 2e-2}
problems = []


class Branches(nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.b, self.c = nn.Linear(8, 8), nn.Linear(8, 8), nn.Linear(8, 8)

    def forward(self, x):
        def inner(h):
            return torch.cond(
                h.mean() > 1, lambda h: (F.gelu(self.b(h)), h + 1), lambda h: (h * 2, h - 1), (h,)
            )

        h = F.relu(self.a(x))
        a, b = torch.cond(x.sum() > 0, inner, lambda h: (self.c(h).tanh(), h * 3), (h,))
        a = torch.cond(x.shape[0] > 4, lambda a: a + 1, lambda a: a - 1, (a,))
        turns, v = torch.while_loop(
            lambda i, v: v.abs().sum() < 999, lambda i, v: (i + 1, v * 2), (torch.tensor(0), a)
        )
        return v, None, b / x.shape[0] ** 0.5, turns, x.shape[0] // 2


class Mutation(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.ones(6))
        self.register_buffer("cache", torch.zeros(2, 5, 6))

    def forward(self, x, place):
        x.mul_(2)
        before = self.total.clone()
        self.total.add_(x.sum(0))
        self.cache[:, place] = x[:2, None]
        z = x.t() + 1
        z.t().view(-1)[::5] = 7  # A view only because z has the strides of x.t().
        z.reshape(-1).zero_()  # And this a copy.
        z[1:] += z[:-1].clone()
        z[z < 0] = -1
        constant = torch.ones(6)
        early = x * constant
        constant.mul_(3).relu_().unsqueeze_(0)
        return x, before, self.total + 0, self.cache + 0, z, early, x * constant


class Whitening(nn.Module):
    def forward(self, x):
        with torch.autocast("cpu", enabled=False):
            w, v = torch.linalg.eigh(x.mT @ x * (1 / x.shape[1]) + 1e-3 * torch.eye(6))
        return x @ (v * w.clamp_min(1e-6).rsqrt().unsqueeze(-2)) @ v.mT


class HandWrittenMx(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("q", torch.randn(5, 64).to(torch.float8_e4m3fn))
        scales = torch.randint(120, 130, (5, 2), dtype=torch.uint8)
        self.register_buffer("scales", scales.view(torch.float8_e8m0fnu))
        self.register_buffer("codes", torch.randint(0, 256, (5, 32), dtype=torch.uint8))
        self.register_buffer("table", torch.randn(16))

    def forward(self, x):
        w = self.q.to(torch.float32).view(5, 2, 32) * self.scales.to(torch.float32).unsqueeze(-1)
        codes = torch.stack([self.codes & 15, self.codes >> 4], -1).flatten(-2).long()
        return F.linear(x, w.reshape(5, 64)), F.linear(x, self.table[codes])


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens, self.places = nn.Embedding(50, 64), nn.Embedding(16, 64)
        self.layer = nn.TransformerEncoderLayer(64, 2, 96, batch_first=True)
        self.norm, self.qkv, self.out = nn.LayerNorm(64), nn.Linear(64, 192), nn.Linear(64, 40)

    def forward(self, ids):
        x = self.layer(self.tokens(ids) + self.places(torch.arange(ids.shape[1])))
        q, k, v = (
            each.view(*ids.shape, 2, 32).transpose(1, 2)
            for each in self.qkv(self.norm(x)).split(64, 2)
        )
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        return self.out(F.gelu(mixed.transpose(1, 2).reshape(x.shape)))


class Residual(nn.Module):
    """Changes its tensors in place, as torchvision's networks do."""

    def __init__(self):
        super().__init__()
        self.stem, self.side = nn.Conv2d(3, 32, 5, 2, 2), nn.Conv2d(32, 40, 1, bias=False)
        self.first, self.second = nn.Conv2d(32, 40, 3, padding=1), nn.Conv2d(40, 40, 3, padding=1)
        self.norms = nn.ModuleList(nn.BatchNorm2d(size) for size in (32, 40, 40, 40))
        self.up, self.line = nn.ConvTranspose2d(40, 5, 2, 3, 2), nn.Conv1d(40, 7, 3, 2, 1, 2)
        self.each = nn.Conv2d(72, 72, 3, padding=1, groups=72)
        for name, tensor in self.norms.state_dict().items():
            if "batches" not in name:
                tensor.uniform_(0.5, 1.5).sub_(0 if "var" in name else 1)

    def forward(self, x):
        x = F.max_pool2d(self.norms[0](self.stem(x)).relu_(), 3, 2, 1)
        y = self.norms[2](self.second(self.norms[1](self.first(x)).relu_()))
        y += self.norms[3](self.side(x))
        y.relu_()
        late = self.norms[1](self.first(x).relu())  # The norm cannot go before the activation.
        shared = self.side(x)
        flat = shared.flatten(2)  # A view in PyTorch, so it must see the change.
        shared.relu_()
        joined = self.each(F.pad(torch.cat([x, late + y], 1), (1, 0, -1, 2), value=0.5))
        return y.mean((2, 3)), self.up(y), F.gelu(self.line(y[:, :, 0])), joined, flat + 0


class Endings(nn.Module):
    """Each product is followed by something that it may, or may not, take in."""

    def __init__(self, dtype):
        super().__init__()
        self.a, self.b = nn.Linear(40, 40, dtype=dtype), nn.Linear(40, 40, False, dtype=dtype)
        self.turned = nn.Parameter(torch.randn(40, 33, dtype=dtype) / 6)

    def forward(self, x):
        a, b, twice = self.a, self.b, self.a(x)
        gated = F.silu(a(x)) * b(x)
        sums = x + a(x), (a(x) + x).relu(), a(x).relu() + x, a(x) + x[0], a(x).mT + x.mT
        parts = (
            a(x)[:, :, :7].relu(),
            a(x).view(40, 2, 10).permute(1, 2, 0) + x,
            twice.relu() + twice,
        )
        changing = x + 1
        early = a(changing)
        changing.view(-1).neg_()
        wide = x.float()
        normed = a.bias * (wide * (wide.pow(2).mean(-1, True) + 0.1).rsqrt()).to(x.dtype)
        inner = torch.cond(x.sum() > 0, lambda x: F.gelu(b(x)), lambda x: a(x) + x, (x,))
        turned = F.gelu(x @ self.turned, approximate="tanh")
        return gated, *sums, *parts, early + changing, normed, inner, turned


def trueline(*args):
    done = subprocess.run([COMMAND, *args, "--json"], capture_output=True, text=True)
    if done.returncode:
        problems.append(f"{' '.join(args)}: {done.stderr}")
    return None if done.returncode else json.loads(done.stdout)


def compare(what, given, wanted):
    tolerance = TOLERANCES.get(wanted.dtype, 0)
    try:
        torch.testing.assert_close(given, wanted, rtol=tolerance, atol=tolerance, equal_nan=True)
    except AssertionError as error:
        problems.append(f"{what}: {' '.join(str(error).split())}")


def check(file, module, inputs, kernel=""):
    """Every back end's graph must give PyTorch's values, and the cpu's eager mode the same bits."""
    stored = file.replace(".pt2", ".safetensors")
    save_file(inputs, stored)
    module = copy.deepcopy(module)
    wanted = module(*copy.deepcopy(list(inputs.values())))
    wanted = wanted if isinstance(wanted, (tuple, list)) else [wanted]
    found = {}
    backends = ["cpu"] if "-core" in file else BACKENDS  # Decomposing adds no kernel.
    for backend, mode in [(each, "graph") for each in backends] + [("cpu", "eager")]:
        files = ["--in", stored, "--out", "out.safetensors"]
        answer = trueline("apply", file, f"mode={mode}", "--backend", backend, *files)
        if answer is None:
            continue
        if kernel not in answer["kernel"]:
            problems.append(f"{file} on {backend} ran {answer['kernel']}")
        found[backend, mode] = {k: v.clone() for k, v in load_file("out.safetensors").items()}
        for index, value in enumerate(wanted):
            label = module.labels[index] if isinstance(module, Table) else index
            if value is not None:
                given = found[backend, mode][f"out.{index}"]
                compare(f"{file} on {backend}, {mode}: {label}", given, torch.as_tensor(value))
    for name, eager in found.get(("cpu", "eager"), {}).items():
        graph = found.get(("cpu", "graph"), {}).get(name, eager)
        if not torch.allclose(graph, eager, 0, 0, equal_nan=True):
            problems.append(f"{file}: {name} differs between graph and eager")


def export(name, module, inputs, dynamic=None, decompose=True):
    arguments = tuple(copy.deepcopy(list(inputs.values())))
    program = torch.export.export(copy.deepcopy(module), arguments, dynamic_shapes=dynamic)
    torch.export.save(program, f"{name}.pt2")
    if decompose:
        torch.export.save(program.run_decompositions(), f"{name}-core.pt2")
    return [f"{name}.pt2", f"{name}-core.pt2"][: 1 + decompose]


def check_tables():
    for name, text in TABLES.items():
        for file in export(name, Table(text), make_inputs(), decompose=False):
            check(file, Table(text), make_inputs())


def check_programs():
    batch = {0: Dim("batch", min=2, max=64)}
    branches = Branches()
    for file in export("branches", branches, {"x": torch.randn(4, 8)}, (batch,)):
        for rows, shift in ((3, -2), (6, 0.5), (5, 40)):
            check(file, branches, {"x": torch.randn(rows, 8) + shift})
    inputs = {"x": torch.randn(4, 6), "place": torch.tensor([3])}
    for file in export("mutation", Mutation(), inputs):
        check(file, Mutation(), inputs)
    for file in export("whitening", Whitening(), {"x": torch.randn(2, 40, 6)}, (batch,)):
        check(file, Whitening(), {"x": torch.randn(3, 40, 6)})
    mx, inputs = HandWrittenMx(), {"x": torch.randn(3, 64)}
    for file in export("mx", mx, inputs):
        check(file, mx, inputs, kernel="packed MX")


def check_fusion():
    residual, images = Residual().eval(), {0: Dim("images", min=1, max=8)}
    for file in export("residual", residual, {"x": torch.randn(2, 3, 45, 30)}, (images,)):
        check(file, residual, {"x": torch.randn(2, 3, 45, 30)})
    for dtype in (torch.float32, torch.bfloat16):
        endings, inputs = Endings(dtype), {"x": torch.randn(2, 10, 40, dtype=dtype)}
        for file in export("endings", endings, inputs, decompose=False):
            check(file, endings, inputs)


def check_transformer():
    model, tokens = Transformer().eval(), {1: Dim("tokens", min=2, max=16)}
    inputs = {"ids": torch.randint(0, 50, (2, 11))}
    for file in export("gpt", model, {"ids": torch.randint(0, 50, (2, 5))}, (tokens,)):
        check(file, model, inputs)
    for source, kind in (("gpt.pt2", "mxfp4"), ("gpt-core.pt2", "mxfp6_e2m3")):
        trueline("convert", source, f"{kind}.pt2", "--mx", kind)
        converted = torch.export.load(f"{kind}.pt2").module()
        check(f"{kind}.pt2", converted, inputs, kernel="packed MX")
    original, logits = model(inputs["ids"]), torch.export.load("mxfp4.pt2").module()(inputs["ids"])
    figures = {
        "against_error": float((logits - original).norm() / original.norm()),
        "top1_agreement": float((logits.argmax(-1) == original.argmax(-1)).double().mean()),
    }
    with open("against.json", "w") as file:
        json.dump(figures, file)


warnings.simplefilter("ignore")
torch.set_num_threads(1)
with torch.no_grad():
    check_tables()
    check_programs()
    check_fusion()
    check_transformer()
print("\n".join(problems))
sys.exit(bool(problems))
