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

@final
class Additions:
    def __init__(self, state: Distance) -> None: ...
    def scan(self, closed: NDArray[np.uint8]) -> tuple[list[int], list[float]]: ...

@final
class Removals:
    def __init__(self, state: Distance) -> None: ...
    def scan(
        self, closed: NDArray[np.uint8], members: NDArray[np.int32]
    ) -> tuple[list[int], list[float]]: ...
