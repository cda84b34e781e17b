"""Which columns of a table hold the labels, the text and the counts."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fst._io.labels import LABEL_NAMES, clean
from fst._io.options import Options
from fst._io.source import Source
from fst._io.tables.numbers import TRUTHS
from fst._util.wording import listed, option, shown

TEXT_NAMES = frozenset(
    ["text", "body", "content", "document", "message", "review", "sentence", "tweet"]
)
_ID_NAME = re.compile(
    r"(?i:|unnamed: 0|__index_level_0__|\.{3}1|#|idx|index|row|rowid|(.*[ _.])?(id|no\.?|nr\.?))"
    r"|.*[a-z](ID|Id|No|Nr)|.* Number"
)
# Loose on purpose: a column of "1,5" or "3 kg" is to be refused, not passed over as words.
_NUMBER = re.compile(r"\W{0,2}\d[\d.,'\s]*+(?:[eE][-+]?\d+|[^\d\s]{0,4})")
_PLAIN_NUMBER = re.compile(r"[\d.,]+(e[-+]?\d+)?|true|false", re.IGNORECASE)
_MISSING = ("na", "n/a", "nan", "?")


class Roles(NamedTuple):
    """Positions of columns. There is either a text or there are counts."""

    label: int | None
    text: int | None
    counts: list[int]


def _matching(name: str, header: Sequence[str]) -> list[int]:
    """The columns of that name, in another letter case if need be."""
    return [i for i, column in enumerate(header) if column == name] or [
        i for i, column in enumerate(header) if clean(column).casefold() == clean(name).casefold()
    ]


def _find(name: str, header: Sequence[str], what: str) -> int:
    if len(found := _matching(name, header)) != 1:
        fault = "several columns have that name" if found else "no column has that name"
        raise ValueError(f"{option(what)} is {shown(name)}, but {fault}: {listed(header)}")
    return found[0]


def named(header: Sequence[str], options: Options) -> tuple[int | None, int | None, set[int]]:
    """The columns of the label, of the text and to ignore, as the options or else training say."""
    ignored = {
        _find(name, header, "ignore")
        for name in options.ignore
        if options.like is None or _matching(name, header)
    }
    places: dict[str, int] = {}
    for what in ("label", "text"):
        if (name := getattr(options, what)) is not None:
            if (at := _find(name, header, what)) in {*ignored, *places.values()}:
                other = "ignore" if at in ignored else "label"
                raise ValueError(f"{option(other)} and {option(what)} name the same column")
            places[what] = at
    remembered = {"label": options.trained.label, "text": next(iter(options.trained.text), None)}
    for what in ("label", "text"):
        if (name := remembered[what]) is not None:
            found = set(_matching(name, header)) - {*ignored, *places.values()}
            if len(found) == 1:
                places.setdefault(what, found.pop())
    return places.get("label"), places.get("text"), ignored


def choose(
    header: Sequence[str], sample: Sequence[Sequence[object]], source: Source, options: Options
) -> Roles:
    """Decide from the options, the names and `sample`, the first cells of each column."""
    columns = [_Column(i, name, sample[i]) for i, name in enumerate(header)]
    *places, ignored = named(header, options)
    label, text = (None if at is None else columns[at] for at in places)
    is_text_named = text is not None
    free = [c for c in columns if c is not label and c is not text and c.at not in ignored]
    if options.like is None or options.trained.terms:
        free = [c for c in free if not c.is_id]
        counts = [c for c in free if c.is_numeric]
    else:
        known = options.trained.find(np.array(header, object)) >= 0
        counts = [c for c in free if known[c.at] and c.is_numeric]
        free = [c for c in free if (c.is_numeric and known[c.at]) or not c.is_id]
    text = text or _text(free, counts, header, options)
    if label is None:
        taken = {text, *(counts if options.like is not None and text is None else ())}
        label = _label([c for c in free if c not in taken], text is not None, header, options)
    counts = [] if text else [c for c in counts if c is not label]
    _check_header(label, None if is_text_named else text, counts)
    if not text and not counts:
        what = "counts" if options.like is None else "a feature of the training data"
        raise ValueError(f"no column holds text or {what}: {listed(header)}")
    if label:
        source.label = label.name
        source.note(f"Labels are the column {shown(label.name)}.")
    if text:
        source.text = text.name
        source.note(f"Text is the column {shown(text.name)}.")
    used = {label, text, *counts}
    if unused := [c.name for c in columns if c not in used and (c.name or c.values)]:
        source.note(f"Columns left out: {listed(unused)}.")
    if options.like is None:
        _note_doubtful(counts, label, source)
    return Roles(label.at if label else None, text.at if text else None, [c.at for c in counts])


class _Column:
    def __init__(self, at: int, name: str, cells: Sequence[object]) -> None:
        self.at, self.name, self.cells = at, name, cells

    @cached_property
    def values(self) -> list[str]:
        return [value for value in map(clean, self.cells) if value]

    @cached_property
    def is_numeric(self) -> bool:
        """Whether it is meant to hold numbers. Those it holds are checked later."""
        if self.name.lower() in TEXT_NAMES:
            return 2 * sum(map(bool, map(_PLAIN_NUMBER.fullmatch, self.values))) > len(self.values)
        if any(_NUMBER.fullmatch(v) or v.lower() in TRUTHS for v in map(clean, self.cells)):
            return not self.is_prose
        return all(value.lower() in _MISSING for value in self.values)

    @cached_property
    def is_prose(self) -> bool:
        """Whether half of its first cells have several words."""
        first = [value for value in map(clean, self.cells[:9]) if value]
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
        if named and (self.at == 0 or not self.is_numeric or len(self.cells) >= 10):
            return bool(self.values) and not self.repeats
        cells = self.cells
        if len(cells) < (3 if named else 10) or not (first := clean(cells[0])).isdecimal():
            return False
        return all(clean(cell) == str(n) for n, cell in enumerate(cells, int(first)))


def _text(
    free: list[_Column], counts: list[_Column], header: Sequence[str], options: Options
) -> _Column | None:
    """The column of raw text, or None for a table of counts."""
    trained_on_text = options.trained.terms is not None
    words = [c for c in free if not c.is_numeric and c.name.lower() not in LABEL_NAMES]
    if options.like is not None and not trained_on_text and counts:
        # Beside a text, a column such as "year" may happen to be called like a training term.
        is_most = len(counts) >= min(options.trained.size / 2, 10)
        if is_most or not any(c.is_prose for c in words):
            return None
        counts = []
    has_counts = sum(c.name.lower() not in LABEL_NAMES for c in counts) > 1 and not trained_on_text
    usual = [c for c in words if c.name.lower() in TEXT_NAMES]
    if len(usual) == 1 and (usual[0].is_prose or not has_counts):
        return usual[0]
    if has_counts:
        words = usual or [
            c for c in words if c.is_prose and np.mean([v.count(" ") for v in c.values]) > 3
        ]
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
        f"no column is plainly the text; name one with {option('text')}, or leave out "
        f"{listed(c.name for c in words)} with {option('ignore')}: {listed(header)}"
    )


def _label(
    free: list[_Column], of_text: bool, header: Sequence[str], options: Options
) -> _Column | None:
    usual = [c for c in free if c.name.lower() in LABEL_NAMES]
    words = [c for c in free if not c.is_numeric]
    repeating = [c for c in words if c.repeats]
    # Among counts, a numeric column called "class" may well be the count of that word.
    candidates = usual if of_text else [c for c in usual if not c.is_numeric]
    if not candidates:
        guess = options.like is None and not usual
        candidates = [*usual, *repeating] or (words or free * of_text) * guess
    if len(candidates) == 1:
        return candidates[0]
    if options.like is not None:
        return None
    raise ValueError(
        f"no column is plainly the label; name one with {option('label')}: {listed(header)}"
    )


def _check_header(label: _Column | None, text: _Column | None, counts: list[_Column]) -> None:
    """Refuse a first row that is data."""
    words = text.name.lower().split() if text else []
    if (
        (label and label.name in label.values and label.name.lower() not in LABEL_NAMES)
        or len(words) > (3 if label or "text" in words else 1)
        or (counts and all(re.fullmatch(r"\d+\.\d+|0", c.name) for c in counts))
    ):
        raise ValueError(
            "the first row looks like data, but must be a header that names the columns"
            + (f"; if it is one, set {option('text')}" if text else "")
        )
    if unnamed := [c.at + 1 for c in counts if not c.name]:
        raise ValueError(f"column {unnamed[0]} has no name in the header")


def _note_doubtful(counts: list[_Column], label: _Column | None, source: Source) -> None:
    """Tell of counts that behave like an id, or are called like a second label."""
    distinct = [c for c in counts if len(set(c.cells)) == len(c.cells) >= 20]
    doubtful = [c for c in distinct if 2 * len(distinct) < len(counts) and len(distinct) < 4]
    doubtful = [c for c in doubtful if all(map(str.isdecimal, c.values))]
    if label:
        code = re.compile(re.escape(label.name) + r"[ _.]?(id|code|num|no)", re.IGNORECASE)
        doubtful += [c for c in counts if code.fullmatch(c.name)]
    if doubtful:
        source.note(
            f"Read as counts, but perhaps ids or codes: {listed(c.name for c in doubtful)}. "
            f"If so, set {option('ignore')}."
        )
