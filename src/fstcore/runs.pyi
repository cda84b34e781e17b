from typing import final

import numpy as np
from numpy.typing import NDArray

from fstcore.likelihood import LeaveOneOut

MOST_THREADS: int

@final
class MoveRun:
    def __init__(
        self,
        state: LeaveOneOut,
        features: NDArray[np.int64],
        gains: NDArray[np.float64],
        errors: NDArray[np.float64],
        n: int,
    ) -> None: ...
    def lead(self) -> NDArray[np.int64]: ...
    def help(self) -> None: ...
