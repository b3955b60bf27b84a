"""The probes of a device's limits, as a user of PyTorch would write them."""

from __future__ import annotations

from typing import Any, Sequence

import torch

from ..arena import Slot
from ..protocol import Message, Skipped, summary
from .base import Operation, require, serves


class Probe(Operation):
    def outputs(self, result: Any) -> Sequence[torch.Tensor]:
        return [result]


@serves("probe_read")
class Read(Probe):
    def __init__(self, attrs: Message, reads: Sequence[Slot], writes: Sequence[Slot]) -> None:
        super().__init__(attrs, reads, writes)
        if attrs["passes"] > 1:
            raise Skipped("PyTorch cannot read a vector many times in one kernel")
        self.kernel = "torch.sum"
        self.call = lambda x: x.sum(0, keepdim=True)


@serves("probe_copy")
class Copy(Probe):
    """It keeps its result's memory, since getting that is no part of a copy."""

    def __init__(self, attrs: Message, reads: Sequence[Slot], writes: Sequence[Slot]) -> None:
        super().__init__(attrs, reads, writes)
        self.kernel = "torch.Tensor.copy_"
        self.call = writes[0].empty(self.device).copy_


class Waiting(Probe):
    """A call ends when the host knows that the device has finished."""

    def __init__(self, attrs: Message, reads: Sequence[Slot], writes: Sequence[Slot]) -> None:
        super().__init__(attrs, reads, writes)
        if self.device.type == "cpu" or self.compiled:
            raise Skipped("transfers and launches are measured only on a GPU, and not compiled")
        self.kernel = "torch.Tensor.copy_"
        self.on_device = writes[0].empty(self.device)

    def pinned(self) -> torch.Tensor:
        """Only such memory lets a transfer run at the speed of the link."""
        self.kernel += " (pinned)"
        return self.reads[0].empty().pin_memory()


@serves("probe_launch")
class Launch(Waiting):
    def __init__(self, attrs: Message, reads: Sequence[Slot], writes: Sequence[Slot]) -> None:
        super().__init__(attrs, reads, writes)
        self.kernel = "torch.mul"  # A copy would go to the driver, and launch no kernel.
        wait = require(f"{self.device.type}.synchronize", "a build for this device")

        def launch(x: torch.Tensor) -> torch.Tensor:
            torch.mul(x, 1, out=self.on_device)
            wait()
            return self.on_device

        self.call = launch


@serves("probe_to_device")
class ToDevice(Waiting):
    def __init__(self, attrs: Message, reads: Sequence[Slot], writes: Sequence[Slot]) -> None:
        super().__init__(attrs, reads, writes)
        self.source = self.pinned()
        self.call = lambda _: self.on_device.copy_(self.source)

    def start(self, tensors: Sequence[torch.Tensor]) -> None:
        self.source.copy_(tensors[0])


@serves("probe_to_host")
class ToHost(Waiting):
    def __init__(self, attrs: Message, reads: Sequence[Slot], writes: Sequence[Slot]) -> None:
        super().__init__(attrs, reads, writes)
        self.call = self.pinned().copy_


@serves("probe_product")
class ProductOfBytes(Probe):
    def __init__(self, attrs: Message, reads: Sequence[Slot], writes: Sequence[Slot]) -> None:
        super().__init__(attrs, reads, writes)
        is_whole = reads[0].dtype == torch.int8
        name = "_int_mm" if is_whole else "_scaled_mm"
        multiply = require(name, "2.1")
        self.kernel = f"torch.{name}"
        one = torch.ones((), device=self.device)

        def scaled(x: torch.Tensor, w: torch.Tensor) -> Any:
            return multiply(x, w, scale_a=one, scale_b=one, out_dtype=torch.bfloat16)

        self.call = multiply if is_whole else scaled
        try:
            x = torch.zeros(32, 32, device=self.device).to(reads[0].dtype)
            self.call(x, x.t())
        except (RuntimeError, TypeError) as error:
            raise Skipped(f"{self.device} has no {self.kernel}: {summary(error)}") from error

    def outputs(self, result: Any) -> Sequence[torch.Tensor]:
        """Before PyTorch 2.5, the largest magnitude came too."""
        return [result[0] if isinstance(result, tuple) else result]
