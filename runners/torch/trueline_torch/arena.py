"""Copies between the harness's shared memory and PyTorch's own tensors.

Copying by address needs neither NumPy nor torch.frombuffer, and leaves PyTorch to work on memory
from its own allocator, as it does for its users.
"""

from __future__ import annotations

import ctypes
import mmap

import torch

from .protocol import DTYPES, Failed, Message, Skipped


def memory_of(tensor: torch.Tensor) -> memoryview:
    """The bytes of a host tensor without gaps. The tensor must outlive them."""
    size = tensor.numel() * tensor.element_size()
    return memoryview((ctypes.c_char * size).from_address(tensor.data_ptr())).cast("B")


class Slot:
    """A tensor's place in the arena."""

    def __init__(self, spec: Message) -> None:
        self.name: str = spec["name"]
        self.role: str = spec["role"]
        self.shape: tuple[int, ...] = tuple(spec["shape"])
        self.strides: tuple[int, ...] = tuple(spec["strides"])
        self.offset: int = spec["offset"]
        if self.role not in ("input", "output", "in_place", "temporary"):
            raise Skipped(f"this worker does not know the role '{self.role}'")
        dtype = getattr(torch, DTYPES.get(spec["dtype"], ""), None)
        if dtype is None:
            raise Skipped(f"PyTorch {torch.__version__} has no dtype {spec['dtype']}")
        self.dtype: torch.dtype = dtype

    def empty(self, device: torch.device | str = "cpu") -> torch.Tensor:
        try:
            return torch.empty_strided(self.shape, self.strides, dtype=self.dtype, device=device)
        except TypeError as error:
            raise Skipped(f"{device} has no {self.dtype}: {error}") from error

    def to_host(self, tensor: torch.Tensor) -> torch.Tensor:
        """A copy in the arena's layout. Broadcasting or converting would mend a wrong answer."""
        if tuple(tensor.shape) != self.shape or tensor.dtype != self.dtype:
            raise Failed(
                f"PyTorch gave '{self.name}' as {tensor.dtype}{list(tensor.shape)}, "
                f"not {self.dtype}{list(self.shape)}"
            )
        return self.empty().copy_(tensor)


class Arena:
    def __init__(self, fd: int, size: int) -> None:
        self.memory = memoryview(mmap.mmap(fd, size) if size else bytearray())

    def read(self, slot: Slot, tensor: torch.Tensor) -> None:
        host = tensor if tensor.device.type == "cpu" else slot.empty()
        target = memory_of(host)
        target[:] = self.memory[slot.offset : slot.offset + len(target)]
        if host is not tensor:
            tensor.copy_(host)

    def write(self, slot: Slot, tensor: torch.Tensor) -> None:
        host = slot.to_host(tensor)
        source = memory_of(host)
        self.memory[slot.offset : slot.offset + len(source)] = source
