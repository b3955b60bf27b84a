"""Small projects to gate. Their programs sleep, so that their times hold on a busy machine."""

import json
import os
import subprocess

QUICK, SLOW = "exec sleep 0.002", "exec sleep 0.03"

# Far above any noise, and far below the step from QUICK to SLOW.
LENIENT = {"workload": "command", "threshold": "150%"}

# A gate with these checks each case, and times next to nothing.
NO_TIME = ("--budget", "1ms", "--inconclusive", "pass")

GIT_ENV = {
    **dict.fromkeys(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"], "test"),
    **dict.fromkeys(["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"], "test@example.com"),
    "GIT_CONFIG_GLOBAL": os.devnull,
}


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def write_suite(path, cases, **keys):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"defaults": LENIENT, "cases": cases, **keys}, indent=1))


def verdicts(answer):
    return {case["case"]: case["verdict"] for case in answer["cases"]}


class Repository:
    """Its build copies `source` to `program`, and fails if there is a file `broken`."""

    BUILD = [["sh", "-c", "! grep . broken && cp source program"]]  # noqa: RUF012

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *args):
        command = ["git", "-c", "protocol.file.allow=always", "-C", self.folder, *args]
        return subprocess.check_output(command, env={**os.environ, **GIT_ENV}, text=True).strip()

    def commit(self, source=None, broken=False, subject="change"):
        if source:
            write_script(self.folder / "source", source)
        (self.folder / "broken").write_text("error: expected ';'\n" if broken else "")
        self.git("add", "--all", "--", ":!program", ":!trueline.db")
        self.git("commit", "-q", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def add_suite(self, **keys):
        case = {"name": "program", "run": ["./program"], **keys}
        write_suite(self.folder / "bench.yaml", [case], build=self.BUILD)

    def snapshot(self):
        files = [path for path in self.folder.rglob("*") if path.is_file()]
        return {path: path.read_bytes() for path in files if path.name != "trueline.db"}
