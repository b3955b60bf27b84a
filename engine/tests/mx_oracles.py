"""Holds the MX codecs against ml_dtypes and torchao, and prints what each check found as JSON.

Usage: mx_oracles.py TRUELINE FOLDER. test_mx_oracles.py runs it in TRUELINE_PYTHON.
"""

import importlib.util
import json
import math
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np

TRUELINE, FOLDER = sys.argv[1], Path(sys.argv[2])
ELEMENTS = {
    "mxfp4": ml_dtypes.float4_e2m1fn,
    "mxfp6_e2m3": ml_dtypes.float6_e2m3fn,
    "mxfp6_e3m2": ml_dtypes.float6_e3m2fn,
    "mxfp8_e4m3": ml_dtypes.float8_e4m3fn,
    "mxfp8_e5m2": ml_dtypes.float8_e5m2,
    "mxint8": None,
}
RULES = ("floor", "ceil", "rceil", "even")


def apply(op, backend, attrs, **inputs):
    np.savez(FOLDER / "in.npz", **inputs)
    files = ["--in", FOLDER / "in.npz", "--out", FOLDER / "out.npz"]
    subprocess.run(
        [TRUELINE, "apply", op, "--backend", backend, *files, *attrs],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    return dict(np.load(FOLDER / "out.npz"))


def bits_of(name):
    return ml_dtypes.finfo(ELEMENTS[name]).bits if ELEMENTS[name] else 8


def values_of(name, codes):
    if not ELEMENTS[name]:
        return codes.view(np.int8) / 64
    return codes.view(ELEMENTS[name]).astype(np.float64)


def sizes_of(name):
    sizes = values_of(name, np.arange(1 << (bits_of(name) - 1), dtype=np.uint8))
    return sizes[np.isfinite(sizes)]


def codes_of(name, values):
    largest = sizes_of(name)[-1]
    values = np.clip(values, -largest, largest)
    if not ELEMENTS[name]:
        return np.rint(values * 64).astype(np.int8).view(np.uint8)
    return values.astype(ELEMENTS[name]).view(np.uint8)


def pack(name, codes):
    bits = np.unpackbits(codes[..., None], axis=-1, count=bits_of(name), bitorder="little")
    return np.packbits(bits.reshape(len(codes), 1, -1), axis=-1, bitorder="little")


def with_neighbours(values):
    values = np.asarray(values, np.float32)
    return np.concatenate([np.nextafter(values, 0), values, np.nextafter(values, np.inf)])


def every_code(name, backend):
    codes = np.tile(np.arange(256) % (1 << bits_of(name)), 256).astype(np.uint8).reshape(-1, 32)
    scales = np.repeat(np.arange(256, dtype=np.uint8), 8)[:, None]
    got = apply(
        "mx_dequantize", backend, [f"format={name}"], blocks=pack(name, codes), scales=scales
    )["x"]
    factors = scales.view(ml_dtypes.float8_e8m0fnu).astype(np.float64)
    expected = (values_of(name, codes) * factors).astype(np.float32)
    return (got.view(np.uint32) == expected.view(np.uint32)) | (np.isnan(got) & np.isnan(expected))


def every_boundary(name, backend):
    """Each element, each tie, and the f32 on either side of them, under small and large scales."""
    sizes = sizes_of(name)
    emax = math.floor(math.log2(sizes[-1]))
    beyond = np.append(sizes, 2.0 ** (emax + 1))
    points = np.concatenate([beyond, (beyond[1:] + beyond[:-1]) / 2])
    rows, scales = [], []
    for exponent in (-127, -120, -100, -1, 0, 37, 126 - emax):
        some = with_neighbours(points * 2.0**exponent)
        some = some[some < 2.0 ** (emax + 1 + exponent)]
        some = np.concatenate([some, -some, np.zeros(-2 * len(some) % 31)]).reshape(-1, 31)
        rows.append(np.insert(some, 0, sizes[-1] * 2.0**exponent, axis=1))
        scales += [exponent + 127] * len(some)
    x, scales = np.concatenate(rows).astype(np.float32), np.array(scales)[:, None]
    got = apply("mx_quantize", backend, [f"format={name}"], x=x)
    divided = (x * 2.0 ** (127 - scales)).astype(np.float32)
    return (got["blocks"] == pack(name, codes_of(name, divided)))[:, 0] & (got["scales"] == scales)


def maxima(name):
    """Wherever some rule changes its mind, in every binade."""
    sizes = sizes_of(name)
    power = 2.0 ** math.floor(math.log2(sizes[-1]))
    fractions = np.array([1, 1.3, sizes[-1] / power, 2 - (sizes[-1] - sizes[-2]) / power / 2])
    return with_neighbours(np.outer(2.0 ** np.arange(-130, 128), fractions).ravel())


def exact_scale(name, rule, largest):
    """From the definitions. Nothing here rounds in float64."""
    sizes = sizes_of(name)
    emax = math.floor(math.log2(sizes[-1]))
    fraction, exponent = np.frexp(largest.astype(np.float64))
    under_floor = np.ldexp(fraction, emax + 1)
    more = {
        "floor": False,
        "ceil": fraction > 0.5,
        "rceil": under_floor > sizes[-1],
        "even": under_floor >= 2 ** (emax + 1) - (sizes[-1] - sizes[-2]) / 2,
    }[rule]
    return np.clip(exponent - 1 + more - emax + 127, 0, 254)


def torchao_quantize(name, rule, x):
    import torch
    from torchao.prototype.mx_formats.config import ScaleCalculationMode
    from torchao.prototype.mx_formats.mx_tensor import to_mx

    dtype = {
        "mxfp4": torch.float4_e2m1fn_x2,
        "mxfp6_e2m3": "fp6_e2m3",
        "mxfp6_e3m2": "fp6_e3m2",
        "mxfp8_e4m3": torch.float8_e4m3fn,
        "mxfp8_e5m2": torch.float8_e5m2,
    }[name]
    scales, data = to_mx(torch.from_numpy(x), dtype, 32, ScaleCalculationMode[rule.upper()])
    data = data.view(torch.uint8).numpy()
    blocks = pack(name, data) if bits_of(name) == 6 else data[:, None]
    return scales.view(torch.uint8).numpy().ravel(), blocks


def scale_checks(name, rule, has_torchao):
    largest = maxima(name)
    x = (largest[:, None] * np.random.default_rng(1).uniform(-1, 1, (len(largest), 32))).astype(
        np.float32
    )
    x[:, 7] = -largest
    got = apply("mx_quantize", "reference", [f"format={name}", f"scale={rule}"], x=x)
    scales = got["scales"].ravel()
    yield "exact", scales == exact_scale(name, rule, largest)
    if not has_torchao or not ELEMENTS[name]:
        return
    their_scales, their_blocks = torchao_quantize(name, rule, x)
    # Its rceil takes a logarithm in float32, which misses the first step above a boundary; and it
    # divides by the wrong number where the scale byte is 0.
    trusted = scales > 0
    if rule == "rceil":
        trusted &= scales == exact_scale(name, rule, np.nextafter(largest, 0))
    yield "torchao", (scales == their_scales)[trusted]
    yield "torchao", (got["blocks"] == their_blocks)[trusted]


def main(has_torchao):
    found = []
    for name in ELEMENTS:
        checks = [
            (check.__name__, backend, check(name, backend))
            for check in (every_code, every_boundary)
            for backend in ("reference", "cpu")
        ]
        for rule in RULES:
            checks += [(kind, rule, same) for kind, same in scale_checks(name, rule, has_torchao)]
        found += [
            {
                "check": kind,
                "case": f"{name} {detail}",
                "compared": same.size,
                "differ": int((~same).sum()),
            }
            for kind, detail, same in checks
        ]
    print(json.dumps(found))


if __name__ == "__main__":
    np.seterr(over="ignore", invalid="ignore")
    main(importlib.util.find_spec("torchao") is not None)
