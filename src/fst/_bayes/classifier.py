"""A fitted classifier, apart from any scikit-learn interface."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scipy import sparse

from fst._bayes.rules import Bernoulli, Linear, Rule, Smoothing
from fst._bayes.table import Table
from fst._bayes.weights import Weights
from fst._data.counts import ClassCounts
from fst._util.arrays import check_entries
from fst._util.types import Codes, Floats, Matrix


@dataclass(eq=False)
class Classifier:
    """A rule, counts and a smoothing. All else is worked out when first needed, and not stored."""

    rule: Rule
    counts: ClassCounts
    smoothing: Smoothing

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
        if sparse.issparse(X) and X.format == "csc":
            check_entries(X)
            X = X.tocsr()
        return self.weights.predict(X, self.rule.binary, output, n_jobs)

    def __reduce__(self) -> tuple[Any, ...]:
        return Classifier, (self.rule, self.counts, self.smoothing)


def _read_only(array: Floats) -> Floats:
    array.flags.writeable = False  # a change to it would not reach the predictions
    return array
