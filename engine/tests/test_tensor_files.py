"""Tensor files against NumPy's and SciPy's own readers and writers."""

import ctypes
import io
import zipfile

import libtrueline
import pytest
from libtrueline import ROOT, Refused, Tensor

np = pytest.importorskip("numpy")

# In the order of tl_dtype. NumPy has no bfloat16.
CODES = ["f4", "f8", "c8", "c16", "f2", None, "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1"]


def to_array(tensor):
    dtype, shape = np.dtype(CODES[tensor.dtype]), tensor.shape[: tensor.rank]
    data = ctypes.string_at(tensor.data, int(np.prod(shape)) * dtype.itemsize)
    strides = [stride * dtype.itemsize for stride in tensor.strides[: tensor.rank]]
    return np.ndarray(shape, dtype, data, strides=strides if data and shape else None)


def to_tensor(array):
    strides = tuple(stride // array.itemsize for stride in array.strides)
    geometry = (CODES.index(array.dtype.str[1:]), array.ndim, array.shape, strides)
    return Tensor(ctypes.sizeof(Tensor), None, array.ctypes.data, 0, *geometry)


def read(path):
    return libtrueline.read(path, to_array)


def write(path, arrays):
    libtrueline.write(path, {name: to_tensor(array) for name, array in arrays.items()})


def needs_scipy():
    pytest.importorskip("scipy.io")
    return pytest.importorskip("scipy")


def samples():
    rng = np.random.default_rng(1)
    for dtype in filter(None, CODES):
        for shape in [(), (5,), (2, 3, 4), (3, 0, 2), (1,) * 31 + (2,)]:
            values = rng.integers(0, 100, shape) * (1 + 0.5j if dtype[0] == "c" else 1)
            yield np.asarray(values).astype(dtype)


def assert_same(found, expected):
    assert list(found) == list(expected)
    for name, array in expected.items():
        assert (found[name].dtype, found[name].shape) == (array.dtype, array.shape)
        assert found[name].tobytes() == array.tobytes()


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_in_every_order(tmp_path, version):
    for array in samples():
        for order, byte_order in ["C<", "F<", "C>", "F>"]:
            stored = array.astype(array.dtype.newbyteorder(byte_order), order=order)
            with open(tmp_path / "any name", "wb") as file:
                np.lib.format.write_array(file, stored, version)
            assert_same(read(tmp_path / "any name"), {"": array})


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(tmp_path, save):
    arrays = {f"größe/{i}.x": array.T for i, array in enumerate(samples())}
    save(tmp_path / "a.npz", **arrays)
    assert_same(read(tmp_path / "a.npz"), arrays)


def test_zip64_with_an_archivers_extras(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    member = io.BytesIO()
    np.save(member, np.eye(3))
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("__MACOSX/._a.npy", "attributes")
        archive.writestr("folder/", "")
        archive.writestr("a.npy", member.getvalue())
    assert b"PK\6\6" in (tmp_path / "a.npz").read_bytes()
    assert_same(read(tmp_path / "a.npz"), {"a": np.eye(3)})


def test_numpy_reads_what_we_write(tmp_path):
    arrays = {f"größe.{i}": array.T for i, array in enumerate(samples())}
    arrays["gaps"] = np.arange(20.0).reshape(4, 5)[::-1, ::2]
    write(tmp_path / "a.npz", arrays)
    assert_same(np.load(tmp_path / "a.npz"), arrays)
    for array in list(arrays.values())[::7]:
        write(tmp_path / "a.npy", {"": array})
        assert_same({"": np.load(tmp_path / "a.npy")}, {"": array})


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([{}]), "pickled"),
        (np.zeros(2, "f4,i4"), "structured"),
        (np.array(["text"]), "'<U4' is not supported"),
    ],
)
def test_arrays_that_are_not_tensors(tmp_path, array, cause):
    np.savez(tmp_path / "a.npz", fine=np.eye(2), odd=array)
    with pytest.raises(Refused, match=f"a.npz: odd.npy: .*{cause}"):
        read(tmp_path / "a.npz")


@pytest.mark.parametrize("symmetry", ["general", "symmetric", "hermitian", "skew-symmetric"])
def test_matrix_market_from_scipy(tmp_path, symmetry):
    scipy = needs_scipy()
    rng = np.random.default_rng(2)
    real, imaginary = rng.normal(size=(2, 5, 5)) * (rng.random((5, 5)) < 0.6)
    for m in (real, real + 1j * imaginary, (real * 100).astype(int)):
        forms = {"symmetric": m + m.T, "hermitian": m + m.T.conj(), "skew-symmetric": m - m.T}
        matrix = forms.get(symmetry, m[:, :3])
        sparse = scipy.sparse.coo_matrix(matrix)
        # SciPy 1.10 wrongly writes the diagonal of such an array.
        only_sparse = symmetry == "skew-symmetric" and np.iscomplexobj(matrix)
        for stored in [sparse] if only_sparse else [sparse, matrix]:
            scipy.io.mmwrite(tmp_path / "a.mtx", stored, symmetry=symmetry, precision=17)
            np.testing.assert_array_equal(read(tmp_path / "a.mtx")[""], matrix)


def test_published_matrices():
    scipy = needs_scipy()
    paths = sorted((ROOT.parent / "shared/data/matrices").glob("*.mtx"))
    if not paths:
        pytest.skip("../shared/data/matrices is not there")
    for path in paths:
        np.testing.assert_array_equal(read(path)[""], scipy.io.mmread(path).toarray())
