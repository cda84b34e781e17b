"""How probabilities become answers: one label or none, a truncated lineage, or several labels."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from fst._data.lineages import NAMELESS, Tree
from fst._migrations import EARLIER_NAMELESS
from fst._util import cached_property, data_frame, sparse
from fst._util.types import Array, Codes, Floats
from fstcore import linear

LABEL_FORMS = "lists", "matrix", "sparse", "frame"
"""The forms in which several labels a row may be given, and are given back."""

REACH = 10.0
"""From minus this to plus this, the `ramp` is nearly a straight line from 0 to 1."""
SILENCE = -REACH - 4
"""Added to each calibrated score, so that a row without trust, with scores of 0, gets no label."""

N_RANK_FEATURES = 4
_PAIRS = np.triu_indices(N_RANK_FEATURES + 1)
N_RANK_COEFFICIENTS = len(_PAIRS[0])


class Prediction(NamedTuple):
    """What a model makes of some rows, before any threshold."""

    best: Codes
    """The likeliest class of each row."""
    probabilities: Floats
    """Rows x classes."""
    confidences: Floats
    """Rows x ranks: the confidence in the best class. A label that is no lineage has one rank."""
    n_blank: int
    """The rows without any term of the model."""

    def take(self, rows: Array) -> "Prediction":
        return self._replace(
            best=self.best[rows],
            probabilities=self.probabilities[rows],
            confidences=self.confidences[rows],
        )


@dataclass(frozen=True, eq=False)
class Decision:
    """The likeliest class, or None (abstention) where that is less sure than the threshold."""

    classes: Array
    threshold: float | None = None
    class_thresholds: Mapping[Any, float] = field(default_factory=dict, kw_only=True)
    """Those of single classes, by their labels. A common `threshold` takes their place."""

    @cached_property
    def has_threshold(self) -> bool:
        return self.threshold is not None or bool(self.class_thresholds)

    @cached_property
    def is_argmax(self) -> bool:
        """Whether each row simply gets its likeliest class, so that no probability is needed."""
        return type(self) is Decision and not self.has_threshold

    @cached_property
    def thresholds(self) -> Floats:
        """The threshold of each class."""
        if self.threshold is not None:
            return np.full(len(self.classes), self.threshold)
        pairs = zip(self.classes.tolist(), self._usual_thresholds().tolist(), strict=True)
        return np.array([self.class_thresholds.get(label, usual) for label, usual in pairs])

    def _usual_thresholds(self) -> Floats:
        return np.zeros(len(self.classes))

    def confidences(self, best: Codes, probabilities: Floats) -> Floats:
        """`Prediction.confidences`, as far as the probabilities tell."""
        return np.take_along_axis(probabilities, best[:, None], axis=1)

    def depths(self, prediction: Prediction) -> Array:
        """How many ranks of each row pass the threshold."""
        return (prediction.confidences >= self.thresholds[prediction.best, None]).sum(axis=1)

    def is_answered(self, prediction: Prediction) -> Array:
        """Whether each row gets a whole label."""
        return prediction.confidences[:, -1] >= self.thresholds[prediction.best]

    def label_confidences(self, prediction: Prediction) -> Floats:
        """The confidence in each row's last rank that passes, or else in its first."""
        ranks = (self.depths(prediction) - 1).clip(min=0)
        return prediction.confidences[np.arange(len(ranks)), ranks]

    def labels(self, prediction: Prediction) -> list[Any]:
        labels = self.classes[prediction.best].tolist()
        depths = self.depths(prediction).tolist()
        return [label if depth else None for label, depth in zip(labels, depths, strict=True)]

    def joined_labels(self, predictions: Iterable[Prediction], index: Any = None) -> Any:
        """What a classifier's `predict` gives for some blocks of rows. A frame gets the `index`."""
        if not self.has_threshold:
            return self.classes[np.concatenate([prediction.best for prediction in predictions])]
        return np.array([label for block in predictions for label in self.labels(block)], object)

    def for_classes(self, classes: Array) -> Self:
        """The same rule among other classes, as a fold may have learned only some of them."""
        return replace(self, classes=classes)

    def state(self) -> dict[str, Any]:
        """The fields as plain values, under the keys that pickles and saved files have."""
        labels = enumerate(self.classes.tolist() if self.class_thresholds else ())
        own = [[code, self.class_thresholds[c]] for code, c in labels if c in self.class_thresholds]
        return {"kind": "one", "threshold": self.threshold, "class_thresholds": own}


class RankConfidence(NamedTuple):
    """How sure each rank of a read's lineage is. Each field has a row for each rank.

    A softmax only compares the classes with each other, so it cannot tell that a read is of none of
    them. This is a logistic regression for each rank, on `Model.rank_features`, which also say how
    well the best class fits.
    """

    low: Floats
    high: Floats
    """The range of each feature in fitting. Beyond it, the nearest value is taken."""
    coefficients: Floats

    def of(self, features: Floats) -> Floats:
        """Rows x ranks. No rank is surer than the one above it."""
        probabilities = sigmoid((self.products(features) * self.coefficients).sum(axis=2))
        log_lengths = features[:, :, -1]
        shortness = np.exp(log_lengths - self.low[:, -1]).clip(max=1)
        return np.minimum.accumulate(probabilities * shortness, axis=1)

    def products(self, features: Floats) -> Floats:
        """The regressors: 1, the features scaled to lie from -1 to 1, and the products of two."""
        middle = (self.high + self.low) / 2
        half_range = (self.high - self.low) / 2
        scaled = (features.clip(self.low, self.high) - middle) / half_range.clip(min=1e-6)
        factors = np.concatenate([np.ones((*features.shape[:2], 1)), scaled], axis=2)
        return factors[:, :, _PAIRS[0]] * factors[:, :, _PAIRS[1]]


@dataclass(frozen=True, eq=False, kw_only=True)
class LineageDecision(Decision):
    """The likeliest class's lineage, down to the last rank that is as sure as the threshold."""

    separator: str
    depth: int
    rank_confidence: RankConfidence | None = None
    """For sequences. Without it, a rank is as sure as all the classes below it together."""
    nameless: str = NAMELESS

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.classes.tolist(), self.separator, self.depth, self.nameless)

    def confidences(self, best: Codes, probabilities: Floats) -> Floats:
        sums = [
            probabilities.sum(axis=1, where=ancestors == ancestors[best, None])
            for ancestors in self.tree.nodes.T
        ]
        return np.column_stack(sums).clip(max=1)

    def labels(self, prediction: Prediction) -> list[Any]:
        depths = self.depths(prediction).tolist()
        return list(map(self.tree.truncated, prediction.best.tolist(), depths))

    def state(self) -> dict[str, Any]:
        return super().state() | {
            "kind": "lineage",
            "separator": self.separator,
            "depth": self.depth,
            "nameless": self.nameless,
            "gauge": self.rank_confidence and self.rank_confidence._asdict(),
        }


@dataclass(frozen=True, eq=False, kw_only=True)
class MultiLabelDecision(Decision):
    """Each label that is as likely as its own threshold, or as the common one if there is one."""

    label_thresholds: Floats
    form: str
    """One of `LABEL_FORMS`."""

    def _usual_thresholds(self) -> Floats:
        return self.label_thresholds

    def chosen(self, prediction: Prediction) -> Array:
        """Rows x classes: whether the row gets the label."""
        return prediction.probabilities >= self.thresholds

    def is_answered(self, prediction: Prediction) -> Array:
        return self.chosen(prediction).sum(axis=1) > 0

    def labels(self, prediction: Prediction) -> list[Any]:
        labels: list[list[Any]] = [[] for _ in prediction.best]
        rows, codes = np.nonzero(self.chosen(prediction))
        for row, label in zip(rows.tolist(), self.classes[codes].tolist(), strict=True):
            labels[row].append(label)
        return labels

    def joined_labels(self, predictions: Iterable[Prediction], index: Any = None) -> Any:
        if self.form == "lists":
            return [labels for block in predictions for labels in self.labels(block)]
        blocks = [sparse.csr_array(self.chosen(block)) for block in predictions]
        indicators = sparse.vstack(blocks).astype(np.int64)
        if self.form == "sparse":
            return indicators
        if self.form == "matrix":
            return indicators.toarray()
        frame = data_frame(dict(zip(self.classes.tolist(), indicators.toarray().T, strict=True)))
        return frame if index is None else frame.set_axis(index)

    def for_classes(self, classes: Array) -> Self:
        return self  # Every fold has all the labels.

    def state(self) -> dict[str, Any]:
        fields = {"kind": "several", "cuts": self.label_thresholds, "form": self.form}
        return super().state() | fields


def restored_decision(classes: Array, state: dict[str, Any] | None) -> Decision:
    """The decision of a `Decision.state`. None stands for the likeliest class."""
    if state is None:
        return Decision(classes)
    threshold = state["threshold"]
    labels = classes.tolist()
    own = {labels[code]: value for code, value in state.get("class_thresholds", ())}
    if state["kind"] == "lineage":
        return LineageDecision(
            classes,
            threshold,
            separator=state["separator"],
            depth=state["depth"],
            nameless=state.get("nameless") or EARLIER_NAMELESS,
            rank_confidence=state["gauge"] and RankConfidence(**state["gauge"]),
        )
    if state["kind"] == "several":
        return MultiLabelDecision(
            classes,
            threshold,
            class_thresholds=own,
            label_thresholds=state["cuts"],
            form=state["form"],
        )
    return Decision(classes, threshold, class_thresholds=own)


def sigmoid(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-log_odds.clip(min=-700)))


def ramp(x: Floats) -> Floats:
    """The probability of one of several labels, which rises with its score in a straight line.

    That suits the squared hinge loss. A logistic curve would be far too low in the middle, just
    where the thresholds lie.
    """
    return np.log1p(np.expm1(2 * REACH) * sigmoid(x - REACH)) / (2 * REACH)


def multilabel_output(scores: Floats, output: int, ceiling: float) -> Floats:
    """Each label's own probability, its logarithm, or for `linear.SCORES` its log odds."""
    probabilities = ceiling * ramp(scores + SILENCE)
    if output == linear.PROBA:
        return probabilities
    if output == linear.LOG_PROBA:
        return np.log(probabilities)
    return np.log(probabilities) - np.log(1 - ceiling + ceiling * ramp(-scores - SILENCE))
