#!/usr/bin/env python3
"""Measures how often the gate errs on this machine, beside Google Benchmark's rule.

Each outcome is appended to --log, so a calibration that was stopped goes on where it was.
"""

from __future__ import annotations

import argparse
import json
import math
import multiprocessing
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import scenarios
from tables import Record, print_tables

HERE = Path(__file__).resolve().parent
KINDS = ["compute", "cache", "memory", "branchy", "allocating"]
SLOWDOWN = 0.05
SLIGHT_SECONDS, SLIGHT_WORK, SLIGHT_CASES = 0.02, 0.01, 8
FEW_PAIRS_SECONDS = 0.1
REPETITIONS = 20

# Each trial's usual count, and its help. Every second gate of each runs beside the bursty load.
TRIALS = {
    "same": (20, "gates on five unchanged programs"),
    "single": (130, "gates on one of them"),
    "stalling": (50, "gates on unchanged code of which one run in eight is nine times slower"),
    "few": (100, "gates on unchanged code that get 3 to 6 pairs, some with such stalls"),
    "slowed": (10, "gates with one of five cases 5%% slower"),
    "slight": (20, "gates with 1%% more work in one of eight 20 ms programs"),
    "many": (2, "gates on 240 unchanged Google Benchmarks"),
    "many-slowed": (4, "gates with one of those 20%% slower"),
    "scenario": (10, "gates on each regression of scenarios.py"),
}


def burst(parent: int) -> None:
    """Copies memory and rests, each for 20 to 300 ms at random."""
    source, target = bytes(32 << 20), bytearray(32 << 20)
    draw = random.SystemRandom()
    while os.getppid() == parent:
        end = time.monotonic() + draw.uniform(0.02, 0.3)
        while time.monotonic() < end:
            target[:] = source
        time.sleep(draw.uniform(0.02, 0.3))


@contextmanager
def background_load(wanted: bool) -> Iterator[None]:
    count = len(os.sched_getaffinity(0)) if wanted else 0
    start = multiprocessing.get_context("fork").Process
    processes = [start(target=burst, args=(os.getpid(),), daemon=True) for _ in range(count)]
    for process in processes:
        process.start()
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.join()


def mann_whitney(base: list[float], head: list[float]) -> float:
    """The two-sided p-value, by the normal approximation with continuity correction."""
    wins = sum((h > b) + (h == b) / 2 for h in head for b in base)
    pairs = len(base) * len(head)
    deviation = math.sqrt(pairs * (len(base) + len(head) + 1) / 12)
    return math.erfc(max(abs(wins - pairs / 2) - 0.5, 0) / deviation / math.sqrt(2))


def run_gate(trueline: str, folder: Path, arguments: list[str]) -> Record:
    """Judges undecided cases as the pipeline templates do."""
    (folder / "trueline.db").unlink(missing_ok=True)
    command = [trueline, "gate", *arguments, "--json", "--inconclusive", "lean", "--no-profile"]
    start = time.monotonic()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    cases = json.loads(done.stdout)["cases"] if done.stdout else []
    named = re.findall(r"^slower, after (\d+) s: (.*)$", done.stderr, re.MULTILINE)
    keys = ("verdict", "ratio", "mean_ratio", "pairs", "spread", "base_seconds", "leans_slower")
    return {
        "status": done.returncode,
        "seconds": time.monotonic() - start,
        "slower": [case["case"] for case in cases if case["verdict"] == "slower"],
        "named": {name: int(seconds) for seconds, name in named},
        "cases": {case["case"]: {key: case[key] for key in keys} for case in cases},
    }


class Bench:
    """Two directories with the same program, whose amounts of work can be set apart."""

    def __init__(self, trueline: str, folder: Path, budget: str) -> None:
        self.trueline, self.folder, self.budget = trueline, folder, budget
        for side in ("base", "head"):
            (folder / side).mkdir()
        self.build(os.environ.get("CC", "cc"), "programs.c", "-lm")

    def build(self, compiler: str, source: str, *libraries: str) -> None:
        program = self.folder / "base" / Path(source).stem
        if not program.exists():
            subprocess.run([compiler, "-O2", "-o", program, HERE / source, *libraries], check=True)
            shutil.copy(program, self.folder / "head")

    def write(self, name: str, base: object, head: object) -> None:
        (self.folder / "base" / name).write_text(f"{base}\n")
        (self.folder / "head" / name).write_text(f"{head}\n")

    def set_extra(self, name: str, base: float, head: float) -> None:
        self.write(f"extra.{name}", f"{base:.6f}", f"{head:.6f}")

    def gate(self, names: list[str], *options: str, **keys: Any) -> Record:
        cases = [{"name": name, "run": ["./programs", name], **keys} for name in names]
        scenarios.write_suite(self.folder, *cases)
        return run_gate(self.trueline, self.folder, [*scenarios.DIRECTORIES, *options])

    def repetitions(self, side: str, kind: str) -> list[float]:
        command = ["./programs", kind, str(REPETITIONS + 1)]
        lines = subprocess.check_output(command, cwd=self.folder / side, text=True).splitlines()
        return [float(line.split()[0]) for line in lines[1:]]

    def peer_alarms(self) -> list[str]:
        """Google Benchmark's compare.py: all of base, all of head, Mann-Whitney at p < 0.05."""
        base = {kind: self.repetitions("base", kind) for kind in KINDS}
        head = {kind: self.repetitions("head", kind) for kind in KINDS}
        return [
            kind
            for kind in KINDS
            if mann_whitney(base[kind], head[kind]) < 0.05
            and statistics.median(head[kind]) > statistics.median(base[kind])
        ]

    def measure_slopes(self) -> Record:
        """Part of a program's time is its start, so 5% more work is not 5% more time."""
        extra = 0.25
        for kind in KINDS:
            self.set_extra(kind, 0, extra)
        cases = self.gate(KINDS, "--rounds", "200")["cases"]
        return {
            "slope": {kind: (cases[kind]["ratio"] - 1) / extra for kind in KINDS},
            "time": {kind: cases[kind]["base_seconds"] for kind in KINDS},
        }

    def five_programs(self, slowed: str | None, scale: Record) -> Record:
        for kind in KINDS:
            self.set_extra(kind, 0, SLOWDOWN / scale["slope"][kind] if kind == slowed else 0)
        outcome = self.gate(KINDS, "--budget", self.budget)
        return {**outcome, "slowed": slowed, "peer": self.peer_alarms()}

    def single(self, kind: str) -> Record:
        self.set_extra(kind, 0, 0)
        return self.gate([kind], "--budget", self.budget)

    def stalling(self, *options: str) -> Record:
        self.write("stall", "8 9", "8 9")
        return self.gate(["stalling"], *options)

    def few_pairs(self, index: int, scale: Record) -> Record:
        """Tries budgets until one gives 3 to 6 pairs. Its choice does not look at the verdict."""
        kind = [*KINDS, "stalling"][index // 2 % (len(KINDS) + 1)]
        budget = 2 * (3.5 + index // 12 % 4) * (0.02 if kind == "stalling" else FEW_PAIRS_SECONDS)
        while True:
            options = ("--budget", f"{budget:.3f}s")
            if kind == "stalling":
                outcome = self.stalling(*options)
            else:
                extra = extra_for(kind, FEW_PAIRS_SECONDS, scale)
                self.set_extra(kind, extra, extra)
                outcome = self.gate([kind], *options)
            pairs = outcome["cases"][kind]["pairs"]
            if 3 <= pairs <= 6:
                return outcome
            budget *= 1.4 if pairs < 3 else 0.75

    def slight(self, index: int, scale: Record) -> Record:
        kinds = ["compute", "cache", "branchy", "allocating"]
        names = [f"{kinds[i % len(kinds)]}.{i}" for i in range(SLIGHT_CASES)]
        slowed = names[index // 2 % SLIGHT_CASES]
        for name in names:
            work = 1 + extra_for(name.partition(".")[0], SLIGHT_SECONDS, scale)
            self.set_extra(name, work - 1, work * (1 + SLIGHT_WORK * (name == slowed)) - 1)
        return {**self.gate(names, "--budget", "60s", threshold="0.5%"), "slowed": slowed}

    def many(self, slowed: int | None) -> Record:
        self.build(os.environ.get("CXX", "c++"), "many_benchmarks.cc", "-lbenchmark", "-pthread")
        self.write("slowed", "-01", "-01" if slowed is None else f"{slowed:03}")
        case = {"workload": "google-benchmark", "run": ["./many_benchmarks"]}
        scenarios.write_suite(self.folder, case)
        options = [] if slowed is None else ["--budget", "30s"]
        outcome = run_gate(self.trueline, self.folder, [*scenarios.DIRECTORIES, *options])
        name = next((name for name in outcome["cases"] if name.endswith(f"/{slowed}")), None)
        return {**outcome, "slowed": name}

    def scenario(self, title: str) -> Record:
        folder = self.folder / "scenario"
        programs = self.folder / "base" / "programs"
        arguments = scenarios.set_up(scenarios.SCENARIOS[title], folder, programs)
        return {**run_gate(self.trueline, folder, arguments), "title": title}

    def trial(self, name: str, index: int, scale: Record) -> Record:
        kind = KINDS[index // 2 % len(KINDS)]
        titles = list(scenarios.SCENARIOS)
        trials: dict[str, Callable[[], Record]] = {
            "same": lambda: self.five_programs(None, scale),
            "single": lambda: self.single(kind),
            "stalling": lambda: self.stalling("--budget", self.budget),
            "few": lambda: self.few_pairs(index, scale),
            "slowed": lambda: self.five_programs(kind, scale),
            "slight": lambda: self.slight(index, scale),
            "many": lambda: self.many(None),
            "many-slowed": lambda: self.many((101 + 61 * index) % 240),
            "scenario": lambda: self.scenario(titles[index // 2 % len(titles)]),
        }
        loaded = index % 2 == 1
        with background_load(loaded):
            return {**trials[name](), "loaded": loaded}


def extra_for(kind: str, seconds: float, scale: Record) -> float:
    """Returns the fraction of further work with which a program takes that long."""
    return float((seconds / scale["time"][kind] - 1) / scale["slope"][kind])


def plan(arguments: argparse.Namespace) -> list[tuple[str, int]]:
    """The trials are mixed, so that a calibration that is cut short has some of each."""
    counts = {name: vars(arguments)[name] for name in arguments.only or TRIALS}
    if "scenario" in counts:
        counts["scenario"] *= len(scenarios.SCENARIOS)
    trials = [(name, index) for name, count in counts.items() for index in range(count)]
    return sorted(trials, key=lambda trial: trial[1] / counts[trial[0]])


def calibrate(arguments: argparse.Namespace, bench: Bench, records: list[Record]) -> None:
    def keep(record: Record) -> None:
        records.append(record)
        with arguments.log.open("a") as log:
            log.write(json.dumps(record) + "\n")

    if not records:
        keep({"trial": "scale", "index": 0, **bench.measure_slopes()})
    done = {(record["trial"], record["index"]) for record in records}
    for name, index in plan(arguments):
        if (name, index) not in done:
            outcome = bench.trial(name, index, records[0])
            keep({"trial": name, "index": index, **outcome})
            print(f"{name} {index + 1}: status {outcome['status']}", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    built = HERE.parents[1] / "build" / "trueline"
    parser.add_argument("--trueline", default=str(built) if built.exists() else "trueline")
    for name, (count, meaning) in TRIALS.items():
        parser.add_argument(f"--{name}", dest=name, type=int, default=count, help=meaning)
    parser.add_argument("--only", nargs="+", choices=TRIALS, help="leaves the other trials out")
    parser.add_argument("--budget", default="30s", help="of each gate on the five programs")
    parser.add_argument("--log", type=Path, default=Path("calibration.jsonl"))
    parser.add_argument("--table", action="store_true", help="only print what the log holds")
    arguments = parser.parse_args()
    lines = arguments.log.read_text().splitlines() if arguments.log.exists() else []
    records = [json.loads(line) for line in lines]
    if not arguments.table:
        trueline = shutil.which(arguments.trueline)
        if not trueline:
            parser.error(f"cannot find {arguments.trueline}; name it with --trueline")
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(os.path.abspath(trueline), Path(folder), arguments.budget)
            try:
                calibrate(arguments, bench, records)
            except KeyboardInterrupt:
                print("stopped; run it again to go on", file=sys.stderr)
    print_tables(records)


if __name__ == "__main__":
    main()
