"""`Model`: a trained classifier. Training makes it, the store writes it, an estimator holds it."""

import copy
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple, Self
from weakref import WeakSet

import numpy as np

from fst._data.counts import ClassCounts
from fst._data.lineages import Tree
from fst._data.vocabulary import Vocabulary
from fst._models.decision import (
    N_RANK_FEATURES,
    Decision,
    LineageDecision,
    MultiLabelDecision,
    Prediction,
    multilabel_output,
    restored_decision,
)
from fst._models.naive_bayes import NaiveBayes, Rule, Smoothing
from fst._models.report import Report
from fst._models.scaling import Calibration, Scaling, Variety
from fst._models.selection import Selection
from fst._models.text_scoring import Scored, TextScorers, blank_term
from fst._models.weights import CellIndex, Weights, log_softmax
from fst._util import cached_property
from fst._util.checks import check_entries
from fst._util.sparse import csr, issparse
from fst._util.types import Array, Codes, Floats, Ints, Matrix
from fstcore import linear

_SCORES_AT_A_TIME = 2**18


class InputColumns(NamedTuple):
    """What the columns of the training input were, so that later input can be matched to them."""

    kept: Ints | None = None
    """The columns that became the features, if `k` or `min_df` dropped any."""
    width: int | None = None
    """How many columns there were, if any were dropped."""
    are_named: bool = False
    """Whether the input was a data frame with names, so that later input should have them too."""
    numbers: Ints | None = None
    """The headings of a data frame, where they were whole numbers instead."""
    are_shown: bool = False
    """Whether the estimator's attributes describe all these columns, as scikit-learn expects."""
    names: Array | None = None
    """The names of all the columns, if they are shown, and had names, and some were dropped."""


class BlankAnswer(NamedTuple):
    """The answer for a row without any term of the model, of which the weights can say nothing."""

    best: int
    probabilities: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """A linear model: a row's scores are the intercepts plus its scaled counts times the weights.

    Make one with `of_counts` or `of_weights`. In its methods, X is a matrix with its features, as
    from `as_matrix`, or a list of at least one text. `output` is one of `fstcore.linear`'s: LABELS,
    SCORES, LOG_PROBA or PROBA.
    """

    vocabulary: Vocabulary
    classes: Array
    scaling: Scaling
    naive_bayes: NaiveBayes | None = None
    """The counts and the formula of plain Naive Bayes. Its weights follow from them."""
    refined_weights: Weights | None = None
    refined_totals: Floats | None = None
    """A refined model keeps no counts, and has these two instead. See `weights` and `totals`."""
    calibration: Calibration | None = None
    blank: BlankAnswer | None = None
    decision: Decision
    columns: InputColumns = field(default_factory=InputColumns)

    # The rest tells how it was trained, and takes no part in its answers.
    settings: dict[str, Any] = field(default_factory=dict)
    has_class_weights: bool = False
    selection: Selection | None = None
    validation: Report | None = None
    changes: dict[str, Any] | None = None

    @classmethod
    def of_counts(
        cls, rule: Rule, counts: ClassCounts, smoothing: Smoothing, scaling: Scaling | None = None
    ) -> Self:
        """Naive Bayes. `scaling` is how the counted rows were damped, if not by the rule itself."""
        return cls(
            vocabulary=counts.vocabulary,
            classes=counts.classes,
            scaling=scaling or rule.scaling,
            naive_bayes=NaiveBayes(rule, counts, smoothing),
            decision=Decision(counts.classes),
        )

    @classmethod
    def of_weights(
        cls, vocabulary: Vocabulary, classes: Array, scaling: Scaling, arrays: dict[str, Array]
    ) -> Self:
        """A refined model, from its `weight_arrays`."""
        weights = Weights(
            CellIndex(arrays["indptr"], arrays["indices"]),
            cells=arrays["cells"],
            feature_terms=np.zeros(()),
            class_terms=arrays["class_terms"],
            intercepts=arrays["intercepts"],
            active=arrays["totals"] > 0,
        )
        return cls(
            vocabulary=vocabulary,
            classes=classes,
            scaling=replace(scaling, by_length=True),
            refined_weights=weights,
            refined_totals=arrays["totals"],
            decision=Decision(classes),
        )

    @property
    def weights(self) -> Weights:
        if self.naive_bayes:
            return self.naive_bayes.weights
        assert self.refined_weights
        return self.refined_weights

    @property
    def totals(self) -> Floats:
        """Each feature's sum over the damped training rows."""
        if self.naive_bayes:
            return self.naive_bayes.table.totals
        assert self.refined_totals is not None
        return self.refined_totals

    @property
    def is_multilabel(self) -> bool:
        return isinstance(self.decision, MultiLabelDecision)

    def calibrated(self, calibration: Calibration | None, decision: Decision) -> Self:
        """This model, which has neither yet, with a calibration and a decision."""
        model = replace(self, calibration=calibration, decision=decision.for_classes(self.classes))
        if calibration is None or calibration.offsets is None or not model.is_multilabel:
            return model
        weights = replace(self.weights, intercepts=self.weights.intercepts + calibration.offsets)
        return replace(
            model, refined_weights=weights, calibration=replace(calibration, offsets=None)
        )

    def with_threshold(self, threshold: float) -> Self:
        """The same model, which shares all that it has `prepare`d, with a common threshold."""
        model = copy.copy(self)
        vars(model)["decision"] = replace(self.decision, threshold=threshold)
        return model

    def prepare(self) -> None:
        """Make now the tables that the first prediction would, so that forks can share them."""
        if self.vocabulary.terms:
            _ = self.vocabulary.finder, self._text_scorers, self.informative
        if not self.weights.is_limit:
            _ = self.weights.kernel

    def prepare_before_forks(self) -> None:
        _IN_USE.add(self)

    def rounded(self) -> Self:
        """A refined model with three digits a number. A fit is no more exact, and files shrink."""
        if self.refined_weights is None:
            return self
        weights = replace(self.weights, cells=_with_three_digits(self.weights.cells))
        return replace(
            self, refined_weights=weights, refined_totals=_with_three_digits(self.totals)
        )

    # Answers

    def labels(self, X: Any, n_jobs: int | None, index: Any = None) -> Any:
        """What a classifier's `predict` gives. A frame of labels gets the `index`."""
        if self.decision.is_argmax:
            return self.classes[self.answers(X, linear.LABELS, n_jobs)[0]]
        predictions = (self.predict(block, n_jobs) for _, block in self.blocks(X))
        return self.decision.joined_labels(predictions, index)

    def by_class(self, X: Any, output: int, n_jobs: int | None) -> Floats:
        """What a classifier's `predict_proba` and its kin give: rows x classes."""
        return self.answers(X, output, n_jobs)[1]

    def predict(self, X: Any, n_jobs: int | None, *, labels_only: bool = False) -> Prediction:
        """All that the decision needs, for one of the `blocks`.

        With `labels_only`, the probabilities are left out if the decision can do without them.
        """
        decision = self.decision
        if labels_only and decision.is_argmax:
            best, nothing, blanks = self.answers(X, linear.LABELS, n_jobs, finds_blanks=True)
            return Prediction(best, nothing, np.ones((len(best), 1)), len(blanks))
        if isinstance(decision, LineageDecision) and decision.rank_confidence:
            return self._predict_reads(self.counted(X, n_jobs), decision, n_jobs)
        best, probabilities, blanks = self.answers(X, linear.PROBA, n_jobs, finds_blanks=True)
        confidences = decision.confidences(best, probabilities)
        return Prediction(best, probabilities, confidences, len(blanks))

    def answers(
        self, X: Any, output: int, n_jobs: int | None, *, finds_blanks: bool = False
    ) -> Scored:
        """The labels and an `output`, with all of the calibration and the `blank` answer."""
        calibration = self.calibration
        finds_blanks = finds_blanks or self.blank is not None
        if self.is_multilabel:
            assert calibration
            best, scores, blanks = self.scores(X, linear.SCORES, n_jobs, finds_blanks)
            values = multilabel_output(scores, output, calibration.ceiling)
        elif output != linear.LABELS and calibration and calibration.adjusts:
            best, probabilities, blanks = self.scores(X, linear.PROBA, n_jobs, finds_blanks)
            values = self._as_output(calibration.adjusted(probabilities), output)
        else:
            best, values, blanks = self.scores(X, output, n_jobs, finds_blanks)
        if blanks and self.blank:
            best[blanks] = self.blank.best
            if output != linear.LABELS:
                values[blanks] = self._as_output(self.blank.probabilities, output)
        return best, values, blanks

    def _as_output(self, probabilities: Floats, output: int) -> Floats:
        if output == linear.PROBA:
            return probabilities
        if output == linear.SCORES and self.is_multilabel:
            return np.log(probabilities) - np.log1p(-probabilities)
        return np.log(probabilities)

    def blocks(self, X: Any) -> Iterator[tuple[slice, Any]]:
        """X in parts whose scores take little memory, each with the slice of its rows."""
        X = _by_rows(X, signed=True)
        n_rows = len(X) if isinstance(X, list) else X.shape[0]
        step = max(_SCORES_AT_A_TIME // len(self.classes), 16)
        for start in range(0, max(n_rows, 1), step):
            rows = slice(start, start + step)
            yield rows, X if step >= n_rows else X[rows]

    # Scores

    def scores(self, X: Any, output: int, n_jobs: int | None, finds_blanks: bool = False) -> Scored:
        """The labels and an `output` of the weights, at the calibration's temperature."""
        if isinstance(X, list) and self._text_scorers:
            return self._text_scorers.score(X, output, n_jobs)
        X = self.counted(X, n_jobs)
        if self.calibration is None or output == linear.LABELS:
            best, values = self.uncalibrated_scores(X, output, n_jobs)
        else:
            before_softmax = linear.SCORES if output == linear.SCORES else linear.LOG_PROBA
            best, values = self.uncalibrated_scores(X, before_softmax, n_jobs)
            values *= self.factors(X)[:, None]
            if output != linear.SCORES:
                values = log_softmax(values)
            if output == linear.PROBA:
                values = np.exp(values)
        return best, values, np.flatnonzero(self.is_blank(X)).tolist() if finds_blanks else []

    def uncalibrated_scores(
        self, X: Matrix, output: int, n_jobs: int | None
    ) -> tuple[Codes, Floats]:
        rows = _by_rows(self.scaling.for_kernels(X))
        return self.weights.predict(rows, self.scaling.binary, output, n_jobs)

    def counted(self, X: Any, n_jobs: int | None) -> Matrix:
        """A list of texts as a matrix. A matrix stays as it is."""
        return self.vocabulary.count(X, n_jobs) if isinstance(X, list) else X

    def factors(self, X: Matrix) -> Floats:
        """What the calibration multiplies each checked row's scores by."""
        if self.calibration is None:
            return np.ones(X.shape[0])
        lengths = self.lengths(X) if self.calibration.power else np.zeros(())
        return self.calibration.factors(lengths) * self._trust(X)

    def _trust(self, X: Matrix) -> Floats:
        assert self.calibration
        if self.calibration.growth == 0 and self.calibration.fewest == 1:
            return np.ones(X.shape[0])
        return self.calibration.trust(self.variety(X))

    def lengths(self, X: Matrix) -> Floats:
        """The sum of each checked row's damped counts."""
        return self.scaling.damped(X).sum(axis=1)

    def is_blank(self, X: Matrix) -> Array:
        """Whether each checked row lacks every informative term."""
        if self.scaling.threshold is None:
            return X @ self.informative == 0
        return self.variety(X).types == 0

    def variety(self, X: Matrix) -> Variety:
        """How many informative terms each checked row has."""
        threshold = None if self.vocabulary.terms else self.scaling.threshold
        X = Scaling(threshold=threshold).damped(X)
        presence = csr(np.ones(X.nnz), X.indices, X.indptr, X.shape[1])
        return Variety(presence @ self.informative, X @ self.informative)

    def rank_features(self, X: Matrix, best: Codes, scores: Floats, tree: Tree) -> Floats:
        """Rows x ranks x features, for a `RankConfidence`, from the uncalibrated scores."""
        lengths = (self.scaling.damped(X) @ (self.totals > 0)).clip(min=1)
        top = scores[np.arange(len(best)), best]
        prior = self.weights.intercepts[best]
        features = np.empty((len(best), tree.depth, N_RANK_FEATURES))
        for rank, ancestors in enumerate(tree.nodes.T):
            is_rival = ancestors != ancestors[best, None]
            rival = scores.max(axis=1, where=is_rival, initial=-np.inf)
            margin = np.where(rival > -np.inf, top - rival, 0)
            features[:, rank, 0] = np.log1p(margin / np.sqrt(lengths))
        features[:, :, 1] = ((top - prior) / lengths)[:, None]
        features[:, :, 2] = prior[:, None]
        features[:, :, 3] = np.log(lengths)[:, None]
        return features

    @cached_property
    def informative(self) -> Floats:
        """1 for each feature, but 0 for the term that every text has."""
        return 1.0 * (np.arange(self.vocabulary.size) != blank_term(self.vocabulary))

    @cached_property
    def evidence(self) -> Floats:
        """How much each feature counts for in the labels."""
        return self.totals * self.weights.spreads()

    def require_finite(self, job: str) -> None:
        if self.weights.is_limit:
            raise ValueError(f"{job} needs a smoothing above 0, as some weights are infinite at 0")

    @cached_property
    def _text_scorers(self) -> TextScorers | None:
        """None for a model of texts that needs their matrix."""
        if self.weights.is_limit or self.scaling.threshold or self.vocabulary.layout.features:
            return None
        calibration = self.calibration or Calibration()
        return TextScorers(self.weights, self.vocabulary, self.scaling, calibration)

    def _predict_reads(
        self, X: Matrix, decision: LineageDecision, n_jobs: int | None
    ) -> Prediction:
        assert self.calibration
        assert decision.rank_confidence
        best, scores = self.uncalibrated_scores(X, linear.SCORES, n_jobs)
        features = self.rank_features(X, best, scores, decision.tree)
        confidences = decision.rank_confidence.of(features)
        confidences *= self.calibration.ceiling * self._trust(X)[:, None]
        probabilities = np.exp(log_softmax(scores * self.factors(X)[:, None]))
        probabilities = self.calibration.adjusted(probabilities)
        is_blank = self.is_blank(X)
        if self.blank:
            best[is_blank], probabilities[is_blank] = self.blank
            confidences[is_blank] = 0
        return Prediction(best, probabilities, confidences, int(is_blank.sum()))

    # Storing

    def weight_arrays(self) -> dict[str, Array]:
        """The weights of a refined model, under the keys that pickles and saved files have."""
        weights = self.weights
        return {
            "indptr": weights.index.indptr,
            "indices": weights.index.classes,
            "cells": weights.cells,
            "class_terms": weights.class_terms,
            "totals": self.totals,
            "intercepts": weights.intercepts,
        }

    def state(self) -> dict[str, Any]:
        """Plain values and public objects, so that a pickle names no private module."""
        return {
            "vocabulary": self.vocabulary.state(),
            "classes": self.classes,
            "scaling": asdict(self.scaling),
            "naive_bayes": self.naive_bayes and self.naive_bayes.state(),
            "weights": None if self.naive_bayes else self.weight_arrays(),
            "calibration": self.calibration and tuple(self.calibration.values().values()),
            "offsets": self.calibration and self.calibration.offsets,
            "blank": self.blank and tuple(self.blank),
            "decision": self.decision.state(),
            "columns": tuple(self.columns),
            "settings": self.settings,
            "has_class_weights": self.has_class_weights,
            "selection": self.selection,
            "validation": self.validation,
            "changes": self.changes,
        }

    @classmethod
    def restored(cls, state: dict[str, Any]) -> Self:
        scaling = state["scaling"] and Scaling(**state["scaling"])
        if state["naive_bayes"]:
            bayes = NaiveBayes.restored(state["naive_bayes"])
            model = cls.of_counts(bayes.rule, bayes.counts, bayes.smoothing, scaling)
        else:
            vocabulary = Vocabulary.restored(state["vocabulary"])
            model = cls.of_weights(vocabulary, state["classes"], scaling, state["weights"])
        calibration = state["calibration"] and Calibration(*state["calibration"])
        return replace(
            model,
            calibration=calibration and replace(calibration, offsets=state["offsets"]),
            blank=state["blank"] and BlankAnswer(*state["blank"]),
            decision=restored_decision(model.classes, state["decision"]),
            columns=InputColumns(*state["columns"]),
            settings=state["settings"],
            has_class_weights=state["has_class_weights"],
            selection=state["selection"],
            validation=state["validation"],
            changes=state["changes"],
        )


_IN_USE: WeakSet[Model] = WeakSet()


def _prepare_models_in_use() -> None:
    for model in list(_IN_USE):
        model.prepare()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_prepare_models_in_use)


def _with_three_digits(values: Floats) -> Floats:
    places = 10 ** (2 - np.floor(np.log10(abs(values).clip(min=1e-20))))
    return np.round(values * places) / places


def _by_rows(X: Any, *, signed: bool = False) -> Any:
    """CSC as CSR, and anything else as it is. With `signed`, negative values are let through."""
    if not issparse(X) or X.format != "csc":
        return X
    check_entries(X, signed=signed)
    return X.tocsr()
