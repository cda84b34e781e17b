"""A table with a feature in each line and a sample in each column. It is read whole."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fst._data.annotated import make_unique
from fst._read.job import Job
from fst._read.labels import clean
from fst._read.layout.column import (
    FEATURE_HEADING,
    ID_HEADING,
    ColumnSample,
    columns_named,
    find_column,
    listed_names,
    refuse_unnamed,
)
from fst._read.layout.labels_file import LabelsFile
from fst._read.sheet import Chunk, Metadata, Sheet
from fst._read.source import Source
from fst._util import sparse
from fst._util.checks import MAX_FEATURES, check_limit
from fst._util.messages import listed, note, option, spelled
from fst._util.types import Array, Sparse


def transposed(
    sheet: Sheet, source: Source, job: Job, labels_file: LabelsFile | None
) -> tuple[Sheet, Job]:
    """The sheet whose columns are this one's lines, and the job less the options used up here."""
    options = job.options
    header = sheet.header
    for name in ("text", "feature", "terms"):
        if getattr(options, name) and name not in job.borrowed:
            raise ValueError(f"{option(name)} has no use with {option('transpose')}")
    ignored = {position for name in options.ignore for position in columns_named(name, header)}
    columns = [
        ColumnSample(position, header[position], cells)
        for position, cells in sheet.sample.items()
        if position not in ignored
    ]
    key = _feature_name_column(columns, sheet, job, labels_file)
    samples = _sample_columns([c for c in columns if c.position != key], sheet.metadata)
    label_names = [name for name in (options.label, job.known.label) if name]
    is_header_labels = any(columns_named(name, [header[key]]) for name in label_names)
    X, line_names, word_lines = _read_lines(sheet, source, key, samples, is_header_labels)

    sample_names = None
    if not options.no_header and line_names[0] != header[key]:
        sample_names = np.array(header, object)[samples]
    # Where some lines describe the samples, one that is called like an id does so too.
    describing = list(word_lines)
    if word_lines:
        describing += [i for i, name in enumerate(line_names) if ID_HEADING.fullmatch(name)]

    def cells(position: int) -> Sequence[Any]:
        if position in word_lines:
            return word_lines[position]
        return list(map(spelled, X[:, [position]].toarray()[:, 0].tolist()))

    def chunks(count_columns: list[int]) -> Iterator[Chunk]:
        are_all_counts = len(count_columns) == len(line_names)
        counts = X if are_all_counts else X[:, count_columns].sorted_indices()
        yield Chunk(
            n_rows=len(samples),
            line_of=lambda row: samples[row] + 1,
            cells=cells,
            counts=lambda: counts,
            row_names=sample_names,
        )

    metadata = Metadata(
        not_counts=frozenset(line_names[i] for i in describing),
        is_typed=True,
        may_have_totals=True,
        unlabelled_kind=None if word_lines or label_names else "the table",
        column_noun="line",
    )
    sample = dict.fromkeys(describing, ())
    ignored_lines = tuple(name for name in options.ignore if not columns_named(name, header))
    return (
        Sheet(chunks, metadata=metadata, header=line_names, sample=sample, unit="column"),
        replace(
            job, options=replace(options, id="none", ignore=ignored_lines, text=(), feature=())
        ),
    )


def _read_lines(
    sheet: Sheet, source: Source, key: int, samples: list[int], is_header_labels: bool
) -> tuple[Sparse, list[str], dict[int, list[Any]]]:
    """The counts as samples by lines, the name of each line, and the cells of the lines of words.

    The counts of a line of words are 0. A header that holds the labels is the first such line.
    """
    names: list[str] = []
    word_lines: dict[int, list[Any]] = {}
    blocks = []
    if is_header_labels:
        names.append(sheet.header[key])
        word_lines[0] = [sheet.header[position] for position in samples]
        blocks.append(sparse.csr_array((1, len(samples))))
    for chunk in sheet.chunks(samples):
        chunk_names = list(map(clean, chunk.cells(key)))
        is_filled = np.ones(chunk.n_rows, bool) if chunk.is_empty is None else ~chunk.is_empty
        for row in np.flatnonzero(is_filled).tolist():
            if not chunk_names[row]:
                raise source.error("the feature has no name", chunk.line_of(row), sheet.unit)
            if chunk.table is not None:
                cells = chunk.table[row, samples]
                if _holds_words(cells):
                    word_lines[len(names)] = cells.tolist()
                    chunk.table[row, samples] = "0"
            names.append(chunk_names[row])
        assert chunk.counts is not None
        blocks.append(chunk.counts()[is_filled])
        check_limit(len(names), MAX_FEATURES, "features")
    return sparse.vstack(blocks, "csr").T.tocsr(), make_unique(names), word_lines


def _holds_words(cells: Array) -> bool:
    """Whether a line describes the samples. One odd cell among numbers is a fault instead."""
    if str(cells[0]).isdecimal():  # This settles the usual case quickly.
        return False
    line = ColumnSample(position=0, name="", cells=cells.tolist())
    return not line.is_mostly_numbers and not line.is_numeric


def _feature_name_column(
    columns: list[ColumnSample], sheet: Sheet, job: Job, labels_file: LabelsFile | None
) -> int:
    """The column that names the features: the first, unless that plainly is a sample."""
    name = job.options.id or sheet.metadata.id
    if name is not None:
        return find_column(name, sheet.header, "id")
    for column in columns:
        if FEATURE_HEADING.fullmatch(column.name):
            return column.position
    first = columns[0]
    words = [column for column in columns if column.values and not column.is_mostly_numbers]
    if first in words or job.options.no_header or not first.name:
        return first.position
    # The headings of samples tend to differ only in their digits, as S1 and S2 do.
    patterns = [re.sub(r"\d+", "0", column.name) for column in columns if column not in words]
    is_first_a_sample = (
        patterns[0] in patterns[1:]
        or (first.repeats and words)
        or (labels_file and labels_file.has_row_name(first.name))
    )
    if not is_first_a_sample:
        return first.position
    if len(words) != 1:
        raise ValueError(
            f"no column plainly names the features; name one with {option('id')}: "
            f"{listed(sheet.header)}"
        )
    return words[0].position


def _sample_columns(columns: list[ColumnSample], metadata: Metadata) -> list[int]:
    """The columns of counts. Those of words, such as a taxonomy, describe the features."""
    filled = [column for column in columns if column.name or column.values]
    samples = [c for c in filled if c.is_mostly_numbers and c.name not in metadata.not_counts]
    if not samples:
        raise ValueError(f"no column holds counts: {listed_names(columns)}")
    refuse_unnamed(samples)
    headings = [column.name for column in samples]
    if all(map(str.isdecimal, headings)) and "0" in headings[1:]:
        raise ValueError(f"the first row looks like data; if it is, set {option('no_header')}")
    if others := set(filled).difference(samples):
        note(f"Columns left out: {listed_names(c for c in filled if c in others)}.")
    return [column.position for column in samples]
