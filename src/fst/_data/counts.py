"""`ClassCounts`: all that the models, scores and classifiers need to know of the data."""

from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike

from fst._data.cells import Cells
from fst._data.dataset import Dataset
from fst._data.inputs import as_dataset
from fst._data.merging import add, subtract
from fst._data.sample import Sample
from fst._data.sums import Sums
from fst._data.vocabulary import Vocabulary
from fst._util import public, sparse
from fst._util.checks import as_labels, as_weights
from fst._util.types import Array, Floats, Matrix, Sparse


@public
class ClassCounts(Sums):
    """For each class: its rows, each feature's total, and the rows that hold each feature.

    These sums are all that the scores and classifiers need, and their memory follows the
    non-zeros and not the rows. Make them with `from_data` or `fst.count`. They are read-only.

    ``a + b`` lines up classes and feature names, and gives what one pass over all the rows would.
    ``a - b`` takes a part out again; a class that loses all its rows goes, and so does a sample.

    Examples
    --------
    >>> monday = fst.ClassCounts.from_data([[2, 1]], ["spam"], feature_names=["buy", "now"])
    >>> tuesday = fst.ClassCounts.from_data([[3, 1]], ["ham"], feature_names=["lunch", "now"])
    >>> both = monday + tuesday
    >>> both.classes.tolist(), both.feature_names.tolist()
    (['ham', 'spam'], ['buy', 'lunch', 'now'])
    >>> both.tokens.toarray()
    array([[0., 3., 1.],
           [2., 0., 1.]])
    """

    @classmethod
    def from_data(
        cls,
        X: Matrix,
        y: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        feature_names: Iterable[Any] | None = None,
        sample: int | None = None,
        n_jobs: int | None = None,
    ) -> "ClassCounts":
        """Count rows by their labels, in one pass.

        Parameters
        ----------
        X : matrix or Dataset
            Counts, rows by features.
        y : array-like, optional
            A label for each row. A Dataset has its own.
        sample_weight : array-like, optional
            A weight for each row, which multiplies all that the row adds.
        feature_names : iterable of str, optional
            A name for each column. The default is those of a Dataset or a data frame.
        sample : int, optional
            Also keep a sample of at most this many distinct rows. With it the counts can be
            searched by the likelihood criterion, and smoothing can be tuned. 20,000 is a good size.
        n_jobs : int, optional
            The most threads to use. The default is every CPU.

        Examples
        --------
        >>> fst.ClassCounts.from_data([[2, 0], [1, 1], [0, 3]], ["a", "a", "b"], sample=100)
        <ClassCounts of 3 rows: 2 classes x 2 features, with a sample of 3 rows>
        """
        data = as_dataset(X, y, sample_weight=sample_weight, feature_names=feature_names)
        labels = as_labels(data.y, data.X.shape[0])
        weights = as_weights(data.sample_weight, data.X.shape[0])
        return cls.of_rows(data.X, *labels, weights, data.vocabulary, n_jobs, sample)

    @property
    def n_sampled(self) -> int:
        """The distinct rows in the sample, or 0 for counts without one."""
        return 0 if self.sample is None else len(self.sample.codes)

    @property
    def feature_names(self) -> Array | None:
        """A string for each feature, or None."""
        return self.vocabulary.names

    @property
    def tokens(self) -> Sparse:
        """Classes x features: the sum of each feature over the rows of each class."""
        return self._table(self.cells.tokens)

    @property
    def presence(self) -> Sparse:
        """Classes x features: the rows of each class in which each feature is not zero."""
        return self._table(self.cells.presence)

    def _table(self, values: Floats) -> Sparse:
        shape = len(self._classes), self.n_features
        return sparse.csc_array((values, self.cells.classes, self.cells.indptr), shape, copy=True)

    def __add__(self, other: "ClassCounts") -> "ClassCounts":
        return add([self, other]) if isinstance(other, ClassCounts) else NotImplemented

    def __sub__(self, other: "ClassCounts") -> "ClassCounts":
        return subtract(self, other) if isinstance(other, ClassCounts) else NotImplemented

    def __getstate__(self) -> tuple[Any, ...]:
        parts = tuple(self.packed), self.vocabulary.state(), self.held
        return self._classes, self._rows, *parts, self.sample and self.sample.state()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        classes, rows, cells, vocabulary, held, sample = state
        parts = Cells(*cells), Vocabulary.restored(vocabulary), held, sample and Sample(**sample)
        ClassCounts.__init__(self, classes, rows, *parts)

    def __repr__(self) -> str:
        sample = f", with a sample of {self.n_sampled} rows" if self.sample else ""
        return (
            f"<ClassCounts of {self._rows.sum():g} rows: "
            f"{len(self._classes)} classes x {self.n_features} features{sample}>"
        )


def as_counts(data: Any, taker: str, n_jobs: int | None) -> ClassCounts:
    """Counts as they are, or those of a Dataset."""
    if isinstance(data, Dataset):
        return ClassCounts.from_data(data, n_jobs=n_jobs)
    if not isinstance(data, ClassCounts):
        raise ValueError(
            f"{taker} takes ClassCounts or a Dataset; for X and y, pass ClassCounts.from_data(X, y)"
        )
    return data


def require_something(counts: ClassCounts) -> None:
    if not counts.rows.any():
        raise ValueError("there is nothing to learn from: the weights of all rows are zero")
    if not counts.n_features:
        raise ValueError("there is nothing to learn from: the counts have no features")
