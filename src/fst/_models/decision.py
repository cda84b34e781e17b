"""How a model's scores become answers: one label or none, a lineage cut back, or several labels."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from fst._data.labels import MultiLabels
from fst._data.lineages import Tree
from fst._models.gauge import Gauge, signs_of
from fst._models.linear import Model
from fst._models.tagging import SILENCE, ramp
from fst._models.weights import log_softmax
from fst._util import sparse
from fst._util.types import Array, Floats
from fstcore import linear


class Prediction(NamedTuple):
    """What a model makes of some rows, before any threshold."""

    best: Array
    shares: Floats
    """The probability of each class."""
    sure: Floats
    """Rows x ranks: the confidence in the best class, at each rank of its label."""
    n_blind: int


@dataclass(frozen=True, eq=False)
class Decision:
    """The likeliest class, or None where it is less sure than the threshold."""

    KIND: ClassVar[str] = "one"
    classes: Array
    threshold: float | None = None

    @property
    def thresholds(self) -> Floats:
        """That of each class."""
        return np.full(len(self.classes), self.threshold or 0.0)

    def verdict(self, model: Model, X: Any, n_jobs: int | None) -> Prediction:
        """X is a block of the model's rows or texts."""
        best, shares, n_blind = model.scored(X, linear.PROBA, n_jobs)
        return Prediction(best, shares, shares.max(axis=1)[:, None], n_blind)

    def depths(self, verdict: Prediction) -> Array:
        """How many ranks of each row pass the threshold."""
        return (verdict.sure >= (self.threshold or 0)).sum(axis=1)

    def is_answered(self, verdict: Prediction) -> Array:
        """Whether each row gets a whole label."""
        return verdict.sure[:, -1] >= (self.threshold or 0)

    def confidences(self, verdict: Prediction) -> Floats:
        """In each row's last rank that passes, or else in its first."""
        return verdict.sure[np.arange(len(verdict.best)), (self.depths(verdict) - 1).clip(min=0)]

    def labels(self, verdict: Prediction) -> list[Any]:
        labels, depths = self.classes[verdict.best].tolist(), self.depths(verdict).tolist()
        return [label if depth else None for label, depth in zip(labels, depths, strict=True)]

    def predict(self, model: Model, X: Any, n_jobs: int | None, index: Any = None) -> Any:
        """What a classifier's `predict` gives, for any number of rows."""
        verdicts = (self.verdict(model, block, n_jobs) for _, block in model.blocks(X))
        if self.threshold is None:
            return self.classes[np.concatenate([verdict.best for verdict in verdicts])]
        return np.array([label for verdict in verdicts for label in self.labels(verdict)], object)

    def for_classes(self, classes: Array) -> Self:
        """That of a model which has learned only some of the classes."""
        return replace(self, classes=classes)

    def state(self) -> dict[str, Any]:
        """As plain values, for pickles and saved files."""
        return {"kind": self.KIND} | {f.name: getattr(self, f.name) for f in fields(self)[1:]}


@dataclass(frozen=True, eq=False, kw_only=True)
class LineageDecision(Decision):
    """The likeliest class's lineage, down to the last rank that is as sure as the threshold.

    Without a gauge, a rank's confidence is the probability of all the classes below it.
    """

    KIND = "lineage"
    separator: str
    depth: int
    gauge: Gauge | None = None

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.classes.tolist(), self.separator, self.depth)

    def verdict(self, model: Model, X: Any, n_jobs: int | None) -> Prediction:
        if self.gauge is None:
            best, shares, _, n_blind = super().verdict(model, X, n_jobs)
            sums = [shares.sum(axis=1, where=own == own[best, None]) for own in self.tree.nodes.T]
            return Prediction(best, shares, np.column_stack(sums).clip(max=1), n_blind)
        assert model.temperature
        X = model.counted(X, n_jobs)
        (best, scores), variety = model.uncalibrated(X, linear.SCORES, n_jobs), model.variety(X)
        sure = self.gauge.confidences(signs_of(model, X, best, scores, self.tree))
        shares = np.exp(log_softmax(scores * model.factors(X)[:, None]))
        trust = model.temperature.trust(variety)[:, None]
        return Prediction(best, shares, sure * trust, int((variety.types == 0).sum()))

    def labels(self, verdict: Prediction) -> list[Any]:
        return list(map(self.tree.cut, verdict.best.tolist(), self.depths(verdict).tolist()))

    def state(self) -> dict[str, Any]:
        return super().state() | {"gauge": self.gauge and self.gauge._asdict()}


@dataclass(frozen=True, eq=False, kw_only=True)
class MultiLabelDecision(Decision):
    """Each label that is as likely as its own cut, or as the threshold if there is one."""

    KIND = "several"
    cuts: Floats
    form: str

    @property
    def thresholds(self) -> Floats:
        return self.cuts if self.threshold is None else super().thresholds

    @staticmethod
    def output(scores: Floats, output: int) -> Floats:
        """An `output` of `fstcore.linear`, from a model's scores. Its scores are the log odds."""
        shares = ramp(scores + SILENCE)
        if output == linear.PROBA:
            return shares
        return np.log(shares) - (np.log(ramp(-scores - SILENCE)) if output == linear.SCORES else 0)

    def verdict(self, model: Model, X: Any, n_jobs: int | None) -> Prediction:
        best, scores, n_blind = model.scored(X, linear.SCORES, n_jobs)
        shares = self.output(scores, linear.PROBA)
        return Prediction(best, shares, shares.max(axis=1)[:, None], n_blind)

    def chosen(self, verdict: Prediction) -> Array:
        """Rows x classes: whether the row gets the label."""
        return verdict.shares >= self.thresholds

    def is_answered(self, verdict: Prediction) -> Array:
        return self.chosen(verdict).sum(axis=1) > 0

    def labels(self, verdict: Prediction) -> list[Any]:
        labels: list[list[Any]] = [[] for _ in verdict.best]
        rows, codes = np.nonzero(self.chosen(verdict))
        for row, label in zip(rows.tolist(), self.classes[codes].tolist(), strict=True):
            labels[row].append(label)
        return labels

    def predict(self, model: Model, X: Any, n_jobs: int | None, index: Any = None) -> Any:
        verdicts = (self.verdict(model, block, n_jobs) for _, block in model.blocks(X))
        if self.form == "lists":
            return [labels for verdict in verdicts for labels in self.labels(verdict)]
        marks = sparse.vstack([sparse.csr_array(self.chosen(verdict)) for verdict in verdicts])
        return MultiLabels(self.classes, marks, self.form).as_given(index)

    def for_classes(self, classes: Array) -> Self:
        return self  # every fold has all the labels


KINDS = {kind.KIND: kind for kind in (Decision, LineageDecision, MultiLabelDecision)}


def untuned(classes: Array, multilabels: MultiLabels | None, ranks: str | None) -> Decision:
    """Without a threshold. Each of several labels is cut in the middle of the ramp."""
    if multilabels:
        return MultiLabelDecision(
            multilabels.classes, cuts=np.full(len(multilabels.classes), 0.5), form=multilabels.form
        )
    if ranks:
        return LineageDecision(classes, separator=ranks, depth=Tree(classes.tolist(), ranks).depth)
    return Decision(classes)


def restored_decision(classes: Array, state: dict[str, Any]) -> Decision:
    own = {key: value for key, value in state.items() if key != "kind"}
    if own.get("gauge"):
        own["gauge"] = Gauge(**own["gauge"])
    return KINDS[state["kind"]](classes, **own)
