"""`import` of a CSV with a row for each benchmark, and of one that was corrected."""

import random

import pytest
from stores import query
from test_import import imported, write

VALUES = (
    "SELECT commit_id, case_name, round(coalesce(median * 1e3, numerics ->> 'value'), 9)"
    " FROM runs JOIN results ON run_id = runs.id ORDER BY started, runs.id, case_name"
)


def values(trueline, text=None, *options, name="file"):
    """Imports the text, and gives all that is stored, with times in milliseconds."""
    if text:
        trueline("import", write(trueline, text, name), *options)
    return query(trueline, VALUES)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("commit,name,value\nx,a (ms),1\nx,accuracy,2\n", {"a (ms)": 1, "accuracy": 2}),
        ("commit,Benchmark,ms\nx,a,1\nx,b,200\n", {"a/ms": 1, "b/ms": 200}),
        ("commit,test name,value (s)\nx,a,1\n", {"a": 1000}),
        ("commit,name,value,unit\nx,a,2,s\nx,a,7,KiB\n", {"a": 2000, "a (KiB)": 7}),
        ("commit,name,time,unit\nx,a,2,us\nx,b,3,ms\n", {"a/time": 0.002, "b/time": 3}),
        ("commit,time,name,value,unit\nx,1735700000,a,2,ms\n", {"a": 2}),
        ("commit,metric,case,value\nx,allocs,a,2\n", {"a/allocs": 2}),
        ("commit,size,t (ms)\nx,8,1\nx,64,9\n", {"t (ms)/size=8": 1, "t (ms)/size=64": 9}),
        ('commit,threads,n,t (ms)\nx,2.0,"1,024",1.5\n', {"t (ms)/n=1024/threads=2": 1.5}),
        ("commit,name,elapsed,n,unit\nx,a,2,8,s\n", {"a/elapsed/n=8": 2000}),
        ("commit,name,p,unit\nx,a,2,s\n", {"a/p": 2000}),
        ("commit,Param: n,t (ms)\nx,8,1\n", {"t (ms)/n=8": 1}),
        ("commit,parameter_codec,t (ms)\nx,lz4,1\n", {"t (ms)/codec=lz4": 1}),
    ],
)
def test_a_row_for_each_benchmark(trueline, text, wanted):
    assert {name: value for _, name, value in values(trueline, text)} == wanted
    assert query(trueline, "SELECT count(*) FROM runs") == [(1,)]


def test_a_long_table_in_any_order_is_the_wide_one(trueline):
    rng = random.Random(3)
    names = ["parse (ms)", "get (ops/s)", "binary (bytes)"]
    cells = {(c, name): rng.randint(1, 999) for c in range(10, 16) for name in names}
    wide = [f"c{c},2025-01-{c}," + ",".join(str(cells[c, n]) for n in names) for c in range(10, 16)]
    long = [f"{name},{value},2025-01-{c},c{c}" for (c, name), value in cells.items()]
    rng.shuffle(long)
    trueline(
        "import", write(trueline, "\n".join(["name,value,date,commit", *long])), "--db", "l.db"
    )
    sql = VALUES.replace("case_name,", "case_name, params,", 1)
    values(trueline, "\n".join(["commit,date," + ",".join(names), *wide]))
    assert query(trueline, sql, "l.db") == query(trueline, sql)
    assert len(values(trueline)) == len(cells)


def test_a_benchmarks_second_row_is_a_repetition(trueline):
    text = "commit,name,run,value (ms)\nx,a,1,1\nx,a,2,2\nx,b,1,3\nx,b,2,4\n"
    assert [row[1:] for row in values(trueline, text)] == [("a", 1), ("b", 3), ("a", 2), ("b", 4)]


def test_history_sees_the_one_size_that_became_slower(trueline):
    rows = [
        f"c{i},{n},{n * (10 if n == 1024 and i >= 10 else 1) + i % 3 / 100}\n"
        for i in range(20)
        for n in (8, 64, 1024)
    ]
    trueline("import", write(trueline, "commit,n,t (ms)\n" + "".join(rows)))
    (series,) = [s for s in trueline.json("history", status=None)["series"] if s["changes"]]
    assert (series["case"], series["changes"][0]["commit"]) == ("t (ms)/n=1024", "c10")


@pytest.mark.parametrize(
    ("heading", "cells"),
    [("density", (0.1, 0.5)), ("codec", ("lz4", "zstd")), ("size (bytes)", (8, 4096))],
)
@pytest.mark.parametrize("commits", ["x", "xyz"])
def test_a_column_that_may_be_a_key_is_asked_about(trueline, heading, cells, commits):
    rows = [f"{commit},{cell},{i + 1}\n" for commit in commits for i, cell in enumerate(cells)]
    write(trueline, f"commit,{heading},t (ms)\n" + "".join(rows))
    said = trueline("import", "file", status=2).stderr
    assert f"column '{heading}'" in said and "--key" in said
    assert list(imported(trueline, "file", "--key", heading)) == [
        f"t (ms)/{heading}={cell}" for cell in cells
    ]
    assert list(imported(trueline, "file", "--ignore", heading)) == ["t (ms)"]


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("index", ("flat", "ivf")),
        ("sample", ("a.wav", "b.wav")),
        ("runtime", ("node", "bun")),
        ("iterations", (10, 1000)),
        ("memory", (128, 1024)),
    ],
)
def test_a_key_is_asked_about_whatever_it_is_called(trueline, heading, cells):
    rows = [f"{commit},{cell},{i + 1}\n" for commit in "xyz" for i, cell in enumerate(cells)]
    write(trueline, f"commit,{heading},t (ms)\n" + "".join(rows))
    assert f"--key '{heading}'" in trueline("import", "file", status=2).stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("commit,name,value,unit\nx,a,900,KiB\ny,a,1.2,MiB\n", "in MiB here, but in KiB"),
        ("commit,value,unit\nx,1.2,GB/s\ny,900,MB/s\n", "in MB/s here, but in GB/s"),
        ("commit,p,q,unit\nx,900,1,ms\ny,1.2,1,s\n", "which column these units belong to"),
    ],
)
def test_a_change_of_unit_is_no_change_of_series_or_value(trueline, text, cause):
    assert cause in trueline("import", write(trueline, text), status=2).stderr


@pytest.mark.parametrize(
    ("heading", "new", "old"),
    [("created_at", "2025-01-02", "2025-01-01"), ("push_timestamp", 1735800000, 1735700000)],
)
def test_dates_under_another_heading_order_the_rows(trueline, heading, new, old):
    text = f"commit,{heading},t (ms)\ny,{new},2\nx,{old},1\n"
    assert values(trueline, text) == [("x", "t (ms)", 1), ("y", "t (ms)", 2)]


def test_a_version_is_no_date(trueline):
    text = "commit,python,t (ms)\nx,3.12.10,1\ny,3.11.10,2\n"
    assert values(trueline, text) == [("x", "t (ms)", 1), ("y", "t (ms)", 2)]


def test_google_s_columns_beside_commits_are_a_history(trueline):
    text = "commit,name,real_time,time_unit\nx,a,900,ms\ny,a,1.2,s\n"
    assert values(trueline, text) == [("x", "a/real_time", 900), ("y", "a/real_time", 1200)]


def test_names_that_masking_makes_alike_are_not_blended(trueline):
    text = "commit,name,value (ms)\nx,password=argon2,1\nx,password=scrypt,9\n"
    trueline("import", write(trueline, text))
    assert query(trueline, "SELECT case_name, status FROM results") == [("password=***", "failed")]


def test_samples_of_several_figures_are_no_sweep(trueline):
    text = "commit,t (ms),allocs,heap (bytes),count\nx,1,1,1000,500\nx,3,4,2100,510\n"
    assert len(values(trueline, text)) == 8


def test_a_size_that_follows_the_commit_is_a_result(trueline):
    text = "commit,size,t (ms)\nx,100,1\ny,100,1\nz,120,1\n"
    assert list(imported(trueline, write(trueline, text))) == ["size", "t (ms)"]


def table(*rows, heading="commit,date,a (ms)"):
    return "\n".join([heading, *rows]) + "\n"


X, Y, Z = "x,2025-01-01,1", "y,2025-01-02,2", "z,2025-01-03,3"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (table(X, "y,2025-01-02,200", Z), table(X, Y, Z)),
        (table(X, "y,2024-01-02,2", Z), table(X, Y, Z)),
        (table(X, "typo,2025-01-02,2", Z), table(X, Y, Z)),
        (table(X, Y), table(X + ",7", Y + ",8", Z + ",9", heading="commit,date,a (ms),b (ms)")),
        ("commit,a (ms)\nx,1\ny,200\ny,2.5\nz,3\n", "commit,a (ms)\nx,1\ny,2\ny,2.5\nz,3\nw,4\n"),
        ("commit,a,b\nx,1,1\ny,2,200\n", "commit,a,b\nx,1,1\ny,2,\n"),
        ("commit,name,value\nx,a,1\ny,a,2\n", "commit,name,value\nx,a,1\ny,a,2\ny,b,3\n"),
    ],
    ids=["value", "date", "commit", "new column", "undated", "emptied", "long"],
)
@pytest.mark.parametrize("name", ["file", "fixed.csv"])
def test_a_corrected_file_gives_what_it_would_in_a_new_store(trueline, first, second, name):
    values(trueline, first)
    corrected = values(trueline, second, name=name)
    trueline("import", name, "--db", "new.db")
    assert corrected == query(trueline, VALUES, "new.db")
    (counts,) = trueline.json("import", name)["files"]
    assert counts["added"] == counts["replaced"] == 0


def test_other_measurements_are_never_taken_for_corrections(trueline):
    values(trueline, table(X, Y))
    values(trueline, table("z,2025-01-03,30"), name="other.csv")
    values(trueline, table(X, Y, Z, "y,2025-02-02,2.5"))
    values(trueline, table(X + "0", Y + "0"), "--machine", "other")
    values(trueline, "commit,date,b (ms)\nx,2025-01-01,5\ny,2025-01-02,6\n")
    for value in 7, 8:
        values(trueline, f"a (ms)\n{value}\n", "--commit", "w", name="out.csv")
    assert sorted(row[2] for row in values(trueline)) == [1, 2, 2.5, 3, 5, 6, 7, 8, 10, 20, 30]


def test_a_file_that_gains_its_dates_is_not_doubled(trueline):
    values(trueline, "commit,a (ms)\ny,2\nx,1\n")
    assert [row[0] for row in values(trueline, table(Y, X))] == ["x", "y"]


def test_a_correction_keeps_the_columns_that_it_lacks(trueline):
    values(trueline, "commit,a,b\nx,1,2\ny,30,4\n")
    assert [row[2] for row in values(trueline, "commit,a\nx,1\ny,3\n")] == [1, 2, 3, 4]


@pytest.mark.parametrize(("choice", "wanted"), [("replace", [10, 20]), ("keep", [1, 10, 2, 20])])
def test_a_file_in_which_every_row_changed_is_asked_about(trueline, choice, wanted):
    values(trueline, table(X, Y))
    said = trueline("import", write(trueline, table(X + "0", Y + "0")), status=2).stderr
    assert "--earlier replace" in said
    trueline("import", "file", "--earlier", choice)
    assert [row[2] for row in values(trueline)] == wanted


def test_only_the_option_removes_a_row(trueline):
    values(trueline, table("w,2024-12-31,9", X, Y, Z))
    assert "lacks 1 stored row" in trueline("import", write(trueline, table(X, Z))).stderr
    assert len(values(trueline)) == 4
    assert [row[0] for row in values(trueline, table(X, Z), "--earlier", "replace")] == [*"wxz"]


def causes(trueline, heading, cells, *options, last=11):
    """Imports a step at the seventh of twelve commits, and gives its cause."""
    rows = [f"c{i},{10 if i < 6 else last},{cells(i)}" for i in range(12)]
    trueline("import", write(trueline, "\n".join([f"commit,t (ms),{heading}", *rows])), *options)
    ((change,),) = [series["changes"] for series in trueline.json("history")["series"]]
    return change["cause"], change["environment"]


@pytest.mark.parametrize("heading", ["os", "Compiler Version", "device"])
def test_a_column_of_text_that_changed_is_the_cause(trueline, heading):
    found = causes(trueline, heading, lambda i: "old" if i < 6 else "new")
    assert found == ("environment", f"{heading} (old, then new)")


def test_text_about_the_commit_is_no_cause(trueline):
    def cells(i):
        return f"{'ann' if i < 6 else 'bob'},v1.{i // 6}.0,change {i},linux"

    assert causes(trueline, "author,version,what,os", cells) == ("code", None)


@pytest.mark.parametrize("last", [11, 12])
def test_text_reaches_rows_that_are_stored_already(trueline, last):
    def cells(i):
        return "gcc" if i < 6 else "clang"

    assert causes(trueline, "cc", cells, "--ignore", "cc") == ("code", None)
    assert causes(trueline, "cc", cells, last=last) == ("environment", "cc (gcc, then clang)")
    assert query(trueline, "SELECT count(*) FROM runs") == [(12,)]


def test_text_in_a_long_table_is_the_runs_unless_it_describes_a_benchmark(trueline):
    text = "commit,name,ms,cc,area\nx,a,1,gcc,io\nx,b,2,gcc,net\ny,a,1,icc,io\ny,b,2,gcc,net\n"
    values(trueline, text)
    stored = query(trueline, "SELECT json(environment) FROM runs ORDER BY id")
    assert stored == [('{"cc":"gcc"}',), ('{"cc":"gcc; icc"}',)]
