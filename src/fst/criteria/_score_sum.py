"""The sum of an individual score as a criterion."""

import numpy as np

from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.subset import Subset, toggled
from fst._scoring.scores import Kernel, ScoreName, score
from fst._util import public
from fst._util.ties import ranked
from fst._util.types import Ints
from fst.criteria._base import Criterion, Step, require_candidates, valued


@public
class ScoreSum(Criterion):
    """The sum of an individual score over the subset. Any search then follows the score's ranking.

    Parameters
    ----------
    counts, name, n_jobs
        As for `fst.score`.

    Examples
    --------
    >>> counts = fst.ClassCounts.from_data([[4, 0, 1], [0, 2, 1]], ["spam", "ham"])
    >>> fst.criteria.ScoreSum(counts, "chi2").value([0, 1])
    6.0
    """

    grows_with_size = True

    def __init__(
        self, counts: ClassCounts | Dataset, name: ScoreName | Kernel, *, n_jobs: int | None = None
    ) -> None:
        self._scores = score(counts, name, n_jobs=n_jobs)
        super().__init__(len(self._scores))
        if isinstance(name, str):
            self.name = "individual-bhattacharyya" if name == "bhattacharyya" else name
        self._ranking = ranked(self._scores)
        self._places = np.empty_like(self._ranking)
        self._places[self._ranking] = np.arange(self.n_features)

    def value(self, subset: Subset) -> float:
        return float(self._scores[self._checked(subset).members].sum())

    def _fixed_gains(self, features: Ints) -> list[float]:
        return self._scores[features].tolist()

    def ranking(self) -> Ints:
        return self._ranking.copy()

    def best_addition(self, subset: Subset, barred: Subset) -> Step:
        return self._add_next_ranked(subset, barred)

    def best_removal(self, subset: Subset, keep: Subset) -> Step:
        free = subset.members[~np.isin(subset.members, keep.members)]
        require_candidates(free)
        return valued(self, toggled(subset, free[self._places[free].argmax()]))
