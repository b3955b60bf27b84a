"""`apply` and `minify` know an operation only by its definition, a plug-in's too."""

import subprocess

import numpy as np
import pytest
from conftest import BUILD

PLUGIN = BUILD / "tests/own-definition.so"
X = np.array([1, 2, 3], "f4")


def apply(trueline, *words, status=0, **tensors):
    np.savez(trueline.folder / "in.npz", **tensors)
    done = trueline("apply", "softmax", "--in", "in.npz", "--out", "y.npy", *words, status=status)
    return done.stderr if status else np.load(trueline.folder / "y.npy").tolist()


def test_a_plug_in_hides_a_built_in_name_only_on_its_own_back_end(trueline):
    assert apply(trueline, "--backend", PLUGIN, "gain=2", x=X) == [2, 4, 6]
    assert apply(trueline, x=X) == pytest.approx(np.exp(X) / np.exp(X).sum())
    assert "unknown parameter 'gain'" in apply(trueline, "gain=2", x=X, status=2)


def test_a_plug_in_can_have_an_optional_input(trueline):
    assert apply(trueline, "--backend", PLUGIN, x=X, shift=10 * X) == [11, 22, 33]
    assert "name it 'shift'" in apply(trueline, "--backend", PLUGIN, x=X, Offset=X, status=2)
    assert apply(trueline, "--backend", PLUGIN, x=X, shift=X, offset=X) == [2, 4, 6]


def test_a_linear_with_a_bias_and_no_scales_is_replayed(trueline):
    case = {"workload": "linear", "m": 2, "n": 3, "k": 4, "bias": True}
    suite = trueline.suite([{"name": "own", "plugin": PLUGIN}], [case])
    command = trueline.json("minify", suite, status=1)["command"]
    on_reference = command.replace("--backend=own", "--backend=reference")
    subprocess.run(on_reference, shell=True, cwd=trueline.folder, check=True)
    given = np.load(trueline.folder / "minified.npz")
    y = np.load(trueline.folder / "minified-out.npz")["y"]
    assert y == pytest.approx(given["x"] @ given["w"].T + given["bias"], abs=1e-5)
