#!/usr/bin/env python3
"""Measures `trueline history` beside Apache Otava (pip install apache-otava), and on large stores.

Speed is given three ways: our detector against Otava's function, both on series in memory; our
whole command against that function; and the command against the function with Python's start and
import. Each time is the least of three.
"""

from __future__ import annotations

import argparse
import array
import csv
import ctypes
import json
import math
import os
import random
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from otava.analysis import compute_change_points

ROOT = Path(__file__).resolve().parents[3]
TRUELINE = ROOT / "build/trueline"
MARGIN = 5


def least_time(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def timed(*command: object) -> float:
    words = [*map(str, command)]
    return least_time(lambda: subprocess.run(words, stdout=subprocess.DEVNULL, check=True))


def peak_mib(*command: object) -> float:
    words = ["/usr/bin/time", "-f", "%M", *map(str, command)]
    done = subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return int(done.stderr.split()[-1]) / 1024


def detector_time(series: dict[str, list[float]], folder: Path) -> float:
    """Of tl_find_shifts, built as in a release and called from Python on the same lists."""
    library = folder / "detector.so"
    if not library.exists():
        sources = [
            ROOT / f"results/{name}.c"
            for name in ("history/shifts", "history/signal", "stats/stats")
        ]
        flags = [
            "-std=c17",
            "-D_GNU_SOURCE",
            "-O2",
            "-shared",
            "-fPIC",
            f"-I{ROOT}",
            f"-I{ROOT}/engine/include",
        ]
        engine = [f"-L{ROOT}/build/lib", f"-Wl,-rpath,{ROOT}/build/lib", "-ltrueline", "-lm"]
        compiler = os.environ.get("CC", "cc")
        subprocess.run([compiler, *flags, "-o", library, *sources, *engine], check=True)
    ours = ctypes.CDLL(str(library))
    ours.tl_find_shifts.restype = ctypes.c_bool
    shifts, count, error = ctypes.c_void_p(), ctypes.c_size_t(), ctypes.create_string_buffer(4096)

    def find_all() -> None:
        for values in series.values():
            numbers = (ctypes.c_double * len(values)).from_buffer(array.array("d", values))
            outputs = ctypes.byref(shifts), ctypes.byref(count), error
            if not ours.tl_find_shifts(numbers, ctypes.c_size_t(len(values)), *outputs):
                raise MemoryError
            ours.free(shifts)

    return least_time(find_all)


def ours(series: dict[str, list[float]], folder: Path) -> tuple[dict[str, list[int]], float]:
    table, store = folder / "series.csv", folder / "series.db"
    store.unlink(missing_ok=True)
    with table.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["commit", *series])
        for i in range(max(map(len, series.values()))):
            rows.writerow([f"c{i}", *(v[i] if i < len(v) else "" for v in series.values())])
    subprocess.run([TRUELINE, "import", table, "--db", store], check=True, capture_output=True)
    command = [str(TRUELINE), "history", "--json", "--db", str(store)]
    found = json.loads(subprocess.check_output(command))["series"]
    return {s["case"]: [c["index"] for c in s["changes"]] for s in found}, timed(*command)


def otava(series: dict[str, list[float]]) -> dict[str, list[int]]:
    return {
        name: [int(c.index) for c in compute_change_points(values, 50, 0.001, 0.0)[0]]
        for name, values in series.items()
    }


def matches(truth: set[int], found: set[int]) -> int:
    left = set(found)
    for point in sorted(truth):
        near = [own for own in sorted(left) if abs(own - point) <= MARGIN]
        left -= set(sorted(near, key=lambda own: abs(own - point))[:1])
    return len(found) - len(left)


def f1(annotators: list[list[int]], changes: list[int]) -> float:
    """As van den Burg and Williams define it: the start of a series counts as a change."""
    found, labels = {0, *changes}, [{0, *own} for own in annotators]
    precision = matches(set().union(*labels), found) / len(found)
    recall = statistics.mean(matches(own, found) / len(own) for own in labels)
    return 2 * precision * recall / (precision + recall)


def compare_detectors(
    title: str, series: dict[str, list[float]], labels: dict[str, list[list[int]]], folder: Path
) -> None:
    found, command = ours(series, folder)
    scores = [[f1(labels[name], own[name]) for name in series] for own in (found, otava(series))]
    own, other = map(statistics.mean, scores)
    start_up = timed(sys.executable, "-c", "import otava.analysis")
    function, detector = least_time(lambda: otava(series)), detector_time(series, folder)
    print(f"{title}: F1 {own:.3f}, Otava {other:.3f}")
    print(f"  detector against function: {function / detector:.0f}x")
    print(f"  command against function: {function / command:.0f}x ({1e3 * command:.1f} ms)")
    print(f"  command against function and start-up: {(function + start_up) / command:.0f}x")
    if len(series) < 10:
        for name, own, other in zip(series, *scores):
            print(f"  {name}: {own:.3f}, Otava {other:.3f}")


def noisy(rng: random.Random, length: int, outliers: float) -> list[float]:
    return [
        math.exp(rng.gauss(0, 0.02)) * (rng.uniform(1.1, 3) if rng.random() < outliers else 1)
        for _ in range(length)
    ]


def seeded_steps(outliers: float, folder: Path) -> None:
    rng = random.Random(1)
    series, labels = {}, {}
    for name in map(str, range(100)):
        steps = [20 * at + rng.randint(-4, 4) for at in rng.sample(range(1, 15), rng.randint(1, 4))]
        sizes = {at: rng.uniform(1.03, 1.2) ** rng.choice([-1, 1]) for at in steps}
        series[name] = [
            value * math.prod(size for at, size in sizes.items() if at <= i)
            for i, value in enumerate(noisy(rng, 300, outliers))
        ]
        labels[name] = [steps]
    compare_detectors(f"Seeded steps, {outliers:.0%} outliers", series, labels, folder)


def false_alarms(folder: Path) -> None:
    rng = random.Random(2)
    series = {str(i): noisy(rng, 200, 0.02) for i in range(1000)}
    alarms = [sum(map(bool, found.values())) for found in (ours(series, folder)[0], otava(series))]
    print("No change: a change is reported in {} of 1000, Otava {}".format(*alarms))


def labelled(data: Path, folder: Path) -> None:
    labels = json.loads((data / "annotations.json").read_text())
    files = [path for path in sorted(data.glob("*.json")) if path.stem in labels]
    series = {path.stem: json.loads(path.read_text())["series"][0]["raw"] for path in files}
    compare_detectors(
        "Labelled", series, {name: list(labels[name].values()) for name in series}, folder
    )


def copy_rows(db: sqlite3.Connection, table: str, source: str, **changed: str) -> None:
    columns = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
    values = ", ".join(changed.get(column, f"t.{column}") for column in columns)
    db.execute(f"INSERT INTO {table} SELECT {values} FROM copies, {table} t WHERE {source}")


def large_store(runs: int, first: Path, folder: Path) -> list[float]:
    """Copies of a real run at later commits, with 2% noise, and a step in every tenth case."""
    store = Path(shutil.copy(first, folder / "large.db"))
    db = sqlite3.connect(store)
    db.execute("CREATE TEMP TABLE copies (n)")
    db.executemany("INSERT INTO copies VALUES (?)", [(n,) for n in range(1, runs)])
    copy_rows(db, "runs", "t.id = 1", id="n + 1", uuid="n", commit_id="printf('%040x', n)")
    copy_rows(db, "backends", "t.id = 1", id="n + 1", run_id="n + 1")
    step = f"iif(t.id % 10 = 0 AND n > {runs} / 2, 1.1, 1)"
    median = f"median * {step} * (1 + (random() % 1000 + random() % 1000) / 40000.0)"
    row = {"id": "200 * n + t.id", "run_id": "n + 1", "backend_id": "n + 1", "median": median}
    copy_rows(db, "results", "t.id <= 200", **row)
    copy_rows(db, "rounds", "result_id <= 200", result_id="200 * n + result_id")
    db.commit()
    db.close()
    dump = timed("sqlite3", store, ".dump")
    times = []
    for command in [["history"], ["report", "--out", str(folder)]]:
        seconds, peak = (take(TRUELINE, *command, "--db", store) for take in (timed, peak_mib))
        print(f"{runs} runs: {command[0]} takes {seconds / dump:.2f} dumps and {peak:.0f} MiB")
        times.append(seconds)
    print(f"{runs} runs: the page has {(folder / 'index.html').stat().st_size / 2**20:.1f} MiB")
    return times


def scale(folder: Path) -> None:
    suite, first = folder / "wide.yaml", folder / "first.db"
    case = {"workload": "eigh", "matrix": {"n": [*range(1, 21)], "batch": [*range(1, 11)]}}
    suite.write_text(json.dumps({"backends": ["cpu"], "cases": [case]}))
    command = [str(TRUELINE), "run", str(suite), "--rounds", "1", "--db", str(first)]
    subprocess.run(command, check=True, capture_output=True)
    small, large = large_store(1000, first, folder), large_store(10000, first, folder)
    print(
        "Ten times the store: history {:.1f}x, report {:.1f}x".format(
            *(b / a for a, b in zip(small, large))
        )
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["accuracy", "scale"])
    parser.add_argument("--labelled", type=Path, help="files of the Turing Change Point Dataset")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.part == "scale":
            return scale(folder)
        if options.labelled:
            labelled(options.labelled, folder)
        for outliers in (0, 0.02):
            seeded_steps(outliers, folder)
        false_alarms(folder)


if __name__ == "__main__":
    main()
