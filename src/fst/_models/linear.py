"""`Model`: a trained model. It needs neither counts nor scikit-learn."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from fst._data.tokenising import is_list_of_strings
from fst._data.vocabulary import Vocabulary
from fst._models.answers import Answers, blank_term
from fst._models.calibration import Temperature, Variety
from fst._models.scaling import Scaling
from fst._models.table import Layout
from fst._models.weights import Weights, log_softmax
from fst._util import sparse
from fst._util.checks import check_entries
from fst._util.sparse import csr
from fst._util.types import Array, Codes, Floats, Matrix
from fstcore import linear

_SCORES = 2**18  # held at a time, where a caller needs only a summary of each row's


@dataclass(frozen=True, eq=False)
class Model:
    """A row's scores are the intercepts plus its scaled counts times the weights."""

    vocabulary: Vocabulary
    classes: Array
    weights: Weights
    scaling: Scaling
    totals: Floats
    """Each feature's sum over the damped training rows."""
    temperature: Temperature | None = None

    def uncalibrated(self, X: Matrix, output: int, n_jobs: int | None) -> tuple[Codes, Floats]:
        rows = by_rows(self.scaling.for_kernels(X))
        return self.weights.predict(rows, self.scaling.binary, output, n_jobs)

    def predict(self, X: Matrix, output: int, n_jobs: int | None) -> tuple[Codes, Floats]:
        """The best class of each row of ``as_matrix(X)``, and an `output` of `fstcore.linear`."""
        if self.temperature is None or output == linear.LABELS:
            return self.uncalibrated(X, output, n_jobs)
        raw = output if output == linear.SCORES else linear.LOG_PROBA
        labels, scores = self.uncalibrated(X, raw, n_jobs)
        scores *= self.factors(X)[:, None]
        if output != linear.SCORES:
            scores = log_softmax(scores)
        return labels, np.exp(scores) if output == linear.PROBA else scores

    @cached_property
    def _answers(self) -> Answers | None:
        """None for the rare model that needs a matrix."""
        terms, scaling = self.vocabulary.terms, self.scaling
        if (
            terms
            and self.vocabulary.finder.has_kernels
            and not (self.weights.is_limit or scaling.threshold)
        ):
            return Answers(self.weights.kernel, self.vocabulary, scaling, self.temperature)
        return None

    def answer(self, X: Any, output: int, n_jobs: int | None) -> tuple[Codes, Floats, int] | None:
        """As `Answers.to`, or None unless X is a plain list of strings and needs no matrix."""
        if is_list_of_strings(X) and (answers := self._answers):
            return answers.to(X, output, n_jobs)
        return None

    def counted(self, X: Any, n_jobs: int | None) -> Matrix:
        """A list of texts as a matrix. A matrix stays as it is."""
        return self.vocabulary.count(X, n_jobs) if isinstance(X, list) else X

    def scored(self, X: Any, output: int, n_jobs: int | None) -> tuple[Codes, Floats, int]:
        """`predict` for texts or a matrix, and the number of rows without any term of the model."""
        if answer := self.answer(X, output, n_jobs):
            return answer
        X = self.counted(X, n_jobs)
        return *self.predict(X, output, n_jobs), int((self.variety(X).types == 0).sum())

    def variety(self, X: Matrix) -> Variety:
        """Of checked rows."""
        X = Scaling(threshold=None if self.vocabulary.terms else self.scaling.threshold).damped(X)
        held = csr(np.ones(X.nnz), X.indices, X.indptr, X.shape[1])
        return Variety(held @ self.telling, X @ self.telling)

    def factors(self, X: Matrix) -> Floats:
        """What the calibration multiplies each checked row's scores by."""
        if self.temperature is None:
            return np.ones(X.shape[0])
        lengths = self.lengths(X) if self.temperature.power else np.zeros(())
        return self.temperature.factors(lengths) * self.temperature.trust(self.variety(X))

    @cached_property
    def telling(self) -> Floats:
        """1 for each feature, but 0 for the term that every text has."""
        return 1.0 * (np.arange(self.vocabulary.size) != blank_term(self.vocabulary))

    def blocks(self, X: Any) -> Iterator[tuple[slice, Any]]:
        """Texts or a matrix in parts whose scores take little memory, each with its slice."""
        X, step = by_rows(X, signed=True), max(_SCORES // len(self.classes), 16)
        n = len(X) if isinstance(X, list) else X.shape[0]
        for start in range(0, max(n, 1), step):
            rows = slice(start, start + step)
            yield rows, X if step >= n else X[rows]

    @cached_property
    def evidence(self) -> Floats:
        """How much each feature counts for in the labels."""
        return self.totals * self.weights.spreads()

    def lengths(self, X: Matrix) -> Floats:
        """The sum of each checked row's damped counts."""
        return self.scaling.damped(X).sum(axis=1)

    def state(self) -> dict[str, Any]:
        """Of a refined model, as plain values, for pickles and saved files."""
        weights = self.weights
        return {
            "indptr": weights.layout.indptr,
            "indices": weights.layout.classes,
            "cells": weights.cells,
            "class_terms": weights.class_terms,
            "totals": self.totals,
            "intercepts": weights.intercepts,
            "scaling": asdict(self.scaling),
            "temperature": self.temperature and tuple(self.temperature),
        }

    @classmethod
    def restored(cls, vocabulary: Vocabulary, classes: Array, state: dict[str, Any]) -> Self:
        layout = Layout(state["indptr"], state["indices"])
        rest = state["class_terms"], state["intercepts"], state["totals"] > 0
        weights = Weights(layout, state["cells"], np.zeros(()), *rest)
        temperature = state["temperature"] and Temperature(*state["temperature"])
        return cls(
            vocabulary, classes, weights, Scaling(**state["scaling"]), state["totals"], temperature
        )

    def require_finite(self, job: str) -> None:
        if self.weights.is_limit:
            raise ValueError(f"{job} needs a smoothing above 0, as some weights are infinite at 0")


def by_rows(X: Matrix, *, signed: bool = False) -> Matrix:
    """With `signed`, negative values are left for the scaling to judge."""
    if not sparse.issparse(X) or X.format != "csc":
        return X
    check_entries(X, signed=signed)
    return X.tocsr()
