"""AnnData, as an .h5ad file or in memory."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from typing import Any

import numpy as np

from fst._data.annotated import PROBE_VALUES, AnnDataInMemory, AnnDataReader, named_matrices
from fst._read.formats import hdf5
from fst._read.labels import clean_labels
from fst._read.sheet import Chunk, FormatRequest, Metadata, Sheet
from fst._read.source import Source
from fst._util.messages import listed, spelled
from fst._util.sparse import tidy
from fst._util.types import Array, Sparse


def is_anndata_file(source: Source) -> bool:
    with hdf5.reporting_damage(source):
        return "obs" in hdf5.open_file(source)


def sheet(source: Source, request: FormatRequest) -> Sheet:
    """A sheet whose columns are those of ``obs``, and whose counts are one of the layers."""

    def reporting_damage() -> AbstractContextManager[None]:
        return hdf5.reporting_damage(source) if source.anndata is None else nullcontext()

    anndata: AnnDataReader
    with reporting_damage():
        if source.anndata is None:
            anndata = _AnnDataFile(hdf5.open_file(source))
        else:
            anndata = AnnDataInMemory(source.anndata)
        layer = anndata.choose_layer(request.options.layer, request.layer)
        n_genes = len(anndata.var(None, layer))

    def obs_cells(rows: slice, position: int | None) -> Any:
        """Part of a column of ``obs`` as text, or without a position, part of its index."""
        column = None if position is None else anndata.obs_columns[position]
        with reporting_damage():
            values = anndata.obs(column, rows).tolist()
        return clean_labels([spelled(x) if isinstance(x, float) and x == x else x for x in values])

    def chunk(X: Sparse, first_row: int) -> Chunk:
        rows = slice(first_row, first_row + X.shape[0])
        names = obs_cells(rows, None)
        if X.shape != (len(names), n_genes):
            raise source.error("the matrix does not fit obs and var; the file is damaged")
        counts = tidy(X)
        return Chunk(
            len(names), cells=partial(obs_cells, rows), counts=lambda: counts, row_names=names
        )

    def chunks(_count_columns: list[int]) -> Iterator[Chunk]:
        first_row = 0
        with reporting_damage():
            for X in anndata.row_blocks(layer):
                yield chunk(X, first_row)
                first_row += X.shape[0]

    def feature_namings() -> dict[str, list[str]]:
        with reporting_damage():
            columns = [None, *anndata.var_columns(layer)]
            return {column or "": anndata.gene_names(layer, column) for column in columns}

    was_requested = layer in (request.options.layer, request.layer)
    return Sheet(
        chunks,
        metadata=Metadata(
            is_typed=True,
            is_annotation=True,
            layer=layer if was_requested else None,
            column_noun="column of obs",
        ),
        header=anndata.obs_columns,
        sample=dict.fromkeys(range(len(anndata.obs_columns)), ()),
        unit="row",
        feature_namings=feature_namings,
    )


class _AnnDataFile(AnnDataReader):
    """An .h5ad file, as anndata writes it since its release 0.7."""

    def __init__(self, file: Any) -> None:
        if "obs" not in file or "var" not in file:
            raise ValueError(f"this HDF5 file is no AnnData, as it holds {listed(file)}")
        if not hdf5.is_group(file["obs"]):
            raise ValueError("this is from anndata before 0.7; read and write it with a newer one")
        self._file = file
        self.obs_columns = _columns_of(file["obs"])
        layers = {name: self._element(f"layers/{name}") for name in file.get("layers", ())}
        self.matrices = named_matrices(self._element("X"), layers, self._element("raw/X"))
        # A missing value has the code -1, which picks the None at the end.
        self._categories = cache(lambda path: np.append(self._values(file[path]), [None]))

    def _element(self, path: str) -> Any:
        """What is stored at a path, or None."""
        if path not in self._file:
            return None
        element = self._file[path]
        return None if element.attrs.get("encoding-type") in ("null", b"null") else element

    def first_values(self, layer: str) -> Array:
        X = self.matrices[layer]
        if hdf5.is_group(X):
            return X["data"][:PROBE_VALUES]
        return X[: PROBE_VALUES // max(X.shape[-1], 1) + 1]

    def row_blocks(self, layer: str) -> Iterator[Sparse]:
        X = self.matrices[layer]
        if not hdf5.is_group(X):
            return hdf5.dense_rows(X)
        if "csc" in str(X.attrs.get("encoding-type")):
            return hdf5.csc_rows(X, X.attrs["shape"])
        return hdf5.csr_rows(X, X.attrs["shape"])

    def obs(self, column: str | None, rows: slice) -> Array:
        return self._column(self._file["obs"], column, rows)

    def var_columns(self, layer: str) -> list[str]:
        return _columns_of(self._var_frame(layer))

    def var(self, column: str | None, layer: str) -> Array:
        return self._column(self._var_frame(layer), column, slice(None))

    def _var_frame(self, layer: str) -> Any:
        is_raw = self.matrices[layer].name == "/raw/X"
        return self._file["raw/var" if is_raw else "var"]

    def _column(self, frame: Any, column: str | None, rows: slice) -> Array:
        if column is None:
            column = _attribute_text(frame.attrs["_index"])
        return self._values(frame[column], rows)

    def _values(self, element: Any, rows: slice = slice(None)) -> Array:
        """Part of a plain, a categorical or a nullable column, as objects."""
        if not hdf5.is_group(element):
            if "categories" not in element.attrs:
                return hdf5.objects(element, rows)
            categories = self._file[element.attrs["categories"]]  # anndata 0.7 stores a reference.
            return self._categories(categories.name)[element[rows]]
        if "codes" in element:
            return self._categories(element["categories"].name)[element["codes"][rows]]
        values = hdf5.objects(element["values"], rows)
        values[element["mask"][rows]] = None
        return values


def _columns_of(frame: Any) -> list[str]:
    return [_attribute_text(name) for name in frame.attrs.get("column-order", ())]


def _attribute_text(attribute: Any) -> str:
    """An HDF5 attribute as a string. Julia and R write fixed-size bytes."""
    return attribute.decode() if isinstance(attribute, bytes) else str(attribute)
