"""Which columns of a table hold the labels, the text, the counts, the groups and the ids."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fst._read.labels import LABEL_NAMES, clean, several_labels, text_labels
from fst._read.options import Choices, Options
from fst._read.source import Source
from fst._read.tables.column import ID_NAME, TEXT_NAMES, Column
from fst._util.types import Array
from fst._util.wording import listed, option, shown

__all__ = ["TEXT_NAMES", "Declared", "Roles", "choose", "find", "matching", "named"]
FEATURE_HEADING = re.compile(r"#? ?(otu|asv|(otu|asv|feature)[ _.]?id)", re.IGNORECASE)
_TAXONOMY = re.compile(r"taxonomy|consensus ?lineage", re.IGNORECASE)
_IN_COLUMNS = f"if the samples are in columns, set {option('transpose')} and {option('labels')}"


class Declared(NamedTuple):
    """What a file itself says of its columns."""

    label: str | None = None
    aside: frozenset[str] = frozenset()
    """Those that are no counts, such as an index."""

    def beside(self, names: Iterable[str]) -> "Declared":
        return self._replace(aside=self.aside.union(names))


class Roles(NamedTuple):
    """Positions of columns. There is either text or there are counts."""

    label: int | None
    text: list[int]
    counts: list[int]
    groups: int | None
    id: int | None

    def beside(
        self,
        cells: Callable[[int], Sequence[object]],
        lines: Sequence[int] | Array,
        source: Source,
        options: Options,
        unit: str = "line",
    ) -> tuple[Array | None, Array | None, Array | None]:
        """The labels, names and groups of some rows, given a way to the cells of a column."""
        y, groups = (
            None if at is None else text_labels(cells(at), lines, source, options, unit, noun)
            for at, noun in ((self.label, "label"), (self.groups, "group"))
        )
        names = None if self.id is None else np.array(list(map(clean, cells(self.id))), object)
        return y, names, groups


def matching(name: str, header: Sequence[str]) -> list[int]:
    """The columns of that name, in another letter case if need be."""
    return [i for i, column in enumerate(header) if column == name] or [
        i for i, column in enumerate(header) if clean(column).casefold() == clean(name).casefold()
    ]


def find(name: str, header: Sequence[str], what: str) -> int:
    """The column that the option `what` names."""
    if len(found := matching(name, header)) != 1:
        fault = "several columns have that name" if found else "no column has that name"
        raise ValueError(f"{option(what)} is {shown(name)}, but {fault}: {listed(header)}")
    return found[0]


def ignored_columns(header: Sequence[str], options: Options) -> set[int]:
    """Test data need not have them."""
    names = [name for name in options.ignore if options.like is None or matching(name, header)]
    return {find(name, header, "ignore") for name in names}


def named(header: Sequence[str], options: Options) -> tuple[Roles, set[int]]:
    """The columns that the options, or else an earlier file, give a role, and those to ignore."""
    owners = dict.fromkeys(ignored_columns(header, options), "ignore")

    def claim(name: str | None, what: str, is_needed: bool = True) -> int | None:
        if name is None or not (is_needed or matching(name, header)):
            return None
        at = find(name, header, what)
        if owners.setdefault(at, what) != what:
            raise ValueError(f"{option(owners[at])} and {option(what)} name the same column")
        return at

    def recall(name: str | None, what: str) -> int | None:
        found = set() if name is None else set(matching(name, header)) - set(owners)
        owners.update(dict.fromkeys(found if len(found) == 1 else (), what))
        return found.pop() if len(found) == 1 else None

    label = groups = None
    if options.labels is None:
        label = claim(options.label, "label")
        groups = claim(options.groups, "groups", options.like is None)
    text = [claim(name, "text") for name in options.text]
    has_id = options.id not in (None, "none") and not options.shared
    if options.id is not None and (has_id or matching(options.id, header)):
        id = find(options.id, header, "id")  # it may be the groups, or ignored, too
        owners.setdefault(id, "id")
    else:
        id = None
    before = options.remembered
    # Numbers for headings mean the same only in a table that is laid out the same.
    if not options.no_header or all(matching(name, header) for name in before.text):
        if label is None and options.labels is None:
            label = recall(before.label, "label")
        text = text or [recall(name, "text") for name in before.text]
    roles = Roles(label, [at for at in text if at is not None], [], groups, id)
    return roles, {at for at, what in owners.items() if what == "ignore"}


def row_ids(columns: Iterable[Column], options: Options) -> list[Column]:
    """Those that name or number the rows, unless an option or an earlier file has settled it."""
    if options.id is not None:
        return []
    before = options.earlier or Choices()
    return [
        c for c in columns if c.name in before.left_out or (c.name not in before.counts and c.is_id)
    ]


def note_ids(names: Sequence[str], source: Source) -> None:
    """Tell of columns of numbers that were taken for ids."""
    if names:
        source.note(f"Taken for row ids: {listed(names)}. If not so, set {option('id')} to none.")


def choose(
    header: Sequence[str],
    sample: Sequence[Sequence[object]],
    source: Source,
    options: Options,
    declared: Declared,
) -> Roles:
    """Decide from the options, the names and `sample`, the first cells of each column."""
    columns = [Column(i, name, sample[i]) for i, name in enumerate(header)]
    given, ignored = named(header, options)
    if given.label is None and declared.label in header and options.labels is None:
        given = given._replace(label=header.index(declared.label))
    label, texts = None if given.label is None else columns[given.label], given.text
    taken = {given.label, given.groups, given.id, *texts, *ignored}
    free = [c for c in columns if c.at not in taken]
    _check_nested(label, [columns[at] for at in texts], free, options)
    free = [c for c in free if not c.is_nested]
    is_training = options.like is None or bool(options.trained.terms)
    known = np.ones(len(header), bool)
    if not is_training:
        known = options.trained.find(np.array(header, object)) >= 0
    ids = row_ids((c for c in free if is_training or not (c.is_numeric and known[c.at])), options)
    free = [c for c in free if c not in ids]
    counts = [c for c in free if known[c.at] and c.is_numeric and c.name not in declared.aside]
    if not texts and (guess := _text(free, counts, label, header, options)):
        texts = [guess.at]
    if label is None and options.labels is None:
        used = {*texts, *(c.at for c in counts if options.like is not None and not texts)}
        label = _label([c for c in free if c.at not in used], bool(texts), header, options)
    counts = [] if texts else [c for c in counts if c is not label]
    if not options.no_header:
        guessed = columns[texts[0]] if texts and not given.text else None
        _check_header(label, guessed, counts, options)
    if label and given.label is None and label.name.lower() not in LABEL_NAMES:
        _check_guessed_label(label, header, bool(texts))
    if not texts and not is_training:
        options.trained.check_letter_case(header)
    if not texts and not counts:
        what = "counts" if options.like is None else "a feature of the training data"
        raise ValueError(f"no column holds text or {what}: {listed(header)}")
    taken = {*texts, *(c.at for c in (label, *counts) if c), given.groups, given.id}
    unused = [c for c in columns if c.at not in taken and (c.name or c.values)]
    numbered = tuple(c.name for c in ids if c.name and c.is_numeric and not texts)
    source.choices = source.choices._replace(
        text=tuple(header[at] for at in texts),
        left_out=numbered,
        counts=frozenset(c.name for c in counts),
    )
    if label:
        source.choices = source.choices._replace(label=label.name)
        source.note(f"Labels are the column {shown(label.name)}.")
    if texts:
        source.note(f"Text is the column{'s' * (len(texts) > 1)} {listed(source.choices.text)}.")
    if unused:
        source.note(f"Columns left out: {listed(c.name for c in unused)}.")
    if options.like is None:
        note_ids(numbered, source)
        _note_doubtful(counts, label, source)
    names = [c for c in unused if c.values and not c.is_nested and c.at not in ignored]
    names = [
        c
        for c in names
        if c in ids or (not c.repeats and not c.is_prose and (not c.at or c.name in declared.aside))
    ]
    names.sort(key=lambda c: c.is_numeric and not ID_NAME.fullmatch(c.name))  # a bare index last
    id = given.id if options.id is not None or not names else names[0].at
    return Roles(label.at if label else None, texts, [c.at for c in counts], given.groups, id)


def _check_nested(
    label: Column | None, texts: list[Column], free: list[Column], options: Options
) -> None:
    """Refuse lists and records where the label or the text is meant to be."""
    if options.like is None and options.labels is None:
        labels = [label] if label else [c for c in free if c.name.lower() in LABEL_NAMES]
        if labels and all(c.is_nested for c in labels):
            raise ValueError(f"the column {shown(labels[0].name)} holds {several_labels()}")
    texts = texts or [c for c in free if c.name.lower() == "text"]
    if nested := [c.name for c in texts if c.is_nested]:
        raise ValueError(
            f"the column {shown(nested[0])} holds several values in a row, but must hold one text"
        )


def _text(
    free: list[Column],
    counts: list[Column],
    label: Column | None,
    header: Sequence[str],
    options: Options,
) -> Column | None:
    """The column of raw text, or None for a table of counts."""
    wants_text = options.trained.terms is not None or options.terms is not None
    words = [c for c in free if not c.is_numeric and c.name.lower() not in LABEL_NAMES]
    if options.like is not None and not wants_text and counts:
        # Beside a text, a column such as "year" may happen to be called like a training term.
        is_most = len(counts) >= min(options.trained.size / 2, 10)
        if is_most or not any(c.is_prose for c in words):
            return None
        counts = []
    if label is None:
        labels = [c for c in free if c.name.lower() in LABEL_NAMES]
        counts = [c for c in counts if labels != [c]]
    has_counts = sum(c.name.lower() not in LABEL_NAMES for c in counts) > 1 and not wants_text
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
        only_words = not counts and (label or options.labels or len(free) > len(words))
        if len(prose or words) == 1 and (prose or wants_text or only_words):
            return (prose or words)[0]
        if counts and not prose and not wants_text:
            return None
    if not words:
        return None
    raise ValueError(
        f"no column is plainly the text; name one with {option('text')}, or leave out "
        f"{listed(c.name for c in words)} with {option('ignore')}{_hint(header, options)}: "
        f"{listed(header)}"
    )


def _hint(header: Sequence[str], options: Options) -> str:
    """For a table whose columns make no sense as they are."""
    if FEATURE_HEADING.fullmatch(header[0]) or _TAXONOMY.fullmatch(header[-1]):
        return f"; {_IN_COLUMNS}"
    is_data = any(name.count(" ") > 2 or name.isdecimal() for name in header[:20])
    if is_data and not options.no_header:
        return f"; if the first row is no header, set {option('no_header')}"
    return ""


def _label(
    free: list[Column], of_text: bool, header: Sequence[str], options: Options
) -> Column | None:
    usual = [c for c in free if c.name.lower() in LABEL_NAMES]
    words = [c for c in free if not c.is_numeric]
    # Among counts, a numeric column called "class" may well be the count of that word.
    candidates = usual if of_text else [c for c in usual if not c.is_numeric]
    if not candidates:
        repeating = [c for c in words if c.repeats]
        if options.like is None:
            candidates = [*usual, *repeating] or words or free * of_text
        elif options.shared or (options.trained.label is None and not options.predicting):
            candidates = [*usual, *(c for c in repeating if len(c.values) == len(c.cells))]
        else:
            candidates = usual
    if len(candidates) == 1:
        return candidates[0]
    if options.like is not None:
        return None
    hint = _hint(header, options) or ("" if of_text or not words else f"; {_IN_COLUMNS}")
    raise ValueError(
        f"no column is plainly the label; name one with {option('label')}{hint}: {listed(header)}"
    )


def _check_guessed_label(label: Column, header: Sequence[str], of_text: bool) -> None:
    """Refuse a column that was only the last one left, and plainly is something else."""
    rows, classes = len(label.values), len(set(label.values))
    if not of_text and (FEATURE_HEADING.fullmatch(header[0]) or _TAXONOMY.fullmatch(label.name)):
        cause = "seems to describe features"
    elif rows > 3 and classes > 0.95 * rows:
        cause = f"would give {classes} classes in {rows} rows"
    else:
        return
    other = f"if the first row is no header, set {option('no_header')}" if of_text else _IN_COLUMNS
    raise ValueError(
        f"no column is plainly the label, as {shown(label.name)} {cause}; "
        f"name one with {option('label')}, or {other}"
    )


def _check_header(
    label: Column | None, text: Column | None, counts: list[Column], options: Options
) -> None:
    """Refuse a first row that is data. `text` is a column that was guessed to be the text."""
    words = text.name.lower().split() if text else []
    is_plain = options.label is not None or (text and text.name.lower() in TEXT_NAMES)
    if not is_plain and (
        (label and label.name in label.values and label.name.lower() not in LABEL_NAMES)
        or len(words) > (3 if label or "text" in words else 1)
        or (counts and all(re.fullmatch(r"\d+\.\d+|0", c.name) for c in counts))
    ):
        raise ValueError(
            "the first row looks like data, but must be a header that names the columns; "
            f"if there is none, set {option('no_header')}; if it is one, name a column with "
            f"{option('text' if text and not label else 'label')}"
        )
    if unnamed := [c.at + 1 for c in counts if not c.name]:
        raise ValueError(f"column {unnamed[0]} has no name in the header")


def _note_doubtful(counts: list[Column], label: Column | None, source: Source) -> None:
    """Tell of counts that behave like an id, or are called like a second label."""
    distinct = [c for c in counts if len(set(c.cells)) == len(c.cells) >= 10]
    doubtful = [c for c in distinct if 2 * len(distinct) < len(counts) and len(distinct) < 4]
    doubtful = [c for c in doubtful if len(c.cells) >= 20 and all(map(str.isdecimal, c.values))]
    doubtful += [c for c in distinct if c.is_named_like_a_number and c not in doubtful]
    if label:
        code = re.compile(re.escape(label.name) + r"[ _.]?(id|code|num|no)", re.IGNORECASE)
        doubtful += [c for c in counts if code.fullmatch(c.name)]
    if doubtful:
        source.note(
            f"Read as counts, but perhaps ids or codes: {listed(c.name for c in doubtful)}. "
            f"If so, set {option('ignore')}."
        )
