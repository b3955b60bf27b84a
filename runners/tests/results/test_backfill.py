"""`trueline run --commits` fills in a history."""

import pytest
from projects import QUICK, Repository, write_script, write_suite

SLOW = "exec sleep 0.2"


@pytest.fixture
def repository(trueline):
    repository = Repository(trueline.folder)
    repository.add_suite()
    return repository


def fill(trueline, commits, *args, status=0):
    answer = trueline.json(
        "run", "bench.yaml", "--commits", commits, "--rounds", 1, *args, status=status
    )
    return {commit["subject"]: commit["state"] for commit in answer["commits"]}


def test_each_commit_is_built_and_measured_and_the_repository_is_only_read(trueline, repository):
    hashes = [repository.commit(SLOW if i > 3 else QUICK, subject=f"Step {i}") for i in range(6)]
    write_script(trueline.folder / "source", "exit 1")
    before = repository.snapshot()
    assert fill(trueline, f"{hashes[0]}..main") == {f"Step {i}": "measured" for i in range(1, 6)}
    assert repository.snapshot() == before
    (series,) = trueline.json("history", "--all")["series"]
    assert [value["commit"] for value in series["values"]] == hashes[1:]
    assert all(value["value"] > 0.2 for value in series["values"][3:])
    assert min(value["value"] for value in series["values"][:3]) < 0.2

    # The store alone knows the commits' subjects.
    (trueline.folder / ".git").rename(trueline.folder / "gone")
    (series,) = trueline.json("history", "--all")["series"]
    assert {v["commit"]: v["subject"] for v in series["values"]}[hashes[4]] == "Step 4"


def test_only_what_the_store_lacks_is_measured(trueline, repository):
    for name in "abc":
        repository.commit(QUICK, subject=name)
    assert fill(trueline, "HEAD~1") == {"b": "measured"}
    assert fill(trueline, "HEAD~2..") == {"c": "measured", "b": "known"}
    assert fill(trueline, "HEAD~1..", "--machine", "other") == {"c": "measured"}
    assert fill(trueline, "HEAD") == {"c": "measured"}
    repository.add_suite(name="another")
    assert fill(trueline, "HEAD~2..") == {"c": "measured", "b": "measured"}


def test_a_commit_that_does_not_build_is_stepped_over(trueline, repository):
    for name in "abc":
        repository.commit(QUICK, broken=name == "c", subject=name)
    assert fill(trueline, "HEAD~2..HEAD", status=3) == {"c": "unbuildable", "b": "measured"}


def test_a_new_benchmark_judges_old_commits(trueline, repository):
    repository.commit(QUICK, subject="old")
    write_script(trueline.folder / "driver", "exec ./source")
    write_suite(trueline.folder / "bench.yaml", [{"run": ["./driver"]}], harness=["driver"])
    assert fill(trueline, "HEAD") == {"old": "measured"}


def test_an_old_commit_s_fault_is_not_reported_as_today_s(trueline, repository, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
    repository.commit("exit 1", subject="old")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-02T00:00:00Z")
    repository.commit(QUICK)
    fill(trueline, "HEAD")
    fill(trueline, "HEAD~1", status=3)
    trueline("report")
    assert "<b>Nothing</b>, in 1 current" in (trueline.folder / "report/index.html").read_text()


@pytest.mark.parametrize(
    "args, cause",
    [
        (["main..HEAD~1"], "holds no commit"),
        (["HEAD~1...main"], "two dots"),
        (["mian..HEAD"], "unknown revision 'mian'"),
        (["HEAD", "--shard", "1/2"], "does not go with"),
        (["HEAD", "--filter", "absent"], "--filter"),
    ],
)
def test_mistakes(trueline, repository, args, cause):
    repository.commit(QUICK)
    repository.commit()
    assert cause in trueline("run", "bench.yaml", "--commits", *args, status=2).stderr
