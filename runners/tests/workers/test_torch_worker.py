"""The PyTorch worker, one request at a time."""

import math
import os
import sys
from pathlib import Path

import pytest
from worker_client import PYTHON, Client, needs, step, tensor

TESTS = Path(__file__).parents[1]
WORKER = TESTS.parent / "torch" / "worker.py"
NAN = math.nan


@pytest.fixture(scope="module")
def process():
    needs("torch")
    with Client([PYTHON, "-B", TESTS / "stand_ins" / "torch_worker.py", WORKER.parent]) as client:
        yield client


@pytest.fixture
def worker(process):
    assert process.hello("cpu")["status"] == "ok"
    return process


@pytest.fixture
def compiling(process):
    reply = process.hello("cpu", compile=True)
    if reply["status"] == "skipped":
        pytest.skip(reply["reason"])
    assert reply["properties"]["compile_mode"] == "default"
    return process


def load_unary(worker, op, size=2, outputs=2, threads=1):
    tensors = [tensor("x", "input", [size]), tensor("y", "output", [outputs])]
    return worker.load(tensors, [step(op, ["x"], ["y"])], threads)


@pytest.mark.parametrize(
    ("contents", "reason"),
    [(None, "has no PyTorch"), ("", "has no PyTorch"), ("import lost", "No module named 'lost'")],
    ids=["absent", "empty folder", "broken"],
)
def test_without_pytorch_it_gives_the_remedy(tmp_path, contents, reason):
    if contents is not None:
        (tmp_path / "torch").mkdir()
    if contents:
        (tmp_path / "torch" / "__init__.py").write_text(contents)
    with Client([sys.executable, "-BS", WORKER], PYTHONPATH=str(tmp_path)) as client:
        reply = client.hello()
    assert reply["status"] == "skipped"
    assert reason in reply["reason"] and "TRUELINE_PYTHON" in reply["reason"]


def test_an_old_version_without_numpy_skips_what_it_lacks():
    needs("torch")
    prelude = (
        "import runpy, sys; sys.modules['numpy'] = None; import torch;"
        "vars(torch).pop('compile', None); del torch.linalg.eigvalsh;"
        f"runpy.run_path({str(WORKER)!r}, run_name='__main__')"
    )
    with Client([PYTHON, "-Bc", prelude]) as client:
        assert "has no torch.compile" in client.hello(compile=True)["reason"]
        client.hello()
        reply = client.load_eigh(1, 2, vectors=False)
        assert reply["status"] == "skipped" and "no torch.linalg.eigvalsh" in reply["reason"]
        client.load_eigh(1, 2)
        client.execute(a=[2, 1, 1, 2])
        assert client.read("w") == pytest.approx([1, 3])


def test_hello_names_the_build_and_the_device(process):
    reply = process.hello("auto")
    assert reply["device"]["id"] == reply["devices"][0] and reply["devices"][-1] == "cpu"
    assert {"torch", "python", "git_version", "blas", "cpu_capability"} <= set(reply["properties"])
    assert process.hello()["device"]["limits_from"] == "cpu"


@pytest.mark.parametrize("device", ["cuda:99", "cuda:256", "xpu:99", "meta", "abacus"])
def test_an_absent_device_is_never_replaced(process, device):
    reply = process.hello(device)
    assert reply["status"] == "skipped" and f"'{device}'" in reply["reason"]


@pytest.mark.parametrize("option", ["compyle", "compile_mode"])
def test_an_option_without_effect_is_refused(process, option):
    reply = process.hello(**{option: "default"})
    assert reply["status"] == "failed" and option in reply["reason"]


def test_what_it_does_not_know_is_skipped(worker):
    replies = [
        worker.ask("novelty"),
        load_unary(worker, "novelty"),
        worker.load([tensor("x", "novelty", [1])], []),
        worker.load([tensor("x", "input", [1], "novelty")], []),
    ]
    for reply in replies:
        assert reply["status"] == "skipped" and "novelty" in reply["reason"]


def test_a_missing_kernel_is_a_skip(worker):
    load_unary(worker, "no-kernel")
    worker.ok("upload")
    reply = worker.ask("run", calls=1, samples=1)
    assert reply["status"] == "skipped" and "Half" in reply["reason"]


@pytest.mark.parametrize(
    ("uplo", "expected"), [("L", [-0.236068, 4.236068]), ("U", [-997.0005, 1001.0005])]
)
def test_eigh_reads_one_triangle(worker, uplo, expected):
    worker.load_eigh(1, 2, uplo=uplo)
    worker.execute(a=[1, 999, 2, 3])
    assert worker.read("w") == pytest.approx(expected, rel=1e-6)
    assert worker.read("info") == [0]


def test_a_nan_matrix_is_not_mended(worker):
    """Whatever this PyTorch does with it, info may say only what its outputs say."""
    worker.load_eigh(1, 2)
    worker.execute(a=[NAN, 0.1, 0.1, 1])
    assert (worker.read("info") != [0]) == any(map(math.isnan, worker.read("w")))


def test_raising_fails_the_whole_batch(worker):
    identity = [float(i % 9 == 0) for i in range(64)]
    worker.load_eigh(2, 8, vectors=True)
    worker.execute(a=identity + [NAN] * 64)
    if worker.read("info") == [0, 1]:
        pytest.skip("this PyTorch does not raise for a NaN matrix")
    assert worker.read("info") == [2, 2]
    assert all(map(math.isnan, worker.read("w") + worker.read("v")))


def test_a_changed_input_reaches_the_harness(worker):
    load_unary(worker, "clobber")
    worker.execute(x=[1, 2])
    assert worker.read("x") == [0, 0]


def test_a_wrong_shape_is_not_broadcast(worker):
    load_unary(worker, "too-small")
    worker.ok("upload")
    worker.ok("run", calls=1, samples=1)
    reply = worker.ask("download")
    assert reply["status"] == "failed" and "[1], not" in reply["reason"]


def test_an_old_result_does_not_outlive_an_upload(worker):
    load_unary(worker, "double")
    worker.execute(x=[1, 2])
    worker.write("y", [-1, -1])
    worker.ok("upload")
    worker.ok("download")
    assert worker.read("y") == [-1, -1]


@pytest.mark.parametrize("threads", {1, min(2, len(os.sched_getaffinity(0)))})
def test_timing_has_its_threads_but_no_collector_or_autograd(worker, threads):
    load_unary(worker, "settings", outputs=3, threads=threads)
    worker.execute()
    assert worker.read("y") == [threads, 0, 0]


@pytest.mark.parametrize("mode", ["worker", "compiling"])
def test_steps_feed_each_other_and_update_in_place(request, mode):
    worker = request.getfixturevalue(mode)
    worker.load(
        [tensor("x", "input", [2]), tensor("y", "output", [2]), tensor("sum", "in_place", [2])],
        [step("double", ["x"], ["y"]), step("add-to", ["y"], [], ["sum"])],
    )
    worker.execute(calls=3, x=[1, 2], sum=[100, 200])
    assert (worker.read("y"), worker.read("sum")) == ([2, 4], [106, 212])


@pytest.mark.parametrize(
    ("device", "limits"), [("cuda", "cuda:0"), ("hip:1", "hip:1"), ("xpu:2", "level-zero:2")]
)
def test_a_gpu_names_the_back_end_for_its_limits(process, device, limits):
    reply = process.hello(f"gpu/{device}")
    assert reply["device"]["limits_from"] == limits and reply["device"]["is_gpu"]
    assert reply["device"]["name"] == f"GPU {limits[-1]}"
    assert reply["properties"]["timer"] == "device events"


@pytest.mark.parametrize(("cold", "flushes"), [(False, 0), (True, 2)])
def test_a_gpu_is_timed_by_events_with_the_flush_left_out(process, cold, flushes):
    process.hello("gpu/cpu")
    load_unary(process, "tick", outputs=1)
    process.execute()
    [before] = process.read("y")
    assert process.ok("run", calls=5, samples=2, cold=cold)["seconds"] == [0.005, 0.005]
    process.ok("download")
    assert process.read("y") == [before + 10 + 1000 * flushes]


def test_each_case_is_compiled_once(compiling):
    for batch in (1, 2):
        assert compiling.load_eigh(batch, 2)["kernel"] == "torch.compile(torch.linalg.eigh)"
        metrics = compiling.execute(a=[2, 1, 1, 2] * batch)["metrics"]
        assert metrics["matches_eager"] is True and metrics["compile_seconds"] > 0
        assert compiling.read("w") == pytest.approx([1, 3] * batch)
        assert "metrics" not in compiling.ok("upload")


def test_bits_that_differ_from_eager_are_reported(compiling):
    load_unary(compiling, "noise")
    assert compiling.execute(x=[1, 2])["metrics"]["matches_eager"] is False


def test_a_graph_break_does_not_run_eagerly(compiling):
    load_unary(compiling, "graph-break")
    reply = compiling.ask("upload")
    assert reply["status"] == "skipped" and "one graph" in reply["reason"]


def test_a_disabled_compiler_does_not_run_eagerly(compiling):
    with Client([PYTHON, "-B", WORKER], TORCHDYNAMO_DISABLE="1") as client:
        client.hello(compile=True)
        client.load_eigh(1, 2)
        reply = client.ask("upload")
    assert reply["status"] == "failed" and "compiled nothing" in reply["reason"]
