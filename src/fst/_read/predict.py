"""`predict`: a model's answer for each row of a file, as the file is read."""

import os
from collections.abc import Callable, Iterator
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from fst._data.dataset import Dataset
from fst._data.texts import is_list_of_strings
from fst._models.linear import LinearModel, by_rows
from fst._read.job import Job
from fst._read.options import Options
from fst._read.reading import read_batches
from fst._results.explanation import explanations
from fst._results.report import Report
from fst._results.tally import Tally
from fst._store.store import as_classifier
from fst._util.arrays import as_weights, whole_number
from fst._util.messages import note
from fst._util.public import public
from fst._util.types import Codes, Floats
from fst._util.wording import counted, option
from fstcore import linear

Entry = dict[str, Any]


@public
def predict(
    model: Any,
    data: Any,
    *,
    probabilities: bool = False,
    top: int | None = None,
    threshold: float | None = None,
    explain: bool = False,
    ids: bool = False,
    allow_missing: bool = False,
    notify: Callable[[str], object] | None = None,
    n_jobs: int | None = None,
    **options: Any,
) -> "Predictions":
    """Label each row of a file of any size, with as much detail as you ask for.

    This is what ``fst predict`` writes. For just the labels of rows in memory, ``model.predict`` is
    simpler.

    Parameters
    ----------
    model : classifier or path
        One of fst's fitted classifiers, or the file in which one was saved.
    data : path, texts, matrix, Dataset or AnnData
        A file or folder, which is streamed, or rows as ``model.predict`` takes them.
    probabilities : bool, default False
        Add "probabilities", a list with one for each class.
    top : int, optional
        Add "top", the likeliest classes as a list of dicts with "label" and "probability".
    threshold : float, optional
        Add "probability", that of the likeliest class, and make "label" None where it is below
        this. It needs a calibrated model, as those of `fst.train` are.
    explain : bool, default False
        Add "runner_up", "log_odds", "prior" and "terms", as ``model.explain`` gives them.
    ids : bool, default False
        Add "id": the row's id, file name, barcode or sequence id, or else its number from 1. The
        reading option `id` names a column for this, and implies it.
    allow_missing : bool, default False
        Label the rows of a file even if it lacks half of the model's evidence or more.
    notify : callable, optional
        Called with each note, such as one that counts rows without any known term.
    n_jobs : int, optional
        The most threads to use. The default is every CPU.
    **options
        Those of `fst.read`, such as `text` and `format`, for a file.

    Returns
    -------
    iterable of dict
        Exactly one for each row, in order, with its "label" and what was asked for. It can be gone
        through once. Afterwards its ``n_rows`` counts the rows, and its ``report`` is a `Report` if
        every row had a true label, or else None. Its ``classes`` are those of the model.

    Examples
    --------
    >>> model = fst.train(["cheap pills", "lunch at noon"], ["spam", "ham"], terms="words")
    >>> for row in fst.predict(model, ["cheap cheap pills", "hello"], threshold=0.8, ids=True):
    ...     print(row["id"], row["label"], row["probability"] > 0.8)
    1 spam True
    2 None False
    """
    if top is not None:
        top = whole_number(top, option("top"), 1)
    if threshold is not None and not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
        raise ValueError(f"{option('threshold')} must lie between 0 and 1, not {threshold!r}")
    if options.pop("min_df", None) is not None:
        raise ValueError(f"{option('min_df')} has no use where the model sets the features")
    parts = as_classifier(model)
    batches: Iterator[Dataset]
    if isinstance(data, str | os.PathLike):
        if isinstance(data, str) and " " in data and not os.path.exists(data):
            raise ValueError("data is one string, and names no file; write [text] for one text")
        batches = read_batches(
            data, Job(Options.of(options), parts.model, "predict", n_jobs, allow_missing)
        )
    elif options:
        raise ValueError(f"{option(next(iter(options)))} has no use but with a file")
    elif parts.vocabulary.terms and is_list_of_strings(data):
        batches = iter([Dataset(data, None, None, (), parts.vocabulary)])
    else:
        from fst._estimators.assembly import matched

        batches = iter([matched(parts if isinstance(model, str | os.PathLike) else model, data)])
    wanted = probabilities, top, threshold, explain, ids or options.get("id") is not None
    return Predictions(parts.model, batches, *wanted, notify or note, n_jobs)


class Predictions:
    """What `predict` gives."""

    def __init__(
        self,
        model: LinearModel,
        batches: Iterator[Dataset],
        probabilities: bool,
        top: int | None,
        threshold: float | None,
        explain: bool,
        ids: bool,
        notify: Callable[[str], object],
        n_jobs: int | None,
    ) -> None:
        self._model = model
        self.classes: list[Any] = model.classes.tolist()
        self.n_rows, self._n_unknown, self._n_unsure = 0, 0, 0
        self._sure = np.zeros(2)  # the weight of the rows that pass the threshold, and are right
        self.report: Report | None = None
        self._batches, self._notify, self._n_jobs = batches, notify, n_jobs
        self._probabilities, self._top, self._threshold = probabilities, top, threshold
        self._explain, self._ids = explain, ids
        self._tally: Tally | None = Tally(model.classes)

    @property
    def is_labelled(self) -> bool:
        """Whether all the rows so far had a true label."""
        return self._tally is not None

    def __iter__(self) -> Iterator[Entry]:
        return chain.from_iterable(self.blocks())

    def blocks(self) -> Iterator[list[Entry]]:
        """The same entries, some at a time, each block as soon as its rows have been read."""
        if self._threshold is not None and self._model.temperature is None:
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
        if self._n_unknown:
            rows = counted(self._n_unknown, "row")
            self._notify(f"In {rows} there is no term of the model, so the label is a blind guess.")
        if self._n_unsure:
            self._notify(f"The threshold left {counted(self._n_unsure, 'row')} without a label.")
            if self._tally and self._tally.knows_a_label and self._sure[0]:
                self._notify(
                    f"Of the others, {self._sure[1] / self._sure[0]:.3f} are right. The other "
                    "scores are of all rows, each with its likeliest class."
                )
        if self._tally and self._tally.knows_a_label and self._tally.weight:
            self.report = self._tally.report()

    def _of_batch(self, batch: Dataset) -> Iterator[list[Entry]]:
        n = len(batch.X) if isinstance(batch.X, list) else batch.X.shape[0]
        self._tally = tally = None if batch.y is None else self._tally
        if tally:
            truth, weights = tally.codes(batch.y, n), as_weights(batch.sample_weight, n)
        X = batch.X if isinstance(batch.X, list) else by_rows(batch.X, signed=True)
        needs_shares = tally or self._probabilities or self._top or self._threshold is not None
        output = linear.PROBA if needs_shares else linear.LABELS
        names = (
            range(self.n_rows + 1, self.n_rows + n + 1)
            if batch.row_names is None
            else batch.row_names.tolist()
        )
        for start in range(0, n, self._model.block_size):
            rows = slice(start, start + self._model.block_size)
            block, best, shares = self._scored(X[rows], output)
            entries = [{"label": self.classes[code]} for code in best.tolist()]
            if self._ids:
                entries = [
                    {"id": name} | entry for name, entry in zip(names[rows], entries, strict=True)
                ]
            if tally:
                tally.add(truth[rows], best, highest := shares.max(axis=1), weights[rows])
                sure = weights[rows] * (highest >= (self._threshold or 0))
                self._sure += sure.sum(), sure[truth[rows] == best].sum()
            if self._explain:
                for entry, why in zip(
                    entries, explanations(self._model, block, self._n_jobs), strict=True
                ):
                    entry |= why
            self._add_shares(entries, shares)
            yield entries
        self.n_rows += n

    def _scored(self, X: Any, output: int) -> tuple[Any, Codes, Floats]:
        """Texts are cut into a matrix only if that is needed."""
        model = self._model
        answer = model.answer(X, output, self._n_jobs)
        if isinstance(X, list) and (self._explain or not answer):
            X = model.vocabulary.count(X, self._n_jobs)
        if answer:
            self._n_unknown += answer[2]
            return X, answer[0], answer[1]
        best, shares = model.predict(X, output, self._n_jobs)
        self._n_unknown += model.n_blind(X)
        return X, best, shares

    def _add_shares(self, entries: list[Entry], shares: Floats) -> None:
        if self._threshold is not None:
            for entry, share in zip(entries, shares.max(axis=1).tolist(), strict=True):
                entry["probability"] = share
                if share < self._threshold:
                    entry["label"], self._n_unsure = None, self._n_unsure + 1
        if self._top:
            order = np.argsort(-shares, axis=1, kind="stable")[:, : self._top]
            for entry, codes, own in zip(entries, order.tolist(), shares, strict=True):
                entry["top"] = [
                    {"label": self.classes[c], "probability": float(own[c])} for c in codes
                ]
        if self._probabilities:
            for entry, row in zip(entries, shares.tolist(), strict=True):
                entry["probabilities"] = row
