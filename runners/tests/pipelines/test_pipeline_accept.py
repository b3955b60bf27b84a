"""Regressions that a pull request declares as intended."""

import json
import os
import subprocess

import pytest
from projects import Repository, write_suite

OLD = {"sort-10": "1", "sort-100": "1", "answer": "echo 1"}
FAILS, PASSES = 1, 0


@pytest.fixture
def project(tmp_path):
    """Its cases are two files' sizes, which have no noise, and a program's output."""
    made = Repository(tmp_path / "origin")
    cases = [{"workload": "size", "files": [name]} for name in OLD if "sort" in name]
    cases.append({"name": "answer", "run": ["sh", "answer"], "same_output": True})
    write_suite(made.folder / "bench.yaml", cases)
    change(made, "Begin\n\nTrueline-Accept: *\nTrueline-Accept-Wrong: *", OLD)
    made.git("branch", "early")
    for _ in range(20):
        made.git("commit", "-q", "--allow-empty", "-m", "Go on")
    made.git("switch", "-qc", "topic")
    return made


def change(project, message, files=()):
    for name, text in dict(files).items():
        (project.folder / name).write_text(text)
    return project.commit(subject=message)


@pytest.fixture
def gate(trueline, project, tmp_path_factory):
    def run(status, labels=""):
        clone = tmp_path_factory.mktemp("clone")
        project.git("clone", "-q", "--depth=1", "--branch=topic", project.folder.as_uri(), clone)
        env = {"GITHUB_ACTIONS": "", "GATE_SUITES": "bench.yaml", "GATE_BASE": "main"}
        env |= {"GATE_COMMAND": trueline.path, "GATE_LABELS": labels}
        env |= {"GATE_ARGUMENTS": "--budget=0.2s\n--inconclusive=pass"}
        script = trueline.root / "ci/pipeline-gate"
        done = subprocess.run(
            script, cwd=clone, env=os.environ | env, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return (clone / "trueline-gate/summary.md").read_text() + done.stderr

    return run


def test_a_trailer_or_label_accepts_what_it_names_and_is_said_first(project, gate):
    larger = {"sort-10": "large", "sort-100": "large"}
    commit = change(project, "Grow\n\ntrueline-accept: sort-10", larger)
    change(project, "Explain\n\nTrueline-Accept: sort-100\n\nThat line was no trailer.")
    said = gate(FAILS, "bug\ntrueline-accept\ntrueline-accept: sort")
    headline, _, first = said.splitlines()[:3]
    assert "1 worse" in headline and "1 accepted" in headline
    assert (
        first
        == f"`Accepted as intended (commit {commit[:10]}: trueline-accept: sort-10): size/sort-10`"
    )
    assert "'label: trueline-accept' accepts nothing" in said and "sort' matches no case" in said
    assert "last paragraph" in said
    assert "(label: Trueline-accept::sort-100): size/sort-100`" in gate(
        PASSES, "Trueline-accept::sort-100"
    )


def test_a_wrong_result_needs_its_own_key_and_a_crash_has_none(project, gate):
    change(project, "Change\n\nTrueline-Accept: *", {"answer": "echo 2"})
    assert "does not cover a case that is wrong" in gate(FAILS)
    assert "wrong, but accepted" in gate(PASSES, "trueline-accept-wrong: answer")
    change(project, "Crash\n\nTrueline-Accept-Wrong: *", {"answer": "exit 1"})
    assert "Fail: 1 failed" in gate(FAILS)


def gate_on_scripts(trueline, base, head, *arguments, status, **case):
    """Each side runs its own script."""
    for side, text in (("base", base), ("head", head)):
        (trueline.folder / side).write_text(text)
    case |= {"workload": "command", "run": ["sh", "-c", 'sh "$SIDE"'], "env": {"SIDE": "${side}"}}
    suite = trueline.suite([], [case], vars={"side": "base"})
    sides = ["--base", ".", "--head-set", "side=head", "--no-profile"]
    return trueline.json("gate", suite, *sides, *arguments, status=status)


@pytest.mark.parametrize("flag", ["--intended=Trueline-Accept: ", "--accept="])
def test_a_name_with_a_star_accepts_only_itself(trueline, flag):
    names = ["sort<int*>", "sort<int64_t>"]
    base, head = (
        f"echo '{json.dumps({name: {'file-size': {'value': size}} for name in names})}'"
        for size in (10, 50)
    )
    accept = f"{flag}sort<int*>/file-size"
    answer = gate_on_scripts(trueline, base, head, accept, status=FAILS, results="-")
    accepted = {case["case"] for case in answer["cases"] if case["accepted"]}
    assert accepted == {"sort<int*>/file-size"}


def test_an_accepted_output_hides_no_slowdown(trueline):
    case = {"name": "answer", "same_output": True}
    arguments = ["echo 1", "sleep 0.15; echo 2", "--intended=Trueline-Accept-Wrong: answer"]
    (found,) = gate_on_scripts(trueline, *arguments, status=FAILS, **case)["cases"]
    assert found["verdict"] == "slower" and "newly wrong" in found["reason"]
    arguments += ["--intended=Trueline-Accept: answer", "--budget=0.2s"]
    remarks = gate_on_scripts(trueline, *arguments, status=PASSES, **case)["remarks"]
    assert sum("Accepted as intended" in remark for remark in remarks) == 2


def test_a_trailer_on_the_base_accepts_nothing(project, gate):
    """One is reached past a shallow clone's edge, and the other through the base's copy of it."""
    project.git("switch", "-q", "early")
    change(project, "Branch off early", {"other": ""})
    project.git("switch", "-q", "topic")
    project.git("merge", "-q", "--no-edit", "early")
    copied = change(project, "Land by rebase\n\nTrueline-Accept: sort-10", {"landed": ""})
    change(project, "Grow", {"sort-10": "large"})
    project.git("switch", "-q", "main")
    project.git("cherry-pick", copied)
    assert "ccepted" not in gate(FAILS)
