"""A case with control flow or temporaries, or one that asks to be captured in a graph."""

from __future__ import annotations

import contextlib
import importlib
import time
from typing import Any, Callable, Sequence

import torch

from .arena import Arena
from .case import Case
from .devices import Device
from .flow import Writer, all_steps
from .protocol import Message, Skipped, summary

CONTROLS = ("python", "functional")
NO_GRAPH = "eager, having no graphs here"


def is_nested(load: Message) -> bool:
    return any("blocks" in step for step in load["steps"]) or any(
        tensor["role"] == "temporary" for tensor in load["tensors"]
    )


def control_flow_modes() -> Any:
    try:
        return importlib.import_module("torch._higher_order_ops.cudagraph_conditional_nodes")
    except ImportError as error:
        raise Skipped(f"PyTorch {torch.__version__} cannot capture torch.cond") from error


def captures_loops() -> bool:
    return any("while" in name for name in dir(control_flow_modes()))


def is_program_graph(load: Message) -> bool:
    steps = load["steps"]
    return len(steps) == 1 and steps[0]["op"] == "program" and steps[0]["attrs"]["mode"] == "graph"


class UncapturedProgram(Case):
    """A .pt2 in `mode: graph`, which only the compiler would make a graph of."""

    def __init__(self, request: Message, arena: Arena, device: Device) -> None:
        if request["steps"][0]["attrs"]["stance"] == "fail_on_break":
            raise Skipped("PyTorch makes a graph of a program only with `compile: true`")
        super().__init__(request, arena, device)
        self.kernel = f"{NO_GRAPH}: {self.kernel}"

    def prepare(self) -> Message:
        return {"graph": "none", "captures": 0}


class NestedCase(Case):
    def __init__(
        self, request: Message, arena: Arena, device: Device, control: str, compiled: bool
    ) -> None:
        steps, stance = request["steps"], None
        if len(steps) == 1 and steps[0]["op"] == "graph":
            steps, stance = steps[0]["blocks"][0]["steps"], steps[0]["attrs"]["stance"]
        leaves = [step for step in all_steps(steps) if "blocks" not in step]
        super().__init__({**request, "steps": leaves}, arena, device)

        flow = list(dict.fromkeys(step["op"] for step in all_steps(steps) if "blocks" in step))
        self.has_flow, self.is_prepared = bool(flow), compiled
        self.wants_graph = stance is not None and not compiled
        self.captures = self.wants_graph and device.handle.type == "cuda"
        if self.wants_graph and not self.captures and stance == "fail_on_break":
            raise Skipped("PyTorch captures graphs only on CUDA, or with `compile: true`")
        # The attempt would wait for the stream, which spoils the capture and the allocator's state.
        if self.captures and "while_loop" in flow and not captures_loops():
            raise Skipped(f"PyTorch {torch.__version__} cannot capture torch.while_loop")
        self.functional = self.has_flow and (control == "functional" or compiled or self.captures)
        self.name_kernel(flow)

        self.names = list(self.tensors)
        self.arguments = list(self.tensors.values())
        self.returned = [name for name, slot in self.slots.items() if slot.role == "output"]
        writer = Writer(self.slots, self.steps, self.functional)
        self.function = self.eager = writer.whole(steps, self.names, self.returned)

    def name_kernel(self, flow: Sequence[str]) -> None:
        statements = {"cond": "Python if", "while_loop": "Python while"}
        names = [f"torch.{op}" if self.functional else statements.get(op, op) for op in flow]
        self.kernel = "+".join(filter(None, [self.kernel, *names]))
        if self.captures:
            self.kernel = f"CUDA graph({self.kernel})"
        elif self.wants_graph:
            self.kernel = f"{NO_GRAPH}: {self.kernel}"

    def call(self, function: Callable[..., Any], arguments: Sequence[torch.Tensor]) -> Any:
        return function(*arguments)

    def outputs(self, results: Any) -> dict[str, torch.Tensor]:
        return dict(zip(self.returned, results))

    def capture(self) -> Message:
        modes = control_flow_modes() if self.has_flow else None
        warming = modes.ControlFlowOpWarmupDispatchMode if modes else contextlib.nullcontext
        capturing = (
            modes.CUDAGraphCaptureControlFlowOpDispatchMode if modes else contextlib.nullcontext
        )
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        self.device.synchronize()
        with torch.cuda.stream(stream), warming():
            self.eager(*self.arguments)
        self.device.synchronize()
        start = time.perf_counter()
        # If the capture fails, torch.cuda.graph leaves its stream current.
        with torch.cuda.stream(stream), torch.cuda.graph(graph, stream=stream), capturing():
            results = self.eager(*self.arguments)
        seconds = time.perf_counter() - start

        def replay(*_: torch.Tensor) -> Any:
            graph.replay()
            return results

        self.function = replay
        return {"graph": "CUDA graph", "captures": 1, "capture_seconds": seconds, "graph_breaks": 0}

    def trace(self) -> Message:
        """torch.cond and torch.while_loop compile their blocks in the first call."""
        importlib.import_module("torch._dynamo").reset()
        start = time.perf_counter()
        self.eager(*self.arguments)
        return {"first_call_seconds": time.perf_counter() - start}

    def prepare(self) -> Message:
        """Does, once and after an upload, what must not count as a call. Gives the metrics."""
        if self.is_prepared:
            return {}
        self.is_prepared = True
        metrics: Message = {"graph": "none", "captures": 0} if self.wants_graph else {}
        try:
            metrics.update(self.trace() if self.functional else {})
            metrics.update(self.capture() if self.captures else {})
        except RuntimeError as error:
            raise Skipped(f"PyTorch cannot run it as {self.kernel}: {summary(error)}") from error
        self.upload()
        return metrics
