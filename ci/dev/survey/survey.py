#!/usr/bin/env python3
"""Times `cpu` on fresh shapes beside PyTorch and OpenBLAS, and lists the worst gaps.

Every result is verified, and a time is the fastest sample, since noise can only slow one. A shape
on which `cpu` is not ahead is timed again in further rounds, with its peers. TRUELINE_PYTHON must
have PyTorch. It exits with 1 if a floor is missed, or if a shape could not be compared.
"""

from __future__ import annotations

import argparse
import json
import math
import secrets
import statistics
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

from shapes import DRAWERS, Case, draw

LEAST_RATIO = 0.9
LEAST_MEAN = 2.0
FURTHER_ROUNDS = 2
SHAPES_IN_A_RUN = 40
LARGE_SECONDS = 1e-4  # Of the peer. Below this, much of PyTorch's time is the cost of a call.


@dataclass
class Shape:
    group: str
    case: Case
    seconds: dict[str, float] = field(default_factory=dict)  # By back end.
    faults: dict[str, str] = field(default_factory=dict)
    kernel: str = ""

    def peer(self) -> str | None:
        peers = [name for name in self.seconds if name != "cpu" and name not in self.faults]
        return min(peers, key=self.seconds.__getitem__, default=None)

    def times(self) -> tuple[float, float] | None:
        """Returns our time and the faster peer's, if both gave right results."""
        peer = self.peer()
        if not peer or "cpu" in self.faults or "cpu" not in self.seconds:
            return None
        return self.seconds["cpu"], self.seconds[peer]

    def ratio(self) -> float:
        times = self.times()
        return times[1] / times[0] if times else math.nan


def measure(shapes: list[Shape], rounds: int, options: argparse.Namespace) -> None:
    cases = [{"name": f"shape-{i}", **shape.case} for i, shape in enumerate(shapes)]
    backends = [{"name": name, "required": True} for name in ("cpu", "torch", "openblas")]
    with tempfile.TemporaryDirectory() as folder:
        suite = Path(folder, "survey.yaml")
        suite.write_text(json.dumps({"backends": backends, "cases": cases}))
        command = [options.trueline, "run", suite, "--json", "--db", Path(folder, "survey.db")]
        command += ["--rounds", str(rounds), "--threads", str(options.threads)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if not done.stdout:
        sys.exit(done.stderr)
    for result in json.loads(done.stdout)["results"]:
        shape = shapes[int(result["case"].split("/")[0].split("-")[1])]
        backend = result["backend"]
        if result["status"] == "ok":
            fastest = min(min(each["hot"]) for each in result["rounds"])
            shape.seconds[backend] = min(fastest, shape.seconds.get(backend, math.inf))
        elif result["status"] != "skipped" or backend != "openblas":
            shape.faults[backend] = f"{result['status']}: {result['reason']}"
        if backend == "cpu":
            shape.kernel = result["kernel"]


def survey(options: argparse.Namespace) -> list[Shape]:
    drawn = [Shape(*each) for each in draw(options.seed, options.count, options.groups)]
    shapes = []
    if options.log and options.log.exists():
        shapes = [Shape(**each) for each in json.loads(options.log.read_text())]
    if any(old.case != new.case for old, new in zip(shapes, drawn)):
        sys.exit(f"{options.log} holds other shapes; give its --seed and groups, or another file")
    while len(shapes) < len(drawn):
        batch = drawn[len(shapes) : len(shapes) + SHAPES_IN_A_RUN]
        measure(batch, options.rounds, options)
        behind = [shape for shape in batch if shape.ratio() < 1]
        if behind:
            measure(behind, FURTHER_ROUNDS, options)
        shapes += batch
        if options.log:
            options.log.write_text(json.dumps([asdict(shape) for shape in shapes], indent=1))
    return shapes[: len(drawn)]


def as_yaml(case: Case) -> str:
    pairs = (f"{k}: {json.dumps(v) if k == 'expr' else str(v)}" for k, v in case.items())
    return "{" + ", ".join(pairs) + "}"


def print_summary(name: str, shapes: list[Shape]) -> None:
    ratios = [shape.ratio() for shape in shapes]
    if ratios:
        below = sum(ratio < LEAST_RATIO for ratio in ratios)
        mean = statistics.geometric_mean(ratios)
        print(f"{name:24}{len(ratios):7}{mean:9.2f}x{min(ratios):8.2f}x{below:12}")


def report(shapes: list[Shape], options: argparse.Namespace) -> bool:
    """Prints the survey, and returns whether it met the floors."""
    compared = [(shape, times) for shape in shapes if (times := shape.times())]
    compared.sort(key=lambda each: each[0].ratio())
    print(f"{'ratio':>6}{'cpu, us':>10}{'peer, us':>10}  {'peer':10}case, kernel")
    for shape, (ours, theirs) in compared[: options.worst]:
        figures = f"{shape.ratio():5.2f}x{ours * 1e6:10.2f}{theirs * 1e6:10.2f}"
        print(f"{figures}  {shape.peer():10}{as_yaml(shape.case)} {shape.kernel}")
    for shape in shapes:
        for backend, fault in shape.faults.items():
            print(f"{backend} on {as_yaml(shape.case)} is {fault}")
    print(f"\n{'':24}{'shapes':>7}{'geo. mean':>10}{'worst':>9}{f'below {LEAST_RATIO}':>12}")
    for group in options.groups:
        print_summary(group, [shape for shape, _ in compared if shape.group == group])
    large = [shape for shape, (_, theirs) in compared if theirs >= LARGE_SECONDS]
    print_summary(f"peer at least {LARGE_SECONDS * 1e6:.0f} us", large)
    print_summary("all", [shape for shape, _ in compared])
    ratios = [shape.ratio() for shape, _ in compared]
    if len(ratios) < len(shapes):
        print(f"{len(shapes) - len(ratios)} shapes could not be compared")
        return False
    return min(ratios) >= LEAST_RATIO and statistics.geometric_mean(ratios) >= LEAST_MEAN


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(DRAWERS)} (default: all)")
    add("--count", type=positive, default=200, help="shapes to draw (default 200)")
    add("--seed", type=int, default=secrets.randbelow(10**6), help="default: a fresh one")
    add("--rounds", type=positive, default=1, help="fresh processes for each shape (default 1)")
    add("--threads", type=positive, default=1, help="for every back end (default 1)")
    add("--worst", type=positive, default=12, help="gaps to list (default 12)")
    add("--log", type=Path, help="keeps the times; a survey that was stopped goes on from it")
    add("--trueline", default=Path(__file__).resolve().parents[3] / "build/trueline")
    options = parser.parse_args()
    options.groups = options.groups or list(DRAWERS)
    for group in set(options.groups) - set(DRAWERS):
        parser.error(f"there is no group '{group}'; choose from {', '.join(DRAWERS)}")
    print(f"seed {options.seed}", flush=True)
    return 0 if report(survey(options), options) else 1


if __name__ == "__main__":
    sys.exit(main())
