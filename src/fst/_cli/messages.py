"""Standard error: notes, and progress as a bar on a terminal or as a few lines in a log."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import click

from fst._util.messages import note, say

Update = Callable[[str, float | None], None]
"""Takes the state of the work in words, and the share of it that is done, if that is known."""

_SECONDS_TO_FIRST_LINE = 1.0
_MOST_SECONDS_BETWEEN_LINES = 600.0


def show(line: str, _kind: str = "") -> None:
    """Write a note, unless the run is quiet."""
    if not _is_quiet():
        say(line)


def notes(lines: Iterable[str]) -> None:
    """Pass on the notes that a result holds."""
    for line in lines:
        note(line)


@contextmanager
def progress(task: str, *, bar: bool = True) -> Iterator[Update]:
    """Show how the work in the block is going."""
    if _is_quiet() or not (bar and sys.stderr.isatty()):
        yield _logger(task)
        return
    from rich import console
    from rich import progress as rich

    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(bar_width=24),
        rich.TimeElapsedColumn(),
        rich.TextColumn("{task.fields[state]}", markup=False),
    )
    terminal = console.Console(stderr=True)
    with rich.Progress(*columns, console=terminal, transient=True, redirect_stdout=False) as bars:
        row = bars.add_task(task, total=None, state="")

        def update(state: str, share: float | None) -> None:
            # rich stops the clock at the total, but a search may go on at its final size.
            bars.update(row, state=state, completed=share, total=None if share is None else 1.001)

        yield update


def _logger(task: str) -> Update:
    """An `Update` that notes the state after 1, 4, 16... seconds, and later every ten minutes."""
    start = time.monotonic()
    due = _SECONDS_TO_FIRST_LINE

    def update(state: str, _share: float | None) -> None:
        nonlocal due
        seconds = time.monotonic() - start
        if seconds >= due:
            due = min(4 * seconds, seconds + _MOST_SECONDS_BETWEEN_LINES)
            note(f"{task}: {state} ({seconds:.0f} s)")

    return update


def _is_quiet() -> bool:
    context = click.get_current_context(silent=True)
    return bool(context and context.meta.get("quiet"))
