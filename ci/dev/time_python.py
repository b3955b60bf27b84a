#!/usr/bin/env python3
"""Times the installed Python package beside NumPy and beside the C API, on one thread each.

The two of a pair alternate, and the clock is the thread's CPU time. The C API's calls are made by
time_python.c, on operands that exist already. It exits with 1 if eigh misses a target.
"""

from __future__ import annotations

import ctypes
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any, Callable

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # NumPy reads this as it is imported.

import numpy as np  # noqa: E402
import trueline  # noqa: E402

PAIRS = 31
SAMPLE_SECONDS = 0.02
EIGH_TARGETS = {(20000, 8, 8): 10.0, (3, 3): 1.0}  # How many times as fast as NumPy.
MX_SHAPES = [(1, 32), (256, 1024), (4096, 4096)]

Repeater = Callable[[int], object]  # Makes that many calls.


def repeater(function: Callable[[], object]) -> Repeater:
    def repeat(calls: int) -> None:
        for _ in range(calls):
            function()

    return repeat


def seconds_each(repeat: Repeater, calls: int) -> float:
    start = time.thread_time()
    repeat(calls)
    return (time.thread_time() - start) / calls


def calls_in_a_sample(repeat: Repeater) -> int:
    repeat(2)
    calls = 1
    while seconds_each(repeat, calls) * calls < SAMPLE_SECONDS:
        calls *= 2
    return calls


def compare(name: str, ours: Repeater, peer: Repeater) -> float:
    """Prints a row, and returns the median of the peer's time over ours."""
    sides = [(side, calls_in_a_sample(side)) for side in (ours, peer)]
    pairs = [[seconds_each(side, calls) for side, calls in sides] for _ in range(PAIRS)]
    low, ratio, high = statistics.quantiles(theirs / mine for mine, theirs in pairs)
    times = "".join(f"{statistics.median(side) * 1e6:12.1f}" for side in zip(*pairs))
    print(f"{name:48}{times}{ratio:8.2f}x  [{low:.2f}, {high:.2f}]", flush=True)
    return ratio


def load_c_side(folder: str) -> Any:
    prefix = Path(trueline.__file__).parent
    source = Path(__file__).with_suffix(".c")
    headers = source.parents[2] / "engine/include"
    library = f"{folder}/time_python.so"
    flags = ["-O2", "-shared", "-fPIC", f"-I{headers}", f"-Wl,-rpath,{prefix}/lib"]
    subprocess.run(
        ["cc", *flags, source, prefix / "lib/libtrueline.so.1", "-o", library], check=True
    )
    run_mx = ctypes.CDLL(library).run_mx
    run_mx.argtypes = [ctypes.c_char_p] * 2 + [ctypes.c_void_p] * 3 + [ctypes.c_int64] * 3
    return run_mx


def time_mx(run_mx: Any, x: Any, format: Any) -> None:
    blocks, scales = trueline.quantize(x, format)
    copy = x.copy()
    dequantize = partial(trueline.dequantize, blocks, scales, format)
    for label, name, plain, function in [
        ("quantize", "mx_quantize", x, partial(trueline.quantize, x, format)),
        ("dequantize", "mx_dequantize", copy, dequantize),
        ("dequantize out=", "mx_dequantize", copy, partial(dequantize, out=copy)),
    ]:
        addresses = [array.ctypes.data for array in (plain, blocks, scales)]
        peer = partial(run_mx, name.encode(), format.encode(), *addresses, *x.shape)
        compare(f"{label} {format} {x.shape}, C API", repeater(function), peer)


def main() -> int:
    print(f"Python {sys.version.split()[0]}, NumPy {np.__version__}")
    print(f"{'case and peer':48}{'ours, us':>12}{'peer, us':>12} speed-up  [quartiles]")
    random = np.random.default_rng(1)
    missed = False
    for shape, target in EIGH_TARGETS.items():
        a = random.standard_normal(shape)
        a += a.swapaxes(-1, -2)
        ours, peer = (repeater(partial(eigh, a)) for eigh in (trueline.eigh, np.linalg.eigh))
        missed |= compare(f"eigh f64 {shape}, NumPy", ours, peer) < target
    with tempfile.TemporaryDirectory() as folder:
        run_mx = load_c_side(folder)
    for shape in MX_SHAPES:
        for format in ("mxfp4", "mxfp8_e4m3"):
            time_mx(run_mx, random.standard_normal(shape, dtype=np.float32), format)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
