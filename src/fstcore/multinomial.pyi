import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from fstcore.counting import Table
from fstcore.scores import Score

@disjoint_base
class Theta(Score):
    def __init__(
        self, lengths: NDArray[np.float64], shares: NDArray[np.float64], alpha: float, d: int
    ) -> None: ...
    def dense(self, table: Table) -> NDArray[np.float64]: ...

@disjoint_base
class MutualInformation(Theta): ...

@disjoint_base
class IndividualBhattacharyya(Theta):
    def __init__(
        self,
        lengths: NDArray[np.float64],
        shares: NDArray[np.float64],
        alpha: float,
        d: int,
        length: float,
    ) -> None: ...
