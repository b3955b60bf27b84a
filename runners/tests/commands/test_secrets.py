"""Secrets reach no store, file or terminal. All of them here are made up, and hold FAKE."""

import json
import re
import sqlite3

import pytest


def program(*run, **keys):
    return {"workload": "command", "run": list(run), "threshold": "1000%", **keys}


def leaks(trueline, *done, but=("suite.yaml",)):
    texts = {str(d.args): (d.stdout + d.stderr).encode() for d in done}
    files = [path for path in trueline.folder.rglob("*") if path.is_file() and path.name not in but]
    texts.update({path.name: path.read_bytes() for path in files})
    return {
        name: found
        for name, text in texts.items()
        if (found := re.findall(b".{,30}FAKE.{,9}", text))
    }


def test_none_is_stored_or_shown_but_the_program_gets_them(trueline):
    check = 'test "$API_TOKEN$DB_PASSWORD" = "$EXPECTED_SECRET"'
    cases = [
        program("sh", "-c", check, env={"API_TOKEN": "${token}", "DB_PASSWORD": "FAKE 2 FAKE"}),
        program(
            "sh",
            "-c",
            'echo "no $MY_TOKEN, $2, $4" >&2; exit 1',
            "sh",
            "--api-key",
            "FAKEflag3",
            "-u",
            "${token}",
        ),
        program("true", "https://me:FAKEurl4@example.invalid/?n=1", name="login-${token}"),
        program("true", "tokens=128", "sort_key=name", env={"USE_TOKEN": 1}),
    ]
    suite = trueline.suite([], cases, vars={"token": "none"})
    env = {
        "MY_TOKEN": "FAKEinherited5",
        "OMP_PROXY": "http://me:FAKEproxy6@example.invalid",
        "EXPECTED_SECRET": "FAKE<set>&1FAKE 2 FAKE",
    }
    given = [suite, "--set", "token=FAKE<set>&1"]
    gate = [
        "gate",
        suite,
        "--base",
        ".",
        "--base-set=token=FAKEbase7",
        "--head-set=token=FAKEhead8",
    ]
    outputs = ["--budget=1s", "--markdown=gate.md", "--junit=gate.xml"]
    done = [
        trueline("list", *given, env=env),
        trueline("run", *given, "--rounds=1", env=env, status=3),
        trueline("export"),
        trueline("export", "--format=csv"),
        trueline(*gate, *outputs, env=env, status=None),
        trueline("time", "true --password=FAKEtime9", "--budget=0.2s", status=None),
        trueline("history", "--all"),
        trueline("report"),
    ]
    assert leaks(trueline, *done) == {}
    assert "token=***" in done[4].stdout and (trueline.folder / "gate.md").exists()
    results = json.loads(done[2].stdout)["results"]
    assert [result["status"] for result in results] == ["ok", "failed", "ok", "ok"]
    assert results[1]["reason"].endswith("no ***, ***, ***")
    assert results[3]["case"] == "command/env=USE_TOKEN=1/run=true tokens=128 sort_key=name"


def test_a_client_s_password_flag_is_known_by_its_program(trueline):
    case = program("sh", "-c", 'echo "denied: $2" >&2; exit 1', "redis-cli", "-a", "FAKEword")
    done = trueline("run", trueline.suite([], [case]), "--rounds=1", status=3)
    assert "denied: ***" in done.stdout and leaks(trueline, done) == {}


def test_a_rotated_token_keeps_its_series(trueline):
    case = program("true", "${token}", env={"HF_TOKEN": "${token}"})
    suite = trueline.suite([], [case], vars={"token": "none"})
    for token in ["FAKEfirst1", "FAKE/second+and/longer2=="]:
        trueline("run", suite, "--rounds=1", f"--set=token={token}")
    (series,) = trueline.json("history", "--all")["series"]
    assert series["case"] == "command/env=HF_TOKEN=***/run=true ***"


def test_no_cut_of_a_program_s_output_leaves_a_piece(trueline):
    token = "FAKE" + "".join(f"{i}Zq" for i in range(12))
    # The cuts of the tail and of the message each fall within the token, at several places.
    scripts = [f'printf "$MY_TOKEN %0{n}d" 0 >&2; exit 1' for n in range(560, 600, 9)]
    scripts += [f'printf "$MY_TOKEN%{n}s" x >&2; exit 1' for n in range(2010, 2048, 9)]
    scripts += ['printf "password=%s%2030s" "$(echo $MY_TOKEN | tr Z Y)" x >&2; exit 1']
    suite = trueline.suite([], [program("sh", "-c", script) for script in scripts])
    done = trueline("run", suite, "--rounds=1", "--json", env={"MY_TOKEN": token}, status=3)
    assert done.stdout.count("it printed") == len(scripts)
    assert not re.search("[0-9][ZY]q", done.stdout + done.stderr)


@pytest.mark.parametrize(
    "keys, args",
    [
        ({"build": [["sh", "-c", "echo $MY_TOKEN; exit 1"]]}, ["--build"]),
        ({"defaults": {"timeout": "${password}"}}, ["--set=password=FAKEset1"]),
        ({"defaults": {"timeout": "x" * 25 + "${password}"}}, ["--set=password=FAKE" + "a1" * 600]),
        ({}, ["--token=FAKEflag2"]),
    ],
)
def test_errors_hold_none(trueline, keys, args):
    suite = trueline.suite([], [program("true")], vars={"password": "none"}, **keys)
    done = trueline("run", suite, *args, env={"MY_TOKEN": "FAKEinherited3"}, status=None)
    assert done.returncode in (2, 3) and leaks(trueline, done) == {}


def test_what_an_earlier_release_kept_is_masked_on_its_way_out(trueline):
    stored = trueline.root / "runners/tests/release/files"
    sqlite3.connect(trueline.folder / "old.db").executescript((stored / "secrets.sql").read_text())
    export = stored / "secrets.json"
    assert b"FAKE" in (trueline.folder / "old.db").read_bytes() and "FAKE" in export.read_text()
    done = [
        trueline("export", 1, "--db=old.db"),
        trueline("export", export, "--format=csv"),
        trueline("history", "--all", "--json", "--db=old.db"),
        trueline("compare", 1, 2, "--db=old.db", "--markdown=a.md", "--junit=a.xml", status=3),
        trueline("report", "--db=old.db"),
        trueline("import", "old.db", "--db=merged.db"),
        trueline("import", export, "--db=imported.db"),
    ]
    assert leaks(trueline, *done, but=["old.db"]) == {}
    trueline(
        "run",
        stored / "secrets.yaml",
        "--set=token=FAKEnew1",
        "--rounds=1",
        "--machine=one",
        "--db=old.db",
        status=3,
    )
    (series,) = trueline.json("history", "--all", "--db=old.db")["series"]
    assert series["case"] == "command/env=API_TOKEN=*** DB_PASSWORD=***/run=true ***"


def test_a_difference_in_output_shows_no_end_of_one(trueline):
    case = program(
        "sh", "-c", 'printf "%070d$MY_TOKEN $0" 0', "${side}", name="a", same_output=True
    )
    suite = trueline.suite([], [case], vars={"side": "base"})
    gate = ["gate", suite, "--base=.", "--head-set=side=head"]
    done = trueline(*gate, env={"MY_TOKEN": "madeup123FAKE"}, status=1)
    assert "'...*** head'" in done.stdout and leaks(trueline, done) == {}


def test_those_that_look_like_other_things_are_masked_and_settings_stay_apart(trueline):
    secrets = [
        ["--password", "/FAKE/made.up"],
        ["--password", "-FAKEup"],
        ["--token", "$FAKEUP"],
        ["-passin", "pass:FAKE up"],
        ["https://hooks.slack.com/services/T0/B0/FAKEup"],
        ["-H", "X-Auth: FAKEUP"],
        ["--pass", "FAKEWORD"],
        ["https://example.invalid/?key=FAKE1"],
    ]
    echo = ["sh", "-c", 'echo "$@" and "$PASS" >&2; exit 1', "sh"]
    cases = [
        program(*echo, str(i), *words, env={"PASS": "FAKEPASS"}) for i, words in enumerate(secrets)
    ]
    settings = [["-pass", "1"], ["-pass", "2"], ["--pass", "forward"], ["--pass", "backward"]]
    suite = trueline.suite([], cases + [program("true", *words) for words in settings])
    done = [trueline("run", suite, "--rounds=1", status=3), trueline("export")]
    assert leaks(trueline, *done) == {}
    names = [result["case"] for result in json.loads(done[1].stdout)["results"]]
    assert all(any(" ".join(words) in name for name in names) for words in settings)
