from collections.abc import Iterable
from typing import final

import numpy as np
from numpy.typing import NDArray

from fstcore.counting import Table

@final
class LeaveOneOut:
    def __init__(
        self,
        table: Table,
        indptr: NDArray[np.int64],
        holders: NDArray[np.int32],
        counts: NDArray[np.float64],
        codes: NDArray[np.int32],
        weights: NDArray[np.float64],
        says: NDArray[np.float64],
        priors: NDArray[np.float64],
        alpha: float,
        beta: float,
        epsilon: float,
    ) -> None: ...
    def toggle(self, features: Iterable[int]) -> None: ...
    def stage(self, features: Iterable[int]) -> None: ...
    def unstage(self, adopt: bool) -> None: ...
