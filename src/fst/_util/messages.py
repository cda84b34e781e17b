"""The one channel by which fst tells its user of a choice or a doubt.

A note goes to whoever is listening: a result that keeps it, a caller's `notify`, or the command
line. With no listener it goes to the logger "fst". A warning is for a note that must not be missed.
"""

import logging
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from fst._util.wording import printable

Notify = Callable[[str], object]

_listener: ContextVar[Callable[[str, str], object] | None] = ContextVar("listener", default=None)


def note(sentence: str, kind: str | None = None) -> None:
    """Of the notes of one `kind`, `Notes` keeps only the first."""
    if listener := _listener.get():
        listener(sentence, kind or sentence)
    else:
        logging.getLogger("fst").info("%s", sentence)


@contextmanager
def listening(listener: Callable[[str, str], object]) -> Iterator[None]:
    """Give the notes of the block, and their kinds, to this function alone."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


class Notes:
    """Collects the notes of one job, each once."""

    def __init__(self) -> None:
        self._kinds: set[str] = set()
        self._waiting: list[str] = []

    def __call__(self, sentence: str, kind: str) -> None:
        if kind not in self._kinds:
            self._kinds.add(kind)
            self._waiting.append(sentence)

    def take(self) -> tuple[str, ...]:
        """Those that have come since the last call."""
        waiting, self._waiting = self._waiting, []
        return tuple(waiting)


@contextmanager
def noting(notify: Notify | None = None) -> Iterator[list[str]]:
    """Collect the notes of a job. Once it has succeeded they fill the list, and are passed on."""
    told: list[str] = []
    with listening(notes := Notes()):
        yield told
    told += notes.take()
    for sentence in told:
        (notify or note)(sentence)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """A warning that points at the caller's line, however deep in fst it arises."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "fst":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def say(line: str) -> None:
    """Write one line to standard error. A log that takes no more must not cost the result."""
    with suppress(OSError):
        print(printable(line), file=sys.stderr, flush=True)
