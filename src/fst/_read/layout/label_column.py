"""Which column holds the labels: of a table, an ARFF file, ``obs``, or a file of labels."""

import re
from collections.abc import Sequence

from fst._read.job import Job
from fst._read.layout.column import FEATURE_HEADING, ColumnSample, columns_named, find_column
from fst._read.options import ReadOptions
from fst._read.sheet import Metadata
from fst._util.messages import listed, option, shown, spelled

_TAXONOMY_HEADING = re.compile(r"taxonomy|consensus ?lineage", re.IGNORECASE)
_IF_TRANSPOSED = f"if the samples are in columns, set {option('transpose')} and {option('labels')}"


def given_label(
    header: Sequence[str], taken: set[int], metadata: Metadata, job: Job, *, recalls: bool = True
) -> int | None:
    """The column of labels that the option names, or else an earlier file, or else this one.

    An earlier file counts only if it `recalls`, and cannot name a column that is `taken`.
    """
    if job.options.label is not None:
        return find_column(job.options.label, header, "label")
    if recalls and job.known.label is not None:
        found = set(columns_named(job.known.label, header)) - taken
        if len(found) == 1:
            return found.pop()
    return header.index(metadata.labels[0]) if len(metadata.labels) == 1 else None


def indicator_columns(header: Sequence[str], metadata: Metadata, job: Job) -> list[int]:
    """The columns of 0 and 1 that each stand for a label.

    They are the option's, or else the training data's if all are here, or else the file's own.
    """
    options = job.options
    remembered = job.known
    if options.label_columns:
        found = [i for spec in options.label_columns for i in _columns_of(spec, header)]
        return list(dict.fromkeys(found))
    if options.label is not None:
        return []
    if remembered.label is not None and columns_named(remembered.label, header):
        return []
    names = remembered.label_columns
    if names and all(columns_named(name, header) for name in names):
        return [find_column(name, header, "label_columns") for name in names]
    return list(map(header.index, metadata.labels)) if len(metadata.labels) > 1 else []


def _columns_of(spec: str, header: Sequence[str]) -> list[int]:
    """The columns that "name", "one,another" or "first:last" stands for."""
    if columns_named(spec, header) or ("," not in spec and ":" not in spec):
        return [find_column(spec, header, "label_columns")]
    if "," in spec:
        return [i for part in spec.split(",") for i in _columns_of(part.strip(), header)]
    ends = [find_column(name.strip(), header, "label_columns") for name in spec.split(":", 1)]
    return list(range(min(ends), max(ends) + 1))


def guess_label(
    free: list[ColumnSample],
    header: Sequence[str],
    metadata: Metadata,
    job: Job,
    *,
    has_text: bool = False,
) -> int | None:
    """The one of the `free` columns that plainly is the label. Only new data may have none."""
    free = [column for column in free if column.name not in metadata.not_labels]
    usual = [column for column in free if column.has_label_heading]
    likely = [
        [column for column in free if column.name in names]
        for names in map(set, metadata.likely_labels)
    ]
    if len(usual) == 1 and usual[0].is_nested and (job.sets_features or usual[0].has_lists):
        return usual[0].position
    fields = [name for column in free for name in column.fields]
    free = [column for column in free if not column.is_nested]
    usual = [column for column in usual if not column.is_nested]

    if metadata.is_typed:
        for candidates in (usual, *likely):
            if len(candidates) == 1:
                return candidates[0].position
    else:
        all_likely = [column for group in likely for column in group]
        candidates = _candidates_by_cells(free, usual, all_likely, job, has_text=has_text)
        if len(candidates) == 1:
            [label] = candidates
            if label not in usual:
                _check_guessed_label(label, header, has_text=has_text)
            return label.position

    if not job.sets_features:
        return None
    advice = _advice_without_label(free, header, metadata, job.options, has_text=has_text)
    if fields:
        advice = (
            f", or those of 0 and 1 with {option('label_columns')}; nested are {listed(fields)}"
        )
    raise ValueError(
        f"no {metadata.column_noun} is plainly the label; name one with {option('label')}{advice}. "
        f"The {metadata.column_noun}s are: {listed(header) or 'none'}"
    )


def _candidates_by_cells(
    free: list[ColumnSample],
    usual: list[ColumnSample],
    likely: list[ColumnSample],
    job: Job,
    *,
    has_text: bool,
) -> list[ColumnSample]:
    """The columns that could be the label, in a table that does not declare its columns.

    The `usual` ones have a label's heading, and the `likely` ones are those that the file suggests.
    """
    # Among counts, a numeric column called "class" may well be the count of that word.
    if named := [column for column in usual if has_text or not column.is_numeric]:
        return named
    words = [column for column in free if not column.is_numeric]
    # Beside a text, numbers may be labels as well as words may.
    eligible = free if has_text else words
    categorical = list(dict.fromkeys([column for column in eligible if column.repeats] + likely))
    if job.sets_features:
        return list(dict.fromkeys(usual + categorical)) or (words or eligible)
    if usual or (job.known.label is not None and not job.needs_labels):
        return usual
    classes = set(map(spelled, getattr(job.like, "classes", ())))
    with_classes = [
        column
        for column in eligible
        if not column.name.endswith("prediction")  # That of `fst predict` is no true label.
        and 2 * sum(value in classes for value in column.values) > len(column.cells)
    ]
    if with_classes or job.keeps_every_row:
        return with_classes
    filled = [column for column in categorical if len(column.values) == len(column.cells)]
    return filled if job.needs_labels else [column for column in filled if column in words]


def _check_guessed_label(label: ColumnSample, header: Sequence[str], *, has_text: bool) -> None:
    """Refuse a column that was only the last one left, and plainly is something else."""
    n_rows = len(label.values)
    is_transposed = FEATURE_HEADING.fullmatch(header[0]) or _TAXONOMY_HEADING.fullmatch(label.name)
    if is_transposed and not has_text:
        cause = "seems to describe features"
    elif n_rows > 3 and label.n_distinct > 0.95 * n_rows:
        cause = f"would give {label.n_distinct} classes in {n_rows} rows"
    else:
        return
    advice = _if_no_header() if has_text else _IF_TRANSPOSED
    raise ValueError(
        f"no column is plainly the label, as {shown(label.name)} {cause}; "
        f"name one with {option('label')}, or {advice}"
    )


def _advice_without_label(
    free: list[ColumnSample],
    header: Sequence[str],
    metadata: Metadata,
    options: ReadOptions,
    *,
    has_text: bool,
) -> str:
    """What else than naming the column may help, as the end of a sentence, or ""."""
    if metadata.is_typed:
        if metadata.is_annotation or metadata.column_noun == "line":
            return f", or give a table of them as {option('labels')}"
        return ""
    if has_text and sum(set(column.values) == {"0", "1"} for column in free) > 1:
        return f", or those of 0 and 1 with {option('label_columns')}"
    if advice := layout_advice(header, options):
        return advice
    has_words = any(not column.is_numeric for column in free)
    return f"; {_IF_TRANSPOSED}" if has_words and not has_text else ""


def layout_advice(header: Sequence[str], options: ReadOptions) -> str:
    """What may help with a table whose columns make no sense, as the end of a sentence, or ""."""
    if FEATURE_HEADING.fullmatch(header[0]) or _TAXONOMY_HEADING.fullmatch(header[-1]):
        return f"; {_IF_TRANSPOSED}"
    is_like_data = any(name.count(" ") > 2 or name.isdecimal() for name in header[:20])
    if is_like_data and not options.no_header:
        return f"; {_if_no_header()}"
    return ""


def _if_no_header() -> str:
    return f"if the first row is no header, set {option('no_header')}"
