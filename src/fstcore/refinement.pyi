from typing import final

import numpy as np
from numpy.typing import NDArray

BLOCK: int
BIAS: float
FLOOR: float
PRIOR: float

@final
class Problem:
    @property
    def n_rows(self) -> int: ...
    def __init__(
        self,
        indptr: NDArray[np.int64],
        indices: NDArray[np.int32],
        counts: NDArray[np.float64],
        padding: float,
        code_indptr: NDArray[np.int64],
        codes: NDArray[np.int32],
        weights: NDArray[np.float32],
        cell_indptr: NDArray[np.int64],
        cell_classes: NDArray[np.int32],
        tokens: NDArray[np.float64],
        totals: NDArray[np.float64],
        shifts: NDArray[np.float64],
        emphasis: NDArray[np.float32],
    ) -> None: ...
    def fit(
        self, first: int, cost: float, tolerance: float, most_passes: int, least: float
    ) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float64], NDArray[np.float64]]: ...
