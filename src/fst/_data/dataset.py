"""`Dataset`: what `read` gives."""

from dataclasses import dataclass, replace
from functools import cached_property

from fst._data.counts import ClassCounts
from fst._data.names import shown_names
from fst._data.origin import UNKNOWN, Origin
from fst._util.types import Array, Floats, Ints, Sparse


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Rows read from a file. Make one with `read`."""

    X: Sparse
    """Rows x features: a CSR array of float64 counts."""
    y: Array | None
    """A label for each row. None only for a file without labels that was read with `like`."""
    sample_weight: Floats | None
    """A weight for each row, if the file has any."""
    notes: tuple[str, ...]
    """The choices made in reading, such as which column holds the labels."""
    _names: Array
    _origin: Origin = UNKNOWN

    @cached_property
    def feature_names(self) -> Array:
        """A string for each column of X."""
        return shown_names(self._names)

    def _counts(self, n_jobs: int | None = None) -> ClassCounts:
        """The class counts, with the names and their origin."""
        counts = ClassCounts.from_data(
            self.X,
            self.y,  # type: ignore[arg-type]  # None is refused there
            sample_weight=self.sample_weight,
            n_jobs=n_jobs,
        )
        return counts._named(self._names, self._origin)

    def _take(self, features: Ints) -> "Dataset":
        """Some columns, in the order given."""
        names, origin = self._names[features], self._origin.take(features)
        return replace(self, X=self.X[:, features], _names=names, _origin=origin)

    def __repr__(self) -> str:
        return "<Dataset of {} rows x {} features>".format(*self.X.shape)
