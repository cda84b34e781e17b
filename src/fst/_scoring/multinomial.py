"""`MultinomialModel`: term probabilities by class, and the measures that follow from them."""

import copy
from collections.abc import Iterable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.subset import Subset, as_subset, of_members
from fst._scoring.columnwise import as_counts, require_two_classes, score_columns
from fst._util import public
from fst._util.checks import as_floats, by_label, check_limit, moderate_number
from fst._util.types import Array, Floats, Matrix
from fstcore import multinomial
from fstcore.bhattacharyya import Distance
from fstcore.counting import Table

MAX_PAIRED_CLASSES = 5_000
"""The distance of a subset keeps a few numbers for each pair of classes."""


@public
class MultinomialModel:
    """The probability of each term in each class, and the measures that follow from it.

    This is the multinomial model of the Feature Selection Toolbox. It is learned on all features or
    on some, and can then be narrowed further, in place and without the data. To classify rows, use
    `MultinomialNB`.

    Parameters
    ----------
    counts : ClassCounts or Dataset
        What to learn from. For a matrix and labels, use `learn`.
    subset : iterable of int, optional
        The columns to learn. The default is all.
    alpha : float, default 1.0
        The smoothing, which is added to every count.
    priors : array-like or mapping of label to float, optional
        Class priors that sum to 1, in place of the classes' shares of the rows.
    n_jobs : int, optional
        The most threads to use. The default is every CPU.

    Examples
    --------
    >>> model = fst.MultinomialModel.learn([[9, 0, 0], [0, 9, 0]], ["a", "b"])
    >>> round(model.bhattacharyya(), 6)
    1.110767
    >>> model.narrow_to([0, 1])
    >>> round(model.bhattacharyya(), 6)
    1.245275
    """

    def __init__(
        self,
        counts: ClassCounts | Dataset,
        subset: Iterable[int] | None = None,
        *,
        alpha: float = 1.0,
        priors: ArrayLike | None = None,
        n_jobs: int | None = None,
    ) -> None:
        counts = as_counts(counts, "a model", n_jobs)
        if not counts.rows.any():
            raise ValueError("a model needs at least one row with weight")
        self._alpha = moderate_number(alpha, "alpha")
        self._n_jobs = n_jobs
        self._priors = _as_priors(by_label(priors, counts.classes, "priors"), counts.rows)
        if subset is None:
            self._learned = ~Subset(counts.n_features)
            self._counts = counts
        else:
            self._learned = _non_empty_subset(subset, counts.n_features)
            self._counts = counts.take(self._learned.members)
        self.denarrow()

    @classmethod
    def learn(
        cls,
        X: Matrix,
        y: ArrayLike | None = None,
        subset: Iterable[int] | None = None,
        *,
        alpha: float = 1.0,
        priors: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        n_jobs: int | None = None,
    ) -> "MultinomialModel":
        """A new model of labelled rows.

        Parameters
        ----------
        X, y, sample_weight
            As for `ClassCounts.from_data`.
        subset, alpha, priors, n_jobs
            As for the class.

        Examples
        --------
        >>> model = fst.MultinomialModel.learn([[3, 0, 7], [0, 1, 7]], ["a", "b"], subset=[0, 1])
        >>> model.theta().round(2)
        array([[0.8 , 0.2 ],
               [0.33, 0.67]])
        """
        counts = ClassCounts.from_data(X, y, sample_weight=sample_weight, n_jobs=n_jobs)
        return cls(counts, subset, alpha=alpha, priors=priors, n_jobs=n_jobs)

    def narrow_to(self, subset: Iterable[int]) -> None:
        """Make only some of the learned features active.

        Parameters
        ----------
        subset : iterable of int
            Positions among the learned features, which need not be columns of the data.

        Examples
        --------
        >>> model = fst.MultinomialModel.learn([[3, 0, 7], [0, 1, 7]], ["a", "b"], subset=[1, 2])
        >>> model.narrow_to([0])
        >>> list(model.active)
        [1]
        """
        self._within = _non_empty_subset(subset, self.n)
        self._narrowed = self._counts.take(self._within.members)

    def denarrow(self) -> None:
        """Make every learned feature active again."""
        self._within = ~Subset(self.n)
        self._narrowed = self._counts

    def copy(self) -> "MultinomialModel":
        """A model that can be narrowed apart from this one."""
        return copy.copy(self)

    @property
    def n_max(self) -> int:
        """The number of features in the data."""
        return self._learned.n_features

    @property
    def n(self) -> int:
        """The number of learned features."""
        return len(self._learned)

    @property
    def d(self) -> int:
        """The number of active features."""
        return len(self._within)

    @property
    def learned(self) -> Subset:
        """The learned features, as columns of the data."""
        return self._learned

    @property
    def active(self) -> Subset:
        """The active features, as columns of the data."""
        return of_members(self._learned.n_features, self._learned.members[self._within.members])

    @property
    def classes(self) -> Array:
        """The labels, sorted."""
        return self._counts.classes

    @property
    def class_priors(self) -> Floats:
        """Each class's share of the rows, unless priors were given."""
        return self._priors.copy()

    @property
    def token_shares(self) -> Floats:
        """Each class's share of the learned features' tokens."""
        return token_shares(self._counts)

    @property
    def doc_avg_length(self) -> float:
        """The active features' tokens in an average row."""
        return _average_length(self._narrowed)

    def theta(self) -> Floats:
        """Classes x active features: the probability that a class's token is that feature."""
        kernel = multinomial.Theta(self._narrowed.lengths, self.token_shares, self._alpha, self.d)
        return kernel.dense(Table(*self._narrowed.cells))

    def mutual_information(self) -> Floats:
        """For each learned feature, its part of the information that a token has on the class."""
        kernel = partial(multinomial.MutualInformation, *self._kernel_arguments())
        return score_columns(self._counts, kernel, self._n_jobs)

    def individual_bhattacharyya(self) -> Floats:
        """For each learned feature, the distance of classes that see it or any other token."""
        length = _average_length(self._counts)
        kernel = partial(multinomial.IndividualBhattacharyya, *self._kernel_arguments(), length)
        return score_columns(self._counts, kernel, self._n_jobs)

    def bhattacharyya(self) -> float:
        """The distance of the classes over the active features; for one, its individual score."""
        if self.d == 1:
            return float(self.individual_bhattacharyya()[self._within.members[0]])
        distance = empty_distance(self)
        distance.toggle(self._within)
        return distance.value()

    def _kernel_arguments(self) -> tuple[Floats, Floats, float, int]:
        return self._counts.lengths, self.token_shares, self._alpha, self.n + self._counts.omitted

    def __repr__(self) -> str:
        return (
            f"<MultinomialModel of {len(self.classes)} classes: "
            f"{self.d} active of {self.n} learned of {self.n_max} features>"
        )


def empty_distance(model: MultinomialModel) -> Distance:
    """The running sums of the Bhattacharyya distance, for a subset that is still empty."""
    require_two_classes(model._counts)
    check_limit(len(model.classes), MAX_PAIRED_CLASSES, "classes in a Bhattacharyya distance")
    table = Table(*model._counts.cells)
    return Distance(table, model._priors, model._counts.rows.sum(), model._alpha)


def token_shares(counts: ClassCounts) -> Floats:
    """Each class's share of the tokens. Without any tokens, the shares are equal."""
    lengths = counts.lengths
    return lengths / lengths.sum() if lengths.any() else np.full(len(lengths), 1 / len(lengths))


def _average_length(counts: ClassCounts) -> float:
    return float(counts.lengths.sum() / counts.rows.sum())


def _non_empty_subset(features: Iterable[int], n_features: int) -> Subset:
    subset = as_subset(features, n_features)
    if not subset:
        raise ValueError("a model needs at least one feature, but the subset is empty")
    return subset


def _as_priors(priors: ArrayLike | None, rows: Floats) -> Floats:
    if priors is None:
        return rows / rows.sum()
    given = as_floats(priors, "priors").copy()
    if given.shape != rows.shape or not (given >= 0).all() or not np.isclose(given.sum(), 1):
        raise ValueError(f"priors must be {len(rows)} numbers of at least 0 that sum to 1")
    return given
