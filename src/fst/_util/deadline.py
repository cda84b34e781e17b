"""A search's time limit, where a criterion's slow loop can see it too."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_deadline: ContextVar[float] = ContextVar("deadline", default=math.inf)


class Stopped(Exception):
    """Unwinds a search that is out of time, or that its progress callback has stopped."""


@contextmanager
def time_limited(seconds: float) -> Iterator[None]:
    token = _deadline.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _deadline.reset(token)


def check_deadline() -> None:
    if time.monotonic() > _deadline.get():
        raise Stopped
