"""Makes a function's arguments f64, so that its result shows the truth behind a narrower one.

It needs only the standard library of Python 3.8.
"""

from __future__ import annotations

import sys
from typing import Any


class Widener:
    def __init__(self) -> None:
        self.count = 0
        self.torch: Any = sys.modules.get("torch")
        self.numpy: Any = sys.modules.get("numpy")

    def widen_tensor(self, value: Any) -> Any:
        if not value.is_floating_point() and not value.is_complex():
            return value
        wide = self.torch.complex128 if value.is_complex() else self.torch.float64
        self.count += value.dtype != wide
        return value.detach().to(wide).requires_grad_(value.requires_grad)

    def widen_array(self, value: Any) -> Any:
        if value.dtype.kind not in "fc" and value.dtype.name != "bfloat16":
            return value
        wide = "complex128" if value.dtype.kind == "c" else "float64"
        self.count += value.dtype.name != wide
        return value.astype(wide)

    def widen(self, value: Any) -> Any:
        if self.torch and isinstance(value, self.torch.Tensor):
            return self.widen_tensor(value)
        if self.torch and isinstance(value, self.torch.nn.Module):
            self.count += 1
            return value.double()
        if self.numpy and isinstance(value, self.numpy.ndarray):
            return self.widen_array(value)
        if type(value) in (tuple, list):
            return type(value)(map(self.widen, value))
        if type(value) is dict:
            return {key: self.widen(item) for key, item in value.items()}
        return value


def widen_arguments(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """Returns none if they are as wide as they can be."""
    widener = Widener()
    wide = tuple(map(widener.widen, arguments))
    return wide if widener.count else ()
