"""Trueline's kernels, its check of yours, and its stored results.

Arrays are NumPy's or PyTorch's. They are not copied, and results are of the kind that went in.
"""

from ._check import CheckError, check
from ._command import results
from ._engine import version as __version__
from ._operations import dequantize, eigh, eigvalsh, quantize

__all__ = [
    "CheckError",
    "__version__",
    "check",
    "dequantize",
    "eigh",
    "eigvalsh",
    "quantize",
    "results",
]
