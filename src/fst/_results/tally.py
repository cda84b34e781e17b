"""Adding up predictions against true labels, batch by batch, into a `Report`."""

from collections import defaultdict
from typing import Any

import numpy as np

from fst._data.dataset import Dataset
from fst._data.labels import MultiLabels, as_multilabels, is_multilabel, separated
from fst._data.lineages import Tree, key_of
from fst._models.decision import Decision, LineageDecision, MultiLabelDecision, Prediction
from fst._models.model import Model
from fst._models.report import Report
from fst._results.thresholds import Thresholds
from fst._util import sparse
from fst._util.checks import as_labels, as_weights
from fst._util.messages import counted, listed, option, spelled
from fst._util.sparse import csr
from fst._util.types import Array, Floats, Ints, Sparse

_BINS = 10


class Tally:
    """Memory follows the pairs of a true and a predicted class that occur, and not the rows."""

    def __init__(self, decision: Decision) -> None:
        self._decision, self._labels = decision, decision.classes.tolist()
        self._n_known, self._strange_rows, self._familiar = len(self._labels), 0, 0
        self._ranks = decision.separator if isinstance(decision, LineageDecision) else None
        self._places = {key_of(own, self._ranks): place for place, own in enumerate(self._labels)}
        self._pairs: dict[int, float] = defaultdict(float)
        self._bins = np.zeros((3, _BINS))
        self._tree = decision.tree if isinstance(decision, LineageDecision) else None
        self.thresholds = Thresholds(self._tree.depth if self._tree else 1)
        self._kept = np.zeros((3, self.thresholds.depth))  # passed, right of those, right of all

    @staticmethod
    def of(decision: Decision) -> "Tally":
        return (MultiLabelTally if isinstance(decision, MultiLabelDecision) else Tally)(decision)

    def truth(self, data: Dataset, n_rows: int) -> Any:
        """What `add` takes: here each label's place among the classes, or after them."""
        if is_multilabel(y := data.y):
            raise ValueError("the rows have several labels each, but the model gives only one")
        labels, codes = as_labels(y, n_rows)
        places = self._placed(labels)[codes]
        self._count(places >= self._n_known, places < self._n_known)
        return places

    def _placed(self, labels: Array) -> Ints:
        places = []
        for label in labels.tolist():
            places.append(self._places.setdefault(key_of(label, self._ranks), len(self._labels)))
            if places[-1] == len(self._labels):
                self._labels.append(label)
        return np.array(places, np.int64)

    def _count(self, has_strange: Array, has_known: Array) -> None:
        self._strange_rows += int(has_strange.sum())
        self._familiar += int(has_known.sum())

    def add(self, truth: Any, prediction: Prediction, weights: Floats, decision: Decision) -> None:
        """`decision` may have another threshold than ours."""
        best, is_right = prediction.best, (truth == prediction.best)[:, None]
        self._add_pairs(truth, best, weights)
        self._add_bins(prediction.confidences[:, -1], is_right[:, 0], weights)
        if self._tree:
            codes, which = np.unique(truth, return_inverse=True)
            nodes = self._tree.nodes_of(self._labels[code] for code in codes.tolist())
            is_right = nodes[which] == self._tree.nodes[best]
        passes = np.arange(self.thresholds.depth) < decision.depths(prediction)[:, None]
        self._kept += [weights @ own for own in (passes, passes & is_right, is_right)]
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
        return self._familiar > 0

    @property
    def strangers(self) -> str:
        return listed(map(spelled, self._labels[self._n_known :]))

    @property
    def weight(self) -> float:
        return float(self._bins[0].sum())

    def report(self) -> Report:
        """Needs some `weight`."""
        (truth, predicted, weights), n = self._confusions(), len(self._labels)
        rows, claims = np.bincount(truth, weights, n), np.bincount(predicted, weights, n)
        hits = np.bincount(truth, weights * (truth == predicted), n)
        ranks = [
            {
                "rank": rank + 1,
                "accuracy": right / self.weight,
                "coverage": kept / self.weight,
                "precision": right_kept / (kept or 1),
            }
            for rank, (kept, right_kept, right) in enumerate(self._kept.T.tolist())
        ]
        return self._report(
            np.array([hits, rows, claims]),
            np.flatnonzero(rows + claims),
            accuracy=float(hits.sum() / rows.sum()),
            majority=float(rows.max() / rows.sum()),
            coverage=ranks[-1]["coverage"],
            precision=ranks[-1]["precision"],
            ranks=ranks if self._tree else [],
        )

    def _confusions(self) -> tuple[Ints, Ints, Floats]:
        pairs = np.array(sorted(self._pairs), np.int64)
        return pairs >> 32, pairs & (2**32 - 1), np.array([self._pairs[p] for p in pairs.tolist()])

    def _report(self, sums: Floats, shown: Ints, **figures: Any) -> Report:
        """`sums` has each class's hits, rows and claims."""
        (hits, rows, claims), (truth, predicted, weights) = sums, self._confusions()
        errors = [i for i in np.argsort(-weights, kind="stable")[::-1] if truth[i] != predicted[i]]
        confusions = {truth[i]: self._labels[predicted[i]] for i in errors if weights[i]}
        per_class = [
            {
                "class": self._labels[c],
                "precision": float(hits[c] / (claims[c] or 1)),
                "recall": float(hits[c] / (rows[c] or 1)),
                "f1": float(2 * hits[c] / (rows[c] + claims[c] or 1)),
                "rows": plain_number(rows[c]),
                "confused_with": confusions.get(c),
            }
            for c in shown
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
        gap = abs(self._bins[1] - self._bins[2]).sum() / self.weight
        return Report(
            macro_f1=float(np.mean([entry["f1"] for entry in per_class])),
            micro_f1=float(2 * hits.sum() / (rows.sum() + claims.sum() or 1)),
            per_class=per_class,
            calibration_error=round(float(gap), 10),
            bins=bins,
            notes=notes,
            threshold=self._decision.threshold,
            curve=self.thresholds.curve(),
            **figures,
        )


class MultiLabelTally(Tally):
    """For several labels a row. A pair is a label that a row missed, and one that it got."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision)
        self._sums, self._exact, self._covered = np.zeros((3, self._n_known)), 0.0, 0.0
        self._sets: dict[bytes, float] = defaultdict(float)

    def truth(self, data: Dataset, n_rows: int) -> Sparse:
        """Rows x labels. Texts are split as in training, and any other label is a list of one."""
        assert isinstance(self._decision, MultiLabelDecision)
        if is_multilabel(y := separated(data.y, data.vocabulary.label_separator)):
            has_both = self._decision.form == "lists" and self._places.keys() >= {"0", "1"}
            multilabels = as_multilabels(y, n_rows, has_0_and_1=has_both)
            labels, codes, ends = (
                multilabels.classes,
                multilabels.marks.indices,
                multilabels.marks.indptr,
            )
            if multilabels.form in ("matrix", "sparse"):
                if len(labels) != self._n_known:
                    raise ValueError(f"y has {len(labels)} columns for {self._n_known} labels")
                labels = self._decision.classes
        else:
            (labels, codes), ends = as_labels(y, n_rows), np.arange(n_rows + 1)
        places = self._placed(labels)[codes]
        marks = csr(np.ones(len(places)), places, ends, len(self._labels)).sorted_indices()
        strange = marks @ (np.arange(marks.shape[1]) >= self._n_known)
        self._count(strange > 0, np.diff(ends) > strange)
        return marks

    def add(self, truth: Any, prediction: Prediction, weights: Floats, decision: Decision) -> None:
        assert isinstance(decision, MultiLabelDecision)
        chosen, is_true = decision.chosen(prediction), truth[:, : self._n_known].toarray() > 0
        hits, sizes = chosen & is_true, np.diff(truth.indptr)
        self._sums = np.pad(self._sums, ((0, 0), (0, max(truth.shape[1] - self._sums.shape[1], 0))))
        self._sums[[0, 2], : self._n_known] += [weights @ hits, weights @ chosen]
        self._sums[1, : truth.shape[1]] += truth.T @ weights
        self._exact += weights[(hits.sum(axis=1) == sizes) & (chosen.sum(axis=1) == sizes)].sum()
        self._covered += weights[chosen.any(axis=1)].sum()
        sets = np.split(truth.indices.astype(np.int32), truth.indptr[1:-1])
        for own, weight in zip(sets, weights.tolist(), strict=False):
            self._sets[own.tobytes()] += weight
        missed = sparse.csr_array((is_true & ~chosen) * weights[:, None])
        swaps = (missed.T @ sparse.csr_array(chosen & ~is_true)).tocoo()
        self._add_pairs(swaps.row, swaps.col, swaps.data)
        self._add_bins(
            prediction.confidences[:, 0], is_true[np.arange(len(sizes)), prediction.best], weights
        )
        self.thresholds.add_labels(prediction.probabilities, is_true, weights)

    def report(self) -> Report:
        hits, _, claims = self._sums.sum(axis=1).tolist()
        return self._report(
            self._sums,
            np.arange(self._sums.shape[1]),
            accuracy=float(self._exact / self.weight),
            majority=max(self._sets.values()) / self.weight,
            coverage=float(self._covered / self.weight),
            precision=hits / (claims or 1),
            several_labels=True,
        )


def plain_decision(classes: Array, multilabels: MultiLabels | None, ranks: str | None) -> Decision:
    """The decision for such labels before any tuning. One of several needs a probability of 0.5."""
    if multilabels:
        thresholds = np.full(len(multilabels.classes), 0.5)
        return MultiLabelDecision(
            multilabels.classes, label_thresholds=thresholds, form=multilabels.form
        )
    if ranks:
        return LineageDecision(classes, separator=ranks, depth=Tree(classes.tolist(), ranks).depth)
    return Decision(classes)


def start_test(decision: Decision, test: Dataset) -> tuple[Tally, Any, Floats]:
    """An empty tally, and the rows' truth and weights. It refuses rows that cannot be scored."""
    if test.y is None:
        raise ValueError(
            f"test data needs a label in every row; see {option('label')}, or "
            f"{option('labels')} and --test-labels for a file of labels"
        )
    weights = as_weights(test.sample_weight, test.X.shape[0])
    if not weights.any():
        raise ValueError("the weights of all test rows are zero")
    tally = Tally.of(decision)
    truth = tally.truth(test, len(weights))
    if tally.strangers and not tally.knows_a_label:
        raise ValueError(f"no label of the test data is a training class: {tally.strangers}")
    return tally, truth, weights


def report_on(model: Model, test: Dataset, n_jobs: int | None) -> Report:
    """How a model does on labelled rows that have its features."""
    tally, truth, weights = start_test(model.decision, test)
    for block, X in model.blocks(test.X):
        tally.add(truth[block], model.predict(X, n_jobs), weights[block], model.decision)
    return tally.report()


def plain_number(value: float) -> int | float:
    """A weighted number of rows, as an int if it is whole."""
    return int(value) if float(value).is_integer() else float(value)
