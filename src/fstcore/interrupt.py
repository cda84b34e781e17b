"""Ends the kernels of worker threads, which signals do not reach. `poll` calls `check`."""

from contextvars import ContextVar
from threading import Event

abandoned: ContextVar[Event | None] = ContextVar("abandoned", default=None)
"""In a worker thread, an event that is set once nobody waits for its result."""


def check() -> None:
    if (event := abandoned.get()) and event.is_set():
        raise KeyboardInterrupt
