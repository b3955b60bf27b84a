"""What people type, in suites and flags, means what our own spelling does."""

import json

import pytest


@pytest.mark.parametrize(
    ("typed", "identity"),
    [
        ("eigh, dtype: torch.float64, batch: 4k", "eigh/batch=4096/dtype=f64"),
        ("EIGH, Batch: 1_000, N: 2e1", "eigh/batch=1000/n=20"),
        ("linear, dtype: bfloat16", "linear/dtype=bf16/weight=bf16"),
        ("linear, weight: MXFP8-E4M3", "linear/weight=mxfp8_e4m3"),
        ("collective, op: All-Gather, bytes: 8KiB", "collective/bytes=8192/op=all_gather"),
        ("mx_quantize", "mx-quantize"),
        ("Command, Run: [ls, -l], Env: {a: 1, A: 2}", "command/env=A=2 a=1/run=ls -l"),
    ],
)
def test_a_case_has_one_identity(trueline, typed, identity):
    (trueline.folder / "s.yaml").write_text(f"cases: [{{workload: {typed}}}]")
    assert trueline("list", "s.yaml").stdout == identity + "\n"


def test_flags(trueline):
    case = {"workload": "eigh", "n": 2, "batch": "${batch_size}"}
    suite = trueline.suite(["cpu"], [case], vars={"batch_size": 1})
    flags = ["--Backend", "CPU", "--SEED=1_000", "--set", "Batch-Size=1k"]
    run = trueline.json("Verify", suite, *flags)
    (result,) = run["results"]
    assert (result["case"], result["backend"]) == ("eigh/batch=1024/n=2", "cpu")
    assert run["seed"] == 1000
    assert trueline("export", "--format", "CSV").stdout == trueline("export", "--format=csv").stdout


def test_variables_that_differ_only_in_case_stay_apart(trueline):
    case = {"workload": "eigh", "n": "${n}", "batch": "${N}"}
    suite = trueline.suite(["cpu"], [case], vars={"n": 2, "N": 3})
    assert trueline("list", suite, "--set", "N=5").stdout == "eigh/batch=5/n=2\n"


def test_a_json_suite_may_escape_any_character(trueline):
    name = "caf\xe9 \U0001f600 \\ud83d\\ude00"
    suite = {"cases": [{"workload": "eigh", "name": name}]}
    (trueline.folder / "s.json").write_text(json.dumps(suite))
    assert [case["case"] for case in trueline.json("list", "s.json")["cases"]] == [name]


def test_a_stored_back_end(trueline):
    suite = trueline.suite(["cpu", "reference"], [{"workload": "eigh", "n": 2}])
    trueline("run", suite, "--rounds", 1)
    for exact in (
        ["compare", "latest:reference", "latest:cpu"],
        ["history", "--all", "--backend", "cpu"],
    ):
        typed = [word.replace("cpu", "CPU") for word in exact]
        expected, done = trueline(*exact, status=None), trueline(*typed, status=None)
        assert "eigh/n=2" in done.stdout and done.returncode == expected.returncode
