"""Programs that PyTorch exports, and programs on the torch back end."""

import json
import pickle
import subprocess
from pathlib import Path

import pytest
from pt2_writer import node, write
from worker_client import PYTHON, needs

ENV = {"TRUELINE_PYTHON": PYTHON}
X = {"x": ("float32", [4])}


def test_exported_programs_give_what_pytorch_gives(trueline, tmp_path):
    needs("torch")
    needs("safetensors")
    found = trueline.json("devices", env={"TRUELINE_PYTHON": "/bin/false"})["backends"]
    backends = [b["name"] for b in found if b["available"]]
    backends = [name for name in ("reference", "cpu", "opencl") if name in backends]
    script = Path(__file__).with_name("exported_programs.py")
    done = subprocess.run(
        [PYTHON, "-B", script, trueline.path, *backends],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr

    files = ["branches", "branches-core", "mutation", "mutation-core", "mx-core", "shapes"]
    cases = [{"file": f"{name}.pt2", "input": f"{name}.safetensors"} for name in files]
    cases.append({"file": "mxfp4.pt2", "input": "mxfp4.safetensors", "against": "gpt.pt2"})
    suite = trueline.suite(["torch"], [{"workload": "program", **each} for each in cases])
    results = trueline.results("verify", suite, "--rounds", 1, env=ENV)
    assert {each["status"] for each in results} == {"ok"}
    for name, value in json.loads((tmp_path / "against.json").read_text()).items():
        assert results[-1]["numerics"][name] == pytest.approx(value, rel=1e-3)


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_torch_runs_other_operators_unverified_and_nothing_else(trueline, tmp_path):
    needs("torch")
    trace = tmp_path / "trace"
    code = f"__import__('pathlib').Path({str(trace)!r}).touch()"
    sort = [node("out order", "sort.default", self="x")]
    programs = {
        "sort": write(
            tmp_path / "sort.pt2",
            X,
            sort,
            records={"out": X["x"], "order": ("int64", [code])},
            members={"data/sample_inputs/model.pt": pickle.dumps(Touch(trace))},
            guards_code=[code],
        )
    }
    calls = {
        "python": {**node("out", "", self={"as_string": str(trace)}), "target": "torch.os.mkdir"},
        "save": node("out", "save.default", item="x", filename={"as_string": str(trace)}),
        "map": node("out", "from_file.default", filename={"as_string": str(trace)}, shared=True),
        "keyword": node("out", "sort.default", self="x", **{f"dim={code},descending": True}),
    }
    for name, call in calls.items():
        programs[name] = write(tmp_path / f"{name}.pt2", X, [call], records={"out": X["x"]})
    cases = [{"workload": "program", "name": k, "file": v} for k, v in programs.items()]
    cases.append({"workload": "program", "stance": "fail_on_break"})
    suite = trueline.suite(["torch"], cases)
    first, *refused, strict = trueline.results("verify", suite, "--rounds", 1, env=ENV, status=None)
    assert first["status"] == "ok" and first["numerics"] == {"unverified": 1}
    assert "unverified" in first["note"] and "aten.sort.default" in first["note"]
    assert first["kernel"].startswith("eager") and first["rounds"][0]["metrics"]["captures"] == 0
    assert strict["status"] == "skipped" and "`compile: true`" in strict["reason"]
    for result in refused:
        assert "not a tensor operator" in result["reason"] or "no argument" in result["reason"]
    assert len(refused) == len(calls) and not trace.exists()
