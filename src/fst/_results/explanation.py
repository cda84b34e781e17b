"""Why a row got its label: each word's and each term's part in the log odds."""

from collections.abc import Iterator
from typing import Any, NotRequired, TypedDict, cast

import numpy as np

from fst._models.decision import MultiLabelDecision, multilabel_output
from fst._models.model import Model
from fst._models.scaling import Calibration
from fst._results.words import Words
from fst._util.types import Array, Floats, Sparse
from fstcore import linear


class Reasons(TypedDict):
    """The log odds of one label, and the weights that add up to them with the prior."""

    log_odds: float
    prior: float
    words: NotRequired[dict[str, float]]
    terms: dict[str, float]


class Explanation(TypedDict, total=False):
    """What `explain` gives for a row. With several labels, it has only "label" and "reasons"."""

    label: Any
    runner_up: Any
    log_odds: float
    prior: float
    words: dict[str, float]
    terms: dict[str, float]
    reasons: dict[Any, Reasons]


def explanations(model: Model, X: Any, n_jobs: int | None) -> Iterator[Explanation]:
    """An explanation for each row of a matrix or a list of texts."""
    decision = model.decision
    model.require_finite("an explanation")
    if len(model.classes) < 2 and not isinstance(decision, MultiLabelDecision):
        raise ValueError("an explanation needs a runner-up, but the model has only one class")
    for _, block in model.blocks(X):
        explainer = _Explainer(model, block, n_jobs)
        if isinstance(decision, MultiLabelDecision):
            yield from explainer.for_each_label(decision)
        else:
            yield from explainer.against_runner_up()


class _Explainer:
    """Explains one block of rows."""

    def __init__(self, model: Model, block: Any, n_jobs: int | None) -> None:
        X = model.counted(block, n_jobs)
        self._model = model
        self._labels = model.classes.tolist()
        self._best, self._outputs, blanks = model.answers(X, linear.SCORES, n_jobs)
        self._probabilities = model.answers(X, linear.PROBA, n_jobs)[1]
        self._scores = model.scores(X, linear.SCORES, n_jobs)[1]
        self._values = model.scaling.values(X)
        self._factors = model.factors(X)
        self._calibration = model.calibration or Calibration()
        self._is_blank = np.isin(np.arange(len(self._best)), blanks)
        """Whether the row gets the model's `blank` answer, in which no term has a part."""
        terms = model.vocabulary.terms
        has_words = isinstance(block, list) and terms and not terms.is_dna
        self._words = Words(block, X, model.vocabulary, n_jobs) if has_words else None

    def against_runner_up(self) -> Iterator[Explanation]:
        best = self._best
        rows = np.arange(len(best))
        offsets = self._calibration.offsets
        if offsets is None:
            offsets = np.zeros(len(self._labels))
        scores = np.where(self._is_blank[:, None], self._outputs, self._scores + offsets)
        others = scores.clip(min=-np.finfo(np.float64).max)
        others[rows, best] = -np.inf
        second = others.argmax(axis=1)

        # The ceiling draws the log odds in, and every part of them alike.
        log_odds = self._outputs[rows, best] - self._outputs[rows, second]
        scales = np.ones(len(rows))
        if self._calibration.adjusts:
            scales = _ratios(log_odds, scores[rows, best] - scores[rows, second])
        intercepts = self._model.weights.intercepts
        priors = (intercepts[best] - intercepts[second]) * self._factors
        priors = (priors + offsets[best] - offsets[second]) * scales
        priors[self._is_blank] = log_odds[self._is_blank]
        parts = self._parts(rows, best)
        parts.data -= self._parts(rows, second).data
        parts.data *= np.repeat(np.where(self._is_blank, 0, scales), np.diff(parts.indptr))
        for i, reasons in enumerate(self._reasons(rows, parts, log_odds, priors)):
            labels = {"label": self._labels[best[i]], "runner_up": self._labels[second[i]]}
            yield cast(Explanation, labels | reasons)

    def for_each_label(self, decision: MultiLabelDecision) -> Iterator[Explanation]:
        is_given = self._probabilities >= decision.thresholds
        is_explained = is_given.copy()  # A row without a label has its likeliest explained.
        is_explained[np.arange(len(is_given)), self._best] |= ~is_given.any(axis=1)
        rows, codes = np.nonzero(is_explained)
        log_odds = self._outputs[is_explained]
        prior_scores = self._model.weights.intercepts[codes] * self._factors[rows]
        priors = multilabel_output(prior_scores, linear.SCORES, self._calibration.ceiling)
        priors = np.where(self._is_blank[rows], log_odds, priors)

        # The parts add up to a score, of which the log odds are a curve. So they are rescaled.
        parts = self._parts(rows, codes)
        scales = _ratios(log_odds - priors, parts.sum(axis=1))
        parts.data *= np.repeat(scales, np.diff(parts.indptr))

        each = self._reasons(rows, parts, log_odds, priors)
        for given, explained in zip(is_given, is_explained, strict=True):
            reasons = {self._labels[code]: next(each) for code in np.flatnonzero(explained)}
            yield {"label": list(reasons) if given.any() else [], "reasons": reasons}

    def _parts(self, rows: Array, codes: Array) -> Sparse:
        """What each term of each of these rows adds to the score of that row's class."""
        parts = self._values[rows]
        places = np.repeat(np.arange(len(rows)), np.diff(parts.indptr))
        weights = self._model.weights.at(parts.indices, codes[places])
        parts.data *= weights * self._factors[rows[places]]
        return parts

    def _reasons(
        self, rows: Array, parts: Sparse, log_odds: Floats, priors: Floats
    ) -> Iterator[Reasons]:
        """The reasons of each row of `parts`. The terms that speak most for a label come first."""
        ends = parts.indptr.tolist()
        order = np.lexsort((-parts.data, np.repeat(np.arange(len(rows)), np.diff(ends))))
        features = parts.indices[order]
        weights = parts.data[order]
        terms = list(zip(self._model.vocabulary.spell(features), weights.tolist(), strict=True))
        for i, row in enumerate(rows.tolist()):
            span = slice(ends[i], ends[i + 1])
            reasons: Any = {"log_odds": float(log_odds[i]), "prior": float(priors[i])}
            if self._words:
                reasons["words"] = self._words.weights(row, features[span], weights[span])
            reasons["terms"] = dict(terms[span])
            yield reasons


def _ratios(wanted: Floats, given: Floats) -> Floats:
    """The factors that turn the given values into the wanted ones, or 1 where none could."""
    return np.divide(wanted, given, out=np.ones(len(given)), where=abs(given) > 1e-9)
