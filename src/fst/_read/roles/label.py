"""Which column holds the labels: of a table, an ARFF file, ``obs``, or a table of labels."""

import re
from collections.abc import Sequence

from fst._read.job import Job
from fst._read.labels import LABEL_NAMES
from fst._read.options import ReadOptions
from fst._read.roles.column import FEATURE_HEADING, Column, find, matching
from fst._read.sheet import Declared
from fst._util.messages import listed, option, shown, spelled

_TAXONOMY = re.compile(r"taxonomy|consensus ?lineage", re.IGNORECASE)
_IN_COLUMNS = f"if the samples are in columns, set {option('transpose')} and {option('labels')}"


def given_label(
    header: Sequence[str], taken: set[int], declared: Declared, job: Job, *, recalls: bool = True
) -> int | None:
    """That of the option, else that of an earlier file if it `recalls`, else the file's own."""
    if job.options.label is not None:
        return find(job.options.label, header, "label")
    before = job.remembered.label if recalls else None
    if before is not None and len(found := set(matching(before, header)) - taken) == 1:
        return found.pop()
    return header.index(declared.labels[0]) if len(declared.labels) == 1 else None


def label_columns(header: Sequence[str], declared: Declared, job: Job) -> list[int]:
    """The columns of 0 and 1 that each stand for a label: the option's, the training data's if they
    are all here, or the file's own."""
    options, before = job.options, job.remembered
    if options.label_columns:
        found = (at for spec in options.label_columns for at in _columns_of(spec, header))
        return list(dict.fromkeys(found))
    if options.label is not None or (before.label is not None and matching(before.label, header)):
        return []
    if before.label_columns and all(matching(name, header) for name in before.label_columns):
        return [find(name, header, "label_columns") for name in before.label_columns]
    return list(map(header.index, declared.labels)) if len(declared.labels) > 1 else []


def _columns_of(spec: str, header: Sequence[str]) -> list[int]:
    """Those of a name, of names with commas between, or from one name to another after a colon."""
    if matching(spec, header) or not {",", ":"} & set(spec):
        return [find(spec, header, "label_columns")]
    if "," in spec:
        return [at for part in spec.split(",") for at in _columns_of(part.strip(), header)]
    first, last = sorted(find(name.strip(), header, "label_columns") for name in spec.split(":", 1))
    return list(range(first, last + 1))


def guessed_label(
    free: list[Column],
    header: Sequence[str],
    declared: Declared,
    job: Job,
    *,
    of_text: bool = False,
) -> int | None:
    """The one of the `free` columns that plainly is the label. Only new data may have none."""
    free = [column for column in free if column.name not in declared.not_labels]
    usual = [column for column in free if column.name.lower() in LABEL_NAMES]
    likely = [[c for c in free if c.name in own] for own in map(set, declared.likely_labels)]
    if len(usual) == 1 and usual[0].is_nested and (job.learns or usual[0].has_lists):
        return usual[0].at
    free, usual = ([c for c in own if not c.is_nested] for own in (free, usual))
    ranks = (
        [usual, *likely] if declared.is_typed else [_by_cells(free, usual, likely, of_text, job)]
    )
    if label := next((own[0] for own in ranks if len(own) == 1), None):
        if label not in usual and not declared.is_typed:
            _check_guessed_label(label, header, of_text)
        return label.at
    if not job.learns:
        return None
    cure = f", or give a table of them as {option('labels')}" * (
        declared.is_annotation or declared.noun == "line"
    )
    if not declared.is_typed:
        has_words = not of_text and any(not column.is_numeric for column in free)
        cure = hint(header, job.options) or f"; {_IN_COLUMNS}" * has_words
        if of_text and sum(set(column.values) == {"0", "1"} for column in free) > 1:
            cure = f", or those of 0 and 1 with {option('label_columns')}"
    raise ValueError(
        f"no {declared.noun} is plainly the label; name one with {option('label')}{cure}: "
        f"{listed(header) or 'there is none'}"
    )


def _by_cells(
    free: list[Column], usual: list[Column], likely: list[list[Column]], of_text: bool, job: Job
) -> list[Column]:
    """The candidates in a table that does not declare its columns."""
    # Among counts, a numeric column called "class" may well be the count of that word.
    if named := [column for column in usual if of_text or not column.is_numeric]:
        return named
    words = [column for column in free if not column.is_numeric]
    repeating = list(
        dict.fromkeys([*(c for c in words if c.repeats), *(c for own in likely for c in own)])
    )
    if job.learns:
        return [*usual, *repeating] or words or free * of_text
    if job.tests or (job.trained.label is None and not job.predicts):
        return [
            *usual,
            *(column for column in repeating if len(column.values) == len(column.cells)),
        ]
    if usual or job.trained.label is not None:
        return usual
    classes = set(map(spelled, getattr(job.like, "classes", ())))
    return [
        c
        for c in (free if of_text else words)
        if 2 * sum(v in classes for v in c.values) > len(c.cells)
    ]


def hint(header: Sequence[str], options: ReadOptions) -> str:
    """For a table whose columns make no sense as they are."""
    if FEATURE_HEADING.fullmatch(header[0]) or _TAXONOMY.fullmatch(header[-1]):
        return f"; {_IN_COLUMNS}"
    is_data = any(name.count(" ") > 2 or name.isdecimal() for name in header[:20])
    if is_data and not options.no_header:
        return f"; if the first row is no header, set {option('no_header')}"
    return ""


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
