"""What the rest of the worker needs to know of the protocol."""

from typing import Any, Dict

VERSION = 1

Message = Dict[str, Any]


class Skipped(Exception):
    """This PyTorch or device cannot do what was asked. The text is the reason."""


class Failed(Exception):
    """Something went wrong, and the text says all that a user needs."""


class BadInput(Failed):
    """The case's own file or values are at fault."""


def summary(error: BaseException) -> str:
    """One line; PyTorch's messages often go on with pages of advice."""
    paragraph = str(error).strip().split("\n\n")[0]
    return f"{type(error).__name__}: {' '.join(paragraph.split())}"[:400]
