"""Checks the operations on one library's arrays: array_checks.py numpy|torch.

It needs no pytest, so that any interpreter can run it. NumPy's own arithmetic is the oracle.
"""

import gc
import sys
import threading
import tracemalloc
import unittest
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import trueline

IS_TORCH = sys.argv.pop(1) == "torch"
if IS_TORCH:
    import torch

native = torch.from_numpy if IS_TORCH else np.asarray
KIND = torch.Tensor if IS_TORCH else np.ndarray
E2M1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6], np.float32)
FORMAT_BITS = {
    "mxfp4": 4,
    "mxfp6_e2m3": 6,
    "mxfp6_e3m2": 6,
    "mxfp8_e4m3": 8,
    "mxfp8_e5m2": 8,
    "mxint8": 8,
}


def plain(array):
    assert type(array) is KIND
    return array.numpy() if IS_TORCH else array


def numbers(shape, dtype="float32", seed=1):
    real, imaginary = np.random.default_rng(seed).standard_normal((2, *shape))
    return (real + 1j * imaginary if "complex" in dtype else real).astype(dtype)


class Eigh(unittest.TestCase):
    def assert_solves(self, given, as_numpy, triangle="L", **options):
        """The matrices are not symmetric, so the wrong triangle gives another answer."""
        values, vectors = map(plain, trueline.eigh(given, triangle, **options))
        wanted_values, wanted_vectors = np.linalg.eigh(as_numpy, triangle)
        assert (values.dtype, values.shape) == (wanted_values.dtype, wanted_values.shape)
        assert (vectors.dtype, vectors.shape) == (wanted_vectors.dtype, wanted_vectors.shape)
        tolerance = 50 * as_numpy.shape[-1] * np.finfo(values.dtype).eps
        only_values = plain(trueline.eigvalsh(given, UPLO=triangle, **options))
        for found in (values, only_values):
            np.testing.assert_allclose(found, wanted_values, rtol=0, atol=tolerance)

        def rebuild(w, v):
            return (v * w[..., None, :]) @ v.conj().swapaxes(-1, -2)

        wanted = rebuild(wanted_values, wanted_vectors)
        np.testing.assert_allclose(rebuild(values, vectors), wanted, rtol=0, atol=tolerance)

    def test_every_dtype_size_and_triangle(self):
        for dtype in ("float32", "float64", "complex64", "complex128"):
            for shape in [(3, 3), (1, 1), (2, 19, 8, 8), (40, 40), (0, 4, 4), (2, 0, 0)]:
                for triangle in "LU":
                    a = numbers(shape, dtype)
                    self.assert_solves(native(a), a, triangle)

    def test_threads_and_a_matrix_that_they_share(self):
        for shape in [(500, 8, 8), (1, 160, 160)]:
            a = numbers(shape, "float64")
            self.assert_solves(native(a), a, threads=3)

    def test_views(self):
        a = numbers((6, 10, 10), "float64")
        views = [a.swapaxes(1, 2), a[::2, 1::2, ::2], a[3, 2:5, 4:7]]
        views.append(np.lib.stride_tricks.as_strided(a, (4, 10, 10), (0, 80, 8)))
        if not IS_TORCH:  # PyTorch has neither negative strides nor read-only tensors.
            views += [a[::-1, ::-1, ::-1], np.frombuffer(a.tobytes()).reshape(a.shape)]
        for view in views:
            self.assert_solves(native(view), view)
        np.testing.assert_array_equal(a, numbers(a.shape, "float64"))

    @unittest.skipUnless(IS_TORCH, "only PyTorch defers these")
    def test_a_deferred_conjugation_or_negation(self):
        a = numbers((5, 5), "complex128")
        self.assert_solves(native(a).conj(), a.conj())
        self.assert_solves(native(a).conj().imag, -a.imag)


class Mx(unittest.TestCase):
    def test_known_codes(self):
        x = np.tile(E2M1, 2) * np.array([[1], [0.25]], np.float32)
        blocks, scales = trueline.quantize(native(x), "mxfp4")
        codes = [0x10, 0x32, 0x54, 0x76, 0x98, 0xBA, 0xDC, 0xFE] * 2
        assert plain(blocks).tolist() == [[codes], [codes]]
        assert plain(scales).tolist() == [[127], [125]]
        assert plain(trueline.dequantize(blocks, scales, "mxfp4")).tobytes() == x.tobytes()

    def test_the_rule_for_scales(self):
        x = native(np.full(32, 7, np.float32))  # The largest element of MXFP4 is 6.
        assert plain(trueline.quantize(x, "mxfp4")[1]).tolist() == [127]
        assert plain(trueline.quantize(x, "mxfp4", scale="rceil")[1]).tolist() == [128]

    def test_every_format_keeps_what_it_can_hold(self):
        whole = np.random.default_rng(2).choice(E2M1[:8], (3, 5, 140)).astype(np.float16)
        for format, bits in FORMAT_BITS.items():
            for x in [whole, whole[1:, ::2, ::3], whole.T, whole[:0], whole[..., :0]]:
                blocks, scales = trueline.quantize(native(x), format, threads=2)
                cols = x.shape[-1]
                assert plain(blocks).shape == (*x.shape[:-1], -(-cols // 32), 4 * bits)
                back = plain(trueline.dequantize(blocks, scales, format, cols=cols, dtype=x.dtype))
                assert back.dtype == x.dtype
                np.testing.assert_array_equal(back, x)

    def test_out_is_filled_where_it_lies(self):
        x = np.tile(E2M1, (4, 3))
        room = np.full((4, 96), 9, np.float16)
        out = native(room[:, ::2])
        assert trueline.dequantize(*trueline.quantize(native(x), "mxfp4"), "mxfp4", out=out) is out
        np.testing.assert_array_equal(room[:, ::2], x)
        assert (room[:, 1::2] == 9).all()

    @unittest.skipUnless(IS_TORCH, "NumPy has no bfloat16")
    def test_bfloat16(self):
        x = native(np.tile(E2M1, 4)).bfloat16()
        back = trueline.dequantize(*trueline.quantize(x, "mxfp4"), "mxfp4", dtype=torch.bfloat16)
        assert back.dtype == x.dtype and torch.equal(back, x)


class Refusals(unittest.TestCase):
    def refused(self, error, cause, function, *args, **options):
        with self.assertRaisesRegex(error, cause):
            function(*args, **options)

    def test_eigh(self):
        a = numbers((3, 4, 4))
        self.refused(ValueError, r"square.*f32\[3,4\]", trueline.eigh, native(a[:, 0]))
        self.refused(ValueError, "square", trueline.eigh, native(a[0, 0, 0, ...]))
        self.refused(ValueError, "cannot be i64", trueline.eigh, native(a.astype("int64")))
        self.refused(ValueError, "cannot be f16", trueline.eigvalsh, native(a.astype("float16")))
        self.refused(ValueError, "uplo 'X'", trueline.eigh, native(a), "X")
        self.refused(ValueError, "null", trueline.eigh, native(a), "L\0U")
        self.refused(ValueError, "threads.*not 0", trueline.eigh, native(a), threads=0)
        self.refused(TypeError, "not list", trueline.eigh, a.tolist())
        a[1, 2, 0] = np.nan
        self.refused(ValueError, "matrix 1, holds NaN or Inf$", trueline.eigh, native(a))

    def test_mx(self):
        x = native(numbers((2, 64)))
        packed = trueline.quantize(x, "mxfp4")
        self.refused(ValueError, "mxfp5.*mxfp4", trueline.quantize, x, "mxfp5")
        self.refused(ValueError, "f64", trueline.quantize, native(np.zeros(32)), "mxfp4")
        self.refused(ValueError, "mxint8", trueline.dequantize, *packed, "mxint8")
        self.refused(ValueError, "65", trueline.dequantize, *packed, "mxfp4", cols=65)
        self.refused(ValueError, "float64", trueline.dequantize, *packed, "mxfp4", dtype=np.float64)
        self.refused(ValueError, r"f32\[2,64\]", trueline.dequantize, *packed, "mxfp4", out=x[:1])
        room = np.zeros((2, 64), np.float32)
        blocks = native(room.view(np.uint8)[:, :32].reshape(2, 2, 16))
        arguments = (blocks, packed[1], "mxfp4")
        self.refused(ValueError, "overlaps", trueline.dequantize, *arguments, out=native(room))

    @unittest.skipIf(IS_TORCH, "these are NumPy's")
    def test_numpy(self):
        a = numbers((4, 4), "float64")
        packed = trueline.quantize(numbers((32,)), "mxfp4")
        unaligned = np.frombuffer(bytearray(129), offset=1).reshape(4, 4)
        read_only = np.frombuffer(bytes(128), np.float32)
        not_lent = (BufferError, TypeError)
        self.refused(TypeError, "mask", trueline.eigh, np.ma.masked_less(a, 0))
        self.refused(not_lent, "byte", trueline.eigh, a.astype(a.dtype.newbyteorder()))
        self.refused(not_lent, "dtypes", trueline.eigh, a.astype(object))
        self.refused(ValueError, "aligned", trueline.eigh, unaligned)
        self.refused(
            ValueError, "no dtype bf16", trueline.dequantize, *packed, "mxfp4", dtype="bf16"
        )
        self.refused(not_lent, "readonly", trueline.dequantize, *packed, "mxfp4", out=read_only)

    @unittest.skipUnless(IS_TORCH, "these are PyTorch's")
    def test_torch(self):
        blocks, scales = trueline.quantize(torch.ones(32), "mxfp4")
        negated = torch.zeros(32, dtype=torch.complex64).conj().imag
        self.refused(BufferError, "detach", trueline.eigh, torch.eye(3, requires_grad=True))
        self.refused(BufferError, "layout", trueline.eigh, torch.eye(3).to_sparse())
        self.refused(ValueError, "on meta", trueline.eigh, torch.eye(3, device="meta"))
        self.refused(
            TypeError, "Tensor and ndarray", trueline.dequantize, blocks, scales.numpy(), ""
        )
        self.refused(
            ValueError, "negated", trueline.dequantize, blocks, scales, "mxfp4", out=negated
        )


class Calls(unittest.TestCase):
    @unittest.skipIf(IS_TORCH, "tracemalloc sees only NumPy's memory")
    def test_nothing_is_copied_or_kept(self):
        x = numbers((256, 4096))[:, ::2]
        bad = np.full((64, 64), np.nan)
        references = sys.getrefcount(x), sys.getrefcount(bad)
        tracemalloc.start()
        for _ in range(20):
            trueline.quantize(x, "mxfp4")
            self.assertRaises(ValueError, trueline.eigh, bad)
        gc.collect()
        kept, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert kept < bad.nbytes and peak < x.nbytes / 4
        assert (sys.getrefcount(x), sys.getrefcount(bad)) == references

    def test_threads_call_at_once(self):
        arrays = [native(numbers((2, n, n), "float64", n)) for n in (3, 8, 33, 150, 160)] * 4

        def solve(a):
            return [plain(result).tobytes() for result in trueline.eigh(a, threads=2)]

        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(solve, arrays)) == list(map(solve, arrays))

    def test_the_gil_is_released(self):
        """With an endless interval, Python switches threads only where the GIL is given up."""
        if IS_TORCH:
            self.skipTest("PyTorch gives it up too")
        a = numbers((2000, 8, 8))
        gate = threading.Lock()
        gate.acquire()
        other = threading.Thread(target=gate.acquire)
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        other.start()
        gate.release()
        for _ in range(5000):
            trueline.eigh(a)
            if other not in threading.enumerate():
                return
        self.fail("no other thread ran")


if __name__ == "__main__":
    unittest.main()
