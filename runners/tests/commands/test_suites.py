"""The built-in suites on the back ends that every machine has."""

import re
from pathlib import Path

import pytest

SUITES = sorted((Path(__file__).parents[3] / "suites").glob("*.yaml"))
OUR_ERROR_LIMIT = 10


def test_quick_passes(trueline):
    results = trueline.results("verify", "quick")
    assert {"cpu", "openblas"} <= {result["backend"] for result in results}
    for result in results:
        is_lacking = result["backend"] == "openblas" and result["workload"] != "eigh"
        assert result["status"] == "ok" or (is_lacking and result["status"] == "skipped"), result


def test_the_first_run_fits_70_lines(trueline):
    text = trueline("run", "--rounds", 1, status=None).stdout
    lines = text.splitlines()
    assert len(lines) <= 70
    absent = [b["name"] for b in trueline.json("export")["backends"] if b["absent"]]
    said = [line for line in lines if line.startswith("Absent ")]
    assert [line.split()[1] for line in said] == [f"{name}:" for name in absent]
    assert all(lines.index(line) > lines.index("", 2) for line in said)
    assert "Skipped on openblas" not in text


def test_the_reference_runs_every_conformance_case(trueline):
    results = trueline.results("verify", "conformance", "--backend", "reference")
    listed = trueline.json("list", "conformance")["cases"]
    assert {r["case"]: r["status"] for r in results} == {case["case"]: "ok" for case in listed}


def test_openblas_conforms_in_all_that_it_has(trueline):
    """It shares no code with the judges, so this holds them to an independent library."""
    results = trueline.results("verify", "conformance", "--backend", "openblas")
    has = [
        result
        for result in results
        if result["workload"] == "eigh"
        or (result["workload"] == "linear" and result["params"]["weight"] in ("f32", "f64"))
    ]
    assert {result["workload"] for result in has} == {"eigh", "linear"}
    assert [result for result in has if result["status"] != "ok"] == []
    assert {result["status"] for result in results} <= {"ok", "skipped"}


@pytest.mark.parametrize("isa", ["baseline", "avx2", "avx512"])
def test_our_kernels_conform_with_room_to_spare(trueline, isa):
    env = {"TRUELINE_ISA": isa}
    (cpu,) = trueline.json("devices", "--backend", "cpu", env=env)["backends"]
    if not cpu["available"] or cpu["devices"][0]["properties"]["isa"] != isa:
        pytest.skip(f"this CPU lacks {isa}")
    for result in trueline.results("verify", "conformance", "--backend", "cpu", env=env):
        assert result["status"] == "ok", result
        if result["workload"] == "eigh":
            assert max(result["numerics"].values()) < OUR_ERROR_LIMIT, result


def test_no_suite_lists_the_gpu_vendors():
    assert SUITES
    for suite in SUITES:
        assert not re.search(r"\b(hip|level-zero)\b", suite.read_text()), suite


def interpreter_that_tells(folder):
    """It has no PyTorch, and leaves a line in `started` each time that it runs."""
    python = folder / "old/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(f"#!/bin/sh\necho >> '{folder}/started'\nexit 1\n")
    python.chmod(0o755)
    return folder / "started"


@pytest.mark.parametrize(
    "suite", [s for s in SUITES if "torch" in s.read_text()], ids=lambda s: s.stem
)
def test_the_variable_python_chooses_the_interpreter_of_every_torch(trueline, suite):
    started = interpreter_that_tells(trueline.folder)
    case = trueline.json("list", suite.stem)["cases"][0]["case"]
    for name in [*re.findall(r"name: (torch[\w-]*)", suite.read_text()), "torch:cpu"]:
        started.unlink(missing_ok=True)
        chosen = ["--backend", name, "--filter", case, "--set", "python=old/bin/python"]
        trueline("verify", suite.stem, *chosen, status=None)
        assert started.exists(), name
