"""`Terms`: the rule by which a text is cut into terms."""

import re
import sys
import unicodedata
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import NamedTuple

from fst._util.wording import option

PLAIN_PATTERN = r"(?u)\b\w\w+\b"
"""scikit-learn's, which cuts a word at a combining mark."""


class _Kind(NamedTuple):
    usual: tuple[int, int]
    most: int
    unit: str


KINDS = {
    "words": _Kind((1, 1), 8, "words"),
    "chars": _Kind((1, 5), 16, "characters"),
    "dna": _Kind((8, 8), 31, "bases"),
    "dna-canonical": _Kind((8, 8), 31, "bases"),
}


@dataclass(frozen=True)
class Terms:
    """One of `KINDS`, with the lengths of its terms."""

    kind: str = "words"
    shortest: int = 1
    longest: int = 1
    pattern: str | None = None
    lowercase: bool = True
    """Only what release 1.0 saved has a pattern. Its words are then the pattern's matches."""

    @property
    def is_dna(self) -> bool:
        return self.kind.startswith("dna")

    def word_pattern(self) -> str:
        """A regular expression of Python's whose matches, in lower-case text, are the words."""
        return self.pattern or rf"(?u)\w[\w{_marks()}]+"

    def __str__(self) -> str:
        """As `as_terms` takes it."""
        if self.longest > self.shortest:
            return f"{self.kind}:{self.shortest}-{self.longest}"
        return (
            "words" if (self.kind, self.longest) == ("words", 1) else f"{self.kind}:{self.longest}"
        )


def as_terms(spec: object) -> Terms:
    """The option `terms`, checked."""
    match = isinstance(spec, str) and re.fullmatch(
        r"([a-z-]+)(?::(\d{1,9})(?:-(\d{1,9}))?)?", spec.strip().lower()
    )
    if not match or match[1] not in KINDS:
        raise ValueError(
            f"{option('terms')} must be one of {', '.join(KINDS)}, perhaps with a length or a "
            f"range of lengths as in dna:6 or chars:3-6, not {spec!r}"
        )
    kind = KINDS[match[1]]
    shortest, longest = (int(match[2]), int(match[3] or match[2])) if match[2] else kind.usual
    if not 1 <= shortest <= longest <= kind.most:
        raise ValueError(
            f"{option('terms')} is {spec!r}, but the lengths must lie between 1 and {kind.most} "
            f"{kind.unit}, and the shorter must come first"
        )
    return Terms(match[1], shortest, longest)


def is_mark(character: str) -> bool:
    """Whether it combines with the character before it, as accents and vowel signs do."""
    return unicodedata.category(character).startswith("M")


def reverse_complement(kmer: str) -> str:
    return kmer[::-1].translate(str.maketrans("ACGT", "TGCA"))


@cache
def _marks() -> str:
    """Every combining mark, as the ranges of a character class."""
    runs = (
        list(run) for is_run, run in groupby(map(chr, range(sys.maxunicode + 1)), is_mark) if is_run
    )
    return "".join(f"{run[0]}-{run[-1]}" for run in runs)
