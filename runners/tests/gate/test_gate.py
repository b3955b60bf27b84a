"""`gate` between two directories."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest
from projects import NO_TIME, QUICK, SLOW, verdicts, write_script, write_suite

SIDES = ("--base", "base", "--head", "head")


def gate(trueline, scripts, *options, status=0, **keys):
    """`scripts` maps a case to its script on base and on head; None is no script."""
    for name, bodies in scripts.items():
        for side, body in zip(("base", "head"), bodies):
            (trueline.folder / side).mkdir(exist_ok=True)
            if body:
                write_script(trueline.folder / side / name, body)
    cases = [{"name": name, "run": [f"./{name}"], **keys} for name in scripts]
    write_suite(trueline.folder / "s.yaml", cases)
    return trueline.json("gate", "s.yaml", *SIDES, *options, status=status)


def query(trueline, sql):
    with closing(sqlite3.connect(trueline.folder / "trueline.db")) as store:
        return store.execute(sql).fetchall()


def test_a_sleep_is_caught_named_alone_and_stored(trueline):
    scripts = {"slow": (QUICK, SLOW), "same": (QUICK, QUICK), "fast": (SLOW, QUICK)}
    answer = gate(trueline, scripts, status=1)
    assert answer["verdict"] == "fail"
    assert verdicts(answer) == {"slow": "slower", "same": "same", "fast": "faster"}
    slow = answer["cases"][0]
    assert 1 < slow["low"] <= slow["ratio"] <= slow["high"]
    assert answer["base"]["code_hash"] != answer["head"]["code_hash"]
    assert answer["warnings"] == []
    assert query(trueline, "SELECT verdict FROM gates") == [("fail",)]
    assert dict(query(trueline, "SELECT case_name, verdict FROM gate_cases")) == verdicts(answer)
    counts = "SELECT count(*) FROM samples WHERE case_name = 'slow' GROUP BY run"
    assert query(trueline, counts) == [(slow["pairs"],)] * 2


def test_the_order_within_pairs_is_random(trueline):
    log = trueline.folder / "log"
    answer = gate(trueline, {"a": (f"printf b >> {log}", f"printf h >> {log}")}, "--rounds", 40)
    order = log.read_text()[2:]
    assert len(order) == 2 * answer["cases"][0]["pairs"] >= 80
    assert {order[i : i + 2] for i in range(0, len(order), 2)} == {"bh", "hb"}


def test_a_program_with_several_processes_keeps_all_its_cpus(trueline):
    body = "nproc >> cpus; nproc > /dev/null"
    gate(trueline, {"a": (body, body)})
    assert len(set((trueline.folder / "head" / "cpus").read_text().split())) == 1


def test_accept_lets_a_regression_through_on_the_record(trueline):
    answer = gate(trueline, {"a": (QUICK, SLOW)}, "--accept", "a", "--accept", "typo")
    assert (answer["verdict"], verdicts(answer)) == ("pass", {"a": "slower"})
    assert "typo matches no case" in answer["warnings"][0]
    assert query(trueline, "SELECT accepted FROM gate_cases") == [(1,)]


@pytest.mark.parametrize(("choice", "status"), [(None, 4), ("pass", 0), ("fail", 1)])
def test_too_small_a_budget_is_inconclusive(trueline, choice, status):
    options = ["--inconclusive", choice] if choice else []
    answer = gate(trueline, {"a": (SLOW, SLOW)}, "--budget", "100ms", *options, status=status)
    (case,) = answer["cases"]
    assert (case["verdict"], case["low"]) == ("inconclusive", None)
    assert case["budget_needed"] > 0.5
    assert "same code" in answer["warnings"][0]


@pytest.mark.parametrize(
    ("base", "head", "verdict", "status", "reason"),
    [
        ("true", "kill -SEGV $$", "failed", 1, "on head alone"),
        ("true", "test ! -e ran && touch ran", "failed", 1, "on head alone"),
        ("false", "false", "failed", 3, "on both sides"),
        ("false", "true", "added", 3, "nothing shows that head"),
        ("echo a; echo 1", "echo a; echo 2", "wrong", 1, "line 2 of its output is '2', but base's"),
        ("echo a", "true", "wrong", 1, "line 1"),
    ],
)
def test_faults(trueline, base, head, verdict, status, reason):
    (case,) = gate(trueline, {"a": (base, head)}, status=status, same_output=True)["cases"]
    assert (case["verdict"], case["ratio"]) == (verdict, None)
    assert reason in case["reason"]


def test_a_program_may_print_its_own_path(trueline):
    own = f'echo "$0" in "$(pwd -P)" reads {trueline.folder}/head/data'
    scripts = {"same": (own, own), "other": (f"{own} 1", f"{own} 2"), "cut": (f"{own}; echo", own)}
    answer = gate(trueline, scripts, *NO_TIME, status=1, same_output=True)
    assert verdicts(answer) == {"same": "inconclusive", "other": "wrong", "cut": "wrong"}


def test_output_that_never_repeats_is_neither_wrong_nor_a_pass(trueline):
    scripts = {"a": ("echo 1 $$", "echo 2 $$")}
    (case,) = gate(trueline, scripts, *NO_TIME, status=3, same_output=True)["cases"]
    assert case["unproven"] and "differs from run to run" in case["reason"]
    gate(trueline, scripts, *NO_TIME, "--intended", "Trueline-Accept: a", same_output=True)


def test_a_head_that_is_wrong_in_its_second_run(trueline):
    second = "echo >> runs; test $(wc -l < runs) = 2 && echo 2 || echo 1"
    (case,) = gate(trueline, {"a": ("echo 1", second)}, status=1, same_output=True)["cases"]
    assert "in its run 2, but not its first" in case["reason"]


def test_peak_memory_has_its_own_threshold(trueline):
    hold = "exec dd if=/dev/zero of=/dev/null count=1 bs={}M".format
    scripts = {"a": (hold(2), hold(6))}
    (case,) = gate(trueline, scripts, status=1, threshold="5000%")["cases"]
    assert case["memory_grew"]
    assert case["head_bytes"] - case["base_bytes"] == pytest.approx(4 << 20, rel=0.25)
    gate(trueline, scripts, threshold="5000%", memory_threshold="300%")


def test_eight_cases_against_one_and_then_against_none(trueline):
    def attempt(head, status):
        write_suite(trueline.folder / "head/s.yaml", [{"name": n, "run": ["true"]} for n in head])
        return trueline("gate", "head/s.yaml", *SIDES, *NO_TIME, "--json", status=status)

    write_suite(trueline.folder / "base/s.yaml", [{"name": n, "run": ["true"]} for n in "abcdefgh"])
    answer = json.loads(attempt("a", 0).stdout)
    assert list(verdicts(answer).values()) == ["inconclusive"] * 8
    assert [case["case"] for case in answer["cases"] if case["retired"]] == list("bcdefgh")
    (trueline.folder / "base/s.yaml").unlink()
    gate(trueline, {"old": ("true", None), "new": (None, "true"), "both": ("true",) * 2}, status=1)
    (trueline.folder / "head" / "both").unlink()
    assert "no case in common" in trueline("gate", "s.yaml", *SIDES, status=2).stderr


def test_a_program_may_be_missing_on_base_but_not_on_head(trueline):
    scripts = {"kept": ("true", "true"), "new": (None, "true"), "renamed": ("true", None)}
    answer = gate(trueline, scripts, *NO_TIME, status=1)
    assert verdicts(answer) == {"kept": "inconclusive", "new": "added", "renamed": "failed"}
    gate(trueline, scripts, *NO_TIME, "--accept", "renamed")


def test_a_back_end_that_head_alone_lacks_fails(trueline):
    backends = [{"name": "mine", "plugin": "${module}"}, "reference"]
    module = trueline.build / "tests" / "faulty.so"
    case = {"workload": "eigh", "dtype": "f32", "n": 5, "batch": 4}
    suite = trueline.suite(backends, [case], vars={"module": module})
    for side, verdict, status in (("head", "failed", 1), ("base", "added", 0)):
        options = ("--base", ".", f"--{side}-set", "module=gone.so", *NO_TIME)
        answer = trueline.json("gate", suite, *options, status=status, env={"FAULT": "none"})
        assert answer["cases"][0]["verdict"] == verdict


def test_a_base_on_which_nothing_runs_proves_nothing(trueline):
    scripts = {"a": ("cat untracked", SLOW)}
    answer = gate(trueline, scripts, status=3)
    assert answer["verdict"] == "fail"
    assert "Base could not be measured in 1 case" in answer["remarks"][0]
    gate(trueline, scripts, "--accept", "a")
    answer = gate(trueline, {**scripts, "b": ("true", "true")}, *NO_TIME, status=3)
    assert [case["case"] for case in answer["cases"] if case["unproven"]] == ["a"]


def test_each_side_has_its_own_variables(trueline):
    write_suite(trueline.folder / "s.yaml", [{"run": ["sleep", "${t}"]}], vars={"t": 1})
    own = ("--base-set", "t=0.002", "--head-set", "t=0.03")
    answer = trueline.json("gate", "s.yaml", "--base", ".", *own, status=1)
    assert list(verdicts(answer).values()) == ["slower"]
    assert (answer["base"]["variables"], answer["warnings"]) == ({"t": "0.002"}, [])


def test_one_directory_cannot_hold_two_builds_of_one_file(trueline):
    build = [["sh", "-c", "echo sleep ${t} > built"]]
    cases = [{"name": "a", "run": ["sh", "built"]}]
    write_suite(trueline.folder / "s.yaml", cases, vars={"t": 0}, build=build)
    done = trueline("gate", "s.yaml", "--base", ".", "--head-set", "t=1", status=2)
    assert "overwrote" in done.stderr


@pytest.mark.parametrize(
    ("options", "status", "complaint"),
    [
        ([], 2, "needs --base"),
        (["--base", "nowhere"], 2, "not a directory"),
        (["--base", ".", "--budget", "soon"], 2, "--budget"),
        (["--base", ".", "--inconclusive", "maybe"], 2, "pass or fail"),
        (["--base", ".", "--head-set", "typo=1"], 2, "typo"),
        (["--base", ".", "s.yaml"], 2, "each suite once"),
        (["--base", ".", "--filter", "other"], 3, "nothing ran"),
    ],
)
def test_bad_usage(trueline, options, status, complaint):
    write_suite(trueline.folder / "s.yaml", [{"run": ["true"]}])
    assert complaint in trueline("gate", "s.yaml", *options, status=status).stderr


def gate_plugin(trueline, base, head, *options, status=0, **keys):
    plugin = trueline.build / "tests" / "faulty.so"
    backend = {"name": "mine", "plugin": plugin, "env": {"FAULT": "${fault}"}}
    case = {"workload": "eigh", "dtype": "f32", "n": 5, "batch": 4, "threshold": "150%", **keys}
    suite = trueline.suite([backend], [case], vars={"fault": ""})
    own = ("--base-set", f"fault={base}", "--head-set", f"fault={head}")
    (case,) = trueline.json("gate", suite, "--base", ".", *own, *options, status=status)["cases"]
    return case


@pytest.mark.parametrize(
    ("base", "head", "verdict", "status", "flag"),
    [
        ("none", "none", "same", 0, None),
        ("none", "nan", "wrong", 1, None),
        ("none", "late", "wrong", 1, None),
        ("none", "crash", "failed", 1, None),
        ("nan", "nan", "wrong", 0, "already"),
        ("nan", "none", "added", 0, "fixed"),
        ("none", "last-bit", "same", 0, "bits_changed"),
        ("none", "slow", "slower", 1, None),
    ],
)
def test_a_plugin_on_each_side(trueline, base, head, verdict, status, flag):
    case = gate_plugin(trueline, base, head, status=status)
    assert (case["backend"], case["verdict"]) == ("mine", verdict)
    flags = ["already", "fixed", "bits_changed", "error_grew", "memory_grew"]
    assert [each for each in flags if case[each]] == ([flag] if flag else [])


def test_error_that_grows_within_a_loose_tolerance_fails(trueline):
    case = gate_plugin(trueline, "none", "last-value", *NO_TIME, status=1, tolerance=1e9)
    assert (case["verdict"], case["error_grew"]) == ("wrong", True)


def test_both_sides_make_the_same_number_of_calls_in_a_sample(trueline):
    gate_plugin(trueline, "none", "none")
    assert len(query(trueline, "SELECT DISTINCT calls FROM rounds WHERE round > 0")) == 1


def test_a_workers_peak_memory(trueline):
    assert gate_plugin(trueline, "none", "hoard", status=1)["memory_grew"]


def test_a_back_end_that_both_sides_lack(trueline):
    refusal = """read -r _ <&3; echo '{"status": "skipped", "reason": "no device"}' >&3"""
    write_script(trueline.folder / "deviceless", refusal)

    def attempt(status, **keys):
        backends = [{"name": "mine", "worker": ["./deviceless"], **keys}, "reference"]
        suite = trueline.suite(backends, [{"workload": "eigh", "n": 2, "batch": 1}])
        return trueline.json("gate", suite, "--base", ".", *NO_TIME, status=status)

    assert "head has no back end mine" in str(attempt(0)["warnings"])
    assert attempt(3, required=True)["cases"][0]["verdict"] == "failed"


def test_the_calibration_goes_on_from_its_log(trueline, monkeypatch, capsys):
    monkeypatch.syspath_prepend(trueline.root / "ci" / "dev" / "calibration")
    import calibrate

    # As scipy.stats.mannwhitneyu gives it with method="asymptotic".
    assert calibrate.mann_whitney([1, 2, 3, 5], [4, 6, 7, 8]) == pytest.approx(0.0606019697)
    log = trueline.folder / "calibration.jsonl"
    ones = dict.fromkeys(calibrate.KINDS, 1)
    log.write_text(json.dumps({"trial": "scale", "index": 0, "slope": ones, "time": ones}) + "\n")
    options = f"--trueline {trueline.path} --log {log} --budget 100ms --only same slowed --same 1"
    options += " --slowed"
    for slowed in (0, 1):
        monkeypatch.setattr(sys, "argv", ["calibrate", *options.split(), str(slowed)])
        calibrate.main()
    trials = [json.loads(line)["trial"] for line in log.read_text().splitlines()]
    assert trials == ["scale", "same", "slowed"]
    assert "| One case 5% slower, quiet | 1 |" in capsys.readouterr().out
