"""Finding a PyTorch device, describing it and timing work on it."""

from __future__ import annotations

import platform
import re
import time
from pathlib import Path
from typing import Any, Callable

import torch

from .protocol import Failed, Message, Skipped, summary

# The kinds of device that `auto` tries, in order. Any other can be named.
ACCELERATORS = ("cuda", "xpu", "mps")

# Enough for the last-level caches that PyTorch does not report, such as AMD's Infinity Cache.
LEAST_FLUSH_BYTES = 256 << 20

# Seconds that a wait for an idle device may take.
IDLE_WAIT = 1e-4


def host_name() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    found = cpuinfo.exists() and re.search(r"model name\s*: (.+)", cpuinfo.read_text())
    return found.group(1) if found else f"{platform.machine()} CPU"


class Device:
    """The host."""

    timer = "host clock"

    def __init__(self, handle: torch.device) -> None:
        self.handle = handle

    def describe(self) -> Message:
        return {"id": "cpu", "name": host_name(), "limits_from": "cpu"}

    def synchronize(self) -> None:
        pass

    def release_memory(self) -> None:
        pass

    def flush_cache(self) -> None:
        raise Skipped("cold samples are taken only on GPUs")

    def time(self, work: Callable[[], None]) -> float:
        self.synchronize()
        start = time.perf_counter()
        work()
        self.synchronize()
        return time.perf_counter() - start


class Accelerator(Device):
    """A device whose `module`, such as torch.cuda, queues work."""

    def __init__(self, handle: torch.device, module: Any) -> None:
        super().__init__(handle)
        self.module = module
        self.index = handle.index or 0
        if hasattr(module, "set_device"):
            module.set_device(self.index)
        self.synchronize()  # A GPU that admits no further process says so now.
        query = getattr(module, "get_device_properties", None)
        self.properties = query(self.index) if query else None
        self.events = self.make_events()
        if self.events:
            self.timer = "device events"
        self.flush_buffer: torch.Tensor | None = None

    def make_events(self) -> tuple[Any, Any] | None:
        """None where events cannot be timed, as on xpu before PyTorch 2.6."""
        try:
            start, end = (self.module.Event(enable_timing=True) for _ in range(2))
            start.record()
            end.record()
            self.synchronize()
            start.elapsed_time(end)
        except (AttributeError, RuntimeError):
            return None
        return start, end

    def describe(self) -> Message:
        kind = self.handle.type
        device = {
            "id": f"{kind}:{self.index}",
            "name": getattr(self.properties, "name", kind),
            "is_gpu": True,
            "memory": getattr(self.properties, "total_memory", 0),
        }
        # PyTorch calls AMD's devices cuda too.
        cuda = "hip" if getattr(torch.version, "hip", None) else "cuda"
        backend = {"cuda": cuda, "xpu": "level-zero"}.get(kind)
        return {**device, "limits_from": f"{backend}:{self.index}"} if backend else device

    def synchronize(self) -> None:
        self.module.synchronize()

    def release_memory(self) -> None:
        """Other back ends' workers share the device."""
        self.flush_buffer = None
        if hasattr(self.module, "empty_cache"):
            self.module.empty_cache()

    def flush_cache(self) -> None:
        if self.flush_buffer is None:
            size = max(2 * getattr(self.properties, "L2_cache_size", 0), LEAST_FLUSH_BYTES)
            self.flush_buffer = torch.empty(size, dtype=torch.uint8, device=self.handle)
        self.flush_buffer.zero_()

    def time(self, work: Callable[[], None]) -> float:
        if self.events is None:
            return super().time(work)
        start, end = self.events
        start.record()
        work()
        end.record()
        # The events see only the current stream, so a wait for any other is added.
        end.synchronize()
        ended = time.perf_counter()
        self.synchronize()
        waited = time.perf_counter() - ended
        return float(start.elapsed_time(end)) / 1000 + (waited if waited > IDLE_WAIT else 0)


def device_count(kind: str) -> int:
    module = getattr(torch, kind, None)
    if module is None or not hasattr(module, "is_available") or not module.is_available():
        return 0
    return int(module.device_count()) if hasattr(module, "device_count") else 1


def device_names() -> list[str]:
    found = [f"{kind}:{index}" for kind in ACCELERATORS for index in range(device_count(kind))]
    return [*found, "cpu"]


def open_device(name: str) -> Device:
    wanted = device_names()[0] if name.lower() == "auto" else name.lower()
    try:
        handle = torch.device(wanted)
    except RuntimeError as error:
        raise Skipped(
            f"PyTorch {torch.__version__} knows no device '{name}'; "
            f"use auto or one of {', '.join(device_names())}"
        ) from error
    if handle.type == "cpu":
        return Device(handle)
    # torch.device keeps its index in eight bits, so cuda:256 would be cuda:0.
    index = int(wanted.partition(":")[2] or 0)
    if index >= device_count(handle.type):
        raise Skipped(
            f"PyTorch {torch.__version__} finds no device '{name}', only "
            f"{', '.join(device_names())}; it needs the device, its driver and a build for it"
        )
    try:
        device = Accelerator(handle, getattr(torch, handle.type))
        torch.ones(1, device=handle).cpu()
    except RuntimeError as error:
        raise Failed(f"PyTorch cannot use '{name}': {summary(error)}") from error
    return device
