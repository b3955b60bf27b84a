"""ci/pipeline-comment, with the real gh and glab against a server of ours."""

import os
import shutil
import subprocess
import threading

import pytest
from conftest import ROOT
from forge import HEAD, READER, WRITER, Forge
from projects import Repository, write_script


@pytest.fixture(params=["github", "gitlab"])
def forge(request):
    for program in [{"github": "gh", "gitlab": "glab"}[request.param], "jq"]:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    with Forge(request.param) as made:
        threading.Thread(target=made.serve_forever, args=[0.01], daemon=True).start()
        yield made
        made.shutdown()
    assert made.strays == []


def job_variables(forge, folder, job="gate"):
    # Whatever a client would send elsewhere comes to our server too, which counts it as a stray.
    shared = {"PATH": os.environ["PATH"], "HOME": folder, "GATE_TOKEN": WRITER}
    shared |= {"HTTP_PROXY": forge.url, "HTTPS_PROXY": forge.url}
    if forge.vendor == "github":
        return shared | {
            "GITHUB_ACTIONS": "true",
            "GITHUB_SERVER_URL": forge.url,
            "GITHUB_API_URL": f"{forge.url}/api/v3",
            "GITHUB_GRAPHQL_URL": f"{forge.url}/api/graphql",
            "GITHUB_REPOSITORY": "team/project",
            "GITHUB_RUN_ID": "42",
            "GATE_REQUEST": "7",
            "GATE_COMMIT": HEAD,
            "GATE_COMMENT": job,
        }
    return shared | {
        "GITLAB_CI": "true",
        "CI_SERVER_URL": forge.url,
        "CI_API_V4_URL": f"{forge.url}/api/v4",
        "CI_MERGE_REQUEST_PROJECT_ID": "5",
        "CI_MERGE_REQUEST_IID": "7",
        "CI_COMMIT_SHA": HEAD,
        "CI_JOB_NAME": job,
        "CI_JOB_URL": f"{forge.url}/team/project/-/jobs/42",
    }


@pytest.fixture
def post(forge, tmp_path):
    def run(summary, job="gate", **settings):
        (tmp_path / "trueline-gate").mkdir(exist_ok=True)
        (tmp_path / "trueline-gate/summary.md").write_text(summary + "\n")
        env = job_variables(forge, tmp_path, job) | settings
        script = ROOT / "ci/pipeline-comment"
        done = subprocess.run(script, cwd=tmp_path, env=env, capture_output=True, text=True)
        said = done.stdout + done.stderr
        assert done.returncode == 0 and "made-up-token" not in said, said
        return said

    return run


def test_one_comment_is_kept_among_many_that_quote_it(forge, post):
    for _ in range(120):
        forge.add("reviewer", "Looks fine.")
    awkward = '### Trueline. Fail: "é" \\n $(x) {owner} :id @file'
    assert "up to date" in post(awkward)
    ours = forge.comments[-1]
    assert ours["body"].splitlines()[1] == awkward and HEAD in ours["body"]
    forge.comments[0]["body"] = ours["body"]
    forge.comments[1].update(by=forge.owner, body=f"Another job says:\n{ours['body']}")
    for _ in range(120):
        forge.add(None, ours["body"])
    others = [dict(each) for each in forge.comments if each is not ours]
    post("### Trueline. Pass")
    assert "Pass" in ours["body"] and "Fail" not in ours["body"]
    assert [each for each in forge.comments if each is not ours] == others

    forge.broken_page = 2
    assert "No comment was posted" in post("### Trueline. Fail")
    assert len(forge.comments) == len(others) + 1


def test_each_job_of_a_matrix_keeps_its_own(forge, post):
    post("first", "gate: [gcc]")
    post("second", "gate: [`clang`]")
    post("third\n" + "a long line\n" * 7000, "gate: [gcc]")
    assert [each["body"].splitlines()[1] for each in forge.comments] == ["third", "second"]
    assert "The rest is in" in forge.comments[0]["body"]
    assert "`gate: [ clang ]`" in forge.comments[1]["body"]


def test_a_job_that_cannot_or_should_not_write_says_so_and_fails_nothing(forge, post):
    assert "No comment was posted" in post("text", GATE_TOKEN=READER)
    assert "is not set" in post("text", GATE_TOKEN="")
    assert "name is empty" in post("text", GATE_COMMENT="")
    assert "not a pull" in post("text", GATE_REQUEST="", CI_MERGE_REQUEST_IID="")
    forge.head = "2" * 40
    assert "newer commit" in post("text")
    assert forge.comments == []


@pytest.mark.parametrize("token, comments", [(WRITER, 1), (READER, 0)])
def test_a_template_s_job_has_the_gate_s_status_and_hides_the_token(
    forge, tmp_path, token, comments
):
    yaml = pytest.importorskip("yaml")
    project = Repository(tmp_path / "project")
    project.commit()
    project.git("remote", "add", "origin", project.folder)
    write_script(
        tmp_path / "stand-in",
        'env > ../seen; echo "$@" >> ../seen\n'
        "echo '### Trueline. Fail: 1 slower' > trueline-gate/summary.md; exit 1",
    )
    env = job_variables(forge, tmp_path) | {"GATE_SUITES": "bench.yaml", "GATE_BASE": "main"}
    env |= {"GATE_COMMAND": tmp_path / "stand-in", "GATE_TOKEN": token, "TMPDIR": tmp_path}
    if forge.vendor == "github":
        steps = yaml.safe_load((ROOT / "ci/action/action.yml").read_text())["runs"]["steps"]
        gate, comment = (step for step in steps if step.get("id") in ("gate", "comment"))
        assert "!cancelled()" in comment["if"] and "token" not in str(gate)
        script = f"{gate['run']}; status=$?; {comment['run']} && exit $status"
        env |= {"GITHUB_ACTION_PATH": ROOT / "ci/action", "GATE_LABELS": "bug\ntrueline-accept: a"}
        env |= {"GITHUB_STEP_SUMMARY": tmp_path / "summary", "GITHUB_OUTPUT": tmp_path / "output"}
    else:
        source = Repository(tmp_path / "source")
        shutil.copytree(ROOT / "ci", source.folder / "ci")
        source.commit()
        job = yaml.safe_load((ROOT / "ci/gate.gitlab-ci.yml").read_text())[".trueline-gate"]
        script = "\n".join(["set -e", *job["script"]])
        env |= job["variables"] | {"GATE_SOURCE": source.folder.as_uri()}
        env |= {"CI_MERGE_REQUEST_LABELS": "bug,trueline-accept: a"}
    done = subprocess.run(["bash", "-c", script], cwd=project.folder, env=env, capture_output=True)
    assert done.returncode == 1, done.stderr
    assert ["1 slower" in each["body"] for each in forge.comments] == [True] * comments
    seen = (tmp_path / "seen").read_text()
    assert token not in seen and seen.endswith(
        "lean bench.yaml --intended=label: trueline-accept: a\n"
    )
    assert forge.vendor == "gitlab" or "1 slower" in (tmp_path / "summary").read_text()
