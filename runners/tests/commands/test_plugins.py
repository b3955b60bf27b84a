"""The example plug-ins, built outside the tree against an installed and then moved Trueline."""

import os
import shlex
import shutil
import struct
import subprocess

import pytest
from conftest import BUILD, ROOT

EXAMPLE = ROOT / "docs" / "examples" / "plugin"
ABI = ROOT / "runners" / "tests" / "abi"
EIGH = {"workload": "eigh", "n": 2, "batch": 40}
NORM = {"workload": "example-row-norm", "rows": 5, "cols": 9}


def run(*command, check=True, **env):
    done = subprocess.run(
        command, env={**os.environ, **env}, capture_output=True, text=True, check=False
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture
def trueline(trueline, prefix):
    trueline.path = prefix / "bin" / "trueline"
    return trueline


@pytest.fixture(scope="module")
def example(prefix):
    folder = shutil.copytree(EXAMPLE, prefix.parent / "example")
    flags = "-DCMAKE_C_FLAGS=-Wall -Wextra -Werror"
    run("cmake", "-S", folder, "-B", folder / "build", flags, CMAKE_PREFIX_PATH=str(prefix))
    run("cmake", "--build", folder / "build")
    return folder


@pytest.fixture
def build(prefix, tmp_path):
    """Builds one source file with pkg-config, after replacing `old` in it by `new`."""
    paths = {"PKG_CONFIG_PATH": str(prefix / "lib" / "pkgconfig")}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "trueline", **paths).stdout)

    def build(source, *options, old="", new=""):
        text = source.read_text()
        assert old in text
        copy, library = tmp_path / source.name, tmp_path / f"{source.stem}.so"
        copy.write_text(text.replace(old, new))
        includes = [f"-I{EXAMPLE}", f"-I{ROOT}"]
        run("cc", "-shared", "-fPIC", *includes, *options, copy, *flags, "-lm", "-o", library)
        return library

    return build


def plugin(path, **keys):
    return {"name": "mine", "plugin": path, "required": True, **keys}


def test_the_example_suite_builds_and_runs(trueline, example):
    results = trueline.results("run", "--build", example / "suite.yaml", "--rounds", 2)
    assert {r["backend"] for r in results} == {"cpu", "my-kernel", "my-device", "my-norm"}
    for result in results:
        assert result["status"] == "ok", result
        assert result["emulated"] == (result["backend"] == "my-device")
        assert result["emulated"] or result["seconds"]["median"] > 0
    assert all("relative_error" in r["numerics"] for r in results if r["backend"] == "my-norm")


@pytest.mark.parametrize(("library", "device"), [("libkernel.so", 0), ("libdevice.so", 1)])
def test_the_examples_solve_hard_matrices_and_skip_the_rest(trueline, example, library, device):
    hard = {"input": ["mixed", "nonfinite"], "uplo": ["L", "U"], "vectors": [True, False]}
    cases = [{**EIGH, "other_triangle": "nan", "matrix": hard}, {**EIGH, "n": 3}]
    suite = trueline.suite([plugin(example / "build" / library, device=device)], cases)
    *solved, skipped = trueline.results("verify", suite)
    assert [(r["status"], r["kernel"]) for r in solved] == [("ok", "eigh_2x2_rotation")] * 8
    assert skipped["status"] == "skipped" and "only 2x2" in skipped["reason"]


def test_a_built_in_workload_catches_a_wrong_kernel(trueline, build):
    header = (EXAMPLE / "eigh2x2.h").read_text()
    (trueline.folder / "eigh2x2.h").write_text(header.replace("-sin(angle)", "sin(angle)"))
    library = build(EXAMPLE / "kernel.c")
    [result] = trueline.results("verify", trueline.suite([plugin(library)], [EIGH]), status=1)
    assert result["status"] == "wrong" and "residual" in result["reason"]


@pytest.mark.parametrize("new", ["(float)sum", "row == 3 ? NAN : (float)sqrt(sum)"])
def test_a_new_workload_catches_a_wrong_kernel(trueline, build, example, new):
    library = build(EXAMPLE / "row_norm.c", old="(float)sqrt(sum)", new=new)
    judge = example / "build" / "librow_norm.so"
    suite = trueline.suite([plugin(library), "cpu"], [NORM], workloads=[judge])
    results = {r["backend"]: r for r in trueline.results("verify", suite, status=1)}
    assert results["mine"]["status"] == "wrong" and "(row " in results["mine"]["reason"]
    assert results["cpu"]["status"] == "skipped"


def test_a_new_operation_can_be_applied_to_a_file(trueline, example, tmp_path):
    header = b"{'descr': '<f4', 'fortran_order': True, 'shape': (2, 2)}".ljust(117) + b"\n"
    start = b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header))
    (tmp_path / "x.npy").write_bytes(start + header + struct.pack("<4f", 3, 5, 4, 12))
    files = ["--in", "x.npy", "--out", "norm.npy"]
    trueline("apply", NORM["workload"], "--backend", example / "build" / "librow_norm.so", *files)
    assert struct.unpack("<2f", (tmp_path / "norm.npy").read_bytes()[-8:]) == (5, 13)


@pytest.mark.parametrize("options", [[], ["-DLONGER"]], ids=["shorter", "longer"])
def test_a_table_of_another_size_loads(trueline, build, options):
    library = build(ABI / "other_release.c", *options)
    [result] = trueline.results("verify", trueline.suite([plugin(library)], [EIGH]))
    assert result["status"] == "ok"


def test_a_broken_plug_in_fails_and_so_does_a_missing_one(trueline, build):
    library = build(EXAMPLE / "kernel.c", "-Dtl_error_set=misspelt")
    suite = trueline.suite(["cpu", plugin(library, required=False)], [EIGH])
    broken = trueline.results("verify", suite, status=3)[1]
    assert broken["status"] == "failed" and "misspelt" in broken["reason"]
    library.unlink()
    assert trueline.results("verify", suite, status=3)[1]["status"] == "failed"


def test_a_newer_back_end_abi_is_refused(trueline, build):
    library = build(ABI / "other_release.c", "-DBACKEND_ABI=999")
    [result] = trueline.results("verify", trueline.suite([plugin(library)], [EIGH]), status=3)
    assert "needs back-end ABI 999" in result["reason"] and "upgrade Trueline" in result["reason"]


def test_a_newer_workload_abi_is_refused(trueline, build):
    library = build(ABI / "other_release.c", "-DWORKLOAD_ABI=999")
    done = trueline("verify", trueline.suite(["cpu"], [EIGH], workloads=[library]), status=2)
    assert "needs workload ABI 999" in done.stderr and "upgrade Trueline" in done.stderr


def compile_version_2(headers, check=True):
    return run("cc", "-std=c17", "-fsyntax-only", f"-I{headers}", ABI / "version_2.c", check=check)


def test_the_headers_keep_version_2(prefix):
    assert compile_version_2(prefix / "include").stderr == ""


@pytest.mark.parametrize(
    ("header", "old", "new", "broken"),
    [
        ("backend.h", "const char *summary;", "void *added, *summary;", "tl_backend.kernels"),
        ("backend.h", "(*launch)(const tl_call *call,", "(*launch)(int,", "tl_kernel.launch"),
        (
            "backend.h",
            "typedef struct tl_graph_ops {",
            "typedef struct tl_graph_ops { int added;",
            "tl_graph_ops.size",
        ),
        (
            "backend.h",
            "typedef struct tl_team_ops {",
            "typedef struct tl_team_ops { int added;",
            "tl_team_ops.size",
        ),
        ("workload.h", "(*renew)(", "(*renew)(int added, ", "tl_workload.renew"),
        ("error.h", "char remedy[256];", "char remedy[256], added;", "size of tl_error"),
        ("tensor.h", "TL_F16,", "TL_ADDED, TL_F16,", "TL_F16"),
        ("workload.h", "uint64_t tl_case_seed", "int tl_case_seed", "tl_case_seed"),
    ],
)
def test_a_break_of_version_2_is_caught(prefix, tmp_path, header, old, new, broken):
    headers = shutil.copytree(prefix / "include", tmp_path / "include")
    path = headers / "trueline" / header
    path.write_text(path.read_text().replace(old, new))
    assert f"ABI break: {broken}" in compile_version_2(headers, check=False).stderr


@pytest.mark.skipif(not shutil.which("c++"), reason="there is no C++ compiler")
def test_the_headers_serve_cpp_too(prefix):
    headers = prefix / "include" / "trueline"
    sources = [headers / name for name in ("trueline.h", "backend.h", "workload.h")]
    done = run("c++", "-Wall", "-fsyntax-only", f"-I{headers.parent}", "-xc++", *sources)
    assert done.stderr == ""


def test_a_workload_plug_in_serves_only_the_suites_that_list_it(trueline, build):
    library = build(ROOT / "runners/tests/flow_workload.c", old='"flow"', new='"eigh"')
    own = trueline.suite(["cpu"], [{"workload": "eigh"}], "own.yaml", workloads=[library])
    other = trueline.suite(["cpu"], [EIGH], "other.yaml")
    results = trueline.results("verify", own, other)
    assert [("n" in r["params"], r["status"]) for r in results] == [(False, "ok"), (True, "ok")]
