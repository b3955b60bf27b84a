"""ci/pipeline-nightly, in throw-away clones of a local repository."""

import os
import subprocess

import pytest
from projects import write_script
from stores import query
from test_pipeline_gate import git


@pytest.fixture
def origin(tmp_path):
    folder = tmp_path / "origin"
    git(tmp_path, "init", "--quiet", "--initial-branch=main", folder)
    (folder / "a suite.yaml").write_text(
        "cases: [{workload: command, name: w, run: [sh, work.sh]}]"
    )
    (folder / "work.sh").write_text('echo "::error::$NIGHTLY_REMOTE" >&2; exit "${FAULT:-0}"\n')
    git(folder, "add", ".")
    git(folder, "commit", "--quiet", "-m", "First")
    return folder


@pytest.fixture
def start(trueline, origin):
    def start_in(clone, **settings):
        git(trueline.folder, "clone", "--quiet", "--depth=1", origin.as_uri(), clone)
        env = {
            **os.environ,
            "GITHUB_ACTIONS": "",
            "NIGHTLY_SUITES": "a suite.yaml\r\n",
            "NIGHTLY_ARGUMENTS": "--rounds\n1",
            "NIGHTLY_COMMAND": trueline.path,
            **settings,
        }
        script, folder = trueline.root / "ci/pipeline-nightly", trueline.folder / clone
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(script, cwd=folder, env=env, **output)

    return start_in


def finish(job, status=0):
    printed = job.communicate(timeout=300)[0]
    assert job.returncode == status, printed
    return printed


def exports(origin):
    return git(origin, "ls-tree", "-r", "--name-only", "trueline-data", "runs").split()


def runs_in(trueline, clone):
    sql = "SELECT commit_id, dirty FROM runs"
    return query(trueline, sql, f"{clone}/trueline-nightly/trueline.db")


def test_jobs_that_race_all_keep_their_runs(trueline, origin, start):
    for job in [start(f"racer{i}") for i in range(3)]:
        finish(job)
    summary = trueline.folder / "summary"
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": summary}
    printed = finish(start("last", FAULT="1", NIGHTLY_REMOTE=origin.as_uri(), **github), 3)
    assert printed.index("::stop-commands::") < printed.index("::error::")
    assert "::error::file" not in printed
    assert len(exports(origin)) == 4
    assert runs_in(trueline, "last") == [(git(origin, "rev-parse", "main"), 0)] * 4
    assert (trueline.folder / "last/trueline-nightly/report/index.html").exists()
    assert summary.read_text().strip()
    assert git(trueline.folder / "last", "status", "--porcelain") == "?? trueline-nightly/"


def test_a_push_that_loses_goes_on_top_of_the_winners(trueline, origin, start):
    finish(start("first"))
    hook = origin / ".git/hooks/pre-receive"
    hook.write_text(
        "#!/bin/sh\nrm hooks/pre-receive\n"
        "unset GIT_QUARANTINE_PATH\ngit branch --quiet --force trueline-data winner\n"
    )
    hook.chmod(0o755)
    git(origin, "switch", "--quiet", "--create", "winner", "trueline-data")
    (origin / "runs/damaged.json").write_text("{")
    git(origin, "add", ".")
    git(origin, "commit", "--quiet", "-m", "Damage")
    git(origin, "switch", "--quiet", "main")
    assert "left out runs/damaged.json" in finish(start("second"))
    assert git(origin, "rev-parse", "trueline-data^") == git(origin, "rev-parse", "winner")
    assert len(runs_in(trueline, "second")) == 2


def test_a_refused_push_fails_but_loses_nothing(trueline, origin, start):
    hook = origin / ".git/hooks/pre-receive"
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    assert "cannot push" in finish(start("clone"), 2)
    assert len(runs_in(trueline, "clone")) == 1


def test_bad_settings_change_nothing(origin, start):
    assert "not a data branch" in finish(start("a", NIGHTLY_BRANCH="main"), 2)
    assert "not a name" in finish(start("b", NIGHTLY_BRANCH="a:main"), 2)
    assert "no suite" in finish(start("c", NIGHTLY_SUITES=" \n"), 2)
    assert "nothing is kept" in finish(start("d", NIGHTLY_SUITES="absent.yaml"), 2)
    assert git(origin, "log", "--all", "--format=%s") == "First"


def test_no_secret_reaches_the_branch_the_page_or_the_log(trueline, origin, start):
    run = '[sh, -c, "echo $HF_TOKEN >&2; exit 1"]'
    case = '{workload: command, env: {HF_TOKEN: "${token}"}, run: ' + run + "}"
    (origin / "a suite.yaml").write_text(f"vars: {{token: none}}\ncases: [{case}]")
    git(origin, "commit", "--quiet", "-am", "Second")
    printed = finish(start("clone", NIGHTLY_ARGUMENTS="--set=token=FAKEtoken1"), 3)
    kept = git(origin, "log", "--patch", "trueline-data")
    page = (trueline.folder / "clone/trueline-nightly/report/index.html").read_text()
    assert all("printed: ***" in text and "FAKE" not in text for text in [printed, kept, page])


def test_a_long_summary_is_cut_to_what_github_takes(trueline, start):
    command, summary = trueline.folder / "wordy", trueline.folder / "summary"
    write_script(command, f'[ "$1" != history ] || exec seq 200000\nexec "{trueline.path}" "$@"')
    finish(
        start("clone", NIGHTLY_COMMAND=command, GITHUB_ACTIONS="true", GITHUB_STEP_SUMMARY=summary)
    )
    assert 900_000 < summary.stat().st_size < 2**20
    assert summary.read_text().endswith("\n\nThe rest is in `trueline-nightly/history.txt`.\n")


def test_a_night_that_measures_nothing_leaves_no_earlier_report(trueline, start):
    finish(start("clone"))
    script = trueline.root / "ci/pipeline-nightly"
    assert (
        subprocess.run(script, cwd=trueline.folder / "clone", capture_output=True).returncode == 2
    )
    assert not [
        path for path in (trueline.folder / "clone/trueline-nightly").rglob("*") if path.is_file()
    ]
