"""Adding up predictions against true labels, batch by batch, into a `Report`."""

from collections import defaultdict
from typing import Any

import numpy as np

from fst._data.dataset import Dataset
from fst._models.linear import LinearModel
from fst._results.report import Report
from fst._util.arrays import as_labels, as_weights
from fst._util.types import Array, Floats, Ints, Matrix
from fst._util.wording import counted, listed, option, spelled
from fstcore import linear

_BINS = 10


class Tally:
    """Memory follows the pairs of a true and a predicted class that occur, and not the rows."""

    def __init__(self, classes: Array) -> None:
        self._labels, self._n_known = classes.tolist(), len(classes)
        self._places = {spelled(label): place for place, label in enumerate(self._labels)}
        self._pairs: defaultdict[int, float] = defaultdict(float)
        self._bins = np.zeros((3, _BINS))
        self._rows = self._strange_rows = 0

    def codes(self, y: Any, n_rows: int) -> Ints:
        """Each label's place among the classes, or after them. The text "3" matches the number."""
        labels, codes = as_labels(y, n_rows)
        for label in labels.tolist():
            if self._places.setdefault(spelled(label), len(self._labels)) == len(self._labels):
                self._labels.append(label)
        places = np.array([self._places[spelled(label)] for label in labels.tolist()], np.int64)[
            codes
        ]
        self._rows += n_rows
        self._strange_rows += int((places >= self._n_known).sum())
        return places

    def add(self, truth: Array, predicted: Array, confidence: Floats, weights: Floats) -> None:
        pairs, which = np.unique(truth.astype(np.int64) << 32 | predicted, return_inverse=True)
        for pair, weight in zip(pairs.tolist(), np.bincount(which, weights).tolist(), strict=True):
            self._pairs[pair] += weight
        bins = (np.ceil(confidence * _BINS).astype(np.intp) - 1).clip(0, _BINS - 1)
        sums = weights, weights * confidence, weights * (truth == predicted)
        self._bins += [np.bincount(bins, values, _BINS) for values in sums]

    def absorb(self, other: "Tally") -> None:
        """Add another's predictions, of the same classes."""
        for pair, weight in other._pairs.items():
            self._pairs[pair] += weight
        self._bins += other._bins

    def score(
        self,
        model: LinearModel,
        X: Matrix,
        truth: Array,
        weights: Floats,
        n_jobs: int | None,
        known: Array | None = None,
    ) -> None:
        """Add a model's predictions. `known` places its classes among ours."""
        for rows, best, shares in model.in_blocks(X, linear.PROBA, n_jobs):
            best = best if known is None else known[best]
            self.add(truth[rows], best, shares.max(axis=1), weights[rows])

    @property
    def knows_a_label(self) -> bool:
        return self._strange_rows < self._rows

    @property
    def strangers(self) -> str:
        return listed(map(spelled, self._labels[self._n_known :]))

    @property
    def weight(self) -> float:
        return float(self._bins[0].sum())

    def report(self) -> Report:
        """Needs some `weight`."""
        pairs = np.array(sorted(self._pairs), np.int64)
        weights = np.array([self._pairs[pair] for pair in pairs.tolist()])
        truth, predicted, n = pairs >> 32, pairs & (2**32 - 1), len(self._labels)
        rows, claims = np.bincount(truth, weights, n), np.bincount(predicted, weights, n)
        hits = np.bincount(truth, weights * (truth == predicted), n)
        errors = [i for i in np.argsort(-weights, kind="stable")[::-1] if truth[i] != predicted[i]]
        confusions = {truth[i]: self._labels[predicted[i]] for i in errors if weights[i]}
        per_class = [
            {
                "class": self._labels[c],
                "precision": float(hits[c] / (claims[c] or 1)),
                "recall": float(hits[c] / (rows[c] or 1)),
                "f1": float(2 * hits[c] / (rows[c] + claims[c])),
                "rows": plain_number(rows[c]),
                "confused_with": confusions.get(c),
            }
            for c in np.flatnonzero(rows + claims)
        ]
        bins = [
            {"confidence": sure / size, "accuracy": right / size, "rows": plain_number(size)}
            for size, sure, right in self._bins.T.tolist()
            if size
        ]
        notes: tuple[str, ...] = ()
        if self._strange_rows:
            where = counted(self._strange_rows, "test row")
            notes = (f"Labels that training lacks, in {where}, count as wrong: {self.strangers}.",)
        return Report(
            accuracy=float(hits.sum() / rows.sum()),
            macro_f1=float(np.mean([entry["f1"] for entry in per_class])),
            majority=float(rows.max() / rows.sum()),
            per_class=per_class,
            calibration_error=round(
                float(abs(self._bins[1] - self._bins[2]).sum() / self.weight), 10
            ),
            bins=bins,
            notes=notes,
        )


class TestRows:
    """Labelled rows with the training features. It is checked when made, ahead of any long work."""

    def __init__(self, classes: Array, data: Dataset) -> None:
        if data.y is None:
            raise ValueError(
                f"test data needs a label in every row; see {option('label')}, or "
                f"{option('labels')} and --test-labels for a file of labels"
            )
        self.X, self._classes, self._y = data.X, classes, data.y
        self.weights = as_weights(data.sample_weight, data.X.shape[0])
        if not self.weights.any():
            raise ValueError("the weights of all test rows are zero")
        tally = Tally(classes)
        self.truth = tally.codes(data.y, len(self.weights))
        if not tally.knows_a_label:
            raise ValueError(f"no label of the test data is a training class: {tally.strangers}")

    def report(self, model: LinearModel, X: Matrix, n_jobs: int | None) -> Report:
        """On `X`, which is the rows' own with the model's features."""
        tally = Tally(self._classes)
        tally.score(model, X, tally.codes(self._y, len(self.weights)), self.weights, n_jobs)
        return tally.report()

    def accuracy(self, model: LinearModel, X: Matrix, n_jobs: int | None) -> float:
        predicted = model.predict(X, linear.LABELS, n_jobs)[0]
        return float(np.average(predicted == self.truth, weights=self.weights))


def plain_number(value: float) -> int | float:
    """A weighted number of rows, as an int if it is whole."""
    return int(value) if float(value).is_integer() else float(value)
