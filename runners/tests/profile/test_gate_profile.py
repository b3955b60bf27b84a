"""What a gate says after its verdict."""

import json
import shlex
import signal
import sqlite3
import subprocess
import sys

import pytest
from projects import NO_TIME, QUICK, SLOW, write_script, write_suite

LIBRARY = """#include <unistd.h>
int {name}(int ms) {{ return usleep(1000 * ms) + ('{{' == '\\"'); /* }} */ }}
int same(void) {{ return {name}(1) + 1; }}
int
edited(void) {{
    return same() + {name}({ms});
}}
"""
BUILD = [
    ["cc", "-g", "-shared", "-fPIC", "lib.c", "-o", "libit.so"],
    ["cc", "-g", "main.c", "-L.", "-lit", "-Wl,-rpath,$ORIGIN", "-o", "program"],
]
GATE = ("gate", "head/bench.yaml", "--base", "base", "--head", "head")


def write_sides(folder, name="doze"):
    for side, ms, heading in (("base", 1, ""), ("head", 30, "/* Every line moves. */\n")):
        (folder / side).mkdir()
        (folder / side / "lib.c").write_text(heading + LIBRARY.format(name=name, ms=ms))
        (folder / side / "main.c").write_text("int edited(void);\nint main() { edited(); }\n")
    write_suite(folder / "head/bench.yaml", [{"name": "<it>", "run": ["./program"]}], build=BUILD)


def write_scripts(folder, base, head, **case):
    write_script(folder / "base/program", base)
    write_script(folder / "head/program", head)
    write_suite(folder / "head/bench.yaml", [{"name": "it", "run": ["./program"], **case}])


def test_every_report_names_the_function_and_the_caller_that_changed(trueline):
    write_sides(trueline.folder)
    shown = trueline(*GATE, "--markdown", "out.md", status=1).stdout
    trueline("report")
    markdown = (trueline.folder / "out.md").read_text()
    page = (trueline.folder / "report/index.html").read_text()
    for text in (shown, markdown, page):
        assert "Why it is slower" in text
        assert "lib.c:3, waiting in usleep" in text
        assert "edited (lib.c:6, changed)" in text
    assert "<it>" not in page
    assert 'class="grew"' in page
    assert "Base's and head's samples" in page

    folded = trueline("export", "--format", "folded").stdout
    [line] = [line for line in folded.splitlines() if "main;edited;doze;[waiting" in line]
    base, head = map(int, line.split()[-2:])
    assert base < 10e9 < head < 100e9

    trueline("import", "trueline.db", "--db", "merged.db")
    assert trueline("export", "--format", "folded", "--db", "merged.db").stdout == folded


def test_a_secret_is_masked_in_profiles(trueline):
    secret = "zq81Xk27Lm93Pw45"
    write_sides(trueline.folder, name=secret)
    done = trueline(*GATE, "--json", env={"API_TOKEN": secret}, status=1)
    assert json.loads(done.stdout)["cases"][0]["profile"][0]["function"] == "***"
    assert secret not in done.stdout + done.stderr
    assert secret.encode() not in (trueline.folder / "trueline.db").read_bytes()


@pytest.mark.parametrize("flags", [[], ["--no-profile"]])
def test_profiled_runs_come_last_and_are_not_stored(trueline, flags):
    log = trueline.folder / "log"
    note = f"grep TracerPid /proc/self/status >> {log}\n"
    write_scripts(trueline.folder, note + QUICK, note + "exec sleep 0.1")
    [case] = trueline.json(*GATE, *flags, status=1)["cases"]
    traced = [line.split()[1] != "0" for line in log.read_text().splitlines()]
    assert traced == sorted(traced)
    assert any(traced) == bool(case["profile"]) == (not flags)
    with sqlite3.connect(trueline.folder / "trueline.db") as store:
        assert store.execute("SELECT count(*) FROM rounds").fetchone() <= (traced.count(False),)


def test_an_interruption_while_profiling_leaves_the_verdict(trueline):
    hang = "grep -q 'TracerPid:.[1-9]' /proc/self/status && exec sleep 60\n"
    write_scripts(trueline.folder, QUICK, hang + SLOW)
    with trueline.start(*GATE, "--json") as process:
        next(line for line in process.stderr if line.startswith("profiling"))
        process.send_signal(signal.SIGINT)
        answer = json.loads(process.stdout.read())
    assert (answer["verdict"], answer["stopped"]) == ("fail", "")
    assert answer["cases"][0]["verdict"] == "slower"
    assert "interrupted" in answer["cases"][0]["profile_note"]


def test_a_system_without_ptrace_gets_one_line(trueline):
    (trueline.folder / "deny.c").write_text(
        "#include <errno.h>\nlong ptrace(int request, ...) { errno = EPERM; return -1; }\n"
    )
    subprocess.run(
        ["cc", "-shared", "-fPIC", "deny.c", "-odeny.so"], cwd=trueline.folder, check=True
    )
    write_scripts(trueline.folder, QUICK, SLOW, env={"LD_PRELOAD": f"{trueline.folder}/deny.so"})
    [case] = trueline.json(*GATE, status=1)["cases"]
    assert (case["verdict"], case["profile"]) == ("slower", [])
    assert "ptrace" in case["profile_note"]


def test_more_memory_gets_a_command_and_no_profile(trueline):
    hold = f"exec {sys.executable} -S -c 'b = bytearray(b\"x\") * ({{}} << 20)'"
    write_scripts(trueline.folder, hold.format(1), hold.format(30), threshold="5000%")
    [case] = trueline.json(*GATE, status=1)["cases"]
    assert case["memory_grew"]
    assert case["next_step"].endswith("valgrind --tool=massif --trace-children=yes ./program")
    assert (case["profile"], case["profile_note"]) == ([], "")


def test_the_command_for_a_wrong_program_finds_its_commit(trueline, repository):
    good = repository.commit("echo 1")
    bad = repository.commit("echo 2")
    repository.commit()
    (trueline.folder / ".git/info/exclude").write_text("program\ntrueline.db*\n")
    shown = trueline("gate", "bench.yaml", "--base", good, *NO_TIME, status=1).stdout
    [command] = [
        line.partition("run: trueline ")[2] for line in shown.splitlines() if "run: " in line
    ]
    assert bad[:10] in trueline(*shlex.split(command), "--budget", "1s", status=None).stdout
