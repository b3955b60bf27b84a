#!/usr/bin/env python3
"""Measures what the checks of timed work cost honest back ends: accusations, and CPU time."""

from __future__ import annotations

import argparse
import json
import math
import resource
import statistics
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from calibrate import background_load

ROOT = Path(__file__).resolve().parents[3]

# Each workload, small and large, with its parameters' matrix.
CASES: list[tuple[str, dict[str, list[Any]]]] = [
    ("eigh", {"n": [3, 12, 100], "batch": [1, 8]}),
    ("eigh", {"n": [4], "batch": [4096], "input": ["random", "mixed"]}),
    ("linear", {"m": [1, 32], "n": [16, 512], "k": [256]}),
    ("linear", {"m": [1], "n": [2048], "weight": ["f32", "mxfp4"]}),
    ("linear", {"m": [64], "n": [256], "k": [256], "threads": [2]}),
    ("tensor-op", {"op": ["pointwise", "softmax", "sum"], "rows": [1, 512]}),
    ("attention", {"heads": [2], "seq": [8, 128]}),
    ("rope", {"seq": [4, 256]}),
    ("optimizer", {"algorithm": ["adamw"], "size": [64, 262144], "drift": ["false"]}),
    ("optimizer", {"algorithm": ["muon"], "size": [4096], "drift": ["false"]}),
    ("mx-quantize", {"rows": [1, 64]}),
    ("mx-dequantize", {"rows": [1, 64]}),
    ("mx-roundtrip", {"rows": [16]}),
    ("program", {"file": ["mlp-cond", "gpt2-tiny"]}),
    ("cond", {"body": ["layers", "loop", "training"], "mode": ["eager"]}),
    ("allocator", {"size": [1024, 262144], "buffers": [2]}),
    ("collective", {"bytes": [4096, 262144]}),
    ("probe", {"kind": ["copy", "fma"], "size": [4096]}),
]


def run(trueline: str, arguments: list[str]) -> tuple[list[dict[str, Any]], float]:
    """Returns the results of one run, and the CPU seconds of all its processes."""
    with tempfile.TemporaryDirectory() as folder:
        command = [trueline, "run", *arguments, "--json", "--db", f"{folder}/runs.db"]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if not done.stdout:
        sys.exit(done.stderr)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return json.loads(done.stdout)["results"], seconds


def count_accusations(arguments: argparse.Namespace) -> None:
    """Each run has one round, so that every trial is a thorough one, and a seed of its own."""
    numpy = {"name": "numpy", "worker": [sys.executable, f"{ROOT}/docs/examples/numpy_worker.py"]}
    backends = ["cpu", "openblas", "reference", numpy, "torch"]
    cases = [{"workload": workload, "matrix": matrix} for workload, matrix in CASES]
    trials: Counter[str] = Counter()
    accused, seed, spent = 0, 0, 0.0
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as suite, background_load(True):
        json.dump({"backends": backends, "cases": cases}, suite)
        suite.flush()
        while trials.total() < arguments.trials:
            seed += 1
            results, seconds = run(arguments.trueline, [suite.name, "--rounds=1", f"--seed={seed}"])
            spent += seconds
            for result in results:
                trials[result["backend"]] += result["status"] != "skipped"
                if result["status"] in ("wrong", "failed"):
                    accused += 1
                    print(f"seed {seed}, {result['case']}, {result['backend']}: {result['reason']}")
    print(f"{accused} of {trials.total()} trials accused, in {spent:.0f} s of CPU: {dict(trials)}")


def quartile(times: list[float]) -> float:
    return sorted(times)[len(times) // 4]


def compare_cost(arguments: argparse.Namespace) -> None:
    """The two commands alternate. Times are compared by their lower quartile, which load spares."""
    commands = [arguments.other, arguments.trueline]
    spent: list[list[float]] = [[], []]
    times: list[dict[str, list[float]]] = [defaultdict(list), defaultdict(list)]
    for repeat in range(arguments.repeats):
        for side in (repeat % 2, 1 - repeat % 2):
            results, seconds = run(commands[side], arguments.run)
            spent[side].append(seconds)
            for result in results:
                if result["status"] == "ok":
                    name = f"{result['case']} on {result['backend']}"
                    times[side][name].extend(
                        time for each in result["rounds"] for time in each["hot"]
                    )
    before, after = map(statistics.median, spent)
    print(f"CPU time: {after:.1f} s against {before:.1f} s, {after / before:.2f} times")
    ratios = {
        name: quartile(times[1][name]) / quartile(times[0][name])
        for name in times[0].keys() & times[1].keys()
    }
    logs = [math.log(ratio) for ratio in ratios.values()]
    median, mean = math.exp(statistics.median(logs)), math.exp(statistics.mean(logs))
    print(f"Ratios of {len(logs)} reported times: median {median:.3f}, geometric mean {mean:.3f}")
    for name in sorted(ratios, key=lambda name: -abs(math.log(ratios[name])))[:3]:
        print(f"  {ratios[name]:.2f} {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trueline", default=str(ROOT / "build/trueline"))
    commands = parser.add_subparsers(required=True)
    accusations = commands.add_parser("accusations", help="honest back ends beside a bursty load")
    accusations.add_argument("--trials", type=int, default=1000)
    accusations.set_defaults(measure=count_accusations)
    cost = commands.add_parser("cost", help="CPU time and reported times against another build")
    cost.add_argument("--repeats", type=int, default=3)
    cost.add_argument("other", help="the other build's command")
    cost.add_argument("run", nargs=argparse.REMAINDER, help="arguments of `trueline run`")
    cost.set_defaults(measure=compare_cost)
    arguments = parser.parse_args()
    arguments.measure(arguments)


if __name__ == "__main__":
    main()
