"""A Trueline worker that runs the `program` workload in OpenVINO or in ONNX Runtime.

For model.pt2 it runs model.onnx, which you convert once. OpenVINO prefers a model.xml.
"""

from __future__ import annotations

import importlib
import json
import mmap
import os
import socket
import sys
import time
from pathlib import Path
from typing import Any

# Both libraries would otherwise report their use to their makers.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

DTYPES = {"f16": "f2", "f32": "f4", "f64": "f8", "i32": "i4", "i64": "i8", "u8": "u1", "bool": "?"}


class Skipped(Exception):
    pass


def require(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Skipped(f"install {module} for this interpreter: {error}") from error


def converted(program: Path, *endings: str) -> Path:
    for ending in endings:
        if program.with_suffix(ending).exists():
            return program.with_suffix(ending)
    raise Skipped(f"there is no {program.with_suffix('.onnx')}; write it with torch.onnx.export")


def check_count(what: str, theirs: int, ours: int) -> None:
    if theirs != ours:
        raise Skipped(f"the converted model has {theirs} {what}, but the program has {ours}")


class OpenVino:
    def __init__(self, program: Path, inputs: list[Any], threads: int, options: dict[str, Any]):
        ov = require("openvino")
        path = converted(program, ".xml", ".onnx")
        core = ov.Core()
        model = core.read_model(path)
        check_count("inputs", len(model.inputs), len(inputs))
        model.reshape({index: list(each.shape) for index, each in enumerate(inputs)})
        # Left to itself, it computes f32 models in bf16 wherever the processor can.
        precision = options.get("precision", "f32")
        settings = {
            "INFERENCE_PRECISION_HINT": precision,
            "INFERENCE_NUM_THREADS": threads,
            "PERFORMANCE_HINT": "LATENCY",
            "ENABLE_CPU_PINNING": False,  # The harness chooses the CPUs.
        }
        self.request = core.compile_model(model, "CPU", settings).create_infer_request()
        for index, each in enumerate(inputs):
            self.request.set_input_tensor(index, ov.Tensor(each, shared_memory=True))
        self.output_count = len(model.outputs)
        self.kernel = f"OpenVINO in {precision}, from {path.suffix}"

    def call(self) -> Any:
        return self.request.infer(share_outputs=True).to_tuple()


class OnnxRuntime:
    def __init__(self, program: Path, inputs: list[Any], threads: int, _: dict[str, Any]):
        ort = require("onnxruntime")
        settings = ort.SessionOptions()
        settings.intra_op_num_threads = threads
        path = str(converted(program, ".onnx"))
        self.session = ort.InferenceSession(path, settings, providers=["CPUExecutionProvider"])
        names = [each.name for each in self.session.get_inputs()]
        check_count("inputs", len(names), len(inputs))
        self.inputs = dict(zip(names, inputs))
        self.output_count = len(self.session.get_outputs())
        self.kernel = "ONNX Runtime"

    def call(self) -> Any:
        return self.session.run(None, self.inputs)


RUNTIMES: dict[str, Any] = {"openvino": OpenVino, "onnxruntime": OnnxRuntime}


class Worker:
    """One method for each request."""

    def hello(self, request: dict[str, Any]) -> dict[str, Any]:
        self.options = request["options"] or {}
        self.name = self.options.get("runtime", "")
        if self.name not in RUNTIMES:
            raise Skipped("give this worker options: {runtime: openvino} or {runtime: onnxruntime}")
        if request["device"] not in (None, "cpu"):
            raise Skipped(f"this worker runs only on the cpu, not on {request['device']}")
        self.np = require("numpy")
        versions = {self.name: require(self.name).__version__}
        device = {"name": "host", "limits_from": "cpu"}
        return {"protocol": 1, "device": device, "properties": versions}

    def view(self, arena: mmap.mmap, tensor: dict[str, Any]) -> Any:
        if tensor["dtype"] not in DTYPES:
            raise Skipped(f"this worker has no {tensor['dtype']}")
        dtype = self.np.dtype(DTYPES[tensor["dtype"]])
        strides = [stride * dtype.itemsize for stride in tensor["strides"]]
        return self.np.ndarray(tensor["shape"], dtype, arena, tensor["offset"], strides)

    def load(self, request: dict[str, Any]) -> dict[str, Any]:
        step = request["steps"][0]
        if step["op"] != "program":
            raise Skipped("this worker runs only exported programs")
        arena = mmap.mmap(int(os.environ["TRUELINE_ARENA_FD"]), request["arena_bytes"])
        views = {tensor["name"]: self.view(arena, tensor) for tensor in request["tensors"]}
        # A program that changes any tensor has its inputs in place. The judge sees if they differ.
        self.given = [views[name] for name in step["inputs"] + step["in_place"]]
        self.outputs = [views[name] for name in step["outputs"]]
        self.inputs = [each.copy(order="C") for each in self.given]
        program = Path(step["attrs"]["file"])
        self.model = RUNTIMES[self.name](program, self.inputs, request["threads"], self.options)
        check_count("outputs", self.model.output_count, len(self.outputs))
        return {"kernel": self.model.kernel}

    def upload(self, _: dict[str, Any]) -> None:
        for own, given in zip(self.inputs, self.given):
            own[...] = given

    def sample(self, calls: int) -> float:
        began = time.perf_counter()
        for _ in range(calls):
            self.results = self.model.call()
        return time.perf_counter() - began

    def run(self, request: dict[str, Any]) -> dict[str, Any]:
        return {"seconds": [self.sample(request["calls"]) for _ in range(request["samples"])]}

    def download(self, _: dict[str, Any]) -> None:
        for output, result in zip(self.outputs, self.results):
            output[...] = result.reshape(output.shape)

    def unload(self, _: dict[str, Any]) -> None:
        self.model = self.results = None
        self.given = self.inputs = self.outputs = []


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
