"""`Predictions`: a model's answer for each row of some batches, and their tally."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple, TypedDict

import numpy as np

from fst._data.dataset import Dataset
from fst._models.decision import LineageDecision, MultiLabelDecision, Prediction
from fst._models.model import Model
from fst._models.report import Report
from fst._results.columns import Columns, Wanted, answer_columns, with_free_names
from fst._results.explanation import Explanation, explanations
from fst._results.tally import Tally
from fst._util import data_frame
from fst._util.checks import as_weights
from fst._util.messages import Notify, counted, option
from fst._util.types import Ints


class LabelProbability(TypedDict):
    label: Any
    probability: float


class PredictedRow(Explanation, total=False):
    """What `fst.predict` gives for a row: its "label", and whatever else was asked for."""

    id: Any
    probability: float
    class_probability: float
    ranks: list[LabelProbability]
    top: list[LabelProbability]
    probabilities: list[float]


class AnsweredRows(NamedTuple):
    """Consecutive rows, less those that a filter has dropped. There may be none."""

    rows: list[PredictedRow]
    records: Any
    """The same rows as their file has them, if the reader kept that."""


class Predictions:
    """What `fst.predict` gives. Rows are read and labelled as it is iterated.

    Each batch comes with its records, or None. `bad_lines` fills as the reader skips any.
    """

    def __init__(
        self,
        model: Model,
        batches: Iterable[tuple[Dataset, Any]],
        wanted: Wanted,
        notify: Notify,
        n_jobs: int | None,
        bad_lines: "BadLines | None" = None,
    ) -> None:
        self.classes: list[Any] = model.classes.tolist()
        self.n_rows = 0
        self.n_kept = 0
        self.report: Report | None = None
        self.model = model
        self.wanted = wanted
        self._batches = batches
        self._notify = notify
        self._n_jobs = n_jobs
        self._bad_lines = bad_lines or BadLines()
        self._n_blank = 0
        self._n_unsure = 0
        self._has_row_names = False
        self._tally: Tally | None = Tally.of(model.decision)

    @property
    def is_labelled(self) -> bool:
        """Whether all the rows so far had a true label."""
        return self._tally is not None

    @property
    def coverage(self) -> float:
        """The share of the rows so far that got a whole label."""
        return 1 - self._n_unsure / (self.n_rows or 1)

    @property
    def n_skipped(self) -> int:
        """The bad lines so far."""
        return self._bad_lines.count

    def __iter__(self) -> Iterator[PredictedRow]:
        return chain.from_iterable(block.rows for block in self.blocks())

    def to_frame(self) -> Any:
        """The rows as a pandas data frame, with the columns that ``fst predict --csv`` has.

        Its index holds the rows' names, such as an AnnData's ``obs_names``, or else their places.
        """
        if self.n_rows:
            raise ValueError("the predictions have been gone through; call fst.predict again")
        has_ids = self.wanted.ids
        self.wanted = self.wanted._replace(ids=True)
        (_, ids), *columns = self.columns(list(self))
        index = ids if self._has_row_names else [number - 1 for number in ids]
        if has_ids:
            columns.insert(0, ("id", ids))
        return data_frame(dict(with_free_names(columns, ()))).set_axis(index)

    def columns(self, rows: list[PredictedRow], *, words_first: bool = False) -> Columns:
        return answer_columns(rows, self.model, self.wanted, words_first=words_first)

    def blocks(self) -> Iterator[AnsweredRows]:
        """The same rows, some at a time, each block as soon as it has been read."""
        uses_probabilities = self.model.decision.has_threshold or self.wanted.at_least is not None
        if uses_probabilities and self.model.calibration is None:
            self._notify(
                "The model is not calibrated, so its probabilities may be far too high for a "
                f"threshold; train it with {option('calibrate')}."
            )
        for batch, records in self._batches:
            for sentence in batch.notes:
                self._notify(sentence)
            if batch.absent:
                batch.absent.check(self.model.evidence)
            yield from self._blocks_of(batch, records)
        self._note_unanswered()
        self._make_report()

    def _blocks_of(self, batch: Dataset, records: Any) -> Iterator[AnsweredRows]:
        model = self.model
        wanted = self.wanted
        n_rows = batch.X.shape[0]
        if batch.y is None:
            self._tally = None
        tally = self._tally
        if tally:
            truth = tally.truth(replace(batch, vocabulary=model.vocabulary), n_rows)
            weights = as_weights(batch.sample_weight, n_rows)
        self._has_row_names = batch.row_names is not None
        ids = self.n_rows + 1 + np.arange(n_rows) if batch.row_names is None else batch.row_names
        has_texts = model.vocabulary.terms and batch.texts is not None
        has_probabilities = wanted.probabilities or wanted.top or wanted.class_code is not None

        for span, block in model.blocks(batch.texts if has_texts else batch.X):
            labels_only = not (tally or has_probabilities)
            prediction = model.predict(block, self._n_jobs, labels_only=labels_only)
            if tally:
                tally.add(truth[span], prediction, weights[span], model.decision)
            self._n_blank += prediction.n_blank
            self._n_unsure += int((~model.decision.is_answered(prediction)).sum())

            kept: Ints = np.arange(len(prediction.best))
            if wanted.at_least is not None:
                kept = kept[prediction.probabilities[:, wanted.class_code] >= wanted.at_least]
                prediction = prediction.take(kept)
                block = [block[row] for row in kept] if has_texts else block[kept]
            rows = self._rows(prediction)
            if wanted.ids:
                its_ids = ids[span][kept].tolist()
                rows = [{"id": id, **row} for id, row in zip(its_ids, rows, strict=True)]
            if wanted.reasons and rows:
                for row, why in zip(rows, explanations(model, block, self._n_jobs), strict=True):
                    row.update(why, label=row["label"])  # An explanation ignores the threshold.
            self.n_kept += len(rows)
            yield AnsweredRows(rows, records and records.take(span.start + kept))
        self.n_rows += n_rows

    def _rows(self, prediction: Prediction) -> list[Any]:
        decision = self.model.decision
        wanted = self.wanted
        probabilities = prediction.probabilities
        columns: dict[str, list[Any]] = {}
        if wanted.probability and not isinstance(decision, MultiLabelDecision):
            columns["probability"] = decision.label_confidences(prediction).tolist()
        if wanted.class_code is not None:
            columns["class_probability"] = probabilities[:, wanted.class_code].tolist()
        if isinstance(decision, LineageDecision):
            names = (decision.tree.names[code] for code in prediction.best.tolist())
            columns["ranks"] = list(map(_paired, names, prediction.confidences.tolist()))
        if wanted.top:
            order = np.argsort(-probabilities, axis=1, kind="stable")[:, : wanted.top]
            highest = np.take_along_axis(probabilities, order, 1).tolist()
            columns["top"] = list(map(_paired, decision.classes[order].tolist(), highest))
        if wanted.probabilities:
            columns["probabilities"] = probabilities.tolist()

        rows = [{"label": label} for label in decision.labels(prediction)]
        for key, values in columns.items():
            for row, value in zip(rows, values, strict=True):
                row[key] = value
        return rows

    def _note_unanswered(self) -> None:
        decision = self.model.decision
        if self._bad_lines.count:
            self._notify(f"Skipped {counted(self.n_skipped, 'bad line')}: {self._bad_lines.first}.")
        if self._n_blank:
            sentence = f"In {counted(self._n_blank, 'row')} there is no term of the model"
            if decision.threshold is None and not isinstance(decision, MultiLabelDecision):
                sentence += ", so the label is a blind guess"
            self._notify(f"{sentence}.")
        if self._n_unsure and decision.has_threshold:
            what = "its last rank" if isinstance(decision, LineageDecision) else "a label"
            self._notify(f"The threshold left {counted(self._n_unsure, 'row')} without {what}.")

    def _make_report(self) -> None:
        tally = self._tally
        if tally and tally.knows_a_label and tally.weight:
            self.report = tally.report()
        elif tally and tally.unknown_labels:
            labels = tally.unknown_labels
            self._notify(f"There are no scores, as no label is a class of the model: {labels}.")


class BadLines:
    """Counts the errors that it is called with, and keeps the first."""

    def __init__(self) -> None:
        self.count = 0
        self.first = ""

    def __call__(self, error: ValueError) -> None:
        self.count += 1
        self.first = self.first or str(error)


def _paired(labels: list[Any], probabilities: list[float]) -> list[LabelProbability]:
    """A lineage may be shorter than the list of confidences."""
    pairs = zip(labels, probabilities, strict=False)
    return [{"label": label, "probability": probability} for label, probability in pairs]
