import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from fstcore.counting import Table

@disjoint_base
class Score:
    def fill(self, table: Table, first: int, out: NDArray[np.float64]) -> None: ...

class DocumentFrequency(Score): ...

@disjoint_base
class RowScore(Score):
    def __init__(self, rows: NDArray[np.float64]) -> None: ...

@disjoint_base
class Chi2(RowScore): ...

class InformationGain(RowScore): ...

@disjoint_base
class BiNormalSeparation(RowScore): ...

@disjoint_base
class PointsTo(Score):
    def __init__(self, shares: NDArray[np.float64]) -> None: ...
