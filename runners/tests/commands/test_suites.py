"""The built-in suites on the back ends that every machine has."""

import pytest

OUR_ERROR_LIMIT = 10


def test_quick_passes(trueline):
    results = trueline.results("verify", "quick")
    assert {"cpu", "openblas"} <= {result["backend"] for result in results}
    for result in results:
        is_lacking = result["backend"] == "openblas" and result["workload"] != "eigh"
        assert result["status"] == "ok" or (is_lacking and result["status"] == "skipped"), result


@pytest.mark.parametrize("backend", ["reference", "openblas"])
def test_the_reference_and_the_peer_conform(trueline, backend):
    results = trueline.results("verify", "conformance", "--backend", backend)
    assert any(result["status"] == "ok" for result in results)


@pytest.mark.parametrize("isa", ["baseline", "avx2", "avx512"])
def test_our_kernels_conform_with_room_to_spare(trueline, isa):
    env = {"TRUELINE_ISA": isa}
    (cpu,) = trueline.json("devices", "--backend", "cpu", env=env)["backends"]
    if not cpu["available"] or cpu["devices"][0]["properties"]["isa"] != isa:
        pytest.skip(f"this CPU lacks {isa}")
    for result in trueline.results("verify", "conformance", "--backend", "cpu", env=env):
        assert result["status"] == "ok", result
        if result["workload"] == "eigh":
            assert max(result["numerics"].values()) < OUR_ERROR_LIMIT, result
