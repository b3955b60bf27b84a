"""A case whose steps are timed one by one, and may write and read files."""

from __future__ import annotations

import statistics
import time

from .arena import Arena
from .case import Case, Step
from .devices import Device
from .protocol import Message, Skipped


def is_staged(load: Message) -> bool:
    return any("stage" in step for step in load["steps"])


class StagedCase(Case):
    def __init__(self, request: Message, arena: Arena, device: Device) -> None:
        super().__init__(request, arena, device)
        self.stages = [step["stage"] for step in request["steps"]]
        self.values = dict(self.tensors)

    def time_step(self, step: Step) -> float:
        """Moving tensors between the device and the host is part of no stage."""
        operation, results = step.operation, []
        place = "cpu" if operation.on_host else self.device.handle
        arguments = [self.values[name].to(place) for name in step.reads]
        if operation.on_host:
            start = time.perf_counter()
            results.append(operation.call(*arguments))
            seconds = time.perf_counter() - start
        else:
            seconds = self.device.time(lambda: results.append(operation.call(*arguments)))
        self.values.update(zip(step.writes, operation.outputs(results[0])))
        return seconds

    def time_call(self) -> list[float]:
        self.values = dict(self.tensors)
        return [self.time_step(step) for step in self.steps]

    def run_stages(self, request: Message) -> Message:
        if request.get("cold"):
            raise Skipped("a case in stages has only hot runs")
        calls = request["calls"]
        samples = [
            [sum(times) for times in zip(*(self.time_call() for _ in range(calls)))]
            for _ in range(request["samples"])
        ]
        metrics = {
            f"{stage}_seconds": statistics.median(times) / calls
            for stage, times in zip(self.stages, zip(*samples))
        }
        return {"seconds": [sum(sample) for sample in samples], "metrics": metrics}

    def download(self) -> None:
        for name, tensor in self.values.items():
            self.arena.write(self.slots[name], tensor)
