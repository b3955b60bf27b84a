"""The allocator workload, as a user runs it."""

import subprocess

from conftest import ROOT
from worker_client import PYTHON, needs

MIB = 1 << 20
# One buffer of 10, 20, 30 and then 40 MiB.
GROWING = {"workload": "allocator", "buffers": 1, "steps": 4, "size": 10 * MIB}
BOTH = {"matrix": {"segments": ["fixed", "expandable"]}}


def test_peaks_are_those_worked_out_by_hand(trueline):
    results = trueline.results("verify", trueline.suite(["cpu"], [GROWING | BOTH]))
    found = {r["params"]["segments"]: r["numerics"] for r in results}
    # No size fits into what was freed before it, so either kind reserves 10 + 20 + 30 + 40.
    for figures in found.values():
        assert (figures["peak_allocated"], figures["peak_reserved"]) == (70 * MIB, 100 * MIB)
        assert abs(figures["fragmentation"] - 0.3) < 1e-9 and figures["elements"] == 0


def test_expandable_segments_fragment_less(trueline):
    case = GROWING | BOTH | {"steps": 16}
    results = trueline.results("verify", trueline.suite(["cpu"], [case]))
    found = {r["params"]["segments"]: r["numerics"]["peak_reserved"] for r in results}
    assert found["expandable"] < found["fixed"] / 2


def test_a_limit_is_kept_or_refused(trueline):
    suite = trueline.suite(["cpu"], [GROWING | BOTH | {"limit": 70 * MIB}])
    assert [r["numerics"]["fragmentation"] for r in trueline.results("verify", suite)] == [0, 0]
    suite = trueline.suite(["cpu"], [GROWING | {"limit": 69 * MIB}])
    assert "need 73400320 bytes at once" in trueline("verify", suite, status=2).stderr


def test_torch_on_the_host_is_skipped_with_the_reason(trueline):
    needs("torch")
    torch = {"name": "torch", "device": "cpu"}
    suite = trueline.suite(["cpu", torch], [GROWING | {"size": 100}])
    ours, theirs = trueline.results("verify", suite, env={"TRUELINE_PYTHON": PYTHON})
    assert (ours["status"], theirs["status"]) == ("ok", "skipped")
    assert "no caching allocator" in theirs["reason"]


TORCH_WITH_A_STAND_IN_ALLOCATOR = """
import torch, unittest
from trueline_torch.operations.growth import Growth
from trueline_torch.protocol import Skipped

def measure(steps, segments):
    return Growth({"steps": steps, "segments": segments, "limit": 0}, [], []).call(x)

x, settings = torch.rand(3, 5), []
torch._C._accelerator_setAllocatorSettings = settings.append
vars(torch.cpu).update(
    empty_cache=list, reset_peak_memory_stats=list, memory_snapshot=lambda: [{}],
    memory_allocated=lambda: 10, max_memory_allocated=lambda: 30, max_memory_reserved=lambda: 70)
for steps in (1, 2, 9):
    y, peaks = measure(steps, "fixed")
    assert torch.equal(y, x) and peaks == [20, 60]
with unittest.TestCase().assertRaisesRegex(Skipped, "no expandable segments"):
    measure(2, "expandable")
assert settings[-2:] == ["expandable_segments:True", "expandable_segments:False"]
torch.cpu.memory_snapshot = lambda: [{"is_expandable": True}]  # Left in the cache by a measurement.
measure(2, "expandable")
assert settings[-1] == "expandable_segments:False"
"""


def test_torch_grows_the_rows_and_notices_an_ignored_setting():
    needs("torch")
    script, folder = TORCH_WITH_A_STAND_IN_ALLOCATOR, ROOT / "runners" / "torch"
    subprocess.run([PYTHON, "-B", "-c", script], cwd=folder, check=True)
