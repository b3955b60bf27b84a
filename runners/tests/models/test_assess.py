"""`assess`, against what transformers and PyTorch make of the converted models."""

import json
import subprocess

import pytest
from conftest import ROOT
from worker_client import PYTHON, needs

FIGURES = """
import json, torch
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM

ids = load_file("batch.safetensors")["input_ids"]
with torch.no_grad():
    original, given = (
        AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)(ids, labels=ids)
        for name in ("model", "plain")
    )
p, q = (torch.distributions.Categorical(logits=each.logits) for each in (original, given))
same = original.logits.argmax(-1) == given.logits.argmax(-1)
figures = {"kl": torch.distributions.kl_divergence(p, q).mean(), "perplexity": given.loss.exp()}
figures["top1_agreement"] = same.float().mean()
print(json.dumps({name: float(value) for name, value in figures.items()}))
"""

REGRESSOR = """
import torch
from safetensors.torch import save_file

torch.manual_seed(1)
model = torch.nn.Sequential(torch.nn.Linear(64, 96), torch.nn.Tanh(), torch.nn.Linear(96, 8))
x = torch.randn(16, 64)
save_file({"input": x}, "batch.safetensors")
torch.export.save(torch.export.export(model, (x,)), "model.pt2")
"""

ERROR = """
import torch
from safetensors.torch import load_file

x = load_file("batch.safetensors")["input"]
original, given = (torch.export.load(name).module()(x) for name in ("model.pt2", "small.pt2"))
print(((given - original).norm() / original.norm()).item())
"""

ASSESS = ("assess", "model.pt2", "--in", "batch.safetensors", "--threads", 1)


def python(folder, *words):
    return subprocess.run([PYTHON, *words], cwd=folder, check=True, stdout=subprocess.PIPE).stdout


def rows_of(answer):
    return {row["format"]: row for row in answer["formats"]}


def test_a_language_model(trueline, tmp_path):
    needs("transformers")
    python(tmp_path, ROOT / "runners/tests/manual/small_language_model.py")
    answer = trueline.json(*ASSESS, "--bits", 5.5, "--recipe", "recipe.json", "--out", "page")
    page = (tmp_path / "page/index.html").read_text()
    assert "<svg" in page and answer["layers"][-1]["name"] in page
    rows = rows_of(answer)
    assert rows["original"]["kl"] == 0 and rows["mxfp4"]["bits"] == 4.25
    assert rows["mxfp4"]["kl"] > rows["recipe"]["kl"] > rows["mxfp6_e2m3"]["kl"]
    assert 5.3 < rows["recipe"]["bits"] <= 5.5
    assert len(answer["layers"]) == 14 and answer["layers"][0]["format"] != "mxfp4"
    assert sum(layer["share"] for layer in answer["layers"]) == pytest.approx(1)

    trueline("convert", "model", "small", "--recipe", "recipe.json")
    trueline("convert", "small", "plain", "--dequantize")
    expected = json.loads(python(tmp_path, "-c", FIGURES))
    assert {key: rows["recipe"][key] for key in expected} == pytest.approx(expected, rel=0.01)

    trueline("convert", "model.pt2", "small.pt2", "--recipe", "recipe.json")
    case = {"workload": "program", "file": "small.pt2", "input": "batch.safetensors"}
    limits = [{"kl": factor * expected["kl"]} for factor in (0.9, 1.1)]
    cases = [{**case, "against": "model.pt2", "name": str(t), "tolerance": t} for t in limits]
    strict, loose = trueline.results("verify", trueline.suite(["cpu"], cases), status=1)
    assert (strict["status"], loose["status"]) == ("wrong", "ok") and "kl" in strict["reason"]
    assert loose["numerics"]["perplexity"] == pytest.approx(expected["perplexity"], rel=0.01)

    budget = rows["mxfp4"]["kl"] / 4
    recipe = rows_of(trueline.json(*ASSESS, "--kl", budget, "--recipe", "recipe.json"))["recipe"]
    assert budget / 2 < recipe["kl"] <= budget and recipe["bits"] < 6.25


def test_any_other_model(trueline, tmp_path):
    needs("safetensors")
    python(tmp_path, "-c", REGRESSOR)
    recipe = rows_of(trueline.json(*ASSESS, "--error", 0.1, "--recipe", "recipe.json"))["recipe"]
    trueline("convert", "model.pt2", "small.pt2", "--recipe", "recipe.json")
    assert recipe["error"] == pytest.approx(float(python(tmp_path, "-c", ERROR)), rel=1e-3)
    assert 0 < recipe["error"] <= 0.1

    case = {"workload": "program", "file": "small.pt2", "against": "model.pt2"}
    suite = trueline.suite(["cpu"], [{**case, "tolerance": {"kl": 1}}])
    assert "no language model" in trueline.results("verify", suite, status=1)[0]["reason"]

    (tmp_path / "mine.json").write_text("{}")
    refusals = {
        "--kl=0.1": "it has no KL",
        "--bits=4": "MXFP4 takes 4.25",
        "--bits=5,5": "--bits is '5,5'",
        "--bits=5 --kl=1": "exclude each other",
        "--recipe=r.json": "needs a budget",
        "--bits=5 --recipe=mine.json": "left untouched",
        "--bits=5 --recipe=model.pt2": "an input of this command",
        "--keep=weight": "no weight that can be quantized",
    }
    for options, cause in refusals.items():
        assert cause in trueline(*ASSESS, *options.split(), status=2).stderr
