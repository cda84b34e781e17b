"""What fst tells its user: notes and warnings, and how options and users' text are written in them.

A note goes to whoever is listening: a result that keeps it, a caller's `notify`, or the command
line. With no listener it goes to the logger "fst". A warning is for a note that must not be missed.
"""

import logging
import re
import sys
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import islice

Notify = Callable[[str], object]

_listener: ContextVar[Callable[[str, str], object] | None] = ContextVar("listener", default=None)


def note(sentence: str, kind: str | None = None) -> None:
    """Tell the listener something. Of the notes of one `kind`, `Notes` keeps only the first."""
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
        """The notes that have come since the last call."""
        waiting, self._waiting = self._waiting, []
        return tuple(waiting)


@contextmanager
def noting(notify: Notify | None = None) -> Iterator[list[str]]:
    """Collect the notes of a job. Once it has succeeded they fill the list, and are passed on."""
    told: list[str] = []
    notes = Notes()
    with listening(notes):
        yield told
    told += notes.take()
    for sentence in told:
        (notify or note)(sentence)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """A warning that points at the caller's line, however deep in fst it arises."""
    frame = sys._getframe()
    level = 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "fst":
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)


def say(line: str) -> None:
    """Write one line to standard error. A log that takes no more must not cost the result."""
    with suppress(OSError):
        print(printable(line), file=sys.stderr, flush=True)


_FLAGS = {"n_jobs": "--threads", "class_weight": "--balanced", "k": "-k", "class_": "--class"}
_JOINERS = "\u200c\u200d"  # They are part of ordinary words in Persian and Indic scripts.
_FORMULA = re.compile(r"'*\s*[-+=@]")
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")
_EDGES = re.compile(r"^ +| +\Z")


def option(name: str) -> str:
    """An option as Python and the command line spell it."""
    return f"{name} ({flag_of(name)})"


def flag_of(name: str) -> str:
    return _FLAGS.get(name, "--" + name.replace("_", "-"))


def shown(text: object) -> str:
    """A piece of a user's file, quoted, short, and with control characters escaped."""
    text = str(text)
    return repr(text if len(text) <= 40 else text[:37] + "...")


def listed(names: Iterable[object]) -> str:
    """The first few names."""
    first = [shown(name) for name in islice(names, 13)]
    return ", ".join(first if len(first) <= 12 else [*first[:12], "..."])


def counted(number: float, noun: str) -> str:
    """A number with its noun, such as "1 class" or "11,314 rows". A weighted one is rounded."""
    digits = f"{number:,.2f}".removesuffix(".00")
    if digits == "1":
        return f"1 {noun}"
    ending = "es" if noun.endswith("s") else "s"
    return f"{digits} {noun}{ending}"


def spelled(label: object) -> str:
    """A label as text. Numeric labels 1 and 1.0 are one class, so they are spelled alike."""
    return str(label).removesuffix(".0") if isinstance(label, float) else str(label)


def printable(text: str) -> str:
    """One line that cannot steer a terminal: control characters are written as Python escapes."""
    return text if text.isprintable() else "".join(map(_escaped, text))


def _escaped(character: str) -> str:
    plain = character.isprintable() or unicodedata.category(character) == "Zs"
    return character if plain or character in _JOINERS else ascii(character)[1:-1]


def visible(term: str) -> str:
    """`printable` for a term, whose spaces at either end matter and are shown as ␣."""
    return _EDGES.sub(lambda spaces: "␣" * len(spaces[0]), printable(term))


def cell(text: str) -> str:
    """`printable` for CSV, where line breaks can stay, and a formula is `disarmed`."""
    return disarmed("\n".join(map(printable, text.split("\n"))))


def disarmed(text: str) -> str:
    """The text, after an apostrophe if a spreadsheet would take it for a formula.

    Text that looks as if it were disarmed already gets one too, so that no two look alike.
    """
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
