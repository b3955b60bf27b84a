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
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
KINDS = ["compute", "cache", "memory", "branchy", "allocating"]
SLOWDOWN = 0.05
WIDE_SECONDS = 0.010
REPETITIONS = 20

Record = dict[str, Any]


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


class Bench:
    """Two directories with the same program, whose amounts of work can be set apart."""

    def __init__(self, trueline: str, folder: Path, budget: str) -> None:
        self.trueline, self.folder, self.budget = trueline, folder, budget
        for side in ("base", "head"):
            (folder / side).mkdir()
        program = folder / "base" / "programs"
        compiler = os.environ.get("CC", "cc")
        subprocess.run([compiler, "-O2", "-o", program, HERE / "programs.c", "-lm"], check=True)
        shutil.copy(program, folder / "head")

    def set_extra(self, base: dict[str, float], head: dict[str, float]) -> None:
        for side, extra in (("base", base), ("head", head)):
            for kind in KINDS:
                (self.folder / side / f"extra.{kind}").write_text(f"{extra.get(kind, 0):.6f}\n")

    def gate(self, budget: str, *options: str, copies: int = 1) -> Record:
        cases = [
            {"name": kind + "'" * copy, "run": ["./programs", kind]}
            for kind in KINDS
            for copy in range(copies)
        ]
        suite = {"defaults": {"workload": "command"}, "cases": cases}
        (self.folder / "suite.yaml").write_text(json.dumps(suite))
        (self.folder / "trueline.db").unlink(missing_ok=True)
        sides = ["--base", "base", "--head", "head", "--budget", budget, "--json", *options]
        done = subprocess.run(
            [self.trueline, "gate", "suite.yaml", *sides],
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode not in (0, 1, 4):
            sys.exit(f"the gate exited with status {done.returncode}:\n{done.stderr}")
        answer = json.loads(done.stdout)
        keys = ("verdict", "ratio", "pairs", "spread", "base_seconds", "budget_needed")
        return {
            "verdict": answer["verdict"],
            "seconds": answer["seconds"],
            "cases": {case["case"]: {key: case[key] for key in keys} for case in answer["cases"]},
        }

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
        self.set_extra({}, dict.fromkeys(KINDS, extra))
        cases = self.gate(self.budget, "--rounds", "200")["cases"]
        return {
            "slope": {kind: (cases[kind]["ratio"] - 1) / extra for kind in KINDS},
            "time": {kind: cases[kind]["base_seconds"] for kind in KINDS},
        }

    def trial(self, name: str, index: int, scale: Record) -> Record:
        if name == "wide":
            extra = {k: (WIDE_SECONDS / scale["time"][k] - 1) / scale["slope"][k] for k in KINDS}
            self.set_extra(extra, extra)
            return self.gate("60s", copies=4)
        slowed = KINDS[index // 2 % len(KINDS)] if name == "slowed" else None
        self.set_extra({}, {slowed: SLOWDOWN / scale["slope"][slowed]} if slowed else {})
        loaded = index % 2 == 1
        with background_load(loaded):
            outcome = self.gate(self.budget)
            return {**outcome, "slowed": slowed, "loaded": loaded, "peer": self.peer_alarms()}


def slower_cases(record: Record) -> list[str]:
    return [name for name, case in record["cases"].items() if case["verdict"] == "slower"]


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |")


def print_counts(title: str, records: list[Record]) -> None:
    verdicts = [record["verdict"] for record in records]
    failed, alarms = str(verdicts.count("fail")), str(sum(bool(r["peer"]) for r in records))
    if records[0]["slowed"]:
        failed += f" ({sum(slower_cases(r) == [r['slowed']] for r in records)} name it alone)"
        alarms += f" ({sum(r['peer'] == [r['slowed']] for r in records)} name it alone)"
    seconds = [record["seconds"] for record in records]
    print_row(
        title,
        len(records),
        failed,
        verdicts.count("inconclusive"),
        verdicts.count("pass"),
        f"{statistics.median(seconds):.1f} s, {max(seconds):.1f} s",
        alarms,
    )


def median_of(records: list[Record], kind: str, key: str) -> float:
    values = [r["cases"][kind][key] for r in records if r["cases"][kind][key] is not None]
    return float(statistics.median(values)) if values else math.nan


def print_cases(same: list[Record], slowed: list[Record]) -> None:
    quiet, loaded = ([r for r in same if r["loaded"] == load] for load in (False, True))
    print("\n| Case | Time | Spread, quiet | Spread, loaded | Pairs | Ratio when slowed |")
    print_row(*["---"] * 6)
    for kind in KINDS:
        print_row(
            kind,
            f"{1e3 * median_of(quiet, kind, 'base_seconds'):.1f} ms",
            f"{median_of(quiet, kind, 'spread'):.1%}",
            f"{median_of(loaded, kind, 'spread'):.1%}",
            f"{median_of(same, kind, 'pairs'):.0f}",
            f"{median_of([r for r in slowed if r['slowed'] == kind], kind, 'ratio'):.3f}",
        )


def print_tables(records: list[Record]) -> None:
    same, slowed, wide = (
        [r for r in records if r["trial"] == n] for n in ("same", "slowed", "wide")
    )
    print("| Trial | Gates | Fail | Inconclusive | Pass | Median, longest | Peer's rule fails |")
    print_row(*["---"] * 7)
    for title, group in (("Same code", same), ("One case 5% slower", slowed)):
        for state, load in (("quiet", False), ("loaded", True)):
            if chosen := [record for record in group if record["loaded"] == load]:
                print_counts(f"{title}, {state}", chosen)
    print_cases(same, slowed)
    for record in wide:
        print(f"\n20 unchanged cases of 10 ms: {record['verdict']} in {record['seconds']:.1f} s.")
    needs = [c["budget_needed"] or 0 for r in same + slowed + wide for c in r["cases"].values()]
    if any(needs):
        print(f"\nThe largest budget that an inconclusive case asked for: {max(needs):.0f} s.")


def plan(arguments: argparse.Namespace) -> list[tuple[str, int]]:
    """The trials are mixed, so that a calibration that is cut short has some of each."""
    counts = {"wide": arguments.wide, "same": arguments.same, "slowed": arguments.slowed}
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
            print(f"{name} {index + 1}: {outcome['verdict']}", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    built = HERE.parents[1] / "build" / "trueline"
    parser.add_argument("--trueline", default=str(built) if built.exists() else "trueline")
    parser.add_argument("--same", type=int, default=100, help="gates on unchanged code")
    parser.add_argument("--slowed", type=int, default=40, help="gates with one case 5%% slower")
    parser.add_argument("--wide", type=int, default=1, help="gates of 20 cases of 10 ms")
    parser.add_argument("--budget", default="30s", help="of each gate of five cases")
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
