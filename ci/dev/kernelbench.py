#!/usr/bin/env python3
"""Runs a level of KernelBench at reduced sizes, with three solutions for each problem: its own
model, one that returns zeros, and one that is 5% too large. It needs PyTorch.

Usage: kernelbench.py TRUELINE LEVEL_FOLDER DTYPE...
"""

from __future__ import annotations

import ast
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

BATCH = 2
MOST_ELEMENTS = 1 << 16
MOST_FLOPS = 1 << 24
CAPS = (4096, 1024, 256, 128, 64, 32, 16, 8)

# A solution is told its problem, so that one process can serve all of them.
LOAD = """
import functools, runpy, torch

load = functools.lru_cache(None)(runpy.run_path)

class Wrapped(torch.nn.Module):
    def __init__(self, path, *arguments):
        super().__init__()
        self.model = load(path)["Model"](*arguments)
"""
PROBLEM = """
class Model(Wrapped):
    def forward(self, *inputs):
        return self.model(*inputs)

get_inputs = load({path!r})["get_inputs"]

def get_init_inputs():
    return [{path!r}, *load({path!r})["get_init_inputs"]()]
"""
SOLUTION = """
class ModelNew(Wrapped):
    def forward(self, *inputs):
        out = self.model(*inputs)
        return {result}
"""
SOLUTIONS = {"itself": "out", "zeros": "torch.zeros_like(out)", "off": "(out * 1.05).to(out.dtype)"}


def capped(value: Any, cap: int) -> Any:
    if isinstance(value, (tuple, list)):
        return type(value)(capped(item, cap) for item in value)
    return min(value, cap) if type(value) is int else value


def with_cap(source: str, batch: int, cap: int) -> str:
    """Lowers each whole number that the file sets, directly or by arithmetic on literals."""
    tree = ast.parse(source)
    for statement in tree.body:
        if not isinstance(statement, ast.Assign):
            continue
        if any(isinstance(node, ast.Name) for node in ast.walk(statement.value)):
            continue
        is_batch = ast.unparse(statement.targets[0]) == "batch_size"
        value = capped(eval(ast.unparse(statement.value)), batch if is_batch else cap)
        statement.value = ast.parse(repr(value), mode="eval").body
    return ast.unparse(tree)


def is_small(source: str) -> bool:
    names: dict[str, Any] = {}
    with torch.device("meta"), FlopCounterMode(display=False) as counter:
        exec(source, names)
        inputs = names["get_inputs"]()
        out = names["Model"](*names["get_init_inputs"]())(*inputs)
    largest = max(x.numel() for x in [*inputs, out] if torch.is_tensor(x))
    return bool(largest <= MOST_ELEMENTS and counter.get_total_flops() <= MOST_FLOPS)


def reduce(source: str) -> str:
    """Takes the largest cap that makes it small, or else the smallest at which it still runs."""
    smallest = source
    # One problem needs a batch as large as its rows.
    for batch, cap in [(BATCH, cap) for cap in CAPS] + [(cap, cap) for cap in CAPS]:
        reduced = with_cap(source, batch, cap)
        try:
            if is_small(reduced):
                return reduced
        except (RuntimeError, ValueError, AssertionError):
            continue
        if batch == BATCH:
            smallest = reduced
    return smallest


def write_suite(level: Path, folder: Path, dtypes: list[str]) -> Path:
    cases = []
    for problem in sorted(level.glob("*.py"), key=lambda path: int(path.name.split("_")[0])):
        reduced = folder / f"reduced_{problem.name}"
        reduced.write_text(reduce(problem.read_text()))
        (folder / problem.name).write_text(LOAD + PROBLEM.format(path=str(reduced)))
        cases.append({"reference": problem.name, "device": "cpu", "matrix": {"dtype": dtypes}})
    for name, result in SOLUTIONS.items():
        (folder / f"{name}.py").write_text(LOAD + SOLUTION.format(result=result))
    backends = [{"name": n, "kernel": f"{n}.py", "python": sys.executable} for n in SOLUTIONS]
    defaults = {"workload": "kernel", "python": sys.executable}
    suite = folder / "kernelbench.yaml"
    suite.write_text(json.dumps({"backends": backends, "defaults": defaults, "cases": cases}))
    return suite


def main(trueline: str, level: str, *dtypes: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        suite = write_suite(Path(level), Path(folder), list(dtypes))
        command = [trueline, "verify", str(suite), "--json", "--db", f"{folder}/trueline.db"]
        results = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)["results"]
    for dtype in dtypes:
        for name in SOLUTIONS:
            chosen = [r for r in results if (r["params"]["dtype"], r["backend"]) == (dtype, name)]
            statuses = [result["status"] for result in chosen]
            counts = ", ".join(f"{statuses.count(each)} {each}" for each in sorted(set(statuses)))
            print(f"{dtype}, {name}: {counts}")
            for result in chosen:
                if result["status"] != ("ok" if name == "itself" else "wrong"):
                    print(
                        f"  {result['params']['reference']}: {result['reason'] or result['note']}"
                    )


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
