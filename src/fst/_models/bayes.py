"""`Bayes`: what a Naive Bayes model is made from."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from fst._data.counts import ClassCounts
from fst._fitting.training_data import TrainingData
from fst._models.calibration import Temperature
from fst._models.linear import Model
from fst._models.rules import RULES, Bernoulli, Linear, Multinomial, Rule, Smoothing
from fst._models.scaling import Scaling
from fst._models.table import Table
from fst._util.types import Floats


@dataclass(frozen=True, eq=False)
class Bayes:
    """A rule, counts and a smoothing. All else is worked out when first needed, and not stored."""

    rule: Rule
    counts: ClassCounts
    smoothing: Smoothing
    temperature: Temperature | None = None
    scaling: Scaling | None = None
    """How the counted rows were damped, if otherwise than the rule itself does."""

    @cached_property
    def table(self) -> Table:
        return Table.of(self.counts, self.rule.binary)

    @cached_property
    def model(self) -> Model:
        counts, weights = self.counts, self.rule.weights(self.table, self.smoothing)
        scaling = self.scaling or self.rule.scaling
        return Model(
            counts.vocabulary,
            counts.classes,
            weights,
            scaling,
            self.table.totals,
            self.temperature,
        )

    @cached_property
    def dense_counts(self) -> Floats:
        """The counts that the rule reads, as classes x features."""
        return read_only(self.table.dense(self.table.counts, len(self.table.rows)))

    @cached_property
    def dense_weights(self) -> Floats:
        """Classes x features: ln p for Bernoulli, else the weights; 0 for a masked class."""
        if isinstance(self.rule, Bernoulli):
            return read_only(self.rule.log_p(self.table, self.smoothing).dense())
        weights = self.model.weights.dense()
        if isinstance(self.rule, Linear):
            weights[self.table.lengths == 0] = 0
        return read_only(weights)

    def state(self) -> dict[str, Any]:
        """As plain values and public objects, for pickles."""
        return {
            "rule": type(self.rule).__name__.lower(),
            "settings": asdict(self.rule),
            "counts": self.counts,
            "smoothing": self.smoothing,
            "temperature": self.temperature and tuple(self.temperature),
            "scaling": self.scaling and asdict(self.scaling),
        }

    @classmethod
    def restored(cls, state: dict[str, Any]) -> "Bayes":
        rule, temperature = RULES[state["rule"]](**state["settings"]), state["temperature"]
        temperature = temperature and Temperature(*temperature)
        scaling = state["scaling"] and Scaling(**state["scaling"])
        return cls(rule, state["counts"], state["smoothing"], temperature, scaling)


def rule_for(rule: Rule, training: TrainingData) -> Rule:
    """With the priors that balanced data asks for, if the rule goes by priors."""
    if training.balance and isinstance(rule, Multinomial | Bernoulli):
        return replace(rule, class_prior=training.balance.priors)
    return rule


def read_only(array: Floats) -> Floats:
    array.flags.writeable = False  # a change to it would not reach the predictions
    return array
