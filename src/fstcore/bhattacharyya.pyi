from collections.abc import Iterable
from typing import final

import numpy as np
from numpy.typing import NDArray

from fstcore.counting import Table

@final
class Distance:
    def __init__(
        self, table: Table, priors: NDArray[np.float64], n_rows: float, alpha: float
    ) -> None: ...
    def toggle(self, features: Iterable[int]) -> None: ...
    def value(self) -> float: ...
