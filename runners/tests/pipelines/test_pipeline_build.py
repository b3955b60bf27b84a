"""What ci/pipeline-gate builds. A stand-in for CMake hands it the command under test."""

import os
import shutil
import subprocess

import pytest
from conftest import BUILD, ROOT
from projects import Repository, write_script, write_suite

PROGRAM = {"name": "program", "run": ["true"]}
OPERATION = {"workload": "eigh", "n": 2, "batch": 1}

CMAKE = f"""echo "$@" >> "$LOG"
[ "$1" = --build ] || exit 0
mkdir -p "$2/lib" && cp -rL "{BUILD}/trueline" "{BUILD}/libexec" "{BUILD}/share" "$2"
cp -L "{BUILD}/lib/libtrueline.so.1" "$2/lib"
[ "$3" = --target ] || cp -r "{BUILD}/lib/trueline" "$2/lib"
"""


@pytest.fixture
def job(tmp_path):
    source, project, log = tmp_path / "source", Repository(tmp_path / "project"), tmp_path / "log"
    shutil.copytree(ROOT / "ci", source / "ci")
    for name in ["CMakeLists.txt", "engine", "results", "reports", "runners", "suites"]:
        (source / name).write_text("")
    write_script(tmp_path / "bin/cmake", CMAKE)
    write_script(tmp_path / "bin/dpkg-query", 'echo "$@" >> "$LOG"; echo installed')
    project.git("remote", "add", "origin", project.folder)
    env = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "LOG": log, "GITHUB_ACTIONS": ""}
    env |= {"GATE_SUITES": "bench.yaml", "GATE_BASE": "main", "GATE_CACHE": ".trueline-cache"}
    env |= {"GATE_ARGUMENTS": "--budget=1ms\n--inconclusive=pass"}

    def run(base_cases, head_cases):
        """Returns what it asked of CMake and of the package manager."""
        for cases in [base_cases, None]:
            write_suite(project.folder / "bench.yaml", cases or head_cases, backends=["reference"])
            if cases:
                project.git("add", "bench.yaml")
                project.git("commit", "-qm", "Base", "--allow-empty")
        log.write_text("")
        subprocess.run(
            source / "ci/pipeline-gate", cwd=project.folder, env=os.environ | env, check=True
        )
        assert ".trueline-cache" not in project.git("status", "--short")
        return log.read_text()

    run.source = source
    return run


def test_programs_need_no_back_end_and_then_no_build(job):
    asked = job([PROGRAM], [PROGRAM])
    assert asked.count("--build") == asked.count("--target command") == 1
    assert "openblas" not in asked and "opencl" not in asked
    assert job([PROGRAM], [PROGRAM, {**PROGRAM, "name": "new"}]) == ""
    (job.source / "runners").write_text("a new release")
    assert "--target command" in job([PROGRAM], [PROGRAM])


@pytest.mark.parametrize("head_cases", [[PROGRAM, OPERATION], [PROGRAM]])
def test_an_operation_on_either_side_gets_its_back_ends(job, tmp_path, head_cases):
    assert "libopenblas-dev" in job([PROGRAM, OPERATION], head_cases)
    assert "eigh/" in (tmp_path / "project/trueline-gate/summary.md").read_text()
