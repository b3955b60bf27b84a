"""The engine's operations as functions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, TypeVar

from ._arrays import library_of, name_of
from ._engine import run

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from torch import Tensor

Format = Literal["mxfp4", "mxfp6_e2m3", "mxfp6_e3m2", "mxfp8_e4m3", "mxfp8_e5m2", "mxint8"]
Rule = Literal["floor", "ceil", "rceil", "even"]
Triangle = Literal["L", "U"]
Array = TypeVar("Array", "NDArray[Any]", "Tensor")


def eigh(a: Array, UPLO: Triangle = "L", *, threads: int = 1) -> tuple[Array, Array]:
    """Returns the eigenvalues and eigenvectors of symmetric or Hermitian matrices `a[..., n, n]`.

    The values ascend, and the vectors are columns. Only the triangle `UPLO` is read. A matrix that
    holds NaN or Inf there raises ValueError.
    """
    values, vectors = run("eigh", library_of(a.__class__), (a,), {"uplo": UPLO}, threads)
    return values, vectors


def eigvalsh(a: Array, UPLO: Triangle = "L", *, threads: int = 1) -> Array:
    """Returns the eigenvalues that `eigh` would, in less time."""
    return run("eigh", library_of(a.__class__), (a,), {"uplo": UPLO, "vectors": False}, threads)[0]


def quantize(
    x: Array, format: Format, *, scale: Rule = "floor", threads: int = 1
) -> tuple[Array, Array]:
    """Returns the blocks and scales that hold `x[..., K]` in an MX format, both as uint8.

    `x` is float32, bfloat16 or float16. Each row is cut into blocks of 32, the last one padded.
    """
    attrs: dict[str, object] = {"format": format, "scale": scale}
    blocks, scales = run("mx_quantize", library_of(x.__class__), (x,), attrs, threads)
    return blocks, scales


def dequantize(
    blocks: Array,
    scales: Array,
    format: Format,
    *,
    cols: int | None = None,
    dtype: object = None,
    out: Array | None = None,
    threads: int = 1,
) -> Array:
    """Returns the numbers that `quantize`'s blocks and scales stand for.

    `cols` is the length of a row, if that is no multiple of 32. `dtype` is float32 (the default),
    bfloat16 or float16, as a name or as NumPy's or PyTorch's own. `out` is an array to fill, whose
    own dtype and length of a row are then the defaults.
    """
    if out is None:
        library = library_of(blocks.__class__, scales.__class__)
    else:
        library = library_of(blocks.__class__, scales.__class__, out.__class__)
        dtype = out.dtype if dtype is None else dtype
        cols = out.shape[-1] if cols is None and out.shape else cols
    attrs: dict[str, object] = {"format": format}
    if dtype is not None:
        attrs["dtype"] = name_of(dtype)
    if cols is not None:
        attrs["cols"] = cols
    return run("mx_dequantize", library, (blocks, scales), attrs, threads, out)[0]
