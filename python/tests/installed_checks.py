"""Uses the package that this interpreter has installed, in the current folder."""

import importlib.metadata
import json
import subprocess
import sys
from pathlib import Path

import trueline

SUITE = f"""
backends: [cpu, openblas, reference]
cases:
- {{workload: linear, m: 8, n: 8, k: 8, kernel: openblas}}
- {{workload: command, run: [/bin/true]}}
- {{workload: python, run: ["work.py:work"], python: "{sys.executable}"}}
"""


def command(*words, **options):
    words = [Path(sys.executable).with_name("trueline"), *words]
    return subprocess.run(words, capture_output=True, text=True, **options)


assert importlib.metadata.version("trueline-bench") == trueline.__version__
assert Path(trueline.__file__).with_name("py.typed").exists()
assert json.loads(command("list", "quick", "--json", check=True).stdout)

Path("work.py").write_text("def work():\n    return sum(range(100))\n")
Path("suite.yaml").write_text(SUITE)
finished = command("run", "suite.yaml", "--rounds=1")
rows = trueline.results()
assert [row["status"] for row in rows] == ["ok"] * 5, finished.stdout + finished.stderr
assert rows[0]["kernel"].startswith("linear_openblas"), "the cpu back end did not find OpenBLAS"

Path("twice.py").write_text(
    "import numpy\ndef inputs(): return numpy.random.rand(8)\ndef twice(x): return x + x\n"
)
rows = trueline.check("twice.py:twice", reference="twice.py:twice", untimed=True)
assert [row["status"] for row in rows] == ["ok"] * 2

without_gnuplot = command("report", env={"PATH": "/nonexistent"})
assert "gnuplot is not on the PATH" in without_gnuplot.stderr, without_gnuplot.stderr
