"""A case that says `formerly` keeps its past."""

import pytest
from projects import write_suite
from stores import Store


def once(seconds, *old):
    return {"median": seconds, "params": {"formerly": old}} if old else seconds


def values_by_case(trueline, *args):
    series = trueline.json("history", "--all", *args)["series"]
    return {s["case"]: [v["value"] for v in s["values"]] for s in series}


@pytest.mark.parametrize(
    ("runs", "wanted"),
    [
        ([{"a": 1}, {"b": once(2, "a")}, {"b": 3}], {"b": [1, 2, 3]}),
        ([{"a": 1}, {"b": once(2, "a")}, {"c": once(3, "b")}], {"c": [1, 2, 3]}),
        ([{"a": 1}, {"b": 2}, {"c": once(3, "a", "b", "never")}], {"c": [1, 2, 3]}),
        ([{"a": 1}, {"b": once(2, "a")}, {"a": once(3, "b")}], {"a": [1, 2, 3]}),
        ([{"a": 1}, {"b": once(2, "a")}, {"a": 9, "b": 3}], {"a": [9], "b": [1, 2, 3]}),
    ],
    ids=["said once", "twice", "several", "and back", "name used again"],
)
def test_history_follows_what_the_runs_say(trueline, runs, wanted):
    with Store(trueline.folder) as store:
        for i, cases in enumerate(runs):
            store.run({"cpu": cases}, commit=f"c{i}")
    assert values_by_case(trueline) == wanted
    for name, values in wanted.items():
        assert values_by_case(trueline, "--filter", name) == {name: values}


def test_the_report_sets_old_names_beside_new_ones(trueline):
    wrong = {"status": "wrong", "reason": "off by one"}
    with Store(trueline.folder) as store:
        store.run({"cpu": {"a": 2}}, machine="laptop")
        store.run({"cpu": {"a": wrong}}, machine="server")
        store.run({"cpu": {"b": once(1, "a")}}, machine="server")
    trueline("report")
    page = (trueline.folder / "report/index.html").read_text()
    assert "Side by side" in page and "<b>Nothing</b>, in 2 current results" in page


def test_a_suite_says_it_once_for_compare_and_exports(trueline):
    for label, keys in [("old", {}), ("new", {"name": "small-${n}", "formerly": "eigh/n=${n}"})]:
        case = {"workload": "eigh", "matrix": {"n": [2]}, **keys}
        trueline("run", trueline.suite(["cpu"], [case]), "--rounds", 1, "--label", label)
        (trueline.folder / f"{label}.json").write_text(trueline("export").stdout)
    (case,) = trueline.json("compare", "old", "new.json", "--filter", "small", status=4)["cases"]
    assert (case["case"], case["note"].split(";")[0]) == ("small-2", "base calls it eigh/n=2")
    assert len(trueline.json("compare", "new", "old", status=4)["cases"]) == 1
    trueline("import", "old.json", "new.json", "--db", "copy.db")
    assert list(values_by_case(trueline, "--db", "copy.db")) == ["small-2"]


def test_the_gate_does_not_call_the_old_name_removed(trueline):
    write_suite(trueline.folder / "old/s.yaml", [{"name": n, "run": ["true"]} for n in "az"])
    write_suite(trueline.folder / "new/s.yaml", [{"name": "b", "formerly": "a", "run": ["true"]}])
    sides = ["--base", "old", "--head", "new", "--budget", "1ms"]
    cases = trueline.json("gate", "new/s.yaml", *sides, status=None)["cases"]
    assert [case["case"] for case in cases] == ["b", "z"]


@pytest.mark.parametrize(
    ("old", "words"), [("eigh/n=3", "is the name of the case"), ("x", "already an old name")]
)
def test_an_old_name_has_one_owner(trueline, old, words):
    suite = trueline.suite(
        ["cpu"], [{"workload": "eigh", "formerly": old, "matrix": {"n": [2, 3]}}]
    )
    assert words in trueline("list", suite, status=2).stderr
