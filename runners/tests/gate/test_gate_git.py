"""`gate` and `bisect` on git revisions."""

import signal
import time

import pytest
from projects import NO_TIME, QUICK, SLOW, Repository, verdicts, write_script, write_suite


def test_revisions_leave_the_checkout_as_it_was_even_from_a_hook(trueline, repository):
    old, new = repository.commit(QUICK), repository.commit(SLOW)
    write_script(repository.folder / "source", "unfinished work")
    before = repository.snapshot()
    hook = {"GIT_DIR": ".git", "GIT_INDEX_FILE": str(repository.folder / ".git" / "index")}
    sides = ("--base", "HEAD~", "--head", "main")
    answer = trueline.json("gate", "bench.yaml", *sides, status=1, env=hook)
    assert verdicts(answer) == {"program": "slower"}
    assert (answer["base"]["commit"], answer["head"]["commit"]) == (old, new)
    assert repository.snapshot() == before


@pytest.mark.parametrize(("folder", "suite"), [(".", "bench/s.yaml"), ("docs", "../bench/s.yaml")])
def test_head_is_the_working_tree_and_paths_start_at_the_suites_counterpart(
    trueline, repository, folder, suite
):
    repository.commit("echo old")
    write_script(repository.folder / "source", "echo new")
    write_suite(repository.folder / "bench/s.yaml", [{"run": ["../source"], "same_output": True}])
    trueline.folder /= folder
    trueline.folder.mkdir(exist_ok=True)
    answer = trueline.json("gate", suite, "--base", "HEAD", status=1)
    assert "is 'new', but base's is 'old'" in answer["cases"][0]["reason"]
    assert (answer["base"]["dirty"], answer["head"]["dirty"]) == (False, True)


def test_a_case_that_left_the_suite_with_its_program_is_listed(trueline, repository):
    cases = [{"name": "a", "run": ["true"]}, {"name": "b", "run": ["./source"]}]
    write_suite(repository.folder / "bench.yaml", cases)
    repository.commit("true")
    (repository.folder / "source").unlink()
    write_suite(repository.folder / "bench.yaml", cases[:1])
    answer = trueline.json("gate", "bench.yaml", "--base", "HEAD", *NO_TIME)
    assert verdicts(answer) == {"a": "inconclusive", "b": "removed"}


def test_each_side_has_its_own_submodule(trueline, repository, tmp_path):
    library = Repository(tmp_path / "library")
    first, _ = library.commit("echo first"), library.commit("echo second")
    repository.git("submodule", "-q", "add", str(library.folder), "lib")
    repository.commit("exec lib/source")
    repository.git("-C", "lib", "checkout", "-q", first)
    repository.commit()
    before = repository.snapshot()
    answer = trueline.json("gate", "bench.yaml", "--base", "HEAD~", "--head", "HEAD", status=1)
    assert "is 'first', but base's is 'second'" in answer["cases"][0]["reason"]
    assert repository.snapshot() == before


def test_a_submodule_that_head_removed_needs_no_remote(trueline, repository, tmp_path):
    library = Repository(tmp_path / "library")
    library.commit("echo first")
    repository.git("submodule", "-q", "add", str(library.folder), "lib")
    repository.commit("exec lib/source")
    repository.git("rm", "-q", "lib")
    repository.commit("echo second")
    library.folder.rename(tmp_path / "gone")
    before = repository.snapshot()
    answer = trueline.json("gate", "bench.yaml", "--base", "HEAD~", "--head", "HEAD", status=1)
    assert "but base's is 'first'" in answer["cases"][0]["reason"]
    assert repository.snapshot() == before


def test_unknown_revisions_and_shallow_clones(trueline, repository, tmp_path):
    old, _ = repository.commit("true"), repository.commit()
    done = trueline("gate", "bench.yaml", "--base", "mian", status=2)
    assert "unknown revision 'mian'" in done.stderr
    (repository.folder / "main").mkdir()
    assert (
        "both a directory and" in trueline("gate", "bench.yaml", "--base", "main", status=2).stderr
    )
    trueline.folder = tmp_path / "shallow"
    repository.git("clone", "-q", "--depth", "1", repository.folder.as_uri(), str(trueline.folder))
    done = trueline("gate", "bench.yaml", "--base", old, status=2)
    assert "shallow clone" in done.stderr
    assert "git fetch --unshallow" in done.stderr
    repository.git("-C", str(trueline.folder), "fetch", "-q", "--depth", "1", "origin", old)
    trueline("gate", "bench.yaml", "--base", old, *NO_TIME)


def test_a_failed_build_shows_its_output(trueline, repository):
    repository.commit("true", broken=True)
    repository.commit()
    done = trueline("gate", "bench.yaml", "--base", "HEAD~", status=2)
    assert "error: expected ';'" in done.stderr
    assert "base (HEAD~)" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("stage", ["build", "run"])
def test_a_signal_removes_the_working_trees(trueline, repository, tmp_path, stage, number):
    hang = ["sh", "-c", f"touch {tmp_path}/reached; exec sleep 600"]
    build = [hang] if stage == "build" else []
    write_suite(repository.folder / "bench.yaml", [{"run": hang}], build=build)
    repository.commit()
    deadline = time.monotonic() + 60
    with trueline.start("gate", "bench.yaml", "--base", "HEAD", "--head", "HEAD") as process:
        while not (tmp_path / "reached").exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        assert list((tmp_path / "temp").glob("*/*/bench.yaml"))
        process.send_signal(number)
        assert process.wait(timeout=60) == -number
    while number == signal.SIGKILL and any((tmp_path / "temp").iterdir()):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def bisect(trueline, good, status=1):
    return trueline.json("bisect", "bench.yaml", "--base", good, status=status)


def test_bisect_finds_a_slow_commit_past_those_that_do_not_build(trueline, repository):
    good = repository.commit(QUICK)
    broken = {repository.commit(broken=True) for _ in range(3)}
    previous, culprit = repository.commit(), repository.commit(SLOW)
    repository.commit()
    answer = bisect(trueline, good)
    assert (answer["verdict"], answer["commit"], answer["previous"]) == ("found", culprit, previous)
    assert verdicts(answer) == {"program": "slower"}
    skipped = {step["commit"] for step in answer["steps"] if step["verdict"] == "skipped"}
    assert skipped
    assert skipped <= broken


def test_bisect_does_not_call_a_commit_without_the_program_good(trueline, repository):
    case = {"name": "program", "run": ["./source"], "same_output": True}
    write_suite(repository.folder / "bench.yaml", [case])
    good, culprit = repository.commit("echo 1"), repository.commit("echo 2")
    (repository.folder / "source").unlink()
    for _ in range(3):
        repository.commit()
    repository.commit("echo 2")
    assert bisect(trueline, good)["commit"] == culprit


def test_bisect_finds_a_wrong_commit_on_a_merged_branch(trueline, repository):
    good = repository.commit("echo 1")
    repository.git("checkout", "-q", "-b", "topic")
    culprit = repository.commit("echo 2", subject="Round differently")
    repository.commit()
    repository.git("checkout", "-q", "main")
    repository.commit()
    repository.git("merge", "-q", "--no-edit", "topic")
    done = trueline("bisect", "bench.yaml", "--good", good, "--bad", "main", status=1)
    assert f"First bad commit: {culprit} Round differently\nConfirmed" in done.stdout


def test_bisect_admits_when_the_culprit_may_not_build(trueline, repository):
    good = repository.commit("echo 1")
    suspects = {repository.commit("echo 2", broken=True), repository.commit()}
    answer = bisect(trueline, good)
    assert (answer["verdict"], set(answer["candidates"])) == ("range", suspects)


def test_bisect_does_not_confirm_a_fluke(trueline, repository, tmp_path):
    good = repository.commit("true")
    repository.commit(f"test -e {tmp_path}/seen || {{ touch {tmp_path}/seen; false; }}")
    assert bisect(trueline, good)["verdict"] == "unconfirmed"


def test_bisect_with_nothing_to_find(trueline, repository):
    good, _ = repository.commit("true"), repository.commit()
    assert bisect(trueline, good, status=0)["verdict"] == "none"
    done = trueline("bisect", "bench.yaml", "--base", "HEAD", "--head", good, status=2)
    assert "older, good commit" in done.stderr
