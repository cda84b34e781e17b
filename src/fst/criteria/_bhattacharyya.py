"""The Bhattacharyya distance as a criterion."""

from numpy.typing import ArrayLike

from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.subset import Subset
from fst._scoring.multinomial import MultinomialModel, empty_distance
from fst._util import cached_property, public
from fst._util.ties import ranked
from fst._util.types import Floats, Ints
from fst.criteria._base import Criterion, Step, best_step
from fst.criteria._incremental import Follower, Masks
from fstcore import pruning


class _Scans:
    """A subset's sums, with a scan for each direction that is made when first needed."""

    def __init__(self, model: MultinomialModel) -> None:
        self.distance = empty_distance(model)
        self.toggle = self.distance.toggle

    @cached_property
    def additions(self) -> pruning.Additions:
        return pruning.Additions(self.distance)

    @cached_property
    def removals(self) -> pruning.Removals:
        return pruning.Removals(self.distance)


@public
class Bhattacharyya(Criterion):
    """The Bhattacharyya distance between the classes, as the Feature Selection Toolbox has it.

    It needs only counts, and its steps are exact and fast. Its subsets classify less well than
    those of `Likelihood`.

    Parameters
    ----------
    counts, alpha, priors, n_jobs
        As for `fst.MultinomialModel`.

    Examples
    --------
    >>> counts = fst.ClassCounts.from_data([[9, 0, 0], [0, 9, 0]], ["a", "b"])
    >>> round(fst.criteria.Bhattacharyya(counts).value([0, 1]), 6)
    1.245275
    """

    name = "bhattacharyya"
    grows_with_size = True
    least_comparable = 2

    def __init__(
        self,
        counts: ClassCounts | Dataset,
        *,
        alpha: float = 1.0,
        priors: ArrayLike | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.__setstate__(MultinomialModel(counts, alpha=alpha, priors=priors, n_jobs=n_jobs))

    def __getstate__(self) -> MultinomialModel:
        return self._model

    def __setstate__(self, model: MultinomialModel) -> None:
        super().__init__(model.n)
        self._model = model
        self._at = Follower(model.n, lambda: _Scans(model))
        self._barred = Masks(model.n)
        self._keep = Masks(model.n)

    @cached_property
    def _singles(self) -> Floats:
        return self._model.individual_bhattacharyya()

    def value(self, subset: Subset) -> float:
        subset = self._checked(subset)
        if len(subset) == 1:
            return float(self._singles[subset.members[0]])
        return self._at(subset).distance.value()

    def ranking(self) -> Ints:
        return ranked(self._singles)

    def best_addition(self, subset: Subset, barred: Subset) -> Step:
        if not subset:
            return self._add_next_ranked(subset, barred)
        finalists = self._at(subset).additions.scan(self._barred(barred))
        return best_step(subset, *finalists, min)

    def best_removal(self, subset: Subset, keep: Subset) -> Step:
        if len(subset) <= 2:
            return super().best_removal(subset, keep)
        finalists = self._at(subset).removals.scan(self._keep(keep), subset.members)
        return best_step(subset, *finalists, max)
