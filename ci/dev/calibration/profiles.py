#!/usr/bin/env python3
"""Plants a 5% slowdown in one of 40 functions, and counts the gates that name that one first.

    ci/dev/calibration/profiles.py build/trueline [--gates 20] [--kind program|library|python]

All the functions do equal work, and the planted one then does three times as much. With
--unchanged it profiles two equal sides instead, and counts the profiles that name any function.
"""

from __future__ import annotations

import argparse
import json
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Callable

FUNCTIONS = 40
SLOWDOWN = 0.05
NATIVE_STEPS, PYTHON_STEPS = 120_000, 1000

Case = dict[str, Any]


def steps_of(usual: int, planted: int | None) -> list[int]:
    extra = round(SLOWDOWN * FUNCTIONS * usual)
    return [usual + extra * (index == planted) for index in range(FUNCTIONS)]


def native_source(planted: int | None) -> str:
    functions = "".join(
        f"__attribute__((noinline)) unsigned long step_{index}(unsigned long x) {{\n"
        f"    for (int i = 0; i < {steps}; i++) x = (x ^ x >> 7) * {2 * index + 1001};\n"
        "    return x;\n}\n"
        for index, steps in enumerate(steps_of(NATIVE_STEPS, planted))
    )
    calls = "".join(f"    x = step_{index}(x);\n" for index in range(FUNCTIONS))
    return f"{functions}unsigned long work(unsigned long x) {{\n{calls}    return x + 1;\n}}\n"


def compile_in(folder: Path, *words: str) -> None:
    subprocess.run(["cc", "-O2", "-g", "-fomit-frame-pointer", *words], cwd=folder, check=True)


def write_native(folder: Path, planted: int | None) -> None:
    (folder / "work.c").write_text(native_source(planted))
    (folder / "main.c").write_text(
        "unsigned long work(unsigned long);\n"
        "int main(int count, char **words) { return work(count) == 0; }\n"
    )


def make_program(folder: Path, planted: int | None) -> Case:
    write_native(folder, planted)
    compile_in(folder, "main.c", "work.c", "-o", "program")
    return {"workload": "command", "run": ["./program"]}


def make_library(folder: Path, planted: int | None) -> Case:
    write_native(folder, planted)
    compile_in(folder, "-shared", "-fPIC", "work.c", "-o", "libwork.so")
    compile_in(folder, "main.c", "-L.", "-lwork", "-Wl,-rpath,$ORIGIN", "-o", "program")
    return {"workload": "command", "run": ["./program"]}


def make_python(folder: Path, planted: int | None) -> Case:
    functions = "".join(
        f"def step_{index}(x):\n    for i in range({steps}):\n"
        f"        x = (x * {2 * index + 1001} + 1) % 65521\n    return x\n\n\n"
        for index, steps in enumerate(steps_of(PYTHON_STEPS, planted))
    )
    calls = "".join(f"    x = step_{index}(x)\n" for index in range(FUNCTIONS))
    (folder / "work.py").write_text(f"{functions}def work(x):\n{calls}")
    (folder / "bench.py").write_text("import work\n\n\ndef run():\n    work.work(1)\n")
    return {"workload": "python", "run": "bench.py:run"}


KINDS: dict[str, Callable[[Path, int | None], Case]] = {
    "program": make_program,
    "library": make_library,
    "python": make_python,
}


def compare(trueline: Path, command: str, kind: str, planted: int | None) -> tuple[Case, float]:
    """Returns the case's answer, and the seconds that went on anything but the verdict."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for side, function in (("base", None), ("head", planted)):
            (folder / side).mkdir()
            case = KINDS[kind](folder / side, function)
        (folder / "head/bench.yaml").write_text(json.dumps({"cases": [{"name": kind, **case}]}))
        words = [command, "head/bench.yaml", "--base", "./base", "--head", "./head", "--json"]
        start = time.monotonic()
        done = subprocess.run([trueline, *words], cwd=folder, capture_output=True, text=True)
        seconds = time.monotonic() - start
    if not done.stdout:
        raise SystemExit(done.stderr)
    answer = json.loads(done.stdout)
    return answer["cases"][0], seconds - answer.get("seconds", 0)


def count_planted(trueline: Path, kind: str, gates: int) -> None:
    slower = first = others = 0
    times = []
    for planted in random.Random(kind).choices(range(FUNCTIONS), k=gates):
        case, seconds = compare(trueline, "gate", kind, planted)
        named = [function["function"] for function in case["profile"]]
        slower += case["verdict"] == "slower"
        first += named[:1] == [f"step_{planted}"]
        others += any(name != f"step_{planted}" for name in named)
        times.append(seconds)
        print(f"  step_{planted}: {case['verdict']}, {named}, {seconds:.1f} s", flush=True)
    print(
        f"{kind}: of {gates} gates, {slower} found it slower, {first} named it first and {others} "
        f"named another; a profile took {statistics.median(times):.1f} s, at most {max(times):.1f}"
    )


def count_unchanged(trueline: Path, kind: str, gates: int) -> None:
    named = sum(bool(compare(trueline, "profile", kind, None)[0]["profile"]) for _ in range(gates))
    print(f"{kind}: of {gates} profiles of equal sides, {named} named a function", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trueline", type=Path)
    parser.add_argument("--gates", type=int, default=20)
    parser.add_argument("--kind", choices=KINDS, action="append")
    parser.add_argument("--unchanged", action="store_true")
    options = parser.parse_args()
    count = count_unchanged if options.unchanged else count_planted
    for kind in options.kind or KINDS:
        count(options.trueline.resolve(), kind, options.gates)


if __name__ == "__main__":
    main()
