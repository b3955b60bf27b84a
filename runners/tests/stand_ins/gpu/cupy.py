"""A stand-in for the part of CuPy that the NumPy worker uses. It computes with NumPy, but keeps
CuPy's rules: arrays do not mix with the host's, and an event has no time until it is waited for."""

import time
from types import SimpleNamespace

import numpy

__version__ = "stand-in"
DEVICES = 2


class CUDARuntimeError(RuntimeError):
    pass


class DeviceArray:
    def __init__(self, contents):
        self.contents = contents

    def __array__(self, *_, **__):
        raise TypeError("a device array does not convert by itself")


class Device:
    def __init__(self, device=0):
        self.id = device

    def use(self):
        if self.id >= DEVICES:
            raise CUDARuntimeError("cudaErrorInvalidDevice")

    def synchronize(self):
        pass


class Event:
    done = False

    def record(self):
        self.milliseconds = time.perf_counter() * 1000

    def synchronize(self):
        self.done = True


def get_elapsed_time(start_event, end_event):
    if not end_event.done:
        raise CUDARuntimeError("cudaErrorNotReady")
    return end_event.milliseconds - start_event.milliseconds


def asarray(a):
    return DeviceArray(numpy.array(a))


def asnumpy(a):
    return a.contents.copy()


linalg = SimpleNamespace(
    eigh=lambda a, UPLO="L": tuple(map(DeviceArray, numpy.linalg.eigh(a.contents, UPLO))),
    eigvalsh=lambda a, UPLO="L": DeviceArray(numpy.linalg.eigvalsh(a.contents, UPLO)),
)
cuda = SimpleNamespace(
    Device=Device,
    Event=Event,
    get_elapsed_time=get_elapsed_time,
    runtime=SimpleNamespace(
        CUDARuntimeError=CUDARuntimeError,
        getDeviceProperties=lambda device: {"name": b"Stand-in GPU %d" % device},
    ),
)
