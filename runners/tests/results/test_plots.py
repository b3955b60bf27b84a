"""Plots of awkward names and odd numbers."""

import random
from xml.etree import ElementTree

from stores import Store

NAMES = [
    "sort #2 $1 @3 ;4 '5 \"6 \\7 `0",
    "&#x0; &amp; <b>]]>",
    "\\U+221E \\n %s %d 100%",
    "a_b^c {/Bold d} ~e",
    "größe ≥ 2",
]


def test_users_text_stays_text(trueline):
    with Store(trueline.folder) as store:
        for commit in range(6):
            cases = {name: 1 + i for i, name in enumerate(NAMES)}
            store.run({"#1 &#x41;": cases}, commit=f"#{commit}%&")
    trueline("report", "--plots", "svg")
    texts = {
        "".join(element.itertext()).strip()
        for path in (trueline.folder / "report/plots").glob("*.svg")
        for element in ElementTree.parse(path).iterfind(".//{*}text")
    }
    assert {*NAMES, *(f"{name} on #1 &#x41;" for name in NAMES), "#1 &#x41;", "#5%&"} <= texts


def test_a_long_name_is_cut_between_characters(trueline):
    result = {"median": 1e-3, "flops": 1e6, "bytes": 1e5, "peak": 1e10, "bandwidth": 1e9}
    with Store(trueline.folder) as store:
        store.run({"cpu": {"a": result}}, devices={"cpu": "x" + "€" * 60})
    trueline("report")
    page = (trueline.folder / "report/index.html").read_text()
    assert "GFLOP/s on x€€" in page and "\ufffd" not in page


def test_any_numbers_are_drawn(trueline):
    rng = random.Random(1)

    def odd():
        return rng.choice([None, 0, -1, 5e-324, 1e-300, 1e-3, 1, 7, 1e300, 1.7e308, -1.7e308])

    def result():
        columns = ["median", "low", "high", "flops", "bytes", "peak", "bandwidth", "items"]
        return {
            **{column: odd() for column in [*columns, "limit_fraction"]},
            **{"workload": rng.choice(["made", "attention", "linear"]), "axis": "seq"},
            "params": {name: odd() for name in ["seq", "threads"] if rng.random() < 0.8},
            "numerics": {name: odd() for name in ["error", "bits_per_weight", "sqnr_db"]},
            "tolerances": {"error": odd()},
        }

    with Store(trueline.folder) as store:
        for commit in range(10):
            cases = {b: {f"case{i}": result() for i in range(40)} for b in ["cpu", "torch"]}
            store.run(cases, commit=f"c{commit}")
    trueline("report")
    page = (trueline.folder / "report/index.html").read_text()
    assert "Roofline" in page and "There are no plots" not in page
