"""AnnData: which of its matrices holds the counts, and one in memory as a `Dataset`."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from fst._data.dataset import Dataset
from fst._data.vocabulary import Vocabulary
from fst._util import sparse
from fst._util.checks import as_rows
from fst._util.messages import listed, note, noting, option, shown, warn
from fst._util.types import Array, Sparse

PROBE = 2**17
"""The values by which a matrix is judged."""


class Annotated(ABC):
    """Cells by genes, in memory or in a file. A layer is "X", "raw" or a name in ``layers``."""

    matrices: dict[str, Any]
    columns: list[str]
    """Those of ``obs``."""
    how_to_pick = f"set {option('layer')} to {{}}"

    @abstractmethod
    def first_values(self, layer: str) -> Array:
        """About `PROBE` of them."""

    @abstractmethod
    def rows(self, layer: str) -> Iterator[Sparse]:
        """The matrix in checked parts, from top to bottom."""

    @abstractmethod
    def obs(self, column: str | None, rows: slice) -> Array:
        """Objects, with None where one is missing. Without a column, the cells' names."""

    @abstractmethod
    def var_columns(self, layer: str) -> list[str]: ...

    @abstractmethod
    def var(self, column: str | None, layer: str) -> Array:
        """As `obs`, for the genes."""

    def layer(self, asked: str | None, trained: str | None) -> str:
        """The layer asked for, else that of training, else X if it holds counts."""
        if asked == "raw" and "raw/X" in self.matrices:
            raise ValueError(
                f"there are both .raw and a layer 'raw'; set {option('layer')} to raw/X for the "
                "first, or to layers/raw for the second"
            )
        if asked is not None and asked not in self.matrices:
            raise ValueError(
                f"{option('layer')} is {shown(asked)}, but there are only {listed(self.matrices)}"
            )
        trained = "raw/X" if trained == "raw" and "raw/X" in self.matrices else trained
        settled = asked or (trained if trained in self.matrices else None)
        if trained and not settled:
            note(f"The training data's layer {shown(trained)} is not here, so X was read.")
        layer = settled or "X"
        fault = self._fault(layer)
        if fault is None or (settled and fault == "fractions"):
            return layer
        good = [name for name in self.matrices if self._fault(name) is None]
        advice = "no layer holds counts"
        if good:
            which = "the layer {} holds" if len(good) == 1 else "the layers {} hold"
            advice = f"{which.format(listed(good))} counts, so {self.how_to_pick.format(good[0])}"
        if fault == "fractions":
            advice += f"; to use X as it is, {self.how_to_pick.format('X')}"
        cause = {
            "fractions": "holds fractions, as normalised data does, and not counts",
            "negative": "holds negative values, as scaled data does, and not counts",
            "absent": "is empty",
        }[fault]
        raise ValueError(f"{'X' if layer == 'X' else f'the layer {layer!r}'} {cause}; {advice}")

    def _fault(self, layer: str) -> str | None:
        if layer not in self.matrices:
            return "absent"
        values = np.asarray(self.first_values(layer), np.float64)
        if (values < 0).any():
            return "negative"
        # Counts that were restored from logarithms are whole only up to rounding.
        is_whole = np.allclose(values, np.rint(values), 1e-5, 1e-3, equal_nan=True)
        return None if is_whole else "fractions"

    def column(self, name: str, what: str) -> str:
        """The column of ``obs`` that the option `what` names, in any letter case."""
        found = [column for column in self.columns if column.casefold() == name.casefold()]
        if name not in found and len(found) != 1:
            raise ValueError(
                f"{option(what)} is {shown(name)}, but obs has no such column: "
                f"{listed(self.columns) or 'it has none'}"
            )
        return name if name in found else found[0]

    def genes(self, layer: str, column: str | None) -> list[str]:
        """The index of ``var``, or one of its columns, with the index where that has a gap."""
        pairs = zip(self.var(column, layer).tolist(), self.var(None, layer).tolist(), strict=True)
        return [str(index if name in (None, "") or name != name else name) for name, index in pairs]


def named_matrices(X: Any, layers: dict[str, Any], raw: Any) -> dict[str, Any]:
    """By the names that the option `layer` takes. None stands for one that is not there."""
    if raw is not None and "raw" in layers:
        layers = {("layers/raw" if name == "raw" else name): own for name, own in layers.items()}
    matrices = {"X": X, **layers} | (
        {} if raw is None else {"raw/X" if "layers/raw" in layers else "raw": raw}
    )
    return {name: own for name, own in matrices.items() if own is not None}


class InMemory(Annotated):
    """An AnnData object."""

    how_to_pick = 'use fst.read(cells, label=..., layer="{}")'

    def __init__(self, cells: Any) -> None:
        self._cells, self.columns = cells, list(map(str, cells.obs.columns))
        layers = {name: X for name, X in cells.layers.items() if name is not None}
        self.matrices = named_matrices(cells.X, layers, None if cells.raw is None else cells.raw.X)

    def matrix(self, layer: str) -> Any:
        return _loaded(self.matrices[layer])

    def first_values(self, layer: str) -> Array:
        X = self.matrices[layer]
        X = X if sparse.issparse(X) else _loaded(X[: PROBE // max(X.shape[1], 1) + 1])
        return X.data[:PROBE] if sparse.issparse(X) else np.asarray(X)

    def rows(self, layer: str) -> Iterator[Sparse]:
        yield as_rows(self.matrix(layer)).copy()

    def obs(self, column: str | None, rows: slice) -> Array:
        return _objects(self._cells.obs, column)[rows]

    def var_columns(self, layer: str) -> list[str]:
        return list(self._var(layer).columns)

    def var(self, column: str | None, layer: str) -> Array:
        return _objects(self._var(layer), column)

    def _var(self, layer: str) -> Any:
        return (self._cells.raw if self._is_raw(layer) else self._cells).var

    def _is_raw(self, layer: str) -> bool:
        return self._cells.raw is not None and layer in ("raw", "raw/X")


def _loaded(X: Any) -> Any:
    """In memory, also if it is that of a backed file, or a Dask array."""
    return X.to_memory() if hasattr(X, "to_memory") else X.compute() if hasattr(X, "dask") else X


def _objects(frame: Any, column: str | None) -> Array:
    values = frame.index if column is None else frame[column]
    return np.where(np.asarray(values.isna()), None, np.asarray(values.astype(object)))  # type: ignore[call-overload]


def told_apart(names: list[str]) -> list[str]:
    """The names, with -1, -2 and so on after those that recur, as Scanpy has them."""
    taken = set(names)
    if len(taken) == len(names):
        return names
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        own = name
        while seen[name] and (own := f"{name}-{seen[name]}") in taken:
            seen[name] += 1
        seen[name] += 1
        taken.add(own)
        distinct.append(own)
    name, own = next(pair for pair in zip(names, distinct, strict=True) if pair[0] != pair[1])
    note(f"Repeated feature names were told apart, as in {shown(name)} and {shown(own)}.")
    return distinct


def left_out(lacking: int, rows: int, example: object) -> str:
    """The note on rows without a label."""
    such = "" if example is None else f", such as {shown(example)}"
    return f"Rows without a label were left out: {lacking:,} of {rows:,}{such}."


def is_annotated(X: Any) -> bool:
    """Whether X is an AnnData, without importing that library."""
    return hasattr(X, "obs") and hasattr(X, "var_names") and hasattr(X, "layers")


def from_annotated(
    cells: Any, y: Any = None, groups: Any = None, *, like: Vocabulary | None = None
) -> Dataset:
    """`y` and `groups` are each the name of a column of ``obs``, a value for each row, or None.

    `like` is the vocabulary of the training data, if the cells are to be predicted. It picks the
    layer, and the caller aligns the genes. Without it, cells that lack a label are left out.
    """
    held = InMemory(cells)
    with noting() as notes:
        layer = held.layer(None, like.layer if like else None)
        genes = np.array(told_apart(held.genes(layer, None)), object)
    X, names = as_rows(held.matrix(layer)), held.obs(None, slice(None))
    label = held.column(y, "label") if isinstance(y, str) else None
    if isinstance(groups, str):
        groups = held.obs(held.column(groups, "groups"), slice(None))
    if label is not None:
        y = held.obs(label, slice(None))
        known = np.array([value is not None for value in y], bool)
        if like is None and known.any() and not known.all():
            notes.append(left_out(int((~known).sum()), len(y), names[known.argmin()]))
            warn(notes[-1])
            X, y, names = X[known], y[known], names[known]
            groups = None if groups is None else np.asarray(groups)[known]
        if not any(value is None or isinstance(value, str) for value in y):
            y = np.array(y.tolist())
    kept = layer if like and like.layer == layer else None
    vocabulary = Vocabulary(len(genes), genes, label=label, layer=kept)
    return Dataset(X, y, None, tuple(notes), vocabulary, groups, names)
