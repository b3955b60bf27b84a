from typing import TypeVar

from ._arrays import Library

_Array = TypeVar("_Array")

version: str

def run(
    operation: str,
    library: Library,
    inputs: tuple[_Array, ...],
    attrs: dict[str, object],
    threads: int,
    out: _Array | None = None,
    /,
) -> list[_Array]: ...
