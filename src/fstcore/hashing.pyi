from typing import Any

import numpy as np
from numpy.typing import NDArray

def of_names(names: list[str]) -> NDArray[np.uint64]: ...
def of_rows(
    indptr: NDArray[Any],
    indices: NDArray[Any],
    data: NDArray[Any],
    features: NDArray[np.uint64],
    labels: NDArray[np.uint64],
    weights: NDArray[np.float64],
) -> NDArray[np.uint64]: ...
