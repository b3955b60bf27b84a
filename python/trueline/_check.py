"""`trueline check` as a function."""

from __future__ import annotations

import ast
import json
import os
import re
import sys
import tempfile
from contextlib import suppress
from functools import reduce
from typing import Any, Callable, Union

from ._command import GOOD, call, complaint, results

Function = Union[Callable[..., object], str, "os.PathLike[str]"]

INSIDE = "TRUELINE_INSIDE_CHECK"  # Set for the processes that import the user's files again.


class CheckError(AssertionError):
    """A kernel is wrong, or could not be checked. `results` has the rows that `check` returns."""

    def __init__(self, message: str, results: list[dict[str, Any]] | None = None) -> None:
        super().__init__(message)
        self.results = results or []


def name_in(module: object, function: object) -> str | None:
    """Returns a name under which the module holds this very object, and not what it wraps."""
    for name in [getattr(function, "__qualname__", ""), *vars(module)]:
        with suppress(AttributeError):
            if reduce(getattr, name.split("."), module) is function:
                return name
    return None


def locate(function: Function) -> str:
    """Returns FILE.py:NAME, by which another process finds the function."""
    if not callable(function):
        return os.fspath(function)
    module = sys.modules.get(getattr(function, "__module__", ""))
    file = getattr(module, "__file__", None) or ""
    name = name_in(module, function) if file.endswith(".py") else None
    if name is None:
        raise ValueError(
            f"another process cannot import {function!r}; "
            "define it at the top level of a Python file, or pass 'FILE.py:NAME'"
        )
    return f"{os.path.relpath(file)}:{name}"


def is_literal(text: str) -> bool:
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text in ("true", "false")
    return True


def write_value(key: str, value: object) -> str:
    """Returns what the command reads back as this value. Plain text such as 5m stays bare."""
    if not is_literal(repr(value)):
        raise TypeError(f"{key}={value!r} is no Python literal; pass a number, a tuple or a name")
    is_bare = (
        isinstance(value, str)
        and re.fullmatch(r"\w[\w .*/+()-]*(?<! )", value)
        and value.count("(") == value.count(")")
        and not is_literal(value)
    )
    return str(value) if is_bare else repr(value)


def write_argument(key: str, given: object) -> str:
    values = given if isinstance(given, (list, range)) else [given]
    return f"{key}=" + ",".join(write_value(key, value) for value in values)


def describe_failures(document: dict[str, Any]) -> list[str]:
    bad = [result for result in document["results"] if result["status"] != "ok"]
    lines = ["{backend}: {status} on {case}: {reason}".format(**result) for result in bad]
    return lines + ["To replay {backend}: {command}".format(**each) for each in document["faults"]]


def check(
    kernel: Function,
    /,
    *more_kernels: Function,
    reference: Function,
    inputs: Function | None = None,
    compile: bool = False,
    backward: bool = False,
    hard: str | None = None,
    vary: str | None = None,
    untimed: bool = False,
    seed: int | None = None,
    rounds: int | None = None,
    threads: int | None = None,
    label: str | None = None,
    out: str | os.PathLike[str] | None = None,
    db: str | os.PathLike[str] | None = None,
    **arguments: object,
) -> list[dict[str, Any]]:
    """Checks and times kernels against a reference, and returns rows as `results` does.

    It raises CheckError if a kernel is wrong or fails. Each function is imported again from its
    file, by this interpreter in another process. The options are the flags of `trueline check`.
    Other keywords go to `inputs`, and a list gives a case for each of its values. The run is kept
    only if `db` names a store.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line.
    if INSIDE in os.environ:
        raise RuntimeError(
            "check runs as this file is imported; put it under __name__ == '__main__'"
        )
    switches = {"compile": compile, "backward": backward, "untimed": untimed, "json": True}
    operands = [locate(each) for each in (kernel, *more_kernels)]
    operands += [write_argument(key, given) for key, given in arguments.items()]
    folders = os.pathsep.join(map(os.path.abspath, sys.path))
    with tempfile.TemporaryDirectory(prefix="trueline-") as scratch:
        store = os.path.join(scratch, "check.db") if db is None else db
        flags = {
            "reference": locate(reference),
            "inputs": None if inputs is None else locate(inputs),
            "python": sys.executable,
            "hard": hard,
            "vary": vary,
            "seed": seed,
            "rounds": rounds,
            "threads": threads,
            "label": label,
            "out": out,
            "db": store,
        }
        words = [f"--{name}={value}" for name, value in flags.items() if value is not None]
        words += [f"--{name}" for name, is_on in switches.items() if is_on]
        environment = {**os.environ, INSIDE: "1", "PYTHONPATH": folders}
        finished = call(["check", *words, "--", *operands], environment)
        if not finished.stdout:
            raise CheckError(complaint(finished))
        document = json.loads(finished.stdout)
        rows = results(store, document["uuid"])
    if finished.returncode != GOOD:
        raise CheckError("\n".join(describe_failures(document)) or complaint(finished), rows)
    return rows
