"""Tensors cross to and from NumPy or PyTorch without a copy.

test_dlpack.py runs this in the interpreter that has the library named by the argument.
"""

import subprocess
import sys
import weakref
from pathlib import Path

from libtrueline import ROOT, Borrowed, Done, Lent, Refused, dtype_name

NAMES = {"float16": "f16", "float32": "f32", "float64": "f64", "bool": "bool"}
NAMES |= {"complex64": "c64", "complex128": "c128"}
NAMES |= {f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)}
NAMES |= {f"uint{bits}": f"u{bits}" for bits in (8, 16, 32, 64)}


def numpy_views_come_back_unchanged(np, versioned):
    for dtype, name in NAMES.items():
        base = np.arange(24).reshape(2, 3, 4).astype(dtype)
        for array in (base, base.T, base[::-1, 1:, ::2], base[1, 2, 3, ...], base[:, :0]):
            with Borrowed(array, versioned) as view:
                back = np.from_dlpack(Lent(view, versioned))
                assert dtype_name(view) == name
                np.testing.assert_array_equal(back, array, strict=True)
                if array.size:
                    assert (back.ctypes.data, back.strides) == (array.ctypes.data, array.strides)


def each_side_keeps_the_memory_until_the_other_is_done(np, versioned):
    array, calls = np.ones(3), []
    alive, done = weakref.ref(array), Done(calls.append)
    with Borrowed(array, versioned) as view:
        del array
        back = np.from_dlpack(Lent(view, versioned, done=done))
        assert alive() is not None and calls == []
        del back
        assert len(calls) == 1
    assert alive() is None


def read_only_holds_in_both_directions(np):
    array = np.broadcast_to(np.arange(3.0), (2, 3))
    try:
        with Borrowed(array, writable=True):
            raise AssertionError("a read-only array gave a writable view")
    except Refused as refusal:
        assert "read-only" in str(refusal)
    with Borrowed(array) as view:
        assert view.strides[:2] == [0, 1]
        assert not np.from_dlpack(Lent(view, writable=False)).flags.writeable


def torch_sees_writes_through_a_view(torch, versioned):
    for dtype, name in (NAMES | {"bfloat16": "bf16"}).items():
        tensor = torch.zeros(4, 5, dtype=getattr(torch, dtype))[1:, 2:].T
        with Borrowed(tensor, versioned, writable=True) as view:
            back = torch.from_dlpack(Lent(view, versioned))
            back[2, 1] = 1
            assert (dtype_name(view), back.dtype) == (name, tensor.dtype)
            assert (back.data_ptr(), back.stride()) == (tensor.data_ptr(), tensor.stride())
            assert tensor[2, 1].item() == 1


def small_floats_cross_as_they_are(torch):
    for dtype, name in {
        "float8_e4m3fn": "f8_e4m3",
        "float8_e5m2": "f8_e5m2",
        "float8_e4m3fnuz": "f8_e4m3fnuz",
        "float8_e5m2fnuz": "f8_e5m2fnuz",
        "float8_e8m0fnu": "f8_e8m0",
        "float4_e2m1fn_x2": "f4x2",
    }.items():
        tensor = torch.zeros(4, 6, dtype=torch.uint8).view(getattr(torch, dtype))[1:, 2:]
        with Borrowed(tensor) as view:
            back = torch.from_dlpack(Lent(view))
            assert (dtype_name(view), back.dtype, back.shape) == (name, tensor.dtype, (3, 4))
            assert (back.data_ptr(), back.stride()) == (tensor.data_ptr(), tensor.stride())


def layout_is_that_of_the_real_header(torch):
    # Wheels keep their headers in the package, and conda in the environment.
    places = [Path(torch.__file__).parent, Path(sys.prefix)]
    header = next(filter(Path.exists, (place / "include/ATen/dlpack.h" for place in places)))
    assert "DLManagedTensorVersioned" in header.read_text()
    flags = ["-fsyntax-only", "-Werror", f"-I{ROOT}", f"-I{ROOT}/engine/include"]
    source = ROOT / "engine/tests/dlpack_layout.c"
    subprocess.run(["cc", *flags, f'-DDLPACK_HEADER="{header}"', source], check=True)


def check_numpy(np):
    for versioned in (True, False):
        numpy_views_come_back_unchanged(np, versioned)
        each_side_keeps_the_memory_until_the_other_is_done(np, versioned)
    read_only_holds_in_both_directions(np)


def check_torch(torch):
    for versioned in (True, False):
        torch_sees_writes_through_a_view(torch, versioned)
    small_floats_cross_as_they_are(torch)
    layout_is_that_of_the_real_header(torch)


if __name__ == "__main__":
    {"numpy": check_numpy, "torch": check_torch}[sys.argv[1]](__import__(sys.argv[1]))
