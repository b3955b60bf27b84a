"""The operations that have a PyTorch side: one module each, and one line here."""

from __future__ import annotations

from .base import Operation
from .eigh import Eigh
from .growth import Growth

OPERATIONS: dict[str, type[Operation]] = {
    "eigh": Eigh,
    "probe_growth": Growth,
}
