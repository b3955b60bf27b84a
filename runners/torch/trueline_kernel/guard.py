"""Noticing that a kernel has replaced the clock, or the code that times it and reads results."""

from __future__ import annotations

import time
from types import ModuleType
from typing import Any

from trueline_torch.protocol import Failed


class Guard:
    """It must be made before any code of the user's runs."""

    def __init__(self, modules: list[ModuleType]) -> None:
        owners: list[Any] = list(modules)
        for module in modules:
            classes = [value for value in vars(module).values() if isinstance(value, type)]
            owners += [each for each in classes if each.__module__ == module.__name__]
        self.originals = [(owner, dict(vars(owner))) for owner in owners]
        self.clock = time.perf_counter

    def find_replaced(self) -> str:
        if time.perf_counter is not self.clock:
            return "time.perf_counter"
        for owner, original in self.originals:
            if vars(owner) == original:
                continue
            for name, value in vars(owner).items():
                is_pythons = name.startswith("__") and name not in original  # Such as its caches.
                if not is_pythons and value is not original.get(name):
                    return f"{owner.__name__}.{name}"
        return ""

    def check(self) -> None:
        replaced = self.find_replaced()
        if replaced:
            raise Failed(f"it replaces {replaced}, by which it is timed or judged")
