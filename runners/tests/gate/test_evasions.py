"""Edits of a suite that would leave a slower head unjudged."""

from projects import NO_TIME, write_suite

OTHER = {"name": "other", "run": ["true"]}


def commit_script(repository, **keys):
    (repository.folder / "a.sh").write_text("true\n")
    case = {"name": "a", "run": ["sh", "a.sh"], "timeout": "1s"}
    write_suite(repository.folder / "bench.yaml", [case, OTHER], **keys)
    repository.commit()
    return case


def gate(trueline, status, *options):
    return trueline(
        "gate", "bench.yaml", "--base", "HEAD", *NO_TIME, *options, status=status
    ).stdout


def test_a_dropped_case_that_runs_out_of_time_fails(trueline, repository):
    commit_script(repository)
    (repository.folder / "a.sh").write_text("exec sleep 60\n")
    write_suite(repository.folder / "bench.yaml", [OTHER])
    assert "Fail: 1 failed" in gate(trueline, 1)


def test_a_case_that_neither_form_compares_is_not_fixed(trueline, repository):
    case = commit_script(repository)
    repository.git("mv", "a.sh", "z.sh")
    write_suite(repository.folder / "bench.yaml", [{**case, "run": ["sh", "z.sh"]}, OTHER])
    assert "nothing was compared" in " ".join(gate(trueline, 3).split())
    gate(trueline, 0, "--accept", "a")


def test_a_new_harness_and_a_changed_build_are_told(trueline, repository):
    (repository.folder / "bench.sh").write_text("true\n")
    case = commit_script(repository, build=[["true"]])
    (repository.folder / "bench.sh").write_text("true; true\n")
    edits = {"harness": ["*.sh"], "build": [["true", "-O0"]]}
    write_suite(repository.folder / "bench.yaml", [case, OTHER], **edits)
    said = gate(trueline, 0)
    assert "the suite loosens 2 cases" in said
    assert "Both sides got head's build steps" in said


def test_a_new_harness_cannot_cover_the_change_itself(trueline, repository):
    case = commit_script(repository)
    (repository.folder / "a.sh").write_text("sleep 0.1\n")
    write_suite(repository.folder / "bench.yaml", [case, OTHER], harness=["*.sh"])
    refusal = trueline("gate", "bench.yaml", "--base", "HEAD", status=2).stderr
    assert "base gets head's a.sh" in refusal
