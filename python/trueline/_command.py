"""Calling the command, which lies beside the extension."""

from __future__ import annotations

import json
import os
import subprocess
from typing import Any

from . import _engine

COMMAND = os.path.join(os.path.dirname(_engine.__file__), "bin", "trueline")
GOOD, USAGE = 0, 2  # Exit statuses


def call(
    words: list[str], environment: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Runs the command to its end. Bad input raises ValueError, with the command's message."""
    finished = subprocess.run(
        [COMMAND, *words],
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if finished.returncode == USAGE:
        raise ValueError(complaint(finished))
    return finished


def complaint(finished: subprocess.CompletedProcess[str]) -> str:
    return finished.stderr.strip() or f"trueline ended with status {finished.returncode}"


def results(
    db: str | os.PathLike[str] = "trueline.db", run: int | str | os.PathLike[str] | None = None
) -> list[dict[str, Any]]:
    """Returns a row for each stored result, oldest run first, as `pandas.DataFrame` takes them.

    `run` narrows them to one run: an id, a label, "latest" or an exported file.
    """
    which = ["--all"] if run is None else ["--", str(run)]
    finished = call(["export", "--format=jsonl", f"--db={os.fspath(db)}", *which])
    if finished.returncode != GOOD:
        raise RuntimeError(complaint(finished))
    return [json.loads(line) for line in finished.stdout.split("\n") if line]
