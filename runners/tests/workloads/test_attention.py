"""attention and rope as workloads, through `apply`, and against PyTorch."""

import subprocess
from pathlib import Path

import pytest
from worker_client import PYTHON, needs


def test_they_agree_with_pytorch(trueline):
    needs("torch")
    needs("safetensors")
    script = Path(__file__).with_name("attention_against_torch.py")
    subprocess.run([PYTHON, script, trueline.path], cwd=trueline.folder, check=True)


def test_the_judge_finds_more_than_rounding(trueline):
    case = {"workload": "attention", "seq": 100, "heads": 2, "mask": "causal"}
    cases = [case, {**case, "name": "strict", "tolerance": {"error": 0.51}}]
    results = trueline.results("verify", trueline.suite(["reference", "cpu"], cases), status=1)
    wrong = [each for each in results if each["status"] != "ok"]
    assert [(each["case"], each["backend"]) for each in wrong] == [("strict", "cpu")]
    assert "token" in wrong[0]["reason"]


def test_the_rounding_of_large_scores_is_no_fault(trueline):
    case = {"workload": "attention", "seq": 600, "queries": 40, "heads": 2, "dim": 16}
    biases = ["score + (q_idx - kv_idx)", "score + kv_idx / 2", "score * 100"]
    cases = [{**case, "matrix": {"score_mod": biases}}]
    for result in trueline.results("verify", trueline.suite(["cpu"], cases)):
        assert result["numerics"]["error"] > 0.1, "the allowance must not hide all rounding"


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"heads": 8, "kv_heads": 3}, "do not divide"),
        ({"window": 7}, "mask: window"),
        ({"mask_mod": "q_idx > kv_idxx"}, "'kv_idx'"),
        ({"stages": 5}, "from 1 to 4"),
    ],
)
def test_impossible_cases_are_refused(trueline, params, words):
    suite = trueline.suite(["cpu"], [{"workload": "attention", **params}])
    assert words in trueline("verify", suite, status=2).stderr


def test_a_long_sequence_needs_no_score_matrix(trueline):
    """Its scores would fill 64 GiB."""
    case = {"workload": "attention", "seq": 1 << 17, "heads": 1, "dim": 4, "mask": "window"}
    (result,) = trueline.results("verify", trueline.suite(["cpu"], [{**case, "window": 16}]))
    assert result["status"] == "ok"
