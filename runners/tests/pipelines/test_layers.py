"""The check of the layers, which ci/lint runs."""

import subprocess
import sys

import pytest
from conftest import ROOT


def check(folder, source, include):
    """Runs it with the project's table on a tree in which `source` includes one header."""
    headers = ["runners/cli/a.h", "runners/suite/a.h", "runners/tune/a.h", "runners/new/a.h"]
    headers += ["runners/include/trueline/a.h", "runners/workloads/graphs/a.h", "engine/ops/a.h"]
    for name in [*headers, source]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"\n#include {include}\n" if name == source else "")
    tools = ROOT / "ci/dev"
    command = [sys.executable, tools / "check_layers.py", tools / "layers.txt", source]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("source", "include", "words"),
    [
        ("runners/gate/x.c", '"runners/cli/a.h"', "runners/gate may not use runners/cli"),
        ("runners/gate/x.c", '"../cli/a.h"', "runners/gate may not use runners/cli"),
        ("runners/time/x.c", '"runners/tune/a.h"', "runners/time may not use runners/tune"),
        ("engine/core/x.h", '"engine/ops/a.h"', "engine/core may not use engine/ops"),
        ("results/store/x.c", "<trueline/a.h>", "results may not use runners"),
        ("runners/workloads/x.c", '"graphs/a.h"', "may not use runners/workloads/graphs"),
        ("runners/cli/x.c", '"runners/new/a.h"', "runners/new has no place"),
    ],
)
def test_an_include_that_points_up_or_across_fails(tmp_path, source, include, words):
    done = check(tmp_path, source, include)
    assert done.returncode == 1 and done.stdout.startswith(f"{source}:2:") and words in done.stdout


@pytest.mark.parametrize(
    ("source", "include"),
    [
        ("runners/cli/x.c", '"runners/suite/a.h"'),
        ("runners/suite/x.c", '"engine/ops/a.h"'),
        ("runners/suite/x.c", "<stdio.h>"),
        ("runners/suite/tests/x.c", '"runners/cli/a.h"'),
    ],
)
def test_other_includes_pass(tmp_path, source, include):
    done = check(tmp_path, source, include)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
