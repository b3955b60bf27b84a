"""probe_growth, in PyTorch's own caching allocator."""

from __future__ import annotations

import contextlib
import functools
from typing import Any, Iterator, Sequence

import torch

from ..arena import Slot
from ..protocol import Message, Skipped
from .base import Operation, serves

NEEDED = ("empty_cache", "reset_peak_memory_stats", "max_memory_reserved", "memory_snapshot")


def allocator_of(device: torch.device) -> Any:
    module = getattr(torch, device.type, None)
    if not all(hasattr(module, name) for name in NEEDED):
        raise Skipped(f"PyTorch has no caching allocator with statistics on {device.type}")
    return module


def has_expandable(module: Any) -> bool:
    return any(each.get("is_expandable") for each in module.memory_snapshot())


@functools.lru_cache(maxsize=None)
def began_expandable(module: Any) -> bool:
    """Asked once: later, the segments that a measurement left in the cache would answer."""
    return has_expandable(module)


@contextlib.contextmanager
def segments(module: Any, expandable: bool) -> Iterator[None]:
    """Later cases get back the kind of segments that this one found."""
    configure = getattr(torch._C, "_accelerator_setAllocatorSettings", None) or getattr(
        getattr(module, "memory", None), "_set_allocator_settings", None
    )
    if configure is None:
        raise Skipped(f"PyTorch {torch.__version__} cannot choose its segments while it runs")
    before = began_expandable(module)
    configure(f"expandable_segments:{expandable}")
    try:
        yield
    finally:
        configure(f"expandable_segments:{before}")


def check_segments(module: Any, buffer: torch.Tensor, expandable: bool) -> None:
    """Where PyTorch lacks expandable segments it only warns."""
    if expandable and not has_expandable(module):
        raise Skipped(f"this PyTorch has no expandable segments on {buffer.device.type}")


def grow(x: torch.Tensor, steps: int) -> list[torch.Tensor]:
    buffers = [row[:0] for row in x]
    for step in range(1, steps + 1):
        length = x.shape[1] * step // steps
        for index, row in enumerate(x):
            buffers[index] = torch.cat([buffers[index], row[len(buffers[index]) : length]])
    return buffers


@serves("probe_growth")
class Growth(Operation):
    def __init__(self, attrs: Message, reads: Sequence[Slot], writes: Sequence[Slot]) -> None:
        super().__init__(attrs, reads, writes)
        if attrs["limit"]:
            raise Skipped("PyTorch can limit only a whole process's memory, not a pool's")
        self.kernel = "torch.cat"
        self.call = self.measure
        self.checked = False

    def measure(self, x: torch.Tensor) -> tuple[torch.Tensor, list[int]]:
        module, expandable = allocator_of(x.device), self.attrs["segments"] == "expandable"
        with segments(module, expandable):
            module.empty_cache()
            module.reset_peak_memory_stats()
            # Room that is left beside older tensors can be used, so it counts as reserved.
            older = module.memory_allocated()
            buffers = grow(x, self.attrs["steps"])
            peaks = [module.max_memory_allocated() - older, module.max_memory_reserved() - older]
            if not self.checked:
                check_segments(module, x, expandable)
                self.checked = True
        return torch.stack(buffers), peaks

    def outputs(self, result: Any) -> Sequence[torch.Tensor]:
        return [result[0], torch.tensor(result[1])]
