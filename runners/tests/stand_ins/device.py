"""A worker for the probes, in NumPy, with the traits that its arguments name.

It calls itself emulated, so that no test depends on its speed.
"""

import json
import mmap
import os
import socket
import sys
import time

import numpy

TRAITS = set(sys.argv[1:])
JOULES_FOR_A_CALL = 2
DTYPES = {"f32": "f4", "f64": "f8", "f16": "f2", "i8": "i1", "i32": "i4"}


class Worker:
    calls = 0
    is_hot = False  # The sustained mode has begun.

    def hello(self, _):
        device = {"name": "stand-in", "emulated": True, "is_gpu": "gpu" in TRAITS}
        return {"protocol": 1, "device": device}

    def load(self, request):
        arena = mmap.mmap(int(os.environ["TRUELINE_ARENA_FD"]), request["arena_bytes"])
        self.tensors = {}
        for spec in request["tensors"]:
            dtype = numpy.dtype(DTYPES[spec["dtype"]])
            strides = [stride * dtype.itemsize for stride in spec["strides"]]
            self.tensors[spec["name"]] = numpy.ndarray(
                spec["shape"], dtype, arena, spec["offset"], strides
            )
        self.op = request["steps"][0]["op"]
        return {"kernel": "numpy"}

    def compute(self):
        x, y = self.tensors["x"], self.tensors["y"]
        if self.op == "probe_copy":
            y[:] = x
        else:
            w = self.tensors["w"].astype("f8")
            y[:] = x.astype("f8") @ (w.T if self.op == "linear" else w)
        if "flawed" in TRAITS or ("overheats" in TRAITS and self.is_hot):
            y.flat[-2] += 1

    def run(self, request):
        if "hangs" in TRAITS:
            time.sleep(1000)
        self.compute()
        self.calls += request["calls"] * request["samples"]
        start = time.perf_counter()
        time.sleep(0.002)
        each = (time.perf_counter() - start) / request["samples"]
        if request["calls"] == 1 and request["samples"] > 1 and self.is_hot:
            return {"seconds": [1e-9 * (1 + i) for i in range(request["samples"])]}
        return {"seconds": [each] * request["samples"]}

    def sensors(self, _):
        self.is_hot = True
        if "counter" in TRAITS:
            return {"joules": JOULES_FOR_A_CALL * self.calls, "limit_watts": 300}
        return {"watts": 50} if "gauge" in TRAITS else {"status": "skipped", "reason": "none"}


worker = Worker()
with socket.socket(fileno=int(os.environ["TRUELINE_CHANNEL_FD"])).makefile("rw") as channel:
    for line in channel:
        request = json.loads(line)
        answer = getattr(worker, request["request"], lambda _: {})(request)
        print(json.dumps({"status": "ok", **answer}), file=channel, flush=True)
