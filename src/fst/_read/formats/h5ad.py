"""AnnData, as an .h5ad file or in memory."""

from collections.abc import Iterator
from contextlib import nullcontext
from functools import cache, partial
from typing import Any

import numpy as np

from fst._data.annotated import PROBE, Annotated, InMemory, named_matrices
from fst._read.formats.hdf5 import csc_rows, csr_rows, dense_rows, hdf5, intact, objects
from fst._read.labels import cleaned
from fst._read.sheet import Chunk, Counts, Declared, Request, Sheet
from fst._read.source import Source
from fst._util.messages import listed, spelled
from fst._util.sparse import tidy
from fst._util.types import Array, Sparse


def is_annotated_file(source: Source) -> bool:
    with intact(source):
        return "obs" in hdf5(source)


def sheet(source: Source, request: Request) -> Sheet:
    """The columns are those of ``obs``."""
    asked, guard = (
        request.options.layer,
        partial(intact, source) if source.cells is None else nullcontext,
    )
    with guard():
        cells = _Stored(hdf5(source)) if source.cells is None else InMemory(source.cells)
        layer = cells.layer(asked, request.layer)
        width = len(cells.var(None, layer))

    def column(rows: slice, at: int | None) -> Any:
        with guard():
            values = cells.obs(None if at is None else cells.columns[at], rows).tolist()
        return cleaned([spelled(x) if isinstance(x, float) and x == x else x for x in values])

    def chunks(_: list[int]) -> Iterator[Chunk]:
        top = 0
        with guard():
            for X in cells.rows(layer):
                own = partial(column, slice(top, top := top + X.shape[0]))
                if X.shape != (len(names := own(None)), width):
                    raise source.error("the matrix does not fit obs and var; the file is damaged")
                yield Chunk(len(names), cells=own, counts=partial(Counts, tidy(X)), row_names=names)

    def names() -> dict[str, list[str]]:
        with guard():
            return {own or "": cells.genes(layer, own) for own in (None, *cells.var_columns(layer))}

    settled = layer if layer in (asked, request.layer) else None
    declared = Declared(is_typed=True, is_annotation=True, layer=settled, noun="column of obs")
    sample = dict.fromkeys(range(len(cells.columns)), ())
    return Sheet(chunks, declared, cells.columns, sample, "row", names=names)


class _Stored(Annotated):
    """A file as anndata writes it since its release 0.7."""

    def __init__(self, file: Any) -> None:
        if "obs" not in file or "var" not in file:
            raise ValueError(f"this HDF5 file is no AnnData, as it holds {listed(file)}")
        if not hasattr(file["obs"], "keys"):
            raise ValueError("this is from anndata before 0.7; read and write it with a newer one")
        self._file, self.columns = file, _columns_of(file["obs"])

        def stored(path: str) -> Any:
            is_there = path in file and file[path].attrs.get("encoding-type") not in (
                "null",
                b"null",
            )
            return file[path] if is_there else None

        layers = {name: stored(f"layers/{name}") for name in file.get("layers", ())}
        self.matrices = named_matrices(stored("X"), layers, stored("raw/X"))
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
        return self._values(frame[_text(frame.attrs["_index"]) if column is None else column], rows)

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
    return [_text(name) for name in frame.attrs.get("column-order", ())]


def _text(attribute: Any) -> str:
    """Julia and R write fixed-size bytes."""
    return attribute.decode() if isinstance(attribute, bytes) else str(attribute)
