"""Becomes the command, leaving no trace of Python for the programs that it measures."""

import os
import signal
import sys

from ._command import COMMAND


def main() -> None:
    # Python ignores these signals, and may have added LC_CTYPE to the environment.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    with open("/proc/self/environ", "rb") as file:
        variables = [entry.partition(b"=") for entry in file.read().split(b"\0")]
    environment = {name: value for name, _, value in variables if name}
    os.execve(COMMAND, ["trueline", *sys.argv[1:]], environment)


if __name__ == "__main__":
    main()
