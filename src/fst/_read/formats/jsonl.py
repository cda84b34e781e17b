"""JSON Lines, or a JSON array: one object a row. A count whose key a row lacks is 0."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from fst._read.batch import groups
from fst._read.formats.numbers import Numbers
from fst._read.formats.records import Record, records
from fst._read.sheet import ABSENT, CHARACTERS, SAMPLE, Chunk, Counts, Declared, Request, Sheet
from fst._read.source import Source
from fst._util.sparse import csr


def sheet(source: Source, request: Request) -> Sheet | None:
    rows = records(source)
    if not (sample := next(groups(rows, lambda row: source.weight(row[0], 1), SAMPLE), [])):
        return None
    columns: dict[str, list[object]] = {}
    for _, record, _ in sample:
        for key, value in record.items():
            columns.setdefault(key, []).append(value)
    keys = sorted(columns)
    for key in keys:
        if len(columns[key]) < len(sample):  # so that one count does not pass for an id
            columns[key] += [None] * min(2, len(sample) - len(columns[key]))

    def chunks(counts: list[int]) -> Iterator[Chunk]:
        """A key that the first rows lack is a count too."""
        others, numbers = (
            {*keys, *request.options.ignore} - {keys[i] for i in counts},
            Numbers(source),
        )
        every = chain(sample, rows)
        for group in groups(every, lambda row: source.weight(row[0], row[2] + 30), CHARACTERS):
            lines, cells = [line for line, _, _ in group], partial(_cells, group, keys)
            yield Chunk(
                len(group), lines.__getitem__, cells, partial(_counts, group, others, numbers)
            )

    is_sparse = any(len(record) < len(keys) for _, record, _ in sample)
    declared = Declared(has_sparse_names=is_sparse or (source.is_live and len(sample) == 1))
    return Sheet(chunks, declared, keys, dict(enumerate(map(columns.__getitem__, keys))))


def _cells(group: list[Record], keys: list[str], at: int) -> list[Any]:
    cells = (record.get(keys[at], ABSENT) for _, record, _ in group)
    return [json.dumps(cell) if isinstance(cell, bool) else cell for cell in cells]


def _counts(group: list[Record], others: set[str], numbers: Numbers) -> Counts:
    """The counts under all keys but `others`, and those keys, sorted."""
    rows = [[key for key in record if key not in others] for _, record, _ in group]
    keys, sizes = list(chain(*rows)), list(map(len, rows))
    cells = (record[key] for (_, record, _), row in zip(group, rows, strict=True) for key in row)
    lines = np.repeat([line for line, _, _ in group], sizes)
    values = numbers.parse(np.fromiter(cells, object, len(keys)), lines, keys)
    places = {key: i for i, key in enumerate(sorted(set(keys)))}
    indices = np.fromiter(map(places.__getitem__, keys), np.int32, len(keys))
    X = csr(values, indices, np.cumsum([0, *sizes]), len(places))
    X.eliminate_zeros()
    X.sort_indices()
    return Counts(X, np.array(list(places), object))
