"""What the rest of the worker needs to know of the protocol."""

from typing import Any, Dict

VERSION = 1

Message = Dict[str, Any]

# PyTorch's and NumPy's names for the protocol's dtypes.
DTYPES = {
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float32",
    "f64": "float64",
    "c64": "complex64",
    "c128": "complex128",
    "bool": "bool",
    "f8_e4m3": "float8_e4m3fn",
    "f8_e5m2": "float8_e5m2",
    "f8_e4m3fnuz": "float8_e4m3fnuz",
    "f8_e5m2fnuz": "float8_e5m2fnuz",
    "f8_e8m0": "float8_e8m0fnu",
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}


class Skipped(Exception):
    """This PyTorch or device cannot do what was asked. The text is the reason."""


class Failed(Exception):
    """Something went wrong, and the text says all that a user needs."""


class BadInput(Failed):
    """The case's own file or values are at fault."""


def summary(error: BaseException) -> str:
    """One line; PyTorch's messages often go on with pages of advice."""
    paragraph = str(error).strip().split("\n\n")[0]
    return f"{type(error).__name__}: {' '.join(paragraph.split())}"[:400]
