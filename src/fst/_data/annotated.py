"""AnnData: which of its matrices holds the counts, and one in memory as a `Dataset`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from fst._data.dataset import Dataset
from fst._data.vocabulary import Layout, Vocabulary
from fst._util import sparse
from fst._util.checks import as_rows
from fst._util.messages import listed, note, noting, option, shown, warn
from fst._util.types import Array, Sparse

PROBE_VALUES = 2**17
"""How many of a matrix's first values show whether it holds counts."""
_FAULTS = {
    "fractions": "holds fractions, as normalised data does, and not counts",
    "negative": "holds negative values, as scaled data does, and not counts",
    "absent": "is empty",
}
_ALL_ROWS = slice(None)


class AnnDataReader(ABC):
    """Cells by genes, in memory or in a file. A layer is "X", "raw" or a name in ``layers``."""

    matrices: dict[str, Any]
    """The matrix of each layer."""
    obs_columns: list[str]

    @abstractmethod
    def first_values(self, layer: str) -> Array:
        """About the first `PROBE_VALUES` values of a layer."""

    @abstractmethod
    def row_blocks(self, layer: str) -> Iterator[Sparse]:
        """A layer's matrix in checked blocks of rows, from top to bottom."""

    @abstractmethod
    def obs(self, column: str | None, rows: slice) -> Array:
        """A column of ``obs`` as objects, with None for a gap. The column None is the index."""

    @abstractmethod
    def var_columns(self, layer: str) -> list[str]:
        """The headings of the ``var`` that describes a layer's genes."""

    @abstractmethod
    def var(self, column: str | None, layer: str) -> Array:
        """A column of that ``var``, in the form that `obs` gives."""

    def how_to_choose(self, layer: str) -> str:
        """The advice, for a message, on how to get a layer read."""
        return f"set {option('layer')} to {layer}"

    def choose_layer(self, asked: str | None, trained: str | None) -> str:
        """The layer asked for, or else that of the training data, or else X if it holds counts."""
        has_two_raws = "raw/X" in self.matrices
        if asked == "raw" and has_two_raws:
            raise ValueError(
                f"there are both .raw and a layer 'raw'; set {option('layer')} to raw/X for the "
                "first, or to layers/raw for the second"
            )
        if asked is not None and asked not in self.matrices:
            raise ValueError(
                f"{option('layer')} is {shown(asked)}, but there are only {listed(self.matrices)}"
            )
        if trained == "raw" and has_two_raws:
            trained = "raw/X"
        named = asked or (trained if trained in self.matrices else None)
        if trained and not named:
            note(f"The training data's layer {shown(trained)} is not here, so X was read.")
        layer = named or "X"
        fault = self._fault(layer)
        # Whoever names a layer may well want its fractions.
        if fault is None or (named and fault == "fractions"):
            return layer
        subject = "X" if layer == "X" else f"the layer {layer!r}"
        raise ValueError(f"{subject} {_FAULTS[fault]}; {self._advice(fault)}")

    def _fault(self, layer: str) -> str | None:
        """Which of the `_FAULTS` a layer has, or None if it holds counts."""
        if layer not in self.matrices:
            return "absent"
        values = np.asarray(self.first_values(layer), np.float64)
        if (values < 0).any():
            return "negative"
        # Counts that were restored from logarithms are whole only up to rounding.
        are_whole = np.allclose(values, np.rint(values), rtol=1e-5, atol=1e-3, equal_nan=True)
        return None if are_whole else "fractions"

    def _advice(self, fault: str) -> str:
        with_counts = [layer for layer in self.matrices if self._fault(layer) is None]
        if not with_counts:
            advice = "no layer holds counts"
        elif len(with_counts) == 1:
            advice = f"the layer {listed(with_counts)} holds counts"
        else:
            advice = f"the layers {listed(with_counts)} hold counts"
        if with_counts:
            advice += f", so {self.how_to_choose(with_counts[0])}"
        if fault == "fractions":
            advice += f"; to use X as it is, {self.how_to_choose('X')}"
        return advice

    def find_obs_column(self, name: str, option_name: str) -> str:
        """The column of ``obs`` that an option names, in another letter case if need be."""
        if name in self.obs_columns:
            return name
        found = [column for column in self.obs_columns if column.casefold() == name.casefold()]
        if len(found) != 1:
            raise ValueError(
                f"{option(option_name)} is {shown(name)}, but obs has no such column: "
                f"{listed(self.obs_columns) or 'it has none'}"
            )
        return found[0]

    def gene_names(self, layer: str, column: str | None) -> list[str]:
        """The index of ``var``, or one of its columns, with the index where that has a gap."""
        names = self.var(column, layer).tolist()
        index = self.var(None, layer).tolist()
        return [
            str(fallback if name in (None, "") or name != name else name)
            for name, fallback in zip(names, index, strict=True)
        ]


def named_matrices(X: Any, layers: dict[str, Any], raw: Any) -> dict[str, Any]:
    """An AnnData's matrices, by the names that the option `layer` takes. Any may be None."""
    has_two_raws = raw is not None and "raw" in layers
    matrices = {"X": X}
    for name, matrix in layers.items():
        matrices["layers/raw" if name == "raw" and has_two_raws else name] = matrix
    if raw is not None:
        matrices["raw/X" if has_two_raws else "raw"] = raw
    return {name: matrix for name, matrix in matrices.items() if matrix is not None}


class AnnDataInMemory(AnnDataReader):
    """The reader of an AnnData object."""

    def __init__(self, anndata: Any) -> None:
        self._anndata = anndata
        self.obs_columns = list(map(str, anndata.obs.columns))
        layers = {name: X for name, X in anndata.layers.items() if name is not None}
        raw = None if anndata.raw is None else anndata.raw.X
        self.matrices = named_matrices(anndata.X, layers, raw)

    def how_to_choose(self, layer: str) -> str:
        return f'use fst.read(cells, label=..., layer="{layer}")'

    def matrix(self, layer: str) -> Any:
        return _in_memory(self.matrices[layer])

    def first_values(self, layer: str) -> Array:
        X = self.matrices[layer]
        if not sparse.issparse(X):
            X = _in_memory(X[: PROBE_VALUES // max(X.shape[1], 1) + 1])
        return X.data[:PROBE_VALUES] if sparse.issparse(X) else np.asarray(X)

    def row_blocks(self, layer: str) -> Iterator[Sparse]:
        yield as_rows(self.matrix(layer)).copy()

    def obs(self, column: str | None, rows: slice) -> Array:
        return _objects(self._anndata.obs, column)[rows]

    def var_columns(self, layer: str) -> list[str]:
        return list(self._var_frame(layer).columns)

    def var(self, column: str | None, layer: str) -> Array:
        return _objects(self._var_frame(layer), column)

    def _var_frame(self, layer: str) -> Any:
        if self._anndata.raw is not None and layer in ("raw", "raw/X"):
            return self._anndata.raw.var
        return self._anndata.var


def _in_memory(X: Any) -> Any:
    """A matrix in memory, also if it is that of a backed file, or a Dask array."""
    if hasattr(X, "to_memory"):
        return X.to_memory()
    return X.compute() if hasattr(X, "dask") else X


def _objects(frame: Any, column: str | None) -> Array:
    """A DataFrame's column, or its index, as objects, with None for a gap."""
    series = frame.index if column is None else frame[column]
    values = np.array(series.astype(object), object)
    values[np.asarray(series.isna())] = None
    return values


def make_unique(names: list[str]) -> list[str]:
    """The names, with -1, -2 and so on after those that recur, as Scanpy has them."""
    taken = set(names)
    if len(taken) == len(names):
        return names
    next_suffix: dict[str, int] = {}
    unique_names = []
    for name in names:
        if name not in next_suffix:
            next_suffix[name] = 1
            unique_names.append(name)
            continue
        while f"{name}-{next_suffix[name]}" in taken:
            next_suffix[name] += 1
        unique_name = f"{name}-{next_suffix[name]}"
        taken.add(unique_name)
        unique_names.append(unique_name)
    old, new = next((a, b) for a, b in zip(names, unique_names, strict=True) if a != b)
    note(f"Repeated feature names were told apart, as in {shown(old)} and {shown(new)}.")
    return unique_names


def unlabelled_note(n_unlabelled: int, n_rows: int, example: str) -> str:
    """The note on rows that were left out for want of a label."""
    return f"Rows without a label were left out: {n_unlabelled:,} of {n_rows:,}, such as {example}."


def is_annotated(X: Any) -> bool:
    """Whether X is an AnnData, without importing that library."""
    return hasattr(X, "obs") and hasattr(X, "var_names") and hasattr(X, "layers")


def from_annotated(
    anndata: Any, y: Any = None, groups: Any = None, *, like: Vocabulary | None = None
) -> Dataset:
    """An AnnData in memory as a Dataset.

    `y` and `groups` are each the name of a column of ``obs``, a value for each row, or None.
    `like` is the vocabulary of the training data, if the cells are to be predicted. It picks the
    layer, and the caller aligns the genes. Without it, cells that lack a label are left out.
    """
    reader = AnnDataInMemory(anndata)
    trained_layer = like.layout.layer if like else None
    with noting() as notes:
        layer = reader.choose_layer(None, trained_layer)
        genes = np.array(make_unique(reader.gene_names(layer, None)), object)
    X = as_rows(reader.matrix(layer))
    row_names = reader.obs(None, _ALL_ROWS)
    label = reader.find_obs_column(y, "label") if isinstance(y, str) else None
    if isinstance(groups, str):
        groups = reader.obs(reader.find_obs_column(groups, "groups"), _ALL_ROWS)
    if label is not None:
        y = reader.obs(label, _ALL_ROWS)
        is_labelled = np.array([value is not None for value in y], bool)
        if like is None and is_labelled.any() and not is_labelled.all():
            example = row_names[is_labelled.argmin()]
            sentence = unlabelled_note(int((~is_labelled).sum()), len(y), shown(example))
            notes.append(sentence)
            warn(sentence)
            X = X[is_labelled]
            y = y[is_labelled]
            row_names = row_names[is_labelled]
            if groups is not None:
                groups = np.asarray(groups)[is_labelled]
        if not any(value is None or isinstance(value, str) for value in y):
            y = np.array(y.tolist())  # Numbers and booleans get their own dtype.
    layout = Layout(label=label, layer=layer if layer == trained_layer else None)
    vocabulary = Vocabulary(len(genes), genes, layout=layout)
    return Dataset(
        X,
        y,
        sample_weight=None,
        notes=tuple(notes),
        vocabulary=vocabulary,
        groups=groups,
        row_names=row_names,
    )
