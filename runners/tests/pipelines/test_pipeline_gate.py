"""ci/pipeline-gate, in shallow clones of a local repository."""

import os
import subprocess

import pytest
from projects import write_script

IDENTITY = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]


def git(folder, *args):
    return subprocess.check_output(["git", *IDENTITY, "-C", folder, *args], text=True).strip()


def commit(folder, count=1):
    for _ in range(count):
        git(
            folder,
            "commit",
            "--quiet",
            "--allow-empty",
            "-am",
            git(folder, "branch", "--show-current"),
        )
    return git(folder, "rev-parse", "HEAD")


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    """`topic` makes the program fail. It left `main` 20 commits ago, and merged an older commit."""
    folder = tmp_path_factory.mktemp("origin")
    git(folder, "init", "--quiet", "--initial-branch=main")
    (folder / "work.sh").write_text("exit 0\n")
    (folder / "a suite.yaml").write_text(
        "cases: [{workload: command, name: w, run: [sh, work.sh]}]"
    )
    git(folder, "add", ".")
    commit(folder)
    git(folder, "branch", "old")
    git(folder, "tag", "fork", commit(folder))
    commit(folder, 2)
    git(folder, "switch", "--quiet", "old")
    commit(folder)
    git(folder, "switch", "--quiet", "--create", "topic", "fork")
    (folder / "work.sh").write_text("echo ::error::printed >&2; exit 1\n")
    commit(folder, 20)
    git(folder, "merge", "--quiet", "--no-edit", "old")
    return folder


@pytest.fixture
def pipeline(trueline, origin):
    def run(status, branch="topic", depth=("--depth=1",), **settings):
        clone = trueline.folder / "clone"
        if not clone.exists():
            git(origin, "clone", "--quiet", *depth, "--branch", branch, origin.as_uri(), clone)
        env = {
            **os.environ,
            "GITHUB_ACTIONS": "",
            "GATE_SUITES": "a suite.yaml\r\n\n",
            "GATE_BASE": "main",
            "GATE_COMMAND": trueline.path,
            **settings,
        }
        script = trueline.root / "ci/pipeline-gate"
        done = subprocess.run(script, cwd=clone, env=env, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def github(tmp_path):
    files = {"GITHUB_STEP_SUMMARY": tmp_path / "summary", "GITHUB_OUTPUT": tmp_path / "output"}
    return {"GITHUB_ACTIONS": "true", **files}


@pytest.mark.parametrize("depth", [["--depth=1"], []])
def test_a_regression_fails_against_the_merge_base(pipeline, origin, github, tmp_path, depth):
    lines = pipeline(1, depth=depth, **github).stdout.splitlines()
    summary = github["GITHUB_STEP_SUMMARY"].read_text()
    assert "Fail: 1 failed" in summary
    assert f"Base: `{git(origin, 'rev-parse', 'fork')}`" in summary
    assert "<failure" in (tmp_path / "clone/trueline-gate/junit.xml").read_text()
    assert lines[-1] == lines[0].replace("::stop-commands", "") + "::"
    assert depth or git(tmp_path / "clone", "rev-parse", "--is-shallow-repository") == "false"


def test_inconclusive_is_a_warning_on_github_and_status_4_elsewhere(pipeline, github):
    hurried = {"branch": "main", "GATE_BASE": "old", "GATE_ARGUMENTS": "--budget\n  1ms"}
    assert "::warning" not in pipeline(4, **hurried).stdout
    assert pipeline(0, **hurried, **github).stdout.splitlines()[-1].startswith("::warning")
    assert github["GITHUB_OUTPUT"].read_text() == "status=4\n"


def test_bad_settings_are_refused_and_never_run(pipeline, github, tmp_path):
    assert "no base" in pipeline(2, GATE_BASE="").stderr
    assert "no suite" in pipeline(2, GATE_SUITES=" \n").stderr
    assert "cannot fetch" in pipeline(2, GATE_BASE="$(>ran)").stderr
    assert "names no branch" in pipeline(2, GATE_BASE="main:other").stderr
    pipeline(2, GATE_SUITES="$(>ran).yaml", **github)
    assert "no verdict" in github["GITHUB_STEP_SUMMARY"].read_text()
    assert not (tmp_path / "clone/ran").exists()


def stand_in(folder, body):
    """A command that writes a pass as the gate would, and then does `body`."""
    path = folder / "stand-in"
    write_script(
        path,
        "echo '### Trueline. Pass: 1 same' > trueline-gate/summary.md\n"
        f"echo '<testsuites/>' > trueline-gate/junit.xml\n{body}",
    )
    return path


@pytest.mark.parametrize(
    "body, status",
    [
        ("kill -KILL $$", 137),
        ("trap 'exit 4' TERM; sleep 0.1; kill $PPID; while :; do sleep 0.01; done", 143),
        ("trap 'exit 0' TERM; sleep 0.1; kill $PPID; while :; do sleep 0.01; done", 143),
        ("rm trueline-gate/summary.md", 2),
    ],
)
def test_a_stopped_gate_is_never_green(pipeline, github, tmp_path, body, status):
    pipeline(status, GATE_COMMAND=stand_in(tmp_path, body), **github)
    assert [path.name for path in (tmp_path / "clone/trueline-gate").iterdir()] == ["summary.md"]
    assert "no verdict" in github["GITHUB_STEP_SUMMARY"].read_text()
    assert github["GITHUB_OUTPUT"].read_text() == f"status={status}\n"


def test_an_earlier_pass_is_never_left_behind(pipeline, tmp_path):
    out = tmp_path / "clone/trueline-gate"
    killer = tmp_path / "killer"
    write_script(killer, "kill -KILL $PPID")
    for status, settings in [
        (2, {"GATE_SUITES": ""}),
        (-9, {"GATE_COMMAND": killer, "TMPDIR": tmp_path}),
    ]:
        pipeline(0, GATE_COMMAND=stand_in(tmp_path, ""))
        pipeline(status, **settings)
        assert "no verdict" in (out / "summary.md").read_text() and not (out / "junit.xml").exists()


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a checkout away")
def test_a_checkout_of_another_user_is_gated_as_in_a_container(pipeline, origin, tmp_path):
    git(origin, "clone", "--quiet", "--branch=topic", origin.as_uri(), tmp_path / "clone")
    subprocess.run(["chown", "-R", "1001", tmp_path / "clone"], check=True)
    settings = {"GITHUB_WORKSPACE": tmp_path / "clone", "GIT_CONFIG_NOSYSTEM": "1"}
    assert "Fail: 1 failed" in pipeline(1, GIT_CONFIG_GLOBAL=os.devnull, **settings).stdout


def test_a_slowdown_too_large_for_the_budget_is_not_green(pipeline, github, tmp_path):
    pipeline(0, branch="main", GATE_COMMAND=stand_in(tmp_path, ""))
    (tmp_path / "clone/work.sh").write_text("exec sleep 0.4\n")
    pipeline(1, GATE_ARGUMENTS="--budget=1s", **github)
    assert "Pass" not in github["GITHUB_STEP_SUMMARY"].read_text()
