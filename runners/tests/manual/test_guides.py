"""Follows each guide as a reader would, in an empty folder.

A block that comes after a line ending in "`NAME`:" is saved under that name. In a `console` block,
lines that begin with "$ " are run, and must end with status 0 unless `echo $?` shows another.
Each line of output that the guide shows must then appear, apart from its numbers, units, hashes and
spacing. "..." stands for any text. Other blocks are not run.

A guide shows what a quiet machine prints. A busy one rightly gets other words, such as a point that
was left out, so a guide has several tries. One that is out of date fails them all.
"""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field

import pytest
from conftest import BUILD, ROOT
from projects import GIT_ENV
from worker_client import PYTHON, needs

TRIES = 3
BLOCK = re.compile(r"([^\n]*)\n\n```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
# What differs from run to run, or from machine to machine.
VARIABLE = re.compile(
    r"\[[^]]*\d[^]]*\]|too few rounds"  # An interval
    r"|\b[0-9a-f]{7,40}\b"  # A hash
    r"|[-+<]?\d[\d.,]*(e[-+]?\d+)?( ?([num]?s|[KMG]iB|B|x)\b|%)?"  # A number and its unit
    r"|_(baseline|avx2|avx512|neon)\b"  # An instruction set
    r"|\b(residual|orthogonality|eigenvalues)\b"  # Whichever of eigh's errors is largest
)


@dataclass
class Command:
    text: str
    shown: list = field(default_factory=list)
    status: int = 0


def commands_in(block):
    commands = []
    for line in block.splitlines():
        if line.startswith("$ "):
            commands.append(Command(line[2:]))
        else:
            commands[-1].shown.append(line)
    for command, following in zip(commands, commands[1:]):
        if following.text == "echo $?":
            command.status = int(following.shown[0])
    return [command for command in commands if command.text != "echo $?"]


def stable_part(text):
    return " ".join(VARIABLE.sub("#", text).split())


def missing_lines(shown, output):
    """Ignores where lines end, since messages are wrapped after their numbers are filled in."""
    output = stable_part(output)
    patterns = {
        line: ".*".join(re.escape(stable_part(part)) for part in line.split("..."))
        for line in shown
    }
    return [line for line, pattern in patterns.items() if not re.search(pattern, output)]


def run(command, folder):
    path = [str(BUILD), os.path.dirname(PYTHON), os.environ["PATH"]]
    env = {**os.environ, **GIT_ENV, "PATH": os.pathsep.join(path), "TRUELINE": str(ROOT)}
    return subprocess.run(
        ["bash", "-e", "-c", command.text],
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=500,
    )


def follow_once(text, folder):
    ran = 0
    for introduction, language, block in BLOCK.findall(text):
        named = re.search(r"`([\w./-]+)`:$", introduction)
        if language == "console":
            for command in commands_in(block):
                done = run(command, folder)
                assert done.returncode == command.status, f"$ {command.text}\n{done.stdout}"
                missing = missing_lines(command.shown, done.stdout)
                assert not missing, f"$ {command.text}\n{done.stdout}"
                ran += 1
        elif named:
            (folder / named[1]).parent.mkdir(parents=True, exist_ok=True)
            (folder / named[1]).write_text(block)
    assert ran > 0


def follow(text, folder):
    """Each try starts from a copy of what the folder holds."""
    for remaining in reversed(range(TRIES)):
        copy = folder.with_name(f"{folder.name}-{remaining}")
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(folder, copy)
        try:
            follow_once(text, copy)
            return
        except AssertionError:
            if not remaining:
                raise


def guide(name):
    return (ROOT / "docs" / "guides" / f"{name}.md").read_text()


@pytest.mark.parametrize("name", ["first-run", "history", "comparing-hardware", "troubleshooting"])
def test_a_guide_can_be_followed(name, tmp_path):
    follow(guide(name), tmp_path)


@pytest.mark.parametrize("heading", ["## A C program", "## A Python function"])
def test_gating(heading, tmp_path):
    text = guide("gating")
    start = text.index(heading)
    follow(text[start : text.index("\n## ", start)], tmp_path)


@pytest.mark.unsanitized("the guide builds a plug-in without the sanitizers' flags")
def test_checking_a_back_end(tmp_path):
    needs("numpy")
    follow(guide("checking-a-back-end"), tmp_path)


def test_checking_a_kernel(tmp_path):
    needs("numpy")
    follow(guide("checking-a-kernel"), tmp_path)


def test_quantizing(tmp_path):
    """The guide's first step downloads a model, so a small one takes its place."""
    needs("transformers")
    stand_in = ROOT / "runners" / "tests" / "manual" / "small_language_model.py"
    subprocess.run([PYTHON, stand_in], cwd=tmp_path, check=True)
    follow(guide("quantizing"), tmp_path)


def test_the_readme_shows_the_gating_guides_first_gate():
    readme = (ROOT / "README.md").read_text()
    [session] = [block for _, language, block in BLOCK.findall(readme) if language == "console"]
    assert session in guide("gating")


def test_the_example_of_a_new_operation_compiles():
    page = (ROOT / "docs" / "internals" / "adding.md").read_text()
    sources = [block for _, language, block in BLOCK.findall(page) if language == "c"]
    includes = [f"-I{ROOT / folder}" for folder in (".", "engine/include", "runners/include")]
    assert len(sources) == 3
    for source in sources:
        compiler = ["cc", "-fsyntax-only", "-Wall", "-Werror", *includes, "-xc", "-"]
        subprocess.run(compiler, input=source, text=True, check=True)


@pytest.mark.parametrize(
    "session",
    [
        "$ false",
        "$ true\n$ echo $?\n1",
        "$ echo same 1.5 ms\nslower 1.5 ms",
        "$ echo same 1.5 ms\nsame ... KiB",
    ],
)
def test_a_guide_that_is_out_of_date_is_noticed(session, tmp_path):
    follow("Try:\n\n```console\n$ echo same 900 us\nsame   1.5 ms\n```", tmp_path)
    with pytest.raises(AssertionError):
        follow(f"Try:\n\n```console\n{session}\n```", tmp_path)
