"""AnnData, as an .h5ad file or in memory."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from fst._data.annotated import PROBE, Annotated, InMemory, left_out
from fst._read.batch import Batch
from fst._read.formats.hdf5 import csc_rows, csr_rows, dense_rows, hdf5, objects
from fst._read.formats.matrix import canonical
from fst._read.labels import LABEL_NAMES, clean
from fst._read.options import Options
from fst._read.source import Source
from fst._util.types import Array, Sparse
from fst._util.wording import listed, option, shown, spelled


def is_annotated_file(source: Source) -> bool:
    with hdf5(source) as file:
        return "obs" in file


def batches(source: Source, options: Options) -> Iterator[Batch]:
    if source.cells is not None:
        yield from _batches(InMemory(source.cells), source, options)
    else:
        with hdf5(source) as file:
            yield from _batches(_Stored(file), source, options)


def _batches(cells: Annotated, source: Source, options: Options) -> Iterator[Batch]:
    asked = None if options.shared and options.layer not in cells.matrices else options.layer
    layer = cells.layer(asked, options.remembered.layer, source.note)
    label, group = _columns(cells, options)
    id = None if options.id is None else cells.column(options.id, "id")
    genes = cells.genes(layer, _gene_column(cells, layer, options), source.note)
    is_settled = layer in (asked, options.remembered.layer)
    source.choices = source.choices._replace(label=label, layer=layer if is_settled else None)
    if label is not None:
        source.note(f"Labels are the column {shown(label)} of obs.")
    total, lacking, example = 0, 0, None
    for X in cells.rows(layer):
        rows, total = slice(total, total + X.shape[0]), total + X.shape[0]
        names = _texts(cells.obs(id, rows))
        y, groups = (None if c is None else _texts(cells.obs(c, rows)) for c in (label, group))
        if X.shape != (len(names), len(genes)):
            raise source.error("the matrix does not fit obs and var; the file is damaged")
        batch = Batch(canonical(X), y, genes, groups=groups, row_names=names)
        if y is not None and not (known := y != "").all():
            if options.like is None or options.shared:
                lacking, example = lacking + int((~known).sum()), example or names[known.argmin()]
                batch = batch.take(np.flatnonzero(known))
            else:
                source.note("Rows lack a label, so the file counts as unlabelled.")
                batch = batch._replace(y=None)
        if batch.groups is not None and (empty := batch.groups == "").any():
            if options.like is None:
                assert batch.row_names is not None
                name = batch.row_names[empty.argmax()]
                raise source.error(f"the group of {shown(name)} is missing")
            batch = batch._replace(groups=None)
        yield batch
    if lacking == total > 0:
        raise source.error(f"the column {shown(label)} of obs is empty")
    if lacking:
        source.note(left_out(lacking, total, example))


def _columns(cells: Annotated, options: Options) -> tuple[str | None, str | None]:
    """Those of ``obs`` with the labels and the groups."""
    if options.labels is not None:
        return None, None
    group = None
    if options.groups is not None and (options.like is None or options.groups in cells.columns):
        group = cells.column(options.groups, "groups")
    if options.label is not None:
        return cells.column(options.label, "label"), group
    remembered = [name for name in cells.columns if name == options.remembered.label]
    found = remembered or [name for name in cells.columns if name.lower() in LABEL_NAMES]
    if len(found) != 1 and options.like is None:
        raise ValueError(
            f"name the column of obs that holds the labels with {option('label')}, or give a "
            f"table of them as {option('labels')}; obs has {listed(cells.columns) or 'no columns'}"
        )
    return found[0] if len(found) == 1 else None, group


def _gene_column(cells: Annotated, layer: str, options: Options) -> str | None:
    """The column of ``var`` that names the genes, or None for its index."""
    columns = cells.var_columns(layer)
    if options.gene_names is not None and (options.gene_names in columns or not options.shared):
        return options.gene_names
    if options.like is None:
        return None

    def found(column: str | None) -> int:
        names = cells.var(column, layer)
        is_text = all(isinstance(name, str) for name in names)
        return len(set(options.trained.find(names).tolist()) - {-1}) if is_text else 0

    return None if found(None) else max([None, *columns], key=found)


def _texts(values: Array) -> Array:
    """Each as a label, and "" for a missing one. Equal ones share one string."""
    cells = values.tolist()
    known = {cell: clean(spelled(cell) if cell == cell and cell else cell) for cell in set(cells)}
    known |= {cell: "0" for cell in known if isinstance(cell, float) and cell == 0}
    return np.array([known[cell] for cell in cells], object)


class _Stored(Annotated):
    """A file as anndata writes it since its release 0.7."""

    def __init__(self, file: Any) -> None:
        if "obs" not in file or "var" not in file:
            raise ValueError(f"this HDF5 file is no AnnData, as it holds {listed(file)}")
        if not hasattr(file["obs"], "keys"):
            raise ValueError("this is from anndata before 0.7; read and write it with a newer one")
        self._file, self.columns = file, _columns_of(file["obs"])
        paths = {"X": "X", **{n: f"layers/{n}" for n in file.get("layers", ())}, "raw": "raw/X"}
        self.matrices = {
            name: file[path]
            for name, path in paths.items()
            if path in file and file[path].attrs.get("encoding-type") != "null"
        }
        self._categories = cache(lambda path: np.append(self._values(file[path]), [None]))

    def first_values(self, layer: str) -> Array:
        X = self.matrices[layer]
        return X["data"][:PROBE] if hasattr(X, "keys") else X[: PROBE // max(X.shape[-1], 1) + 1]

    def rows(self, layer: str) -> Iterator[Sparse]:
        X = self.matrices[layer]
        if not hasattr(X, "keys"):
            return dense_rows(X)
        is_csc = "csc" in str(X.attrs.get("encoding-type"))
        return (csc_rows if is_csc else csr_rows)(X, X.attrs["shape"])

    def obs(self, column: str | None, rows: slice) -> Array:
        return self._column(self._file["obs"], column, rows)

    def var_columns(self, layer: str) -> list[str]:
        return _columns_of(self._var(layer))

    def var(self, column: str | None, layer: str) -> Array:
        return self._column(self._var(layer), column, slice(None))

    def _var(self, layer: str) -> Any:
        return self._file["raw/var" if self.matrices[layer].name == "/raw/X" else "var"]

    def _column(self, frame: Any, column: str | None, rows: slice) -> Array:
        return self._values(frame[frame.attrs["_index"] if column is None else column], rows)

    def _values(self, stored: Any, rows: slice = slice(None)) -> Array:
        if not hasattr(stored, "keys"):
            if "categories" not in stored.attrs:
                return objects(stored, rows)
            return self._categories(self._file[stored.attrs["categories"]].name)[stored[rows]]
        if "codes" in stored:  # a code of -1 is a missing value
            return self._categories(stored["categories"].name)[stored["codes"][rows]]
        values = objects(stored["values"], rows)
        values[stored["mask"][rows]] = None
        return values


def _columns_of(frame: Any) -> list[str]:
    return [str(name) for name in frame.attrs.get("column-order", ())]
