"""JSON Lines, or a JSON array: one object a row. A count whose key a row lacks is 0."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

import numpy as np

from fst._read.batch import Batch, groups
from fst._read.options import Options
from fst._read.source import Source
from fst._read.tables.columns import Declared, choose
from fst._read.tables.numbers import Numbers
from fst._read.tables.records import Record, records
from fst._read.tables.table import SAMPLE
from fst._read.text import CHARACTERS, text_batch
from fst._util.columns import csr
from fst._util.types import Array, Sparse
from fst._util.wording import shown


def batches(source: Source, options: Options) -> Iterator[Batch]:
    rows = records(source)
    if extra := source.partition:
        rows = ((line, extra | record, size) for line, record, size in rows)
    if not (sample := list(islice(rows, SAMPLE))):
        return
    columns: dict[str, list[object]] = {}
    for _, record, _ in sample:
        for key, value in record.items():
            columns.setdefault(key, []).append(value)
    keys = sorted(columns)
    for key in keys:
        if len(columns[key]) < len(sample):  # so that one count does not pass for an id
            columns[key] += [None] * min(2, len(sample) - len(columns[key]))
    cells = [columns[key] for key in keys]
    roles = choose(keys, cells, source, options, Declared().beside(extra))
    others = {*keys, *options.ignore} - {keys[i] for i in roles.counts}
    needed = {roles.label} if options.like is None else set()
    needed |= set(roles.text) if len(roles.text) == 1 else set()
    numbers = Numbers(source)

    def column(group: list[Record], at: int) -> list[str]:
        return _cells(group, keys[at], source, at in needed)

    for group in groups(chain(sample, rows), lambda record: record[2] + 30, CHARACTERS):
        lines = [line for line, _, _ in group]
        y, row_names, row_groups = roles.beside(partial(column, group), lines, source, options)
        if roles.text:
            texts = map("\n".join, zip(*(column(group, at) for at in roles.text), strict=True))
            yield text_batch(list(texts), y, row_names, row_groups)
        else:
            X, names = _counts(group, others, numbers)
            yield Batch(X, y, names, groups=row_groups, row_names=row_names)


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
