"""The commands, their options and their exit statuses."""

import csv
import io
import os
import pty
import re
import subprocess
from contextlib import suppress

import numpy as np
import pytest

SMALL = [{"workload": "eigh", "batch": 5, "matrix": {"n": [2, 6]}}]
MISSING = {"name": "missing", "worker": ["./no-such-program"]}
REFUSAL = """read -r _ <&3; echo '{"status": "skipped", "reason": "no-such-program"}' >&3"""
ABSENT = {"name": "missing", "worker": ["sh", "-c", REFUSAL]}


def test_every_command_has_help_with_examples(trueline):
    commands = re.findall(r"^  (\w+)  ", trueline("--help").stdout, re.MULTILINE)
    assert {"devices", "list", "run", "verify", "apply", "export", "report"} <= set(commands)
    for command in commands:
        assert f"\n  trueline {command}" in trueline(command, "--help").stdout
    assert re.fullmatch(r"trueline \d+\.\d+\.\d+\n", trueline("--version").stdout)


def test_libraries_in_the_current_folder_are_not_loaded(trueline):
    before = trueline("devices", "--backend", "openblas", "--json").stdout
    for name in ("libyaml-0.so.2", "libzip.so.4", "libopenblas.so.0", "liblapacke.so.3"):
        (trueline.folder / name).write_text("not a library")
    assert trueline("devices", "--backend", "openblas", "--json").stdout == before


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["rnu"], "did you mean 'run'"),
        (["run", "--bakend", "cpu"], "did you mean '--backend'"),
        (["run", "--backend", "cdua"], "did you mean 'cuda'"),
        (["run", "quikc"], "did you mean 'quick'"),
        (["run", "absent.yaml"], "absent.yaml"),
        (["run", "--rounds", "0"], "from 1 to"),
        (["run", "--threads", "two"], "--threads"),
        (["run", "--label"], "needs a value"),
        (["run", "--label", "latest"], "another label"),
        (["run", "--set", "nothing=1"], "nothing"),
        (["export", "1", "2"], "unexpected argument '2'"),
        (["export"], "trueline.db"),
        (["export", "--format", "xml"], "json or csv"),
        (["report", "--rounds", "2"], "does not take --rounds"),
        (["apply", "eigh"], "--in FILE"),
        (["apply", "eihg", "--in", "a.npy", "--out", "b.npz"], "did you mean 'eigh'"),
        (["apply", "eigh", "--in", "a.npy", "--out", "b.npz", "ulpo=U"], "did you mean 'uplo'"),
    ],
)
def test_bad_usage_is_explained_and_creates_nothing(trueline, args, message):
    done = trueline(*args, status=2)
    assert message in done.stderr
    assert not done.stdout
    assert not list(trueline.folder.iterdir())


def test_a_run_is_stored_exported_and_reported(trueline):
    suite = trueline.suite(["cpu", "reference"], SMALL)
    label = "it's <b>=1"
    run = trueline.json("run", suite, "--rounds", 3, "--label", label, "--machine", "bench")
    assert (run["complete"], run["machine"]) == (True, "bench")
    assert "--label 'it'\\''s <b>=1'" in run["command"]
    for result in run["results"]:
        seconds = result["seconds"]
        assert 0 < seconds["low"] <= seconds["median"] <= seconds["high"]
        assert len(result["rounds"]) == 3
        assert result["limit_fraction"] > 0
        assert set(result["numerics"]) == {"residual", "orthogonality", "eigenvalues"}
    assert len({result["input_hash"] for result in run["results"]}) == len(SMALL[0]["matrix"]["n"])
    assert trueline.json("export", label) == run
    rows = list(csv.DictReader(io.StringIO(trueline("export", "--format", "csv").stdout)))
    assert [row["case"] for row in rows] == [result["case"] for result in run["results"]]
    trueline("report", "--out", "a/b")
    page = (trueline.folder / "a/b/index.html").read_text()
    assert "<svg" in page
    assert label not in page


def test_the_seed_decides_the_inputs(trueline):
    suite = trueline.suite(["cpu"], SMALL)
    first, again, other = (
        trueline.results("verify", suite, "--seed", seed)[0] for seed in (3, 3, 4)
    )
    assert first["output_hash"] == again["output_hash"] != other["output_hash"]
    assert first["input_hash"] == again["input_hash"] != other["input_hash"]


@pytest.mark.parametrize(
    ("backends", "args", "status", "result"),
    [
        (["cpu", ABSENT], [], 0, "skipped"),
        ([ABSENT], [], 3, "skipped"),
        (["cpu", MISSING], [], 3, "failed"),
        (["cpu", {**ABSENT, "required": True}], [], 3, "failed"),
        (["cpu", ABSENT], ["--backend", "cpu", "--backend", "missing"], 3, "failed"),
    ],
)
def test_an_absent_back_end(trueline, backends, args, status, result):
    last = trueline.results("verify", trueline.suite(backends, SMALL), *args, status=status)[-1]
    assert last["status"] == result
    assert "no-such-program" in last["reason"]


def test_a_back_end_that_cannot_start_is_reported_once(trueline):
    suite = trueline.suite([{**MISSING, "required": True}], SMALL)
    assert trueline("verify", suite, status=3).stdout.count("no-such-program") == 1
    trueline("report")
    assert "<tbody>\n</tbody>" not in (trueline.folder / "report/index.html").read_text()


def test_a_back_end_wanted_on_a_gpu_is_left_out_unless_named(trueline):
    suite = trueline.suite(["cpu", {"name": "reference", "when": "gpu"}], SMALL)
    run = trueline.json("verify", suite)
    assert {result["backend"] for result in run["results"]} == {"cpu"}
    assert "not a real GPU" in run["backends"][1]["absent"]
    assert trueline.results("verify", suite, "--backend", "reference")[0]["status"] == "ok"


def test_filters(trueline):
    suite = trueline.suite(["cpu"], SMALL)
    assert trueline("list", suite, "--filter", "*n=6").stdout.count("\n") == 1
    assert [r["params"]["n"] for r in trueline.results("verify", suite, "--filter", "n=2")] == [2]
    assert "nothing to run" in trueline("verify", suite, "--filter", "n=7", status=3).stderr


def test_a_case_too_large_for_the_machine_is_skipped(trueline):
    suite = trueline.suite(["cpu"], [*SMALL, {"workload": "eigh", "n": 4096, "batch": 1 << 20}])
    huge = trueline.results("verify", suite)[-1]
    assert huge["status"] == "skipped"
    assert re.search(r"needs .* GiB of memory; the machine has .* GiB", huge["reason"])


def test_suites_of_one_name_may_not_share_a_case(trueline):
    (trueline.folder / "b").mkdir()
    first = trueline.suite(["cpu"], [{"workload": "eigh"}])
    second = trueline.suite(
        ["cpu"], [{"workload": "eigh", "matrix": {"n": [2, 10]}}], "b/suite.yaml"
    )
    assert "also named 'suite'" in trueline("verify", first, second, status=2).stderr
    assert len(trueline.results("verify", first, second, "--filter", "n=2")) == 1


def test_a_case_without_a_back_end_is_mentioned(trueline):
    cases = [{"workload": "eigh"}, {"workload": "eigh", "n": 2, "backends": ["reference"]}]
    assert "left out: eigh/n=2" in trueline("verify", trueline.suite(["cpu"], cases)).stderr


def test_a_tolerance_must_name_an_error_figure(trueline):
    eigh, probe = {"workload": "eigh"}, {"workload": "probe"}
    misspelt = {"tolerance": {"residul": 1}}
    for cases, defaults in [([eigh | misspelt], {}), ([probe, eigh], misspelt)]:
        refusal = trueline("list", trueline.suite(["cpu"], cases, defaults=defaults), status=2)
        assert "suite.yaml:1: tolerance:" in refusal.stderr and "'residual'" in refusal.stderr
    function = {"workload": "python", "run": "b.py:f", **misspelt}
    assert "relative" in trueline("list", trueline.suite(["cpu"], [function]), status=2).stderr
    strict = {"tolerance": {"Residual": 0}}
    trueline("list", trueline.suite(["cpu"], [eigh, probe | strict]), status=2)
    suite = trueline.suite(["cpu"], [probe, eigh], defaults=strict)
    assert [r["status"] for r in trueline.results("verify", suite, status=1)] == ["ok", "wrong"]


def test_a_case_sets_its_own_tolerance(trueline):
    suite = trueline.suite(["cpu"], [{"workload": "eigh", "batch": 50, "tolerance": 0.001}])
    assert "above the limit of 0.001" in trueline.results("verify", suite, status=1)[0]["reason"]


def test_build_steps_run_only_when_asked(trueline):
    build = [["touch", "made; $HOME"], ["sh", "-c", "echo no compiler; exit 7"]]
    suite = trueline.suite(["cpu"], SMALL, build=build)
    trueline("verify", suite)
    assert not (trueline.folder / "made; $HOME").exists()
    errors = trueline("verify", suite, "--build", status=3).stderr
    assert "no compiler" in errors
    assert "status 7" in errors
    assert (trueline.folder / "made; $HOME").exists()


def test_only_harmless_variables_are_stored(trueline):
    env = {"OMP_PLACES": "cores", "TRUELINE_TOKEN": "hidden", "API": "hidden"}
    vendors = dict.fromkeys(["CUDA_X", "NVIDIA_TF32_OVERRIDE", "HSA_X", "ZE_X", "POCL_X"], "0")
    env |= vendors | {"CUDA_TOKEN": "hidden"}
    run = trueline.json("verify", trueline.suite(["cpu"], SMALL), env=env)
    assert run["environment"]["OMP_PLACES"] == "cores"
    assert vendors.items() <= run["environment"].items()
    assert "hidden" not in run["environment"].values()


def test_progress_is_redrawn_only_on_a_terminal(trueline):
    suite = trueline.suite(["cpu"], SMALL)
    assert not {"\r", "\033"} & set(trueline("run", suite, "--rounds", 1).stderr)
    ours, theirs = pty.openpty()
    subprocess.run(
        [trueline.path, "run", suite, "--rounds", "2"],
        cwd=trueline.folder,
        env={**os.environ, "TERM": "xterm"},
        stdout=subprocess.DEVNULL,
        stderr=theirs,
        check=True,
    )
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while part := os.read(ours, 4096):
            shown += part
    os.close(ours)
    assert re.search(rb"\r\033\[Kround 2 of 2, 1 to go, about \d+ s left", shown)


def test_devices_explains_every_back_end(trueline):
    backends = trueline.json("devices", env={"TRUELINE_PYTHON": "/no/python"})["backends"]
    assert {"reference", "cpu", "openblas", "cuda", "hip", "level-zero", "opencl", "torch"} <= {
        backend["name"] for backend in backends
    }
    for backend in backends:
        assert backend["devices"] if backend["available"] else backend["reason"]


def test_the_probes_are_checked_like_any_workload(trueline):
    matrix = {"kind": ["read", "copy", "update", "fma"], "size": [0, 1001]}
    suite = trueline.suite(["cpu", "reference"], [{"workload": "probe", "matrix": matrix}])
    assert [r["status"] for r in trueline.results("verify", suite)] == ["ok"] * 16


@pytest.mark.parametrize("uplo", ["L", "U"])
@pytest.mark.parametrize("dtype", ["<f4", ">f8", "<c8", "<c16"])
def test_apply_agrees_with_numpy(trueline, dtype, uplo):
    random = np.random.default_rng(5)
    a = random.normal(size=(2, 3, 7, 7)) + 1j * random.normal(size=(2, 3, 7, 7))
    a = np.asfortranarray((a if "c" in dtype else a.real).astype(dtype))
    np.save(trueline.folder / "a.npy", a)
    trueline("apply", "eigh", "--in", "a.npy", "--out", "out.npz", f"uplo={uplo}")
    out = np.load(trueline.folder / "out.npz")
    w, v = np.linalg.eigh(a.astype(complex), uplo)
    tolerance = 500 * np.finfo(out["w"].dtype).eps
    np.testing.assert_allclose(out["w"], w, atol=tolerance)
    overlap = np.abs(np.sum(v.conj() * out["v"], axis=-2))
    np.testing.assert_allclose(overlap, 1, atol=tolerance)
    assert out["info"].tolist() == [[0] * 3] * 2


def test_apply_writes_the_file_when_a_matrix_fails(trueline):
    np.save(trueline.folder / "a.npy", [[[2.0, 1], [1, 2]], [[np.nan, 0.1], [0.1, 1]]])
    done = trueline("apply", "eigh", "--in", "a.npy", "--out", "out.npz", status=1)
    assert "1 of 2 matrices failed" in done.stderr
    out = np.load(trueline.folder / "out.npz")
    np.testing.assert_allclose(out["w"], [[1, 3], [np.nan, np.nan]])
    assert (out["info"] != 0).tolist() == [False, True]


def test_apply_refuses_what_is_not_square(trueline):
    np.save(trueline.folder / "a.npy", np.zeros((2, 3)))
    assert "square" in trueline("apply", "eigh", "--in", "a.npy", "--out", "o.npz", status=2).stderr
    assert not (trueline.folder / "o.npz").exists()
