"""Each side of a gate runs its own code, or the gate refuses.

The sides print or return different values, so no test here depends on a time."""

import os
import subprocess
import sys
import sysconfig
import time
import venv

import pytest
from projects import NO_TIME, write_script, write_suite
from stores import query

FINDER = """\
import importlib.util, sys
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name == "pkg":
            return importlib.util.spec_from_file_location(name, {init!r})
sys.meta_path.insert({place}, Finder)
"""
CONSOLE_SCRIPT = "#!{}\nimport sys\nfrom pkg import main\nsys.argv[0] = 'tool'\nsys.exit(main())\n"
QUICKLY = ("--budget", "1ms")
RESULT_FILE = "import pkg; print('work (ms)'); print(10 ** pkg.f())"


class Environment:
    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.folder, self.python = folder, folder / "bin" / "python"
        self.site = folder / "lib" / f"python{sysconfig.get_python_version()}" / "site-packages"

    def install(self, style, source):
        if style == "pth":
            (self.site / "__editable__.pkg.pth").write_text(f"{source.parent}\n")
        elif style == "copy":
            write_package(self.site / "pkg", 2)
        else:
            place = 0 if style == "first finder" else "len(sys.meta_path)"
            finder = FINDER.format(init=str(source / "__init__.py"), place=place)
            (self.site / "__editable___pkg_finder.py").write_text(finder)
            (self.site / "__editable__.pkg.pth").write_text("import __editable___pkg_finder\n")


def write_package(folder, value):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "__init__.py").write_text("from .core import f\ndef main():\n    print(f())\n")
    (folder / "core.py").write_text(f"def f():\n    return {value}\n")


@pytest.fixture
def environment(repository):
    (repository.folder / ".gitignore").write_text(".venv\n__pycache__\n*.so\n_version.py\n")
    return Environment(repository.folder / ".venv")


def change_package(repository, environment, style, case, layout="src/pkg"):
    (repository.folder / "bench.py").write_text("from pkg import f\n")
    write_suite(repository.folder / "bench.yaml", [case])
    write_package(repository.folder / layout, 1)
    repository.commit()
    write_package(repository.folder / layout, 2)
    environment.install(style, repository.folder / layout)


def gate(trueline, status, *options, **keys):
    return trueline.json("gate", "bench.yaml", "--base", "HEAD", *options, status=status, **keys)


def refusal(trueline, **keys):
    return trueline("gate", "bench.yaml", "--base", "HEAD", status=2, **keys).stderr


FUNCTION = {"workload": "python", "run": "bench.py:f", "python": ".venv/bin/python"}


@pytest.mark.parametrize(
    ("style", "layout"), [("pth", "src/pkg"), ("finder", "pkg"), ("copy", "src/pkg")]
)
@pytest.mark.parametrize("way", ["function", "console script"])
def test_an_installed_package(trueline, repository, environment, style, layout, way):
    tool = environment.folder / "bin" / "tool"
    tool.write_text(CONSOLE_SCRIPT.format(repository.folder.parent / "link/bin/python"))
    tool.chmod(0o755)
    (repository.folder.parent / "link").symlink_to(environment.folder)  # A path without a space.
    case = FUNCTION if way == "function" else {"run": [str(tool)], "same_output": True}
    change_package(repository, environment, style, case, layout)
    answer = gate(trueline, 1)
    assert answer["cases"][0]["verdict"] == "wrong"
    assert way == "function" or "is '2', but base's is '1'" in answer["cases"][0]["reason"]
    assert "same code" not in str(answer["warnings"])


def test_a_program_that_writes_a_result_file(trueline, repository, environment):
    case = {"run": [str(environment.python), "-c", RESULT_FILE]}
    change_package(repository, environment, "pth", {**case, "results": "-"})
    answer = gate(trueline, 1)
    assert answer["cases"][0]["ratio"] == pytest.approx(10)
    assert "PYTHONPATH starts with each side's own folder src" in answer["remarks"][0]


def test_a_package_whose_version_was_written_when_it_was_installed(
    trueline, repository, environment
):
    change_package(repository, environment, "pth", FUNCTION)
    package = repository.folder / "src/pkg"
    (package / "__init__.py").write_text("from . import _version\nfrom .core import f\n")
    repository.git("commit", "-qm", "Show the version", "src/pkg/__init__.py")
    (package / "_version.py").write_text("version = '1.0'\n")
    assert gate(trueline, 1)["cases"][0]["verdict"] == "wrong"


def test_a_namespace_package(trueline, repository, environment):
    case = {"run": [str(environment.python), "-c", "import ns.pkg as p; p.main()"]}
    change_package(repository, environment, "none", {**case, "same_output": True}, "lib/ns/pkg")
    environment.install("pth", repository.folder / "lib/ns")
    assert "is '2', but base's is '1'" in gate(trueline, 1)["cases"][0]["reason"]


def test_a_finder_that_comes_before_the_path_is_refused(trueline, repository, environment):
    change_package(repository, environment, "first finder", FUNCTION)
    complaint = refusal(trueline)
    assert f"base loads {repository.folder}/src/pkg/core.py" in complaint
    assert "venv" in complaint


@pytest.mark.parametrize("style", ["pth", "copy"])
def test_an_extension_that_base_has_not_built_is_refused(trueline, repository, environment, style):
    change_package(repository, environment, style, FUNCTION)
    folder = repository.folder / "src/pkg" if style == "pth" else environment.site / "pkg"
    compile_c(folder / "fast.so", "int f(void) { return 2; }", "-shared", "-fPIC")
    with (folder / "core.py").open("a") as core:
        core.write(f"import ctypes; ctypes.CDLL({str(folder / 'fast.so')!r})\n")
    assert "since base has not built its own" in refusal(trueline)


@pytest.mark.parametrize("style", ["pth", "copy"])
def test_bisect_does_not_judge_one_copy_at_every_commit(trueline, repository, environment, style):
    change_package(repository, environment, style, {**FUNCTION, "threshold": "5000%"})
    repository.git("commit", "-q", "--allow-empty", "-m", "Innocent")
    culprit = repository.commit()
    answer = trueline.json("bisect", "bench.yaml", "--base", "HEAD~2", *QUICKLY, status=1)
    assert (answer["commit"], answer["confirmed"]) == (culprit, True)


@pytest.mark.parametrize("style", ["pth", "copy"])
def test_a_history_is_filled_in_with_each_commits_own(trueline, repository, environment, style):
    repository.commit()
    case = {"run": [str(environment.python), "-c", RESULT_FILE], "results": "-"}
    change_package(repository, environment, style, case)
    repository.commit()
    trueline("run", "bench.yaml", "--commits", "HEAD~2..HEAD", "--rounds", 1)
    medians = query(trueline, "SELECT median FROM results ORDER BY median")
    assert [median for (median,) in medians] == pytest.approx([0.01, 0.1])


def test_a_dependency_is_shared_in_peace(trueline, repository, environment):
    change_package(repository, environment, "copy", FUNCTION, layout="tests/pkg")
    answer = gate(trueline, 0, *NO_TIME)
    assert answer["remarks"] == []
    assert "same code" in answer["warnings"][0]


def compile_c(target, source, *flags):
    target.parent.mkdir(parents=True, exist_ok=True)
    command = ["cc", "-x", "c", "-", "-o", target, *flags]
    subprocess.run(command, input=source, text=True, check=True)


MAIN = '#include <stdio.h>\nint f(void);\nint main(void) { printf("%d\\n", f()); }\n'
LIBRARY = ["cc", "-shared", "-fPIC", "f.c", "-o", "libf.so"]
LINK = ["cc", "main.c", "-L.", "-lf", "-o", "bench"]


def change_library(repository, build, run="./bench", **keys):
    (repository.folder / "main.c").write_text(MAIN)
    (repository.folder / "f.c").write_text("int f(void) { return 1; }\n")
    case = {"name": "a", "run": [run], "same_output": True}
    write_suite(repository.folder / "bench.yaml", [case], build=build, **keys)
    repository.commit()
    (repository.folder / "f.c").write_text("int f(void) { return 2; }\n")


@pytest.fixture
def prefix(tmp_path):
    (tmp_path / "prefix").mkdir()
    return tmp_path / "prefix"


@pytest.mark.parametrize("way", ["prefix", "checkout", "runpath", "program"])
def test_a_library_or_program_from_a_search_path(trueline, repository, prefix, way):
    install = ["cp", "bench" if way == "program" else "libf.so", str(prefix)]
    link = {
        "runpath": [*LINK, f"-Wl,--enable-new-dtags,-rpath,{prefix}"],
        "program": ["cc", "main.c", "f.c", "-o", "bench"],
    }.get(way, LINK)
    change_library(repository, [LIBRARY, link, install], "bench" if way == "program" else "./bench")
    env = {"PATH": f"{prefix}:{os.environ['PATH']}"}
    if way in ("prefix", "checkout"):
        env["LD_LIBRARY_PATH"] = str(prefix if way == "prefix" else repository.folder)
    assert "is '2', but base's is '1'" in gate(trueline, 1, env=env)["cases"][0]["reason"]


def test_an_rpath_to_one_prefix_is_refused_unless_that_is_meant(trueline, repository, prefix):
    link = [*LINK, f"-Wl,--disable-new-dtags,-rpath,{prefix}"]
    build = [LIBRARY, link, ["cp", "libf.so", str(prefix)]]
    change_library(repository, build)
    complaint = refusal(trueline)
    assert f"base loads {prefix}/libf.so" in complaint
    assert "$ORIGIN" in complaint
    case = {"name": "a", "run": ["./bench"], "same_output": True}
    write_suite(repository.folder / "bench.yaml", [case], build=build, harness=[f"{prefix}/*"])
    assert "adds to its harness" in gate(trueline, 0, *NO_TIME)["remarks"][0]


def test_base_does_not_fall_back_on_an_installed_copy_of_head(trueline, repository, prefix):
    (repository.folder / ".gitignore").write_text("bin\n")
    change_library(repository, [], "bench")
    for folder in (prefix, repository.folder / "bin"):
        compile_c(folder / "bench", "int main(void) {}")
    env = {"PATH": f"bin:{prefix}:{os.environ['PATH']}"}
    assert f"base loads {prefix}/bench, though head has" in refusal(trueline, env=env)


def test_a_build_straight_into_one_prefix_is_refused(trueline, repository, prefix):
    change_library(repository, [["cc", "main.c", "f.c", "-o", f"{prefix}/x"]], f"{prefix}/x")
    assert "install in the same place" in refusal(trueline)


def test_a_script_installed_into_one_prefix_within_the_checkout_is_refused(trueline, repository):
    installed = repository.folder / "prefix" / "tool"
    (repository.folder / ".gitignore").write_text("prefix\n")
    write_script(repository.folder / "run", f"exec '{installed}'")
    build = [["install", "-D", "source", str(installed)]]
    write_suite(repository.folder / "bench.yaml", [{"run": ["./run"]}], build=build)
    repository.commit("echo 1")
    write_script(repository.folder / "source", "echo 2")
    assert f"base loads {installed}" in refusal(trueline)


def test_the_change_that_mends_such_a_suite_is_not_refused(trueline, repository, prefix):
    change_library(repository, [["cc", "main.c", "f.c", "-o", f"{prefix}/x"]], f"{prefix}/x")
    build = [["cc", "main.c", "f.c", "-o", "x"], ["cp", "x", str(prefix)]]
    write_suite(repository.folder / "bench.yaml", [{"name": "a", "run": ["./x"]}], build=build)
    assert "as base has them: a" in str(gate(trueline, 1)["remarks"])


@pytest.mark.parametrize("name", ["f", "unlike-any-source"])
def test_a_program_installed_by_hand_is_refused(trueline, repository, prefix, name):
    change_library(repository, [], name)
    compile_c(prefix / name, "int main(void) {}")
    env = {"PATH": f"{prefix}:{os.environ['PATH']}"}
    assert "though they differ in f.c" in refusal(trueline, env=env)


def test_same_code_is_said_only_of_what_was_loaded(trueline, repository):
    def claims():
        return "same code" in str(gate(trueline, 0, *NO_TIME)["warnings"])

    (repository.folder / "part").write_text("true\n")
    repository.commit(". ./part")
    (repository.folder / "README").write_text("words\n")
    assert claims()
    (repository.folder / "part").write_text("true; true\n")
    assert not claims()


def test_each_program_runs_once_untimed(trueline, repository, tmp_path):
    repository.commit(f"echo >> {tmp_path}/log")
    (case,) = gate(trueline, 0, *NO_TIME)["cases"]
    assert len((tmp_path / "log").read_text()) == 2 + 2 * case["pairs"]


def test_a_daemon_can_still_open_files_after_the_gate(trueline, tmp_path):
    daemon = (
        "import os, time\n"
        "if os.fork(): os.wait(); os._exit(0)\n"
        "os.setsid()\n"
        "if os.fork(): os._exit(0)\n"
        "for _ in range(6000):\n"
        "    if os.path.exists('go'): break\n"
        "    time.sleep(0.01)\n"
        "open('done', 'w')\n"
    )
    (tmp_path / "daemon.py").write_text(daemon)
    start = f"test -e started || {{ touch started; {sys.executable} daemon.py >/dev/null 2>&1; }}"
    write_script(tmp_path / "program", start)
    write_suite(tmp_path / "s.yaml", [{"run": ["./program"]}])
    trueline("gate", "s.yaml", "--base", ".", *NO_TIME)
    (tmp_path / "go").touch()
    deadline = time.monotonic() + 30
    while not (tmp_path / "done").exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)
