"""`select`: from data to a selection in one call."""

import time
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from fst import _defaults
from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset, is_untokenised
from fst._data.inputs import as_test_data, check_terms, tokenised
from fst._data.terms import are_sequences, as_terms
from fst._fitting.damping import damped, normalizing, whole_scaling
from fst._fitting.multilabel import best_thresholds
from fst._fitting.refinement import Refiner
from fst._fitting.training_data import TrainingData, as_source, as_training_data
from fst._models.decision import REACH, MultiLabelDecision
from fst._models.model import Model
from fst._models.naive_bayes import Multinomial
from fst._models.selection import Interrupted, Selection
from fst._results.tally import plain_decision, report_on, start_test
from fst._scoring.scores import score, top_features
from fst._search.constraints import Constraints
from fst._search.options import SearchOptions, checked_search_options, is_ready_made
from fst._search.running import run_search, substitutes, with_words_and_plateau
from fst._search.search import Progress
from fst._util import public
from fst._util.checks import whole_number
from fst._util.messages import option
from fst._util.options import from_keywords, with_options
from fst._util.sparse import take_columns
from fst._util.types import Ints
from fst._workflow.calibrate import multilabel_calibration
from fst._workflow.prepare import as_for_training
from fst._workflow.terms import texts_in
from fstcore import linear

if TYPE_CHECKING:
    from fst._keywords import SearchKeywords

_SIZES_ON_A_CURVE = 20
_ROWS_FOR_THRESHOLDS = 10_000


@public
@with_options(SearchOptions)
def select(
    X: Any,
    y: Any = None,
    k: int | None = None,
    *,
    terms: str | None = None,
    min_df: int | None = None,
    groups: ArrayLike | str | None = None,
    test: Any = None,
    progress: Progress | None = None,
    sample_weight: ArrayLike | None = None,
    feature_names: Iterable[Any] | None = None,
    **options: "Unpack[SearchKeywords]",
) -> Selection:
    """Choose the set of `k` features that best tells the classes apart.

    This is what ``fst select`` prints. A ranking such as chi2 judges each feature alone. The search
    here judges the set, so that each feature counts for what it adds. From a table it chooses what
    `fst.train` would, unless you give `criterion` or `criterion_params`: the criterion then gets
    the values as they are.

    Parameters
    ----------
    X : texts, matrix, Dataset, AnnData or ClassCounts
        A list of strings, or counts as rows by features: a SciPy sparse array, a NumPy array or a
        data frame. A Dataset and ClassCounts bring their own labels and names.
    y : array-like, optional
        A label for each row. For an AnnData it may be the name of a column of ``obs``. Rows may
        have several labels, as for `fst.train`.
    k : int
        How many features to choose.
    terms : str, optional
        How texts are tokenised, as for `fst.Vectorizer`. The default is words, or for sequences the
        8-mers of both strands.
    min_df : int, optional
        Of the terms of texts, use only those that occur in at least this many.
    groups : array-like, optional
        The group of each row, such as a patient. Stability selection, and a classifier as the
        criterion, keep a group's rows together.
    test : Dataset, AnnData or (X, y), optional
        Held-out rows. The result's `report` then says how ``MultinomialNB(alpha=1)`` on the chosen
        features does on them; with several labels a row, a refined model that is not tuned.
    progress : callable, optional
        Called with each `fst.criteria.Step`. It may raise StopIteration to end the search.
    sample_weight : array-like, optional
        A weight for each row.
    feature_names : iterable of str, optional
        A name for each column. The default is those of a Dataset or a data frame.
    **options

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
    >>> fst.select(texts, ["spam", "spam", "ham", "ham"], k=2).names
    ['cheap', 'lunch']
    """
    since = time.monotonic()
    search = checked_search_options(from_keywords(SearchOptions, options))
    if k is None:
        if not isinstance(y, int):
            raise ValueError("k is missing: say how many features to choose, as in k=100")
        k, y = y, None  # Data that has its own labels may be followed by k at once.
    has_weights = sample_weight is not None or search.class_weight is not None
    if has_weights and is_ready_made(search.criterion):
        raise ValueError("weights have no use with a function or a criterion object")

    source = as_source(
        X,
        y,
        sample_weight=sample_weight,
        groups=groups,
        feature_names=feature_names,
        takes_texts=True,
    )
    source = _counted(source, terms, min_df, search.n_jobs)
    separator = search.label_separator
    data = as_training_data(source, search.n_jobs, multilabel=True, label_separator=separator)
    data = data.with_labels_read(separator)
    if test is not None:
        evidence = partial(score, data.counts, "chi2", n_jobs=search.n_jobs)
        test = as_test_data(test, data.vocabulary, evidence)
        decision = plain_decision(
            data.counts.classes, data.multilabels, data.vocabulary.layout.ranks
        )
        start_test(decision, test)  # Bad test data is refused now, not after the search.

    searched, search = as_for_training(data, search)
    constraints = Constraints.of(search, data.vocabulary)
    found = run_search(
        searched, k, search, constraints, plain_counts=data.counts, progress=progress, since=since
    )
    found = with_words_and_plateau(found, texts_in(source), data)
    find_substitutes = partial(substitutes, searched, search, constraints, found.features)
    found = replace(found, find_substitutes=find_substitutes)
    if test is None or not len(found.features):
        return found
    weighted = data.weighted(search.class_weight)
    try:
        if data.multilabels:
            return _tested_by_refined_model(found, weighted, test)
        return _tested_by_naive_bayes(found, weighted, test)
    except KeyboardInterrupt:
        raise Interrupted(found) from None


def _counted(
    source: Dataset | ClassCounts, terms: str | None, min_df: int | None, n_jobs: int | None
) -> Dataset | ClassCounts:
    """Texts are tokenised. Anything else keeps its columns, to which the selection refers."""
    if not isinstance(source, Dataset) or not is_untokenised(source):
        check_terms(terms, source.vocabulary)
        if min_df is not None:
            raise ValueError(
                f"{option('min_df')} has no use here but with texts; "
                "give it to fst.read or fst.merge"
            )
        return source
    if terms is None:
        is_dna = are_sequences(source.texts or [])
        terms = _defaults.PLAIN_SEQUENCE_TERMS if is_dna else _defaults.PLAIN_TEXT_TERMS
    min_df = 1 if min_df is None else whole_number(min_df, option("min_df"), 1)
    return tokenised(source, as_terms(terms), min_df, n_jobs)


def _tested_by_naive_bayes(found: Selection, data: TrainingData, test: Dataset) -> Selection:
    """The selection with a report, and with the accuracy at some sizes beside that of chi2."""
    k = len(found.features)
    largest = max(found.subsets, default=k) if "backward" in found.search else k
    spaced = np.geomspace(min(2, largest), largest, _SIZES_ON_A_CURVE).round().astype(int)
    sizes = sorted({k, *spaced.tolist()})
    subsets = {size: np.asarray(found.subsets[size]) for size in sizes if size in found.subsets}
    subsets[k] = found.features
    by_chi2 = top_features(data.evened().counts, "chi2", largest, data.n_jobs)

    # All the models need few of the columns, so those are taken out once.
    needed = np.unique(np.concatenate([by_chi2, *subsets.values()]))
    scaling = whole_scaling(data.counts)
    counts = damped(replace(data, rows=None).take(needed), scaling).counts
    X = take_columns(test.X, needed)
    rule = data.with_priors(Multinomial())
    decision = plain_decision(counts.classes, None, data.vocabulary.layout.ranks)
    _, truth, weights = start_test(decision, test)

    def fitted(features: Ints) -> tuple[Model, Dataset]:
        """The model of some features, and the test rows with just those."""
        columns = np.sort(needed.searchsorted(features))
        model = Model.of_counts(
            rule, counts.take(columns, sample=False), _defaults.UNTUNED_ALPHA, scaling
        )
        return replace(model, decision=decision), replace(test, X=X[:, columns])

    def accuracy(features: Ints) -> float:
        model, rows = fitted(features)
        best, _ = model.uncalibrated_scores(rows.X, linear.LABELS, data.n_jobs)
        return float(np.average(best == truth, weights=weights))

    of_search = {size: accuracy(subsets[size]) for size in sorted(subsets)}
    of_chi2 = {size: accuracy(by_chi2[:size]) for size in sizes}
    report = report_on(*fitted(found.features), data.n_jobs)
    return replace(found, report=report, curves=(of_search, of_chi2))


def _tested_by_refined_model(found: Selection, data: TrainingData, test: Dataset) -> Selection:
    """The selection with a report on several labels a row, which Naive Bayes cannot give."""
    decision = plain_decision(data.counts.classes, data.multilabels, None)
    assert isinstance(decision, MultiLabelDecision)
    data = data.take(found.features)
    scaling = normalizing(data)
    model = Refiner(damped(data, scaling), scaling).model(
        penalty=_defaults.penalty(n_classes=len(data.counts.classes)),
        blend=0,
        alpha=_defaults.UNTUNED_ALPHA,
    )
    model = model.calibrated(multilabel_calibration(REACH, np.zeros(len(model.classes))), decision)

    rows = data.sampled()
    n_rows = len(rows.codes)
    rows = rows.take(np.arange(0, n_rows, 1 + n_rows // _ROWS_FOR_THRESHOLDS))
    thresholds = best_thresholds(model.predict(rows.X, data.n_jobs).probabilities, rows.importances)
    model = replace(model, decision=replace(decision, label_thresholds=thresholds))
    test = replace(test, X=take_columns(test.X, found.features))
    return replace(found, report=report_on(model, test, data.n_jobs))
