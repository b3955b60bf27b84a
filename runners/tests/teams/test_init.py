"""`init`, on the small projects beside this file."""

import os
import re
import shutil
from pathlib import Path

import pytest
from projects import Repository, verdicts

PROJECTS = Path(__file__).parent / "projects"

CMAKE = """cmake_minimum_required(VERSION 3.16)
project(shop C)
option(SHOP_BENCHMARKS "Build the benchmarks" OFF)
add_executable(shop main.c)
# add_executable(old_bench main.c)
if(SHOP_BENCHMARKS)
  add_subdirectory("it's here")
endif()
"""


def write(trueline, files):
    for name, text in files.items():
        path = trueline.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def copy(trueline, project):
    shutil.copytree(PROJECTS / project, trueline.folder, dirs_exist_ok=True)


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


def suite_text(trueline):
    return (trueline.folder / "bench.yaml").read_text()


def test_a_cmake_project_builds_and_runs_its_optional_benchmark(trueline):
    write(
        trueline,
        {
            "CMakeLists.txt": CMAKE,
            "it's here/CMakeLists.txt": "ADD_EXECUTABLE (\n  sort_bench ../main.c)",
            "third_party/CMakeLists.txt": "add_executable(their_bench a.c)",
            "main.c": "int main(void) { return 0; }\n",
        },
    )
    trueline("init")
    results = trueline.results("run", "bench.yaml", "--build", "--rounds", 1)
    assert [(result["case"], result["status"]) for result in results] == [("sort_bench", "ok")]


def test_the_options_that_a_benchmark_needs_are_on_and_no_others(trueline):
    top = "".join(f'option({name} "" OFF)\n' for name in ("TOOLS", "PERF", "SMALL", "GUI"))
    top += "if(GUI)\nendif()\nif (TOOLS AND NOT SMALL)\n  add_subdirectory(tools)\nendif()\n"
    inner = "if(GUI)\nelseif(PERF)\n  add_executable(bench a.c)\nendif()\n"
    write(trueline, {"CMakeLists.txt": top, "tools/CMakeLists.txt": inner})
    trueline("init")
    assert re.findall(r"-D(\w+)=ON", suite_text(trueline)) == ["TOOLS", "PERF"]


@pytest.mark.parametrize(
    ("rest", "case"),
    [
        ("add_library(shop main.c)", "size/.bench/bin"),
        ("enable_testing()\nadd_executable(t main.c)\nadd_test(NAME t COMMAND ./t)", "ctest"),
    ],
)
def test_without_benchmarks_no_optional_target_is_asked_for(trueline, rest, case):
    top = "cmake_minimum_required(VERSION 3.16)\nproject(shop C)\n"
    top += "if(FUZZING)\n  add_executable(fuzz main.c)\nendif()\n"
    write(trueline, {"CMakeLists.txt": top + rest, "main.c": "int main(void) { return 0; }\n"})
    trueline("init")
    results = trueline.results("run", "bench.yaml", "--build", "--rounds", 1)
    assert [(result["case"], result["status"]) for result in results] == [(case, "ok")]


def test_cmake_targets_are_known_by_their_sources_and_libraries(trueline):
    copy(trueline, "catch2")
    targets = "add_executable(a bench.cc)\nadd_executable(b ${sources})\n"
    write(trueline, {"CMakeLists.txt": targets + "target_link_libraries(b benchmark::benchmark)"})
    trueline("init")
    assert "run: [.bench/bin/a, --reporter, xml," in suite_text(trueline)
    assert "workload: google-benchmark\n    name: b\n" in suite_text(trueline)


def test_python_benchmarks_of_both_kinds_share_an_environment(trueline):
    copy(trueline, "asv")
    test = "def test_a(tmp_path, benchmark):\n    benchmark(print)\n"
    write(trueline, {"setup.py": "", "t/test_a.py": test, "t/test_b.py": "def test_b(): pass"})
    trueline("init")
    text = suite_text(trueline)
    assert "install, -q, ., pytest-benchmark, asv]" in text
    assert '"benchmark_dir":"../benchmarks"' in text
    assert "t/test_a.py]" in text
    assert "test_b" not in text
    assert "cannot start" in trueline("run", "bench.yaml", status=3).stdout


@needs("cargo")
def test_cargo_names_its_benchmark_targets(trueline):
    copy(trueline, "rust")
    trueline("init")
    assert "[cargo, bench, -p, shop, --bench, sums, --no-run]" in suite_text(trueline)
    assert "--warm-up-time=1," in suite_text(trueline)
    assert not (trueline.folder / "Cargo.lock").exists()


@needs("go")
def test_a_go_project_is_gated_on_its_allocations(trueline):
    copy(trueline, "go")
    Repository(trueline.folder).commit()
    trueline("init")
    source = trueline.folder / "text/text_test.go"
    joined = 'strings.Join([]string{"a", "b"}, ",")'
    source.write_text(source.read_text().replace(joined, f"strings.Repeat({joined}, 99)"))
    arguments = ["--base", "main", "--filter", "text/"]
    answer = trueline.json("gate", "bench.yaml", *arguments, status=1)
    assert list(verdicts(answer).values()) == ["slower"]


def test_nothing_is_overwritten(trueline):
    copy(trueline, "go")
    write(trueline, {"bench.yaml": "mine"})
    assert "exists already" in trueline("init", status=2).stderr
    assert "Kept bench.yaml" in trueline("init", "--workflow").stdout
    assert suite_text(trueline) == "mine"
    workflow = trueline.folder / ".github/workflows/gate.yml"
    assert "suites: bench.yaml" in workflow.read_text()

    workflow.write_text("mine too")
    (trueline.folder / "bench.yaml").unlink()
    assert "Kept .github" in trueline("init", "--workflow").stdout
    assert workflow.read_text() == "mine too"
    assert "-bench=." in suite_text(trueline)


def test_a_gitlab_project_gets_a_file_to_include(trueline):
    copy(trueline, "go")
    write(trueline, {".gitlab-ci.yml": "mine"})
    trueline("init", "--workflow")
    assert "GATE_SUITES: bench.yaml" in (trueline.folder / "gate.gitlab-ci.yml").read_text()
    assert (trueline.folder / ".gitlab-ci.yml").read_text() == "mine"


def test_without_a_project_nothing_is_written(trueline):
    assert "found nothing" in trueline("init", "--workflow", status=2).stderr
    assert os.listdir(trueline.folder) == []
