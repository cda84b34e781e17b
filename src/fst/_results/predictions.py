"""`Predictions`: a model's answer for each row of some batches, and their tally."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from fst._data.dataset import Dataset
from fst._models.decision import LineageDecision, MultiLabelDecision, Prediction
from fst._models.model import Model
from fst._models.report import Report
from fst._results.explanation import Entry, explanations
from fst._results.tally import Tally
from fst._util.checks import as_weights
from fst._util.messages import counted, option


class Wanted(NamedTuple):
    """What each entry has beside its label."""

    probabilities: bool
    top: int | None
    probability: bool
    reasons: bool
    ids: bool


class Predictions:
    """What `fst.predict` gives."""

    def __init__(
        self,
        model: Model,
        batches: Iterator[Dataset],
        wanted: Wanted,
        notify: Callable[[str], object],
        n_jobs: int | None,
    ) -> None:
        self._model, self._decision, self._wanted = model, model.decision, wanted
        self._batches, self._notify, self._n_jobs = batches, notify, n_jobs
        self.classes: list[Any] = model.classes.tolist()
        self.label_separator = model.vocabulary.label_separator
        self.n_rows, self._n_blank, self._n_unsure = 0, 0, 0
        self.report: Report | None = None
        self._tally: Tally | None = Tally.of(model.decision)

    @property
    def is_labelled(self) -> bool:
        """Whether all the rows so far had a true label."""
        return self._tally is not None

    @property
    def coverage(self) -> float:
        return 1 - self._n_unsure / (self.n_rows or 1)

    def __iter__(self) -> Iterator[Entry]:
        return chain.from_iterable(self.blocks())

    def blocks(self) -> Iterator[list[Entry]]:
        """The same entries, some at a time, each block as soon as its rows have been read."""
        decision = self._decision
        if decision.threshold is not None and self._model.calibration is None:
            self._notify(
                "The model is not calibrated, so its probabilities may be far too high for a "
                f"threshold; train it with {option('calibrate')}."
            )
        for batch in self._batches:
            for sentence in batch.notes:
                self._notify(sentence)
            if batch.absent:
                batch.absent.check(self._model.evidence)
            yield from self._of_batch(batch)
        if self._n_blank:
            is_guess = decision.threshold is None and not isinstance(decision, MultiLabelDecision)
            rows, so = counted(self._n_blank, "row"), ", so the label is a blind guess" * is_guess
            self._notify(f"In {rows} there is no term of the model{so}.")
        if self._n_unsure and decision.threshold is not None:
            what = "its last rank" if isinstance(decision, LineageDecision) else "a label"
            self._notify(f"The threshold left {counted(self._n_unsure, 'row')} without {what}.")
        if self._tally and self._tally.knows_a_label and self._tally.weight:
            self.report = self._tally.report()
        elif self._tally and (strangers := self._tally.strangers):
            self._notify(f"There are no scores, as no label is a class of the model: {strangers}.")

    def _of_batch(self, batch: Dataset) -> Iterator[list[Entry]]:
        n = batch.X.shape[0]
        texts = batch.texts if self._model.vocabulary.terms else None
        self._tally = tally = None if batch.y is None else self._tally
        if tally:
            truth, weights = (
                tally.truth(replace(batch, vocabulary=self._model.vocabulary), n),
                as_weights(batch.sample_weight, n),
            )
        numbers = range(self.n_rows + 1, self.n_rows + n + 1)
        names = numbers if batch.row_names is None else batch.row_names.tolist()
        for rows, block in self._model.blocks(batch.X if texts is None else texts):
            labels_only = not (tally or self._wanted.probabilities or self._wanted.top)
            prediction = self._model.predict(block, self._n_jobs, labels_only=labels_only)
            entries = self._entries(prediction)
            if self._wanted.ids:
                entries = [{"id": id} | own for id, own in zip(names[rows], entries, strict=True)]
            if tally:
                tally.add(truth[rows], prediction, weights[rows], self._decision)
            if self._wanted.reasons:
                reasons = explanations(self._model, block, self._n_jobs)
                for entry, why in zip(entries, reasons, strict=True):
                    entry |= why | {"label": entry["label"]}
            self._n_blank += prediction.n_blank
            self._n_unsure += int((~self._decision.is_answered(prediction)).sum())
            yield entries
        self.n_rows += n

    def _entries(self, prediction: Prediction) -> list[Entry]:
        decision, wanted, shares = self._decision, self._wanted, prediction.probabilities
        entries: list[Entry] = [{"label": label} for label in decision.labels(prediction)]
        columns: dict[str, list[Any]] = {}
        if wanted.probability and not isinstance(decision, MultiLabelDecision):
            columns["probability"] = decision.label_confidences(prediction).tolist()
        if isinstance(decision, LineageDecision):
            names = (decision.tree.names[code] for code in prediction.best.tolist())
            columns["ranks"] = list(map(_pairs, names, prediction.confidences.tolist()))
        if wanted.top:
            order = np.argsort(-shares, axis=1, kind="stable")[:, : wanted.top]
            top = decision.classes[order].tolist(), np.take_along_axis(shares, order, 1).tolist()
            columns["top"] = list(map(_pairs, *top))
        if wanted.probabilities:
            columns["probabilities"] = shares.tolist()
        for key, values in columns.items():
            for entry, value in zip(entries, values, strict=True):
                entry[key] = value
        return entries


def _pairs(labels: list[Any], shares: list[float]) -> list[Entry]:
    return [{"label": a, "probability": b} for a, b in zip(labels, shares, strict=False)]
