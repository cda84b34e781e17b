from typing import final

import numpy as np
from numpy.typing import NDArray

from fstcore.likelihood import LeaveOneOut

def estimate(
    state: LeaveOneOut, features: NDArray[np.int64], most: int, others: int
) -> NDArray[np.float64]: ...

@final
class GainEstimator:
    def __init__(self, state: LeaveOneOut, features: NDArray[np.int64]) -> None: ...
