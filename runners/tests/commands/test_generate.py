"""The manual page, shell completion and JSON Schema, in the programs that read them."""

import json
import re
import shutil
import subprocess

import pytest


def generated(trueline, kind, reader):
    if not shutil.which(reader):
        pytest.skip(f"{reader} is missing")
    (trueline.folder / "made").write_text(trueline("generate", kind).stdout)


def output_of(trueline, *command):
    done = subprocess.run(command, cwd=trueline.folder, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return done.stdout


def test_the_manual_has_every_command_s_help(trueline):
    generated(trueline, "man", "groff")
    manual = output_of(trueline, "groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=300n", "made")
    commands = re.findall(r"^  ([a-z]+)  ", trueline("--help").stdout, re.MULTILINE)
    assert len(commands) > 10
    for command in commands:
        for line in trueline(command, "--help").stdout.splitlines():
            assert not line.startswith("  ") or " ".join(line.split()) in " ".join(manual.split())


SHELLS = {
    "bash": 'source made; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1));'
    '_trueline trueline "${@: -1}" "${@: -2:1}"; printf "%s\\n" "${COMPREPLY[@]}"',
    "zsh": 'words=("$@") CURRENT=$#; _files() { compadd -- * };'
    "compadd() { shift; print -l -- ${(M)@:#$words[-1]*} }; complete() { source ./made }; complete",
    "fish": 'source made; complete -C (string join -- " " $argv[2..]) | cut -f1',
}


@pytest.mark.parametrize("shell", SHELLS)
def test_completion(trueline, shell):
    generated(trueline, shell, shell)
    (trueline.folder / "quiz.yaml").touch()
    for line, expected in [
        ("hist", {"history"}),
        ("report --pl", {"--plots"}),
        ("report --plots p", {"png", "pdf"}),
        ("run --backend ref", {"reference"}),
        ("run qui", {"quick", "quiz.yaml"}),
    ]:
        words = ["shell", "trueline", *line.split()]
        script = [shell, "-c", SHELLS[shell], *["--"] * (shell == "fish")]
        assert set(output_of(trueline, *script, *words).split()) == expected, line


def test_the_schema_takes_the_built_in_suites_and_finds_a_bad_parameter(trueline):
    jsonschema, yaml = pytest.importorskip("jsonschema"), pytest.importorskip("yaml")
    schema = json.loads(trueline("generate", "schema").stdout)
    for path in (trueline.root / "suites").glob("*.yaml"):
        jsonschema.validate(yaml.safe_load(path.read_text()), schema)
    for case in [{"dtype": "f33"}, {"n": "many"}, {"matrix": {"uplo": ["L", "X"]}}]:
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate({"cases": [{"workload": "eigh", **case}]}, schema)
    assert "bash" in trueline("generate", "bsh", status=2).stderr


def test_each_flag_is_shown_by_the_commands_that_its_row_names(trueline):
    table = (trueline.root / "runners/cli/flags.h").read_text()
    rows = re.findall(
        r'^(?:FLAG|ALIAS)\(\w+, \w+,\s+"([^"]+)",\s+(?:NULL|"[^"]*"),((?:\s+"[^"]*")+)', table, re.M
    )
    assert len(rows) == len(re.findall(r"^(?:FLAG|ALIAS)\(", table, re.M))
    takers = {(flag, command) for flag, text in rows for command in text.replace('"', " ").split()}
    commands = {command for _, command in takers}
    helps = {command: trueline(command, "--help").stdout for command in commands}
    shown = {
        (flag, name)
        for name in helps
        for flag in re.findall(r"\n  (?:-\w, )?--(\S+) ", helps[name])
    }
    assert takers - shown == set()
