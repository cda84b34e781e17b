"""Which columns of a table hold the labels, the text and the counts."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fst._files.labels import LABEL_NAMES, clean
from fst._files.numbers import TRUTHS
from fst._files.options import Options, listed, option, shown
from fst._files.source import Source
from fst._names import positions

TEXT_NAMES = frozenset(
    ["text", "body", "content", "document", "message", "review", "sentence", "tweet"]
)
_ID_NAME = re.compile(
    r"|unnamed: 0|__index_level_0__|#|id|idx|index|row|rowid|no\.?|nr\.?|.*[ _.]id", re.IGNORECASE
)
# Loose on purpose: a column of "1,5" or "3 kg" is to be refused, not passed over as words.
_NUMBER = re.compile(r"\W{0,2}\d[\d.,'\s]*+(?:[eE][-+]?\d+|[^\d\s]{0,4})")
_MISSING = ("na", "n/a", "nan", "?")


class Roles(NamedTuple):
    """Positions of columns. There is either a text or there are counts."""

    label: int | None
    text: int | None
    counts: list[int]


def find(name: str, header: Sequence[str], what: str) -> int:
    """The column that an option names, in another letter case if need be."""
    found = [i for i, column in enumerate(header) if column == name] or [
        i for i, column in enumerate(header) if clean(column).casefold() == clean(name).casefold()
    ]
    if len(found) != 1:
        fault = "several columns have that name" if found else "no column has that name"
        raise ValueError(f"{option(what)} is {shown(name)}, but {fault}: {listed(header)}")
    return found[0]


def choose(
    header: Sequence[str], sample: Sequence[Sequence[object]], source: Source, options: Options
) -> Roles:
    """Decide from the options, the names and `sample`, the first cells of each column."""
    columns = [_Column(i, name, sample[i]) for i, name in enumerate(header)]
    label, text = (
        None if name is None else columns[find(name, header, what)]
        for name, what in ((options.label, "label"), (options.text, "text"))
    )
    if label and label is text:
        raise ValueError(f"{option('label')} and {option('text')} name the same column")
    free = [c for c in columns if c is not label and c is not text]
    if options.like is None or options.like._tokeniser:
        free = [c for c in free if not c.is_id]
        counts = [c for c in free if c.is_numeric]
    else:
        known = positions(np.array(header, object), options.like._names) >= 0
        counts = [c for c in free if known[c.at] and c.is_numeric]
        free = [c for c in free if (c.is_numeric and known[c.at]) or not c.is_id]
    text = text or _text(free, counts, header, options)
    if label is None:
        taken = {text, *(counts if options.like is not None and text is None else ())}
        label = _label([c for c in free if c not in taken], text is not None, header, options)
    counts = [] if text else [c for c in counts if c is not label]
    _check_header(label, None if options.text else text, counts)
    if not text and not counts:
        what = "counts" if options.like is None else "a feature of the training data"
        raise ValueError(f"no column holds text or {what}: {listed(header)}")
    if label:
        source.note(f"Labels are the column {shown(label.name)}.")
    if text:
        source.note(f"Text is the column {shown(text.name)}.")
    used = {label, text, *counts}
    if unused := [c.name for c in columns if c not in used and (c.name or c.values)]:
        source.note(f"Columns left out: {listed(unused)}.")
    return Roles(label.at if label else None, text.at if text else None, [c.at for c in counts])


class _Column:
    def __init__(self, at: int, name: str, cells: Sequence[object]) -> None:
        self.at, self.name, self._cells = at, name, cells

    @cached_property
    def values(self) -> list[str]:
        return [value for value in map(clean, self._cells) if value]

    @cached_property
    def is_numeric(self) -> bool:
        """Whether it is meant to hold numbers. Those it holds are checked later."""
        if self.name.lower() in TEXT_NAMES:
            return 2 * sum(bool(re.fullmatch(r"[\d.,]+", v)) for v in self.values) > len(
                self.values
            )
        if any(_NUMBER.fullmatch(v) or v.lower() in TRUTHS for v in map(clean, self._cells)):
            return not self.is_prose
        return all(value.lower() in _MISSING for value in self.values)

    @cached_property
    def is_prose(self) -> bool:
        """Whether half of its first cells have several words."""
        first = [value for value in map(clean, self._cells[:9]) if value]
        return 2 * sum(" " in v and not _NUMBER.fullmatch(v) for v in first) >= max(len(first), 1)

    @property
    def repeats(self) -> bool:
        return len(set(self.values)) < len(self.values)

    @property
    def is_id(self) -> bool:
        """Whether it names or numbers the rows. A count of the term "id" does neither."""
        if not self.name:
            return self.at == 0 or not self.values
        named = _ID_NAME.fullmatch(self.name)
        if named and (self.at == 0 or not self.is_numeric or len(self._cells) >= 10):
            return bool(self.values) and not self.repeats
        cells = self._cells
        if len(cells) < (3 if named else 10) or not (first := clean(cells[0])).isdecimal():
            return False
        return all(clean(cell) == str(n) for n, cell in enumerate(cells, int(first)))


def _text(
    free: list[_Column], counts: list[_Column], header: Sequence[str], options: Options
) -> _Column | None:
    """The column of raw text, or None for a table of counts."""
    trained_on_text = options.like is not None and options.like._tokeniser is not None
    if options.like is not None and not trained_on_text and counts:
        return None
    words = [c for c in free if not c.is_numeric and c.name.lower() not in LABEL_NAMES]
    named = [c for c in words if c.name.lower() in TEXT_NAMES]
    if len(named) == 1:
        return named[0]
    if sum(c.name.lower() not in LABEL_NAMES for c in counts) > 1 and not trained_on_text:
        words = [c for c in words if c.is_prose and np.mean([v.count(" ") for v in c.values]) > 3]
        if not words:
            return None
    else:
        prose = [c for c in words if c.is_prose]
        if len(prose) > 1:  # labels may have several words too, but they repeat
            prose = [c for c in prose if 2 * len(set(c.values)) > len(c.values)] or prose
        only_words = not counts and (options.label or len(free) > len(words))
        if len(prose or words) == 1 and (prose or trained_on_text or only_words):
            return (prose or words)[0]
        if counts and not prose:
            return None
    if not words:
        return None
    raise ValueError(
        f"no column is plainly the text; name one with {option('text')}: {listed(header)}"
    )


def _label(
    free: list[_Column], of_text: bool, header: Sequence[str], options: Options
) -> _Column | None:
    named = [c for c in free if c.name.lower() in LABEL_NAMES]
    words = [c for c in free if not c.is_numeric]
    repeating = [c for c in words if c.repeats]
    # Among counts, a numeric column called "class" may well be the count of that word.
    candidates = named if of_text else [c for c in named if not c.is_numeric]
    if not candidates:
        guess = options.like is None and not named
        candidates = [*named, *repeating] or (words or free * of_text) * guess
    if len(candidates) == 1:
        return candidates[0]
    if options.like is not None:
        return None
    raise ValueError(
        f"no column is plainly the label; name one with {option('label')}: {listed(header)}"
    )


def _check_header(label: _Column | None, text: _Column | None, counts: list[_Column]) -> None:
    """Refuse a first row that is data."""
    if (
        (label and label.name in label.values and label.name.lower() not in LABEL_NAMES)
        or (text and text.name.count(" ") > (2 if label else 0))
        or (counts and all(re.fullmatch(r"\d+\.\d+|0", c.name) for c in counts))
    ):
        raise ValueError(
            "the first row looks like data, but must be a header that names the columns"
        )
    if unnamed := [c.at + 1 for c in counts if not c.name]:
        raise ValueError(f"column {unnamed[0]} has no name in the header")
