"""A table with a feature in each line and a sample in each column. It is read whole."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fst._data.annotated import told_apart
from fst._read.job import Job
from fst._read.labels import clean
from fst._read.roles.column import FEATURE_HEADING, ID_NAME, Column, find, matching
from fst._read.roles.label_table import LabelTable
from fst._read.sheet import Chunk, Counts, Declared, Sheet
from fst._read.source import Source
from fst._util import sparse
from fst._util.checks import MAX_FEATURES, check_limit
from fst._util.messages import listed, note, option, spelled
from fst._util.types import Array


def transposed(
    sheet: Sheet, source: Source, job: Job, table: LabelTable | None
) -> tuple[Sheet, Job]:
    """The sheet whose columns are this one's lines, and the job less the options used up here."""
    options, header = job.options, sheet.header
    for name in ("text", "terms"):
        if getattr(options, name) and not job.tests:
            raise ValueError(f"{option(name)} has no use with {option('transpose')}")
    ignored = {at for name in options.ignore for at in matching(name, header)}
    columns = [Column(at, header[at], own) for at, own in sheet.sample.items() if at not in ignored]
    key = _key(columns, sheet, job, table)
    samples = _samples([c for c in columns if c.at != key], sheet.declared)
    names, words, blocks = list[str](), dict[int, list[Any]](), []
    if any(
        matching(name, header[key : key + 1])
        for name in (options.label, job.remembered.label)
        if name
    ):
        names, words = [header[key]], {0: [header[at] for at in samples]}  # the header holds labels
        blocks.append(sparse.csr_array((1, len(samples))))
    for chunk in sheet.chunks(samples):
        own = list(map(clean, chunk.cells(key)))
        is_kept = np.ones(chunk.size, bool) if chunk.is_empty is None else ~chunk.is_empty
        for row in np.flatnonzero(is_kept).tolist():
            if not own[row]:
                raise source.error("the feature has no name", chunk.line(row), sheet.unit)
            if chunk.table is not None and _holds_words(line := chunk.table[row, samples]):
                words[len(names)], chunk.table[row, samples] = line.tolist(), "0"
            names.append(own[row])
        assert chunk.counts is not None
        blocks.append(chunk.counts().X[is_kept])
        check_limit(len(names), MAX_FEATURES, "features")
    X, lines = sparse.vstack(blocks, "csr").T.tocsr(), told_apart(names)
    ids = [at for at, name in enumerate(lines) if words and ID_NAME.fullmatch(name)]
    aside = frozenset(lines[at] for at in (*words, *ids))
    headings = (
        None if options.no_header or lines[0] == header[key] else np.array(header, object)[samples]
    )

    def cells(at: int) -> Sequence[Any]:
        return words.get(at) or list(map(spelled, X[:, [at]].toarray()[:, 0].tolist()))

    def chunks(counts: list[int]) -> Iterator[Chunk]:
        own = Counts(X if len(counts) == len(lines) else X[:, counts].sorted_indices())
        yield Chunk(
            len(samples), lambda row: samples[row] + 1, cells, lambda: own, row_names=headings
        )

    lacks = None if words or options.label or job.remembered.label else "the table"
    declared = Declared(
        aside=aside, is_typed=True, may_have_totals=True, lacks_labels=lacks, noun="line"
    )
    rest = tuple(name for name in options.ignore if not matching(name, header))
    job = replace(job, options=replace(options, id="none", ignore=rest, text=()))
    return Sheet(chunks, declared, lines, dict.fromkeys((*words, *ids), ()), "column"), job


def _holds_words(cells: Array) -> bool:
    """Whether a line describes the samples. One odd cell among numbers is a fault instead."""
    if str(cells[0]).isdecimal():  # the usual case, quickly
        return False
    column = Column(0, "", cells.tolist())
    return not column.is_mostly_numbers and not column.is_numeric


def _key(columns: list[Column], sheet: Sheet, job: Job, table: LabelTable | None) -> int:
    """The column that names the features: the first, unless that plainly is a sample."""
    if (name := job.options.id or sheet.declared.id) is not None:
        return find(name, sheet.header, "id")
    if headed := [c for c in columns if FEATURE_HEADING.fullmatch(c.name)]:
        return headed[0].at
    first, words = columns[0], [c for c in columns if c.values and not c.is_mostly_numbers]
    if first in words or job.options.no_header or not first.name:
        return first.at
    forms = [re.sub(r"\d+", "0", c.name) for c in columns if c not in words]
    is_like_a_sample = forms[0] in forms[1:] or (first.repeats and bool(words))
    if not (is_like_a_sample or (table and table.has_name(first.name))):
        return first.at
    if len(words) != 1:
        raise ValueError(
            f"no column plainly names the features; name one with {option('id')}: "
            f"{listed(sheet.header)}"
        )
    return words[0].at


def _samples(columns: list[Column], declared: Declared) -> list[int]:
    """The columns of counts. Those of words, such as a taxonomy, describe the features."""
    free = [column for column in columns if column.name or column.values]
    counts = [c for c in free if c.is_mostly_numbers and c.name not in declared.aside]
    if not counts:
        raise ValueError(f"no column holds counts: {listed(c.name for c in columns)}")
    if unnamed := [c.at + 1 for c in counts if not c.name]:
        raise ValueError(f"column {unnamed[0]} has no name in the header")
    if all(c.name.isdecimal() for c in counts) and any(c.name == "0" for c in counts[1:]):
        raise ValueError(f"the first row looks like data; if it is, set {option('no_header')}")
    if others := set(free).difference(counts):
        note(f"Columns left out: {listed(c.name for c in free if c in others)}.")
    return [c.at for c in counts]
