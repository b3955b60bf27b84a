"""The operations that have a PyTorch side. Each is a class in a module here, under `@serves`."""

from __future__ import annotations

import importlib
import pkgutil

from .base import OPERATIONS, Operation

__all__ = ["OPERATIONS", "Operation"]

for module in pkgutil.iter_modules(__path__):
    importlib.import_module(f".{module.name}", __name__)
