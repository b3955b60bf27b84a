"""The optimizers, through the functions that torch.optim's `step` calls.

That leaves out the time which `step` takes to gather its lists, and so favours PyTorch.
"""

from __future__ import annotations

import importlib
import inspect
import re
from typing import Any, Sequence

import torch

from ..arena import Slot
from ..protocol import Message, Skipped
from .base import Operation, serves

Tensors = Sequence[torch.Tensor]


def numbers_in(text: str) -> list[float]:
    return [float(word) for word in re.findall(r"[^][(), ]+", text)]


class Optimizer(Operation):
    """A subclass names the module and the function, and supplies `lists` and `step`."""

    module: str
    function: str

    def __init__(self, attrs: Message, reads: Sequence[Slot], writes: Sequence[Slot]) -> None:
        super().__init__(attrs, reads, writes)
        try:
            self.run = getattr(importlib.import_module(f"torch.optim.{self.module}"), self.function)
        except (ImportError, AttributeError) as error:
            raise Skipped(f"PyTorch {torch.__version__} has no {self.function} function") from error
        self.options = self.choose_path()
        self.fused = self.options.get("fused", False)
        path = "fused" if self.fused else "foreach" if self.options.get("foreach") else "for-loop"
        self.kernel = f"torch.optim.{self.function}({path})"
        self.inputs = sum(slot.role == "input" for slot in reads)
        self.count = (len(reads) - self.inputs) // self.lists()
        scalars = enumerate(reads[self.count : self.inputs], self.count)
        self.scale_at, self.found_at, self.lr_at = [
            *(None if 0 in slot.shape else index for index, slot in scalars),
            *[None] * 3,
        ][:3]
        self.call = self.step_all

    def choose_path(self) -> dict[str, Any]:
        if "fused" not in inspect.signature(self.run).parameters:
            raise Skipped(f"PyTorch {torch.__version__} has no fused {self.function}")
        fused = self.attrs["fused"]
        return {"fused": fused, "foreach": not fused and self.attrs["foreach"]}

    def take(self, *names: str) -> dict[str, Any]:
        return {name: self.attrs[name] for name in names}

    def lists(self) -> int:
        """How many tensors each parameter has in place."""
        raise NotImplementedError

    def step(self, grads: Tensors, lists: list[list[torch.Tensor]], **options: Any) -> None:
        raise NotImplementedError

    def split(self, tensors: Tensors) -> list[list[torch.Tensor]]:
        starts = (self.inputs + self.count * index for index in range(self.lists()))
        return [list(tensors[start : start + self.count]) for start in starts]

    def skips(self, tensors: Tensors) -> bool:
        return self.found_at is not None and bool(tensors[self.found_at])

    def step_all(self, *tensors: torch.Tensor) -> None:
        """Only the fused paths know of scaling; for the others this does what GradScaler would."""
        grads, options = list(tensors[: self.count]), dict(self.options, lr=self.attrs["lr"])
        if not grads or (not self.fused and self.skips(tensors)):
            return
        if self.lr_at is not None:
            lr = tensors[self.lr_at]
            options["lr"] = lr if self.fused and lr.device.type != "cpu" else float(lr)
        if self.fused and self.found_at is not None:
            options["found_inf"] = tensors[self.found_at].float()
        if self.fused and self.scale_at is not None:
            # The kernels store the unscaled gradients, which are inputs here.
            grads = [grad.clone() for grad in grads]
            options["grad_scale"] = tensors[self.scale_at].float()
        elif self.scale_at is not None:
            grads = [grad / tensors[self.scale_at].reshape(()) for grad in grads]
        self.step(grads, self.split(tensors), **options)

    def outputs(self, result: Any) -> Tensors:
        return []


class Counting(Optimizer):
    """Unless fused or compiled, torch.optim keeps its counts of steps on the host. On the device,
    each parameter would make it wait."""

    host_counts: list[torch.Tensor] | None = None

    def start(self, tensors: Tensors) -> None:
        if not self.fused and not self.compiled:
            self.host_counts = [count.to("cpu", copy=True) for count in self.split(tensors)[1]]

    def finish(self, tensors: Tensors, calls: int) -> None:
        for count, on_host in zip(self.split(tensors)[1], self.host_counts or []):
            count.copy_(on_host)


@serves("adam")
class Adam(Counting):
    module = function = "adam"

    def __init__(self, attrs: Message, reads: Sequence[Slot], writes: Sequence[Slot]) -> None:
        super().__init__(attrs, reads, writes)
        beta1, beta2 = numbers_in(attrs["betas"])
        self.options.update(self.take("amsgrad", "weight_decay", "eps", "maximize"))
        self.options.update(beta1=beta1, beta2=beta2)
        if attrs.get("decoupled_weight_decay"):
            self.options["decoupled_weight_decay"] = True

    def lists(self) -> int:
        return 5 if self.attrs["amsgrad"] else 4

    def step(self, grads: Tensors, lists: list[list[torch.Tensor]], **options: Any) -> None:
        params, steps, means, squares, *peaks = lists
        steps = self.host_counts or steps
        self.run(params, grads, means, squares, peaks[0] if peaks else [], steps, **options)


@serves("adamw")
class AdamW(Adam):
    module = function = "adamw"


@serves("adagrad")
class Adagrad(Counting):
    module = function = "adagrad"

    def __init__(self, attrs: Message, reads: Sequence[Slot], writes: Sequence[Slot]) -> None:
        super().__init__(attrs, reads, writes)
        self.options.update(self.take("weight_decay", "lr_decay", "eps", "maximize"))

    def lists(self) -> int:
        return 3

    def step(self, grads: Tensors, lists: list[list[torch.Tensor]], **options: Any) -> None:
        params, steps, sums = lists
        self.run(params, grads, sums, self.host_counts or steps, **options)


@serves("sgd")
class SGD(Optimizer):
    """PyTorch counts no steps here: it has no buffer before the first. So that it is not timed on
    counting, the counts are read before a run and brought up to date after it."""

    module = function = "sgd"

    def __init__(self, attrs: Message, reads: Sequence[Slot], writes: Sequence[Slot]) -> None:
        super().__init__(attrs, reads, writes)
        self.options.update(
            self.take("weight_decay", "momentum", "dampening", "nesterov", "maximize")
        )
        self.unborn: list[int] = []

    def lists(self) -> int:
        return 3 if self.attrs["momentum"] else 1

    def start(self, tensors: Tensors) -> None:
        if self.attrs["momentum"]:
            self.unborn = [i for i, count in enumerate(self.split(tensors)[1]) if count == 0]

    def finish(self, tensors: Tensors, calls: int) -> None:
        if self.attrs["momentum"] and not self.skips(tensors):
            for count in self.split(tensors)[1]:
                count += calls

    def step(self, grads: Tensors, lists: list[list[torch.Tensor]], **options: Any) -> None:
        buffers: list[Any] = list(lists[2]) if len(lists) > 1 else [None] * len(grads)
        for index in self.unborn:
            buffers[index] = None
        self.run(lists[0], grads, buffers, **options)
        for index in self.unborn:
            lists[2][index].copy_(buffers[index])
        self.unborn = []


@serves("muon")
class Muon(Optimizer):
    module, function = "_muon", "muon"

    def choose_path(self) -> dict[str, Any]:
        adjust = self.attrs["adjust_lr_fn"]
        if adjust != "none":
            # The function takes a name that it does not know for no adjustment; the class checks.
            try:
                torch.optim.Muon([torch.zeros(1, 1)], adjust_lr_fn=adjust)
            except ValueError as error:
                raise Skipped(f"PyTorch {torch.__version__}'s Muon has no {adjust}") from error
        return {
            **self.take("weight_decay", "momentum", "nesterov", "ns_steps", "eps"),
            "ns_coefficients": tuple(numbers_in(self.attrs["ns_coefficients"])),
            "adjust_lr_fn": None if adjust == "none" else adjust,
            "has_complex": False,
        }

    def lists(self) -> int:
        return 2

    def step(self, grads: Tensors, lists: list[list[torch.Tensor]], **options: Any) -> None:
        self.run(lists[0], grads, lists[1], **options)
