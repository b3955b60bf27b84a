#!/usr/bin/env python3
"""Times small calls through each interface, beside the same call in PyTorch or NumPy.

The C API and the Python package are called in this process. `apply` is timed as a whole process,
beside one that loads the same file with NumPy, computes and saves. Nothing is judged here;
survey.py does that. Run it with an interpreter that has PyTorch and NumPy. It exits with 1 if a
call is below the floor.
"""

from __future__ import annotations

import ctypes
import math
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Callable

import numpy as np
import torch
import torch.nn.functional as F
from survey import LEAST_RATIO

ROOT = Path(__file__).resolve().parents[3]
sys.path.insert(0, str(ROOT / "build/python"))

import trueline  # noqa: E402

SAMPLES = 7
SAMPLE_SECONDS = 0.001

Repeater = Callable[[int], object]  # Makes that many calls.


@dataclass
class Call:
    op: str
    attrs: dict[str, object]
    inputs: list[torch.Tensor]
    peer: Callable[..., object]

    def name(self) -> str:
        attrs = "".join(f" {key}={value}" for key, value in self.attrs.items())
        return f"{self.op}{attrs} {list(self.inputs[0].shape)}"


def small_calls() -> list[Call]:
    x, row, w = torch.randn(8, 64), torch.randn(64), torch.randn(64, 64)
    heads, index = torch.randn(1, 4, 8, 64), torch.tensor([5, 0, 2])
    turns = torch.randn(8, 32, dtype=torch.complex64)

    def rope(x: torch.Tensor) -> torch.Tensor:
        return torch.view_as_real(torch.view_as_complex(x.unflatten(-1, (-1, 2))) * turns)

    return [
        Call("pointwise", {"expr": "a + b"}, [x, row], torch.add),
        Call("pointwise", {"expr": "gelu(a)"}, [x], F.gelu),
        Call("reduce", {"dims": 1}, [x], partial(torch.sum, dim=1)),
        Call("cumsum", {}, [x], partial(torch.cumsum, dim=1)),
        Call("softmax", {}, [x], partial(torch.softmax, dim=1)),
        Call("layer_norm", {}, [x, row, row], lambda x, w, b: F.layer_norm(x, (64,), w, b)),
        Call("gather", {}, [x, index], lambda x, i: torch.index_select(x, 0, i)),
        Call("linear", {}, [x, w], F.linear),
        Call("attention", {}, [heads] * 3, F.scaled_dot_product_attention),
        Call("rope", {"pairing": "interleaved"}, [heads], rope),
        Call("eigh", {}, [torch.randn(3, 3)], torch.linalg.eigh),
    ]


def load_c_side(folder: str) -> Any:
    library, ours = f"{folder}/calls.so", ROOT / "build/lib"
    flags = ["-O2", "-shared", "-fPIC", f"-I{ROOT}/engine/include", f"-Wl,-rpath,{ours}"]
    source = Path(__file__).with_suffix(".c")
    subprocess.run(["cc", *flags, source, ours / "libtrueline.so.1", "-o", library], check=True)
    side = ctypes.CDLL(library)
    side.launch.argtypes = side.run.argtypes = [ctypes.c_int64]
    return side


def describe(side: Any, call: Call) -> None:
    side.begin(call.op.encode())
    for key, value in call.attrs.items():
        side.add_attribute(key.encode(), str(value).encode())
    for x in call.inputs:
        sizes = ctypes.c_int64 * x.dim()
        address = ctypes.c_void_p(x.data_ptr())
        side.add_input(str(x.dtype).encode(), x.dim(), sizes(*x.shape), sizes(*x.stride()), address)
    side.finish()


def repeater(function: Callable[..., object], *arguments: object) -> Repeater:
    def repeat(calls: int) -> None:
        for _ in range(calls):
            function(*arguments)

    return repeat


def seconds_each(repeat: Repeater, calls: int) -> float:
    start = time.perf_counter()
    repeat(calls)
    return (time.perf_counter() - start) / calls


def fastest_times(sides: list[Repeater]) -> list[float]:
    """The sides take turns, and each one's time is its fastest sample."""
    times = [min(seconds_each(side, 1) for _ in range(2)) for side in sides]
    for _ in range(SAMPLES):
        for i, side in enumerate(sides):
            times[i] = min(times[i], seconds_each(side, math.ceil(SAMPLE_SECONDS / times[i])))
    return times


def compare(interface: str, name: str, ours: Repeater, *peers: Repeater) -> float:
    """Prints a row, and returns the fastest peer's time over ours."""
    mine, *others = fastest_times([ours, *peers])
    ratio = min(others) / mine
    print(f"{interface:16}{name:42}{mine * 1e6:10.2f}{min(others) * 1e6:11.2f}{ratio:8.2f}x")
    return ratio


def time_c_api(folder: str) -> list[float]:
    side = load_c_side(folder)
    ratios = []
    for call in small_calls():
        describe(side, call)
        peer = repeater(call.peer, *call.inputs)
        ratios.append(compare("tl_plan_launch", call.name(), side.launch, peer))
        ratios.append(compare("tl_stream_run", call.name(), side.run, peer))
    return ratios


def time_package() -> list[float]:
    """Neither peer has an MX codec, so time_python.py times those beside the C API."""
    ratios = []
    for name in ("eigh", "eigvalsh"):
        for shape in ((2, 2), (3, 3), (16, 16), (8, 4, 4)):
            a = torch.randn(shape)
            ours = repeater(getattr(trueline, name), a.numpy())
            numpys = repeater(getattr(np.linalg, name), a.numpy())
            torchs = repeater(getattr(torch.linalg, name), a)
            ratios.append(compare("Python", f"{name} {list(shape)}", ours, numpys, torchs))
    return ratios


def time_apply(folder: str) -> list[float]:
    source, result = f"{folder}/in.npy", f"{folder}/out.npz"
    np.save(source, torch.randn(8, 8).numpy())
    run = partial(subprocess.run, check=True, capture_output=True)
    ratios = []
    for op, formula in (("eigh", "*np.linalg.eigh(x)"), ("reduce", "x.sum()")):
        ours = [ROOT / "build/trueline", "apply", op, "--in", source, "--out", result]
        script = f"import numpy as np; x = np.load({source!r}); np.savez({result!r}, {formula})"
        peer = [sys.executable, "-c", script]
        ratios.append(compare("apply", f"{op} [8, 8]", repeater(run, ours), repeater(run, peer)))
    return ratios


def main() -> int:
    torch.set_num_threads(1)
    print(f"{'interface':16}{'call':42}{'ours, us':>10}{'peer, us':>11}{'ratio':>9}")
    with tempfile.TemporaryDirectory() as folder:
        ratios = time_c_api(folder) + time_package() + time_apply(folder)
    return int(min(ratios) < LEAST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
