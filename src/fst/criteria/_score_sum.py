"""The sum of an individual score as a criterion."""

import numpy as np

from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.subset import Subset
from fst._scoring.scores import Kernel, score
from fst._util.public import public
from fst._util.ties import ranked
from fst._util.types import Ints
from fst.criteria._base import Criterion, Step, require_candidates


@public
class ScoreSum(Criterion):
    """The sum over the subset of `fst.score(counts, name)`. Its steps follow the ranking."""

    _grows_with_size = True

    def __init__(
        self, counts: ClassCounts | Dataset, name: str | Kernel, *, n_jobs: int | None = None
    ) -> None:
        self._scores = score(counts, name, n_jobs=n_jobs)
        super().__init__(len(self._scores))
        if isinstance(name, str):
            self.name = "individual-bhattacharyya" if name == "bhattacharyya" else name
        self._ranking = ranked(self._scores)
        self._places = np.empty_like(self._ranking)
        self._places[self._ranking] = np.arange(self.n_features)

    def value(self, subset: Subset) -> float:
        return float(self._scores[self._checked(subset)._members].sum())

    def _own_gains(self, features: Ints) -> list[float]:
        return self._scores[features].tolist()

    def ranking(self) -> Ints:
        return self._ranking.copy()

    def best_addition(self, subset: Subset, barred: Subset) -> Step:
        return self._add_next_ranked(subset, barred)

    def best_removal(self, subset: Subset, keep: Subset) -> Step:
        free = subset._members[~np.isin(subset._members, keep._members)]
        require_candidates(free)
        return self._step(subset._toggled(free[self._places[free].argmax()]))
