"""The PyTorch worker in the folder argv[1], with operations and a GPU that only tests have."""

import gc
import importlib
import sys
from types import SimpleNamespace

import torch

sys.path.insert(0, sys.argv[1])
devices, operations, server, session = (
    importlib.import_module(f"trueline_torch.{name}")
    for name in ("devices", "operations", "server", "session")
)


def operation(name, function):
    class Simple(operations.Operation):
        kernel = name
        call = staticmethod(function)

        def outputs(self, result):
            return [result]

    operations.OPERATIONS[name] = Simple


def settings(_):
    state = [torch.get_num_threads(), gc.isenabled(), torch.is_grad_enabled()]
    return torch.tensor(state, dtype=torch.float64)


def with_graph_break(x):
    print("not tensor code")
    return x


operation("double", lambda x: 2 * x)
operation("add-to", lambda x, total: total.add_(x))
operation("clobber", lambda x: x.zero_())
operation("too-small", lambda x: x[:1])
operation("no-kernel", lambda x: torch.linalg.eigvalsh(x.half().diag()))
operation("settings", settings)
operation("graph-break", with_graph_break)
# No two calls give the same bits.
operation("noise", lambda x: torch.rand_like(x))


class Event:
    """Its clock counts a millisecond for each call of `tick`, and a second for each flush."""

    now = 0

    def __init__(self, enable_timing=False):
        assert enable_timing

    def record(self):
        self.time, Event.waited = Event.now, False

    def synchronize(self):
        pass

    def elapsed_time(self, end):
        assert Event.waited
        return end.time - self.time


def tick(_):
    Event.now += 1
    return torch.tensor([Event.now], dtype=torch.float64)


class StandInGpu(devices.Accelerator):
    def flush_cache(self):
        super().flush_cache()
        assert self.flush_buffer.numel() >= 2 * self.properties.L2_cache_size
        Event.now += 1000


def open_device(name):
    """`gpu/cuda:1` is described as that device. Only `gpu/cpu` can hold tensors."""
    if not name.startswith("gpu/"):
        return devices.open_device(name)
    torch.version.hip = "6.0" if "hip" in name else None
    module = SimpleNamespace(
        Event=Event,
        synchronize=lambda: setattr(Event, "waited", True),
        get_device_properties=lambda index: SimpleNamespace(
            name=f"GPU {index}", total_memory=1 << 30, L2_cache_size=1 << 20
        ),
    )
    return StandInGpu(torch.device(name[4:].replace("hip", "cuda")), module)


operation("tick", tick)
devices.LEAST_FLUSH_BYTES = 0
session.open_device = open_device
server.serve()
