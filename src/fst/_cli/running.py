"""How a run ends: signals, one-line errors and the exit status."""

import gc
import io
import os
import signal
import sys
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NoReturn

from fst._util.messages import say

_GRACE = 2.0
"""Seconds in which further signals are ignored, so that the best subset so far gets written."""
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""Rows come and go by the thousand, and hold no cycles."""


def run(arguments: Sequence[str] | None) -> NoReturn:
    """Run a command, and end the process as it ended."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # The caller has closed it.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    status = _status(arguments)
    if status == 128 + signal.SIGINT and os.name == "posix":
        with suppress(OSError):
            sys.stdout.flush()
        # A shell ends its loop only if the process dies of the signal.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
    sys.exit(status)


def _status(arguments: Sequence[str] | None) -> int:
    with _signals() as received, warnings.catch_warnings():
        try:
            # This import is slow, so it comes only once Ctrl-C is handled.
            from fst._cli.commands import invoke

            return invoke(arguments)
        except (Exception, KeyboardInterrupt) as error:
            if received:  # Libraries may turn an interrupt into errors of their own.
                say(f"Stopped by {received[0].name}.")
                if isinstance(error, OSError):
                    say(f"Error: {_cause(error)}")
                return 128 + received[0]
            cause = _cause(error)
            if cause is None:
                raise
            say(f"Error: {cause}")
            return getattr(error, "exit_code", 1)


def _cause(error: BaseException) -> str | None:
    """What to tell the user, or None for a fault of ours, which keeps its traceback."""
    if hasattr(error, "format_message"):  # It is one of click's.
        return " ".join(error.format_message().split())
    if isinstance(error, MemoryError):
        return "out of memory; shorter --terms, such as dna:12 or chars:1-4, give fewer features"
    if isinstance(error, RuntimeError) and "start new thread" in str(error):
        return "no memory or process is left for another thread; try --threads 1"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) if isinstance(error, ValueError | OSError | ImportError) else None


@contextmanager
def _signals() -> Iterator[list[signal.Signals]]:
    """Make SIGTERM act as Ctrl-C does. The list collects the signals that took effect."""
    received: list[signal.Signals] = []
    deaf_until = 0.0

    def interrupt(number: int, _frame: object) -> None:
        nonlocal deaf_until
        if time.monotonic() >= deaf_until:
            deaf_until = time.monotonic() + _GRACE
            received.append(signal.Signals(number))
            raise KeyboardInterrupt

    earlier = {s: signal.signal(s, interrupt) for s in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield received
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
