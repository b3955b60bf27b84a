"""A loaded case: its tensors, and its steps as one function of them."""

from __future__ import annotations

import copy
import sys
from typing import Any, Callable, Sequence

import torch

from .arena import Arena, Slot
from .devices import Device
from .operations import OPERATIONS
from .operations.base import Operation
from .protocol import Message, Skipped, summary


def as_input(slot: Slot) -> Slot:
    """To the step that only reads it, any tensor is an input."""
    seen = copy.copy(slot)
    seen.role = "input"
    return seen


class Step:
    def __init__(self, spec: Message, slots: dict[str, Slot]) -> None:
        if spec["op"] not in OPERATIONS:
            raise Skipped(f"the PyTorch worker has no operation '{spec['op']}'")
        self.reads: list[str] = spec["inputs"] + spec["in_place"]
        self.writes: list[str] = spec["outputs"]
        self.operation = OPERATIONS[spec["op"]](
            spec["attrs"],
            [as_input(slots[name]) for name in spec["inputs"]]
            + [slots[name] for name in spec["in_place"]],
            [slots[name] for name in self.writes],
        )


def chain(steps: Sequence[Step], names: Sequence[str]) -> Callable[..., Any]:
    """A function of the named tensors that runs the steps and lists their results."""
    read = {name for step in steps for name in step.reads}
    plan = [(step, not read.isdisjoint(step.writes)) for step in steps]

    def call(*tensors: torch.Tensor) -> list[Any]:
        values = dict(zip(names, tensors))
        results = []
        for step, feeds_another in plan:
            results.append(step.operation.call(*[values[name] for name in step.reads]))
            if feeds_another:
                # Early compilers cannot trace dict.update.
                for index, output in enumerate(step.operation.outputs(results[-1])):
                    values[step.writes[index]] = output
        return results

    return call


class Case:
    def __init__(self, request: Message, arena: Arena, device: Device) -> None:
        self.arena = arena
        self.device = device
        Operation.device = device.handle
        self.slots = {spec["name"]: Slot(spec) for spec in request["tensors"]}
        self.steps = [Step(spec, self.slots) for spec in request["steps"]]
        self.kernel = "+".join(dict.fromkeys(step.operation.kernel for step in self.steps))
        self.tensors = {
            name: slot.empty(device.handle)
            for name, slot in self.slots.items()
            if slot.role in ("input", "in_place")
        }
        # A lone step is called directly, so that its time holds no bookkeeping.
        lone = self.steps[0] if len(self.steps) == 1 else None
        self.names = lone.reads if lone else list(self.tensors)
        self.eager = lone.operation.call if lone else chain(self.steps, self.names)
        self.function = self.eager
        self.arguments = [self.tensors[name] for name in self.names]
        self.results: Any = None
        self.calls = 0

    def call(self, function: Callable[..., Any], arguments: Sequence[torch.Tensor]) -> Any:
        """The results, or the exception by which PyTorch refused these values."""
        try:
            return function(*arguments)
        except RuntimeError as error:
            if len(self.steps) == 1 and self.steps[0].operation.is_refusal(error):
                return error.with_traceback(None)
            raise

    def outputs(self, results: Any) -> dict[str, torch.Tensor]:
        if isinstance(results, RuntimeError):
            return dict(zip(self.steps[0].writes, self.steps[0].operation.refused_outputs()))
        outputs: dict[str, torch.Tensor] = {}
        for step, result in zip(self.steps, [results] if len(self.steps) == 1 else results):
            outputs.update(zip(step.writes, step.operation.outputs(result)))
        return outputs

    def discard_results(self) -> None:
        self.results = None

    def run(self, calls: int) -> None:
        """Each result but the last is dropped at once, so that the next call reuses its memory."""
        call, function, arguments = self.call, self.function, self.arguments
        for _ in range(calls - 1):
            call(function, arguments)
        self.results = call(function, arguments)
        self.calls += calls

    def held_operands(self) -> list[tuple[Operation, list[torch.Tensor]]]:
        """The operations that take no other step's output, each with its operands."""
        steps = (step for step in self.steps if self.tensors.keys() >= set(step.reads))
        return [(step.operation, [self.tensors[name] for name in step.reads]) for step in steps]

    def start(self) -> None:
        self.calls = 0
        for operation, tensors in self.held_operands():
            operation.start(tensors)

    def upload(self) -> None:
        self.discard_results()
        for name, tensor in self.tensors.items():
            self.arena.read(self.slots[name], tensor)
        self.start()

    def download(self) -> None:
        """Inputs go back too, so that the harness sees it if PyTorch has changed one."""
        if isinstance(self.results, RuntimeError):
            print(f"PyTorch raised {summary(self.results)}", file=sys.stderr)
        for operation, tensors in self.held_operands():
            operation.finish(tensors, self.calls)
        self.calls = 0
        outputs = {} if self.results is None else self.outputs(self.results)
        for name, tensor in {**self.tensors, **outputs}.items():
            self.arena.write(self.slots[name], tensor)
