from typing import Any

import numpy as np
from numpy.typing import NDArray

def take_cells(
    indptr: NDArray[np.int64],
    classes: NDArray[np.int32],
    counts: NDArray[np.float64],
    features: NDArray[np.int64],
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float64]]: ...
def count_rows(
    indptr: NDArray[Any],
    indices: NDArray[Any],
    data: NDArray[Any],
    binary: bool,
    rows: NDArray[np.int64],
    codes: NDArray[np.int32],
    weights: NDArray[np.float64],
    places: NDArray[np.int32],
    cell_indptr: NDArray[np.int64],
    cell_classes: NDArray[np.int32],
    n_classes: int,
) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
