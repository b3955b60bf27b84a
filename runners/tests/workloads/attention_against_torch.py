"""Runs attention and rope with `apply`, and compares them with PyTorch in f64.

Usage: attention_against_torch.py TRUELINE, in an empty folder.
"""

import subprocess
import sys

import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torch.nn.attention.flex_attention import flex_attention

torch.manual_seed(1)
Q, K, V = torch.randn(2, 4, 70, 24), torch.randn(2, 2, 110, 24), torch.randn(2, 2, 110, 10)
QKV = {"q": Q, "k": K, "v": V}
ROW, KEY = torch.arange(70)[:, None], torch.arange(110)


def run(op, inputs, *attrs):
    save_file({name: x.clone().contiguous() for name, x in inputs.items()}, "in.safetensors")
    files = ["--in", "in.safetensors", "--out", "out.safetensors"]
    return subprocess.run(
        [sys.argv[1], "apply", op, *files, *attrs], capture_output=True, text=True, check=False
    )


def expect(wanted, op, inputs, *attrs, tolerance=5e-6):
    done = run(op, inputs, *attrs)
    assert done.returncode == 0, done.stderr
    got = load_file("out.safetensors")["out"].double()
    torch.testing.assert_close(
        got, wanted, rtol=tolerance, atol=tolerance, msg=lambda m: f"{attrs}: {m}"
    )


def expect_refusal(words, inputs, *attrs):
    done = run("attention", inputs, *attrs)
    assert done.returncode == 2 and words in done.stderr, done.stderr


def sdpa(q=Q, k=K, v=V, **options):
    return F.scaled_dot_product_attention(
        q.double(), k.double(), v.double(), enable_gqa=True, **options
    )


def flex(score_mod):
    return flex_attention(Q.double(), K.double(), V.double(), score_mod, enable_gqa=True)


def check_masks():
    expect(sdpa(scale=0.3), "attention", QKV, "scale=0.3")
    expect(sdpa(is_causal=True), "attention", QKV, "mask=causal")
    expect(
        sdpa(attn_mask=(KEY <= ROW) & (KEY > ROW - 5)), "attention", QKV, "mask=window", "window=5"
    )
    keeps = (torch.rand(2, 1, 70, 110) > 0.5) & (ROW != 3)
    expect(sdpa(attn_mask=keeps), "attention", {**QKV, "attn_mask": keeps})
    adds = torch.randn(4, 70, 110).masked_fill(ROW == 3, -torch.inf)
    expect(sdpa(attn_mask=adds.double()), "attention", {**QKV, "attn_mask": adds})
    documents = torch.randint(0, 3, (2, 110)).sort().values
    same = documents[:, None, :, None] == documents[:, None, None, :]
    expect(
        sdpa(K, attn_mask=same),
        "attention",
        {**QKV, "q": K, "documents": documents},
        "mask=document",
    )
    for dtype in (torch.bfloat16, torch.float16):
        narrow = {name: x.to(dtype) for name, x in QKV.items()}
        expect(sdpa(**narrow), "attention", narrow, tolerance=torch.finfo(dtype).eps / 2)


def check_scores():
    expect(flex(lambda s, b, h, q, k: 2 * torch.tanh(s / 2)), "attention", QKV, "softcap=2")
    expect(
        flex(lambda s, b, h, q, k: s - (q - k).abs() * 0.25 ** (h + 1)),
        "attention",
        QKV,
        "alibi=true",
    )
    x = torch.randn(4, 1, 1)
    wanted = flex(lambda s, b, h, q, k: torch.where((q + k) % 3 != b, s * x[h, 0, 0], -torch.inf))
    expect(
        wanted,
        "attention",
        {**QKV, "x": x},
        "score_mod=score * x",
        "mask_mod=(q_idx + kv_idx) % 3 != b",
    )


def check_pages():
    pages, lengths = torch.randperm(22).view(2, 11), torch.tensor([110, 83])
    paged = {"q": Q, "pages": pages, "lengths": lengths}
    for name in "kv":
        in_order = QKV[name].unflatten(2, (11, 10)).transpose(1, 2).flatten(0, 1)
        paged[name] = in_order[pages.flatten().argsort()]
    pages[1, 9:] = -1
    wanted = sdpa(attn_mask=ROW + lengths.view(2, 1, 1, 1) - 70 >= KEY)
    for backend in ("cpu", "torch"):
        expect(wanted, "attention", paged, "mask=causal", "align=end", "--backend", backend)
    pages[1, 8] = 22
    expect_refusal("pages[1, 8] is 22, out of range for a cache of 22 pages", paged)
    expect_refusal("do not divide", {**QKV, "q": Q[:, :3]})
    expect_refusal("no tensor 'v'", {"q": Q, "k": K})


def check_rope():
    positions = torch.randint(0, 10**6, (2, 70))
    angles = positions[:, None, :, None] * 500.0 ** (torch.arange(12).double() / -12)
    turns = torch.polar(torch.ones_like(angles), angles)
    inputs, x = {"x": Q, "positions": positions}, Q.double()
    halves = torch.complex(*x.chunk(2, -1)) * turns
    expect(torch.cat((halves.real, halves.imag), -1), "rope", inputs, "base=500")
    pairs = torch.view_as_real(torch.complex(x[..., ::2], x[..., 1::2]) * turns)
    expect(pairs.flatten(-2), "rope", inputs, "base=500", "pairing=interleaved")


check_masks()
check_scores()
check_pages()
check_rope()
