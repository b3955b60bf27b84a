"""How NumPy and PyTorch lend their arrays and make new ones. Neither is imported here."""

from __future__ import annotations

import sys
from functools import lru_cache
from operator import methodcaller
from typing import Any, Callable, NamedTuple

DTYPES = {
    "f32": "float32",
    "f64": "float64",
    "c64": "complex64",
    "c128": "complex128",
    "f16": "float16",
    "u8": "uint8",
}
FIRST_NUMPY_WITH_VERSIONS = (2, 1)


class Library(NamedTuple):
    lend: Callable[[Any], object]  # From an array to its DLPack capsule.
    lend_writable: Callable[[Any], object]  # The same, for an array that will be written.
    empty: Callable[[tuple[int, ...], Any], object]  # From a shape and a dtype to a new array.
    dtypes: dict[str, Any]  # By the engine's names.


def numpy_library(numpy: Any) -> Library:
    def lend_unversioned(array: Any) -> object:
        # Before version 1, DLPack cannot mark an array as read-only, so NumPy would refuse it.
        return (array if array.flags.writeable else array.copy()).__dlpack__()

    has_versions = tuple(map(int, numpy.__version__.split(".")[:2])) >= FIRST_NUMPY_WITH_VERSIONS
    dtypes = {ours: numpy.dtype(theirs) for ours, theirs in DTYPES.items()}
    lend = methodcaller("__dlpack__", max_version=(1, 0)) if has_versions else lend_unversioned
    return Library(lend, numpy.ndarray.__dlpack__, numpy.empty, dtypes)


def torch_library(torch: Any) -> Library:
    # PyTorch may only have noted a conjugation or a change of sign, which DLPack would lose.
    def lend(tensor: Any) -> object:
        return lend_writable(tensor.resolve_conj().resolve_neg())

    def lend_writable(tensor: Any) -> object:
        if not tensor.is_cpu:
            raise ValueError(f"the tensor is on {tensor.device}; pass tensor.cpu()")
        if tensor.is_neg():
            raise ValueError("a negated view cannot be written; pass tensor.resolve_neg()")
        return tensor.__dlpack__()

    def empty(shape: tuple[int, ...], dtype: Any) -> object:
        return torch.empty(shape, dtype=dtype, device="cpu")

    dtypes = {ours: getattr(torch, theirs) for ours, theirs in DTYPES.items()}
    return Library(lend, lend_writable, empty, {**dtypes, "bf16": torch.bfloat16})


def derives_from(kind: type, module: str, name: str) -> bool:
    return module in sys.modules and issubclass(kind, getattr(sys.modules[module], name))


@lru_cache
def library_of(*kinds: type) -> Library:
    """Returns the one library that arrays of these types belong to."""
    if any(derives_from(kind, "numpy.ma", "MaskedArray") for kind in kinds):
        raise TypeError("a masked array would lose its mask; pass array.filled(value)")
    if all(derives_from(kind, "numpy", "ndarray") for kind in kinds):
        return numpy_library(sys.modules["numpy"])
    if all(derives_from(kind, "torch", "Tensor") for kind in kinds):
        return torch_library(sys.modules["torch"])
    names = " and ".join(kind.__name__ for kind in kinds)
    raise TypeError(f"expected either NumPy arrays or PyTorch tensors, not {names}")


@lru_cache
def name_of(dtype: object) -> str:
    """Returns a name that the engine knows, given one or a library's dtype. NumPy is slow to."""
    return dtype.__name__ if isinstance(dtype, type) else str(dtype)
