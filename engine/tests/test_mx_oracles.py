"""The MX codecs against ml_dtypes, torchao and exact arithmetic. mx_oracles.py does the work."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from libtrueline import BUILD


def test_codes_boundaries_and_scales_match_their_oracles(tmp_path):
    python = os.environ.get("TRUELINE_PYTHON")
    if not python:
        pytest.skip("set TRUELINE_PYTHON to an interpreter with ml_dtypes and torchao")
    script = Path(__file__).with_name("mx_oracles.py")
    done = subprocess.run(
        [python, script, BUILD.resolve() / "trueline", tmp_path], capture_output=True, text=True
    )
    if "No module named 'ml_dtypes'" in done.stderr:
        pytest.skip(f"{python} has no ml_dtypes")
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout.splitlines()[-1])
    assert [each for each in found if each["differ"] or each["compared"] < 100] == []
    checks = {each["check"] for each in found}
    assert checks >= {"every_code", "every_boundary", "exact"}
    if "torchao" not in checks:
        pytest.skip(f"{python} has no torchao; the other oracles agree")
