"""Which columns hold the labels, the text, the counts, the groups and the ids."""

import re
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fst._read.job import Choices, Job
from fst._read.labels import LABEL_NAMES
from fst._read.options import ReadOptions
from fst._read.roles.column import ID_NAME, TEXT_NAMES, Column, find, matching
from fst._read.roles.label import given_label, guessed_label, hint, label_columns
from fst._read.roles.label_table import LabelTable
from fst._read.sheet import Declared, Sheet
from fst._util.messages import listed, note, option, shown


class Roles(NamedTuple):
    """Positions of columns. Only a typed sheet has both text and counts."""

    choices: Choices
    label: int | None = None
    text: Sequence[int] = ()
    counts: Sequence[int] = ()
    groups: int | None = None
    id: int | None = None
    marks: Sequence[int] = ()
    """Columns of 0 and 1 in the place of `label`, one for each of several labels."""


def choose(sheet: Sheet, job: Job, table: LabelTable | None) -> Roles:
    """Decide from the options, what the file declares, and its headings and first cells."""
    declared, options = sheet.declared, job.options
    header = sheet.header[: max((i for i, n in enumerate(sheet.header, 1) if n), default=1)]
    if not header and not declared.is_annotation:
        return Roles(Choices(text=declared.texts))
    columns = {
        at: Column(at, header[at], own) for at, own in sheet.sample.items() if at < len(header)
    }
    given, ignored = _named(header, declared, job)
    taken = {given.label, given.groups, given.id, *given.text, *ignored}
    free = [column for at, column in sorted(columns.items()) if at not in taken]
    if table and given.id is None and options.id is None and not declared.is_annotation:
        given = given._replace(id=table.naming_column(free))
        free = [column for column in free if column.at != given.id]
    decide = _of_typed if declared.is_typed else _of_table
    roles, ids = decide(header, columns, free, given, ignored, declared, job)
    numbered = tuple(c.name for c in ids if c.name and (declared.is_typed or c.is_numeric))
    numbered *= declared.is_typed or not roles.text
    label = None if roles.label is None else header[roles.label]
    texts = tuple(header[at] for at in roles.text)
    if label is not None:
        note(f"Labels are the {declared.noun} {shown(label)}.")
    if marks := tuple(header[at] for at in roles.marks):
        note(f"Each of these {declared.noun}s is a label: {listed(marks)}.")
    if texts:
        note(f"Text is the {declared.noun}{'s' * (len(texts) > 1)} {listed(texts)}.")
    if numbered and job.learns:
        note(f"Taken for row ids: {listed(numbered)}. If not so, set {option('id')} to none.")
    if not declared.is_typed:
        if unused := _unused(columns, roles._replace(id=given.id)):
            note(f"Columns left out: {listed(c.name for c in unused)}.")
        if job.learns:
            _note_doubtful([columns[at] for at in roles.counts], label)
    are_joined = not declared.is_typed or bool(given.text) or len(texts) == 1
    counts = frozenset(map(header.__getitem__, roles.counts))
    return roles._replace(
        choices=Choices(label, texts * are_joined, declared.layer, numbered, counts, marks)
    )


def _named(header: Sequence[str], declared: Declared, job: Job) -> tuple[Roles, set[int]]:
    """The roles that the options, an earlier file or this one give, and the columns to ignore."""
    options = job.options
    ignored = [name for name in options.ignore if job.learns or matching(name, header)]
    owners = {find(name, header, "ignore"): "ignore" for name in ignored}

    def claim(at: int | None, what: str) -> int | None:
        if at is not None and owners.setdefault(at, what) != what:
            raise ValueError(f"{option(owners[at])} and {option(what)} name the same column")
        return at

    label = groups = id = None
    name = options.groups if options.labels is None else None
    if name is not None and (job.learns or matching(name, header)):
        groups = claim(find(name, header, "groups"), "groups")
    text = [find(name, header, "text") for name in options.text]
    for at in text:
        claim(at, "text")
    name = declared.id if options.id is None else options.id
    if name is not None and (matching(name, header) or not (name == "none" or job.tests)):
        id = find(name, header, "id")  # it may be the groups, or ignored, too
        owners.setdefault(id, "id")
    # Numbers for headings mean the same only in a table that is laid out the same.
    before = job.remembered
    recalls = not options.no_header or all(matching(name, header) for name in before.text)
    marks = label_columns(header, declared, job) if options.labels is None else []
    for at in marks:
        claim(at, "label_columns")
    if options.labels is None and not marks:
        label = claim(given_label(header, set(owners), declared, job, recalls=recalls), "label")
    if recalls and not text:
        found = (set(matching(name, header)) - set(owners) for name in before.text)
        text = [own.pop() for own in found if len(own) == 1]
    if others := [n for n in declared.labels if header.index(n) not in (label, *marks)]:
        note(f"The other labels were left out: {listed(others)}.")
    ignoring = {at for at, what in owners.items() if what in ("ignore", "label_columns")}
    return Roles(before, label, text, (), groups, id, marks), ignoring.union(
        map(header.index, others)
    )


def _row_ids(columns: Iterable[Column], job: Job) -> list[Column]:
    """Those that name or number the rows, unless an option or an earlier file has settled it."""
    if job.options.id is not None:
        return []
    before = job.earlier or Choices()
    return [
        c for c in columns if c.name in before.left_out or (c.name not in before.counts and c.is_id)
    ]


def _of_typed(
    header: Sequence[str],
    columns: dict[int, Column],
    free: list[Column],
    given: Roles,
    ignored: set[int],
    declared: Declared,
    job: Job,
) -> tuple[Roles, list[Column]]:
    """With the columns that were taken for ids."""
    if not job.learns and not declared.is_annotation:  # a training feature has no other role
        features = np.array([declared.features.get(c.name, c.name) for c in free], object)
        free = [c for c, at in zip(free, job.trained.find(features), strict=True) if at < 0]
    label = given.label
    if job.options.text and not {header[at] for at in given.text} <= set(declared.texts):
        raise ValueError(f"{option('text')} must name a string {declared.noun}")
    if label is None and job.options.labels is None and not given.marks:
        label = guessed_label(free, header, declared, job)
    ids = [] if declared.is_annotation else [c for c in free if c.at != label and c.cells]
    ids = _row_ids((c for c in ids if c.is_numeric or ID_NAME.fullmatch(c.name)), job)
    taken = {label, given.groups, given.id, *ignored, *(c.at for c in ids)}
    strings = [at for at in map(header.index, declared.texts) if at not in taken]
    is_named = bool(given.text) and set(given.text) <= set(strings)
    taken |= {
        at for at, column in columns.items() if column.name in {*declared.texts, *declared.aside}
    }
    counts = [] if declared.is_annotation else [at for at in range(len(header)) if at not in taken]
    id = ids[0].at if ids and given.id is None else given.id
    return given._replace(
        label=label, text=given.text if is_named else strings, counts=counts, id=id
    ), ids


def _of_table(
    header: Sequence[str],
    columns: dict[int, Column],
    free: list[Column],
    given: Roles,
    ignored: set[int],
    declared: Declared,
    job: Job,
) -> tuple[Roles, list[Column]]:
    """As `_of_typed`, by what the cells look like."""
    options, texts = job.options, given.text
    label = None if given.label is None else columns[given.label]
    _check_nested([columns[at] for at in texts] or [c for c in free if c.name.lower() == "text"])
    nested, free = [c for c in free if c.is_nested], [c for c in free if not c.is_nested]
    takes_all = job.learns or bool(job.trained.terms)
    known = np.ones(len(header), bool) if takes_all else job.trained.find(list(header)) >= 0
    ids = _row_ids((c for c in free if takes_all or not (c.is_numeric and known[c.at])), job)
    free = [c for c in free if c not in ids]
    counts = [c for c in free if known[c.at] and c.is_numeric and c.name not in declared.aside]
    plain = [c for c in free if c.name not in declared.not_labels]
    if not texts and (guess := _text(plain, counts, label, header, job)):
        texts = [guess.at]
    if label is None and options.labels is None and not given.marks:
        used = {*texts, *(c.at for c in counts if not job.learns and not texts)}
        rest = [c for c in free if c.at not in used]
        at = guessed_label(rest + nested, header, declared, job, of_text=bool(texts))
        label = None if at is None else columns[at]
    counts = [] if texts else [c for c in counts if c is not label]
    if not options.no_header:
        _check_header(
            label, columns[texts[0]] if texts and not given.text else None, counts, options
        )
    if not texts and not takes_all:
        job.trained.check_letter_case(header)
    if not texts and not counts:
        what = "counts" if job.learns else "a feature of the training data"
        raise ValueError(f"no column holds text or {what}: {listed(header)}")
    at = label.at if label else None
    roles = given._replace(label=at, text=texts, counts=[c.at for c in counts])
    others = [c for c in _unused(columns, roles) if c.values and not c.is_nested]
    others = [c for c in others if c.at not in ignored]
    if job.learns and counts:
        beside = [columns[at] for at in (given.id, given.groups) if at in columns]
        _check_wide([c for c in others if c.name not in declared.aside], beside, counts)
    names = [
        c
        for c in others
        if c in ids or (not c.repeats and not c.is_prose and (not c.at or c.name in declared.aside))
    ]
    names.sort(key=lambda c: c.is_numeric and not ID_NAME.fullmatch(c.name))  # a bare index last
    id = given.id if given.id is not None or options.id is not None or not names else names[0].at
    return roles._replace(id=id), ids


def _unused(columns: dict[int, Column], roles: Roles) -> list[Column]:
    taken = {roles.label, roles.groups, roles.id, *roles.text, *roles.counts, *roles.marks}
    return [c for c in columns.values() if c.at not in taken and (c.name or c.values)]


def _check_nested(texts: list[Column]) -> None:
    if nested := [c.name for c in texts if c.is_nested]:
        raise ValueError(
            f"the column {shown(nested[0])} holds several values in a row, but must hold one text"
        )


def _check_wide(unused: list[Column], beside: list[Column], counts: list[Column]) -> None:
    """Refuse a long table: one with a row for each pair of a sample and a feature."""
    words = [c for c in unused if not c.is_numeric]
    keys = [c for c in (*words, *beside) if c.repeats]
    pairs = [(a, b) for a, b in combinations(keys, 2) if a in words or b in words]
    if len(counts) == 1:  # the first rows may all be of one sample
        pairs += [(a, b) for a in keys for b in words if not b.repeats and len(set(a.values)) == 1]
    for a, b in pairs:
        is_key = len(set(zip(a.cells, b.cells, strict=True))) == len(a.cells)
        if is_key and (len(counts) == 1 or len(counts) < min(len(set(c.values)) for c in (a, b))):
            raise ValueError(
                f"the table seems to have a row for each pair of {shown(a.name)} and "
                f"{shown(b.name)}; pivot it, so that a sample has one row and a feature one "
                f"column, or if {listed(c.name for c in counts)} are the features, set "
                f"{option('ignore')} to {shown((b if b in words else a).name)}"
            )


def _text(
    free: list[Column],
    counts: list[Column],
    label: Column | None,
    header: Sequence[str],
    job: Job,
) -> Column | None:
    """The column of raw text, or None for a table of counts."""
    wants_text = job.trained.terms is not None or job.options.terms is not None
    words = [c for c in free if not c.is_numeric and c.name.lower() not in LABEL_NAMES]
    if not job.learns and not wants_text and counts:
        # Beside a text, a column such as "year" may happen to be called like a training term.
        is_most = len(counts) >= min(job.trained.size / 2, 10)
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
        only_words = not counts and (
            label or job.options.labels or job.options.label_columns or len(free) > len(words)
        )
        if len(prose or words) == 1 and (prose or wants_text or only_words):
            return (prose or words)[0]
        if counts and not prose and not wants_text:
            return None
    if not words:
        return None
    raise ValueError(
        f"no column is plainly the text; name one with {option('text')}, or leave out "
        f"{listed(c.name for c in words)} with {option('ignore')}{hint(header, job.options)}: "
        f"{listed(header)}"
    )


def _check_header(
    label: Column | None, text: Column | None, counts: list[Column], options: ReadOptions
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


def _note_doubtful(counts: list[Column], label: str | None) -> None:
    """Tell of counts that behave like an id, or are called like a second label."""
    distinct = [c for c in counts if len(set(c.cells)) == len(c.cells) >= 10]
    doubtful = [c for c in distinct if 2 * len(distinct) < len(counts) and len(distinct) < 4]
    doubtful = [c for c in doubtful if len(c.cells) >= 20 and all(map(str.isdecimal, c.values))]
    doubtful += [c for c in distinct if c.is_named_like_a_number and c not in doubtful]
    if label:
        code = re.compile(re.escape(label) + r"[ _.]?(id|code|num|no)", re.IGNORECASE)
        doubtful += [c for c in counts if code.fullmatch(c.name)]
    if doubtful:
        note(
            f"Read as counts, but perhaps ids or codes: {listed(c.name for c in doubtful)}. "
            f"If so, set {option('ignore')}."
        )
