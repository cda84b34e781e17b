"""`evaluate`: cross-validation of a selection at several sizes, beside chi2."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fst._data.subset import Subset
from fst._fitting.training_data import TrainingData, for_part
from fst._results.terms import describe
from fst._search.plan import Features, Plan
from fst._search.search import allowed_size
from fst._util import public
from fst._util.messages import option
from fst._util.sparse import places_in
from fst._util.types import Array, Floats
from fst._workflow.evaluation import MEASURES, Evaluation
from fst._workflow.folds import (
    Fit,
    HeldOut,
    Outcome,
    Split,
    all_splits,
    cross_validate,
    folds_of,
    smallest_good,
)
from fst._workflow.learner import usual_sizes
from fst._workflow.preparing import Corpus, Prepared
from fst._workflow.recipe import Recipe
from fst._workflow.trainer import Trainer


@public
def evaluate(
    X: Any,
    y: ArrayLike | None = None,
    k: int | Iterable[int] | None = None,
    *,
    cv: Any = 5,
    groups: Any = None,
    scoring: str | None = None,
    classifier: str | None = None,
    damping: str | None = None,
    unit: float | None = None,
    alpha: float | str | None = None,
    sigma: float | str | None = None,
    penalty: float | None = None,
    blend: float | None = None,
    class_weight: str | Mapping[Any, float] | None = None,
    calibrate: bool | None = None,
    ranks: str | None = None,
    label_separator: str | None = None,
    terms: str | None = None,
    min_df: int | None = None,
    criterion: Any = None,
    criterion_params: Mapping[str, Any] | None = None,
    search: str = "forward",
    delta: int | None = None,
    keep: Features = None,
    barred: Features = None,
    time_limit: float | None = None,
    sample: int | str | None = None,
    stable: bool | None = None,
    progress: Callable[[int, int], object] | None = None,
    sample_weight: ArrayLike | None = None,
    feature_names: Iterable[Any] | None = None,
    n_jobs: int | None = None,
) -> Evaluation:
    """Find out how well a selection does on new rows, and how many features it needs.

    This is what ``fst evaluate`` prints. In each fold, the model that `fst.train` would make of the
    training rows alone, at each size, labels the held-out rows. The top features by chi2 get the
    same folds and the same training.

    Parameters
    ----------
    X : texts, matrix, Dataset or AnnData
        A list of strings, or counts as rows by features.
    y : array-like, optional
        A label for each row, or several, as for `fst.train`. A Dataset has its own.
    k : int or iterable of int, optional
        The sizes to try. The default is 10, 20, 50 ... 2,000, as far as the data allows.
    cv : int, splitter or iterable of (train, test) rows, default 5
        The folds. For a number, rows or groups are sorted by class and dealt round the folds.
        Copies of a row stay in one fold.
    groups : array-like, optional
        The group of each row, such as a patient or an author. A group's rows stay in one fold, in
        tuning too. Without this, rows that are alike flatter the result.
    scoring : {"accuracy", "macro_f1", "micro_f1"}, optional
        The measure by which `best_k` is chosen. The default is micro F1 with several labels a row.
        With one, that equals the accuracy.
    classifier, damping, unit, alpha, sigma, penalty, blend, class_weight, calibrate, terms, min_df
        As for `fst.train`. What is left open is chosen inside each fold. `min_df` uses no labels,
        and applies once, to all rows.
    ranks, label_separator, stable
        As for `fst.train`.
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
    >>> X = [[3, 0, 1], [2, 0, 0], [4, 1, 1], [0, 2, 1], [0, 3, 0], [1, 4, 1]]
    >>> fst.evaluate(X, list("aaabbb"), k=[2, 3], cv=3)
    Evaluation of likelihood, forward in 3 folds: best_k is 2, and the largest class has 0.500
          k  accuracy  macro F1  stability  chi2 accuracy
          2     1.000     1.000      1.000          1.000
          3     1.000     1.000      1.000          1.000
    The AUC at best_k is 1.000.
    """
    plan, given = Plan.of(locals()), Recipe.of(locals() | {"k": 1})
    plan.refuse_leak(folds=True)
    if scoring is not None and str(scoring) not in MEASURES:
        raise ValueError(f"{option('scoring')} must be {' or '.join(MEASURES)}, not {scoring!r}")
    known = {"sample_weight": sample_weight, "groups": groups, "feature_names": feature_names}
    corpus = Corpus(X, y, given, plan, n_jobs, label_separator=label_separator, **known)
    training, plan, _, kept = corpus.prepared(given := corpus.likeliest)
    splits, counts = all_splits(training, cv, class_weight), training.counts
    if scoring in (None, "micro_f1"):
        scoring = "micro_f1" if training.multilabels else "accuracy"
    wanted = usual_sizes(plan) if k is None else k if isinstance(k, Iterable) else [k]
    if not (sizes := sorted({allowed_size(size, plan.subsets[2]) for size in wanted})):
        raise ValueError("there is nothing to evaluate: k is an empty list")
    steps, total = count(1), 2 * len(sizes) * len(splits)
    notes, kinds = dict[str, None](), set[str]()

    def outcomes(plan: Plan, sizes: list[int]) -> dict[int, Outcome]:
        def fit(part: TrainingData) -> Iterator[tuple[int, Fit]]:
            data, weights = Prepared(part, plan, plan), for_part(class_weight, part.counts)
            trainer = Trainer(lambda _: data, {}, given, weights, sizes, classes=counts.classes)
            for size in sizes:
                if trained := trainer.train(size):
                    assert trained.selection
                    notes.update(dict.fromkeys(trained.selection.notes[: not notes]))
                    kinds.add(str(trained.recipe.classifier))
                    yield size, trained.fit
                if progress:
                    progress(next(steps), total)

        return cross_validate(folds_of(training, splits), fit, counts.classes, n_jobs)

    if not (ours := outcomes(plan, sizes)):
        raise ValueError(
            f"{option('time_limit')} ended the searches before every fold had reached a size"
        )
    by_chi2 = Plan(criterion="chi2", search="rank", keep=plan.keep, barred=plan.barred)
    baseline, best = outcomes(by_chi2.resolved(training), list(ours)), smallest_good(ours, scoring)
    if len(ours) < len(sizes):
        notes[f"Sizes that {option('time_limit')} kept a fold from reaching are left out."] = None
    return Evaluation(
        results=[_summary(*own) for own in ours.items()],
        baseline=[_summary(*own) for own in baseline.items()],
        predictions=row_by_row(ours[best], splits, corpus.row_names),
        best_k=best,
        report=ours[best].report(),
        terms=_votes(ours[best], training, kept),
        majority=ours[best].report().majority
        if training.multilabels
        else float(counts.rows.max() / counts.rows.sum()),
        n_folds=len(splits),
        criterion=plan.kind or "function",
        search=search,
        classifier=max(kinds),
        scoring=scoring,
        notes=tuple(notes),
    )


def _summary(size: int, outcome: Outcome) -> dict[str, Any]:
    has_auc = len(outcome.classes) == 2 and not outcome.has_tags
    return {"k": size} | outcome.summary() | ({"auc": auc(outcome)} if has_auc else {})


def _votes(outcome: Outcome, training: TrainingData, kept: Subset | None) -> dict[str, list[Any]]:
    """The columns of `Evaluation.terms`. `kept` are the columns that `min_df` left, or None."""
    features, folds = np.unique(np.concatenate(outcome.subsets), return_counts=True)
    order = np.argsort(-folds, kind="stable")
    features, folds = features[order], folds[order]
    columns = (features if kept is None else np.asarray(kept)[features]).tolist()
    is_named = training.vocabulary.keys is not None
    names = training.vocabulary.spell(features) if is_named else list(map(str, columns))
    votes = {"feature": columns, "name": names, "folds": folds.tolist()}
    return votes | describe(training.counts, features)


def row_by_row(outcome: Outcome, splits: list[Split], names: Array | None) -> dict[str, list[Any]]:
    """The columns of `Evaluation.predictions`."""
    lines: list[tuple[Any, ...]] = []
    for number, (fold, (_, test)) in enumerate(zip(outcome.folds, splits, strict=True), 1):
        multilabels = fold.rows.multilabels
        truth = multilabels.lists() if multilabels else outcome.classes[fold.rows.codes].tolist()
        for at, decision, verdict in outcome.verdicts(fold):
            shares = _share_of_truth(outcome, fold, at, verdict.shares).tolist()
            own = [None if np.isnan(share) else share for share in shares]
            found = decision.labels(verdict), verdict.shares.max(axis=1).tolist(), own
            lines += zip(test[at].tolist(), [number] * len(own), truth[at], *found, strict=True)
    keys = "row", "fold", "label", "prediction", "probability", "label_probability"
    lines.sort(key=lambda line: line[:2])
    columns = dict(zip(keys, map(list, zip(*lines, strict=True)), strict=True))
    return columns | ({} if names is None else {"id": names[columns["row"]].tolist()})


def _share_of_truth(outcome: Outcome, fold: HeldOut, at: slice, shares: Floats) -> Floats:
    """With several labels: that of the row's least likely one, or NaN if it has none."""
    if multilabels := fold.rows.multilabels:
        return np.fmin.reduce(np.where(multilabels.marks[at].toarray(), shares, np.nan), axis=1)
    truth = places_in(fold.rows.codes[at], outcome.classes.searchsorted(fold.fit.model.classes))
    return np.where(truth < 0, 0, shares[np.arange(len(truth)), truth])


def auc(outcome: Outcome) -> float:
    """Of two classes, over all folds: how often a row of the second is likelier to be of it."""
    verdicts = (verdict for fold in outcome.folds for *_, verdict in outcome.verdicts(fold))
    levels = np.unique(np.concatenate([v.shares[:, 1] for v in verdicts]), return_inverse=True)[1]
    codes, weights = outcome.joined("codes"), outcome.joined("weights")
    no, yes = (np.bincount(levels, weights * (codes == code)) for code in (0, 1))
    pairs = no.sum() * yes.sum()
    return float(yes @ (no.cumsum() - no / 2) / pairs) if pairs else np.nan
