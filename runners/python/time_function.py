"""The python workload's worker: MODE REPLY OUTPUT SETUP FILE:FUNCTION [ARGUMENT...].

It runs under the user's interpreter, so it needs only the standard library of Python 3.8.
"""

from __future__ import annotations

import array
import ast
import importlib.machinery
import importlib.util
import itertools
import json
import math
import os
import sys
import time
import types
from typing import Any, Callable, Iterator, NamedTuple

SAMPLE_SECONDS = 2e-3
BUDGET_SECONDS = 0.04
LONG_SECONDS = 0.5
FEWEST_SAMPLES = 3
EPSILON_OF_WIDTH = {2: 2.0**-10, 4: 2.0**-23}


class Absent(Exception):
    """This side lacks the file or the function."""


class Part(NamedTuple):
    name: str
    form: str
    data: bytes
    epsilon: float = 0  # Above zero if the data are doubles that rounding may move.


def load_module(path: str) -> types.ModuleType:
    if not os.path.isfile(path):
        raise Absent(f"there is no file {path}")
    path = os.path.abspath(path)
    sys.path[:0] = [os.path.dirname(path), os.getcwd()]
    sys.argv = [path]
    name = os.path.splitext(os.path.basename(path))[0]
    loader = importlib.machinery.SourceFileLoader(f"{name}_" if name in sys.modules else name, path)
    module = types.ModuleType(loader.name)
    module.__file__ = path
    module.__spec__ = importlib.util.spec_from_loader(loader.name, loader)
    sys.modules[loader.name] = module
    # From the source: a cached copy is trusted by its size and its time in whole seconds.
    exec(loader.source_to_code(loader.get_data(path), path), vars(module))
    return module


def find_function(module: types.ModuleType, name: str) -> Any:
    found: Any = module
    for attribute in name.split("."):
        if not hasattr(found, attribute):
            raise Absent(f"{os.path.basename(module.__file__ or '')} has no function '{name}'")
        found = getattr(found, attribute)
    return found


def literal(word: str) -> Any:
    try:
        return ast.literal_eval(word.title() if word in ("true", "false") else word)
    except (SyntaxError, ValueError):
        return word


def array_parts(name: str, value: Any, epsilon: float = 0) -> Iterator[Part]:
    shape = list(value.shape)
    if value.dtype.kind in "fc":
        epsilon = epsilon or EPSILON_OF_WIDTH.get(value.real.itemsize, sys.float_info.epsilon)
        kind, wide = ("complex", "=c16") if value.dtype.kind == "c" else ("real", "=f8")
        yield Part(name, f"{kind}{shape}", value.astype(wide).tobytes(), epsilon)
    elif value.dtype.kind in "biu" and shape:
        yield Part(name, f"integer{shape}", value.astype("=i8").tobytes())
    elif value.dtype.name == "bfloat16":
        yield from array_parts(name, value.astype("f4"), 2.0**-7)
    else:
        yield from parts(name, value.tolist())


def tensor_parts(name: str, value: Any, torch: Any) -> Iterator[Part]:
    """Does without NumPy, which PyTorch does not require."""
    value, shape = value.detach().cpu().to_dense(), list(value.shape)
    if value.is_complex():
        kind, numbers = "complex", torch.view_as_real(value.resolve_conj())
    else:
        kind, numbers = "real" if value.is_floating_point() else "integer", value
    exact = kind == "integer"
    data = array.array("q" if exact else "d", bytes(8 * numbers.numel()))
    if data:
        wide = torch.frombuffer(data, dtype=torch.int64 if exact else torch.float64)
        wide.copy_(numbers.reshape(-1))
    yield Part(name, f"{kind}{shape}", data.tobytes(), 0 if exact else torch.finfo(value.dtype).eps)


def sequence_parts(name: str, items: Any) -> Iterator[Part]:
    kinds = set(map(type, items))
    if float in kinds and kinds <= {int, float}:
        data = array.array("d", items).tobytes()
        yield Part(name, f"real[{len(items)}]", data, sys.float_info.epsilon)
    elif kinds == {int} and min(items) >= -(2**63) and max(items) < 2**63:
        yield Part(name, f"integer[{len(items)}]", array.array("q", items).tobytes())
    else:
        yield Part(name, f"a sequence of {len(items)}", b"")
        for index, item in enumerate(items):
            yield from parts(f"{name}[{index}]", item)


def parts(name: str, value: Any) -> Iterator[Part]:
    torch, numpy = sys.modules.get("torch"), sys.modules.get("numpy")
    if torch and isinstance(value, torch.Tensor):
        yield from tensor_parts(name, value, torch)
    elif numpy and hasattr(value, "__array__") and not isinstance(value, (type, str, bytes)):
        on_host = value.get() if hasattr(value, "__cuda_array_interface__") else value
        yield from array_parts(name, numpy.asarray(on_host))
    elif isinstance(value, (float, complex)):
        real = isinstance(value, float)
        data = array.array("d", [value.real] if real else [value.real, value.imag]).tobytes()
        yield Part(name, "real[]" if real else "complex[]", data, sys.float_info.epsilon)
    elif isinstance(value, int):
        yield Part(name, "an integer", hex(value).encode())
    elif isinstance(value, str):
        yield Part(name, "text", value.encode(errors="surrogatepass"))
    elif isinstance(value, (bytes, bytearray, memoryview)):
        yield Part(name, "bytes", bytes(value))
    elif isinstance(value, (list, tuple, array.array)):
        yield from sequence_parts(name, value)
    elif isinstance(value, (set, frozenset)):
        yield from sequence_parts(name, sorted(value, key=repr))
    elif isinstance(value, dict):
        for key in sorted(value, key=repr):
            yield from parts(f"{name}[{key!r}]", value[key])
    elif hasattr(type(value), "__dataclass_fields__"):
        for field in value.__dataclass_fields__:
            yield from parts(f"{name}.{field}", getattr(value, field, None))
    else:
        yield Part(name, "None" if value is None else "an object", b"")


def save(value: Any, path: str) -> None:
    with open(path, "wb") as out:
        for part in parts("result", value):
            header: dict[str, Any] = {"name": part.name, "form": part.form, "bytes": len(part.data)}
            if part.epsilon:
                header["tolerance"] = math.sqrt(part.epsilon)
            out.write(json.dumps(header).encode() + b"\n")
            out.write(part.data)


def time_calls(function: Callable[..., Any], arguments: tuple[Any, ...], calls: int) -> float:
    start = time.perf_counter()
    for _ in itertools.repeat(None, calls):
        function(*arguments)
    return time.perf_counter() - start


def sample(function: Callable[..., Any], arguments: tuple[Any, ...]) -> dict[str, Any]:
    calls = 1
    while (seconds := time_calls(function, arguments, calls)) < SAMPLE_SECONDS / 2:
        calls = math.ceil(calls * min(SAMPLE_SECONDS / max(seconds, 1e-9), 16))
    totals = [seconds]
    while seconds < LONG_SECONDS and (len(totals) < FEWEST_SAMPLES or sum(totals) < BUDGET_SECONDS):
        totals.append(time_calls(function, arguments, calls))
    return {"calls": calls, "seconds": [total / calls for total in totals]}


def measure(timed: bool, output: str, setup: str, target: str, words: list[str]) -> dict[str, Any]:
    path, _, name = target.rpartition(":")
    module = load_module(path)
    function, arguments = find_function(module, name), tuple(map(literal, words))
    if setup:
        made = find_function(module, setup)(*arguments)
        arguments = made if type(made) is tuple else () if made is None else (made,)
    start = time.perf_counter()
    value = function(*arguments)
    metrics = {"first_call_seconds": time.perf_counter() - start, "python": sys.version.split()[0]}
    if isinstance(value, (types.GeneratorType, types.CoroutineType, types.AsyncGeneratorType)):
        raise TypeError(f"calling {name} does not run it; time a function that consumes its result")
    if output:
        save(value, output)
    del value
    return {"status": "ok", "metrics": metrics, **(sample(function, arguments) if timed else {})}


def describe(error: BaseException) -> str:
    """Names the innermost place outside this file."""
    place, trace = "", error.__traceback__
    while trace:
        file = trace.tb_frame.f_code.co_filename
        if file != __file__ and not file.startswith("<"):
            place = f"{os.path.basename(file)}:{trace.tb_lineno}: "
        trace = trace.tb_next
    return f"{place}{type(error).__name__}: {error}"


def main() -> None:
    mode, reply_path, output, setup, target, *words = sys.argv[1:]
    try:
        reply = measure(mode == "time", output, setup, target, words)
    except Absent as error:
        reply = {"status": "absent", "reason": str(error)}
    except BaseException as error:
        if isinstance(error, getattr(sys.modules.get("unittest"), "SkipTest", ())):
            reply = {"status": "skipped", "reason": str(error)}
        else:
            reply = {"status": "failed", "reason": describe(error)}
    with open(reply_path, "w") as out:
        json.dump(reply, out)


if __name__ == "__main__":
    main()
