"""Users' terms and labels, written so that they stay text."""

import re
import unicodedata

_FORMULA = re.compile(r"\s*[-+=@]")
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")
_JOINERS = "\u200c\u200d"  # part of ordinary words in Persian and Indic scripts


def printable(text: str) -> str:
    """One line that cannot steer a terminal: control characters are written as Python escapes."""
    return text if text.isprintable() else "".join(map(_visible, text))


def _visible(character: str) -> str:
    plain = character.isprintable() or unicodedata.category(character) == "Zs"
    return character if plain or character in _JOINERS else ascii(character)[1:-1]


def cell(text: str) -> str:
    """`printable` for CSV, where line breaks can stay, and an apostrophe disarms a formula."""
    text = "\n".join(map(printable, text.split("\n")))
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def spelled(label: object) -> str:
    """A label as text. Numeric labels 1 and 1.0 are one class, so they are spelled alike."""
    return str(label).removesuffix(".0") if isinstance(label, float) else str(label)


def counted(number: float, noun: str) -> str:
    """Such as "1 class" or "11,314 rows". A weighted number is rounded."""
    digits = f"{number:,.2f}".removesuffix(".00")
    return f"{digits} {noun}{'' if digits == '1' else 'es' if noun.endswith('s') else 's'}"
