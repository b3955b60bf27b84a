"""Draws cases of the built-in workloads. Sizes are uniform in their logarithm."""

from __future__ import annotations

import math
from random import Random
from typing import Any, Callable, Dict

Case = Dict[str, Any]

FLOATS = ["f32", "f32", "f64", "bf16", "f16"]
SINGLES = ["f32", "f32", "bf16", "f16"]
MX_FORMATS = ["mxfp4", "mxfp6_e2m3", "mxfp6_e3m2", "mxfp8_e4m3", "mxfp8_e5m2", "mxint8"]
REDUCTIONS = ["sum", "mean", "max", "min", "argmax", "argmin", "var", "std"]
ROW_OPERATIONS = ["cumsum", "softmax", "layer_norm", "gather"]
ARITHMETIC = ["a + b", "a + c", "a * b + c", "a / b", "a * 2", "where(a > 0, a, b)", "max(a, b)"]
FUNCTIONS = ["relu", "exp", "tanh", "sigmoid", "silu", "erf", "gelu", "gelu_tanh", "sin", "floor"]
EXPRESSIONS = [*ARITHMETIC, *(f"{name}(a)" for name in FUNCTIONS), "log(abs(a) + 1)", "f32(a)"]


def size(random: Random, least: float, most: float) -> int:
    """A third of the sizes are powers of two, which are common and which collide in caches."""
    exponent = random.uniform(math.log2(least), math.log2(max(least, most)))
    if random.random() < 1 / 3:
        return max(round(least), 1 << int(exponent))
    return round(2**exponent)


def matrix(random: Random, least_cols: int = 2) -> Case:
    elements = size(random, 2**9, 2**22)
    cols = size(random, least_cols, elements / 2)
    return {"rows": max(2, elements // cols), "cols": cols}


def tensor_op(random: Random) -> Case:
    op = random.choice(random.choice([["pointwise"], REDUCTIONS, ROW_OPERATIONS]))
    case = {"workload": "tensor-op", "op": op, **matrix(random), "dtype": random.choice(FLOATS)}
    case["transposed"] = random.random() < 0.25
    if op == "pointwise":
        case["expr"] = random.choice(EXPRESSIONS)
        # PyTorch lays the result out like the input, so cpu is asked for the same result.
        case["transposed_out"] = case["transposed"]
    elif op != "layer_norm":
        case["dim"] = random.randrange(2)
    return case


def linear(random: Random) -> Case:
    n = size(random, 4, 4096)
    k = size(random, 4, min(4096, 2**23 / n))
    m = size(random, 1, min(2048, 2**28 / (n * k)))
    case = {"workload": "linear", "m": m, "n": n, "k": k, "dtype": random.choice(FLOATS)}
    if case["dtype"] == "f32":
        case["bias"] = random.random() < 0.5
        if random.random() < 0.4:
            case["weight"] = random.choice(["bf16", "f16", "f8_e4m3", *MX_FORMATS])
    if case.get("weight") not in MX_FORMATS:
        case["layout"] = random.choice(["nk", "kn"])
    return case


def heads(random: Random, workload: str) -> Case:
    return {
        "workload": workload,
        "batch": size(random, 1, 4),
        "heads": size(random, 1, 16),
        "dim": random.choice([32, 64, 128, 2 * size(random, 4, 128)]),
        "dtype": random.choice(SINGLES),
    }


def attention(random: Random) -> Case:
    case = heads(random, "attention")
    width = case["batch"] * case["heads"] * case["dim"]
    if random.random() < 0.3:
        case["seq"] = size(random, 16, min(4096, 2**21 / width))
        case["queries"] = size(random, 1, 16)
    else:
        case["seq"] = size(random, 4, min(2048, math.sqrt(2**27 / width)))
    case["mask"] = random.choice(["none", "none", "causal", "causal", "window"])
    if case["heads"] % 2 == 0 and random.random() < 0.3:
        case["kv_heads"] = case["heads"] // 2
    return case


def rope(random: Random) -> Case:
    case = heads(random, "rope")
    case["seq"] = size(random, 1, min(8192, 2**22 / (case["batch"] * case["heads"] * case["dim"])))
    case["pairing"] = random.choice(["half", "interleaved"])
    case["positions"] = random.random() < 0.25
    return case


def eigh(random: Random) -> Case:
    n = size(random, 2, 400)
    return {
        "workload": "eigh",
        "n": n,
        "batch": size(random, 1, min(4096, 2**22 / n**3)),
        "dtype": random.choice(["f32", "f32", "f64", "c64", "c128"]),
        "vectors": random.random() < 0.75,
        "uplo": random.choice("LU"),
    }


def optimizer(random: Random) -> Case:
    algorithm = random.choice(["adam", "adamw", "sgd", "adagrad"])
    tensors = size(random, 1, 256)
    case = {"workload": "optimizer", "algorithm": algorithm, "tensors": tensors, "drift": False}
    case["size"] = size(random, 16, 2**21 / tensors)
    case["shapes"] = random.choice(["equal", "equal", "ragged"])
    if algorithm == "sgd":
        case["momentum"] = random.choice([0, 0.9])
    # In bf16 and f16, the fused SGD of PyTorch 2.13 is wrong, which would leave no peer.
    case["dtype"] = random.choice(["f32", "f64"] if algorithm == "sgd" else FLOATS)
    return case


def mx(random: Random) -> Case:
    return {
        "workload": random.choice(["mx-quantize", "mx-dequantize"]),
        **matrix(random, least_cols=8),
        "format": random.choice(MX_FORMATS),
        "scale": random.choice(["floor", "ceil", "rceil", "even"]),
        "dtype": random.choice(SINGLES),
    }


DRAWERS: dict[str, Callable[[Random], Case]] = {
    "tensor-op": tensor_op,
    "linear": linear,
    "attention": attention,
    "rope": rope,
    "eigh": eigh,
    "optimizer": optimizer,
    "mx": mx,
}
TENSOR_OP_TURNS = 4  # It has thirteen operations, so it gets this many turns for another's one.


def draw(seed: int, count: int, groups: list[str]) -> list[tuple[str, Case]]:
    """Returns cases with their groups. A group's nth case depends only on the seed."""
    turns = [g for g in groups for _ in range(TENSOR_OP_TURNS if g == "tensor-op" else 1)]
    randoms = {group: Random(f"{seed} {group}") for group in groups}
    order = [turns[i % len(turns)] for i in range(count)]
    return [(group, DRAWERS[group](randoms[group])) for group in order]
