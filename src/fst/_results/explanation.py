"""Why a row got its label: each term's and each word's part in the log odds."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fst._models.decision import MultiLabelDecision, multilabel_output
from fst._models.model import Model
from fst._results.words import Words
from fst._util.types import Array, Floats, Sparse
from fstcore import linear

Entry = dict[str, Any]


def explanations(model: Model, X: Any, n_jobs: int | None) -> Iterator[Entry]:
    """One for each row of a matrix or a list of texts, as `explain` of the estimators describes."""
    decision = model.decision
    model.require_finite("an explanation")
    if len(model.classes) < 2 and not isinstance(decision, MultiLabelDecision):
        raise ValueError("an explanation needs a runner-up, but the model has only one class")
    for _, block in model.blocks(X):
        reasons = _Reasons(model, block, n_jobs)
        if isinstance(decision, MultiLabelDecision):
            yield from reasons.for_each_label(decision)
        else:
            yield from reasons.against_runner_up()


class _Reasons:
    """Those of one block of rows."""

    def __init__(self, model: Model, block: Any, n_jobs: int | None) -> None:
        X, terms = model.counted(block, n_jobs), model.vocabulary.terms
        self._best, self._scores = model.scores(X, linear.SCORES, n_jobs)
        self._model, self._labels = model, model.classes.tolist()
        self._values, self._factors = model.scaling.values(X), model.factors(X)
        has_words = isinstance(block, list) and terms and not terms.is_dna
        self._words = Words(block, X, model.vocabulary, n_jobs) if has_words else None

    def against_runner_up(self) -> Iterator[Entry]:
        best, scores, rows = self._best, self._scores, np.arange(len(self._best))
        others = scores.clip(min=-np.finfo(np.float64).max)
        others[rows, best] = -np.inf
        second, intercepts = others.argmax(axis=1), self._model.weights.intercepts
        odds = scores[rows, best] - scores[rows, second]
        priors = (intercepts[best] - intercepts[second]) * self._factors
        parts = self._parts(rows, best)
        parts.data -= self._parts(rows, second).data
        for i, entry in enumerate(self._entries(rows, parts, odds, priors)):
            yield {"label": self._labels[best[i]], "runner_up": self._labels[second[i]]} | entry

    def for_each_label(self, decision: MultiLabelDecision) -> Iterator[Entry]:
        chosen = multilabel_output(self._scores, linear.PROBA) >= decision.thresholds
        shown = chosen.copy()
        shown[np.arange(len(shown)), self._best] |= ~chosen.any(axis=1)
        rows, codes = np.nonzero(shown)
        priors = self._model.weights.intercepts[codes] * self._factors[rows]
        odds, priors = (multilabel_output(x, linear.SCORES) for x in (self._scores[shown], priors))
        parts = self._parts(rows, codes)  # they add up to a score, which the log odds only follow
        sums = parts.sum(axis=1)
        rates = np.divide(odds - priors, sums, out=np.ones(len(sums)), where=abs(sums) > 1e-9)
        parts.data *= np.repeat(rates, np.diff(parts.indptr))
        entries = self._entries(rows, parts, odds, priors)
        for given, own in zip(chosen, shown, strict=True):
            reasons = {self._labels[code]: next(entries) for code in np.flatnonzero(own)}
            yield {"label": list(reasons) if given.any() else [], "reasons": reasons}

    def _parts(self, rows: Array, codes: Array) -> Sparse:
        """What each term of each of these rows adds to the score of that row's class."""
        parts = self._values[rows]
        at = np.repeat(np.arange(len(rows)), np.diff(parts.indptr))
        parts.data *= self._model.weights.at(parts.indices, codes[at]) * self._factors[rows[at]]
        return parts

    def _entries(self, rows: Array, parts: Sparse, odds: Floats, priors: Floats) -> Iterator[Entry]:
        ends = parts.indptr.tolist()
        order = np.lexsort((-parts.data, np.repeat(np.arange(len(rows)), np.diff(ends))))
        features, weights = parts.indices[order], parts.data[order]
        terms = list(zip(self._model.vocabulary.spell(features), weights.tolist(), strict=True))
        for i, row in enumerate(rows.tolist()):
            own = slice(ends[i], ends[i + 1])
            entry = {"log_odds": float(odds[i]), "prior": float(priors[i])}
            words = self._words and {"words": self._words.weights(row, features[own], weights[own])}
            yield entry | {"terms": dict(terms[own])} | (words or {})
