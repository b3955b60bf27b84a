"""The workloads' own sections of the report, on results whose figures are known."""

import re

from stores import Store


def result(workload, seconds, columns=None, **params):
    return {"workload": workload, "median": seconds, "params": params, **(columns or {})}


def page_of(trueline, backends, *args):
    with Store(trueline.folder) as store:
        store.run(backends)
    trueline("report", *args)
    page = (trueline.folder / "report/index.html").read_text()
    return page[page.index('class="section"') : page.index("<h3>Speed")]


def words_in(page):
    return re.sub(r"\s+", " ", re.sub(r"<[^>]*>", " ", page))


def test_bus_bandwidth_is_that_of_nccl_s_tests(trueline):
    """For 4 ranks: 2 * 3/4 of a buffer to reduce, 3/4 of the whole to gather or scatter."""
    wanted = {"all_reduce": "1.50", "all_gather": "3.00", "reduce_scatter": "0.750"}
    wanted |= {"all_to_all": "0.750", "broadcast": "1.00"}
    cases = {op: result("collective", 1, {"items": 1e9}, op=op, ranks=4) for op in wanted}
    text = words_in(page_of(trueline, {"cpu": cases}))
    for op, rate in wanted.items():
        assert f"op={op} ranks=4 cpu 1.00 s {rate} " in text


def test_each_algorithm_is_a_curve_and_only_right_results_are_on_it(trueline):
    def case(algorithm, size):
        return result("collective", size * 1e-6, algorithm=algorithm, bytes=size)

    cases = {f"{a}{size}": case(a, size) for a in ["auto", "two_shot"] for size in [4, 8]}
    cases["bad"] = {**case("auto", 16), "median": None, "status": "wrong"}
    page_of(trueline, {"cpu": cases}, "--plots", "svg")
    (data,) = (trueline.folder / "report/plots").glob("*latency-by-bytes*.dat")
    found = re.findall(r'^# "(.*)"$|^(\d+ \S+) ', data.read_text(), re.M)
    points = ["4 4e-06", "8 8e-06"]
    assert [*map("".join, found)] == ["cpu", *points, "cpu algorithm=two_shot", *points]


def test_products_show_their_kernel_and_the_error_of_tf32(trueline):
    def case(precision, seconds, error):
        columns = {"flops": 2e9, "kernel": f"<{precision}>", "numerics": {"relative_error": error}}
        return result("linear", seconds, columns, precision=precision)

    page = page_of(
        trueline, {"cublas": {"a": case("ieee", 1e-3, 1e-7), "b": case("tf32", 1e-4, 3e-4)}}
    )
    assert "relative error by precision" in page and "GFLOP/s by precision" in page
    assert "b cublas 100 us 20000 3.0e-04 &#60;tf32&#62;" in words_in(page)


def test_stored_metrics_reach_their_sections(trueline):
    cases = [
        {"workload": "attention", "heads": 1, "dtype": "bf16", "matrix": {"seq": [16, 32]}},
        {"workload": "cond"},
        {"workload": "allocator", "size": 1024},
        {"workload": "mx-roundtrip", "rows": 2, "cols": 32},
    ]
    results = trueline.results("run", trueline.suite(["cpu"], cases), "--rounds", 1)
    assert (results[0]["flops"], results[0]["precision"]) == (4 * 16 * 16 * 64, "bf16")
    trueline("report")
    text = words_in((trueline.folder / "report/index.html").read_text())
    for words in [
        "GFLOP/s by seq",
        "time GFLOP/s thousand tokens/s memory kernel",
        "time capture kernels graph breaks temporaries pool fragmentation",
        "time peak allocated peak reserved fragmentation",
        "quantize save load dequantize on disk",
    ]:
        assert words in text
