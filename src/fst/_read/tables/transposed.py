"""A table with a feature in each line and a sample in each column. It is read whole."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from fst._data.annotated import told_apart
from fst._read.batch import Batch
from fst._read.labels import LABEL_NAMES, clean, text_labels
from fst._read.options import Options
from fst._read.source import Source
from fst._read.tables.column import Column
from fst._read.tables.columns import FEATURE_HEADING, find, ignored_columns
from fst._read.tables.numbers import Numbers
from fst._read.tables.totals import Totals
from fst._util.limits import MAX_FEATURES, check_limit
from fst._util.wording import listed, option, shown


def transposed(
    header: list[str],
    parts: Iterable[list[tuple[int, Sequence[Any]]]],
    source: Source,
    options: Options,
    numbers: Numbers,
) -> Iterator[Batch]:
    """One column names the features. `label` and `groups` may name lines of the table."""
    for name in ("text", "terms"):
        if getattr(options, name) and not options.shared:
            raise ValueError(f"{option(name)} has no use with {option('transpose')}")
    key = next((i for i, name in enumerate(header) if FEATURE_HEADING.fullmatch(name)), 0)
    key = key if options.id is None else find(options.id, header, "id")
    wanted = {"label": options.label or options.remembered.label, "groups": options.groups}
    roles = {n.casefold(): what for what, n in wanted.items() if n and options.labels is None}
    beside: dict[str, Sequence[Any]] = {}
    blocks, features, columns = [], [], None
    for part in parts:
        rows = []
        for line, cells in part:
            if what := roles.get((name := clean(cells[key])).casefold()):
                beside[what] = cells
            elif not name:
                raise source.error("the feature has no name", line, numbers.unit)
            elif name.lower() in LABEL_NAMES and not Column(0, "", cells[key + 1 :]).is_numeric:
                beside.setdefault("label", cells)
            else:
                rows.append((line, cells))
                features.append(name)
        if rows:
            table = np.array([cells for _, cells in rows], object)
            columns = _samples(header, key, table, source, options) if columns is None else columns
            samples, lines = np.array(header, object)[columns], np.array([n for n, _ in rows])
            blocks.append(numbers.matrix(table[:, columns], lines, samples))
            check_limit(len(features), MAX_FEATURES, "features")
    if columns is None:
        return
    if options.labels is None and options.like is None:
        if missing := [what for what in roles.values() if what not in beside]:
            raise ValueError(
                f"{option(missing[0])} is {shown(wanted[missing[0]])}, but no line begins with "
                f"that; to name a column of another table, give it as {option('labels')}"
            )
        if "label" not in beside:
            raise ValueError(
                f"the table holds no labels; give a file of them as {option('labels')}"
            )
    X = sparse.vstack(blocks, "csr").T.tocsr()
    names = np.array(told_apart(features, source.note), object)
    totals = Totals(source, "column", options.predicting)
    kept = totals.columns_kept(X, names, "line")
    at = totals.rows_kept(X, samples[:, None], columns + 1)
    columns = columns[at]
    y, groups = (
        text_labels([own[i] for i in columns], columns + 1, source, options, "column", noun)
        if (own := beside.get(what)) is not None
        else None
        for what, noun in (("label", "label"), ("groups", "group"))
    )
    if "label" in beside:
        source.choices = source.choices._replace(label=clean(beside["label"][key]))
    if X.shape != (len(at), len(kept)):
        X = X[at][:, kept].sorted_indices()
    row_names = None if options.no_header else samples[at]
    yield Batch(X, y, names[kept], groups=groups, row_names=row_names)


def _samples(header: list[str], key: int, table: Any, source: Source, options: Options) -> Any:
    """The columns of counts. Those of words, such as a taxonomy, describe the features."""
    taken = {key, *ignored_columns(header, options)}
    free = [Column(i, name, table[:200, i]) for i, name in enumerate(header) if i not in taken]
    free = [column for column in free if column.name or column.values]
    counts = [c for c in free if c.is_mostly_numbers]
    if not counts:
        raise ValueError(f"no column holds counts: {listed(header)}")
    if unnamed := [c.at + 1 for c in counts if not c.name]:
        raise ValueError(f"column {unnamed[0]} has no name in the header")
    if all(c.name.isdecimal() for c in counts) and any(c.name == "0" for c in counts[1:]):
        raise ValueError(f"the first row looks like data; if it is, set {option('no_header')}")
    if len(counts) < len(free):
        source.note(f"Columns left out: {listed(c.name for c in free if not c.is_mostly_numbers)}.")
    return np.array([c.at for c in counts])
