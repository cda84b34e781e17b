"""How messages speak of options, and how users' terms and labels are written so they stay text."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import islice

_FLAGS = {"n_jobs": "--threads", "class_weight": "--balanced", "k": "-k"}
_JOINERS = "\u200c\u200d"  # part of ordinary words in Persian and Indic scripts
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
    """Such as "1 class" or "11,314 rows". A weighted number is rounded."""
    digits = f"{number:,.2f}".removesuffix(".00")
    return f"{digits} {noun}{'' if digits == '1' else 'es' if noun.endswith('s') else 's'}"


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
    """`printable` for CSV, where line breaks can stay, and an apostrophe disarms a formula.

    Text that looks as if it were disarmed already gets one too, so that no two look alike.
    """
    text = "\n".join(map(printable, text.split("\n")))
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
