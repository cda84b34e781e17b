"""`Terms`: the rule by which a text is tokenised."""

import re
import sys
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations, groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from fst._data import MARK
from fst._util.messages import option

if TYPE_CHECKING:
    from fst._data.fields import Field

PLAIN_PATTERN = r"(?u)\b\w\w+\b"
"""scikit-learn's token pattern, which splits a word at a combining mark."""
INVISIBLE = re.compile(r"[\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufe0e\ufe0f\ufeff]")
"""Soft hyphens, zero-width spaces, marks of direction, and the selectors of an emoji's style."""
PREFIX = "*"
"""What begins a substring's name beside other kinds, so that it differs from the same word."""

LOST_IN_CAPITALS = {
    "ß": "ss",
    "\u0131": "i",
    "i\u0307": "i",
    "ϊ\u0301": "ϊ",
    "ϋ\u0301": "ϋ",
} | dict(zip("άέήίόύώΐΰ", "αεηιουωϊϋ", strict=True))
"""Letters that do not come back from capitals, each with what does: German, Turkish and Greek."""
GAPS = "-. \t\r\n"
"""The gaps of an alignment, and white space. A k-mer reaches across them."""

_JOINERS = "\u200c\u200d"
_BASES = re.compile(r"[ACGTUN]{12}[ACGTUNRYKMSWBDHV\s]*", re.IGNORECASE)
# Thai and Lao, Myanmar, Khmer, kana and Han are the scripts that are written without spaces.
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"
_LONG_WORD = r"[^\W\d_]{25,}"
_WITHOUT_GAPS = str.maketrans("", "", GAPS)
_LONGEST_ALIGNMENT = 50_000


class _Lengths(NamedTuple):
    usual: tuple[int, int]
    most: int
    unit: str


KINDS = {
    "words": _Lengths((1, 1), 8, "words"),
    "chars": _Lengths((1, 5), 16, "characters"),
    "dna": _Lengths((8, 8), 31, "bases"),
    "dna-canonical": _Lengths((8, 8), 31, "bases"),
}


class Kind(NamedTuple):
    """One of `KINDS`, with the lengths of its terms."""

    name: str = "words"
    shortest: int = 1
    longest: int = 1

    @property
    def is_dna(self) -> bool:
        return self.name.startswith("dna")

    def __str__(self) -> str:
        if self.longest > self.shortest:
            return f"{self.name}:{self.shortest}-{self.longest}"
        return "words" if self == Kind() else f"{self.name}:{self.longest}"


@dataclass(frozen=True)
class Terms:
    """One kind of terms, or several that can never give the same name."""

    kinds: tuple[Kind, ...] = (Kind(),)
    normalizes: bool = True
    """Whether text gets `one_spelling`, and a zero-width joiner stays in its word."""
    keeps_marks: bool = True
    """Whether a combining mark stays in its word. Otherwise words are those of `PLAIN_PATTERN`."""
    replaces: bool = True
    """Whether it has `replacements`."""
    fields: "tuple[Field, ...]" = ()
    """The columns whose cells give terms beside those of the text."""

    @property
    def is_dna(self) -> bool:
        return all(kind.is_dna for kind in self.kinds)

    @property
    def lower(self) -> Callable[[str], str]:
        """What the kernels do first to a text that is not ASCII."""
        if not self.normalizes:
            return str.lower
        return one_spelling_in_any_case if self.replaces else one_spelling

    @property
    def replacements(self) -> dict[str, str]:
        """What is replaced in a text, and by what, once it is in lower case."""
        if not self.replaces:
            return {}
        return dict.fromkeys(GAPS, "") if self.is_dna else LOST_IN_CAPITALS

    @property
    def skipped(self) -> bytes:
        """The characters that the kernels leave out, as if they were not there."""
        return GAPS.encode() if self.is_dna and self.replaces else b""

    def word_pattern(self) -> str:
        """A regular expression of Python's whose matches, in lower-case text, are the words."""
        if not self.keeps_marks:
            return PLAIN_PATTERN
        return rf"(?u)\w[\w{self._also_in_words()}]+"

    def _also_in_words(self) -> str:
        """What a word may hold after its first character, beside letters and digits."""
        marks = _marks() if self.keeps_marks else ""
        return marks + _JOINERS if self.normalizes else marks

    def plain_pattern(self, kind: Kind) -> str | None:
        """The pattern of a word, or for substrings of what lies between spaces, in any language."""
        if kind.is_dna:
            return None
        if kind.name == "chars":
            return plain_class(r"\s").replace("[", "[^", 1) + "+"
        return plain_class(r"\w") + plain_class(rf"[\w{self._also_in_words()}]") + "+"

    def prefix(self, kind: Kind) -> str:
        """What stands before the name of each term of a kind."""
        return PREFIX if kind.name == "chars" and (len(self.kinds) > 1 or self.fields) else ""

    def columns(self, kind: Kind, names: Sequence[str]) -> list[int]:
        """The places of those names that are of a kind."""
        if self.fields:
            of_fields = {term for field in self.fields for term in field.terms}
            of_kind = replace(self, fields=()).columns(kind, names)
            return [i for i in of_kind if names[i] not in of_fields]
        if len(self.kinds) == 1:
            return list(range(len(names)))
        if kind.name == "chars":
            return [i for i, name in enumerate(names) if name[0] == PREFIX]
        return [
            i
            for i, name in enumerate(names)
            if name[0] != PREFIX
            and (name[0] in "ACGT") == kind.is_dna
            and kind.shortest <= (len(name) if kind.is_dna else name.count(" ") + 1) <= kind.longest
        ]

    def state(self) -> dict[str, Any]:
        """The fields as plain values, for pickles."""
        return vars(self) | {
            "kinds": [tuple(kind) for kind in self.kinds],
            "fields": [(field.name, field.categories, field.cuts) for field in self.fields],
        }

    @classmethod
    def restored(cls, state: dict[str, Any]) -> "Terms":
        terms = replace(cls(**state), kinds=tuple(Kind(*kind) for kind in state["kinds"]))
        return terms.with_fields(state.get("fields", ()))

    def with_fields(self, states: Sequence[Any]) -> "Terms":
        """Each state is a name, the categories and the cuts."""
        if not states:
            return replace(self, fields=())
        from fst._data.fields import Field  # A model of plain texts starts without it.

        return replace(
            self, fields=tuple(Field(name, (*some,), (*cuts,)) for name, some, cuts in states)
        )

    def __str__(self) -> str:
        """The rule as `as_terms` takes it."""
        return "+".join(map(str, self.kinds))


def as_terms(spec: object) -> Terms:
    """The option `terms`, checked."""
    parts = spec.lower().split("+") if isinstance(spec, str) else [""]
    kinds = sorted(_as_kind(part.strip(), spec) for part in parts)
    for a, b in combinations(kinds, 2):
        overlap = a.shortest <= b.longest and b.shortest <= a.longest
        if (a.name == b.name or (a.is_dna and b.is_dna)) and (overlap or a.name == "chars"):
            raise ValueError(
                f"{option('terms')} is {spec!r}, but {a} and {b} could give the same term; "
                "give one range of lengths for both"
            )
    return Terms(tuple(kinds), normalizes=not all(kind.is_dna for kind in kinds))


def _as_kind(part: str, spec: object) -> Kind:
    match = re.fullmatch(r"([a-z-]+)(?::(\d{1,9})(?:-(\d{1,9}))?)?", part)
    if not match or match[1] not in KINDS:
        raise ValueError(
            f"{option('terms')} must be one of {', '.join(KINDS)}, perhaps with lengths as in "
            f"dna:6 or chars:3-6, or several as in chars+words:1-2, not {spec!r}"
        )
    lengths = KINDS[match[1]]
    if match[2]:
        shortest = int(match[2])
        longest = int(match[3] or match[2])
    else:
        shortest, longest = lengths.usual
    if not 1 <= shortest <= longest <= lengths.most:
        raise ValueError(
            f"{option('terms')} is {spec!r}, but the lengths must lie between 1 and {lengths.most} "
            f"{lengths.unit}, and the shorter must come first"
        )
    return Kind(match[1], shortest, longest)


def text_of(row: str) -> str:
    """A row's text, without the cells of any fields."""
    return row.rpartition(MARK)[2] if row.startswith(MARK) else row


def are_sequences(texts: Sequence[str]) -> bool:
    """Whether most of the first texts are DNA or RNA."""
    starts = [text_of(row)[:_LONGEST_ALIGNMENT] for row in texts[:100]]
    starts = [start.replace("-", "").replace(".", "") for start in starts]
    starts = [start[:500].strip() for start in starts]
    starts = [start for start in starts if start]
    return 2 * sum(bool(_BASES.fullmatch(start)) for start in starts) > len(starts)


def have_few_spaces(texts: Sequence[str]) -> bool:
    """Whether most of the first texts is in very long words, or in a script without spaces."""
    start = "".join(text.strip()[:500] for text in texts[:100])
    spaced = re.sub(_LONG_WORD, "", re.sub(_UNSPACED, "", start))
    return 2 * len(spaced) < len(start)


def one_spelling(text: str) -> str:
    """The text in lower case, with the same characters however they were typed or encoded."""
    return unicodedata.normalize("NFKC", INVISIBLE.sub("", text)).lower()


def one_spelling_in_any_case(text: str) -> str:
    """`one_spelling`, which is then the same if the text was typed in capitals."""
    text = one_spelling(text)
    for letter, from_capital in LOST_IN_CAPITALS.items():
        text = text.replace(letter, from_capital)
    return text


def without_gaps(sequence: str) -> str:
    return sequence.translate(_WITHOUT_GAPS)


def reverse_complement(kmer: str) -> str:
    return kmer[::-1].translate(str.maketrans("ACGT", "TGCA"))


@cache
def plain_class(pattern: str) -> str:
    """A class of characters, as ranges of the characters themselves. None needs escaping."""
    runs = re.findall(f"{pattern}+", "".join(map(chr, range(sys.maxunicode + 1))))
    spans = [run if len(run) < 3 else f"{run[0]}-{run[-1]}" for run in runs]
    return f"[{''.join(spans)}]"


@cache
def _marks() -> str:
    """Every combining mark, such as accents and vowel signs, as the ranges of a character class."""
    every = map(chr, range(sys.maxunicode + 1))
    runs = groupby(every, lambda character: unicodedata.category(character)[0] == "M")
    runs_of_marks = [list(run) for are_marks, run in runs if are_marks]
    return "".join(f"{run[0]}-{run[-1]}" for run in runs_of_marks)
