from typing import Any

import numpy as np
from numpy.typing import NDArray

def take_cells(
    indptr: NDArray[np.int64],
    classes: NDArray[np.int32],
    counts: NDArray[np.float64],
    features: NDArray[np.int64],
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float64]]: ...
def gather(
    features: NDArray[np.int64],
    classes: NDArray[np.int32],
    tokens: NDArray[np.float64],
    presence: NDArray[np.float64],
    n_classes: int,
    n_features: int,
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float64], NDArray[np.float64]]: ...
def added(
    first: tuple[Any, ...], second: tuple[Any, ...]
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float64], NDArray[np.float64]]: ...
def less(
    totals: NDArray[np.float64], amounts: NDArray[np.float64], dust: float
) -> NDArray[np.float64]: ...
def damp(counts: NDArray[np.float64], unit: float, out: NDArray[np.float64]) -> None: ...
