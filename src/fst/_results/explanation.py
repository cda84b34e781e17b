"""Why a row got its label: each word's and each term's part in the log odds."""

from collections.abc import Iterator
from typing import Any, NotRequired, TypedDict, cast

import numpy as np

from fst._models.decision import MultiLabelDecision, multilabel_output
from fst._models.model import Model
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
        self._best, self._scores = model.scores(X, linear.SCORES, n_jobs)
        self._values = model.scaling.values(X)
        self._factors = model.factors(X)
        terms = model.vocabulary.terms
        has_words = isinstance(block, list) and terms and not terms.is_dna
        self._words = Words(block, X, model.vocabulary, n_jobs) if has_words else None

    def against_runner_up(self) -> Iterator[Explanation]:
        best = self._best
        rows = np.arange(len(best))
        others = self._scores.clip(min=-np.finfo(np.float64).max)
        others[rows, best] = -np.inf
        second = others.argmax(axis=1)

        log_odds = self._scores[rows, best] - self._scores[rows, second]
        intercepts = self._model.weights.intercepts
        priors = (intercepts[best] - intercepts[second]) * self._factors
        parts = self._parts(rows, best)
        parts.data -= self._parts(rows, second).data
        for i, reasons in enumerate(self._reasons(rows, parts, log_odds, priors)):
            labels = {"label": self._labels[best[i]], "runner_up": self._labels[second[i]]}
            yield cast(Explanation, labels | reasons)

    def for_each_label(self, decision: MultiLabelDecision) -> Iterator[Explanation]:
        is_given = multilabel_output(self._scores, linear.PROBA) >= decision.thresholds
        is_explained = is_given.copy()  # A row without a label has its likeliest explained.
        is_explained[np.arange(len(is_given)), self._best] |= ~is_given.any(axis=1)
        rows, codes = np.nonzero(is_explained)
        log_odds = multilabel_output(self._scores[is_explained], linear.SCORES)
        prior_scores = self._model.weights.intercepts[codes] * self._factors[rows]
        priors = multilabel_output(prior_scores, linear.SCORES)

        # The parts add up to a score, of which the log odds are a curve. So they are rescaled.
        parts = self._parts(rows, codes)
        sums = parts.sum(axis=1)
        scales = np.divide(log_odds - priors, sums, out=np.ones(len(sums)), where=abs(sums) > 1e-9)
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
