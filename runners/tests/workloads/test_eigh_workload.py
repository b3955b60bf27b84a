"""The eigh workload's parameters, files and figures, as a user meets them."""

import numpy as np
import pytest


def verify(trueline, cases, **options):
    suite = trueline.suite(["reference"], [{"workload": "eigh", **case} for case in cases])
    return trueline.results("verify", suite, **options)


def test_defaults(trueline):
    (result,) = verify(trueline, [{}])
    assert result["case"] == "eigh"
    assert result["params"] == {
        "n": 10,
        "batch": 1,
        "dtype": "f32",
        "vectors": True,
        "uplo": "L",
        "input": "random",
        "other_triangle": "mirror",
        "v_layout": "columns",
        "threads": 1,
    }
    assert set(result["numerics"]) == {"residual", "orthogonality", "eigenvalues"}
    assert all(0 < value < 1 for value in result["numerics"].values())


def test_without_vectors_only_eigenvalues_are_measured(trueline):
    (result,) = verify(trueline, [{"vectors": False, "uplo": "U", "other_triangle": "nan"}])
    assert result["status"] == "ok"
    assert set(result["numerics"]) == {"eigenvalues"}


@pytest.mark.parametrize(
    ("stored", "shape", "given", "planned"),
    [
        ("f8", (2, 3, 5, 5), {"n": 9, "batch": 4}, (5, 6, "f64")),
        ("f8", (5, 5), {"batch": 4, "dtype": "c64"}, (5, 4, "c64")),
        ("c8", (2, 4, 4), {}, (4, 2, "c64")),
        (">i4", (3, 3), {}, (3, 1, "f64")),
        ("f2", (3, 3), {}, (3, 1, "f32")),
        ("f4", (0, 3, 3), {}, (3, 0, "f32")),
        ("f4", (3, 0, 0), {}, (0, 3, "f32")),
    ],
)
def test_a_file_decides_sizes_and_dtype(trueline, stored, shape, given, planned):
    values = np.random.default_rng(1).uniform(-9, 9, shape)
    np.save(trueline.folder / "a.npy", values.astype(stored))
    (result,) = verify(trueline, [{"input": "a.npy", **given}])
    assert result["status"] == "ok"
    assert tuple(result["params"][key] for key in ("n", "batch", "dtype")) == planned


@pytest.mark.parametrize(
    ("array", "given", "cause"),
    [
        (np.ones((2, 3)), {}, "square matrices"),
        (np.ones(3), {}, "square matrices"),
        (np.ones((2, 2), "c16"), {"dtype": "f64"}, "imaginary"),
    ],
)
def test_an_unfit_file_is_refused_before_anything_runs(trueline, array, given, cause):
    np.save(trueline.folder / "a.npy", array)
    suite = trueline.suite(["reference"], [{"workload": "eigh", "input": "a.npy", **given}])
    assert cause in trueline("list", suite, status=2).stderr


@pytest.mark.parametrize("uplo", ["L", "U"])
def test_stored_figures_are_those_that_numpy_finds(trueline, uplo):
    parts = np.random.default_rng(2).normal(size=(2, 6, 9, 9))
    stored = np.asfortranarray((parts[0] + 1j * parts[1]).astype("c8"))
    np.savez_compressed(trueline.folder / "a.npz", a=stored, notes=np.zeros(1))
    (result,) = verify(trueline, [{"input": "a.npz", "uplo": uplo}])

    half = np.tril(stored, -1) if uplo == "L" else np.triu(stored, 1)
    a = half + half.conj().swapaxes(1, 2) + stored.real * np.eye(9)
    np.save(trueline.folder / "hermitian.npy", a.astype("c8"))
    trueline(
        "apply",
        "eigh",
        "--backend",
        "reference",
        "--in",
        "hermitian.npy",
        "--out",
        "o.npz",
    )
    with np.load(trueline.folder / "o.npz") as out:
        w, v = out["w"].astype("f8"), out["v"].astype("c16")

    def norm(x):
        return np.linalg.norm(x, 1, axis=(1, 2))

    errors = {
        "residual": norm(a @ v - v * w[:, None, :]) / norm(a),
        "orthogonality": norm(v.conj().swapaxes(1, 2) @ v - np.eye(9)),
        "eigenvalues": abs(w - np.linalg.eigvalsh(a)).max(axis=1) / norm(a),
    }
    expected = {name: error.max() / (9 * 2.0**-23) for name, error in errors.items()}
    assert result["numerics"] == pytest.approx(expected, rel=1e-4)
