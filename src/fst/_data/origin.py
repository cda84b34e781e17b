"""How features came out of a file. Counts and models carry this, to read later files alike."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from fst._util.types import Array, Ints

Value = TypeVar("Value")


@dataclass(frozen=True)
class Tokeniser:
    """Settings of scikit-learn's ``CountVectorizer``, under its names. The defaults are its own."""

    token_pattern: str = r"(?u)\b\w\w+\b"
    lowercase: bool = True

    def analyser(self) -> Callable[[str], list[str]]:
        """A function from a text to its terms."""
        terms = re.compile(self.token_pattern).findall  # spares importing scikit-learn
        return (lambda text: terms(text.lower())) if self.lowercase else terms


@dataclass(frozen=True, eq=False)
class Origin:
    """Each field is None where it does not apply, or is not known."""

    tokeniser: Tokeniser | None = None
    label: str | None = None
    text: str | None = None
    """The headings of the columns that held the labels and the raw text."""
    ids: Ints | None = None
    """Where a names file named numbered features, their numbers."""
    width: int | None = None
    """The columns of a matrix: another must have as many to be matched by position."""

    def take(self, features: Array) -> "Origin":
        """That of some of the features."""
        return self if self.ids is None else replace(self, ids=self.ids[features])


UNKNOWN = Origin()


def common_origin(origins: Sequence[Origin], *, same_features: bool) -> Origin:
    """What holds for all the parts of a merge."""
    tokenisers = {origin.tokeniser for origin in origins} - {None}
    if len(tokenisers) > 1:
        raise ValueError("cannot combine counts of texts that were tokenised in different ways")
    return Origin(
        tokenisers.pop() if tokenisers else None,
        _agreed(origin.label for origin in origins),
        _agreed(origin.text for origin in origins),
        _agreed(origin.ids for origin in origins) if same_features else None,
        _agreed(origin.width for origin in origins) if same_features else None,
    )


def _agreed(values: Iterable[Value]) -> Value | None:
    first, *others = values
    return first if all(np.array_equal(first, other) for other in others) else None  # type: ignore[arg-type]
