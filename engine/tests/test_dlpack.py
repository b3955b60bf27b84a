"""DLPack 1.0 needs newer libraries than distributions have, so TRUELINE_PYTHON runs the checks."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

PYTHON = os.environ.get("TRUELINE_PYTHON") or sys.executable


@pytest.mark.parametrize(("library", "oldest"), [("numpy", (2, 2)), ("torch", (2, 9))])
def test_exchange(library, oldest):
    ask = f"from importlib.metadata import version; print(version({library!r}))"
    found = subprocess.run([PYTHON, "-c", ask], capture_output=True, text=True, check=False).stdout
    if not found or tuple(map(int, found.split(".")[:2])) < oldest:
        pytest.skip(
            f"set TRUELINE_PYTHON to an interpreter with {library} {oldest[0]}.{oldest[1]}+"
        )
    subprocess.run([PYTHON, Path(__file__).with_name("dlpack_exchange.py"), library], check=True)
