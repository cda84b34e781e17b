"""`select`: from data to a selection in one call."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.inputs import as_test_data
from fst._data.subset import Subset
from fst._fitting.refinement import Refiner
from fst._fitting.training_data import TrainingData, as_training_data
from fst._models.bayes import Bayes, rule_for
from fst._models.calibration import Temperature
from fst._models.decision import MultiLabelDecision, untuned
from fst._models.linear import Model
from fst._models.rules import Multinomial
from fst._models.scaling import Scaling, as_whole, unit_of
from fst._models.selection import Interrupted, Selection
from fst._models.tagging import REACH, SILENCE, best_cuts
from fst._results.tally import TestRows
from fst._results.terms import describe
from fst._results.words import commonest_words
from fst._scoring.scores import score, top_features
from fst._search.plan import Features, Plan
from fst._search.running import run, substitutes
from fst._search.search import Progress
from fst._util import public
from fst._util.sparse import take_columns
from fst._util.types import Ints, Matrix
from fst.criteria import Criterion

_PLATEAU = 0.01  # of all that the features after the first add to the value
_PENALTY, _FOR_CUTS = 2.0, 10_000  # with several labels; the second counts training rows
_FLAT = 5, 0.2  # a plateau worth a note has so many features, and this share of them


@public
def select(
    X: Matrix,
    y: ArrayLike | None = None,
    k: int | None = None,
    *,
    criterion: str | Criterion | Callable[[Subset], float] | Any = None,
    criterion_params: Mapping[str, Any] | None = None,
    search: str = "forward",
    delta: int | None = None,
    start: Features = None,
    keep: Features = None,
    barred: Features = None,
    time_limit: float | None = None,
    sample: int | str | None = None,
    stable: bool | None = None,
    class_weight: str | Mapping[Any, float] | None = None,
    label_separator: str | None = None,
    test: Any = None,
    progress: Progress | None = None,
    sample_weight: ArrayLike | None = None,
    feature_names: Iterable[Any] | None = None,
    n_jobs: int | None = None,
) -> Selection:
    """Choose the set of `k` features that best tells the classes apart.

    This is what ``fst select`` prints. A ranking such as chi2 judges each feature alone. The search
    here judges the set, so that each feature counts for what it adds.

    Parameters
    ----------
    X : matrix, Dataset, AnnData or ClassCounts
        Counts, rows by features: a SciPy sparse array, a NumPy array or a data frame. A Dataset and
        ClassCounts bring their own labels and names.
    y : array-like, optional
        A label for each row. For an AnnData it may be the name of a column of ``obs``. Rows may
        have several labels, as for `fst.train`.
    k : int
        How many features to choose.
    criterion : str, classifier, function or Criterion, optional
        What makes a set good. "likelihood", the default, is how well Naive Bayes on the set
        predicts each row from the others. "bhattacharyya" needs only counts, and is the default for
        counts without a sample. The name of a score, as in `fst.score`, gives a plain ranking. It
        may also be a scikit-learn classifier, a function from a `Subset` to a number, or one of
        `fst.criteria`.
    criterion_params : mapping, optional
        Settings of the criterion: "alpha", "beta" and "epsilon" of the likelihood, "alpha" and
        "priors" of bhattacharyya, or "cv" and "scoring" for a classifier. See `fst.criteria`.
    search : str, default "forward"
        How sets are tried: "rank", "forward", "backward", "floating", "floating-backward",
        "retreating", "oscillating", "dynamic" or "exhaustive".
    delta : int, optional
        How far past k a floating or retreating search goes (default 5), or how deep an oscillating
        or dynamic one swings (default 2).
    start, keep, barred : iterable of int or str, or Selection, optional
        The set to start from, features that must stay, and features that may not be chosen. A
        number is a column and a string is a name. Barred names may be absent, as in a stop list.
    time_limit : float, optional
        Seconds, counted from the call, after which the best set so far is returned as unfinished.
    sample : int or "all", optional
        By how many rows the likelihood judges a set. The default is at most 50,000 distinct rows,
        so that the cost stops growing there. The classifier's counts always come from all rows.
    stable : bool, optional
        Choose the features on which ten searches agree, each on 60% of the rows. Other samples then
        give much the same set. Each feature's share of the "votes" is in the result's details.
    class_weight : "balanced" or mapping of label to float, optional
        A mapping multiplies the weight of each class's rows. "balanced" gives all classes the same
        say, so that rare ones get features too.
    label_separator : str, optional
        As for `Classifier`.
    test : Dataset, AnnData or (X, y), optional
        Held-out rows. The result's `report` then says how ``MultinomialNB(alpha=1)`` on the chosen
        features does on them; with several labels a row, a refined model that is not tuned.
    progress : callable, optional
        Called with each `fst.criteria.Step`. It may raise StopIteration to end the search.
    sample_weight : array-like, optional
        A weight for each row.
    feature_names : iterable of str, optional
        A name for each column. The default is those of a Dataset or a data frame.
    n_jobs : int, optional
        The most threads to use. The default is every CPU. The result does not depend on it.

    Returns
    -------
    Selection

    Raises
    ------
    Interrupted
        On Ctrl-C: a KeyboardInterrupt whose `selection` is the best so far.

    Examples
    --------
    >>> texts = ["cheap pills now", "cheap loans now", "lunch at noon", "lunch moved to one"]
    >>> words = fst.Vectorizer()
    >>> X = words.fit_transform(texts)
    >>> labels = ["spam", "spam", "ham", "ham"]
    >>> fst.select(X, labels, k=2, feature_names=words.get_feature_names_out()).names
    ['cheap', 'lunch']
    """
    since = time.monotonic()
    plan = Plan.of(locals())
    if k is None and not isinstance(y, int):
        raise ValueError("k is missing: say how many features to choose, as in k=100")
    y, k = (None, y) if k is None else (y, k)
    if plan.is_ready_made and not (sample_weight is None and class_weight is None):
        raise ValueError("weights have no use with a function or a criterion object")
    known: dict[str, Any] = {"sample_weight": sample_weight, "feature_names": feature_names}
    known["label_separator"] = label_separator
    training = as_training_data(X, y, n_jobs=n_jobs, several=True, **known)
    training, rows = training.with_labels_read(label_separator), None
    if test is not None:
        evidence = partial(score, training.counts, "chi2", n_jobs=n_jobs)
        data = as_test_data(test, training.vocabulary, evidence)
        rows = TestRows(
            untuned(training.counts.classes, training.multilabels, data.vocabulary.ranks), data
        )
    weighted = training.weighted(class_weight)
    found = choose(plan, training, weighted, k, progress, since)
    found = for_readers(found, X.texts if isinstance(X, Dataset) else None, training)
    found = replace(found, _substitutes=partial(substitutes, plan, weighted, found.features))
    if rows is None or not len(found.features):
        return found
    try:
        return (_tested_for_tags if training.multilabels else _tested)(found, weighted, rows)
    except KeyboardInterrupt:
        raise Interrupted(found) from None


def choose(
    plan: Plan,
    training: TrainingData,
    weighted: TrainingData,
    k: int,
    progress: Progress | None,
    since: float | None = None,
) -> Selection:
    """Search the `weighted` data, and describe the result by the data as it is."""
    try:
        return _described(run(plan, weighted, k, progress, since), training.counts)
    except Interrupted as stop:
        raise Interrupted(_described(stop.selection, training.counts)) from None


def for_readers(found: Selection, texts: list[str] | None, training: TrainingData) -> Selection:
    """With the words behind its substrings, and a note if its last features gained nothing."""
    chosen, k = training.vocabulary.take(found.features), len(found.features)
    if texts and k:
        found = replace(found, words=commonest_words(texts, chosen, training.n_jobs))
    values = {size: value for size, value in found.values.items() if size <= k}
    if 1 not in values or k not in values:
        return found
    enough = values[k] - _PLATEAU * (values[k] - values[1])
    size = min(size for size, value in values.items() if value >= enough or size == k)
    if k - size < max(_FLAT[0], _FLAT[1] * k):
        return found
    rest = f"the other {k - size:,} add less than {_PLATEAU:.0%} to the value"
    note = f"Features stopped gaining after the first {size:,}: {rest}."
    return replace(found, notes=(*found.notes, note))


def _described(found: Selection, counts: ClassCounts) -> Selection:
    vocabulary = counts.vocabulary
    names = None if vocabulary.keys is None else vocabulary.spell(found.features)
    details = (found.details or {}) | describe(counts, found.features)
    return replace(found, names=names, details=details)


def _tested(found: Selection, training: TrainingData, rows: TestRows) -> Selection:
    """With a report, and the accuracy at some sizes beside that of as many features by chi2."""
    k = len(found.features)
    most = max(found.subsets, default=k) if "backward" in found.search else k
    sizes = sorted({k, *np.geomspace(min(2, most), most, 20).round().astype(int).tolist()})
    ours = {size: np.asarray(found.subsets[size]) for size in sizes if size in found.subsets}
    ours = dict(sorted((ours | {k: found.features}).items()))
    by_chi2 = top_features(training.evened().counts, "chi2", most, training.n_jobs)
    needed = np.unique(np.concatenate([by_chi2, *ours.values()]))
    rule, scaling = rule_for(Multinomial(), training), as_whole(training.counts)
    counts = scaling.applied(replace(training, rows=None).take(needed)).counts
    X = take_columns(rows.X, needed)

    def on(features: Ints) -> tuple[Model, Matrix, int | None]:
        at = np.sort(needed.searchsorted(features))
        return (
            Bayes(rule, counts.take(at, sample=False), 1.0, None, scaling).model,
            X[:, at],
            training.n_jobs,
        )

    curves = (
        {size: rows.accuracy(*on(features)) for size, features in ours.items()},
        {size: rows.accuracy(*on(by_chi2[:size])) for size in sizes},
    )
    return replace(found, report=rows.report(*on(found.features)), curves=curves)


def _tested_for_tags(found: Selection, training: TrainingData, rows: TestRows) -> Selection:
    """With a report. Naive Bayes gives one label, so it is that of a refined model."""
    decision = untuned(training.counts.classes, training.multilabels, None)
    assert isinstance(decision, MultiLabelDecision)
    scaling, training = Scaling("log", unit_of(training.counts)), training.take(found.features)
    weights = (refiner := Refiner(scaling.applied(training))).weights(_PENALTY, 0, 1)
    weights = replace(weights, intercepts=weights.intercepts - SILENCE / REACH)
    scaling = replace(scaling, by_length=True)
    parts = training.vocabulary, refiner.classes, weights, scaling, refiner.totals
    model, seen = Model(*parts, Temperature(REACH, 0.0)), training.sampled()
    seen = seen.take(np.arange(0, len(seen.codes), 1 + len(seen.codes) // _FOR_CUTS))
    cuts = best_cuts(decision.verdict(model, seen.X, training.n_jobs).shares, seen.importances)
    X = take_columns(rows.X, found.features)
    return replace(
        found, report=rows.report(model, X, training.n_jobs, replace(decision, cuts=cuts))
    )
