"""What only the reference's process does: it describes a case and makes its inputs."""

from __future__ import annotations

import contextlib
import importlib
import math
import random
import sys
from dataclasses import replace
from typing import Any, Iterator

from trueline_torch.protocol import BadInput

from .arrays import (
    FLOATS,
    Form,
    as_complex,
    bytes_of,
    clone,
    copy,
    dense_strides,
    dtype_of,
    is_array,
    share_memory,
)
from .calls import GRADIENT, Backward, is_differentiable, map_leaves, name_outputs
from .loading import explain
from .problem import Problem

DESCRIBING_SEED = 0
PROBES = 3

# The share of the largest result by which two calls may differ, as atomic sums do.
USUAL_SCATTER = 1e-3
NARROW_SCATTER = {"f16": 0.05, "bf16": 0.05}


@contextlib.contextmanager
def in_double() -> Iterator[None]:
    """A reference that casts to f32 for accuracy, or holds narrow constants, computes in f64."""
    if "torch" not in sys.modules:
        yield
        return
    torch = sys.modules["torch"]

    def widen_dtype(_: str, value: Any) -> Any:
        return torch.float64 if value is torch.float32 else value

    def widen_tensor(_: str, value: Any) -> Any:
        return value.double() if torch.is_tensor(value) and value.is_floating_point() else value

    def intercept(_: Any, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is torch.Tensor.float:
            function = torch.Tensor.double
        if function is not torch.Tensor.view:
            args, kwargs = map_leaves(widen_dtype, (args, kwargs or {}))
        try:
            return function(*args, **(kwargs or {}))
        except RuntimeError:  # Products refuse operands of different dtypes.
            args, kwargs = map_leaves(widen_tensor, (args, kwargs or {}))
            return function(*args, **kwargs)

    mode = type("InDouble", (torch.overrides.TorchFunctionMode,), {"__torch_function__": intercept})
    usual = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        with mode():
            yield
    finally:
        torch.set_default_dtype(usual)


def are_equal(a: dict[str, Any], b: dict[str, Any]) -> bool:
    return all(a[name].shape == b[name].shape and (a[name] == b[name]).all() for name in a)


def differ_beyond_rounding(first: Any, second: Any) -> bool:
    if first.shape != second.shape:
        return True
    if (first == second).all():
        return False
    scatter = NARROW_SCATTER.get(dtype_of(first), USUAL_SCATTER)
    first, second = as_complex(first), as_complex(second)
    gaps = abs(first - second)
    finite = gaps < math.inf
    return bool(finite.any() and gaps[finite].max() > scatter * abs(first[finite]).max())


def require_repeatable(forward: Any, outputs: dict[str, Any]) -> None:
    """A random result would count as the reference's error, and so let any kernel pass."""
    first = {name: clone(output) for name, output in outputs.items()}
    for name, second in name_outputs(forward()).items():
        if differ_beyond_rounding(first[name], second):
            raise BadInput(
                f"the reference's '{name}' changes from call to call, so it cannot say what is "
                "right; it must not draw random numbers or change its arguments, so pass a mask "
                "as an input, or call self.eval() in a model with dropout"
            )


class Description:
    """What all seeds of a case share. It comes from calling the reference."""

    def __init__(self, problem: Problem, flops: str) -> None:
        self.problem = problem
        self.call, values = problem.make_inputs(DESCRIBING_SEED)
        self.without_gradients = self.call.to_text()
        arrays = {form.name: form.allocate() for form in self.call.inputs}
        for form in self.call.inputs:
            copy(form.distinct(arrays[form.name]), values[form.name])
        try:
            outputs, traffic = self.try_reference(arrays)
        except BadInput:
            raise
        except Exception as error:
            raise BadInput(f"the reference raises {explain(error)}") from error
        inputs = self.call.inputs + self.call.output_gradients
        self.reply = {
            "call": self.call.to_text(),
            "tensors": [form.describe("input") for form in inputs]
            + [Form.of(name, array).describe("output") for name, array in outputs.items()],
            "bytes": traffic,
            "flops": self.count_flops(flops),
        }

    def try_reference(self, arrays: dict[str, Any]) -> tuple[dict[str, Any], int]:
        model = self.call.instantiate(self.problem.reference)
        forward = self.call.bind(model, arrays)
        outputs = name_outputs(forward())
        if not outputs:
            raise BadInput("the reference returns nothing; it must return its results")
        for name, output in outputs.items():
            if not is_array(output):
                raise BadInput(f"the reference's '{name}' is a {type(output).__name__}, no array")
        require_repeatable(forward, outputs)
        traffic = self.least_traffic(forward, arrays, outputs)
        if not self.problem.backward:
            return outputs, traffic
        for name, output in outputs.items():
            if is_differentiable(output) and output.requires_grad:
                form = Form.of(GRADIENT + name, output.detach())
                self.call.output_gradients.append(replace(form, strides=dense_strides(form.shape)))
                arrays[form.name] = output.detach().clone()
        if not self.call.output_gradients:
            raise BadInput("no output has a gradient; backward needs PyTorch tensors of floats")
        return Backward(forward, model, arrays)(), traffic

    def least_traffic(self, forward: Any, arrays: dict[str, Any], outputs: dict[str, Any]) -> int:
        """A time is held against this, so it leaves out views, and tables that are read in part."""
        if any(share_memory(x, y) for x in arrays.values() for y in outputs.values()):
            return 0
        expected = {name: clone(output) for name, output in outputs.items()}
        written = sum(map(bytes_of, outputs.values()))
        total = written
        for form in self.call.inputs:
            array = form.distinct(arrays[form.name])
            is_read = bytes_of(array) <= written or (
                form.dtype in FLOATS and self.is_read_whole(array, forward, expected)
            )
            total += bytes_of(array) if is_read else 0
        return total

    @staticmethod
    def is_read_whole(array: Any, forward: Any, expected: dict[str, Any]) -> bool:
        """Tells whether a NaN shows in the outputs, at each of a few places."""
        places, original = random.Random(DESCRIBING_SEED), clone(array)
        for _ in range(PROBES):
            spoilt = clone(original)
            spoilt[tuple(places.randrange(size) for size in array.shape)] = math.nan
            copy(array, spoilt)
            try:
                is_noticed = not are_equal(expected, name_outputs(forward()))
            except Exception:
                is_noticed = True
            copy(array, original)
            if not is_noticed:
                return False
        return True

    def count_flops(self, expression: str) -> float:
        try:
            return float(eval(expression, {}, self.problem.arguments))
        except Exception as error:
            raise BadInput(f"flops cannot be '{expression}': {explain(error)}") from error

    def make_inputs(self, seed: int) -> dict[str, Any]:
        call, arrays = self.problem.make_inputs(seed)
        if call.to_text() != self.without_gradients:
            raise BadInput(
                "the inputs' shapes, or the arguments that are no arrays, change from call to "
                "call; only the arrays' values may be random"
            )
        for form in self.call.output_gradients:
            arrays[form.name] = importlib.import_module("torch").randn_like(form.allocate())
        return arrays
