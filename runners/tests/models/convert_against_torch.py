"""`convert` and `inspect` against PyTorch, ml_dtypes and safetensors, in one start of PyTorch.

Usage: convert_against_torch.py TRUELINE, in an empty folder. Prints each check's failure, or null.
"""

import copy
import json
import os
import subprocess
import sys
import traceback
import zipfile

import ml_dtypes
import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch.export.pt2_archive._package import load_pt2, package_pt2

ELEMENTS = {
    "mxfp4": (4, ml_dtypes.float4_e2m1fn),
    "mxfp6_e2m3": (6, ml_dtypes.float6_e2m3fn),
    "mxfp6_e3m2": (6, ml_dtypes.float6_e3m2fn),
    "mxfp8_e4m3": (8, ml_dtypes.float8_e4m3fn),
    "mxfp8_e5m2": (8, ml_dtypes.float8_e5m2),
    "mxint8": (8, np.int8),
}
DTYPES = [
    "float32",
    "float64",
    "float16",
    "bfloat16",
    "complex64",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float8_e4m3fn",
    "float8_e5m2",
    "float8_e4m3fnuz",
    "float8_e5m2fnuz",
    "float8_e8m0fnu",
]


def trueline(*args, status=0):
    done = subprocess.run([sys.argv[1], *args], capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout) if "--json" in args else done.stderr


def noise(*shape):
    return torch.randint(0, 256, shape, dtype=torch.uint8)


def raw(tensor):
    return tensor.detach().contiguous().reshape(-1).view(torch.uint8)


def assert_same_bits(found, expected):
    assert found.keys() == expected.keys()
    for name, tensor in expected.items():
        assert (found[name].dtype, found[name].shape) == (tensor.dtype, tensor.shape), name
        assert torch.equal(raw(found[name]), raw(tensor)), name


def plain_nan(tensors):
    return {name: torch.where(t.isnan(), torch.nan, t) for name, t in tensors.items()}


def decode(blocks, scales, name):
    bits, dtype = ELEMENTS[name]
    stream = np.unpackbits(blocks.numpy(), axis=-1, bitorder="little")
    codes = np.packbits(stream.reshape(*scales.shape, 32, bits), axis=-1, bitorder="little")[..., 0]
    values = codes.view(dtype).astype(np.float64) / (64 if name == "mxint8" else 1)
    factors = scales.numpy().view(ml_dtypes.float8_e8m0fnu).astype(np.float64)
    return torch.from_numpy(values * factors[..., None]).float().flatten(-2)


def rounded(weight):
    """MXFP4 and back, by the specification's rule."""
    cols = weight.shape[-1]
    x = torch.nn.functional.pad(weight.detach().double(), (0, -cols % 32)).unflatten(-1, (-1, 32))
    scale = 2 ** (x.abs().amax(-1, keepdim=True).log2().floor() - 2).clamp(min=-127)
    codes = (x / scale).clamp(-6, 6).numpy().astype(ml_dtypes.float4_e2m1fn)
    return (torch.from_numpy(codes.astype(np.float64)) * scale).flatten(-2)[..., :cols]


def with_rounded_weights(model, kept=()):
    model = copy.deepcopy(model)
    for name, weight in model.named_parameters():
        if weight.dim() >= 2 and name not in kept:
            weight.data.copy_(rounded(weight))
    return model


def check_every_dtype_through_both_containers():
    tensors = {name: noise(3, 16).view(getattr(torch, name)) for name in DTYPES}
    tensors |= {"bool": noise(5) > 99, "scalar": torch.tensor(2.5), "empty": torch.ones(0, 3)}
    awkward = ["a", "a.b", "training", "x.class", 'q"\\\n', "é/ü", "..", "0.1", "renamed_0"]
    tensors |= {name: torch.randn(2) for name in awkward}
    tensors["f4"] = noise(2, 16).view(torch.float4_e2m1fn_x2)
    save_file(tensors, "a.safetensors", {"format": "pt", "note": 'é"\n'})
    trueline("convert", "a.safetensors", "a.pt2")
    program = torch.export.load("a.pt2")
    assert_same_bits(program.module()(), tensors | {"f4": tensors["f4"].view(torch.uint8)})
    torch.export.save(program, "again.pt2")
    for source in ("a.safetensors", "a.pt2", "again.pt2"):
        trueline("convert", source, "b.safetensors")
        assert_same_bits(load_file("b.safetensors"), tensors)
        assert safe_open("b.safetensors", "pt").metadata() == {"format": "pt", "note": 'é"\n'}

    trueline("convert", "a.safetensors", "wide.safetensors", "--dequantize")
    wide = load_file("wide.safetensors")
    small = {name: tensors[name].float() for name in DTYPES if "float8" in name}
    small["f4"] = decode(tensors["f4"].view(torch.uint8), torch.full((2,), 127).byte(), "mxfp4")
    small["f4"] = small["f4"].reshape(2, 32)
    assert_same_bits(plain_nan({name: wide[name] for name in small}), plain_nan(small))


def check_every_code_and_scale_decodes_in_the_graph():
    tensors, metadata, expected = {}, {}, {}
    for name, (bits, _) in ELEMENTS.items():
        codes = (np.arange(256) % 2**bits).astype(np.uint8)
        stream = np.unpackbits(codes[:, None], axis=-1, bitorder="little")[:, :bits]
        row = torch.from_numpy(np.packbits(stream, bitorder="little")).reshape(8, -1)
        blocks = torch.cat([row.expand(256, 8, -1), noise(256, 1, 4 * bits)], 1)
        scales = torch.arange(256).byte()[:, None].repeat(1, 9)
        tensors |= {f"{name}.blocks": blocks, f"{name}.scales": scales}
        metadata |= {f"{name}.format": name, f"{name}.shape": "[256,281]"}
        expected[name] = decode(blocks, scales, name)[:, :281]
    save_file(tensors, "codes.safetensors", metadata)
    trueline("convert", "codes.safetensors", "codes.pt2")
    trueline("convert", "codes.pt2", "plain.safetensors", "--dequantize")
    assert_same_bits(plain_nan(torch.export.load("codes.pt2").module()()), plain_nan(expected))
    assert_same_bits(plain_nan(load_file("plain.safetensors")), plain_nan(expected))


class Awkward(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = torch.nn.Embedding(50, 40)
        self.head = torch.nn.Linear(40, 50)
        self.head.weight = self.embed.weight
        self.branch = torch.nn.Linear(40, 40)
        self.turned = torch.nn.Parameter(torch.randn(40, 40).t())
        self.half_width = torch.nn.Parameter(torch.randn(40, 40).bfloat16())
        self.updated = torch.nn.Parameter(torch.randn(2, 40), requires_grad=False)
        self.register_buffer("mask", torch.tensor([[0.0] * 49 + [-torch.inf]]))
        self.constant = torch.randn(1, 40)

    def forward(self, ids):
        self.updated[0].add_(1)
        x = self.embed(ids) + self.constant + self.updated[0]
        x = torch.cond(ids.sum() > 5, lambda x: self.branch(x), lambda x: x * 2, (x,))
        x = torch.addmm(self.turned.t().view(-1)[:40], x, self.turned)
        return self.head((x.bfloat16() @ self.half_width).float()) + self.mask


def assert_runs_like(program, model):
    ours, model = copy.deepcopy(program.module()), copy.deepcopy(model)
    for ids in (torch.tensor([0, 1]), torch.tensor([7, 8, 9])):
        assert torch.equal(ours(ids), model(ids))


def check_a_program_runs_with_its_weights_in_mx():
    model = Awkward()
    shapes = ({0: torch.export.Dim.DYNAMIC},)
    program = torch.export.export(copy.deepcopy(model), (torch.arange(4),), dynamic_shapes=shapes)
    torch.export.save(program, "model.pt2", extra_files={"note.txt": "é"})
    answer = trueline("convert", "model.pt2", "small.pt2", "--mx", "mxfp4", "--json")
    converted = {row["name"] for row in answer["tensors"] if row["format"] == "mxfp4"}
    assert converted == {"embed.weight", "head.weight", "branch.weight", "turned", "half_width"}
    extra = {"note.txt": ""}
    small = torch.export.load("small.pt2", extra_files=extra)
    assert extra == {"note.txt": "é"}
    stored = small.state_dict
    assert stored["embed.weight.blocks"].data_ptr() == stored["head.weight.blocks"].data_ptr()
    assert stored["embed.weight.scales"].dtype == torch.float8_e8m0fnu
    assert (
        max(m.file_size for m in zipfile.ZipFile("small.pt2").filelist if "weight_" in m.filename)
        == 1600
    )
    expected = with_rounded_weights(model, ["updated"])
    assert_runs_like(small, expected)

    # MXFP4's values are MXFP6's too, so nothing is lost on the way back.
    torch.export.save(small, "saved.pt2")
    trueline("convert", "saved.pt2", "six.pt2", "--mx", "mxfp6_e2m3")
    assert_runs_like(torch.export.load("six.pt2"), expected)
    trueline("convert", "six.pt2", "plain.pt2", "--dequantize")
    assert_runs_like(torch.export.load("plain.pt2"), expected)
    operators = trueline("inspect", "plain.pt2", "--json")["models"][0]["operators"]
    assert operators["higher_order.cond"] == operators["aten.embedding.default"] == 1
    assert operators["aten.linear.default"] == 2

    answer = trueline("convert", "model.pt2", "kept.pt2", "--mx=mxfp4", "--keep=head", "--json")
    assert [row["format"] for row in answer["tensors"] if row["name"] == "embed.weight"] == ["f32"]


class Views(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.whole = torch.nn.Parameter(torch.randn(8, 64))
        self.part = torch.nn.Parameter(self.whole.data[2:6, 1::2])
        self.register_buffer("row", self.whole.data[3].expand(2, 64))
        self.register_buffer("ones", torch.ones(2, 3).to(torch.float8_e8m0fnu))

    def forward(self):
        return self.whole + 0, self.part + 0, self.row + 0, self.ones.float()


def check_several_models_and_views():
    views, linear, x = Views(), torch.nn.Linear(64, 3), torch.randn(2, 64)
    programs = {
        "views": torch.export.export(views, ()),
        "linear": torch.export.export(linear, (x,)),
    }
    package_pt2("two.pt2", exported_programs=programs, extra_files={"a/b.json": "{}"})
    trueline("convert", "two.pt2", "two.safetensors")
    expected = {f"views/{name}": tensor for name, tensor in views.state_dict().items()}
    expected |= {f"linear/{name}": tensor for name, tensor in linear.state_dict().items()}
    assert_same_bits(load_file("two.safetensors"), expected)
    assert raw(expected["views/ones"]).tolist() == [127] * 6

    trueline("convert", "two.pt2", "small.pt2", "--mx", "mxfp4")
    loaded = load_pt2("small.pt2")
    assert loaded.extra_files == {"a/b.json": "{}"}
    whole, part, row, _ = loaded.exported_programs["views"].module()()
    assert torch.equal(whole, rounded(views.whole).float())
    assert torch.equal(part, rounded(views.part).float())
    assert torch.equal(row, views.row)
    found = loaded.exported_programs["linear"].module()(x)
    assert torch.equal(found, with_rounded_weights(linear)(x))
    assert torch.equal(torch.export.unflatten(loaded.exported_programs["linear"])(x), found)


class Frozen(torch.nn.Module):
    """Weights that are no parameters, beside tensors that only look like them."""

    WEIGHTS = ("saved", "transient", "constant", "in_branch")

    def __init__(self):
        super().__init__()
        self.register_buffer("saved", torch.randn(10, 40))
        self.register_buffer("transient", torch.randn(40, 40).half(), persistent=False)
        self.constant = torch.randn(40, 40)
        self.register_buffer("in_branch", torch.randn(40, 40))
        self.register_buffer("added", torch.randn(1, 40))
        self.register_buffer("cache", torch.randn(40, 40))
        self.shift = torch.randn(1, 40)

    def forward(self, ids):
        self.cache.t().mul_(2)
        x = torch.nn.functional.embedding(ids, self.saved) @ self.transient.float().t()
        x = torch.addmm(self.added, x, self.constant) @ self.cache
        return torch.cond(
            ids.sum() > 5, lambda x: x + self.shift, lambda x: x @ self.in_branch, (x,)
        )


def check_buffers_and_constants_that_are_weights():
    model = Frozen()
    shapes = ({0: torch.export.Dim.DYNAMIC},)
    program = torch.export.export(copy.deepcopy(model), (torch.arange(4),), dynamic_shapes=shapes)
    torch.export.save(program, "model.pt2")
    rows = trueline("convert", "model.pt2", "small.pt2", "--mx", "mxfp4", "--json")["tensors"]
    assert {row["name"] for row in rows if row["format"] == "mxfp4"} == set(Frozen.WEIGHTS)
    assert {row["name"] for row in rows if "note" in row} == {"added", "cache", "shift"}
    for name in Frozen.WEIGHTS:
        getattr(model, name).copy_(rounded(getattr(model, name)))
    assert_runs_like(torch.export.load("small.pt2"), model)
    trueline("convert", "small.pt2", "six.pt2", "--mx", "mxfp6_e2m3")
    trueline("convert", "six.pt2", "plain.pt2", "--dequantize")
    plain = torch.export.load("plain.pt2")
    assert_runs_like(plain, model)
    roles = [
        [(spec.target, spec.kind, spec.persistent) for spec in each.graph_signature.input_specs]
        for each in (plain, program)
    ]
    assert roles[0] == roles[1]


class Scaled(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.point = torch.nn.Conv2d(8, 64, 1)
        self.weight = torch.nn.Parameter(torch.randn(64, 64).to(torch.float8_e4m3fn), False)
        self.weight_scale = torch.nn.Parameter(torch.rand(64, 16))

    def forward(self, x):
        weight = self.weight.float() * self.weight_scale.repeat_interleave(4, 1)
        return self.point(x).flatten(1) @ weight


def check_a_program_keeps_its_scales_and_small_kernels():
    model, x = Scaled(), torch.randn(2, 8, 1, 1)
    torch.export.save(torch.export.export(model, (x,)), "scaled.pt2")
    rows = trueline("convert", "scaled.pt2", "same.pt2", "--mx", "mxfp4", "--json")["tensors"]
    assert {r["name"] for r in rows if "note" in r} == {"weight", "weight_scale", "point.weight"}
    assert torch.equal(torch.export.load("same.pt2").module()(x), model(x))
    trueline("convert", "scaled.pt2", "wide.safetensors", "--dequantize")
    expected = model.weight.float() * model.weight_scale.repeat_interleave(4, 1)
    assert torch.equal(load_file("wide.safetensors")["weight"], expected)


def check_a_pickle_is_refused():
    torch.save({"w": torch.ones(2)}, "old.pt")
    assert "pickle" in trueline("convert", "old.pt", "out.safetensors", status=2)
    assert not os.path.exists("out.safetensors")


def main():
    failures = {}
    for name, check in list(globals().items()):
        if not name.startswith("check_"):
            continue
        torch.manual_seed(1)
        try:
            failures[name.removeprefix("check_")] = check()
        except Exception:
            failures[name.removeprefix("check_")] = traceback.format_exc()
    print(json.dumps(failures))


main()
