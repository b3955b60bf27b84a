"""The optimizers through the command: apply, the workload, minify and the gate."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from worker_client import PYTHON, needs

ENV = {"TRUELINE_PYTHON": PYTHON}
CASE = {"workload": "optimizer", "tensors": 3, "size": 300, "shapes": "ragged"}
ONES = {"param.w": np.ones(3, "f4"), "grad.w": np.ones(3, "f4")}

SETTINGS = [
    ("adam", {}),
    ("adam", {"lr": 0.1, "betas": [0.3, 0.5], "amsgrad": True, "weight_decay": 0.1}),
    ("adam", {"maximize": True, "weight_decay": 0.5, "decoupled_weight_decay": True, "eps": 0.1}),
    ("adamw", {}),
    ("sgd", {}),
    ("sgd", {"momentum": 0.9, "dampening": 0.3, "weight_decay": 0.1, "maximize": True}),
    ("sgd", {"momentum": 0.5, "nesterov": True}),
    ("adagrad", {}),
    ("adagrad", {"lr_decay": 0.5, "initial_accumulator_value": 2, "weight_decay": 0.1}),
    ("muon", {}),
    ("muon", {"lr": 0.5, "nesterov": False, "adjust_lr_fn": "match_rms_adamw", "ns_steps": 2}),
]


def apply(trueline, op, tensors, *words, **options):
    np.savez(trueline.folder / "in.npz", **tensors)
    done = trueline("apply", op, "--in", "in.npz", "--out", "out.npz", *words, **options)
    return done if done.returncode else dict(np.load(trueline.folder / "out.npz"))


def test_apply_is_pytorchs_plain_optimizer(trueline, tmp_path):
    needs("torch")
    oracle = Path(__file__).with_name("optimizer_oracle.py")
    subprocess.run([PYTHON, oracle, tmp_path, json.dumps(SETTINGS)], check=True)
    for number, (op, options) in enumerate(SETTINGS):
        words = [f"{key}={value}" for key, value in options.items()]
        for backend in ("reference", "cpu"):
            ours = first = dict(np.load(tmp_path / f"{number}-0.npz"))
            for step in (1, 2, 3):
                grads = np.load(tmp_path / f"{number}-{step}-grads.npz")
                ours = apply(trueline, op, {**ours, **grads}, *words, "--backend", backend)
                wanted = dict(np.load(tmp_path / f"{number}-{step}.npz"))
                assert ours.keys() == wanted.keys()
                for name, value in wanted.items():
                    change = np.linalg.norm(value - first.get(name, 0))
                    limit = 0.05 if op == "muon" and name in first else 1e-9
                    error = np.linalg.norm(ours[name] - value)
                    assert error <= limit * change, (op, options, backend, step, name)


@pytest.mark.parametrize("backend", ["reference", "cpu"])
def test_muons_unclamped_step_is_shorter_by_the_root_of_the_aspect(trueline, backend):
    tensors = {"param.w": np.zeros((2, 8), "f4"), "grad.w": np.eye(2, 8, dtype="f4")}
    usual, unclamped = (
        apply(trueline, "muon", tensors, f"adjust_lr_fn={name}", "--backend", backend)["param.w"]
        for name in ("original", "spectral_unclamped")
    )
    assert usual.any()
    np.testing.assert_allclose(unclamped, usual / 2, rtol=1e-6)


@pytest.mark.parametrize("dampening", [-0.5, 1.5])
def test_dampening_is_a_share(trueline, dampening):
    said = apply(trueline, "sgd", ONES, f"dampening={dampening}", status=2).stderr
    assert "dampening" in said


def test_a_skipped_first_step_leaves_sgd_without_a_buffer(trueline):
    words = ["lr=0.1", "momentum=0.9", "dampening=0.5"]
    skipped = apply(trueline, "sgd", {**ONES, "found_inf": np.float32(1), "grad_scale": 0}, *words)
    assert list(skipped) == ["param.w"] and (skipped["param.w"] == 1).all()
    scaled = {"grad.w": np.full(3, 8, "f4"), "grad_scale": [8.0], "found_inf": False}
    made = apply(trueline, "sgd", {**skipped, **scaled}, *words)
    assert (made["param.w"] == np.float32(0.9)).all() and (made["momentum_buffer.w"] == 1).all()


def test_apply_takes_lists_as_files_have_them(trueline):
    tensors = {"lr": 0.5, "param.empty": np.ones((0, 2), "f2"), "grad.empty": np.ones((0, 2), "f2")}
    for i in range(2000):
        tensors.update({f"param.{i}": np.float32(i), f"grad.{i}": np.float32(1), f"step.{i}": [i]})
    after = apply(trueline, "adagrad", tensors)
    assert after["step.empty"] == 1 and after["sum.empty"].dtype == "f2"
    assert after["param.1999"] == 1998.5 and after["step.1999"] == 2000


@pytest.mark.parametrize(
    ("op", "change", "word", "said"),
    [
        ("adam", {"grad.w": None}, "lr=1", "no 'grad.w'"),
        ("adam", {"grad.w": np.ones(4, "f4")}, "lr=1", "'w': its gradient is f32[4]"),
        ("adam", {"exp_avg.w": np.ones(3)}, "lr=1", "its exp_avg is f64[3]"),
        ("adam", {"grad.v": np.ones(3)}, "lr=1", "'grad.v' belongs to no parameter"),
        ("adam", {"step.w": -1}, "lr=1", "'step' is -1"),
        ("adam", {"lr": -1.0}, "lr=1", "'lr' is -1"),
        ("adam", {"grad_scale": 0.0}, "lr=1", "'grad_scale' is 0"),
        ("sgd", {"grad_scale": np.nan, "found_inf": 0}, "lr=1", "'grad_scale' is nan"),
        ("adam", {}, "lr=-1", "'lr'"),
        ("adam", {}, "betas=0.9,1", "outside [0, 1)"),
        ("sgd", {"param.w": None}, "lr=1", "no parameter"),
        ("sgd", {"param.w": [1], "grad.w": [1]}, "lr=1", "cannot be i64"),
        ("muon", {}, "lr=1", "2-D"),
    ],
)
def test_apply_refuses(trueline, op, change, word, said):
    tensors = {name: value for name, value in {**ONES, **change}.items() if value is not None}
    assert said in apply(trueline, op, tensors, word, status=2).stderr
    assert not (trueline.folder / "out.npz").exists()


def test_fused_unfused_and_threads_have_one_hash(trueline):
    case = {**CASE, "size": 30000, "matrix": {"fused": [True, False], "threads": [1, 3]}}
    results = trueline.results("verify", trueline.suite(["cpu"], [case]))
    assert len(results) == 4 and len({(r["input_hash"], r["output_hash"]) for r in results}) == 1
    assert 0 < results[0]["numerics"]["drift"] < 1e-5


def test_verify_finds_pytorchs_fault_and_no_other(trueline):
    needs("torch")
    paths = [{"fused": True}, {"fused": False}, {"fused": False, "foreach": False}]
    kinds = [{"algorithm": name} for name in ("adam", "adamw", "adagrad", "sgd")]
    kinds.append({"algorithm": "sgd", "momentum": 0.9, "amp": True})
    cases = [
        {**CASE, **path, **kind, "matrix": {"dtype": ["f32", "f64", "bf16"]}}
        for path in paths
        for kind in kinds
    ]
    cases.append({"workload": "optimizer", "algorithm": "muon", "tensors": 200, "size": 4})
    cases[-1].update(dtype="bf16", drift=False, seed=1)
    version = subprocess.check_output(
        [PYTHON, "-c", "import torch.version as v; print(v.__version__)"]
    )
    suite = trueline.suite(["torch"], cases)
    for result in trueline.results("verify", suite, env=ENV, status=None):
        params = result["params"]
        if not (params["fused"] and (params["algorithm"], params["dtype"]) == ("sgd", "bf16")):
            assert result["status"] == "ok", result
        elif version.startswith(b"2.13"):
            assert result["status"] == "wrong" and "param error" in result["reason"], result


NUMPY_WORKER = """
import json, mmap, os, socket, sys
import numpy as np
{}
channel = socket.socket(fileno=int(os.environ["TRUELINE_CHANNEL_FD"])).makefile("rw")
for request in map(json.loads, channel):
    reply = dict(status="ok", protocol=1)
    if request["request"] == "load":
        arena = mmap.mmap(int(os.environ["TRUELINE_ARENA_FD"]), request["arena_bytes"])
        at = dict((t["name"], np.ndarray(t["shape"], "f4", arena, t["offset"]))
                  for t in request["tensors"])
        (step,) = request["steps"]
        first_grads = [at[name].copy() for name in step["inputs"]]
    if request["request"] == "run":
        run(*[at[name] for name in step["inputs"] + step["in_place"]], **step["attrs"])
        reply["seconds"] = [1e-6]
    print(json.dumps(reply), file=channel, flush=True)
"""

STALE_SGD = """
def run(*tensors, lr, **_):
    for param, grad in zip(tensors[len(first_grads):], first_grads):
        param -= lr * grad
"""

AMSGRAD = """
def run(grad, param, count, mean, squares, peak, lr, eps, **_):
    count += 1
    mean[:] = 0.9 * mean + 0.1 * grad
    squares[:] = 0.999 * squares + 0.001 * grad**2
    peak[:] = np.maximum(peak, squares) if sys.argv[1] == "right" else squares
    root = np.sqrt(peak / (1 - 0.999 ** float(count)))
    param -= lr / (1 - 0.9 ** float(count)) * mean / (root + eps)
"""

MUON = """
def run(grad, param, mean, lr, weight_decay, **_):
    mean[:] = 0.95 * mean + 0.05 * grad
    x = 0.95 * mean + 0.05 * grad if sys.argv[1] == "right" else mean
    x = x / np.linalg.norm(x)
    for _ in range(5):
        x = 3.4445 * x - 4.775 * x @ x.T @ x + 2.0315 * x @ x.T @ x @ x.T @ x
    param[:] = (1 - lr * weight_decay) * param - lr * x
"""


@pytest.mark.parametrize(
    ("step", "params"),
    [(AMSGRAD, {"amsgrad": True}), (MUON, {"algorithm": "muon"})],
    ids=["amsgrad", "nesterov"],
)
def test_an_ignored_option_is_found(trueline, step, params):
    (trueline.folder / "step.py").write_text(NUMPY_WORKER.format(step))
    workers = [{"name": n, "worker": [sys.executable, "step.py", n]} for n in ("right", "lazy")]
    suite = trueline.suite(workers, [{"workload": "optimizer", "drift": False, **params}])
    statuses = {r["backend"]: r["status"] for r in trueline.results("verify", suite, status=1)}
    assert statuses == {"right": "ok", "lazy": "wrong"}


def test_a_fault_of_the_second_step_is_found_and_shrunk(trueline):
    (trueline.folder / "stale.py").write_text(NUMPY_WORKER.format(STALE_SGD))
    stale = {"name": "stale", "worker": [sys.executable, "stale.py"]}
    suite = trueline.suite([stale, "cpu"], [{**CASE, "algorithm": "sgd", "shapes": "equal"}])
    results = {r["backend"]: r for r in trueline.results("verify", suite, status=1)}
    assert results["cpu"]["status"] == "ok" and "(step 2," in results["stale"]["reason"]
    shrunk = trueline.json("minify", suite, status=1)
    assert shrunk["sizes"] == {"tensors": 1, "size": 1}
    trueline(*shlex.split(shrunk["command"])[1:])
    given, replayed = (np.load(trueline.folder / f"minified{end}.npz") for end in ("", "-out"))
    wanted = given["param.0"] - np.float32(0.1) * given["grad.0"]
    assert replayed["param.0"] == pytest.approx(wanted, rel=1e-5)


def test_the_gate_times_a_step(trueline):
    suite = trueline.suite(["cpu"], [{**CASE, "threshold": "300%"}])
    assert trueline.json("gate", suite, "--base", ".")["verdict"] == "pass"


@pytest.mark.parametrize(
    ("params", "said"),
    [
        ({"momentum": 0.9}, "momentum"),
        ({"algorithm": "sgd", "momentum": 1}, "without bound"),
        ({"algorithm": "muon", "shapes": "gpt2"}, "2-D"),
        ({"rows": 7}, "7 rows"),
    ],
)
def test_the_workload_refuses(trueline, params, said):
    assert said in trueline("list", trueline.suite(["cpu"], [{**CASE, **params}]), status=2).stderr


def test_options_that_hardly_move_a_parameter_cannot_pass(trueline):
    case = {**CASE, "algorithm": "adagrad", "lr_decay": 1000, "dtype": "bf16"}
    (result,) = trueline.results("verify", trueline.suite(["cpu"], [case]), status=3)
    assert "doing nothing could pass" in result["reason"]
