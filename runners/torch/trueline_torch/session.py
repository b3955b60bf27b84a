"""One worker's device and settings, and the case that it has loaded."""

from __future__ import annotations

import ctypes
import gc

import torch

from . import handicaps
from .arena import Arena
from .build_info import build_properties
from .case import Case
from .compiler import Compiler
from .devices import Device, device_names, open_device
from .nested import CONTROLS, NestedCase, UncapturedProgram, is_nested, is_program_graph
from .operations.base import Operation
from .protocol import Failed, Message, Skipped
from .staged import StagedCase, is_staged

OPTIONS = ("compile", "compile_mode", "control")
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # As in malloc.h.


def compiler_for(options: Message, device: Device) -> Compiler | None:
    for name in options:
        if name not in OPTIONS:
            raise Failed(f"torch has no option '{name}'; it has {', '.join(OPTIONS)}")
    if options.get("compile"):
        return Compiler(options.get("compile_mode", "default"), device)
    if "compile_mode" in options:
        raise Failed("compile_mode has no effect without `compile: true`")
    return None


def call_glibc(name: str, *arguments: int) -> None:
    """Other C libraries lack these functions, and do without."""
    function = getattr(ctypes.CDLL(None), name, None)
    if function:
        function(*arguments)


def keep_freed_memory() -> None:
    """Otherwise each sample pays page faults for its outputs, which a loop of calls would not."""
    call_glibc("mallopt", M_MMAP_MAX, 0)
    call_glibc("mallopt", M_TRIM_THRESHOLD, -1)


class Session:
    def __init__(self, hello: Message, arena_fd: int) -> None:
        keep_freed_memory()
        self.arena_fd = arena_fd
        self.device = open_device(hello.get("device") or "cpu")
        self.compiler = compiler_for(hello.get("options") or {}, self.device)
        self.control = (hello.get("options") or {}).get("control", CONTROLS[0])
        if self.control not in CONTROLS:
            raise Failed(f"torch's option control is {' or '.join(CONTROLS)}, not '{self.control}'")
        self.case: Case | None = None
        self.build = build_properties()
        self.is_on_host = self.device.handle.type == "cpu"
        # Compiled code has no autograd overhead left, and early compilers refuse inference mode.
        inference = self.compiler is None and hasattr(torch, "inference_mode")
        self.grad_mode = torch.inference_mode if inference else torch.no_grad

    def describe(self) -> Message:
        properties = {**self.build, "timer": self.device.timer}
        handicap = self.is_on_host and handicaps.of_process(self.build)
        if handicap:
            properties["caution"] = handicap
        if self.compiler:
            properties["compile_mode"] = self.compiler.mode
        return {
            "device": self.device.describe(),
            "devices": device_names(),
            "properties": properties,
        }

    def handle(self, request: Message) -> Message:
        name = request["request"]
        if name not in ("load", "upload", "run", "download", "unload"):
            raise Skipped(f"this worker does not know the request '{name}'")
        with self.grad_mode():
            reply: Message = getattr(self, name)(request)
        return reply

    def loaded(self) -> Case:
        if self.case is None:
            raise Failed("no case is loaded")
        return self.case

    def load(self, request: Message) -> Message:
        self.unload(request)
        torch.set_num_threads(request["threads"])
        if self.compiler and is_staged(request):
            raise Skipped("torch.compile is not applied to a case in stages")
        Operation.compiled = self.compiler is not None
        arena = Arena(self.arena_fd, request["arena_bytes"])
        if is_nested(request):
            compiled = self.compiler is not None
            self.case = NestedCase(request, arena, self.device, self.control, compiled)
        elif is_program_graph(request) and not self.compiler:
            self.case = UncapturedProgram(request, arena, self.device)
        else:
            self.case = (StagedCase if is_staged(request) else Case)(request, arena, self.device)
        kernel = self.case.kernel
        reply: Message = {"kernel": f"torch.compile({kernel})" if self.compiler else kernel}
        handicap = self.is_on_host and handicaps.of_case(self.build, request)
        return {**reply, "metrics": {"handicap": handicap}} if handicap else reply

    def upload(self, _: Message) -> Message:
        case = self.loaded()
        case.upload()
        # Compiling needs real inputs, and must not count in the harness's clock around a run.
        if self.compiler and case.function is case.eager:
            return {"metrics": self.compiler.compile(case)}
        return (
            {"metrics": case.prepare()} if isinstance(case, (NestedCase, UncapturedProgram)) else {}
        )

    def run(self, request: Message) -> Message:
        case, calls, cold = self.loaded(), request["calls"], request.get("cold", False)
        if isinstance(case, StagedCase):
            return case.run_stages(request)
        seconds = []
        gc.disable()
        try:
            for _ in range(request["samples"]):
                case.discard_results()
                if cold:
                    self.device.flush_cache()
                seconds.append(self.device.time(lambda: case.run(calls)))
        finally:
            gc.enable()
        return {"seconds": seconds}

    def download(self, _: Message) -> Message:
        self.loaded().download()
        return {}

    def unload(self, _: Message) -> Message:
        self.case = None
        self.device.release_memory()
        # What this case freed must not count in the next one's peak.
        call_glibc("malloc_trim", 0)
        return {}
