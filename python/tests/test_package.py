"""The package of the build folder, as a user calls it."""

import csv
import io
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TRUELINE_BUILD_DIR", ROOT / "build")).resolve()
WITH_PACKAGE = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
sys.path.insert(0, WITH_PACKAGE["PYTHONPATH"])

import trueline  # noqa: E402

SUITE = """
backends: [cpu, reference]
cases:
- {workload: eigh, n: 3, batch: 2}
- {workload: eigh, n: 4, vectors: false}
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(*words, environment=WITH_PACKAGE, **options):
    words = [sys.executable, "-m", "trueline", *words]
    return subprocess.run(words, env=environment, capture_output=True, text=True, **options)


@pytest.mark.parametrize(("other", "library"), [(False, "numpy"), (True, "numpy"), (True, "torch")])
def test_arrays(other, library):
    python = os.environ.get("TRUELINE_PYTHON") if other else sys.executable
    if not python:
        pytest.skip("set TRUELINE_PYTHON to an interpreter with PyTorch and a current NumPy")
    script = Path(__file__).with_name("array_checks.py")
    subprocess.run([python, script, library], env=WITH_PACKAGE, check=True)


def test_the_version_is_the_commands():
    assert command("--version").stdout == f"trueline {trueline.__version__}\n"


def test_python_leaves_no_trace_in_the_command(tmp_path):
    (tmp_path / "look").write_text("env > seen; grep SigIgn /proc/$$/status > ignored")
    environment = {name: WITH_PACKAGE[name] for name in ("PATH", "PYTHONPATH")}
    command("time", "--rounds=1", "--budget=1s", "sh look", environment=environment, check=True)
    assert "LC_CTYPE" not in (tmp_path / "seen").read_text()
    ignored = int((tmp_path / "ignored").read_text().split()[1], 16)
    assert not ignored & 1 << signal.SIGPIPE - 1


def test_rows_hold_what_the_store_does(tmp_path):
    (tmp_path / "suite.yaml").write_text(SUITE)
    label = '=two\nlines, "é\u2028"'
    command("run", "suite.yaml", "--rounds=1", "--filter=n=3", f"--label={label}", check=True)
    command("verify", "suite.yaml", "--label=--all", check=True)
    rows = trueline.results()
    assert [row["run"] for row in rows] == [1, 1, 2, 2, 2, 2]
    assert trueline.results(tmp_path / "trueline.db", 1) == rows[:2]
    assert trueline.results(run="latest") == trueline.results(run="--all") == rows[2:]

    timings = sqlite3.connect("trueline.db").execute("SELECT backend, median FROM timings")
    assert {row["backend"]: row["median"] for row in rows[:2]} == dict(timings)
    assert (rows[0]["label"], rows[0]["params.n"], rows[0]["complete"]) == (label, 3, True)
    assert rows[2]["median"] is None
    assert list(rows[0]) == next(
        csv.reader(io.StringIO(command("export", "1", "--format=csv").stdout))
    )


def test_rows_are_masked(tmp_path, monkeypatch):
    (tmp_path / "suite.yaml").write_text(SUITE)
    command("verify", "suite.yaml", "--filter=n=3", "--label=by madeUp1234567", check=True)
    assert trueline.results()[0]["label"] == "by madeUp1234567"
    monkeypatch.setenv("API_TOKEN", "madeUp1234567")
    assert trueline.results()[0]["label"] == "by ***"


def test_a_bad_store_raises_with_the_cause(tmp_path):
    with pytest.raises(ValueError, match="absent.db"):
        trueline.results("absent.db")
    (tmp_path / "notes.txt").write_text("These are no results.\n" * 50)
    with pytest.raises(ValueError, match="notes.txt"):
        trueline.results("notes.txt")
    assert os.listdir() == ["notes.txt"]
    assert "--format jsonl" in command("export", "--all").stderr
    assert "both" in command("export", "--all", "--format=jsonl", "1").stderr


def test_a_build_names_all_the_libraries_that_it_lacks(tmp_path):
    hidden = {**os.environ, "PKG_CONFIG_LIBDIR": str(tmp_path), "PKG_CONFIG_PATH": ""}
    words = [shutil.which("cmake"), "-S", ROOT, "-B", "build"]
    finished = subprocess.run(words, env=hidden, capture_output=True, text=True)
    assert finished.returncode != 0
    advice = next(line for line in finished.stderr.splitlines() if "apt install" in line)
    assert {"libjson-c-dev", "libzip-dev", "libhwloc-dev", "libyaml-dev"} <= set(advice.split())
