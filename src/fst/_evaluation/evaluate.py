"""Cross-validation of selection, for ``k="auto"`` and for the command line."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fst import criteria
from fst._bayes.classifier import Classifier
from fst._bayes.folds import splits
from fst._bayes.rules import Multinomial
from fst._data.counts import ClassCounts
from fst._data.subset import Subset
from fst._scoring.columnwise import require_two_classes
from fst._search.select import select
from fst._search.selection import Interrupted
from fst._util.arrays import as_labels, as_rows, as_weights, whole_number
from fst._util.ties import is_better
from fst._util.types import Codes, Floats, Matrix
from fstcore import linear

_USUAL_SIZES = (10, 20, 50, 100, 200, 500, 1000, 2000)
_PATH_END: dict[str, Callable[[list[int]], int]] = {"forward": max, "backward": min}
"""The searches that pass through their answer for each size on the way to the last."""


class Evaluation(NamedTuple):
    """How ``MultinomialNB(alpha=1)`` does on held-out rows with `k` selected features."""

    k: int
    accuracy: float
    """The mean over folds."""
    standard_error: float
    """Of that mean. NaN for one fold."""
    macro_f1: float
    """Of all folds' predictions together, over the classes that are held out or predicted."""
    stability: float
    """The mean Jaccard index of the subsets of two folds. NaN for one fold."""


@dataclass
class _Tally:
    """The folds' results for one size."""

    n_classes: int
    subsets: list[Subset] = field(default_factory=list)
    accuracies: list[float] = field(default_factory=list)
    hits: Any = 0.0
    claims: Any = 0.0
    """For each class, its held-out rows plus the rows predicted as it."""

    def add(self, subset: Subset, truth: Codes, predicted: Codes, weights: Floats) -> None:
        hits = np.bincount(truth, weights * (truth == predicted), self.n_classes)
        self.subsets.append(subset)
        self.accuracies.append(hits.sum() / weights.sum())
        self.hits += hits
        self.claims += sum(np.bincount(c, weights, self.n_classes) for c in (truth, predicted))

    def evaluation(self, k: int) -> Evaluation:
        error = stability = np.nan
        if (n := len(self.accuracies)) > 1:
            error = np.std(self.accuracies, ddof=1) / np.sqrt(n)
            sets = [set(subset) for subset in self.subsets]
            stability = float(np.mean([len(a & b) / len(a | b) for a, b in combinations(sets, 2)]))
        seen = self.claims > 0
        f1 = np.mean(2 * self.hits[seen] / self.claims[seen])
        return Evaluation(k, float(np.mean(self.accuracies)), float(error), float(f1), stability)


def usual_sizes(most: int, least: int = 1) -> list[int]:
    """Those of 10, 20, 50 ... 2,000 from `least` to `most`, or else the nearer of these two."""
    sizes = [size for size in _USUAL_SIZES if least <= size <= most]
    return sizes or [least if least > _USUAL_SIZES[-1] else most]


def evaluate(
    X: Matrix,
    y: ArrayLike,
    sizes: Iterable[int],
    *,
    sample_weight: ArrayLike | None = None,
    cv: Any = 5,
    progress: Callable[[int, int], object] | None = None,
    **options: Any,
) -> list[Evaluation]:
    """Select on each fold's training rows, and classify its held-out rows. Sizes ascend.

    `options` are those of `select`; a time limit holds for each search, and a size that it keeps
    any fold from reaching is left out. `progress` gets the steps done, and their total.
    """
    X, n_jobs = as_rows(X), options.get("n_jobs")
    (classes, codes), weights = as_labels(y, X.shape[0]), as_weights(sample_weight, X.shape[0])
    require_two_classes(ClassCounts.from_data(X[:, :0], classes[codes], sample_weight=weights))
    refuse_leak(options.get("criterion"))
    tallies = {whole_number(size, "k", 1): _Tally(len(classes)) for size in sizes}
    folds = [fold for fold in splits(cv, X, classes, codes, weights) if len(fold[1])]
    if not tallies or not folds:
        raise ValueError("there is nothing to evaluate: no size is given, or no row is held out")
    done = 0
    for train, test in folds:
        rows = X[train], classes[codes[train]], None if sample_weight is None else weights[train]
        counts = ClassCounts.from_data(*rows[:2], sample_weight=rows[2], n_jobs=n_jobs)
        if len(counts.classes) < 2:
            raise ValueError(
                "a fold leaves only one class to select on; two classes need at least two rows each"
            )
        held_out, known = X[test], np.searchsorted(classes, counts.classes).astype(np.int32)
        for size, subset in _subsets(*rows, sorted(tallies), options):
            if subset is not None:
                features = np.asarray(subset)
                classifier = Classifier(Multinomial(), counts._take(features), 1.0)
                best = classifier.predict(held_out[:, features], linear.LABELS, n_jobs)[0]
                tallies[size].add(subset, codes[test], known[best], weights[test])
            done += 1
            if progress:
                progress(done, len(folds) * len(tallies))
    reached = [size for size in sorted(tallies) if len(tallies[size].subsets) == len(folds)]
    if not reached:
        raise ValueError("time_limit ended the searches before every fold had reached a size")
    return [tallies[size].evaluation(size) for size in reached]


def smallest_good_size(results: list[Evaluation]) -> int:
    """The smallest size whose accuracy is within one standard error of the best."""
    best = max(results, key=lambda result: result.accuracy)
    enough = best.accuracy - np.nan_to_num(best.standard_error)
    return min(result.k for result in results if not is_better(enough, result.accuracy))


def _subsets(
    X: Matrix, y: ArrayLike, weights: Floats | None, sizes: list[int], options: dict[str, Any]
) -> Iterator[tuple[int, Subset | None]]:
    """Each size, with the subset chosen for it unless time ran out."""
    end = _PATH_END.get(options.get("search", "forward"))
    try:
        path = end and select(X, y, end(sizes), sample_weight=weights, **options)
        for size in sizes:
            if path and (size in path.subsets or not path.finished):
                yield size, path.subsets.get(size)
            else:
                found = select(X, y, size, sample_weight=weights, **options)
                usable = found.finished or len(found.features) == size
                yield size, Subset(found.n_features, found.features) if usable else None
    except Interrupted:
        raise KeyboardInterrupt from None  # a fold's subset is no answer for the whole


def refuse_leak(criterion: Any) -> None:
    """Refuse a criterion that would select on its own rows, whatever rows it is to be fitted to."""
    if isinstance(criterion, criteria.Criterion) and not isinstance(criterion, criteria.Function):
        raise ValueError(
            "a criterion made from the data has seen the held-out rows of any cross-validation; "
            "give its name or a classifier here, or run it with fst.search"
        )
