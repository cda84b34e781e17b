"""`Predictions`: a model's answer for each row of some batches, and their tally."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple, TypedDict

import numpy as np

from fst._data.dataset import Dataset
from fst._models.decision import LineageDecision, MultiLabelDecision, Prediction
from fst._models.model import Model
from fst._models.report import Report
from fst._results.explanation import Explanation, explanations
from fst._results.tally import Tally
from fst._util.checks import as_weights
from fst._util.messages import Notify, counted, option


class LabelProbability(TypedDict):
    label: Any
    probability: float


class PredictedRow(Explanation, total=False):
    """What `fst.predict` gives for a row: its "label", and whatever else was asked for."""

    id: Any
    probability: float
    ranks: list[LabelProbability]
    top: list[LabelProbability]
    probabilities: list[float]


class Wanted(NamedTuple):
    """What each row is to have beside its label."""

    probabilities: bool
    top: int | None
    probability: bool
    reasons: bool
    ids: bool


class Predictions:
    """What `fst.predict` gives. Rows are read and labelled as it is iterated."""

    def __init__(
        self,
        model: Model,
        batches: Iterator[Dataset],
        wanted: Wanted,
        notify: Notify,
        n_jobs: int | None,
    ) -> None:
        self.classes: list[Any] = model.classes.tolist()
        self.label_separator = model.vocabulary.label_separator
        self.n_rows = 0
        self.report: Report | None = None
        self._model = model
        self._batches = batches
        self._wanted = wanted
        self._notify = notify
        self._n_jobs = n_jobs
        self._n_blank = 0
        self._n_unsure = 0
        self._tally: Tally | None = Tally.of(model.decision)

    @property
    def is_labelled(self) -> bool:
        """Whether all the rows so far had a true label."""
        return self._tally is not None

    @property
    def coverage(self) -> float:
        """The share of the rows so far that got a whole label."""
        return 1 - self._n_unsure / (self.n_rows or 1)

    def __iter__(self) -> Iterator[PredictedRow]:
        return chain.from_iterable(self.blocks())

    def blocks(self) -> Iterator[list[PredictedRow]]:
        """The same rows, some at a time, each block as soon as it has been read."""
        if self._model.decision.threshold is not None and self._model.calibration is None:
            self._notify(
                "The model is not calibrated, so its probabilities may be far too high for a "
                f"threshold; train it with {option('calibrate')}."
            )
        for batch in self._batches:
            for sentence in batch.notes:
                self._notify(sentence)
            if batch.absent:
                batch.absent.check(self._model.evidence)
            yield from self._blocks_of(batch)
        self._note_unanswered()
        self._make_report()

    def _blocks_of(self, batch: Dataset) -> Iterator[list[PredictedRow]]:
        model = self._model
        wanted = self._wanted
        n_rows = batch.X.shape[0]
        if batch.y is None:
            self._tally = None
        tally = self._tally
        if tally:
            truth = tally.truth(replace(batch, vocabulary=model.vocabulary), n_rows)
            weights = as_weights(batch.sample_weight, n_rows)
        numbers = range(self.n_rows + 1, self.n_rows + n_rows + 1)
        ids = numbers if batch.row_names is None else batch.row_names.tolist()
        has_texts = model.vocabulary.terms and batch.texts is not None
        labels_only = not (tally or wanted.probabilities or wanted.top)

        for span, block in model.blocks(batch.texts if has_texts else batch.X):
            prediction = model.predict(block, self._n_jobs, labels_only=labels_only)
            rows = self._rows(prediction)
            if wanted.ids:
                rows = [{"id": id, **row} for id, row in zip(ids[span], rows, strict=True)]
            if wanted.reasons:
                for row, why in zip(rows, explanations(model, block, self._n_jobs), strict=True):
                    row.update(why, label=row["label"])  # An explanation ignores the threshold.
            if tally:
                tally.add(truth[span], prediction, weights[span], model.decision)
            self._n_blank += prediction.n_blank
            self._n_unsure += int((~model.decision.is_answered(prediction)).sum())
            yield rows
        self.n_rows += n_rows

    def _rows(self, prediction: Prediction) -> list[Any]:
        decision = self._model.decision
        probabilities = prediction.probabilities
        columns: dict[str, list[Any]] = {}
        if self._wanted.probability and not isinstance(decision, MultiLabelDecision):
            columns["probability"] = decision.label_confidences(prediction).tolist()
        if isinstance(decision, LineageDecision):
            names = (decision.tree.names[code] for code in prediction.best.tolist())
            columns["ranks"] = list(map(_paired, names, prediction.confidences.tolist()))
        if self._wanted.top:
            order = np.argsort(-probabilities, axis=1, kind="stable")[:, : self._wanted.top]
            highest = np.take_along_axis(probabilities, order, 1).tolist()
            columns["top"] = list(map(_paired, decision.classes[order].tolist(), highest))
        if self._wanted.probabilities:
            columns["probabilities"] = probabilities.tolist()

        rows = [{"label": label} for label in decision.labels(prediction)]
        for key, values in columns.items():
            for row, value in zip(rows, values, strict=True):
                row[key] = value
        return rows

    def _note_unanswered(self) -> None:
        decision = self._model.decision
        if self._n_blank:
            sentence = f"In {counted(self._n_blank, 'row')} there is no term of the model"
            if decision.threshold is None and not isinstance(decision, MultiLabelDecision):
                sentence += ", so the label is a blind guess"
            self._notify(f"{sentence}.")
        if self._n_unsure and decision.threshold is not None:
            what = "its last rank" if isinstance(decision, LineageDecision) else "a label"
            self._notify(f"The threshold left {counted(self._n_unsure, 'row')} without {what}.")

    def _make_report(self) -> None:
        tally = self._tally
        if tally and tally.knows_a_label and tally.weight:
            self.report = tally.report()
        elif tally and tally.unknown_labels:
            labels = tally.unknown_labels
            self._notify(f"There are no scores, as no label is a class of the model: {labels}.")


def _paired(labels: list[Any], probabilities: list[float]) -> list[LabelProbability]:
    """A lineage may be shorter than the list of confidences."""
    pairs = zip(labels, probabilities, strict=False)
    return [{"label": label, "probability": probability} for label, probability in pairs]
