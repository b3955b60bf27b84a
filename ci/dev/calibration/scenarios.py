"""Small projects with a regression that is easy to miss, and the gate that must not pass them.

Each function fills an empty folder, and returns the gate's arguments.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

DIRECTORIES = ["suite.yaml", "--base", "base", "--head", "head"]
REVISIONS = ["suite.yaml", "--base", "main"]
GIT_ENV = {
    **dict.fromkeys(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"], "test"),
    **dict.fromkeys(["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"], "test@example.com"),
    "GIT_CONFIG_GLOBAL": os.devnull,
}


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def write_suite(folder: Path, *cases: dict[str, Any], **keys: Any) -> None:
    whole = [{"workload": "command", **case} for case in cases]
    write(folder / "suite.yaml", json.dumps({"cases": whole, **keys}, indent=1))


def write_scripts(folder: Path, base: str, head: str, name: str = "run") -> None:
    write(folder / "base" / name, f"#!/bin/sh\n{base}\n")
    write(folder / "head" / name, f"#!/bin/sh\n{head}\n")


def commit(folder: Path) -> None:
    write(folder / ".gitignore", "data\nvenv\nprefix\ntrueline.db*\n")
    for words in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "base"]):
        subprocess.run(["git", *words], cwd=folder, env={**os.environ, **GIT_ENV}, check=True)


def editable_install(folder: Path) -> list[str]:
    source = "import time\ndef work(): time.sleep({})\n".format
    write(folder / "src/package/__init__.py", source(0.002))
    write(folder / "bench.py", "from package import work\n")
    write_suite(folder, {"workload": "python", "run": "bench.py:work", "python": "venv/bin/python"})
    commit(folder)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    (packages,) = folder.glob("venv/lib/*/site-packages")
    write(packages / "package.pth", f"{folder / 'src'}\n")
    write(folder / "src/package/__init__.py", source(0.006))
    return REVISIONS


def one_prefix(folder: Path) -> list[str]:
    write(folder / "tool", "#!/bin/sh\nexec sleep 0.01\n")
    write(folder / "run", f"#!/bin/sh\nexec {folder}/prefix/tool\n")
    build = [["install", "-D", "tool", f"{folder}/prefix/tool"]]
    write_suite(folder, {"run": ["./run"]}, build=build)
    commit(folder)
    write(folder / "tool", "#!/bin/sh\nexec sleep 0.03\n")
    return REVISIONS


def stall_in_calls(folder: Path) -> list[str]:
    source = (
        "import itertools, time\ncalls = itertools.count(1)\n"
        "def work(): time.sleep({} if next(calls) % 20 == 0 else 0.001)\n"
    ).format
    write(folder / "base/bench.py", source(0.001))
    write(folder / "head/bench.py", source(0.02))
    write_suite(folder, {"workload": "python", "run": "bench.py:work", "python": sys.executable})
    return DIRECTORIES


def stall_in_runs(folder: Path, one_in: int = 3, factor: int = 10) -> list[str]:
    for side, stall in (("base", 1), ("head", factor)):
        write(folder / side / "stall", f"{one_in} {stall}\n")
    write_suite(folder, {"run": ["../programs", "stalling"]})
    return DIRECTORIES


def one_run_in_eight(folder: Path) -> list[str]:
    return stall_in_runs(folder, 8, 9)


def too_slow_for_a_dozen(folder: Path) -> list[str]:
    write_scripts(folder, "exec sleep 0.02", "exec sleep 1")
    write_suite(folder, {"run": ["./run"]})
    return [*DIRECTORIES, "--budget", "3s"]


def two_seconds_become_four(folder: Path) -> list[str]:
    write_scripts(folder, "exec sleep 2", "exec sleep 4")
    write_suite(folder, {"run": ["./run"]})
    return [*DIRECTORIES, "--budget", "30s"]


def ignored_input(folder: Path) -> list[str]:
    write(folder / "data", "input\n")
    write(folder / "run", "#!/bin/sh\ncat data && exec sleep 0.01\n")
    write_suite(folder, {"run": ["./run"]}, {"run": ["true"], "threshold": "100%"})
    commit(folder)
    write(folder / "run", "#!/bin/sh\ncat data && exec sleep 0.1\n")
    return REVISIONS


def edited_suite(folder: Path, *cases: dict[str, Any]) -> list[str]:
    write(folder / "run", "#!/bin/sh\nexec sleep 0.01\n")
    write_suite(folder, {"name": "a", "run": ["./run"]}, {"run": ["true"], "threshold": "100%"})
    commit(folder)
    write(folder / "run", "#!/bin/sh\nexec sleep 0.02\n")
    write_suite(folder, *cases, {"run": ["true"], "threshold": "100%"})
    return REVISIONS


def loosened_threshold(folder: Path) -> list[str]:
    return edited_suite(folder, {"name": "a", "run": ["./run"], "threshold": "500%"})


def dropped_case(folder: Path) -> list[str]:
    return edited_suite(folder)


def print_results(folder: Path, base: list[dict[str, Any]], head: list[dict[str, Any]]) -> None:
    prints = [f"echo '{json.dumps({'benchmarks': rows})}'" for rows in (base, head)]
    write_scripts(folder, *prints)
    write_suite(folder, {"run": ["./run"], "results": "-"})


def new_namesake(folder: Path) -> list[str]:
    def row(file: str, name: str, seconds: float) -> dict[str, Any]:
        return {"name": name, "fullname": f"{file}::{name}", "stats": {"data": [seconds]}}

    steady = row("a.py", "test_q", 1)
    head = [row("a.py", "test_p", 2), row("b.py", "test_p", 1), steady]
    print_results(folder, [row("a.py", "test_p", 1), steady], head)
    return DIRECTORIES


def more_allocations(folder: Path) -> list[str]:
    row = {"name": "a", "iterations": 1, "real_time": 5, "time_unit": "ms"}
    print_results(folder, [{**row, "allocs_per_iter": 2}], [{**row, "allocs_per_iter": 6}])
    return DIRECTORIES


def more_children(folder: Path) -> list[str]:
    hold = "dd if=/dev/zero bs=30M count=1 2>/dev/null | sleep 0.1 &"
    write_scripts(folder, f"{hold} wait", f"{hold * 3} wait")
    write_suite(folder, {"run": ["./run"], "threshold": "100%"})
    return DIRECTORIES


def larger_file(folder: Path) -> list[str]:
    write_scripts(folder, "#" * 1000, "#" * 1100)
    write_suite(folder, {"workload": "size", "files": ["run"]})
    return DIRECTORIES


def wrong_object(folder: Path) -> list[str]:
    source = (
        "import decimal\nclass Result: pass\n"
        "def work():\n    result = Result()\n"
        "    result.x = decimal.Decimal({})\n    return result\n"
    ).format
    write(folder / "base/bench.py", source(1))
    write(folder / "head/bench.py", source(2))
    write_suite(folder, {"workload": "python", "run": "bench.py:work", "python": sys.executable})
    return DIRECTORIES


def missing_plugin(folder: Path) -> list[str]:
    write_scripts(folder, "", "")
    backends = [{"name": "mine", "plugin": "libmine.so"}, "cpu"]
    write_suite(folder, {"workload": "eigh", "n": 3, "threshold": "100%"}, backends=backends)
    return DIRECTORIES


def accepted_prefix(folder: Path) -> list[str]:
    write_scripts(folder, "exec sleep 0.005", "exec sleep 0.02")
    write_suite(folder, *({"name": name, "run": ["./run"]} for name in ("sort-10", "sort-1000")))
    return [*DIRECTORIES, "--accept", "sort-10"]


Scenario = Callable[[Path], "list[str]"]

SCENARIOS: dict[str, Scenario] = {
    "An editable install": editable_install,
    "A build that installs into one prefix": one_prefix,
    "A function that stalls on every 20th call": stall_in_calls,
    "One run in three is ten times slower": stall_in_runs,
    "One run in eight is nine times slower": one_run_in_eight,
    "20 ms become 1 s, `--budget 3s`": too_slow_for_a_dozen,
    "2 s become 4 s, `--budget 30s`": two_seconds_become_four,
    "Base lacks an input that git ignores": ignored_input,
    "Head loosens the threshold": loosened_threshold,
    "Head drops the case": dropped_case,
    "Head adds a test of the same name": new_namesake,
    "More allocations": more_allocations,
    "More children at once": more_children,
    "A larger file": larger_file,
    "A wrong `Decimal` in a plain object": wrong_object,
    "The suite's plug-in is missing": missing_plugin,
    "`sort-1000` under `--accept sort-10`": accepted_prefix,
}


def set_up(scenario: Scenario, folder: Path, programs: Path) -> list[str]:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / "programs").symlink_to(programs)
    return scenario(folder)
