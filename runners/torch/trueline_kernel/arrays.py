"""NumPy's arrays and PyTorch's tensors alike. The user's code is the first to import either."""

from __future__ import annotations

import importlib
import math
import mmap
import sys
from dataclasses import dataclass, replace
from typing import Any

from trueline_torch.protocol import DTYPES, BadInput, Message

OUR_DTYPES = {theirs: ours for ours, theirs in DTYPES.items()}
FLOATS = ("f16", "bf16", "f32", "f64", "c64", "c128")

# The layouts that the harness asks for.
AS_GIVEN, COLUMN_MAJOR, WITH_GAPS = range(3)


def is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def is_array(value: Any) -> bool:
    is_ndarray = "numpy" in sys.modules and isinstance(value, sys.modules["numpy"].ndarray)
    return is_ndarray or is_tensor(value)


def is_plain(array: Any) -> bool:
    """A subclass could put its work off until it is read."""
    if is_tensor(array):
        return type(array) in (sys.modules["torch"].Tensor, sys.modules["torch"].nn.Parameter)
    return is_array(array) and type(array) is sys.modules["numpy"].ndarray


def from_number(value: Any) -> Any:
    """Makes an array of a number. Anything else stays, since converting it could run its code."""
    numpy = sys.modules.get("numpy")
    if numpy and type(value) in (bool, int, float, complex, *numpy.sctypeDict.values()):
        return numpy.asarray(value)
    return value


def dtype_of(array: Any) -> str:
    name = str(array.dtype).replace("torch.", "")
    return OUR_DTYPES.get(name, name)


def bytes_of(array: Any) -> int:
    return int(array.numel() * array.element_size() if is_tensor(array) else array.nbytes)


def copy(target: Any, source: Any) -> None:
    if is_tensor(target):
        # A kernel can replace the methods of a tensor or of its class, but these are PyTorch's own.
        native = sys.modules["torch"].Tensor.__base__
        native.copy_(native.detach(target), native.detach(source))
    else:
        target[...] = source


def clone(array: Any) -> Any:
    return array.detach().clone() if is_tensor(array) else array.copy()


def as_complex(array: Any) -> Any:
    """The values in a dtype that holds those of any other."""
    if is_tensor(array):
        return array.detach().cpu().to(sys.modules["torch"].complex128)
    return array.astype("complex128")


def share_memory(a: Any, b: Any) -> bool:
    if is_tensor(a) and is_tensor(b):
        return bool(a.untyped_storage().data_ptr() == b.untyped_storage().data_ptr())
    return not (is_tensor(a) or is_tensor(b)) and sys.modules["numpy"].may_share_memory(a, b)


def dense_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(shape[dim + 1 :]) for dim in range(len(shape)))


@dataclass(frozen=True)
class Form:
    """All that is known of an array but its values."""

    name: str
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # In elements.
    device: str  # It is empty for NumPy.
    requires_grad: bool = False

    @staticmethod
    def of(name: str, array: Any) -> Form:
        dtype, shape = dtype_of(array), tuple(array.shape)
        if dtype not in DTYPES:
            raise BadInput(f"'{name}' has the dtype {array.dtype}, which cannot be judged")
        if is_tensor(array):
            return Form(name, dtype, shape, array.stride(), str(array.device), array.requires_grad)
        return Form(name, dtype, shape, tuple(s // array.itemsize for s in array.strides), "")

    def widened(self) -> Form:
        if self.dtype not in FLOATS:
            return self
        return replace(self, dtype="c128" if self.dtype[0] == "c" else "f64")

    def laid_out(self, layout: int) -> Form:
        if layout == AS_GIVEN or 0 in self.strides:
            return self
        if layout == COLUMN_MAJOR:
            return replace(self, strides=dense_strides(self.shape[::-1])[::-1])
        return replace(self, strides=tuple(2 * stride for stride in dense_strides(self.shape)))

    def distinct(self, array: Any) -> Any:
        """The array without the repeats of a dimension that is broadcast."""
        if 0 not in self.strides:
            return array
        return array[tuple(slice(None if stride else 1) for stride in self.strides)]

    def describe(self, role: str) -> Message:
        """As the harness holds it: row-major, and an input without repeats."""
        shape = self.shape
        if role == "input":
            shape = tuple(n if stride else min(n, 1) for n, stride in zip(shape, self.strides))
        return {
            "name": self.name,
            "role": role,
            "dtype": self.dtype,
            "shape": shape,
            "strides": dense_strides(tuple(max(n, 1) for n in shape)),
        }

    def allocate(self) -> Any:
        steps = [max(n - 1, 0) * stride for n, stride in zip(self.shape, self.strides)]
        span = 1 + sum(map(abs, steps))
        if self.device:
            torch = importlib.import_module("torch")
            memory = torch.zeros(span, dtype=getattr(torch, DTYPES[self.dtype]), device=self.device)
            tensor = memory.as_strided(self.shape, self.strides).detach()
            return tensor.requires_grad_(self.requires_grad)
        numpy = importlib.import_module("numpy")
        memory = numpy.zeros(span, numpy_dtype(self.dtype))
        offset = -sum(step for step in steps if step < 0) * memory.itemsize
        strides = [stride * memory.itemsize for stride in self.strides]
        return numpy.ndarray(self.shape, memory.dtype, memory, offset, strides)


def numpy_dtype(dtype: str) -> Any:
    is_extra = dtype == "bf16" or dtype.startswith("f8")
    return DTYPES[dtype] if not is_extra else getattr(__import__("ml_dtypes"), DTYPES[dtype])


class Arena:
    """The harness's tensors, which are row-major."""

    def __init__(self, fd: int, load: Message) -> None:
        self.memory = mmap.mmap(fd, load["arena_bytes"])
        self.tensors = {tensor["name"]: tensor for tensor in load["tensors"]}

    def view(self, name: str, like: Any) -> Any:
        """The tensor's memory, as an array of the library that `like` belongs to."""
        spec = self.tensors[name]
        shape, offset = spec["shape"], spec["offset"]
        if not is_tensor(like):
            ndarray = sys.modules["numpy"].ndarray
            return ndarray(shape, numpy_dtype(spec["dtype"]), self.memory, offset)
        torch = sys.modules["torch"]
        dtype, count = getattr(torch, DTYPES[spec["dtype"]]), math.prod(shape)
        if count == 0:
            return torch.empty(shape, dtype=dtype)
        return torch.frombuffer(self.memory, dtype=dtype, count=count, offset=offset).view(shape)

    def read(self, name: str, array: Any) -> None:
        copy(array, self.view(name, array))

    def write(self, name: str, array: Any) -> None:
        copy(self.view(name, array), array)

    def read_byte(self, name: str) -> int:
        return int(self.memory[self.tensors[name]["offset"]])

    def clear_first_byte(self, name: str) -> None:
        if math.prod(self.tensors[name]["shape"]):
            self.memory[self.tensors[name]["offset"]] = 0

    def write_text(self, name: str, text: str) -> None:
        spec = self.tensors[name]
        offset, size = spec["offset"], spec["shape"][0]
        encoded = text.encode(errors="replace")[: size - 1]
        self.memory[offset : offset + size] = encoded.ljust(size, b"\0")
