"""`import` of plain CSV, as programs and spreadsheets save it."""

import csv
import io
import random
from datetime import datetime, timedelta, timezone

import pytest
from stores import query
from test_import import imported, write

AWKWARD = '=<b>"a",;`b` (µs)'
EVERYTHING = (
    "SELECT uuid, started, commit_id, case_name, median, numerics, params"
    " FROM runs JOIN results ON run_id = runs.id ORDER BY results.id"
)


def sheet(delimiter=",", marks=("", "."), date="%Y-%m-%dT%H:%M:%SZ", ending="\n", untidy=False):
    rng = random.Random(1)
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter, lineterminator=ending)
    pad = [""] * untidy
    writer.writerows([["Nightly results, by commit", "", "", ""], [""] * 4] * untidy)
    writer.writerow([*pad, "Commit" if untidy else "commit", "time", AWKWARD, "get (ops/s)", *pad])
    for day in range(20):
        moment = datetime(2024, 3, 1, tzinfo=timezone.utc) + timedelta(days=day, hours=day)
        numbers = [f"{rng.uniform(1, 10**digits):,.{digits - 1}f}" for digits in (4, 7)]
        spelt = [n.translate({ord(","): marks[0], ord("."): marks[1]}) for n in numbers]
        when = moment.strftime(date) if date else int(moment.timestamp())
        writer.writerow([*pad, f"00{day}e1", when, *spelt, *pad])
        writer.writerows([[], [""] * 6] * untidy)
    return out.getvalue()


@pytest.mark.parametrize(
    ("style", "encoding"),
    [
        ({"ending": "\r\n", "untidy": True}, "utf-8-sig"),
        ({"delimiter": ";", "marks": (".", ","), "date": "%d.%m.%Y %H:%M"}, "cp1252"),
        ({"delimiter": ";", "marks": ("\u202f", ","), "date": "%d/%m/%Y %H:%M"}, "utf-8"),
        ({"marks": (",", "."), "date": "%-m/%-d/%y %-I:%M %p", "ending": "\r"}, "utf-8"),
        ({"marks": ("", ","), "date": None}, "utf-8"),
        ({"delimiter": "\t", "date": "%d %b %Y %H:%M", "untidy": True}, "utf-16"),
    ],
)
def test_a_spreadsheets_file_gives_the_clean_result(trueline, style, encoding):
    trueline("import", write(trueline, sheet()), "--db", "clean.db")
    (trueline.folder / "saved").write_bytes(sheet(**style).encode(encoding))
    trueline("import", "saved", *["--encoding", encoding] * (encoding == "cp1252"))
    rows = query(trueline, EVERYTHING)
    assert rows == query(trueline, EVERYTHING, "clean.db")
    assert len(rows) == 40
    assert rows[0][1:4] == ("2024-03-01T00:00:00Z", "000e1", AWKWARD)
    assert rows[0][4] == pytest.approx(random.Random(1).uniform(1, 1e4) / 1e6)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('commit,a\nx,"1,234"\n', "line 2, column 'a': '1,234' is ambiguous"),
        ("commit;a\nx;1.234\n", "'1.234' is ambiguous"),
        ("commit;a\nx;1.5\ny;1,5\n", "'1.5' in line 2 has a decimal point"),
        ("commit,time,a\nx,1/1/2024,1\ny,1/2/2024,1\n", "line 3, column 'time': the date"),
        ("commit,time,a\nx,13/1/2024,1\ny,1/13/2024,1\n", "line 3"),
        ("commit,time,a\nx,1.5,1\n", "'time (s)'"),
        ("title\r\n\r\ncommit,a\r\nx,1\r\n\r\ny,oops\r\n", "line 6, column 'a': 'oops'"),
        ("commit,a\nx,1e999\n", "not a finite number"),
        ("commit,a\nx,1,5\n", "line 2 has 3 cells"),
        ("commit,a,b\nx,1,2\ny,1", "line 3 has 2 cells"),
        ('commit,a\nx,1\n"y,2\nz,3\n', "line 3: a quote"),
        ("commit,a,a\nx,1,2\n", "'a' twice"),
        ("commit,a\n1.23E+45,1\n", "spreadsheet has turned"),
        ("commit,a\nx,1\nTotal,1\n", "line 3, column 'commit': 'Total' sums up"),
        ("commit,a\n,1\n", "--commit"),
        ("commit,a\n", "no rows"),
        ("commit,author\nx,someone\n", "no column"),
        ("commit,Benchmark,ms\nx,a,1\nx,,200\n", "line 3, column 'Benchmark': the cell is empty"),
        ("commit,time,value,unit\nx,45672.125,1,ms\n", "may be durations or dates"),
        ("name,real_time,time_unit\na,1,ms\nTotal,1,\n", "line 3: '' is no unit"),
        ("commit,size,ms\nx,8,1\n", "column 'size': it may be a parameter or a result"),
        ("commit,n,ms\nx,981,1\ny,977,1\n", "column 'n': it looks like a parameter"),
        (
            "commit,date,time,a\nx,2024-01-02,13:00,1\ny,2024-01-02,noon,1\n",
            "line 3, column 'time'",
        ),
        ("index,value\n0,1\n", "'commit'"),
    ],
)
def test_what_is_unclear_is_named(trueline, text, words):
    assert words in trueline("import", write(trueline, text), status=2).stderr
    assert not (trueline.folder / "trueline.db").exists()


def test_the_time_of_day_may_have_a_column_of_its_own(trueline):
    text = "commit;Date;Time;name;speedup\nx;31.1.2025;3:05 PM;p;2\ny;1.2.2025;00:00:07;q;3\n"
    assert imported(trueline, write(trueline, text))["speedup"]["params"]["better"] == "higher"
    started = query(trueline, "SELECT started FROM runs ORDER BY id")
    assert started == [("2025-01-31T15:05:00Z",), ("2025-02-01T00:00:07Z",)]


def test_an_empty_time_column_is_no_date(trueline):
    assert list(imported(trueline, write(trueline, "commit,time,a\nx,,1\n"))) == ["a"]


def test_options_settle_what_the_file_does_not(trueline):
    write(trueline, "Scores\n\nscore;b (s)\n1.234;\n")
    options = ["--commit", "x", "--decimal", "comma", "--higher", "sco*"]
    (result,) = imported(trueline, "file", *options).values()
    assert result["params"] == {"unit": "", "better": "higher"}
    assert result["numerics"] == {"value": 1234}
    assert "'typo'" in trueline("import", "file", *options, "--higher", "typo", status=2).stderr


def test_a_grown_file_adds_its_new_rows_after_the_old(trueline):
    text = "commit,a (ms),author\nz,1,p\nz,1,q\ny,NA,r\nx,2,s\n"
    assert "'author' holds text" in trueline("import", write(trueline, text)).stderr
    (counts,) = trueline.json("import", write(trueline, text + "a,3,t\n"))["files"]
    assert (counts["known"], counts["added"]) == (3, 1)
    runs = query(trueline, "SELECT commit_id, started, uuid FROM runs ORDER BY id")
    assert [run[0] for run in runs] == ["z", "z", "x", "a"]
    assert runs[0][1] == runs[2][1] < runs[3][1]
    # Stores depend on this never changing.
    assert runs[0][2] == "0f300e7b-77a7-8714-adee-26fedd961f61"


def test_a_file_without_series_is_told_what_became_of_its_columns(trueline):
    said = trueline("import", write(trueline, "commit,time,hits\na,1,85%\n"), status=2).stderr
    assert "'hits' holds text" in said and "'time' is the date" in said


def test_only_the_halved_rate_regressed(trueline):
    text = "commit,a (ops/s),b (ns/op),c (B),d,e,f\nx,1000,1000,8,100,-4,0\ny,500,500,8,110,-1,1\n"
    trueline("import", write(trueline, text))
    cases = trueline.json("compare", 1, 2, status=1)["cases"]
    assert [(c["verdict"], c["ratio"]) for c in cases] == [
        ("slower", 2),
        ("faster", 0.5),
        ("same", 1),
        ("inconclusive", 1.1),
        ("slower", 4),
        ("inconclusive", None),
    ]
    assert "from 1000 to 500 ops/s" in trueline("compare", 1, 2, status=1).stdout
    trueline("report", "--out", "page")
    assert "500 ops/s" in (trueline.folder / "page/index.html").read_text()


def test_history_finds_the_commit(trueline):
    rng = random.Random(2)
    rows = [f"c{i},{rng.gauss(10 if i < 25 else 12, 0.1)}\n" for i in range(50)]
    trueline("import", write(trueline, "commit,parse (ms)\n" + "".join(rows)))
    (series,) = trueline.json("history", status=None)["series"]
    assert [change["commit"] for change in series["changes"]] == ["c25"]


def test_history_shows_a_large_count_whole(trueline):
    rows = [f"c{i},{2**20 + 4096 * (i >= 6)}\n" for i in range(12)]
    trueline("import", write(trueline, "commit,binary (bytes)\n" + "".join(rows)))
    assert "1048576 bytes  1052672 bytes" in trueline("history").stdout


def test_google_benchmarks_csv_after_a_spreadsheet(trueline):
    text = "Running ./b;;;\nName;Iterations;Real_Time;Time_Unit\na;10;1,5;ms\n"
    assert imported(trueline, write(trueline, text))["a"]["seconds"]["median"] == 1.5e-3


@pytest.mark.parametrize("heading", ["sha", "Git Commit", "git_commit", "commit-id", "revision"])
def test_a_commit_has_other_headings(trueline, heading):
    trueline("import", write(trueline, f"{heading},a (ms)\nabc,1\n"))
    assert query(trueline, "SELECT commit_id FROM runs") == [("abc",)]


def test_one_stray_byte_is_refused_and_nothing_is_guessed(trueline):
    (trueline.folder / "c.csv").write_bytes(b"commit,parse (\xc2\xb5s),note\nx,1,ok\ny,2,caf\xe9\n")
    said = trueline("import", "c.csv", status=2).stderr
    assert "line 3 is not UTF-8" in said and "--encoding" in said
    assert "unknown encoding" in trueline("import", "c.csv", "--encoding", "x", status=2).stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "latin-1"])
def test_import_compare_and_report_decode_alike(trueline, encoding):
    trueline("import", write(trueline, "commit,größe (ms)\nx,1\n"))
    (trueline.folder / "run.json").write_bytes(trueline("export").stdout.encode(encoding))
    option = ["--encoding", "latin1"]  # A byte order mark overrides it.
    (case,) = trueline.json("compare", 1, "run.json", *option)["cases"]
    assert (case["case"], case["verdict"]) == ("größe (ms)", "same")
    trueline("report", "run.json", *option)
    assert "größe" in (trueline.folder / "report/index.html").read_text()
    assert list(imported(trueline, "run.json", "--db", "other.db", *option)) == ["größe (ms)"]


@pytest.mark.parametrize(
    "times", [(45070, 45077, 41140), (12, 13, 12), (1500000123, 1400000456, 1450000789)]
)
def test_durations_under_time_are_never_dates(trueline, times):
    rows = "".join(f"c{i},{time},5\n" for i, time in enumerate(times))
    said = trueline("import", write(trueline, "commit,time,mem (MB)\n" + rows), status=2).stderr
    assert "may be durations or dates" in said and "'time (s)'" in said


def test_beside_a_date_numbers_under_time_are_results(trueline):
    results = imported(trueline, write(trueline, "commit,date,time\nx,2025-01-05,45070\n"))
    assert results["time"]["numerics"] == {"value": 45070}
    assert query(trueline, "SELECT started FROM runs") == [("2025-01-05T00:00:00Z",)]


def test_a_fall_is_a_gain_only_where_lower_is_known_to_be_better(trueline):
    write(trueline, "commit,accuracy,allocations,quality\nx,0.95,10,10\ny,0.5,5,5\n")

    def verdicts(*options):
        trueline("import", "file", *options)
        return [case["verdict"] for case in trueline.json("compare", 1, 2, status=1)["cases"]]

    assert verdicts() == ["slower", "faster", "inconclusive"]
    assert verdicts("--higher", "quality") == ["slower", "faster", "slower"]
    assert verdicts("--lower", "quality") == ["slower", "faster", "faster"]
    assert query(trueline, "SELECT count(*) FROM runs") == [(2,)]
