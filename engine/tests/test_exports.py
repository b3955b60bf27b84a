"""What libtrueline exports, against what the C compiler finds in its public headers."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LIBRARY = (
    Path(os.environ.get("TRUELINE_BUILD_DIR", ROOT / "build")).resolve() / "lib/libtrueline.so.1"
)
INCLUDE = ROOT / "engine/include"


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


@pytest.fixture(scope="module")
def versions():
    """The version of each symbol that the library defines; "" if it has none."""
    lines = run("nm", "--dynamic", "--defined-only", "--with-symbol-versions", LIBRARY).splitlines()
    symbols = [line.split()[2].partition("@@") for line in lines if line.split()[1] != "A"]
    return {name: version for name, _, version in symbols}


def test_the_public_version_holds_the_public_headers_and_no_more(versions, tmp_path):
    source = "".join(f"#include <trueline/{h.name}>\n" for h in INCLUDE.glob("trueline/*.h"))
    prototypes = tmp_path / "prototypes"
    run("gcc", f"-I{INCLUDE}", "-fsyntax-only", "-aux-info", prototypes, "-xc", "-", input=source)
    declared = set(re.findall(r"\*/ extern [^(]*\b(tl_\w+) \(", prototypes.read_text()))
    declared.remove("tl_backend_entry")  # A module defines it.
    assert {name for name, version in versions.items() if version == "TRUELINE_1"} == declared


def test_the_rest_is_private_or_hidden(versions):
    assert set(versions.values()) == {"TRUELINE_1", "TRUELINE_PRIVATE"}
    assert versions["tl_pointwise_bind"] == "TRUELINE_PRIVATE"
    assert "tl_plan_bind" not in versions


@pytest.mark.skipif(b"libasan" in LIBRARY.read_bytes(), reason="the program has no sanitizer")
def test_a_program_that_was_linked_without_versions_runs(tmp_path):
    """Release 06604ce had none, so what was linked against it asks for none."""
    stub = "int tl_dtype_size(void) { return 0; }"
    old = tmp_path / LIBRARY.name
    run("gcc", "-shared", f"-Wl,-soname,{old.name}", "-o", old, "-xc", "-", input=stub)
    source = "#include <trueline/tensor.h>\nint main(void) { return tl_dtype_size(TL_F64) != 8; }"
    program = tmp_path / "program"
    run("gcc", f"-I{INCLUDE}", "-o", program, "-xc", "-", "-xnone", old, input=source)
    assert "TRUELINE" not in run("objdump", "-p", program)
    done = subprocess.run(program, env={"LD_LIBRARY_PATH": LIBRARY.parent}, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
