from collections.abc import Callable, Iterable
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from fstcore.cutting import Cutter
from fstcore.linear import Model

@final
class Answerer:
    def __init__(
        self,
        model: Model,
        cutters: Iterable[Cutter],
        lower: Callable[[str], str],
        blank: int,
        *,
        is_binary: bool,
        is_log: bool,
        unit: float,
        padding: float,
        value_power: float,
        scale: float,
        score_power: float,
        trust: tuple[float, float, float, float],
    ) -> None: ...
    def answer(self, strings: list[str], output: int) -> tuple[NDArray[np.int32], Any, int]: ...
