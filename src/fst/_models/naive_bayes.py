"""Naive Bayes: the four formulas, the counts that they read, and what each accepts."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np

from fst._data.cells import less
from fst._data.counts import ClassCounts, require_something
from fst._models.scaling import Scaling
from fst._models.weights import CellIndex, Weights, smoothed_log
from fst._util import cached_property
from fst._util.checks import MAX_COUNT, by_label, flag, positive_number
from fst._util.types import Array, Floats


@dataclass
class CountTable(CellIndex):
    """The tokens or presence of each cell.

    A fold's table may have the cells of only some features. `lengths` and `n_features` are still
    those of all.
    """

    counts: Floats
    presence: Floats | None
    """The presence of each cell. A fold has it only where the formula reads it."""
    rows: Floats
    lengths: Floats
    n_features: int

    @classmethod
    def of(cls, counts: ClassCounts, binary: bool) -> "CountTable":
        """The presence of `counts` if `binary`, else its tokens."""
        cells = counts.cells
        values = cells.presence if binary else cells.tokens
        lengths = cells.by_class(values, len(counts.classes))
        return cls(
            cells.indptr,
            cells.classes,
            counts=values,
            presence=cells.presence,
            rows=counts.rows,
            lengths=lengths,
            n_features=counts.n_features,
        )

    @cached_property
    def totals(self) -> Floats:
        """The sum of each feature's counts."""
        return self.by_feature(self.counts)

    @cached_property
    def always_on(self) -> Array:
        """Whether each feature is present in every row."""
        assert self.presence is not None
        rows = self.rows[self.classes]
        in_all = (rows > 0) & (less(rows, self.presence) == 0)
        return self.by_feature(in_all) == np.count_nonzero(self.rows)

    def by_feature(self, values: Array) -> Floats:
        """The sum of a value of each cell, for each feature."""
        sums = np.zeros(len(self.indptr) - 1)
        held = np.flatnonzero(np.diff(self.indptr))
        sums[held] = np.add.reduceat(values, self.indptr[held], dtype=np.float64)
        return sums

    def by_class(self, values: Array) -> Array:
        """The sum of a value of each cell, real or complex, for each class."""
        sums = np.zeros(len(self.rows), values.dtype)
        np.add.at(sums, self.classes, values)
        return sums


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
    def weights(self, table: CountTable, smoothing: Smoothing, /) -> Weights:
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

    def weights(self, table: CountTable, alpha: Smoothing, /) -> Weights:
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

    def weights(self, table: CountTable, alpha: Smoothing, /) -> Weights:
        absent = smoothed_log(table.totals, alpha)
        others = table.for_cells(table.totals) - table.counts
        cells = table.for_cells(absent) - smoothed_log(others, table.for_cells(alpha))
        lengths = smoothed_log(
            table.lengths.sum() - table.lengths, float(np.mean(alpha)), table.n_features
        )
        intercepts = self.log_prior(table.rows) if len(table.rows) == 1 else np.zeros(len(lengths))
        weights = Weights(table, cells, -absent, lengths, intercepts)
        if self.norm and table.n_features > 1:  # A lone feature's weights are all 0.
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

    def weights(self, table: CountTable, alpha: Smoothing, /) -> Weights:
        present = self.log_p(table, alpha)
        never = smoothed_log(table.rows, alpha)
        lacking = smoothed_log(less(table.rows[table.classes], table.counts), alpha)
        lacking = lacking - never[table.classes]
        empty_row = table.by_class(lacking) + table.n_features * (never + present.class_terms)
        intercepts = present.intercepts + empty_row
        return Weights(table, present.cells - lacking, present.feature_terms, -never, intercepts)

    def log_p(self, table: CountTable, alpha: Smoothing) -> Weights:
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

    def weights(self, table: CountTable, sigma: Smoothing, /) -> Weights:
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


@dataclass(frozen=True, eq=False)
class NaiveBayes:
    """What the weights of a Naive Bayes `Model` follow from. They are worked out on first use."""

    rule: Rule
    counts: ClassCounts
    smoothing: Smoothing

    @cached_property
    def table(self) -> CountTable:
        return CountTable.of(self.counts, self.rule.binary)

    @cached_property
    def weights(self) -> Weights:
        return self.rule.weights(self.table, self.smoothing)

    @cached_property
    def dense_counts(self) -> Floats:
        """The counts that the rule reads, as classes x features."""
        return read_only(self.table.dense(self.table.counts, len(self.table.rows)))

    @cached_property
    def dense_weights(self) -> Floats:
        """Classes x features: ln p for Bernoulli, else the weights; 0 for a masked class."""
        if isinstance(self.rule, Bernoulli):
            return read_only(self.rule.log_p(self.table, self.smoothing).dense())
        weights = self.weights.dense()
        if isinstance(self.rule, Linear):
            weights[self.table.lengths == 0] = 0
        return read_only(weights)

    def state(self) -> dict[str, Any]:
        """The fields as plain values and public objects, for pickles."""
        return {
            "rule": type(self.rule).__name__.lower(),
            "settings": asdict(self.rule),
            "counts": self.counts,
            "smoothing": self.smoothing,
        }

    @classmethod
    def restored(cls, state: dict[str, Any]) -> "NaiveBayes":
        rule = RULES[state["rule"]](**state["settings"])
        return cls(rule, state["counts"], state["smoothing"])


def read_only(array: Floats) -> Floats:
    array.flags.writeable = False  # A change to it would not reach the predictions.
    return array


def _log(values: Array) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(values)


def _log_shares(sizes: Floats, of_none: float = -np.inf) -> Floats:
    """The logarithm of each size's share of their sum, and `of_none` for a size of 0."""
    return np.where(sizes > 0, _log(sizes) - np.log(sizes.sum() or 1), of_none)


def checked_rule(kind: type[Rule], given: Mapping[str, Any], classes: Array | None) -> Rule:
    """The rule with those of the settings that it has. Priors need `classes`, or are left out."""
    settings: dict[str, Any] = {}
    for field in fields(kind):
        name = field.name
        value = given.get(name, field.default)
        if name == "class_prior":
            settings[name] = None if value is None or classes is None else _priors(value, classes)
        elif name == "binarize" and kind is Bernoulli:
            if value is not None and (_numbers(value) is None or np.ndim(value)):
                raise ValueError(f"binarize must be None or a number of at least 0, not {value!r}")
            settings[name] = None if value is None else float(value)
        else:
            settings[name] = flag(value, name)
    return kind(**settings)


def checked_smoothing(rule: Rule, value: Any, n_features: int) -> Smoothing:
    if isinstance(rule, Linear):
        sigma = positive_number(value, 'sigma, unless "auto",')
        if sigma > MAX_COUNT:
            raise ValueError(f"sigma is past the limit of {MAX_COUNT:g}")
        return sigma
    if isinstance(rule, Bernoulli) and np.ndim(value):
        raise ValueError("BernoulliNB takes one alpha, not one for each feature")
    alpha = _numbers(value)
    if alpha is None:
        raise ValueError(
            f'alpha must be "auto", a number from 0 to {MAX_COUNT:g}, or one such number for '
            f"each feature, not {value!r}"
        )
    if alpha.shape not in ((), (n_features,)):
        raise ValueError(f"alpha has shape {alpha.shape}, but there are {n_features} features")
    return alpha if alpha.ndim else float(alpha)


def check_counts(rule: Rule, counts: ClassCounts) -> None:
    """Refuse counts that the rule cannot learn from."""
    require_something(counts)
    priors = rule.class_prior if isinstance(rule, WithPrior) else None
    if priors is not None and len(priors) != len(counts.classes):
        raise ValueError(
            "Number of priors must match number of classes: class_prior has "
            f"{len(priors)} for {len(counts.classes)} classes"
        )
    if isinstance(rule, Bernoulli) and not rule.binary:
        cells = counts.cells
        if less(cells.tokens, counts.rows[cells.classes]).any():
            raise ValueError("with binarize=None, values must lie between 0 and 1")


def _priors(value: Any, classes: Array) -> Floats:
    priors = _numbers(by_label(value, classes, "class_prior"))
    if priors is None or priors.ndim != 1 or not priors.any():
        raise ValueError("class_prior must be a list of numbers of at least 0, not all 0")
    return priors


def _numbers(value: Any) -> Floats | None:
    """A copy of `value` as floats, if they are all numbers from 0 to the limit of counts."""
    try:
        numbers = np.asarray(value)
    except ValueError:
        return None
    if numbers.dtype.kind not in "iuf":
        return None
    numbers = numbers.astype(np.float64)
    return numbers if ((numbers >= 0) & (numbers <= MAX_COUNT)).all() else None
