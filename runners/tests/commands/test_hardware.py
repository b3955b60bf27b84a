"""What a comparison of hardware measures: probes, peaks, sustained load, energy and prices."""

import os
import subprocess
import sys

import pytest
from worker_client import PYTHON, needs

COPY = {"workload": "probe", "kind": "copy", "size": 1000}
PRODUCT = {"workload": "probe", "kind": "product", "size": 150, "steps": 40}


def stand_in(trueline, *traits):
    worker = [sys.executable, trueline.root / "runners/tests/stand_ins/device.py", *traits]
    return {"name": "-".join(["stand-in", *traits]), "worker": worker}


def last_metrics(result):
    return result["rounds"][-1]["metrics"]


def test_the_suite_has_the_same_cases_on_any_number_of_cores(trueline):
    one_cpu = {min(os.sched_getaffinity(0))}
    pinned = trueline("list", "hardware", preexec_fn=lambda: os.sched_setaffinity(0, one_cpu))
    assert pinned.stdout == trueline("list", "hardware").stdout
    assert "threads=all" in pinned.stdout


def test_all_threads_are_the_cores_that_may_be_used(trueline):
    one_cpu = {min(os.sched_getaffinity(0))}
    suite = trueline.suite(["cpu"], [{**COPY, "threads": "all", "kind_of_work": "copying"}])
    [result] = trueline.results(
        "verify", suite, preexec_fn=lambda: os.sched_setaffinity(0, one_cpu)
    )
    assert result["case"] == "probe/size=1000/threads=all" and result["work"] == "copying"
    assert result["params"]["threads"] == 1 and result["params"]["all_threads"]
    [result] = trueline.results("verify", suite, "--threads=3")
    assert result["case"] == "probe/size=1000/threads=3" and "all_threads" not in result["params"]


def test_the_probes_are_right_on_the_host(trueline):
    cases = [
        {**PRODUCT, "matrix": {"dtype": ["f32", "f64", "bf16", "f16"]}},
        {"workload": "probe", "kind": "read", "size": 1001, "passes": 7, "threads": 2},
        {"workload": "probe", "kind": "chase", "size": 1001, "steps": 77},
    ]
    results = trueline.results("verify", trueline.suite(["cpu", "reference"], cases))
    assert [result["status"] for result in results] == ["ok"] * 12


def test_the_product_probe_agrees_with_numpy_and_judges_repeated_rows(trueline):
    cases = [{**PRODUCT, "matrix": {"dtype": ["f32", "f64", "f16", "i8"]}}]
    suite = trueline.suite([stand_in(trueline), stand_in(trueline, "flawed")], cases)
    results = trueline.results("verify", suite, status=1)
    assert [result["status"] for result in results] == ["ok", "wrong"] * 4
    assert all("row 149, column 148" in result["reason"] for result in results[1::2])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"dtype": "bf16"}, "the copy probe takes f32"),
        ({"passes": 2}, "only the read probe"),
        ({"precision": "tf32"}, "tf32 needs a product"),
        ({"kind": "chase", "size": 3}, "a chase needs"),
        ({"kind": "product", "size": 0}, "a product needs"),
        ({"kind": "fma", "dtype": "i8", "steps": 20000}, "16384 at most"),
    ],
)
def test_a_probe_refuses_what_it_cannot_measure(trueline, keys, words):
    assert words in trueline("list", trueline.suite([], [{**COPY, **keys}]), status=2).stderr


def test_the_probes_are_right_on_pytorch(trueline):
    needs("torch")
    cases = [
        {**COPY, "matrix": {"kind": ["copy", "read", "to_device"]}},
        {**PRODUCT, "size": 160, "steps": 64, "matrix": {"dtype": ["i8", "f8_e4m3"]}},
    ]
    env = {"TRUELINE_PYTHON": PYTHON}
    results = trueline.results("verify", trueline.suite(["torch"], cases), env=env)
    assert [result["status"] for result in results[:4]] == ["ok", "ok", "skipped", "ok"]
    assert results[4]["status"] == "ok" or "has no torch._scaled_mm" in results[4]["reason"]


def test_a_result_says_that_pytorch_was_capped_and_what_memory_it_took(trueline):
    needs("torch")
    with open("/proc/cpuinfo") as cpus:
        if " avx2" not in cpus.read():
            pytest.skip("this CPU has no AVX2")
    suite = trueline.suite(["torch"], [{**COPY, "size": 1 << 20, "rounds": 1}])
    env = {"TRUELINE_PYTHON": PYTHON, "ATEN_CPU_CAPABILITY": "default"}
    [result] = trueline.results("run", suite, env=env)
    metrics = last_metrics(result)
    assert (
        "ATEN_CPU_CAPABILITY=default" in metrics["handicap"]
        and metrics["handicap"] in result["note"]
    )
    assert metrics["process_peak_bytes"] > metrics["resident_growth_bytes"] >= 8 << 20


def test_each_result_names_the_precision_of_its_peak(trueline):
    cases = [
        {
            **PRODUCT,
            "matrix": {"include": [{"dtype": "f64"}, {"dtype": "bf16"}, {"precision": "tf32"}]},
        },
        {"workload": "optimizer", "algorithm": "muon", "size": 1024},
        COPY,
    ]
    results = trueline.results("run", trueline.suite(["cpu"], cases), "--rounds=1")
    assert [result["precision"] for result in results] == ["f64", "bf16", "tf32", "bf16", ""]
    for result in results[:3]:
        if result["peak"] is None:  # This CPU has units that only PyTorch reaches.
            assert ("gave its peak in bf16" in result["note"]) == (result["limit_fraction"] is None)
        else:
            assert result["flops"] / result["seconds"]["median"] <= result["peak"] * (1 + 1e-9)


def test_sustained_load_gives_the_rate_the_latency_and_the_energy(trueline):
    backends = [stand_in(trueline, trait) for trait in ("counter", "gauge", "gpu")]
    results = trueline.results(
        "run", trueline.suite(backends, [COPY]), "--rounds=2", "--sustain=0.1s"
    )
    assert not any("sustained_seconds" in result["rounds"][0]["metrics"] for result in results)
    counter, gauge, neither = map(last_metrics, results)
    assert counter["joules"] == 2 and counter["power_limit_watts"] == 300
    assert counter["watts"] == pytest.approx(2 / counter["sustained_seconds"])
    # Once it is hot, the stand-in's single calls take 1, 2, 3, ... ns.
    slowest = counter["call_slowest_seconds"]
    if slowest < 2e-6:
        assert counter["call_median_seconds"] == pytest.approx((slowest + 1e-9) / 2)
        assert 0.99 * slowest - 1e-9 <= counter.get("call_p99_seconds", slowest) <= slowest
    assert ("call_p99_seconds" in counter) == (counter["single_calls"] >= 100)
    assert gauge["energy_from"] == "device" and gauge["joules"] > 0
    assert "limits_from" in neither["no_energy"] and "joules" not in neither
    assert neither["sustained_seconds"] > 0


def test_a_wrong_answer_under_sustained_load_takes_the_time_away(trueline):
    suite = trueline.suite([stand_in(trueline, "overheats")], [{**COPY, "rounds": 1}])
    trueline("run", suite)
    [result] = trueline.results("run", suite, "--sustain=20ms", status=1)
    assert result["status"] == "wrong" and "under sustained load" in result["reason"]
    assert result["seconds"]["median"] is None


def test_only_a_timed_call_on_the_host_is_skipped_for_its_length(trueline):
    case = {**COPY, "skip_after": "50ms", "timeout": "1s"}
    suite = trueline.suite([stand_in(trueline, "hangs")], [{**case, "timeout": "60s"}])
    slow = trueline.results("run", suite, "--rounds=1", status=None)[0]
    assert slow["status"] == "skipped" and "more than 0.05 s" in slow["reason"]
    suite = trueline.suite([stand_in(trueline, "hangs", "gpu")], [case])
    assert trueline.results("run", suite, status=3)[0]["status"] == "failed"


@pytest.mark.parametrize("backend", ["cuda", "level-zero"])
def test_a_gpu_gives_transfers_both_times_and_energy(trueline, backend):
    wrapper = next(trueline.build.rglob("with-test-drivers"), None)
    devices = wrapper and subprocess.run(
        [wrapper, trueline.path, "devices", "--backend", backend], capture_output=True
    )
    if not devices or devices.returncode:
        pytest.skip(f"the test driver for {backend} was not built")
    cases = [
        {**COPY, "sustain": "50ms"},
        {**COPY, "matrix": {"kind": ["to_device", "to_host", "launch"]}},
    ]
    suite = trueline.suite([backend], cases)
    command, trueline.path = trueline.path, wrapper
    run = trueline.json(command, "run", suite, "--rounds=1")
    copy, *waiting = run["results"]
    metrics = last_metrics(copy)
    assert copy["held"] and copy["launched"]["median"] == pytest.approx(metrics["launched_seconds"])
    if run["backends"][0]["properties"]["clocks"] in ("NVML", "Sysman"):
        assert metrics["power_limit_watts"] == 350 and metrics["joules"] > 0
    assert [(result["status"], result["held"]) for result in waiting] == [("ok", False)] * 3


def test_a_price_is_stored_or_given_to_the_report(trueline):
    suite = trueline.suite(["cpu"], [{**COPY, "rounds": 1}])
    assert trueline.json("run", suite, "--machine=a=b", "--price=1_200.5")["price"] == 1200.5
    assert trueline.json("run", suite, "--machine=other")["price"] is None
    trueline("report", "--price", "a=b=900", "--price", "other=2")
    for price in ["$5", "0", "-1", "inf", "1,200"]:
        assert "is not a price" in trueline("run", suite, f"--price={price}", status=2).stderr
    assert "other" in trueline("report", "--price", "otter=2", status=2).stderr
    assert "names no machine" in trueline("report", "--price", "2", status=2).stderr
