"""trueline.check, on the kernels of this very file."""

import os
import subprocess
import sys
from functools import wraps

import numpy as np
import pytest
from test_package import WITH_PACKAGE, in_an_empty_folder, trueline  # noqa: F401


def inputs(shape, dtype, tag="a, 'b'"):
    assert isinstance(shape, tuple) and tag in ("a, 'b'", "12", "true")
    return np.random.standard_normal(shape).astype(dtype)


def reference(x):
    return x + x


def doubled(x):
    return 2 * x


def spoil(function):
    return wraps(function)(lambda x: 1.05 * function(x))


spoiled = spoil(doubled)  # It bears the name of the function that it wraps.


def check(*kernels, **options):
    usual = {"shape": (4, 8), "dtype": "float32", "rounds": 1, "untimed": True}
    return trueline.check(*kernels, reference=reference, inputs=inputs, **{**usual, **options})


def test_a_right_kernel_gives_rows_and_leaves_nothing():
    rows = check(doubled, tag=["a, 'b'", "12", "true"], hard="none", timeout="5m")
    assert [row["status"] for row in rows] == ["ok"] * 6
    assert {row["backend"] for row in rows} == {"reference", "doubled"}
    assert os.listdir() == []


def test_a_timed_run_is_kept_in_the_store_that_is_named():
    rows = check(f"{__file__}:doubled", untimed=False, db="kept.db", flops="2*(4+12)")
    assert rows == trueline.results("kept.db")
    assert [(row["median"] > 0, row["flops"]) for row in rows] == [(True, 32)] * 2


def test_a_wrong_kernel_fails_the_test_with_the_reason():
    with pytest.raises(AssertionError, match="(?s)spoiled: wrong on .*To replay spoiled") as caught:
        check(doubled, spoiled)
    statuses = {row["backend"]: row["status"] for row in caught.value.results}
    assert statuses == {"reference": "ok", "doubled": "ok", "spoiled": "wrong"}


def test_mistakes_are_no_failures_of_the_kernel():
    for kernel in (lambda x: x, spoil(doubled), abs):
        with pytest.raises(ValueError, match="top level of a Python file"):
            check(kernel)
    with pytest.raises(TypeError, match="dtype=.* no Python literal"):
        check(doubled, dtype=np.float32)
    with pytest.raises(ValueError, match="colums"):
        check(doubled, colums=3)
    with pytest.raises(ValueError, match="absent.py"):
        check("absent.py:f")


def test_a_script_that_checks_as_it_is_imported_does_so_once(tmp_path):
    script = "import trueline\ndef f(): pass\ntrueline.check(f, reference=f, inputs=f)\n"
    (tmp_path / "script.py").write_text(script)
    words = [sys.executable, "script.py"]
    finished = subprocess.run(words, env=WITH_PACKAGE, capture_output=True, text=True, timeout=60)
    assert finished.returncode == 1 and "put it under __name__" in finished.stderr
