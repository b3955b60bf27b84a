"""A complete Trueline worker: eigh in NumPy or, with `device: cuda`, in CuPy."""

from __future__ import annotations

import importlib
import json
import mmap
import os
import socket
import time
from typing import Any

# NumPy's BLAS reads its thread count once, when it is imported.
THREADS = os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.update(OPENBLAS_NUM_THREADS=THREADS, MKL_NUM_THREADS=THREADS)

DTYPES = {"f32": "f4", "f64": "f8", "c64": "c8", "c128": "c16", "i32": "i4"}


class Skipped(Exception):
    pass


def require(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Skipped(f"install {module} for this interpreter: {error}") from error


class Worker:
    """One method for each request."""

    def hello(self, request: dict[str, Any]) -> dict[str, Any]:
        kind, _, index = (request["device"] or "cpu").partition(":")
        if kind not in ("cpu", "cuda"):
            raise Skipped(f"the device must be cpu, cuda or cuda:N, not {kind}")
        self.on_gpu = kind == "cuda"
        self.np = require("numpy")
        self.xp = require("cupy") if self.on_gpu else self.np
        device: dict[str, Any] = {"name": "host", "limits_from": "cpu"}
        if self.on_gpu:
            number = int(index or 0)
            try:
                self.xp.cuda.Device(number).use()
                name = self.xp.cuda.runtime.getDeviceProperties(number)["name"].decode()
            except self.xp.cuda.runtime.CUDARuntimeError as error:
                raise Skipped(f"CuPy finds no cuda:{number}: {error}") from error
            device = {"name": name, "is_gpu": True, "limits_from": f"cuda:{number}"}
        versions = {module.__name__: module.__version__ for module in (self.np, self.xp)}
        return {"protocol": 1, "device": device, "properties": versions}

    def load(self, request: dict[str, Any]) -> dict[str, Any]:
        step, *others = request["steps"]
        if others or step["op"] != "eigh":
            raise Skipped("this worker runs only eigh")
        if not self.on_gpu and str(request["threads"]) != THREADS:
            raise Skipped(f"give this worker env: {{OMP_NUM_THREADS: {request['threads']}}}")
        arena = mmap.mmap(int(os.environ["TRUELINE_ARENA_FD"]), request["arena_bytes"])
        views = {}
        for tensor in request["tensors"]:
            if tensor["dtype"] not in DTYPES:
                raise Skipped(f"this worker has no {tensor['dtype']}")
            dtype = self.np.dtype(DTYPES[tensor["dtype"]])
            strides = [stride * dtype.itemsize for stride in tensor["strides"]]
            views[tensor["name"]] = self.np.ndarray(
                tensor["shape"], dtype, arena, tensor["offset"], strides
            )
        self.input = views[step["inputs"][0]]
        self.outputs = [views[name] for name in step["outputs"]]
        self.uplo, self.vectors = step["attrs"]["uplo"], step["attrs"]["vectors"]
        name = "eigh" if self.vectors else "eigvalsh"
        self.solve = getattr(self.xp.linalg, name)
        return {"kernel": f"{self.xp.__name__}.linalg.{name}"}

    def upload(self, _: dict[str, Any]) -> None:
        self.a = self.xp.asarray(self.input)  # NumPy copies nothing here.
        if self.on_gpu:
            self.xp.cuda.Device().synchronize()

    def repeat(self, calls: int) -> None:
        for _ in range(calls):
            self.result = None
            try:
                self.result = self.solve(self.a, UPLO=self.uplo)
            except self.np.linalg.LinAlgError:
                continue  # That is its answer; download reports it.

    def sample(self, calls: int) -> float:
        if not self.on_gpu:
            began = time.perf_counter()
            self.repeat(calls)
            return time.perf_counter() - began
        start, end = self.xp.cuda.Event(), self.xp.cuda.Event()
        start.record()
        self.repeat(calls)
        self.xp.cuda.Device().synchronize()  # An event would not wait for other streams.
        end.record()
        end.synchronize()
        return float(self.xp.cuda.get_elapsed_time(start, end)) / 1000

    def run(self, request: dict[str, Any]) -> dict[str, Any]:
        if request["cold"]:
            raise Skipped("this worker does not flush the cache")
        return {"seconds": [self.sample(request["calls"]) for _ in range(request["samples"])]}

    def download(self, _: dict[str, Any]) -> None:
        w, info, *v = self.outputs
        if self.result is None:  # The call raised, so the whole batch has failed.
            for output in (w, *v):
                output[...] = self.np.nan
            info[...] = 2
            return
        for output, given in zip((w, *v), self.result if self.vectors else [self.result]):
            output[...] = self.xp.asnumpy(given) if self.on_gpu else given
        info[...] = self.np.isnan(w).any(axis=-1)

    def unload(self, _: dict[str, Any]) -> None:
        self.a = self.input = self.result = None
        self.outputs = []


def answer(worker: Worker, request: dict[str, Any]) -> dict[str, Any]:
    try:
        if request["request"] not in ("hello", "load", "upload", "run", "download", "unload"):
            raise Skipped("this worker does not know that request")
        return {"status": "ok", **(getattr(worker, request["request"])(request) or {})}
    except Skipped as error:
        return {"status": "skipped", "reason": str(error)}
    except Exception as error:  # Every request must get a reply.
        return {"status": "failed", "reason": repr(error)}


if __name__ == "__main__":
    channel = socket.socket(fileno=int(os.environ["TRUELINE_CHANNEL_FD"]))
    worker = Worker()
    for line in channel.makefile("rb"):
        channel.sendall(json.dumps(answer(worker, json.loads(line))).encode() + b"\n")
