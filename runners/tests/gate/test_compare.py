"""`compare` and the outputs for CI, on exported runs whose times are made up."""

import copy
import json
import shutil
import subprocess
import xml.etree.ElementTree as ET

import pytest

STEADY = [10, 10.02, 9.99, 10.01, 9.98]
SLOWER = [1.18 * time for time in STEADY]


@pytest.fixture
def write(trueline):
    """Writes a run from {case: times}, where each time is one round, or a list of its samples."""
    case = {"workload": "command", "name": "true", "run": ["true"]}
    model = trueline.json("run", trueline.suite([], [case]), "--rounds", 1)

    def result(name, times, keys):
        backend, _, name = name.rpartition(" on ")[::-1] if " on " in name else ("cpu", "", name)
        made = {**copy.deepcopy(model["results"][0]), "case": name, "backend": backend, **keys}
        made["rounds"] = [
            {**made["rounds"][0], "index": i, "hot": time if isinstance(time, list) else [time]}
            for i, time in enumerate(times)
        ]
        return made

    def write(file, cases, run=None, **keys):
        results = [result(name, times, keys) for name, times in cases.items()]
        backends = [
            {**model["backends"][0], "name": name, "emulated": keys.get("emulated", False)}
            for name in sorted({r["backend"] for r in results})
        ]
        whole = {**model, "uuid": file, "backends": backends, "results": results, **(run or {})}
        (trueline.folder / file).write_text(json.dumps(whole))

    return write


def verdicts(trueline, *args, status, runs=("a", "b")):
    answer = trueline.json("compare", *runs, *args, status=status)
    return {case["case"]: case["verdict"] for case in answer["cases"]}


@pytest.mark.parametrize(
    ("base", "head", "verdict", "status"),
    [
        (STEADY, STEADY[::-1], "same", 0),
        (STEADY, SLOWER, "slower", 1),
        (SLOWER, STEADY, "faster", 0),
        ([10], [10], "inconclusive", 4),
        ([10], SLOWER, "inconclusive", 4),
        (STEADY, [[20] * 5], "inconclusive", 4),
        ([10] * 5, [10] * 5, "same", 0),
        ([10] * 5, [10.1] * 5, "same", 0),
        ([[20, 10]] * 5, [[10, 20]] * 5, "same", 0),
        ([20, 10], [20, 10], "inconclusive", 4),
        ([10 + i / 20 for i in range(20)], [11 + i / 20 for i in range(20)], "inconclusive", 4),
        (STEADY, [], "inconclusive", 4),
    ],
)
def test_verdicts(trueline, write, base, head, verdict, status):
    write("a", {"x": base})
    write("b", {"x": head})
    assert verdicts(trueline, status=status) == {"x": verdict}


def test_cases_on_one_side_are_listed_and_none_in_common_is_an_error(trueline, write):
    write("a", {str(i): STEADY for i in range(8)})
    write("b", {"3": STEADY})
    assert verdicts(trueline, status=0) == {
        str(i): "same" if i == 3 else "removed" for i in range(8)
    }
    write("b", {"9": STEADY})
    done = trueline("compare", "a", "b", "--junit", "j.xml", status=2)
    assert "no case in common" in done.stderr
    assert not done.stdout and not (trueline.folder / "j.xml").exists()


def test_options_choose_and_excuse(trueline, write):
    write("a", {"slow": STEADY, "once": [10], "fine": STEADY})
    write("b", {"slow": SLOWER, "once": [10], "fine": STEADY})
    assert verdicts(trueline, "--filter", "f*", status=0) == {"fine": "same"}
    assert verdicts(trueline, "--threshold", "25%", status=4)["slow"] == "same"
    assert (
        verdicts(trueline, "--accept", "slow", "--inconclusive", "pass", status=0)["slow"]
        == "slower"
    )
    verdicts(trueline, "--filter", "once", "--inconclusive", "fail", status=1)


def test_it_says_what_else_differs(trueline, write):
    write("a", {"x": STEADY}, {"environment": {"OMP_NUM_THREADS": "1"}, "hardware": {"cores": 2}})
    write(
        "b",
        {"x": STEADY},
        {"environment": {"glibc": "9"}, "hardware": {"cores": 8}, "complete": False},
    )
    warnings = " ".join(trueline.json("compare", "a", "b")["warnings"])
    for words in [
        "not interleaved",
        "OMP_NUM_THREADS (1, then none)",
        "glibc (none, then 9)",
        "cores (2, then 8)",
        "b stopped early",
    ]:
        assert words in warnings


def test_an_emulators_time_is_not_compared_but_its_result_is(trueline, write):
    write("a", {"x": STEADY})
    write("b", {"x": SLOWER}, emulated=True)
    (case,) = trueline.json("compare", "a", "b", status=4)["cases"]
    assert case["ratio"] is None and "emulator" in case["reason"]
    write("b", {"x": []}, emulated=True, status="wrong")
    assert verdicts(trueline, status=1) == {"x": "wrong"}


def test_peak_memory_counts(trueline, write):
    write("a", {"x": STEADY})
    run = json.loads((trueline.folder / "a").read_text())
    for each in run["results"][0]["rounds"]:
        each["metrics"]["peak_bytes"] += 2**26
    (trueline.folder / "b").write_text(json.dumps(run))
    assert "Fail: 1 more memory" in trueline("compare", "a", "b", status=1).stdout


def test_unlike_backends_are_paired_by_case(trueline, write):
    write("a:b", {"x on cuda:1": STEADY, "x on cpu": SLOWER})
    answer = trueline.json("compare", "a:b:cuda:1", "a:b:cpu", status=1)
    assert [case["ratio"] for case in answer["cases"]] == pytest.approx([1.18])
    assert not answer["warnings"]
    assert "it has: cpu cuda:1" in trueline("compare", "a:b:gpu", "a:b:cpu", status=2).stderr


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["1"], "two runs"),
        (["1", "7"], "'7' is neither"),
        (["1", "1", "--threshold", "much"], "--threshold"),
        (["1", "1", "--markdown", "absent/m.md"], "cannot write absent/m.md"),
        (["1", "1", "--junit", "/dev/full"], "No space"),
    ],
)
def test_bad_input(trueline, write, args, words):
    assert words in trueline("compare", *args, status=2).stderr


def test_names_come_back_from_xml_and_markdown_as_they_went_in(trueline, write):
    names = ["a|b", "a\\|b\\", "`` `x", "</details><img src=x>", "@team #1 *[x](y)* &amp; $z$ ]]>"]
    write("a", dict.fromkeys(names, STEADY))
    write("b", {**dict.fromkeys(names, STEADY), names[0]: SLOWER, "\uffff\x01": STEADY})
    trueline("compare", "a", "b", "--junit", "j.xml", "--markdown", "m.md", status=1)
    tests = list(ET.parse(trueline.folder / "j.xml").iter("testcase"))
    assert [test.get("name") for test in tests[:-1]] == names
    assert [test.get("name") for test in tests if test.find("failure") is not None] == names[:1]

    if not shutil.which("cmark-gfm"):
        pytest.skip("cmark-gfm, GitHub's renderer, is not installed")
    render = ["cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", trueline.folder / "m.md"]
    html = subprocess.check_output(render, text=True).replace("\uffff", "")
    page = ET.fromstring(f"<page>{html}</page>")
    assert set(names) <= {code.text for code in page.iterfind(".//td/code")}
    assert names[1] in [code.text for code in page.iterfind("details//code")]
