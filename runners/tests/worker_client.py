"""The harness's side of the worker protocol, for tests that look at single replies."""

import functools
import json
import math
import mmap
import os
import socket
import struct
import subprocess
import sys

import pytest

PYTHON = os.environ.get("TRUELINE_PYTHON") or sys.executable
FORMATS = {"f32": "f", "f64": "d", "i32": "i"}
SLOT_BYTES = 4096


@functools.lru_cache
def has_module(name):
    check = f"import importlib.util as u, sys; sys.exit(not u.find_spec({name!r}).origin)"
    return subprocess.run([PYTHON, "-c", check], capture_output=True, check=False).returncode == 0


def needs(module):
    if not has_module(module):
        pytest.skip(f"{PYTHON} has no {module}; set TRUELINE_PYTHON to an interpreter that does")


def tensor(name, role, shape, dtype="f64", strides=None):
    strides = strides or [math.prod(shape[dim + 1 :]) for dim in range(len(shape))]
    return {"name": name, "role": role, "dtype": dtype, "shape": shape, "strides": strides}


def step(op, inputs, outputs, in_place=(), **attrs):
    return {"op": op, "attrs": attrs, "inputs": inputs, "outputs": outputs, "in_place": in_place}


class Client:
    def __init__(self, command, **env):
        self.channel, theirs = socket.socketpair()
        self.channel.settimeout(300)
        arena = os.memfd_create("arena")
        os.ftruncate(arena, 8 * SLOT_BYTES)
        self.arena = mmap.mmap(arena, 0)
        env.update(TRUELINE_CHANNEL_FD=str(theirs.fileno()), TRUELINE_ARENA_FD=str(arena))
        self.process = subprocess.Popen(
            command, env={**os.environ, **env}, pass_fds=[theirs.fileno(), arena]
        )
        theirs.close()
        os.close(arena)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.channel.close()
        assert self.process.wait(60) == 0

    def ask(self, request, **keys):
        self.channel.sendall(json.dumps({"request": request, **keys}).encode() + b"\n")
        with self.channel.makefile("rb") as replies:
            return json.loads(replies.readline())

    def ok(self, request, **keys):
        reply = self.ask(request, **keys)
        assert reply["status"] == "ok", reply
        return reply

    def hello(self, device=None, **options):
        return self.ask("hello", protocol=1, device=device, options=options)

    def load(self, tensors, steps, threads=1):
        self.arena[:] = b"\xff" * len(self.arena)
        placed = [{**each, "offset": i * SLOT_BYTES} for i, each in enumerate(tensors)]
        self.tensors = {each["name"]: each for each in placed}
        return self.ask(
            "load", threads=threads, arena_bytes=len(self.arena), tensors=placed, steps=steps
        )

    def load_eigh(self, batch, n, dtype="f64", vectors=True, uplo="L", threads=1):
        outputs = [tensor("w", "output", [batch, n], dtype)]
        outputs.append(tensor("info", "output", [batch], "i32"))
        if vectors:
            outputs.append(tensor("v", "output", [batch, n, n], dtype, [n * n, 1, n]))
        names = [each["name"] for each in outputs]
        return self.load(
            [tensor("a", "input", [batch, n, n], dtype), *outputs],
            [step("eigh", ["a"], names, uplo=uplo, vectors=vectors)],
            threads,
        )

    def layout(self, name):
        spec = self.tensors[name]
        return f"{math.prod(spec['shape'])}{FORMATS[spec['dtype']]}", self.arena, spec["offset"]

    def read(self, name):
        """The elements in the order in which they lie in memory."""
        return list(struct.unpack_from(*self.layout(name)))

    def write(self, name, elements):
        struct.pack_into(*self.layout(name), *elements)

    def execute(self, calls=1, **values):
        """Uploads, runs and downloads. Returns the upload's reply."""
        for name, elements in values.items():
            self.write(name, elements)
        reply = self.ok("upload")
        self.ok("run", calls=calls, samples=1, cold=False)
        self.ok("download")
        return reply
