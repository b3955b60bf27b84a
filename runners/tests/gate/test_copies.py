"""A gate knows an installed copy of the project by its contents, and what old builds left in head.

No test here depends on a time."""

import shutil
import subprocess
import sys
import time

import pytest
from projects import NO_TIME, write_suite

HEADER = "#define PARSE_H 1\nint parse(void);\nstatic inline int depth(void) {{ return {}; }}\n"
SOURCE = '#include "parse.h"\nint parse(void) {{ return {}; }}\n'
BENCH = (
    '#include <parse.h>\n#include <stdio.h>\nint main(void) { printf("%d", parse() + depth()); }\n'
)
CASE = {"name": "a", "run": ["./bench"], "same_output": True}


def shell(folder, command):
    subprocess.run(command, shell=True, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    time.sleep(0.02)  # Files' times go by a coarse clock.


def gate(trueline, status, **keys):
    return trueline("gate", "bench.yaml", "--base", "HEAD", *NO_TIME, status=status, **keys)


def commit_suite(repository, command, cases=(CASE,), **keys):
    write_suite(repository.folder / "bench.yaml", cases, build=[["sh", "-c", command]], **keys)
    repository.commit()


@pytest.fixture
def project(repository):
    files = {"parse.h": HEADER.format(1), "parse.c": SOURCE.format(1), "bench.c": BENCH}
    files |= {"tool.c": "int main(void) {}\n", ".gitignore": "bench\nbuild\ndist\n__pycache__\n"}
    for name, text in files.items():
        (repository.folder / name).write_text(text)
    return repository.folder


@pytest.fixture
def prefix(project, tmp_path_factory):
    """Holds the project as it was installed by hand, under a name that none of its files bears."""
    folder = tmp_path_factory.mktemp("prefix")
    shutil.copy(project / "parse.h", folder)
    shutil.copy(project / "parse.c", folder / "x.c")
    shell(folder, "cc -c -fPIC x.c && ar rcs libzed.a x.o && cc -shared -s x.o -o libzed.so")
    return folder


@pytest.mark.parametrize(
    ("command", "changed", "copy"),
    [
        ("cc bench.c -I{0} parse.c -o bench", "parse.h", "parse.h"),
        ("cc bench.c -I. {0}/libzed.a -o bench", "parse.c", "libzed.a"),
        ("cc bench.c -I. {0}/libzed.a -o bench", "parse.h", "libzed.a"),
        ("cc -c parse.c && cc bench.c -I. {0}/libzed.a -o bench", "parse.c", "libzed.a"),
        ("cc bench.c -I. -L{0} -lzed -Wl,-rpath,{0} -o bench", "parse.c", "libzed.so"),
    ],
)
def test_a_copy_matters_only_if_its_source_changed(
    trueline, repository, project, prefix, command, changed, copy
):
    commit_suite(repository, command.format(prefix))
    (project / "README").write_text("words\n")
    (project / "tool.c").write_text("int main(void) { return 1; }\n")
    gate(trueline, 0)
    (project / changed).write_text((HEADER if changed == "parse.h" else SOURCE).format(2))
    complaint = gate(trueline, 2).stderr
    assert f"{prefix}/{copy}, an installed copy" in complaint
    assert f"differ in {changed}" in complaint


def test_a_library_in_cpp(trueline, repository, project, prefix):
    source = (
        "namespace p {{ struct s {{ int get() const; }};\nint s::get() const {{ return {}; }} }}"
    )
    (project / "p.cc").write_text(source.format(1))
    shell(prefix, f"c++ -c '{project}/p.cc' && ar rcs libplus.a p.o")
    commit_suite(repository, f"cc bench.c -I. parse.c {prefix}/libplus.a -o bench")
    (project / "p.cc").write_text(source.format(2))
    assert "differ in p.cc" in gate(trueline, 2).stderr


def test_a_dependency_and_a_namesake_are_no_copies(trueline, repository, project, prefix):
    (prefix / "parse.h").write_text("extern int parse(void), depth(void);\n")
    (prefix / "x.c").write_text("int depth(void) { return 0; }\n")
    shell(prefix, "cc -c x.c && ar rcs libzed.a x.o")
    commit_suite(repository, f"cc bench.c -I{prefix} parse.c {prefix}/libzed.a -o bench")
    (project / "parse.h").write_text(HEADER.format(2).replace("depth", "width"))
    (project / "parse.c").write_text(SOURCE.format(2))
    assert "is '2', but base's is '1'" in gate(trueline, 1).stdout


def test_each_build_may_install_before_it_compiles(trueline, repository, project, prefix):
    install = f"cp parse.h {prefix} && cc -c parse.c -o {prefix}/x.o"
    commit_suite(repository, f"{install} && cc bench.c -I{prefix} {prefix}/x.o -o bench")
    (project / "parse.h").write_text(HEADER.format(2))
    assert "is '3', but base's is '2'" in gate(trueline, 1).stdout


def test_a_history_is_not_filled_in_with_one_copy(trueline, repository, project, prefix):
    commit_suite(repository, f"cc bench.c -I. {prefix}/libzed.a -o bench")
    answer = trueline("run", "bench.yaml", "--commits", "HEAD", status=2)
    assert "in place of parse." in answer.stderr


def test_an_installed_script(trueline, repository, project, prefix):
    script = "first() {{ true; }}\nsecond() {{ true; }}\necho result {}\n"
    for folder in (project, prefix):
        (folder / "lib.sh").write_text(script.format(1))
    commit_suite(repository, "true", [{"run": ["sh", "-c", f". {prefix}/lib.sh"]}])
    (project / "lib.sh").write_text(script.format(2))
    assert "differ in lib.sh" in gate(trueline, 2).stderr


def test_a_build_that_overlooks_a_header(trueline, repository, project):
    """One object is stale, and lies beside a fresh one."""
    (project / "Makefile").write_text("CFLAGS = -I.\nbench: bench.o parse.o\n")
    (project / ".gitignore").write_text("bench\n*.o\n")
    commit_suite(repository, "make")
    assert "afresh" not in gate(trueline, 0).stdout
    (project / "parse.h").write_text(HEADER.format(2))
    (project / "parse.c").write_text(SOURCE.format(1) + "\n")
    answer = gate(trueline, 1).stdout
    assert "is '3', but base's is '2'" in answer and "afresh" in answer


def test_a_folder_that_was_configured_otherwise(trueline, repository, project):
    lines = ["cmake_minimum_required(VERSION 3.16)", "project(p NONE)"]
    lines.append('file(WRITE ${CMAKE_BINARY_DIR}/type "type ${CMAKE_BUILD_TYPE}")')
    (project / "CMakeLists.txt").write_text("\n".join(lines))
    case = {"run": ["cat", "build/type"], "same_output": True}
    commit_suite(repository, "cmake -B build && cmake --build build", [case])
    shell(project, "cmake -B build -DCMAKE_BUILD_TYPE=Release")
    gate(trueline, 0)
    assert (project / "build" / "type").read_text() == "type Release"


def test_ignored_settings_reach_neither_build(trueline, repository, project):
    (project / ".gitignore").write_text("out\nlocal.mk\n")
    (project / "Makefile").write_text("-include local.mk\nall:\n\techo level $(LEVEL) > out\n")
    commit_suite(repository, "make", [{"run": ["cat", "out"], "same_output": True}])
    shell(project, "echo LEVEL = 3 > local.mk")
    assert "local.mk" in gate(trueline, 0).stdout


def test_a_stale_generated_source_is_not_taken_for_new(trueline, repository, project):
    (project / "Makefile").write_text("made.sh:\n\tcp template made.sh\n")
    (project / "template").write_text("echo 1\n")
    commit_suite(repository, "make", [{"run": ["sh", "made.sh"], "same_output": True}])
    shell(project, "echo echo 1 '#' old > made.sh && echo echo 2 > template")
    assert "is '2', but base's is '1'" in gate(trueline, 1).stdout


def test_a_new_file_goes_with_head_into_its_tree(trueline, repository, project):
    build = "test -e bench || echo $$ > bench; cat *.flags > dist; true"
    commit_suite(repository, build, [{"run": ["cat", "dist"], "same_output": True}])
    shell(project, "echo old > bench && echo 1 > new.flags")
    answer = gate(trueline, 1).stdout
    assert "afresh" in answer and "is '1', but base's is ''" in answer


@pytest.mark.parametrize("making", ["echo 1 > dist", "echo 0 > ../old && ln -s ../old dist"])
def test_a_cache_of_older_code(trueline, repository, project, making):
    commit_suite(
        repository, "true", [{"run": ["sh", "-c", "test -e dist || echo 1 > dist; cat dist"]}]
    )
    shell(project, making)
    assert "head read dist," in gate(trueline, 3).stdout


def test_an_install_does_not_point_into_a_tree_that_is_gone(trueline, repository, project, prefix):
    pointer = prefix / "site-packages/project.pth"
    pointer.parent.mkdir()
    (project / "steps").write_text(f"pwd -P > {pointer}")
    commit_suite(repository, "sh steps", [{"run": ["true"]}])
    (project / "steps").write_text("exit 1")
    gate(trueline, 2)
    assert pointer.read_text() == f"{project.resolve()}\n"


@pytest.mark.parametrize(
    "reading", ["test ! -e dist/in || cat dist/in", "find dist -exec cat {} +"]
)
def test_an_ignored_input_that_base_does_without(trueline, repository, project, reading):
    cases = [{"run": ["sh", "-c", f"{reading}; true"]}]
    commit_suite(repository, "true", cases)
    shell(project, "mkdir dist && seq 9 > dist/in")
    assert "head read dist/in, which git ignores" in gate(trueline, 3).stdout
    commit_suite(repository, "true", cases, harness=["dist/in"])
    gate(trueline, 0)


def test_a_size_counts_nothing_that_was_left_behind(trueline, repository, project):
    cases = [{"workload": "size", "files": ["dist"], "threshold": "3%"}]
    commit_suite(repository, "mkdir -p dist && seq 99 > dist/new.whl", cases)
    shell(project, "mkdir -p dist/__pycache__ && seq 99 > dist/__pycache__/x.pyc")
    gate(trueline, 0)
    shell(project, "seq 99 > dist/old.whl")
    assert "would count dist/old.whl" in gate(trueline, 2).stderr


@pytest.mark.parametrize("workload", ["command", "python"])
def test_base_has_bytecode_if_head_has(trueline, repository, project, workload):
    (project / "lib.py").write_text("import os\ndef f(): return os.path.exists(__cached__)\n")
    (project / "b.py").write_text("from lib import f\nprint(f())\n")
    case = {"run": [sys.executable, "b.py"], "same_output": True}
    if workload == "python":
        case = {"workload": "python", "run": "b.py:f", "python": sys.executable}
    commit_suite(repository, "true", [case])
    shell(project, f"{sys.executable} -m compileall lib.py")
    gate(trueline, 0, env={"PYTHONDONTWRITEBYTECODE": "1"})


def test_short_files_of_one_name_are_no_copies(trueline, repository, project, prefix):
    start = "from __future__ import annotations\nimport functools\n__all__ = []\n"
    for folder in (project, prefix):
        (folder / "compat.js").write_text(start)
    commit_suite(repository, "true", [{"run": ["cat", f"{prefix}/compat.js"]}])
    (project / "compat.js").write_text(start + "# A remark.\n")
    gate(trueline, 0)
