"""An output replaces only an earlier output of its own kind."""

import os
import subprocess

import numpy as np
import pytest


@pytest.fixture
def project(trueline):
    case = {"workload": "command", "name": "a", "run": ["touch", "ran"], "threshold": "1000%"}
    trueline.suite([], [case])
    trueline("run", "suite.yaml", "--rounds=1")
    folder = trueline.folder
    (folder / "ran").unlink()
    (folder / "run.json").write_text(trueline("export").stdout)
    (folder / "README.md").write_text("# Mine\n\n### Trueline. Pass\n")
    (folder / "pytest.xml").write_text('<testsuites><testsuite name="pytest"/></testsuites>')
    (folder / "docs").mkdir()
    (folder / "docs/index.html").write_text("<h1>My site</h1>")
    (folder / "site/plots").mkdir(parents=True)
    (folder / "site/plots/001-time.svg").write_text("<svg/>")
    np.save(folder / "a.npy", np.eye(3))
    links = {
        "soft": "trueline.db",
        "soft.npy": "a.npy",
        "suite.npy": "suite.yaml",
        "later": "new.db",
    }
    for name, target in links.items():
        (folder / name).symlink_to(target)
    os.link(folder / "suite.yaml", folder / "hard")
    os.link(folder / "a.npy", folder / "hard.npy")
    os.link(folder / "trueline.db", folder / "store.npz")
    return trueline


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


REFUSED = {
    "compare 1 1 --junit trueline.db": "a store",
    "compare 1 1 --markdown soft": "a store",
    "compare 1 1 --junit trueline.db-journal": "a store",
    "compare run.json run.json --db other.db --junit trueline.db": "a store",
    "compare run.json 1 --markdown run.json": "an input",
    "compare run.json:none 1 --markdown run.json": "not Markdown",
    "compare 1 1 --markdown README.md": "not Markdown",
    "compare 1 1 --junit pytest.xml": "not JUnit",
    "gate suite.yaml --base . --markdown hard": "an input",
    "gate --markdown suite.yaml quick --base .": "not Markdown",
    "gate suite.yaml --base . --db new.db --junit docs/../new.db": "a store",
    "gate suite.yaml --base . --db new.db --junit later": "a store",
    "gate suite.yaml --base . --junit out --markdown ./out": "both name",
    "report --out docs": "not a page",
    "report --out site --plots svg": "not a plot",
    "convert a.npy a.npy": "an input",
    "convert a.npy soft.npy": "an input",
    "convert a.npy suite.npy": "not a tensor file",
    "convert a.npy store.npz": "a store",
    "apply eigh --in a.npy --out hard.npy": "an input",
    "minify suite.yaml --out suite.npy": "an input",
}


def test_nothing_of_the_user_s_is_replaced_and_nothing_runs(project):
    before = contents(project.folder)
    for command, cause in REFUSED.items():
        assert cause in project(*command.split(), status=2).stderr, command
        assert contents(project.folder) == before, command


def test_standard_output_is_no_store_and_no_other_output(project):
    store = (project.folder / "trueline.db").read_bytes()
    for line in ["export >> trueline.db", "compare 1 1 --json --junit both > both"]:
        shell = ["sh", "-c", f'"$0" {line}', project.path]
        done = subprocess.run(shell, cwd=project.folder, capture_output=True, text=True)
        assert done.returncode == 2 and "standard output" in done.stderr
    assert (project.folder / "trueline.db").read_bytes() == store


def test_an_earlier_output_an_empty_file_and_a_device_need_no_flag(project):
    (project.folder / "empty.md").touch()
    for _ in range(2):
        project("compare", 1, 1, "--junit=a.xml", "--markdown=empty.md", "--inconclusive=pass")
        project("report", "--plots=svg")
        project("convert", "a.npy", "b.npz")
    streams = ["--junit=/dev/null", "--markdown=/dev/stdout", "--inconclusive=pass"]
    assert "### Trueline" in project("compare", 1, 1, *streams).stdout
