"""`time`, held against the real hyperfine wherever that is installed."""

import csv
import json
import re
import shutil
import statistics
import subprocess

import pytest

EXPORTS = ["--export-json", "out.json", "--export-csv=out.csv", "--export-markdown", "out.md"]
STEPS = ["-s", "echo setup >> log", "-c", "echo cleanup >> log"]

AS_HYPERFINE = [
    ["-w", "2", "-r3", "-p", "echo p >> log", "echo run >> log"],
    ["--runs=1", "--warmup", "0", "-n", "first", "true", 'echo "a,b" | cat'],
    ["-r", "2", "-L", "b", "1,2", "-L", "a", r"x\,y,,{b}", "-n", "n{a}", "echo {b}{a}{c} >> log"],
    ["-r2", "-P", "n", "-1", "1", "--setup", "echo s{n} >> log", "echo {n} >> log", "true"],
    ["-r1", "-P", "t", "0.1", "0.35", "-D", "0.10", "--cleanup", "echo c{t} >> log", "true {t}"],
    ["-r2", "-w1", *STEPS, "-p", "echo p >> log", "-p", "echo q >> log", "echo a >> log", ":"],
    ["-r2", "-i", "exit 3", "kill -9 $$", "true"],
    ["-r1", "--ignore-failure=1,3", "exit 3"],
    ["-Nr2", r"""sh -c 'printf "[%s]" "$@" >> log' - $HOME "a \"b\" \c" c\ d '' * # no"""],
    ["-m2", "-M2", "-w0", "--shell", "bash --norc", "echo {a,b} >> log"],
    ["-r2", "--input", "in", "-p", "cat >> log", "cat >> log"],
]


def what_happened(folder):
    """Returns all that does not depend on the clock."""
    results = json.loads((folder / "out.json").read_text())["results"]
    kept = ("command", "exit_codes", "parameters")
    rows = list(csv.reader((folder / "out.csv").read_text().splitlines()))
    table = (folder / "out.md").read_text().splitlines()
    log = (folder / "log").read_text()
    return {
        "json": [[(k, v if k in kept else v is None) for k, v in each.items()] for each in results],
        "csv": [rows[0]] + [row[:1] + row[8:] for row in rows[1:]],
        "table": table[:2]
        + [re.sub(r"\d+\.\d \|", "|", row.rsplit("|", 2)[0].split("` |")[0]) for row in table[2:]],
        "log": log if "setup" in log else sorted(log.splitlines()),
    }


@pytest.mark.parametrize("words", AS_HYPERFINE, ids=" ".join)
def test_flags_do_what_they_do_for_hyperfine(trueline, tmp_path, words):
    if not shutil.which("hyperfine"):
        pytest.skip("hyperfine is not installed")
    if "--ignore-failure[=" not in subprocess.check_output(["hyperfine", "-h"], text=True):
        pytest.skip("this hyperfine is older than 1.20")
    words = [*EXPORTS, "-u", "millisecond", *words]
    outcomes = []
    for run in [
        lambda: subprocess.run(["hyperfine", *words], cwd=tmp_path, check=True),
        lambda: trueline("time", *words),  # It replaces hyperfine's exports, as it would its own.
    ]:
        (tmp_path / "in").write_text("input\n")
        (tmp_path / "log").write_text("")
        run()
        outcomes.append(what_happened(tmp_path))
    assert outcomes[1] == outcomes[0]


def test_exports_hold_the_statistics_of_their_times(trueline, tmp_path):
    shown = trueline("time", "-w1", "-r5", "sleep 0.01", "true", "false", *EXPORTS, status=3).stdout
    assert re.search(r"range +user +system +peak memory\nsleep 0.01 +[\d.]+ ms to ", shown)
    results = json.loads((tmp_path / "out.json").read_text())["results"]
    rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    table = (tmp_path / "out.md").read_text().splitlines()[2:]
    fastest = min(results, key=lambda each: each["mean"])
    assert [each["command"] for each in results] == ["sleep 0.01", "true"]
    for each, row, line in zip(results, rows, table, strict=True):
        times = each["times"]
        mean, deviation = statistics.mean(times), statistics.stdev(times)
        expected = {"mean": mean, "stddev": deviation, "median": statistics.median(times)}
        for name, value in {**expected, "min": min(times), "max": max(times)}.items():
            assert each[name] == float(row[name]) == pytest.approx(value)
        ratio = mean / fastest["mean"]
        spread = (
            ratio * ((deviation / mean) ** 2 + (fastest["stddev"] / fastest["mean"]) ** 2) ** 0.5
        )
        cells = [f"`{each['command']}`", f"{1e3 * mean:.1f} ± {1e3 * deviation:.1f}"]
        cells += [f"{1e3 * min(times):.1f}", f"{1e3 * max(times):.1f}"]
        cells += ["1.00" if each is fastest else f"{ratio:.2f} ± {spread:.2f}"]
        assert len(times) == 5 and line == f"| {' | '.join(cells)} |"


def test_user_and_system_time_are_told_apart(trueline):
    commands = [
        "awk 'BEGIN { for (; i < 2e6; i++); }'",
        "dd if=/dev/zero of=/dev/null bs=1M count=3000",
    ]
    done = trueline("time", "-r1", *commands, "--export-json", "-")
    computing, copying = json.loads(done.stdout)["results"]
    assert computing["user"] > computing["system"] and copying["system"] > copying["user"]


def test_output_is_shown_only_on_request(trueline):
    words = ["time", "-r2", "-n", "x", "-s", "echo set up", "echo out; echo err >&2"]
    quiet, loud = trueline(*words), trueline(*words, "--show-output")
    assert "out\n" not in quiet.stdout and "err\n" not in quiet.stderr
    assert loud.stdout.startswith("set up\nout\nout\n") and loud.stderr.count("err\n") == 2
    assert trueline.results(*words, "--show-output")[0]["case"] == "x"


def test_what_a_setup_starts_lives_through_the_runs(trueline):
    alive = "grep -q 'State:.[RSD]' /proc/$(cat pid)/status"
    done = trueline("time", "-r2", "-s", "sleep 60 & echo $! > pid", "-c", alive, alive, "true")
    assert "no verdict" in " ".join(done.stdout.split())
    failed = trueline("time", "-s", "echo no compiler >&2; exit 1", "touch ran", status=3)
    assert "no compiler" in failed.stderr and not (trueline.folder / "ran").exists()


def test_a_store_is_used_only_if_it_is_there_or_asked_for(trueline, tmp_path):
    assert "not kept" in trueline("time", "-r1", "true", "--label=a").stderr
    assert list(tmp_path.iterdir()) == []
    trueline("time", "-r1", "true", "--db", "trueline.db")
    assert trueline.json("time", "-r1", "true")["run"] == 2


def test_exports_hold_no_secret_and_no_formula(trueline, tmp_path):
    words = ["-L", "api_token", "FAKEtoken123,FAKEtoken456", "-L", "x", "=1+1", "-n", "@`a`"]
    done = trueline(
        "time", "-r1", *words, "true {x} {api_token}", "true --password=FAKEpw99", *EXPORTS
    )
    texts = {path.suffix: path.read_text() for path in tmp_path.iterdir()}
    assert len(texts) == 3 and "FAKE" not in done.stdout + "".join(texts.values())
    assert "\n'@`a`," in texts[".csv"] and ",'=1+1\n" in texts[".csv"]
    assert "\n| `` @`a` `` |" in texts[".md"]


REFUSED = {
    "--export-json mine": "not an earlier",
    "--export-csv mine": "not an earlier",
    "--export-markdown mine": "not an earlier",
    "--export-csv old.csv --input old.csv": "an input",
    "--export-csv old.csv -N ./old.csv": "an input",
    "--export-csv new.db --db new.db": "a store",
    "--export-csv a --export-json ./a": "both name",
    "--export-csv no/folder": "cannot write",
    "--export-csv - --json": "both go",
    "--input missing": "cannot read",
    "--input .": "read anew",
    "-n a -n b": "given 2 times",
    "-p a -p b": "given 2 times",
    "-L a 1 -L a 2": "twice",
    "-P a 1 2 -L b 1": "only parameter",
    "-P a 0.5 2": "needs a step",
    "-P a 2 1": "no values",
    "-P a one 2": "not a decimal",
    "-P a 1 9999999": "combinations",
    "-P a 1": "needs NAME MIN MAX",
    "-D 1": "needs --parameter-scan",
    "-r 0": "not a valid",
    "-r 2 -M 3": "two ways",
    "-m 3 -M 2": "above",
    "-i=x": "not a valid",
    "-Nx": "unknown option",
    "-u week": "not a valid",
    "-N 'open": "left open",
}


def test_bad_flags_are_refused_before_anything_runs(trueline, tmp_path):
    files = {"mine": '{\n  "results": [1]}', "old.csv": "command,mean,stddev,median\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    for words, cause in REFUSED.items():
        assert cause in trueline("time", "touch ran", *words.split(), status=2).stderr, words
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files
