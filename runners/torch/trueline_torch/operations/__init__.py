"""The operations that have a PyTorch side: one module each, and one line here."""

from __future__ import annotations

from .base import Operation
from .eigh import Eigh

OPERATIONS: dict[str, type[Operation]] = {
    "eigh": Eigh,
}
