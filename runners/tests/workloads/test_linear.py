"""The linear workload and `tune`, as a user meets them."""

import re
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from worker_client import PYTHON, needs

SMALL = {"workload": "linear", "m": 16, "n": 96, "k": 64}
WEIGHTS = ["f32", "bf16", "f16", "f8_e4m3", "f8_e5m2", "mxfp4", "mxfp6_e2m3", "mxfp6_e3m2"]
WEIGHTS += ["mxfp8_e4m3", "mxfp8_e5m2", "mxint8"]


@pytest.fixture
def cache(trueline, monkeypatch):
    path = trueline.folder / "caches" / "tuning.tsv"
    monkeypatch.setenv("TRUELINE_TUNING", str(path))
    return path


def tune(trueline, cases, *options, **keys):
    return trueline.json("tune", trueline.suite(["cpu"], cases), "--rounds", 1, *options, **keys)


def kernels(trueline, cases, backends=("cpu",)):
    return [r["kernel"] for r in trueline.results("verify", trueline.suite(backends, cases))]


def rewrite(cache, candidate, version=1):
    """Makes every choice `candidate`, with the checksum that the manual describes."""
    lines = cache.read_text().splitlines()[1:-1]
    body = "".join(line.rpartition("\t")[0] + f"\t{candidate}\n" for line in lines)
    checksum = 0xCBF29CE484222325
    for byte in body.encode():
        checksum = (checksum ^ byte) * 0x100000001B3 % 2**64
    cache.write_text(f"trueline tuning {version}\n{body}checksum {checksum:016x}\n")


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"weight": "mxfp4", "layout": "kn"}, "lie along k"),
        ({"dtype": "bf16", "weight": "f32"}, "bf16 activations and f32 weights"),
        ({"weight": "bf16", "precision": "tf32"}, "tf32 needs f32 weights"),
        ({"dtype": "bf16", "activations": "mxint8"}, "MX activations need dtype f32"),
        ({"kernel": "packx511"}, "packx512"),
        ({"m": 2**40, "k": 2**40}, "does not fit"),
    ],
)
def test_impossible_parameters_are_refused(trueline, params, words):
    suite = trueline.suite(["cpu"], [{**SMALL, **params}])
    assert words in trueline("verify", suite, status=2).stderr


def test_apply_agrees_with_numpy(trueline):
    x, w, bias = (np.random.default_rng(1).normal(size=s) for s in [(2, 3, 40), (7, 40), 7])
    x, w, bias = x.astype("f4"), w.astype("f2"), bias.astype("f4")
    np.savez(trueline.folder / "in.npz", x=x, w=w, bias=bias, a=x, b=w.T.astype("f4"))
    exact = x.astype("f8") @ w.T.astype("f8")
    for operation, wanted in [("linear", exact + bias), ("matmul", exact)]:
        trueline("apply", operation, "--in", "in.npz", "--out", "out.npy")
        np.testing.assert_allclose(np.load(trueline.folder / "out.npy"), wanted, atol=1e-5)


def test_pytorch_passes_the_judge_with_every_weight(trueline):
    needs("torch")
    cases = [
        {**SMALL, "k": 75, "bias": True, "matrix": {"weight": WEIGHTS}},
        {**SMALL, "layout": "kn", "precision": "tf32"},
        *({**SMALL, "dtype": dtype, "weight": dtype} for dtype in ("bf16", "f16", "f64")),
    ]
    suite = trueline.suite(["torch"], cases)
    for result in trueline.results("verify", suite, env={"TRUELINE_PYTHON": PYTHON}):
        assert result["status"] == "ok", result
        assert 0 < result["numerics"]["relative_error"] < 1e-2


def test_quantized_activations_pass_and_show_what_they_cost(trueline):
    """With x's deviation of 0.58, steps of 1/64 cost 0.8%, and FP4 costs about 11%."""
    needs("torch")
    formats = {"activations": WEIGHTS[5:]}
    suite = trueline.suite(
        ["cpu", "reference", "torch", "openblas"],
        [{**SMALL, "k": 75, "bias": True, "matrix": {**formats, "weight": ["f32", "mxfp4"]}}],
    )
    expected = {"mxint8": (0.005, 0.011), "mxfp4": (0.08, 0.16)}
    results = trueline.results("verify", suite, env={"TRUELINE_PYTHON": PYTHON})
    assert len(results) == 48
    for result in results:
        if result["backend"] == "openblas":
            assert result["status"] == "skipped" and "cannot quantize" in result["reason"]
            continue
        assert result["status"] == "ok", result
        least, most = expected.get(result["params"]["activations"], (0.015, 0.08))
        assert least < result["numerics"]["relative_error"] < most, result


def test_the_terminal_shows_what_quantizing_costs(trueline):
    suite = trueline.suite(["cpu"], [{**SMALL, "matrix": {"activations": ["f32", "mxint8"]}}])
    (percent,) = re.findall(r"\(quantizing\) +([0-9.]+)%", trueline("verify", suite).stdout)
    assert 0.5 < float(percent) < 1.1


def test_apply_takes_an_epilogue(trueline):
    x, w, other = (np.random.default_rng(2).normal(size=s) for s in [(3, 40), (7, 40), (3, 7)])
    x, w, other = x.astype("f4"), w.astype("f4"), other.astype("f4")
    np.savez(trueline.folder / "in.npz", x=x, w=w, other=other)
    command = ["apply", "linear", "--in", "in.npz", "--out", "out.npy", "then=relu"]
    assert "'other' would be ignored" in trueline(*command, status=2).stderr
    trueline(*command, "combine=add")
    wanted = np.maximum(x.astype("f8") @ w.T.astype("f8"), 0) + other
    np.testing.assert_allclose(np.load(trueline.folder / "out.npy"), wanted, atol=1e-5)


def test_the_winner_is_used_unless_a_suite_pins_another(trueline, cache):
    answer = tune(trueline, [SMALL, {**SMALL, "weight": "mxfp4"}, {"workload": "eigh"}])
    assert answer["cache"] == str(cache) and not answer["rebuilt"]
    dense, packed = ({c["name"]: c for c in case["candidates"]} for case in answer["cases"])
    assert dense["openblas"]["status"] == "ok" and packed["openblas"]["status"] == "skipped"
    for case, candidates in zip(answer["cases"], (dense, packed)):
        assert candidates[case["choice"]]["ratio"] <= 1.05
    assert kernels(trueline, [SMALL]) == [dense[answer["cases"][0]["choice"]]["kernel"]]

    rewrite(cache, "openblas")
    cases = [SMALL, {**SMALL, "kernel": "packx256"}, {**SMALL, "kernel": "default"}]
    cached, pinned, default = kernels(trueline, cases)
    assert cached == "linear_openblas_f32_sgemm"
    assert pinned.startswith("linear_packx256_f32_") and "openblas" not in default


def test_tuning_again_keeps_other_classes(trueline, cache):
    tune(trueline, [SMALL, {**SMALL, "m": 1}])
    rewrite(cache, "kept")
    tune(trueline, [SMALL, {**SMALL, "n": 90}])
    choices = [line.split("\t")[1:] for line in cache.read_text().splitlines()[1:-1]]
    assert len(choices) == 2 and choices[0] == ["f32 nk ieee m<=1 n<=96 k<=64", "kept"]
    assert choices[1][1] != "kept"


def test_a_wrong_candidate_is_never_chosen(trueline, cache):
    (case,) = tune(trueline, [{**SMALL, "tolerance": 1e-9}], status=1)["cases"]
    assert case["choice"] is None
    served = [c for c in case["candidates"] if c["name"] != "integer"]
    assert {(c["status"], c["seconds"]) for c in served} == {("wrong", None)}
    assert "\t" not in cache.read_text()


def test_a_damaged_cache_is_reported_then_rebuilt(trueline, cache):
    cache.parent.mkdir()
    cache.write_bytes(b"\0\xff notes")
    assert "is damaged" in trueline("verify", trueline.suite(["cpu"], [SMALL])).stderr
    assert tune(trueline, [SMALL])["rebuilt"]
    assert cache.with_suffix(".tsv.damaged").read_bytes() == b"\0\xff notes"
    assert "damaged" not in trueline("verify", "suite.yaml").stderr
    rewrite(cache, "vector", version=2)
    assert "later release" in trueline("tune", "suite.yaml", status=2).stderr


def test_the_usual_place_is_the_users_cache_folder(trueline):
    env = {"TRUELINE_TUNING": "", "XDG_CACHE_HOME": "", "HOME": str(trueline.folder)}
    answer = tune(trueline, [SMALL], env=env)
    assert answer["cache"] == str(trueline.folder / ".cache/trueline/tuning.tsv")


def test_what_cannot_be_tuned_is_refused(trueline, cache):
    suite = trueline.suite(["cpu"], [SMALL])
    assert "candidate of" in trueline("tune", suite, "--backend", "openblas", status=2).stderr
    both = trueline("tune", suite, "--backend", "openblas", "--backend", "cpu", "--rounds", 1)
    assert "not tuned: openblas" in both.stderr
    assert "is off" in trueline("tune", suite, env={"TRUELINE_TUNING": "off"}, status=2).stderr
    env = {"TRUELINE_TUNING": str(suite / "tuning.tsv")}
    assert "cannot write" in trueline("tune", suite, env=env, status=2).stderr


def test_a_gate_keeps_one_choice_though_the_cache_goes(trueline, cache):
    tune(trueline, [SMALL])
    rewrite(cache, "vector")
    script = 'rm -f "$1"; exec "$0" worker cpu'
    backend = {"name": "mine", "worker": ["sh", "-c", script, trueline.path, cache]}
    suite = trueline.suite([backend], [SMALL])
    trueline("gate", suite, "--base", ".", "--budget", "1ms", status=None)
    with closing(sqlite3.connect(trueline.folder / "trueline.db")) as store:
        base, head = store.execute("SELECT kernel FROM results").fetchall()
    assert base == head and base[0].startswith("linear_vector_") and not cache.exists()
