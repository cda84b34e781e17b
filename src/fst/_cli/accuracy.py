"""Accuracy on held-out rows."""

from dataclasses import dataclass

import numpy as np

from fst._bayes.classifier import Classifier
from fst._bayes.rules import Multinomial
from fst._cli.messages import note
from fst._cli.text import counted, spelled
from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._io.options import listed
from fst._util.types import Array, Codes, Ints
from fstcore import linear


def true_codes(classes: Array, y: Array) -> Ints:
    """Each label's position among the classes, or -1. The text "3" matches the number 3."""
    places = {spelled(label): place for place, label in enumerate(classes.tolist())}
    labels = y.tolist()
    found = {label: places.get(spelled(label), -1) for label in set(labels)}
    return np.fromiter(map(found.__getitem__, labels), np.int64, len(labels))


@dataclass
class HeldOut:
    """Test rows, and the counts that classifiers are made from."""

    counts: ClassCounts
    rows: Dataset
    threads: int | None

    def __post_init__(self) -> None:
        y, weights = self.rows.y, self.rows.sample_weight
        assert y is not None
        if weights is not None and not weights.any():
            raise ValueError("the weights of all test rows are zero")
        self._truth = true_codes(self.counts.classes, y)
        if len(strangers := y[self._truth < 0]):
            labels = listed(map(spelled, dict.fromkeys(strangers.tolist())))
            if len(strangers) == len(y):
                raise ValueError(f"no label of the test data is a training class: {labels}")
            rows = counted(len(strangers), "test row")
            note(f"Labels that training lacks, in {rows}, count as wrong: {labels}.")

    def accuracy(self, predicted: Codes) -> float:
        return float(np.average(predicted == self._truth, weights=self.rows.sample_weight))

    def accuracy_with(self, features: Ints) -> float:
        """That of ``MultinomialNB(alpha=1)`` on some features."""
        classifier = Classifier(Multinomial(), self.counts._take(features), 1.0)
        X = self.rows.X[:, features]
        return self.accuracy(classifier.predict(X, linear.LABELS, self.threads)[0])
