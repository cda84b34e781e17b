"""JSON Lines: one object a row. A count whose key a row lacks is 0."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from fst._io.batch import Batch, groups
from fst._io.labels import text_labels
from fst._io.options import Options
from fst._io.source import Source
from fst._io.tables.columns import choose
from fst._io.tables.numbers import Numbers
from fst._io.tables.table import SAMPLE
from fst._io.text import CHARACTERS, text_batch
from fst._util.columns import csr
from fst._util.types import Array, Sparse
from fst._util.wording import shown

Record = tuple[int, dict[str, Any], int]
"""A line's number, object and length."""


def batches(source: Source, options: Options) -> Iterator[Batch]:
    records = _records(source)
    if not (sample := list(islice(records, SAMPLE))):
        return
    columns: dict[str, list[object]] = {}
    for _, record, _ in sample:
        for key, value in record.items():
            columns.setdefault(key, []).append(value)
    keys = sorted(columns)
    for key in keys:
        if len(columns[key]) < len(sample):  # so that one count does not pass for an id
            columns[key] += [None] * min(2, len(sample) - len(columns[key]))
    roles = choose(keys, [columns[key] for key in keys], source, options)
    others = {*keys, *options.ignore} - {keys[i] for i in roles.counts}
    numbers = Numbers(source)
    for group in groups(chain(sample, records), lambda record: record[2] + 30, CHARACTERS):
        y = None
        if roles.label is not None:
            cells = _cells(group, keys[roles.label], source, options.like is None)
            y = text_labels(cells, [line for line, _, _ in group], source, options)
        if roles.text is None:
            X, names = _counts(group, others, numbers)
            yield Batch(X, y, names)
        else:
            yield text_batch(_cells(group, keys[roles.text], source, True), y, source, options)


def _records(source: Source) -> Iterator[Record]:
    decode = json.JSONDecoder(parse_float=str, parse_int=str).decode  # labels stay as written
    for line, text in source.lines():
        if text.strip():
            try:
                record = decode(text)
            except (ValueError, RecursionError) as error:
                cause = f"each line must be one JSON object ({getattr(error, 'msg', error)})"
                raise source.error(cause, line) from None
            if not isinstance(record, dict):
                raise source.error("each line must be one JSON object, not a list or a value", line)
            yield line, record, len(text)


def _cells(group: list[Record], key: str, source: Source, required: bool) -> list[str]:
    cells = []
    for line, record, _ in group:
        if required and key not in record:
            raise source.error(f"the key {shown(key)} is missing", line)
        if isinstance(cell := record.get(key), list | dict):
            raise source.error(
                f"the key {shown(key)} holds several values, but must hold one", line
            )
        cells.append(
            "" if cell is None else json.dumps(cell) if isinstance(cell, bool) else str(cell)
        )
    return cells


def _counts(group: list[Record], others: set[str], numbers: Numbers) -> tuple[Sparse, Array]:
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
    return X, np.array(list(places), object)
