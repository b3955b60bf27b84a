"""Release 06604ce named some imported cases by their neighbours. Its histories stay joined."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

FILES = Path(__file__).parent / "files/imports"


@pytest.fixture(autouse=True)
def store(trueline):
    shutil.copytree(FILES, trueline.folder, dirs_exist_ok=True)
    with closing(sqlite3.connect(trueline.folder / "trueline.db")) as db:
        db.executescript((FILES / "store.sql").read_text())


def import_new(trueline, content):
    (trueline.folder / "new").write_text(json.dumps(content))
    trueline("import", "new", "--machine", "m")


def lengths(trueline):
    series = trueline.json("history", "--all", status=None)["series"]
    return {s["case"]: len(s["values"]) for s in series}


def verdicts(trueline, base):
    (trueline.folder / "base.json").write_text(trueline("export", base).stdout)
    found = [
        {
            c["case"]: c["verdict"]
            for c in trueline.json("compare", run, "latest", status=1)["cases"]
        }
        for run in (base, "base.json")
    ]
    assert found[0] == found[1]
    return found[0]


def samples(time):
    return [time + i / 1000 for i in range(4)]


def test_its_files_are_known_again(trueline):
    files = trueline.json("import", "pytest.json", "hyperfine.json", "--machine", "m")["files"]
    assert [file["known"] for file in files] == [1, 1]


def test_a_test_keeps_its_past_beside_a_new_namesake(trueline):
    times = {
        "test_a.py::test_parse": 9,
        "test_json.py::test_parse": 2,
        "test_json.py::test_dump": 1,
    }
    entries = [
        {"name": test.split("::")[1], "fullname": test, "stats": {"data": samples(time)}}
        for test, time in times.items()
    ]
    import_new(trueline, {"benchmarks": entries})
    assert [verdicts(trueline, 1)[test] for test in times] == ["added", "slower", "same"]
    assert [lengths(trueline)[test] for test in times] == [1, 2, 2]


def test_a_command_keeps_its_past_though_its_number_would_change(trueline):
    times = {"1": 8, "2": 4, "4": 3}
    results = [
        {"command": "make", "times": samples(time), "parameters": {"j": j}}
        for j, time in times.items()
    ]
    import_new(trueline, {"results": results})
    names = [f"make (j={j})" for j in times]
    assert [verdicts(trueline, 2)[name] for name in names] == ["added", "same", "slower"]
    assert [lengths(trueline)[name] for name in names] == [1, 2, 2]


def test_a_table_is_brought_up_to_date_and_not_doubled(trueline):
    (counts,) = trueline.json("import", "table.csv", "--machine", "m")["files"]
    assert (counts["added"], counts["replaced"]) == (0, 2)
    assert lengths(trueline)["t (ms)/n=8"] == 2
    cases = trueline.json("compare", 3, 4, status=1)["cases"]
    assert [case["case"] for case in cases if case["verdict"] == "slower"] == ["accuracy/n=8"]


def test_a_programs_tests_keep_their_past(trueline):
    trueline("run", "bench.yaml", "--rounds", 2, "--machine", "m")
    assert lengths(trueline)["tests/test_json.py::test_parse"] == 2
    cases = trueline.json("compare", 5, "latest", status=None)["cases"]
    assert [case["ratio"] for case in cases] == [1, 1]
