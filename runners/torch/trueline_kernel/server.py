"""The requests. A process serves one kernel or, without one, the judge's calls of the reference."""

from __future__ import annotations

import contextlib
import json
import os
import platform
import sys
import warnings
from typing import Any

from trueline_torch.protocol import VERSION, BadInput, Failed, Message, Skipped
from trueline_torch.server import Server

from . import arrays, calls, case
from .arrays import Arena
from .calls import Call
from .case import Case, Host
from .guard import Guard
from .loading import explain, find, split
from .problem import Problem
from .reference import Description, in_double

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
REQUESTS = ("hello", "describe", "load", "upload", "run", "download", "unload")


class KernelServer(Server):
    def __init__(self, arena_fd: int) -> None:
        super().__init__(arena_fd)
        self.kernel = ""
        self.compiles = False
        self.first_threads = 0
        self.descriptions: dict[str, Description] = {}
        self.case: Case | None = None
        self.device: Any = Host()
        self.guard = Guard([arrays, calls, case, sys.modules[__name__]])

    def dispatch(self, request: Message) -> Message:
        name = request["request"]
        if name not in REQUESTS:
            raise Skipped(f"this worker does not know the request '{name}'")
        try:
            reply: Message = getattr(self, name)(request)
        except BadInput as error:
            if self.kernel:
                raise
            raise Skipped(str(error)) from error  # So the judge's process can go on.
        return reply

    def hello(self, request: Message) -> Message:
        self.kernel = request["options"].get("kernel", "")
        self.compiles = request["options"].get("compile", False)
        # Hard inputs overflow on purpose.
        warnings.filterwarnings("ignore", ".* encountered in ", RuntimeWarning)
        return {
            "protocol": VERSION,
            "device": {"limits_from": "cpu"},
            "properties": {"python": platform.python_version()},
        }

    def limit_threads(self, threads: int) -> None:
        """Libraries read these as they are imported, which no user's file has been before."""
        if not self.first_threads:
            self.first_threads = threads
            os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(threads)))

    def description(self, attrs: Message) -> Description:
        key = json.dumps([attrs[name] for name in ("reference", "inputs", "arguments", "backward")])
        key += attrs["flops"]
        if key not in self.descriptions:
            problem = Problem(attrs)
            with self.grad_mode(attrs["backward"]):
                self.descriptions[key] = Description(problem, attrs["flops"])
        return self.descriptions[key]

    def describe(self, request: Message) -> Message:
        self.limit_threads(request["threads"])
        return self.description(request["attrs"]).reply

    @staticmethod
    def grad_mode(backward: bool) -> Any:
        torch = sys.modules.get("torch")
        return torch.set_grad_enabled(backward) if torch else contextlib.nullcontext()

    def find_function(self, attrs: Message) -> tuple[str, Any]:
        if self.kernel in ("", "reference"):
            return os.path.basename(attrs["reference"]), Problem(attrs).reference
        file, name = split(self.kernel)
        return self.kernel, find(file, name or "ModelNew")

    def set_threads(self, call: Call, threads: int) -> None:
        if "torch" in sys.modules:
            sys.modules["torch"].set_num_threads(threads)
        if self.kernel and threads != self.first_threads and not call.inputs[0].device:
            raise Skipped("NumPy fixes its threads as it starts; run each count of threads apart")

    def open_device(self, call: Call) -> Message:
        names = [form.device for form in call.inputs if form.device not in ("", "cpu")]
        if not names:
            self.device = Host()
            return {"limits_from": "cpu"}
        from trueline_torch.devices import open_device

        self.device = open_device(names[0])
        described: Message = self.device.describe()
        return described

    def compile(self, function: Any) -> Any:
        try:
            import torch
        except ImportError as error:
            raise Failed(f"torch.compile needs PyTorch, which {sys.executable} lacks") from error
        if os.environ.get("TORCHDYNAMO_DISABLE") == "1" or os.environ.get("TORCH_COMPILE_DISABLE"):
            raise Failed(
                "it would run eagerly; unset TORCHDYNAMO_DISABLE and TORCH_COMPILE_DISABLE"
            )
        torch.compiler.reset()
        return torch.compile(function, dynamic=False)

    def load(self, request: Message) -> Message:
        step = request["steps"][0]
        if step["op"] not in ("kernel", "kernel_inputs"):
            raise Skipped("a Python kernel runs only the workload kernel")
        self.limit_threads(request["threads"])
        attrs, arena = step["attrs"], Arena(self.arena_fd, request)
        if step["op"] == "kernel_inputs":
            for name, array in self.description(attrs).make_inputs(attrs["seed"]).items():
                arena.write(name, array)
            return {}
        name, function = self.find_function(attrs)
        call = Call.from_text(attrs["call"])
        device = self.open_device(call)
        try:
            function = call.instantiate(function, attrs.get("wide", False))
        except Exception as error:
            raise BadInput(f"making the model raises {explain(error)}") from error
        if self.compiles:
            name, function = f"torch.compile({name})", self.compile(function)
        self.case = Case(attrs, call, function, arena, self.device)
        self.set_threads(call, request["threads"])
        if "torch" in sys.modules:
            sys.modules["torch"].set_grad_enabled(attrs["backward"])
        versions = {m: sys.modules[m].__version__ for m in ("numpy", "torch") if m in sys.modules}
        kernel = f"{name} on {device['name']}" if "name" in device else name
        return {"kernel": kernel, "device": device, "metrics": versions}

    def upload(self, _: Message) -> Message:
        if self.case:
            self.case.upload()
        return {}

    def run(self, request: Message) -> Message:
        if not self.case:  # The inputs were made at `load`.
            return {"seconds": [0.0]}
        if not self.case.is_wide:
            return {"seconds": self.case.run(request)}
        with in_double():
            return {"seconds": self.case.run(request)}

    def download(self, _: Message) -> Message:
        if self.case:
            self.guard.check()
            self.case.download()
        return {}

    def unload(self, _: Message) -> Message:
        self.case = None
        self.device.release_memory()
        return {}
