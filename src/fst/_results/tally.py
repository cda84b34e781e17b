"""Adding up predictions against true labels, batch by batch, into a `Report`."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from fst._data.dataset import Dataset
from fst._data.labels import MultiLabels, as_multilabels, is_multilabel, separated, with_plain_lists
from fst._data.lineages import Tree, key_of, with_first_ranks
from fst._models.decision import Decision, LineageDecision, MultiLabelDecision, Prediction
from fst._models.model import Model
from fst._models.report import Report
from fst._results.roc import Roc
from fst._results.thresholds import ClassThresholds, Thresholds
from fst._util import sparse
from fst._util.checks import as_labels, as_weights
from fst._util.messages import counted, listed, option, spelled
from fst._util.sparse import csr
from fst._util.types import Array, Floats, Ints, Sparse

_BINS = 10
"""The equal ranges of confidence over which calibration is measured."""
_LEAST_ON_A_CURVE = 0.01
"""With several labels a row, a class's curve leaves out the many lower probabilities."""


class Tally:
    """The running sums behind a `Report`.

    Its memory grows with the pairs of a true and a predicted class that occur, not with the rows.
    """

    def __init__(self, decision: Decision) -> None:
        self._decision = decision
        self._rank_separator: str | None = None
        self._tree: Tree | None = None
        if isinstance(decision, LineageDecision):
            self._rank_separator = decision.separator
            self._tree = decision.tree
        self.thresholds = Thresholds(self._tree.depth if self._tree else 1)

        self.labels = decision.classes.tolist()
        """The model's classes, and then the unknown labels in the order that they were met."""
        self._n_known = len(self.labels)
        self._places = {
            key_of(label, self._rank_separator): place for place, label in enumerate(self.labels)
        }
        self._known_spellings = {_plainly_spelled(key): key for key in self._places}
        self._n_rows_with_unknown = 0
        self._n_rows_with_known = 0
        self._pairs: dict[int, float] = defaultdict(float)
        """The confusion matrix. A key has the true class above bit 32, and the predicted below."""
        self._bins = np.zeros((3, _BINS))
        """By confidence: the weight of the rows, their summed confidence, and the weight right."""
        self._by_rank = np.zeros((3, self.thresholds.depth))
        """By rank: the weight that got a label, that right among it, and that right among all."""
        self._roc = Roc()
        self.class_thresholds = ClassThresholds()

    @staticmethod
    def of(decision: Decision) -> "Tally":
        """An empty tally of the kind that a decision needs."""
        if isinstance(decision, MultiLabelDecision):
            return MultiLabelTally(decision)
        return Tally(decision)

    def truth(self, data: Dataset, n_rows: int) -> Any:
        """What `add` takes: here each label's place among the classes, or after them."""
        if is_multilabel(data.y):
            raise ValueError("the rows have several labels each, but the model gives only one")
        y = data.y
        if y is not None and self._rank_separator and data.vocabulary.layout.max_ranks:
            y = with_first_ranks(y, self._rank_separator, data.vocabulary.layout.max_ranks)
        labels, codes = as_labels(y, n_rows)
        places = self.placed(labels)[codes]
        self._count(places >= self._n_known, places < self._n_known)
        return places

    def placed(self, labels: Array) -> Ints:
        """The place of each label. An unknown one is given the next free place."""
        places = []
        for label in labels.tolist():
            key = key_of(label, self._rank_separator)
            if key not in self._places:
                key = self._known_spellings.get(_plainly_spelled(key), key)
            if key not in self._places:
                self._places[key] = len(self.labels)
                self.labels.append(label)
            places.append(self._places[key])
        return np.array(places, np.int64)

    def _count(self, has_unknown: Array, has_known: Array) -> None:
        self._n_rows_with_unknown += int(has_unknown.sum())
        self._n_rows_with_known += int(has_known.sum())

    def add(self, truth: Any, prediction: Prediction, weights: Floats, decision: Decision) -> None:
        """Add a batch of rows. `decision` may have another threshold than ours."""
        best = prediction.best
        is_right = (truth == best)[:, None]
        self._add_pairs(truth, best, weights)
        self._add_bins(prediction.confidences[:, -1], is_right[:, 0], weights)
        if prediction.probabilities.shape[1] == self._n_known == 2:
            known = truth < 2
            self._roc.add(prediction.probabilities[known, 1], truth[known], weights[known])
        if not self._tree:
            self.class_thresholds.add(best, prediction.confidences[:, 0], truth == best, weights)
        else:
            codes, which = np.unique(truth, return_inverse=True)
            nodes = self._tree.nodes_of(self.labels[code] for code in codes.tolist())
            is_right = nodes[which] == self._tree.nodes[best]
        passes = np.arange(self.thresholds.depth) < decision.depths(prediction)[:, None]
        self._by_rank += [weights @ passes, weights @ (passes & is_right), weights @ is_right]
        self.thresholds.add(prediction.confidences, is_right, weights)

    def _add_pairs(self, truth: Array, predicted: Array, weights: Floats) -> None:
        pairs, which = np.unique(truth.astype(np.int64) << 32 | predicted, return_inverse=True)
        for pair, weight in zip(pairs.tolist(), np.bincount(which, weights).tolist(), strict=True):
            self._pairs[pair] += weight

    def _add_bins(self, confidence: Floats, is_right: Array, weights: Floats) -> None:
        bins = (np.ceil(confidence * _BINS).astype(np.intp) - 1).clip(0, _BINS - 1)
        sums = weights, weights * confidence, weights * is_right
        self._bins += [np.bincount(bins, values, _BINS) for values in sums]

    @property
    def knows_a_label(self) -> bool:
        return self._n_rows_with_known > 0

    @property
    def unknown_labels(self) -> str:
        return listed(map(spelled, self.labels[self._n_known :]))

    @property
    def weight(self) -> float:
        return float(self._bins[0].sum())

    def report(self) -> Report:
        """The report on the rows so far, which must have some `weight`."""
        truth, predicted, weights = self._confusions()
        n_labels = len(self.labels)
        rows = np.bincount(truth, weights, n_labels)
        predicted_rows = np.bincount(predicted, weights, n_labels)
        hits = np.bincount(truth, weights * (truth == predicted), n_labels)
        ranks = [
            {
                "rank": rank + 1,
                "accuracy": right / self.weight,
                "coverage": kept / self.weight,
                "precision": right_kept / (kept or 1),
            }
            for rank, (kept, right_kept, right) in enumerate(self._by_rank.T.tolist())
        ]
        return self._report(
            np.array([hits, rows, predicted_rows]),
            np.flatnonzero(rows + predicted_rows),
            accuracy=float(hits.sum() / rows.sum()),
            majority=float(rows.max() / rows.sum()),
            coverage=ranks[-1]["coverage"],
            precision=ranks[-1]["precision"],
            ranks=ranks if self._tree else [],
            auc=self._roc.area(),
            confusions=[
                {"class": self.labels[a], "predicted": self.labels[b], "rows": plain_number(size)}
                for a, b, size in zip(truth, predicted, weights, strict=True)
                if size
            ],
        )

    def _confusions(self) -> tuple[Ints, Ints, Floats]:
        """The true class, the predicted class and the weight of each pair that occurred."""
        pairs = np.array(sorted(self._pairs), np.int64)
        weights = np.array([self._pairs[pair] for pair in pairs.tolist()])
        return pairs >> 32, pairs & (2**32 - 1), weights

    def _most_confused(self) -> dict[int, Any]:
        """For each class that has errors, the wrong label that its rows get most often."""
        truth, predicted, weights = self._confusions()
        confused_with = {}
        # The heaviest pair of a class comes last, and so it stays.
        for i in np.argsort(-weights, kind="stable")[::-1]:
            if truth[i] != predicted[i] and weights[i]:
                confused_with[truth[i]] = self.labels[predicted[i]]
        return confused_with

    def _report(self, sums: Floats, shown: Ints, **figures: Any) -> Report:
        """The report on the classes `shown`. `sums` has their hits, true and predicted rows."""
        hits, rows, predicted_rows = sums
        confusions = self._most_confused()
        per_class = [
            {
                "class": self.labels[c],
                "precision": float(hits[c] / (predicted_rows[c] or 1)),
                "recall": float(hits[c] / (rows[c] or 1)),
                "f1": float(2 * hits[c] / (rows[c] + predicted_rows[c] or 1)),
                "rows": plain_number(rows[c]),
                "confused_with": confusions.get(c),
            }
            for c in shown
        ]
        bins = [
            {"confidence": confidence / size, "accuracy": right / size, "rows": plain_number(size)}
            for size, confidence, right in self._bins.T.tolist()
            if size
        ]
        notes: tuple[str, ...] = ()
        if self._n_rows_with_unknown:
            where = counted(self._n_rows_with_unknown, "test row")
            labels = self.unknown_labels
            notes = (f"Labels that training lacks, in {where}, count as wrong: {labels}.",)
        gap = abs(self._bins[1] - self._bins[2]).sum() / self.weight
        return Report(
            macro_f1=float(np.mean([entry["f1"] for entry in per_class])),
            micro_f1=float(2 * hits.sum() / (rows.sum() + predicted_rows.sum() or 1)),
            per_class=per_class,
            calibration_error=round(float(gap), 10),
            bins=bins,
            notes=notes,
            threshold=self._decision.threshold,
            curve=self.thresholds.curve(),
            class_curves=[] if self._tree else self._class_curves(shown, rows),
            **figures,
        )

    def _class_curves(self, shown: Ints, rows: Floats) -> list[dict[str, Any]]:
        decision = self._decision
        curves = []
        for code in shown[shown < self._n_known].tolist():
            label = self.labels[code]
            own = float(decision.thresholds[code]) or None
            points = self.class_thresholds.curve(code, rows[code], own)
            curves.append({"class": label, "threshold": own, "points": points})
        return curves


class MultiLabelTally(Tally):
    """A multi-label tally. A pair is a label that a row missed, and a wrong one that it got."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision)
        self._sums = np.zeros((3, self._n_known))
        """By label: the weight of its hits, of its true rows, and of its predicted rows."""
        self._exact = 0.0
        """The weight of the rows that got exactly their labels."""
        self._covered = 0.0
        """The weight of the rows that got any label."""
        self._sets: dict[bytes, float] = defaultdict(float)
        """The weight of each true set of labels."""

    def truth(self, data: Dataset, n_rows: int) -> Sparse:
        """Rows x labels. Texts are split as in training, and any other label is a list of one."""
        assert isinstance(self._decision, MultiLabelDecision)
        y = separated(with_plain_lists(data.y), data.vocabulary.layout.label_separator)
        if is_multilabel(y):
            has_both = self._decision.form == "lists" and self._places.keys() >= {"0", "1"}
            multilabels = as_multilabels(y, n_rows, has_0_and_1=has_both)
            labels = multilabels.classes
            codes = multilabels.marks.indices
            ends = multilabels.marks.indptr
            if multilabels.form in ("matrix", "sparse"):
                if len(labels) != self._n_known:
                    raise ValueError(f"y has {len(labels)} columns for {self._n_known} labels")
                labels = self._decision.classes
        else:
            labels, codes = as_labels(y, n_rows)
            ends = np.arange(n_rows + 1)
        places = self.placed(labels)[codes]
        marks = csr(np.ones(len(places)), places, ends, len(self.labels)).sorted_indices()
        n_unknown = marks @ (np.arange(marks.shape[1]) >= self._n_known)
        self._count(n_unknown > 0, np.diff(ends) > n_unknown)
        return marks

    def add(self, truth: Any, prediction: Prediction, weights: Floats, decision: Decision) -> None:
        assert isinstance(decision, MultiLabelDecision)
        chosen = decision.chosen(prediction)
        is_true = truth[:, : self._n_known].toarray() > 0
        hits = chosen & is_true
        n_true = np.diff(truth.indptr)

        n_new_labels = max(truth.shape[1] - self._sums.shape[1], 0)
        self._sums = np.pad(self._sums, ((0, 0), (0, n_new_labels)))
        self._sums[0, : self._n_known] += weights @ hits
        self._sums[1, : truth.shape[1]] += truth.T @ weights
        self._sums[2, : self._n_known] += weights @ chosen

        is_exact = (hits.sum(axis=1) == n_true) & (chosen.sum(axis=1) == n_true)
        self._exact += weights[is_exact].sum()
        self._covered += weights[chosen.any(axis=1)].sum()
        label_sets = np.split(truth.indices.astype(np.int32), truth.indptr[1:-1])
        for label_set, weight in zip(label_sets, weights.tolist(), strict=False):
            self._sets[label_set.tobytes()] += weight

        missed = sparse.csr_array((is_true & ~chosen) * weights[:, None])
        swaps = (missed.T @ sparse.csr_array(chosen & ~is_true)).tocoo()
        self._add_pairs(swaps.row, swaps.col, swaps.data)
        is_best_right = is_true[np.arange(len(n_true)), prediction.best]
        self._add_bins(prediction.confidences[:, 0], is_best_right, weights)
        self.thresholds.add_labels(prediction.probabilities, is_true, weights)
        rows, codes = np.nonzero(prediction.probabilities >= _LEAST_ON_A_CURVE)
        probabilities = prediction.probabilities[rows, codes]
        self.class_thresholds.add(codes, probabilities, is_true[rows, codes], weights[rows])

    def report(self) -> Report:
        hits, _, predicted_rows = self._sums.sum(axis=1).tolist()
        return self._report(
            self._sums,
            np.arange(self._sums.shape[1]),
            accuracy=float(self._exact / self.weight),
            majority=max(self._sets.values()) / self.weight,
            coverage=float(self._covered / self.weight),
            precision=hits / (predicted_rows or 1),
            several_labels=True,
        )


def plain_decision(classes: Array, multilabels: MultiLabels | None, ranks: str | None) -> Decision:
    """The decision for such labels before any tuning. Multi-label thresholds are 0.5."""
    if multilabels:
        thresholds = np.full(len(multilabels.classes), 0.5)
        return MultiLabelDecision(
            multilabels.classes, label_thresholds=thresholds, form=multilabels.form
        )
    if ranks:
        return LineageDecision(classes, separator=ranks, depth=Tree(classes.tolist(), ranks).depth)
    return Decision(classes)


def start_test(decision: Decision, test: Dataset, role: str = "test") -> tuple[Tally, Any, Floats]:
    """An empty tally, and the rows' truth and weights. It refuses rows that cannot be scored."""
    if test.y is None:
        raise ValueError(
            f"{role} data needs a label in every row; see {option('label')}, or "
            f"{option('labels')} and --{role}-labels for a file of labels"
        )
    weights = as_weights(test.sample_weight, test.X.shape[0])
    if not weights.any():
        raise ValueError(f"the weights of all {role} rows are zero")
    tally = Tally.of(decision)
    truth = tally.truth(test, len(weights))
    if tally.unknown_labels and not tally.knows_a_label:
        raise ValueError(f"no label of the {role} data is a training class: {tally.unknown_labels}")
    return tally, truth, weights


def _plainly_spelled(key: str) -> str:
    """Programs differ in how they write a boolean, and a whole number in a column with gaps."""
    if key.lower() in ("true", "false"):
        return key.lower()
    return key.removesuffix(".0") if re.fullmatch(r"-?\d+\.0", key) else key


def report_on(model: Model, test: Dataset | Iterable[Dataset], n_jobs: int | None) -> Report:
    """How a model does on labelled rows that have its features. They may come in parts."""
    tally = None
    for part in [test] if isinstance(test, Dataset) else test:
        if tally is None:
            tally, truth, weights = start_test(model.decision, part)
        else:
            weights = as_weights(part.sample_weight, part.X.shape[0])
            truth = tally.truth(part, len(weights))
        for block, X in model.blocks(part.X):
            tally.add(truth[block], model.predict(X, n_jobs), weights[block], model.decision)
    assert tally
    return tally.report()


def plain_number(value: float) -> int | float:
    """A weighted number of rows, as an int if it is whole."""
    return int(value) if float(value).is_integer() else float(value)
