"""The command when a library or the kernel refuses it something."""

import os
import subprocess


def preloading(trueline, source):
    """The environment in which the functions of `source` replace the libraries' own."""
    (trueline.folder / "failing.c").write_text(source)
    command = ["cc", "-shared", "-fPIC", "-o", "failing.so", "failing.c"]
    subprocess.run(command, cwd=trueline.folder, check=True)
    return {
        "LD_PRELOAD": str(trueline.folder / "failing.so"),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
    }


def test_a_value_that_json_cannot_allocate_is_not_shown_as_null(trueline):
    env = preloading(trueline, "void *json_object_new_int64(long value) { return 0; }")
    done = trueline("list", "--json", env=env, status=3)
    assert "out of memory" in done.stderr and not done.stdout


def test_a_wait_that_keeps_failing_ends(trueline):
    source = "#include <errno.h>\nint poll(void) { errno = ENOMEM; return -1; }"
    suite = trueline.suite(["cpu"], [{"workload": "eigh"}])
    (result,) = trueline.results("verify", suite, env=preloading(trueline, source), status=3)
    assert "cannot wait for the worker" in result["reason"]
