"""The four classifiers' formulas: weights from a table of counts and a smoothing."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from fst._data.cells import less
from fst._models.scaling import Scaling
from fst._models.table import Table
from fst._models.weights import Weights, smoothed_log
from fst._util.types import Array, Floats

Smoothing = float | Floats
"""One number, or one for each feature."""


@dataclass(frozen=True)
class Rule(ABC):
    """A formula with its settings. The fields of each rule are a part of the saved format."""

    @property
    def binary(self) -> bool:
        """Whether it reads presence, in training and in prediction, and not tokens."""
        return False

    @property
    def scaling(self) -> Scaling:
        return Scaling("presence" if self.binary else "none")

    @property
    def reads_all_features(self) -> bool:
        """Whether a row's scores depend on the cells of features that the row lacks."""
        return False

    @property
    def reads_always_on(self) -> bool:
        """Whether it asks which features are in every row."""
        return False

    @abstractmethod
    def weights(self, table: Table, smoothing: Smoothing, /) -> Weights:
        """The classifier that these counts give."""


@dataclass(frozen=True)
class WithPrior(Rule):
    """A rule with scikit-learn's settings for the class priors."""

    fit_prior: bool = True
    class_prior: Floats | None = None

    def log_prior(self, rows: Floats) -> Floats:
        """ln P_c: as given, else from the rows of each class, or uniform."""
        if self.class_prior is not None:
            return _log(self.class_prior)
        return _log_shares(rows if self.fit_prior else np.ones(len(rows)))


@dataclass(frozen=True)
class Multinomial(WithPrior):
    """``ln((alpha + n_cf) / (alpha d + L_c))``."""

    def weights(self, table: Table, alpha: Smoothing, /) -> Weights:
        absent = smoothed_log(0, alpha)
        cells = smoothed_log(table.counts, table.for_cells(alpha)) - table.for_cells(absent)
        lengths = smoothed_log(table.lengths, float(np.mean(alpha)), table.n_features)
        return Weights(table, cells, absent, -lengths, self.log_prior(table.rows))


@dataclass(frozen=True)
class Complement(WithPrior):
    """``-ln((alpha + n_f - n_cf) / (alpha d + T - L_c))``; with `norm`, over its sum for c."""

    norm: bool = False

    @property
    def reads_all_features(self) -> bool:
        return self.norm

    def weights(self, table: Table, alpha: Smoothing, /) -> Weights:
        absent = smoothed_log(table.totals, alpha)
        others = table.for_cells(table.totals) - table.counts
        cells = table.for_cells(absent) - smoothed_log(others, table.for_cells(alpha))
        lengths = smoothed_log(
            table.lengths.sum() - table.lengths, float(np.mean(alpha)), table.n_features
        )
        intercepts = self.log_prior(table.rows) if len(table.rows) == 1 else np.zeros(len(lengths))
        weights = Weights(table, cells, -absent, lengths, intercepts)
        if self.norm and table.n_features > 1:  # a lone feature's weights are all 0
            weights.divisors = table.by_class(cells) - absent.sum() + table.n_features * lengths
        return weights


@dataclass(frozen=True)
class Bernoulli(WithPrior):
    """``ln p`` for a feature that is present and ``ln(1 - p)`` for one that is not.

    ``p = (alpha + m_cf) / (2 alpha + N_c)``. With no threshold, counts are taken as they are.
    """

    binarize: float | None = 0.0

    @property
    def binary(self) -> bool:
        return self.binarize is not None

    @property
    def scaling(self) -> Scaling:
        return Scaling("presence" if self.binary else "none", threshold=self.binarize)

    @property
    def reads_all_features(self) -> bool:
        return True

    def weights(self, table: Table, alpha: Smoothing, /) -> Weights:
        present = self.log_p(table, alpha)
        never = smoothed_log(table.rows, alpha)
        lacking = smoothed_log(less(table.rows[table.classes], table.counts), alpha)
        lacking = lacking - never[table.classes]
        empty_row = table.by_class(lacking) + table.n_features * (never + present.class_terms)
        intercepts = present.intercepts + empty_row
        return Weights(table, present.cells - lacking, present.feature_terms, -never, intercepts)

    def log_p(self, table: Table, alpha: Smoothing) -> Weights:
        """ln p alone."""
        absent = smoothed_log(0, alpha)
        cells = smoothed_log(table.counts, alpha) - absent
        rows = smoothed_log(table.rows, alpha, 2)
        return Weights(table, cells, absent, -rows, self.log_prior(table.rows))


@dataclass(frozen=True)
class Linear(Rule):
    """``ln((k_cf + sigma) / (k_f + sigma C)) - ln(k_c / k)``, and 0 for a feature never seen."""

    always_on_as_prior: bool = False
    binarize: bool = True

    @property
    def binary(self) -> bool:
        return self.binarize

    @property
    def reads_always_on(self) -> bool:
        return self.always_on_as_prior

    def weights(self, table: Table, sigma: Smoothing, /) -> Weights:
        absent = smoothed_log(0, sigma)
        cells = smoothed_log(table.counts, sigma) - absent
        active = table.totals > 0
        if self.always_on_as_prior and table.always_on.any():
            priors = _log_shares(table.rows, 0)[table.classes]
            cells = np.where(table.for_cells(table.always_on), priors, cells)
            active &= ~table.always_on
        feature_terms = (absent - smoothed_log(table.totals, sigma, len(table.rows))) * active
        masks = np.where((table.lengths == 0) & table.lengths.any(), -np.inf, 0)
        return Weights(table, cells, feature_terms, -_log_shares(table.lengths, 0), masks, active)


RULES: dict[str, type[Rule]] = {
    "multinomial": Multinomial,
    "complement": Complement,
    "bernoulli": Bernoulli,
    "linear": Linear,
}


def _log(values: Array) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(values)


def _log_shares(sizes: Floats, of_none: float = -np.inf) -> Floats:
    """The logarithm of each size's share of their sum, and `of_none` for a size of 0."""
    return np.where(sizes > 0, _log(sizes) - np.log(sizes.sum() or 1), of_none)
