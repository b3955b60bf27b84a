"""The request loop. It imports PyTorch only at hello, so that it can say when there is none."""

from __future__ import annotations

import json
import os
import socket
import sys
import traceback
import warnings
from typing import TYPE_CHECKING

from .protocol import VERSION, BadInput, Failed, Message, Skipped, summary

if TYPE_CHECKING:
    from .session import Session

# How PyTorch, from 1.x on, says that a build or a device has no kernel.
MISSING_KERNEL = (
    "not implemented for",
    "Could not run 'aten::",
    "requires compiling PyTorch with",
    "library not found in compilation",
    "fp64 is not supported",
)


def require_torch() -> None:
    remedy = "install it there, or name another interpreter in TRUELINE_PYTHON or `python:`"
    absent = Skipped(f"{sys.executable} has no PyTorch; {remedy}")
    warnings.filterwarnings("ignore", "Failed to initialize NumPy")  # Nothing here uses it.
    try:
        import torch
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "torch":
            raise absent from error
        raise Skipped(
            f"{sys.executable} cannot import PyTorch ({summary(error)}); {remedy}"
        ) from error
    if not hasattr(torch, "Tensor"):  # Any folder named torch imports as an empty package.
        raise absent


class Server:
    def __init__(self, arena_fd: int) -> None:
        self.arena_fd = arena_fd
        self.session: Session | None = None

    def hello(self, request: Message) -> Message:
        require_torch()
        from .session import Session

        self.session = Session(request, self.arena_fd)
        return {"protocol": VERSION, **self.session.describe()}

    def dispatch(self, request: Message) -> Message:
        if request["request"] == "hello":
            return self.hello(request)
        if self.session is None:
            raise Failed("the first request must be hello")
        return self.session.handle(request)

    def answer(self, request: Message) -> Message:
        try:
            return {"status": "ok", **self.dispatch(request)}
        except Skipped as error:
            return {"status": "skipped", "protocol": VERSION, "reason": str(error)}
        except BadInput as error:
            return {"status": "failed", "reason": str(error), "bad_input": True}
        except Failed as error:
            return {"status": "failed", "protocol": VERSION, "reason": str(error)}
        except Exception as error:  # Every request must get a reply.
            if isinstance(error, NotImplementedError) or any(
                words in str(error) for words in MISSING_KERNEL
            ):
                return {"status": "skipped", "reason": f"this PyTorch lacks it: {summary(error)}"}
            traceback.print_exc()
            return {"status": "failed", "reason": summary(error)}


def serve(kind: type[Server] = Server) -> None:
    try:
        channel_fd = int(os.environ["TRUELINE_CHANNEL_FD"])
        server = kind(int(os.environ["TRUELINE_ARENA_FD"]))
    except KeyError:
        sys.exit("This worker is started by Trueline: try `trueline run --backend torch`.")
    # A compiler's child that kept the channel open would hide this process's death.
    os.set_inheritable(channel_fd, False)
    with socket.socket(fileno=channel_fd) as channel, channel.makefile("rb") as requests:
        for line in requests:
            reply = server.answer(json.loads(line))
            sys.stdout.flush()
            channel.sendall(json.dumps(reply).encode() + b"\n")
