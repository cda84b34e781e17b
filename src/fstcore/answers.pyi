from collections.abc import Callable, Iterable
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from fstcore.linear import WeightTable
from fstcore.tokenising import Tokeniser

@final
class TextScorer:
    def __init__(
        self,
        model: WeightTable,
        tokenisers: Iterable[Tokeniser],
        lower: Callable[[str], str],
        blank: int,
        *,
        skipped: bytes,
        by_rarest: bool,
        is_binary: bool,
        is_log: bool,
        unit: float,
        padding: float,
        value_power: float,
        scale: float,
        score_power: float,
        trust: tuple[float, float, float, float],
    ) -> None: ...
    def answer(
        self, strings: list[str], output: int
    ) -> tuple[NDArray[np.int32], Any, list[int]]: ...
