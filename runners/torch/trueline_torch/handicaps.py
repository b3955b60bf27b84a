"""What keeps PyTorch from its best kernels on this processor, which would flatter its rivals."""

from __future__ import annotations

import ctypes
import os
import re
from pathlib import Path

from .protocol import Message

# Each caps the instructions of one of PyTorch's libraries.
CAPS = ("ATEN_CPU_CAPABILITY", "MKL_ENABLE_INSTRUCTIONS", "ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA")

# The kernels that OpenBLAS takes for an Intel processor that it does not know.
OPENBLAS_FALLBACK = "Prescott"


def read(path: str) -> str:
    file = Path(path)
    return file.read_text(errors="replace") if file.exists() else ""


def cpu_words() -> set[str]:
    """They include the first processor's flags and its maker."""
    return set(read("/proc/cpuinfo").partition("\n\n")[0].split())


def is_below_best(cap: str, cpu: set[str]) -> bool:
    if "amx_tile" in cpu and "AVX512_" in cap:
        return "AMX" not in cap and not cap.startswith("AVX512_E")
    if "avx512f" in cpu:
        return not cap.startswith(("AVX512", "AVX10", "ALL"))
    return "avx2" in cpu and not cap.startswith(("AVX2", "AVX512", "AVX10", "ALL"))


def openblas_core() -> str:
    for path in set(re.findall(r"/\S*libopenblas\S*", read("/proc/self/maps"))):
        name = getattr(ctypes.CDLL(path), "openblas_get_corename", None)
        if name:
            name.restype = ctypes.c_char_p
            return str(name().decode())
    return ""


def of_process(properties: Message) -> str:
    """A sentence, or "" if nothing holds all of its work back."""
    cpu = cpu_words()
    for name in CAPS:
        cap = os.environ.get(name, "")
        is_no_cap = cap.upper() == "DEFAULT" and name.endswith("_ISA")
        if cap and not is_no_cap and is_below_best(cap.upper(), cpu):
            return f"{name}={cap} keeps PyTorch from this CPU's best instructions"
    if properties.get("blas") != "mkl" and "avx2" in cpu and openblas_core() == OPENBLAS_FALLBACK:
        return "PyTorch's OpenBLAS uses its SSE3 kernels; set OPENBLAS_CORETYPE=Haswell or SkylakeX"
    return ""


def of_case(properties: Message, request: Message) -> str:
    """The same for one case."""
    is_product = all(step["op"] in ("linear", "matmul") for step in request["steps"])
    is_wide = all(tensor["dtype"] in ("f32", "f64") for tensor in request["tensors"])
    is_mkl = properties.get("blas") == "mkl"
    if is_product and is_wide and is_mkl and cpu_words() >= {"AuthenticAMD", "avx512f"}:
        return "PyTorch's products use MKL, which keeps its fastest kernels for Intel's processors"
    return ""
