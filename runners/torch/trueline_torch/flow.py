"""Nested steps as the Python function that a user of PyTorch would have written."""

from __future__ import annotations

from typing import Any, Callable, Iterator, Sequence

import torch

from .arena import Slot
from .case import Step
from .operations.base import require
from .protocol import Message, Skipped


def all_steps(steps: Sequence[Message]) -> Iterator[Message]:
    """Those within blocks too."""
    for step in steps:
        yield step
        for block in step.get("blocks", ()):
            yield from all_steps(block["steps"])


class Writer:
    """Writes straight-line source, so that a call's time holds no interpreter of ours. Only names
    made here go into it. With `functional`, control flow is torch.cond and torch.while_loop."""

    def __init__(self, slots: dict[str, Slot], steps: Sequence[Step], functional: bool) -> None:
        self.slots = slots
        self.variables = {name: f"t{index}" for index, name in enumerate(slots)}
        self.steps = iter(steps)
        self.functional = functional
        self.scope: dict[str, Any] = {"Tensor": torch.Tensor}
        self.lines: list[str] = []
        self.depth = 0

    def line(self, text: str) -> None:
        self.lines.append("    " * self.depth + text)

    def bind(self, value: Any) -> str:
        name = f"f{len(self.scope)}"
        self.scope[name] = value
        return name

    def listed(self, names: Sequence[str]) -> str:
        return "".join(f"{self.variables[name]}, " for name in names)

    def assign(self, names: Sequence[str], values: str) -> None:
        """`values` is a sequence. State must outlast the call, so it is written in place."""
        is_state = [self.slots[name].role == "in_place" for name in names]
        if not any(is_state):
            self.line(f"{self.listed(names)}= {values}" if names else values)
            return
        self.line(f"values = {values}")
        for index, name in enumerate(names):
            form = "{}.copy_(values[{}])" if is_state[index] else "{} = values[{}]"
            self.line(form.format(self.variables[name], index))

    def operation(self) -> None:
        step = next(self.steps)
        call = f"{self.bind(step.operation.call)}({self.listed(step.reads)})"
        outputs = self.bind(step.operation.outputs)
        if not step.writes:
            self.line(call)
        elif len(step.writes) > 1 or self.slots[step.writes[0]].role == "in_place":
            self.assign(step.writes, f"{outputs}({call})")
        else:
            result = self.variables[step.writes[0]]
            self.line(f"{result} = {call}")
            self.line(f"if not isinstance({result}, Tensor): {result}, = {outputs}({result})")

    def block(self, heading: str, block: Message, finish: Callable[[], None]) -> None:
        self.line(heading)
        self.depth += 1
        self.write(block["steps"])
        finish()
        self.depth -= 1

    def hand_over(self, block: Message, names: Sequence[str]) -> None:
        if block["results"] == names:
            self.line("pass")
        else:
            self.assign(names, f"({self.listed(block['results'])})")

    def function(self, block: Message, names: Sequence[str], result: str) -> str:
        name = self.bind(None)
        self.block(
            f"def {name}({self.listed(names)}):", block, lambda: self.line(f"return {result}")
        )
        return name

    def cond(self, step: Message) -> None:
        predicate, outputs = self.variables[step["inputs"][0]], step["outputs"]
        if_true, if_false = step["blocks"]
        if self.functional:
            cond = self.bind(require("cond", since="2.2"))
            names = [self.function(b, [], f"({self.listed(b['results'])})") for b in step["blocks"]]
            self.assign(outputs, f"{cond}({predicate}, {', '.join(names)}, ())")
        else:
            self.block(f"if {predicate}:", if_true, lambda: self.hand_over(if_true, outputs))
            self.block("else:", if_false, lambda: self.hand_over(if_false, outputs))

    def while_loop(self, step: Message) -> None:
        (test, body), carried = step["blocks"], step["in_place"]
        predicate = self.variables[test["results"][0]]
        if self.functional:
            loop = self.bind(require("while_loop", since="2.5"))
            first = self.function(test, carried, predicate)
            second = self.function(body, carried, f"({self.listed(body['results'])})")
            self.assign(carried, f"{loop}({first}, {second}, ({self.listed(carried)}))")
            return

        def turn() -> None:
            self.line(f"if not {predicate}: break")
            self.write(body["steps"])
            self.hand_over(body, carried)

        self.block("while True:", test, turn)

    def write(self, steps: Sequence[Message]) -> None:
        for step in steps:
            if "blocks" not in step:
                self.operation()
            elif step["op"] == "cond":
                self.cond(step)
            elif step["op"] == "while_loop":
                self.while_loop(step)
            else:
                raise Skipped(f"the PyTorch worker has no operation '{step['op']}' with blocks")

    def whole(
        self, steps: Sequence[Message], names: Sequence[str], results: Sequence[str]
    ) -> Callable[..., Any]:
        name = self.function({"steps": steps}, names, f"({self.listed(results)})")
        exec(compile("\n".join(self.lines), "<steps>", "exec"), self.scope)
        function: Callable[..., Any] = self.scope[name]
        return function
