"""`evaluate`: cross-validation of a selection at several sizes, beside chi2."""

from collections.abc import Callable, Iterable, Mapping
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fst._data.subset import Subset
from fst._data.training import Training
from fst._models.fitting import Recipe
from fst._results.terms import describe
from fst._search.plan import Features, Plan
from fst._util.arrays import whole_number
from fst._util.public import public
from fst._util.wording import option
from fst._workflow.preparing import prepared
from fst._workflow.result import MEASURES, Evaluation
from fst._workflow.validation import Outcome, Validation, smallest_good, usual_sizes


@public
def evaluate(
    X: Any,
    y: ArrayLike | None = None,
    k: int | Iterable[int] | None = None,
    *,
    cv: Any = 5,
    groups: Any = None,
    scoring: str = "accuracy",
    classifier: str = "multinomial",
    alpha: float | str | None = None,
    sigma: float | str | None = None,
    class_weight: str | Mapping[Any, float] | None = None,
    terms: str | None = None,
    min_df: int = 1,
    criterion: Any = None,
    criterion_params: Mapping[str, Any] | None = None,
    search: str = "forward",
    delta: int | None = None,
    keep: Features = None,
    barred: Features = None,
    time_limit: float | None = None,
    sample: int | str | None = None,
    progress: Callable[[int, int], object] | None = None,
    sample_weight: ArrayLike | None = None,
    feature_names: Iterable[Any] | None = None,
    n_jobs: int | None = None,
) -> Evaluation:
    """Find out how well a selection does on new rows, and how many features it needs.

    This is what ``fst evaluate`` prints. In each fold the features are selected anew from the
    training rows alone, and a classifier on them labels the held-out rows. The top features by chi2
    get the same folds.

    Parameters
    ----------
    X : texts, matrix, Dataset or AnnData
        A list of strings, or counts as rows by features.
    y : array-like, optional
        A label for each row. A Dataset has its own.
    k : int or iterable of int, optional
        The sizes to try. The default is 10, 20, 50 ... 2,000, as far as the data allows.
    cv : int, splitter or iterable of (train, test) rows, default 5
        The folds. For a number, rows or groups are sorted by class and dealt round the folds.
    groups : array-like, optional
        The group of each row, such as a patient or an author. A group's rows stay in one fold, in
        tuning too. Without this, rows that are alike flatter the result.
    scoring : {"accuracy", "macro_f1"}, default "accuracy"
        The measure by which `best_k` is chosen.
    classifier, alpha, sigma, class_weight, terms, min_df
        As for `fst.train`. Smoothing that is "auto" is tuned inside each fold. `min_df` uses no
        labels, and applies once, to all rows.
    criterion, criterion_params, search, delta, keep, barred, time_limit, sample
        As for `fst.select`. A time limit holds for each search, and a size that some fold does not
        reach in time is left out.
    progress : callable, optional
        Called with the number of steps done, and their total.
    sample_weight, feature_names, n_jobs
        As for `fst.select`.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> texts = ["cheap pills now", "cheap loans", "lunch at noon", "lunch now"] * 5
    >>> fst.evaluate(texts, ["spam", "spam", "ham", "ham"] * 5, k=[1, 2, 4])
    Evaluation of likelihood, forward in 5 folds: best_k is 2, and the largest class has 0.500
          k  accuracy  macro F1  stability  chi2 accuracy
          1     0.500     0.333      1.000          0.500
          2     1.000     1.000      1.000          1.000
          4     1.000     1.000      1.000          1.000
    """
    plan = Plan(
        criterion=criterion,
        criterion_params=criterion_params,
        search=search,
        delta=delta,
        keep=keep,
        barred=barred,
        time_limit=time_limit,
        sample=sample,
    )
    plan.refuse_leak(folds=True)
    recipe = Recipe(classifier, alpha, sigma)
    if not isinstance(scoring, str) or scoring not in MEASURES:
        raise ValueError(f"{option('scoring')} must be {' or '.join(MEASURES)}, not {scoring!r}")
    known = {"sample_weight": sample_weight, "groups": groups, "feature_names": feature_names}
    training, plan, kept = prepared(X, y, plan, terms, min_df, n_jobs, **known)
    validation = Validation(training, cv, recipe, class_weight)
    recipe.check(training)
    wanted = usual_sizes(plan) if k is None else k if isinstance(k, Iterable) else [k]
    if not (sizes := sorted({whole_number(size, "k", 1) for size in wanted})):
        raise ValueError("there is nothing to evaluate: k is an empty list")
    steps, total = count(1), 2 * len(sizes) * len(validation.folds)

    def step() -> object:
        return progress and progress(next(steps), total)

    ours = validation.outcomes(plan, sizes, step)
    by_chi2 = Plan(criterion="chi2", search="rank", keep=plan.keep, barred=plan.barred)
    baseline = validation.outcomes(by_chi2, [outcome.k for outcome in ours], step)
    notes, best, rows = list(validation.notes), smallest_good(ours, scoring), training.counts.rows
    if len(ours) < len(sizes):
        notes.append(f"Sizes that {option('time_limit')} kept a fold from reaching are left out.")
    return Evaluation(
        results=[outcome.summary() for outcome in ours],
        baseline=[outcome.summary() for outcome in baseline],
        best_k=best.k,
        report=best.tally.report(),
        terms=_votes(best, training, kept),
        majority=float(rows.max() / rows.sum()),
        n_folds=len(validation.folds),
        criterion=plan.kind or "function",
        search=search,
        classifier=classifier,
        scoring=scoring,
        notes=tuple(notes),
    )


def _votes(outcome: Outcome, training: Training, kept: Subset | None) -> dict[str, list[Any]]:
    """The columns of `Evaluation.terms`. `kept` are the columns that `min_df` left, or None."""
    features, folds = np.unique(np.concatenate(outcome.subsets), return_counts=True)
    order = np.argsort(-folds, kind="stable")
    features, folds = features[order], folds[order]
    columns = (features if kept is None else np.asarray(kept)[features]).tolist()
    is_named = training.vocabulary.keys is not None
    names = training.vocabulary.spell(features) if is_named else list(map(str, columns))
    votes = {"feature": columns, "name": names, "folds": folds.tolist()}
    return votes | describe(training.counts, features)
