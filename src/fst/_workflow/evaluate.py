"""`evaluate`: cross-validation of `train` at several sizes, beside chi2."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, Any, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike

from fst import _defaults
from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.subset import Subset
from fst._fitting.training_data import TrainingData, as_source, class_factors
from fst._models.model import Model
from fst._results.chance import guessing_notes, is_guessing_note
from fst._results.terms import describe
from fst._results.thresholds import PrecisionNotReached
from fst._results.words import commonest_words
from fst._search.options import given_for_search, kind_of, refuse_leak
from fst._search.running import criterion_for
from fst._search.search import allowed_size
from fst._util import public
from fst._util.checks import as_labels
from fst._util.messages import option
from fst._util.options import from_keywords, with_options
from fst._util.types import Array, Floats
from fst._workflow.choose import Chooser
from fst._workflow.evaluation import MEASURES, Evaluation
from fst._workflow.folds import (
    CrossValidation,
    Fold,
    Split,
    all_splits,
    best_size,
    cross_validate,
    folds_of,
)
from fst._workflow.options import ModelOptions, checked_model_options
from fst._workflow.prepare import Prepared, prepare
from fst._workflow.terms import texts_in
from fst._workflow.train import best_model

if TYPE_CHECKING:
    from fst._keywords import ModelKeywords


@public
@with_options(ModelOptions)
def evaluate(
    X: Any,
    y: Any = None,
    k: int | Literal["all"] | Iterable[int | Literal["all"]] | None = None,
    *,
    cv: Any = _defaults.FOLDS,
    groups: ArrayLike | str | None = None,
    scoring: Literal["accuracy", "macro_f1", "micro_f1"] | None = None,
    progress: Callable[[int, int], object] | None = None,
    sample_weight: ArrayLike | None = None,
    feature_names: Iterable[Any] | None = None,
    **options: "Unpack[ModelKeywords]",
) -> Evaluation:
    """Find out how well a selection does on new rows, and how many features it needs.

    This is what ``fst evaluate`` prints. In each fold, the model that `fst.train` would make of the
    training rows alone, at each size, labels the held-out rows. The top features by chi2 get the
    same folds and the same training, but never abstain.

    The options are those of `fst.train`. What they leave open is chosen inside each fold. `min_df`
    uses no labels, and applies once, to all rows. A time limit holds for each search. A size is
    left out if some fold does not reach it in time, or does not reach the `precision` with it.

    Parameters
    ----------
    X : texts, matrix, Dataset or AnnData
        A list of strings, or counts as rows by features.
    y : array-like, optional
        A label for each row, or several, as for `fst.train`. A Dataset has its own.
    k : int, "all", or an iterable of those, optional
        The sizes to try. The default is 10, 20, 50 ... 2,000 as far as the data allows, and all.
    cv : int, splitter or iterable of (train, test) rows, default 5
        The folds. For a number, rows or groups are sorted by class and dealt round the folds.
        Copies and near-copies of a row stay in one fold.
    groups : array-like, optional
        The group of each row, such as a patient or an author. A group's rows stay in one fold, in
        tuning too. Without this, rows that are alike flatter the result.
    scoring : {"accuracy", "macro_f1", "micro_f1"}, optional
        The measure by which `best_k` is chosen. The default is micro F1 with several labels a row.
        With one, that equals the accuracy.
    progress : callable, optional
        Called with the number of steps done, and their total.
    sample_weight, feature_names
        As for `fst.select`.
    **options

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
    given = checked_model_options(from_keywords(ModelOptions, options))
    refuse_leak(given, cross_validates=True)
    if scoring is not None and str(scoring) not in MEASURES:
        raise ValueError(f"{option('scoring')} must be {' or '.join(MEASURES)}, not {scoring!r}")
    source = as_source(
        X,
        y,
        sample_weight=sample_weight,
        groups=groups,
        feature_names=feature_names,
        takes_texts=True,
    )
    prepared = prepare(source, given, selects=True)
    data = prepared.data
    splits = all_splits(data, cv, given.class_weight)
    if scoring in (None, "micro_f1"):
        scoring = "micro_f1" if data.multilabels else "accuracy"
    sizes = _sizes(k, prepared)

    steps_done = count(1)
    n_steps = 2 * len(sizes) * len(splits)

    def step_done() -> None:
        if progress:
            progress(next(steps_done), n_steps)

    results, unreached = _cross_validated(prepared, sizes, splits, step_done)
    if not results and unreached:
        raise [*unreached.values()][-1]
    if not results:
        raise ValueError(
            f"{option('time_limit')} ended the searches before every fold had reached a size"
        )
    baseline, _ = _cross_validated(_for_chi2(prepared), list(results), splits, step_done)

    best_k = best_size(results, scoring)
    best = results[best_k]
    # All the features are no choice to show, so the largest size that is one stands in for them.
    choices = [size for size in results if size and size < prepared.constraints.n_free]
    shown = best if best_k in choices or not choices else results[choices[-1]]
    n_features = data.counts.n_features
    report = best.report()
    class_sizes = data.counts.rows
    models = [fold.model for result in results.values() for fold in result.folds]
    return Evaluation(
        results=[_summary(size or n_features, result) for size, result in results.items()],
        baseline=[_summary(size or n_features, result) for size, result in baseline.items()],
        predictions=_row_by_row(
            best, splits, source.row_names if isinstance(source, Dataset) else None
        ),
        best_k=best_k or n_features,
        groups=_by_group(best, source),
        report=report,
        terms=_chosen_terms(shown, prepared),
        words=_words(shown, prepared),
        majority=report.majority
        if data.multilabels
        else float(class_sizes.max() / class_sizes.sum()),
        n_folds=len(splits),
        n_features=n_features,
        criterion=kind_of(criterion_for(data, given)) or "function",
        search=given.search,
        classifier=max(model.settings["classifier"] for model in models),
        scoring=scoring,
        notes=(
            *_verdict(results, best_k, prepared),
            *data.notes,
            *_notes(models, left_out=set(sizes) - set(results), imprecise=set(unreached)),
        ),
    )


def _sizes(k: Any, prepared: Prepared) -> list[int | None]:
    """The sizes, ascending. None stands for all the features, without a search."""
    constraints = prepared.constraints
    if k is None:
        return constraints.and_all(constraints.usual_sizes(prepared.options.search))
    wanted = list(k) if isinstance(k, Iterable) and not isinstance(k, str) else [k]
    if not wanted:
        raise ValueError("there is nothing to evaluate: k is an empty list")
    numbers = [size for size in wanted if not (isinstance(size, str) and size == "all")]
    has_all = len(numbers) < len(wanted)
    sizes = sorted({allowed_size(size, constraints.barred) for size in numbers})
    return constraints.and_all(sizes) if has_all else [*sizes]


def _cross_validated(
    prepared: Prepared, sizes: list[int | None], splits: list[Split], step_done: Callable[[], None]
) -> tuple[dict[int | None, CrossValidation], dict[int | None, PrecisionNotReached]]:
    """The result of each size that every fold reached, and the sizes that lacked the precision."""
    classes = prepared.data.counts.classes
    unreached: dict[int | None, PrecisionNotReached] = {}

    def train_each_size(part: TrainingData) -> dict[int | None, Model | None]:
        fold = replace(prepared, data=part, kept=None)
        chooser = Chooser(fold, sizes[0], [size for size in sizes if size is not None])
        models = {}
        for size in sizes:
            try:
                models[size] = best_model(chooser, fold, size, classes=classes)
            except PrecisionNotReached as error:
                unreached[size] = error
            step_done()
        return models

    folds = folds_of(prepared.data, splits)
    return cross_validate(folds, train_each_size, classes, prepared.data.n_jobs), unreached


def _for_chi2(prepared: Prepared) -> Prepared:
    """The same data and model, with the top features by chi2 in place of the search."""
    ranking: dict[str, Any] = dict.fromkeys(given_for_search(prepared.options))
    ranking.update(criterion="chi2", search="rank", precision=None)
    constraints = replace(prepared.constraints, start=Subset(prepared.data.counts.n_features))
    return replace(
        prepared,
        options=replace(prepared.options, **ranking),
        constraints=constraints,
        fold_constraints=constraints,
    )


def _notes(models: list[Model], *, left_out: set[Any], imprecise: set[Any]) -> tuple[str, ...]:
    # The searches of the folds all say much the same, so the first note stands for them.
    notes = [note for model in models if model.selection for note in model.selection.notes]
    notes = [note for note in notes if not is_guessing_note(note)][:1]
    if left_out - imprecise:
        notes.append(f"Sizes that {option('time_limit')} kept a fold from reaching are left out.")
    if imprecise:
        notes.append(f"Sizes at which a fold did not reach the {option('precision')} are left out.")
    return tuple(notes)


def _summary(size: int, result: CrossValidation) -> dict[str, Any]:
    summary = {"k": size} | result.summary()
    if len(result.classes) == 2 and not result.is_multilabel:
        auc = result.report().auc
        summary["auc"] = np.nan if auc is None else auc
    return summary


def _verdict(
    results: dict[int | None, CrossValidation], best_k: int | None, prepared: Prepared
) -> tuple[str, ...]:
    """A note if no size is any good, or if a larger one than those tried may be better."""
    best = results[best_k]
    class_weight = prepared.options.class_weight
    if class_weight is not None:
        best = best.weighted(class_factors(class_weight, prepared.data.counts))
    n_rows = sum(len(fold.rows.distinct().codes) for fold in best.folds)
    notes = guessing_notes(best.report(), n_rows)
    is_last = len(results) > 1 and best_k == [*results][-1]
    if notes or best_k is None or not is_last or best_k >= prepared.constraints.n_free:
        return notes
    return (f'The curve still climbs at the largest size; try a larger {option("k")}, or "all".',)


def _by_group(result: CrossValidation, source: Dataset | ClassCounts) -> list[dict[str, Any]]:
    """The entries of `Evaluation.groups`."""
    if not isinstance(source, Dataset) or source.groups is None:
        return []
    n_rows = source.X.shape[0]
    names = as_labels(source.groups, n_rows, most=n_rows)[0].tolist()
    entries = []
    for group, report in sorted(result.reports_by_group().items()):
        entry = {"group": names[group], "rows": sum(part["rows"] for part in report.bins)}
        entry |= {"accuracy": report.accuracy, "macro_f1": report.macro_f1}
        if report.several_labels:
            entry["micro_f1"] = report.micro_f1
        entries.append(entry)
    return entries


def _chosen_terms(result: CrossValidation, prepared: Prepared) -> dict[str, list[Any]]:
    """The columns of `Evaluation.terms`."""
    features, n_folds = np.unique(np.concatenate(result.subsets()), return_counts=True)
    order = np.argsort(-n_folds, kind="stable")
    features = features[order]
    columns = features if prepared.kept is None else np.asarray(prepared.kept)[features]
    vocabulary = prepared.data.vocabulary
    if vocabulary.keys is None:
        names = [str(column) for column in columns.tolist()]
    else:
        names = vocabulary.spell(features)
    votes = {"feature": columns.tolist(), "name": names, "folds": n_folds[order].tolist()}
    return votes | describe(prepared.data.counts, features)


def _words(result: CrossValidation, prepared: Prepared) -> dict[str, list[str]] | None:
    """The words behind the substrings that some fold chose."""
    texts = texts_in(prepared.source)
    if not texts:
        return None
    chosen = prepared.data.vocabulary.take(np.unique(np.concatenate(result.subsets())))
    return commonest_words(texts, chosen, prepared.data.n_jobs)


def _row_by_row(
    result: CrossValidation, splits: list[Split], row_names: Array | None
) -> dict[str, list[Any]]:
    """The columns of `Evaluation.predictions`."""
    keys = "row", "fold", "label", "prediction", "probability", "label_probability"
    columns: dict[str, list[Any]] = {key: [] for key in keys}
    for number, (fold, (_, held_out)) in enumerate(zip(result.folds, splits, strict=True), 1):
        multilabels = fold.rows.multilabels
        columns["row"] += held_out.tolist()
        columns["fold"] += [number] * len(held_out)
        columns["label"] += (
            multilabels.lists() if multilabels else result.classes[fold.rows.codes].tolist()
        )
        for block, prediction in result.predictions(fold):
            of_truth = _probability_of_truth(result, fold, block, prediction.probabilities)
            columns["prediction"] += fold.model.decision.labels(prediction)
            columns["probability"] += (
                np.take_along_axis(prediction.probabilities, prediction.best[:, None], axis=1)
                .ravel()
                .tolist()
            )
            columns["label_probability"] += [None if np.isnan(p) else p for p in of_truth.tolist()]
    order = np.argsort(columns["row"], kind="stable").tolist()
    columns = {key: [values[i] for i in order] for key, values in columns.items()}
    if row_names is not None:
        columns["id"] = row_names[columns["row"]].tolist()
    return columns


def _probability_of_truth(
    result: CrossValidation, fold: Fold, block: slice, probabilities: Floats
) -> Floats:
    """With several labels it is that of the row's least likely one, or NaN if the row has none."""
    multilabels = fold.rows.multilabels
    if multilabels:
        is_true = multilabels.marks[block].toarray()
        return np.fmin.reduce(np.where(is_true, probabilities, np.nan), axis=1)
    truth = result.truth(fold)[block]
    return np.where(truth < 0, 0, probabilities[np.arange(len(truth)), truth])
