from typing import Any

import numpy as np
from numpy.typing import NDArray

def count_rows(
    indptr: NDArray[Any],
    indices: NDArray[Any],
    data: NDArray[Any],
    n_features: int,
    binary: bool,
    rows: NDArray[np.int64],
    codes: NDArray[np.int32],
    weights: NDArray[np.float64],
    starts: NDArray[np.int64],
    features: NDArray[np.int64],
    cells: NDArray[np.int64],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
