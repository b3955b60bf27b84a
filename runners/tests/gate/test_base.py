"""What base is, what it cannot measure, and how its copy of the suite binds."""

import json

import pytest
from projects import NO_TIME, Repository, verdicts, write_script, write_suite


def gate(trueline, *options, base="HEAD", status=0, **keys):
    return trueline.json("gate", "bench.yaml", "--base", base, *options, status=status, **keys)


def write(repository, files):
    for name, text in files.items():
        (repository.folder / name).parent.mkdir(exist_ok=True)
        (repository.folder / name).write_text(text)


def set_cases(repository, *cases, **keys):
    write_suite(repository.folder / "bench.yaml", list(cases), **keys)


def test_a_branch_stands_for_its_merge_base(trueline, repository):
    fork = repository.commit("echo 1")
    repository.git("branch", "topic")
    tip = repository.commit("echo 2")
    repository.git("tag", "v2")
    repository.git("checkout", "-q", "topic")
    topic = repository.commit(subject="words")
    for base in ("main", "main...", "main...topic", "v2...topic"):
        answer = gate(trueline, *NO_TIME, base=base)
        assert (answer["base"]["commit"], answer["head"]["commit"]) == (fork, topic)
        assert f"{fork[:12]}, the merge base of" in answer["remarks"][0]
    for base in ("main..", "main..topic", "v2", tip):
        answer = gate(trueline, base=base, status=1)
        assert (answer["base"]["commit"], answer["remarks"]) == (tip, [])
    for sides, complaint in [
        (("main", "--head", fork), "already part of 'main'"),
        (("main...topic", "--head", "topic"), "names head, and so does"),
    ]:
        assert complaint in trueline("gate", "bench.yaml", "--base", *sides, status=2).stderr


@pytest.mark.parametrize("results", [{}, {"results": "-"}])
@pytest.mark.parametrize("ignored", [True, False])
def test_an_input_that_git_lacks_is_a_fault_of_the_set_up(trueline, repository, results, ignored):
    set_cases(repository, {"name": "a", "run": ["cat", "data"], **results}, {"run": ["true"]})
    write(repository, {".gitignore": "data\n" if ignored else ""})
    repository.commit()
    write(repository, {"data": "work (ms)\n5\n"})
    answer = gate(trueline, *NO_TIME, status=3)
    assert [case["unproven"] for case in answer["cases"]].count(True) == 1
    assert "fault of the set-up" in answer["remarks"][0]


def test_a_program_that_base_lacks_only_because_git_ignores_it(trueline, repository):
    set_cases(repository, {"name": "a", "run": ["./tool"]}, {"name": "b", "run": ["true"]})
    write(repository, {".gitignore": "tool\n"})
    repository.commit()
    write_script(repository.folder / "tool", "true")
    gate(trueline, *NO_TIME, status=3)
    write(repository, {".gitignore": ""})
    assert verdicts(gate(trueline, *NO_TIME))["a"] == "added"


def test_a_build_that_needs_an_ignored_file(trueline, repository):
    set_cases(repository, {"run": ["true"]}, build=[["cat", "config"]])
    write(repository, {".gitignore": "config\n"})
    repository.commit()
    write(repository, {"config": ""})
    done = trueline("gate", "bench.yaml", "--base", "HEAD", status=3)
    assert "but not in a temporary tree" in done.stderr


@pytest.mark.parametrize("head", [".", "HEAD"])
def test_a_real_fix_passes(trueline, repository, head):
    broken = repository.commit("false")
    write_script(repository.folder / "source", "true")
    if head == "HEAD":
        repository.commit()
    (case,) = gate(trueline, "--head", head, base=broken)["cases"]
    assert (case["verdict"], case["fixed"], case["unproven"]) == ("added", True, False)


def test_what_a_build_installs_is_left_pointing_at_head(trueline, repository, tmp_path):
    repository.commit("true")
    build = [["sh", "-c", f"pwd > {tmp_path}/installed"]]
    set_cases(repository, {"run": ["./new"]}, {"name": "program", "run": ["true"]}, build=build)
    write_script(repository.folder / "new", "true")
    gate(trueline, *NO_TIME)
    assert (tmp_path / "installed").read_text() == f"{repository.folder}\n"


def test_a_time_of_zero_on_base_is_no_fix(trueline, repository):
    set_cases(repository, {"run": ["cat", "r.json"], "results": "-"})
    for seconds in (0, 5):
        benchmark = {"name": "a", "iterations": 1, "real_time": seconds, "time_unit": "s"}
        write(repository, {"r.json": json.dumps({"context": {}, "benchmarks": [benchmark]})})
        repository.commit()
    gate(trueline, base="HEAD~", status=3)


MAKEFILE = "library:\n\tsh -n library.sh\n"
BENCH_RULE = "bench: bench.sh\n\tcp bench.sh bench && chmod +x bench\n"
BENCH = "#!/bin/sh\n. ./library.sh\n"


def add_benchmark(repository, build, **keys):
    write(repository, {"Makefile": MAKEFILE + BENCH_RULE, "bench.sh": BENCH, ".gitignore": "bench"})
    case = {"name": "new", "run": ["./bench"], "same_output": True}
    set_cases(repository, case, build=build, **keys)


@pytest.fixture
def library(repository):
    (repository.folder / "bench.yaml").unlink()
    write(repository, {"Makefile": MAKEFILE, "library.sh": "echo 1\n"})
    return repository


@pytest.mark.parametrize("step", [["make", "bench"], ["install", "bench.sh", "bench"]])
def test_the_first_benchmark_has_nothing_to_compare(trueline, library, step):
    library.commit()
    add_benchmark(library, [["make"], step])
    library.commit()
    answer = gate(trueline, base="HEAD~")
    assert verdicts(answer) == {"new": "added"}
    assert "nothing to compare" in answer["remarks"][0]
    assert "harness" in trueline("bisect", "bench.yaml", "--base", "HEAD~", status=2).stderr


def test_a_base_that_is_broken_does_not_pass_for_one_without_benchmarks(trueline, library):
    write(library, {"library.sh": "fi\n"})
    library.commit()
    write(library, {"library.sh": "echo 1\n"})
    add_benchmark(library, [["make"], ["make", "bench"]])
    assert "base (HEAD)" in trueline("gate", "bench.yaml", "--base", "HEAD", status=2).stderr


def test_a_second_benchmark_does_not_hide_the_first(trueline, repository):
    repository.commit("echo 1")
    write_script(repository.folder / "source", "echo 2")
    write_script(repository.folder / "second.sh", "true")
    cases = [{"name": name, "run": [f"./{name}"], "same_output": True} for name in ("program", "b")]
    set_cases(repository, *cases, build=[["cp", "second.sh", "b"], *Repository.BUILD])
    assert verdicts(gate(trueline, status=1)) == {"program": "wrong", "b": "added"}


def test_harness_files_let_a_new_benchmark_judge_old_commits(trueline, library):
    good = library.commit()
    write(library, {"library.sh": "echo 2\n"})
    culprit = library.commit()
    library.commit()
    add_benchmark(library, [["make", "bench"]], harness=["Makefile", "bench*"])
    answer = gate(trueline, base=good, status=1)
    assert verdicts(answer) == {"new": "wrong"}
    assert "in place of its own Makefile." in answer["remarks"][0]
    assert trueline.json("bisect", "bench.yaml", "--base", good, status=1)["commit"] == culprit
    add_benchmark(library, [], harness=["typo/*"])
    assert "matches no file" in trueline("gate", "bench.yaml", "--base", good, status=2).stderr


def test_harness_files_replace_all_of_a_folder_but_not_what_was_built(trueline, repository):
    case = {"run": ["sh", "-c", "ls perf | grep -v built; cat perf/built"], "same_output": True}
    build = [["sh", "-c", "test -e perf/built || cp source perf/built"]]
    set_cases(repository, case, build=build, harness=["perf"])
    write(repository, {"perf/old": "", ".gitignore": "built\n"})
    repository.commit("echo 1")
    (repository.folder / "perf/old").rename(repository.folder / "perf/new")
    write_script(repository.folder / "source", "echo 2")
    assert "line 3 of its output is 'echo 2'" in gate(trueline, status=1)["cases"][0]["reason"]


def test_harness_files_never_change_a_directory(trueline, tmp_path):
    for side in ("base", "head"):
        write_script(tmp_path / side / "b", f"echo {side}")
    write_suite(tmp_path / "s.yaml", [{"run": ["./b"]}], harness=["b"])
    done = trueline("gate", "s.yaml", "--base", "base", "--head", "head", status=2)
    assert "never changed" in done.stderr
    assert "echo base" in (tmp_path / "base/b").read_text()


TIMED = {"name": "a", "run": ["cat", "r.csv"], "results": "-", "threshold": "3%"}
TIMES = ("r.csv", "work (ms)\n10\n", "work (ms)\n12\n")
SIZED = {"workload": "size", "files": ["out"], "threshold": "3%"}
PRINTED = {"name": "a", "run": ["cat", "out"], "same_output": True}
RETURNED = {"workload": "python", "run": "f.py:f"}
VALUES = ("f.py", "def f(): return 1.0", "def f(): return 1.1")
OTHER = {"workload": "size", "files": ["r.csv"]}


@pytest.mark.parametrize(
    ("case", "edited", "change", "remark"),
    [
        (TIMED, {**TIMED, "threshold": "50%"}, TIMES, "threshold from 3% to 50% for a"),
        (TIMED, OTHER, TIMES, "retires a/work (ms)"),
        (SIZED, {**SIZED, "thresholds": {"*": "900%"}}, ("out", "1", "12"), "the threshold of *"),
        (PRINTED, {**PRINTED, "same_output": False}, ("out", "1", "2"), "same_output for a"),
        (PRINTED, {**PRINTED, "run": ["true"]}, ("out", "1", "2"), "redefines a"),
        (RETURNED, {**RETURNED, "tolerance": 0.5}, VALUES, "a tolerance"),
        (
            PRINTED,
            {**PRINTED, "known_wrong": [{"backend": "*", "reason": "so"}]},
            ("out", "1", "2"),
            "known_wrong",
        ),
    ],
)
def test_the_suite_of_base_binds(trueline, repository, case, edited, change, remark):
    name, before, after = change
    set_cases(repository, case)
    write(repository, {name: before})
    repository.commit()
    set_cases(repository, edited)
    write(repository, {name: after})
    answer = gate(trueline, "--budget", "20s" if change == TIMES else "1ms", status=1)
    assert remark in answer["remarks"][0]
    assert any(each["loosened"] or each["retired"] for each in answer["cases"])


def test_a_stricter_suite_holds_at_once_and_a_renamed_one_still_binds(trueline, repository):
    set_cases(repository, {**TIMED, "threshold": "50%"})
    write(repository, {"r.csv": TIMES[1]})
    repository.commit()
    set_cases(repository, TIMED)
    write(repository, {"r.csv": TIMES[2]})
    assert gate(trueline, status=1)["remarks"] == []
    write(repository, {"r.csv": TIMES[1]})
    repository.commit()
    set_cases(repository, {**TIMED, "threshold": "50%"})
    write(repository, {"r.csv": TIMES[2]})
    repository.git("add", "bench.yaml")
    repository.git("mv", "bench.yaml", "renamed.yaml")
    trueline("gate", "renamed.yaml", "--base", "HEAD", status=1)


@pytest.mark.parametrize(
    "edit",
    [
        lambda mine, case: (["reference"], case),
        lambda mine, case: ([mine, "reference"], {**case, "backends": ["reference"]}),
        lambda mine, case: ([{"name": "mine", "type": "reference"}], case),
        lambda mine, case: ([{**mine, "known_wrong": [{"case": "*", "reason": "so"}]}], case),
    ],
)
def test_a_back_end_cannot_be_edited_away(trueline, repository, edit):
    def write_with(backends, case):
        trueline.suite(backends, [case], name="bench.yaml", vars={"fault": "none"})

    plugin = trueline.build / "tests" / "faulty.so"
    mine = {"name": "mine", "plugin": plugin, "env": {"FAULT": "${fault}"}}
    case = {"workload": "eigh", "dtype": "f32", "n": 5, "batch": 4}
    write_with([mine, "reference"], case)
    repository.commit()
    write_with(*edit(mine, case))
    assert "mine" in str(gate(trueline, *NO_TIME, "--head-set", "fault=nan", status=1)["remarks"])


@pytest.mark.parametrize("own", [{"plugin": "libmine.so"}, {"worker": ["no-such-worker"]}])
def test_a_missing_back_end_of_the_suites_own_never_passes(trueline, own):
    suite = trueline.suite([{"name": "mine", **own}], [{"workload": "eigh", "n": 2, "batch": 1}])
    trueline("verify", suite, status=3)
    trueline("run", suite, status=3)
    assert trueline.json("gate", suite, "--base", ".", *NO_TIME, status=3)["verdict"] == "fail"


def test_json_says_pass_only_with_status_0(trueline):
    suite = trueline.suite(["cpu"], [{"workload": "command", "run": ["true"]}])
    sides = ("gate", suite, "--base", ".", *NO_TIME)
    assert trueline.json(*sides, "--backend", "./gone.so", status=3)["verdict"] == "fail"
    assert trueline.json(*sides, "--junit", "/dev/full", status=2)["verdict"] == "fail"
