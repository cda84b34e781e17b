from typing import Any, final

import numpy as np
from numpy.typing import NDArray

LABELS: int
SCORES: int
LOG_PROBA: int
PROBA: int
LOSS: int

@final
class WeightTable:
    def __init__(
        self,
        indptr: NDArray[np.int64],
        classes: NDArray[np.int32],
        cells: NDArray[np.float64],
        feature_terms: NDArray[np.float64],
        active: NDArray[np.bool_],
        class_terms: NDArray[np.float64],
        scales: NDArray[np.float64],
        intercepts: NDArray[np.float64],
    ) -> None: ...

@final
class ScoringJob:
    def __init__(
        self,
        model: WeightTable,
        binary: bool,
        limit: float,
        output: int,
        labels: NDArray[np.int32],
        out: NDArray[np.float64],
        truth: NDArray[np.int32],
    ) -> None: ...
    def score_csr(
        self, indptr: NDArray[Any], indices: NDArray[Any], data: NDArray[Any]
    ) -> bool: ...
    def score_dense(self, X: NDArray[Any]) -> bool: ...
