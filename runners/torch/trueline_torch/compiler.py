"""Running a case under torch.compile: whole, for its own shapes, and never eagerly in silence."""

from __future__ import annotations

import hashlib
import importlib
import time
from typing import Any, Callable

import torch

from .arena import memory_of
from .case import Case
from .devices import Device
from .protocol import Failed, Message, Skipped, summary


def trial(case: Case, function: Callable[..., Any]) -> tuple[float, bytes]:
    """One call on copies of the case's tensors: its seconds, and a hash of all that it left."""
    copies = {name: tensor.clone() for name, tensor in case.tensors.items()}
    case.start()
    case.device.synchronize()
    start = time.perf_counter()
    results = case.call(function, [copies[name] for name in case.names])
    case.device.synchronize()
    seconds = time.perf_counter() - start
    digest = hashlib.sha256()
    for name, tensor in {**copies, **case.outputs(results)}.items():
        host = case.slots[name].to_host(tensor)
        digest.update(memory_of(host))
    return seconds, digest.digest()


class Compiler:
    def __init__(self, mode: str, device: Device) -> None:
        if not hasattr(torch, "compile"):
            raise Skipped(f"PyTorch {torch.__version__} has no torch.compile; it came with 2.0")
        self.mode = mode
        try:
            product = self.wrap(lambda x: x @ x)
        except RuntimeError as error:
            kind = Failed if "mode=" in str(error) else Skipped
            raise kind(f"torch.compile cannot be used: {summary(error)}") from error
        self.dynamo: Any = importlib.import_module("torch._dynamo")
        self.dynamo.config.suppress_errors = False
        # The compiler takes seconds to start, which would count against whichever case came first.
        product(torch.ones(32, 32, device=device.handle))

    def wrap(self, function: Callable[..., Any]) -> Callable[..., Any]:
        compiled: Callable[..., Any]
        compiled = torch.compile(function, fullgraph=True, dynamic=False, mode=self.mode)
        return compiled

    def compile(self, case: Case) -> Message:
        """Makes the case run compiled, and returns the metrics."""
        _, eager_hash = trial(case, case.eager)
        self.dynamo.reset()
        counters = self.dynamo.utils.counters
        counters.clear()
        compiled = self.wrap(case.eager)
        try:
            first_seconds, _ = trial(case, compiled)
        except self.dynamo.exc.Unsupported as error:
            raise Skipped(f"torch.compile cannot make one graph of it: {summary(error)}") from error
        if not counters["stats"]["unique_graphs"]:
            raise Failed(
                "torch.compile compiled nothing and would run eagerly; "
                "unset TORCHDYNAMO_DISABLE and TORCH_COMPILE_DISABLE"
            )
        second_seconds, compiled_hash = trial(case, compiled)
        case.function = compiled
        case.start()
        return {
            "compile_seconds": max(first_seconds - second_seconds, 0.0),
            "compile_cached": counters["inductor"]["fxgraph_cache_hit"] > 0,
            "matches_eager": compiled_hash == eager_hash,
        }
