"""The GitLab templates' scripts, run as GitLab's runner does, against a private server of ours."""

import base64
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from conftest import ROOT
from projects import Repository, write_script

yaml = pytest.importorskip("yaml")
JOB_TOKEN = "made-up-job-token"


class PrivateGit(BaseHTTPRequestHandler):
    def do_GET(self):
        login = base64.b64encode(f"gitlab-ci-token:{JOB_TOKEN}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {login}":
            self.wfile.write(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="git"\r\n\r\n')
            return
        path, _, query = self.path.partition("?")
        env = {
            "GIT_PROJECT_ROOT": self.server.folder,
            "GIT_HTTP_EXPORT_ALL": "1",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        done = subprocess.run(
            ["git", "http-backend"], env={**os.environ, **env}, input=body, capture_output=True
        )
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + done.stdout)

    do_POST = do_GET


@pytest.fixture
def server(tmp_path):
    source = Repository(tmp_path / "trueline")
    for name in ["gate", "nightly"]:
        write_script(source.folder / f"ci/pipeline-{name}", "exit 4")
    source.commit()
    with ThreadingHTTPServer(("127.0.0.1", 0), PrivateGit) as made:
        made.folder = tmp_path
        threading.Thread(target=made.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{made.server_port}"
        made.shutdown()


def run_job(name, folder, source, own_server):
    job = yaml.safe_load((ROOT / f"ci/{name}.gitlab-ci.yml").read_text())[f".trueline-{name}"]
    env = {
        "PATH": os.environ["PATH"],
        "TMPDIR": folder,
        "GIT_TERMINAL_PROMPT": "0",
        "CI_SERVER_URL": own_server,
        "CI_JOB_TOKEN": JOB_TOKEN,
        "NIGHTLY_REMOTE": "origin",
        f"{name.upper()}_SOURCE": f"{source}/trueline",
        **job["variables"],
    }
    # As runners before 19.1 wrap a script.
    wrapper = ["bash", "-c", 'set -o errexit; : | eval "$0"', "\n".join(job["script"])]
    return subprocess.run(wrapper, cwd=folder, env=env, capture_output=True, text=True)


@pytest.mark.parametrize("name", ["gate", "nightly"])
def test_a_job_clones_a_private_copy_and_keeps_the_script_s_status(tmp_path, server, name):
    done = run_job(name, tmp_path, server, server)
    assert done.returncode == 4, done.stderr


def test_another_server_gets_no_token_and_an_earlier_pass_is_not_uploaded(tmp_path, server):
    (tmp_path / "trueline-gate").mkdir()
    (tmp_path / "trueline-gate/summary.md").write_text("### Trueline. Pass")
    done = run_job("gate", tmp_path, server, "https://gitlab.invalid")
    assert done.returncode not in (0, 4) and "could not read Username" in done.stderr
    assert not list((tmp_path / "trueline-gate").iterdir())


@pytest.mark.parametrize("action", ["action", "nightly"])
def test_each_job_of_a_matrix_has_an_artifact_of_its_own(action):
    inputs = yaml.safe_load((ROOT / f"ci/{action}/action.yml").read_text())["inputs"]
    assert inputs["artifact"]["default"].endswith("${{ github.job }}-${{ strategy.job-index }}")
