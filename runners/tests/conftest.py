"""Fixtures for testing the command as a user runs it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from projects import Repository

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TRUELINE_BUILD_DIR", ROOT / "build")).resolve()
CACHE = BUILD / "CMakeCache.txt"
SANITIZED = CACHE.exists() and "TRUELINE_SANITIZE:BOOL=ON" in CACHE.read_text()
os.environ["TRUELINE_TUNING"] = "off"  # No test reads or writes the user's own cache.


class Trueline:
    """Runs the built command in a test's own folder."""

    root = ROOT
    build = BUILD
    path = BUILD / "trueline"

    def __init__(self, folder):
        self.folder = folder

    def start(self, *args, env=None, **options):
        return subprocess.Popen(
            [self.path, *map(str, args)],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )

    def __call__(self, *args, status=0, **options):
        """Runs to the end and checks the exit status, unless `status` is None."""
        with self.start(*args, **options) as process:
            try:
                out, err = process.communicate(timeout=500)
            finally:
                process.kill()
        # The undefined-behaviour sanitizer writes no file of reports.
        assert not SANITIZED or ": runtime error: " not in " ".join((out + err).split()), out + err
        assert status in (None, process.returncode), f"exit {process.returncode}\n{out}\n{err}"
        return subprocess.CompletedProcess(args, process.returncode, out, err)

    def json(self, *args, **options):
        def refuse(word):
            raise AssertionError(f"{word} is not JSON")

        return json.loads(self(*args, "--json", **options).stdout, parse_constant=refuse)

    def results(self, *args, **options):
        return self.json(*args, **options)["results"]

    def suite(self, backends, cases, name="suite.yaml", **keys):
        """Writes a suite as JSON, which is YAML too."""
        path = self.folder / name
        path.write_text(json.dumps({"backends": backends, "cases": cases, **keys}, default=str))
        return path


@pytest.fixture
def trueline(tmp_path):
    return Trueline(tmp_path)


@pytest.fixture(autouse=True)
def sanitizer_reports(tmp_path_factory, monkeypatch):
    """Fails a test on a report from any process, even one whose failure the test expects."""
    if not SANITIZED:
        yield
        return
    folder = tmp_path_factory.mktemp("sanitizer")
    # Tests crash back ends and ask for too much memory on purpose, and preload libraries.
    settings = "handle_segv=0:handle_sigbus=0:allocator_may_return_null=1:verify_asan_link_order=0"
    monkeypatch.setenv("ASAN_OPTIONS", f"{settings}:exitcode=99:log_path={folder}/report")
    monkeypatch.setenv("UBSAN_OPTIONS", "exitcode=99:print_stacktrace=1")
    yield
    reports = [path.read_text(errors="replace") for path in folder.iterdir()]
    assert not [report for report in reports if "ERROR: " in report], "\n".join(reports)


def pytest_runtest_setup(item):
    for mark in item.iter_markers("unsanitized"):
        if SANITIZED:
            pytest.skip(mark.args[0])


@pytest.fixture
def repository(trueline, tmp_path, monkeypatch):
    """A git repository with a suite. The command runs in it, and must leave TMPDIR empty."""
    (tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    trueline.folder = tmp_path / "my project"
    repository = Repository(trueline.folder)
    repository.add_suite(same_output=True)
    yield repository
    assert list((tmp_path / "temp").iterdir()) == []


@pytest.fixture
def browser():
    if not shutil.which("chromedriver"):
        pytest.skip("Chromium is missing (Debian: chromium-driver python3-selenium)")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    for flag in ["headless", "no-sandbox", "disable-gpu", "disable-background-networking"]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(options=options, service=service) as driver:
        yield driver
        assert driver.get_log("browser") == []
