"""A fitted classifier, apart from any scikit-learn interface."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from fst._bayes.calibration import Temperature
from fst._bayes.rules import RULES, Bernoulli, Linear, Rule, Smoothing
from fst._bayes.table import Table
from fst._bayes.weights import Weights
from fst._data.counts import ClassCounts
from fst._util.arrays import check_entries
from fst._util.types import Codes, Floats, Matrix
from fstcore import linear

_SCORES = 2**18  # held at a time, where a caller needs only a summary of each row's


@dataclass(eq=False)
class Classifier:
    """A rule, counts and a smoothing. All else is worked out when first needed, and not stored."""

    rule: Rule
    counts: ClassCounts
    smoothing: Smoothing
    temperature: Temperature | None = None

    @cached_property
    def table(self) -> Table:
        return Table.of(self.counts, self.rule.binary)

    @cached_property
    def weights(self) -> Weights:
        return self.rule.weights(self.table, self.smoothing)

    @cached_property
    def dense_counts(self) -> Floats:
        """The counts that the rule reads, as classes x features."""
        return _read_only(self.table.dense(self.table.counts))

    @cached_property
    def dense_weights(self) -> Floats:
        """Classes x features: ln p for Bernoulli, else the weights; 0 for a masked class."""
        if isinstance(self.rule, Bernoulli):
            return _read_only(self.rule.log_p(self.table, self.smoothing).dense())
        weights = self.weights.dense()
        if isinstance(self.rule, Linear):
            weights[self.table.lengths == 0] = 0
        return _read_only(weights)

    def predict(self, X: Matrix, output: int, n_jobs: int | None) -> tuple[Codes, Floats]:
        """The best class of each row of ``as_matrix(X)``, and an `output` of `fstcore.linear`."""
        X = _by_rows(X)
        if self.temperature is None or output == linear.LABELS:
            return self.weights.predict(X, self.rule.binary, output, n_jobs)
        raw = output if output == linear.SCORES else linear.LOG_PROBA
        labels, scores = self.weights.predict(X, self.rule.binary, raw, n_jobs)
        scores *= self.temperature.factors(self.lengths(X))[:, None]
        if output != linear.SCORES:
            scores = log_softmax(scores, axis=1)
        return labels, np.exp(scores) if output == linear.PROBA else scores

    def in_blocks(
        self, X: Matrix, output: int, n_jobs: int | None
    ) -> Iterator[tuple[slice, Codes, Floats]]:
        """`predict` for some rows at a time, each with its slice of the rows."""
        X, step = _by_rows(X), max(_SCORES // len(self.counts.classes), 16)
        for start in range(0, X.shape[0], step):
            rows = slice(start, start + step)
            yield rows, *self.predict(X if step >= X.shape[0] else X[rows], output, n_jobs)

    def as_read(self, X: Matrix) -> Any:
        """Checked rows as the rule reads them: CSR without duplicates, and perhaps as presence."""
        X = sparse.csr_array(X).astype(np.float64)
        X.sum_duplicates()
        X.eliminate_zeros()
        return X.sign() if self.rule.binary else X

    def lengths(self, X: Matrix) -> Floats:
        """The sum of each checked row, as the rule reads it."""
        return self.as_read(X).sum(axis=1)

    def require_finite(self, job: str) -> None:
        if self.weights.is_limit:
            raise ValueError(f"{job} needs a smoothing above 0, as some weights are infinite at 0")

    def state(self) -> tuple[Any, ...]:
        """As plain values and public objects, for pickles."""
        temperature = self.temperature and tuple(self.temperature)
        rule = type(self.rule).__name__.lower(), asdict(self.rule)
        return *rule, self.counts, self.smoothing, temperature

    @classmethod
    def restored(cls, state: tuple[Any, ...]) -> "Classifier":
        name, settings, counts, smoothing, temperature = state
        return cls(
            RULES[name](**settings), counts, smoothing, temperature and Temperature(*temperature)
        )


def _by_rows(X: Matrix) -> Matrix:
    if sparse.issparse(X) and X.format == "csc":
        check_entries(X)
        return X.tocsr()
    return X


def _read_only(array: Floats) -> Floats:
    array.flags.writeable = False  # a change to it would not reach the predictions
    return array
