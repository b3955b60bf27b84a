"""The python workload's worker: SECONDS REPLY OUTPUT SETUP FILE:FUNCTION [ARGUMENT...].

It samples for about SECONDS; with 0 it only calls the function once. It runs under the
user's interpreter, so it needs only the standard library of Python 3.8.
"""

from __future__ import annotations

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
from typing import Any, Callable, NamedTuple

SAMPLE_SECONDS = 2e-3
LONG_SECONDS = 0.5
FEWEST_SAMPLES = 3
MOST_SAMPLES = 1024
SERIAL_SHARE = 0.95


class Absent(Exception):
    """This side lacks the file or the function."""


class Sample(NamedTuple):
    seconds: float
    queued: float  # The part spent waiting for a CPU; NaN unless this thread did the work.


def execute(path: str, name: str) -> types.ModuleType:
    loader = importlib.machinery.SourceFileLoader(name, path)
    module = types.ModuleType(name)
    module.__file__ = path
    module.__spec__ = importlib.util.spec_from_loader(name, loader)
    sys.modules[name] = module
    # From the source: a cached copy is trusted by its size and its time in whole seconds.
    exec(loader.source_to_code(loader.get_data(path), path), vars(module))
    return module


def load_module(path: str) -> types.ModuleType:
    if not os.path.isfile(path):
        raise Absent(f"there is no file {path}")
    path = os.path.abspath(path)
    sys.path[:0] = [os.path.dirname(path), os.getcwd()]
    sys.argv = [path]
    name = os.path.splitext(os.path.basename(path))[0]
    return execute(path, f"{name}_" if name in sys.modules else name)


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


def read_queued() -> float:
    try:
        with open("/proc/thread-self/schedstat") as account:
            return int(account.read().split()[1]) * 1e-9
    except OSError:
        return math.nan  # The kernel keeps no account.


def time_calls(function: Callable[..., Any], arguments: tuple[Any, ...], calls: int) -> Sample:
    queued, own, whole = read_queued(), time.thread_time(), time.process_time()
    start = time.perf_counter()
    for _ in itertools.repeat(None, calls):
        function(*arguments)
    seconds = time.perf_counter() - start
    whole, own = time.process_time() - whole, time.thread_time() - own
    queued = read_queued() - queued
    if own < SERIAL_SHARE * whole:
        return Sample(seconds, math.nan)
    return Sample(seconds, min(queued, max(seconds - own, 0)))


def sample(
    function: Callable[..., Any], arguments: tuple[Any, ...], budget: float
) -> dict[str, Any]:
    calls = 1
    while (first := time_calls(function, arguments, calls)).seconds < SAMPLE_SECONDS / 2:
        calls = math.ceil(calls * min(SAMPLE_SECONDS / max(first.seconds, 1e-9), 16))
    samples, total = [first], first.seconds
    fewest = FEWEST_SAMPLES if first.seconds < LONG_SECONDS else 1
    while len(samples) < fewest or (total < budget and len(samples) < MOST_SAMPLES):
        samples.append(time_calls(function, arguments, calls))
        total += samples[-1].seconds
    queued = sum(each.queued for each in samples) / (calls * len(samples))
    reply = {"calls": calls, "seconds": [each.seconds / calls for each in samples]}
    return reply if math.isnan(queued) else {**reply, "queued": queued}


def load_helper(name: str) -> types.ModuleType:
    """Helpers are loaded late, so that timed processes hold no more than they need."""
    return execute(os.path.join(os.path.dirname(__file__), f"{name}.py"), f"trueline_{name}")


def measure(
    budget: float, output: str, setup: str, target: str, words: list[str]
) -> dict[str, Any]:
    path, _, name = target.rpartition(":")
    module = load_module(path)
    function, arguments = find_function(module, name), tuple(map(literal, words))
    if setup:
        made = find_function(module, setup)(*arguments)
        arguments = made if type(made) is tuple else () if made is None else (made,)
    if os.environ.get("TRUELINE_IN_F64"):
        arguments = load_helper("widening").widen_arguments(arguments)
        if not arguments:
            return {"status": "skipped", "reason": "no argument is narrower than f64"}
    start = time.perf_counter()
    value = function(*arguments)
    metrics = {"first_call_seconds": time.perf_counter() - start, "python": sys.version.split()[0]}
    if isinstance(value, (types.GeneratorType, types.CoroutineType, types.AsyncGeneratorType)):
        raise TypeError(f"calling {name} does not run it; time a function that consumes its result")
    if output:
        unjudged = load_helper("returned_value").save(value, arguments, output)
        metrics.update({"unjudged": unjudged} if unjudged else {})
    del value
    times = sample(function, arguments, budget) if budget else {}
    return {"status": "ok", "metrics": metrics, **times}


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
    budget, reply_path, output, setup, target, *words = sys.argv[1:]
    try:
        reply = measure(float(budget), output, setup, target, words)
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
