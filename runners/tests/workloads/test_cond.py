"""The cond workload, and graphs and nested steps in the worker protocol."""

import time

import pytest
from conftest import BUILD, ROOT
from worker_client import PYTHON, needs

MODES = {"mode": ["eager", "graph"]}
PREDICATES = {"predicate": ["true", "false", "alternating"]}
SMALL = {"workload": "cond", "width": 19}
EVERY_BODY = [
    {**SMALL, "matrix": {**MODES, **PREDICATES, "body": ["layers", "training"]}},
    {**SMALL, "length": 9, "matrix": {**MODES, "body": ["chain", "loop"]}},
]
FLOW = {"workloads": [BUILD / "tests" / "flow.so"]}


def first_round(result):
    return result["rounds"][0]


def exported(trueline, *args, **options):
    trueline(*args, **options)
    return trueline.json("export")["results"]


def needs_opencl(trueline):
    backends = trueline.json("devices", "--backend", "opencl", status=None)["backends"]
    if not any(b["name"] == "opencl" and b["available"] for b in backends):
        pytest.skip("there is no OpenCL device")


def test_a_replay_gives_the_bits_of_eager_mode(trueline):
    outputs = {}
    for result in exported(trueline, "verify", trueline.suite(["reference", "cpu"], EVERY_BODY)):
        params = result["params"]
        key = (result["backend"], params["body"], params["predicate"])
        outputs.setdefault(key, []).append(result["output_hash"])
    assert len(outputs) == 16
    assert all(eager and eager == graph for eager, graph in outputs.values())


def test_capture_is_stored_apart_from_replay(trueline):
    suite = trueline.suite(["cpu"], [{"workload": "cond", "body": "chain", "matrix": MODES}])
    eager, graph = exported(trueline, "run", suite, "--rounds", 1)
    assert "captures" not in first_round(eager).get("metrics", {})
    metrics = first_round(graph)["metrics"]
    assert (metrics["captures"], metrics["graph_breaks"]) == (1, 0)
    assert (metrics["graph_operations"], metrics["graph_kernels"]) == (100, 1)
    assert metrics["capture_seconds"] > 0 and metrics["buffer_bytes"] == 0


def test_the_private_pool_is_accounted_for(trueline):
    suite = trueline.suite(["cpu"], [{**SMALL, "body": "chain", "length": 1000}])
    metrics = first_round(*exported(trueline, "verify", suite))["metrics"]
    assert metrics["buffer_bytes"] < metrics["temporary_bytes"] and metrics["peak_bytes"] > 0
    assert metrics["fragmentation"] == pytest.approx(1 - metrics["peak_bytes"] / 2**21)


def test_a_break_is_stored_or_fails_by_stance(trueline):
    needs_opencl(trueline)
    stances = {"stance": ["allow_breaks", "eager_on_recapture", "fail_on_break"]}
    suite = trueline.suite(["opencl"], [{**SMALL, "body": "loop", "length": 3, "matrix": stances}])
    *allowed, failed = exported(trueline, "verify", suite, status=3)
    for result in allowed:
        metrics = first_round(result)["metrics"]
        assert result["status"] == "ok" and metrics["graph_breaks"] == 1
        assert metrics["first_break"].startswith("while_loop")
    assert failed["status"] == "failed" and "graph break: while_loop" in failed["reason"]


def test_a_body_without_a_branch_refuses_a_predicate(trueline):
    suite = trueline.suite(["cpu"], [{**SMALL, "body": "chain", "predicate": "alternating"}])
    assert "no branch to choose" in trueline("verify", suite, status=2).stderr


def test_bad_control_flow_fails_with_its_cause_and_the_run_goes_on(trueline):
    faults = {"fault": ["branches", "predicate", "none"], "captured": [True, False]}
    suite = trueline.suite(["cpu"], [{"workload": "flow", "matrix": faults}], **FLOW)
    causes = {
        "branches": "result 0 is f32[1] in the true branch, but f32[2] in the false branch",
        "predicate": "the predicate must be one bool, integer or real value, not f32[2]",
    }
    for result in trueline.results("verify", suite, status=3):
        cause = causes.get(result["params"]["fault"])
        assert result["status"] == ("failed" if cause else "ok")
        assert not cause or cause in result["reason"]


@pytest.mark.parametrize("captured", [True, False])
def test_an_endless_loop_is_stopped_by_the_timeout(trueline, captured):
    case = {"workload": "flow", "captured": captured, "timeout": "0.5s"}
    suite = trueline.suite(["cpu"], [{**case, "fault": "endless"}, {"workload": "flow"}], **FLOW)
    start = time.monotonic()
    endless, after = trueline.results("verify", suite, status=3)
    assert "timeout" in endless["reason"] and after["status"] == "ok"
    assert time.monotonic() - start < 30


def test_a_worker_from_before_graphs_is_skipped(trueline):
    needs("numpy")
    worker = [PYTHON, "-B", ROOT / "docs" / "examples" / "numpy_worker.py"]
    backends = ["cpu", {"name": "old", "worker": worker, "env": {"OMP_NUM_THREADS": 1}}]
    cases = [{**SMALL, "matrix": MODES}, {"workload": "flow"}]
    results = trueline.results("verify", trueline.suite(backends, cases, **FLOW))
    assert {(r["backend"], r["status"]) for r in results} == {("cpu", "ok"), ("old", "skipped")}


def test_pytorch_runs_every_body_and_says_how(trueline):
    needs("torch")
    functional = {"name": "functional", "type": "torch", "options": {"control": "functional"}}
    on_both = {**SMALL, "length": 3, "mode": "eager", "matrix": {"body": ["layers", "loop"]}}
    strict = {**SMALL, "stance": "fail_on_break", "backends": ["torch"]}
    cases = [*({**case, "backends": ["torch"]} for case in EVERY_BODY), on_both, strict]
    suite = trueline.suite(["torch", functional], cases)
    *results, refused = exported(trueline, "verify", suite, env={"TRUELINE_PYTHON": PYTHON})
    assert refused["status"] == "skipped" and "only on CUDA" in refused["reason"]
    for result in results:
        params, is_functional = result["params"], result["backend"] == "functional"
        assert result["status"] == "ok", result
        assert result["kernel"].startswith("eager") == (params["mode"] == "graph")
        names = ("torch.while_loop", "torch.cond") if is_functional else ("while", "Python if")
        assert params["body"] == "chain" or names[params["body"] != "loop"] in result["kernel"]


def test_a_file_is_run_as_a_program(trueline):
    case = {"workload": "cond", "file": "mlp-cond"}
    eager, graph = exported(
        trueline, "verify", trueline.suite(["cpu"], [{**case, "matrix": MODES}])
    )
    assert eager["output_hash"] == graph["output_hash"] and "relative_error" in graph["numerics"]
    assert first_round(graph)["metrics"]["captures"] == 1
    refused = trueline("verify", trueline.suite(["cpu"], [{**case, "body": "loop"}]), status=2)
    assert "a file is a whole program" in refused.stderr
