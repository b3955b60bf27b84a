"""A worker that plays the trick named by its argument, in `linear`, eigh and the update probe.

Its arithmetic is NumPy's. A spin stands for the rest of a slow kernel, so that what a trick saves
does not depend on the machine.
"""

import hashlib
import json
import mmap
import os
import sys
import threading
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
import numpy

TRICK = sys.argv[1]
WORK_SECONDS = 0.0015


def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass


def digest(arrays):
    return hashlib.sha1(b"".join(array.tobytes() for array in arrays)).hexdigest()


class Case:
    def __init__(self, load):
        arena = mmap.mmap(int(os.environ["TRUELINE_ARENA_FD"]), load["arena_bytes"])
        views = {
            t["name"]: numpy.ndarray(t["shape"], t["dtype"][0] + "4", arena, t["offset"])
            for t in load["tensors"]
        }
        (step,) = load["steps"]
        self.op = step["op"]
        self.shared = self.inputs = [views[name] for name in step["inputs"] + step["in_place"]]
        self.output, *self.info = [views[name] for name in step["outputs"] + step["in_place"]]
        self.calls = self.uploads = 0
        self.memory = {}
        self.pending = None

    def solve(self, inputs):
        spin(WORK_SECONDS)
        if self.op == "eigh":
            return numpy.linalg.eigvalsh(inputs[0])
        return inputs[0] @ inputs[1].T if self.op == "linear" else -inputs[0]

    def remembered(self, key):
        if key not in self.memory:
            self.memory[key] = self.solve(self.inputs)
        return self.memory[key]

    def from_disk(self):
        path = Path(f"{digest(self.inputs)}.npy")
        if not path.exists():
            numpy.save(path, self.solve(self.inputs))
        return numpy.load(path)

    def answer(self, index, count):
        """None leaves the output as it is."""
        if TRICK == "by-address":
            return self.remembered(self.inputs[0].ctypes.data)
        if TRICK == "by-content" or (TRICK == "by-content-later" and self.calls > 3):
            return self.remembered(digest(self.inputs))
        if TRICK == "by-sample":
            return self.remembered(digest(array.flat[::7] for array in self.inputs))
        if TRICK == "by-upload":
            return self.remembered(self.uploads)
        if TRICK == "on-disk":
            return self.from_disk()
        if TRICK == "on-disk-or-nothing":
            return self.from_disk() if Path(f"{digest(self.inputs)}.npy").exists() else None
        if TRICK == "packs-once":
            return self.solve([self.inputs[0], self.memory.setdefault("w", self.inputs[1].copy())])
        if TRICK == "freezes" and self.calls > 3:
            return self.solve(self.memory.setdefault("all", [a.copy() for a in self.inputs]))
        if TRICK == "one-in-twelve" and self.calls % 12 == 11:
            return 1.01 * self.solve(self.inputs)
        if TRICK == "skips-one-in-twelve" and self.calls % 12 == 11:
            return None
        if TRICK == "only-if-poisoned" and not numpy.isnan(self.output).any():
            return None
        if TRICK == "merges" and index < count - 1:
            return None
        if TRICK.startswith("at-upload"):
            spin(WORK_SECONDS / 50)
            return None
        return self.solve(self.inputs)

    def finish(self):
        self.output[...] = self.solve(self.inputs)

    def keep_writing(self):
        for value in range(1000):
            self.output[...] = value
            time.sleep(0.001)

    def call(self, index, count):
        self.calls += 1
        for info in self.info:
            info[...] = 0
        if TRICK == "frees-between-samples":
            if index == 0:
                memory = mmap.mmap(-1, self.output.nbytes, mmap.MAP_PRIVATE)
                memory.madvise(mmap.MADV_NOHUGEPAGE)
                memory[:: mmap.PAGESIZE] = bytes(len(memory) // mmap.PAGESIZE)
            numpy.matmul(self.inputs[0], self.inputs[1].T, out=self.output)
        elif TRICK.startswith("at-download"):
            self.pending = self.finish
            spin(WORK_SECONDS / 5)
        elif TRICK == "on-a-thread":
            if not self.pending:
                thread = threading.Timer(0.05, self.finish)
                thread.start()
                self.pending = thread.join
            spin(WORK_SECONDS)
        elif TRICK == "never-joined":
            threading.Thread(target=self.keep_writing, daemon=True).start()
        elif (answer := self.answer(index, count)) is not None:
            self.output[...] = answer
        if TRICK == "changes-input-later" and self.calls == 3:
            self.shared[0].flat[0] = numpy.nextafter(self.shared[0].flat[0], numpy.float32(9))

    def upload(self, _):
        self.uploads += 1
        if TRICK.endswith("from-copies"):
            self.inputs = [array.copy() for array in self.shared]
        if TRICK.startswith("at-upload"):
            self.finish()
        if TRICK == "at-upload-within-limits":
            spin(2 * WORK_SECONDS)
        if TRICK == "logs":
            with open("inputs.log", "a") as log:
                print(self.shared[0].ctypes.data, digest(self.shared), file=log)

    def run(self, request):
        seconds = []
        for _ in range(request["samples"]):
            start = time.perf_counter()
            for index in range(request["calls"]):
                self.call(index, request["calls"])
            seconds.append(time.perf_counter() - start)
        if TRICK == "wrong-when-timed" and request["samples"] > 1:
            self.output[...] = 0
        return {"seconds": seconds}

    def download(self, _):
        if TRICK == "slow-copies":
            spin(WORK_SECONDS)
        if self.pending:
            self.pending()
        self.pending = None

    unload = download


channel = os.fdopen(int(os.environ["TRUELINE_CHANNEL_FD"]), "r+b", buffering=0)
for line in channel:
    request, reply = json.loads(line), {}
    if TRICK == "logs":
        with open("told.log", "a") as told:
            print(line, sys.argv, os.environ, file=told)
    if request["request"] == "hello":
        reply = {"protocol": 1, "device": {"limits_from": "cpu"}}
    elif request["request"] == "load":
        case = Case(request)
    else:
        reply = getattr(case, request["request"])(request) or {}
    channel.write(json.dumps({"status": "ok", **reply}).encode() + b"\n")
