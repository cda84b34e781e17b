from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

_Lines: TypeAlias = tuple[
    NDArray[np.int64], NDArray[np.int32], NDArray[np.float64], NDArray[np.float64]
]

@final
class Table:
    def __init__(
        self,
        indptr: NDArray[np.int64],
        classes: NDArray[np.int32],
        tokens: NDArray[np.float64],
        presence: NDArray[np.float64],
    ) -> None: ...
    @property
    def n_features(self) -> int: ...

def group_rows(
    codes: NDArray[np.int32], n_classes: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
def count_csr(
    indptr: NDArray[Any],
    indices: NDArray[Any],
    data: NDArray[Any],
    n_features: int,
    weights: NDArray[np.float64],
    rows: NDArray[np.int64],
    starts: NDArray[np.int64],
) -> _Lines | None: ...
def count_dense(
    X: NDArray[Any],
    weights: NDArray[np.float64],
    rows: NDArray[np.int64],
    starts: NDArray[np.int64],
) -> _Lines | None: ...
def count_csc(
    indptr: NDArray[Any],
    indices: NDArray[Any],
    data: NDArray[Any],
    n_classes: int,
    weights: NDArray[np.float64],
    codes: NDArray[np.int32],
) -> _Lines | None: ...
def transpose(parts: list[_Lines], n_slots: int) -> _Lines: ...
def take_cells(
    indptr: NDArray[np.int64],
    classes: NDArray[np.int32],
    counts: NDArray[np.float64],
    features: NDArray[np.int64],
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float64]]: ...
def less(
    totals: NDArray[np.float64], amounts: NDArray[np.float64], dust: float
) -> NDArray[np.float64]: ...
