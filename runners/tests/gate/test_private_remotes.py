"""Base is checked out with the rights and the credentials of the user's own checkout."""

import http.server
import os
import subprocess
import threading

import pytest
from projects import GIT_ENV, NO_TIME, Repository

HEADER = "Authorization: Bearer made-up-for-this-test"


class PrivateGit(http.server.BaseHTTPRequestHandler):
    """Git's own server, behind a demand for exactly one such header."""

    def do_GET(self):
        if self.headers.get_all("Authorization") != [HEADER.split(": ")[1]]:
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Basic")
            self.end_headers()
            return
        path, _, query = self.path.partition("?")
        env = {
            **os.environ,
            **{"HTTP_" + key.upper().replace("-", "_"): text for key, text in self.headers.items()},
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = subprocess.check_output(["git", "http-backend"], input=body, env=env)
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + reply)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), PrivateGit) as served:
        served.folder = tmp_path
        threading.Thread(target=served.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{served.server_port}"
        served.shutdown()


def publish(folder):
    repository = Repository(folder)
    repository.git("config", "uploadpack.allowFilter", "true")
    repository.git("config", "uploadpack.allowAnySHA1InWant", "true")
    return repository


def clone(trueline, server, included, *options):
    """The token lies in the checkout's own settings, or in a file that they include."""
    folder, key = trueline.folder / "checkout", f"http.{server}/.extraheader"
    command = ["git", "-c", f"{key}={HEADER}", "clone", "-q", *options, f"{server}/project", folder]
    subprocess.run(command, env={**os.environ, **GIT_ENV}, check=True)
    checkout = Repository(folder)
    if included:
        checkout.git("config", "--file", trueline.folder / "token", key, HEADER)
        checkout.git("config", f"includeIf.gitdir:{folder}/.git.path", trueline.folder / "token")
    else:
        checkout.git("config", key, HEADER)
    trueline.folder = folder


def check_base_prints_first(trueline):
    answer = trueline.json("gate", "bench.yaml", "--base", "HEAD~", status=1)
    assert "but base's is 'first'" in answer["cases"][0]["reason"]


@pytest.mark.parametrize("included", [False, True])
def test_a_partial_clone(trueline, tmp_path, server, included):
    project = publish(tmp_path / "project")
    project.add_suite(same_output=True)
    leak = "grep -r made-up-for-[t]his .git; env | grep made-up-for-[t]his"
    project.commit(f"{leak}; echo first")
    project.commit("echo second")
    clone(trueline, server, included, "--filter=blob:none")
    check_base_prints_first(trueline)


def test_a_shallow_submodule_that_head_moved(trueline, tmp_path, server):
    library, project = publish(tmp_path / "library"), publish(tmp_path / "project")
    library.commit("echo first")
    project.add_suite(same_output=True)
    project.git("submodule", "-q", "add", "../library", "lib")
    project.commit("exec lib/source")
    library.commit("echo second")
    project.git("-C", "lib", "pull", "-q")
    project.commit()
    clone(trueline, server, True, "--recurse-submodules", "--shallow-submodules")
    check_base_prints_first(trueline)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a checkout away")
def test_a_checkout_of_another_user(trueline, repository, tmp_path):
    repository.commit("true")
    subprocess.run(["chown", "-R", "1001", repository.folder], check=True)
    sides = ("gate", "bench.yaml", "--base", "HEAD", *NO_TIME)
    env = {"GIT_CONFIG_GLOBAL": str(tmp_path / "settings"), "GIT_CONFIG_NOSYSTEM": "1"}
    assert "belongs to another user" in trueline(*sides, status=2, env=env).stderr
    (tmp_path / "settings").write_text(f"[safe]\ndirectory = {repository.folder}\n")
    trueline(*sides, env=env)


def test_a_temporary_tree_knows_its_version(trueline, repository):
    repository.commit("git describe --tags")
    repository.git("tag", "-a", "-m", "release", "v1.2")
    repository.commit("echo other")
    answer = trueline.json("gate", "bench.yaml", "--base", "v1.2", status=1)
    assert "base's is 'v1.2'" in answer["cases"][0]["reason"]
