"""Finding FILE.py:NAME, and saying where the user's code failed."""

from __future__ import annotations

import ast
import difflib
import functools
import importlib
import os
import random
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from trueline_torch.protocol import BadInput, summary

OWN_FOLDER = os.path.dirname(__file__)


def explain(error: BaseException) -> str:
    """The exception, and the innermost line of the user's that it passed."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith((OWN_FOLDER, "<", os.path.dirname(os.__file__)))
        and "-packages" not in frame.filename
    ]
    if not frames:
        return summary(error)
    return f"{summary(error)} ({os.path.basename(frames[-1].filename)}, line {frames[-1].lineno})"


def seed_generators(seed: int) -> None:
    random.seed(seed)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed([seed >> 32, seed & 0xFFFFFFFF])
        # This is where default_rng() gets a seed when it is given none.
        sys.modules["numpy"].random.bit_generator.randbits = random.getrandbits
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)


def literal(text: Any) -> Any:
    """A KEY's value. YAML writes truth values in lower case."""
    if not isinstance(text, str):
        return text
    try:
        return ast.literal_eval(text.title() if text in ("true", "false") else text)
    except (ValueError, SyntaxError):
        return text


def split(function: str) -> tuple[str, str]:
    """The file and the name in it, which may be empty."""
    file, colon, name = function.rpartition(".py:")
    return (f"{file}.py", name) if colon else (function, "")


def set_constants(tree: ast.Module, constants: dict[str, Any], file: str) -> None:
    """Follows each assignment of these names by another, so that what derives from them changes."""
    body: list[ast.stmt] = []
    assigned: set[str] = set()
    for statement in tree.body:
        body.append(statement)
        if not isinstance(statement, (ast.Assign, ast.AnnAssign)):
            continue
        nodes = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
        names = {node.id for node in nodes if isinstance(node.ctx, ast.Store)}
        assigned |= names
        for name in sorted(names & set(constants)):
            body += ast.parse(f"{name} = {constants[name]!r}").body
    for name in sorted(set(constants) - assigned):
        known = ", ".join(sorted(assigned)) or "none"
        raise BadInput(f"{os.path.basename(file)} sets no '{name}'; its constants are {known}")
    tree.body = body


def import_from_package(path: Path) -> ModuleType:
    parts, folder = [] if path.stem == "__init__" else [path.stem], path.parent
    while (folder / "__init__.py").exists():
        parts.insert(0, folder.name)
        folder = folder.parent
    sys.path.insert(0, str(folder))
    return importlib.import_module(".".join(parts))


def run_file(path: Path, constants: dict[str, Any]) -> ModuleType:
    tree = ast.parse(path.read_bytes(), str(path))
    set_constants(tree, constants, str(path))
    name = path.stem
    while name in sys.modules:
        name += "_"
    module = ModuleType(name)
    module.__file__ = str(path)
    sys.modules[name] = module
    sys.path.insert(0, str(path.parent))
    exec(compile(tree, str(path), "exec", dont_inherit=True), module.__dict__)
    return module


@functools.lru_cache(maxsize=None)
def load_module(file: str, constants: str = "{}") -> ModuleType:
    """`constants` is the text of a dict, whose values replace those that the file sets."""
    path = Path(file)
    if not path.is_file():
        raise BadInput(f"there is no file {file}")
    try:
        if constants == "{}" and (path.parent / "__init__.py").exists():
            return import_from_package(path)
        return run_file(path, ast.literal_eval(constants))
    except BadInput:
        raise
    except (Exception, SystemExit) as error:
        cause = f"{sys.executable} cannot import {path.name}: {explain(error)}"
        if isinstance(error, ModuleNotFoundError):
            cause += "; install it there, or name another interpreter"
        raise BadInput(cause) from error


def find(file: str, name: str, constants: dict[str, Any] | None = None) -> Any:
    found: Any = load_module(os.path.abspath(file), repr(constants or {}))
    for part in name.split("."):
        if not hasattr(found, part):
            close = difflib.get_close_matches(part, dir(found), 1)
            hint = f"; did you mean '{close[0]}'?" if close else ""
            raise BadInput(f"{os.path.basename(file)} has no '{name}'{hint}")
        found = getattr(found, part)
    if not callable(found):
        raise BadInput(f"'{name}' in {os.path.basename(file)} is not a function")
    return found
