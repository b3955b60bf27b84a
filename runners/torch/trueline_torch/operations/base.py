"""What an operation's module supplies."""

from __future__ import annotations

from typing import Any, Callable, Sequence, TypeVar

import torch

from ..arena import Slot
from ..protocol import Message, Skipped


def require(path: str, since: str) -> Any:
    """The PyTorch function at `path`, such as "linalg.eigh", or a skip that says why not."""
    found: Any = torch
    for name in path.split("."):
        found = getattr(found, name, None)
    if found is None:
        raise Skipped(f"PyTorch {torch.__version__} has no torch.{path}; it came with {since}")
    return found


class Operation:
    """One step of a case. A subclass's constructor sets `kernel` and `call`, or raises Skipped."""

    kernel: str
    device = torch.device("cpu")  # The worker's; set before a case's steps are made.
    compiled = False  # Whether `call` will run under torch.compile; set likewise.
    on_host = False  # It works on files, so its tensors are the host's.

    # Takes the inputs, then the in-place tensors. It alone is timed and compiled, so it holds what
    # a user of PyTorch would write and no more.
    call: Callable[..., Any]

    def __init__(self, attrs: Message, reads: Sequence[Slot], writes: Sequence[Slot]) -> None:
        self.attrs = attrs
        self.reads = reads
        self.writes = writes

    def outputs(self, result: Any) -> Sequence[torch.Tensor]:
        """The step's outputs, in order, from what `call` returned. It must not mend them."""
        raise NotImplementedError

    def start(self, tensors: Sequence[torch.Tensor]) -> None:
        """Untimed, when the tensors that `call` takes have new contents."""

    def finish(self, tensors: Sequence[torch.Tensor], calls: int) -> None:
        """Untimed, before they are read. `calls` were made since this or `start` last ran."""

    def is_refusal(self, error: RuntimeError) -> bool:
        """Whether the error is PyTorch's answer to these values, for the harness to judge."""
        return False

    def refused_outputs(self) -> Sequence[torch.Tensor]:
        """How the operation's outputs say what such an error says."""
        raise NotImplementedError


OPERATIONS: dict[str, type[Operation]] = {}

Subclass = TypeVar("Subclass", bound="type[Operation]")


def serves(name: str) -> Callable[[Subclass], Subclass]:
    """Makes the class the PyTorch side of the operation of that name."""

    def enter(operation: Subclass) -> Subclass:
        OPERATIONS[name] = operation
        return operation

    return enter
