"""`train`: from texts, rows or counts to a small model in one call."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fst._estimators.base import NaiveBayes
from fst._estimators.inputs import as_target, flag
from fst._estimators.linear import LinearNB
from fst._estimators.standard import BernoulliNB, ComplementNB, MultinomialNB
from fst._search.plan import Features, Plan
from fst._search.search import Progress
from fst._search.select import choose
from fst._util.public import public
from fst._util.wording import option
from fst._workflow.calibrating import temperature
from fst._workflow.preparing import prepared, recipe_for

CLASSIFIERS: dict[str, Any] = {
    "multinomial": MultinomialNB,
    "complement": ComplementNB,
    "bernoulli": BernoulliNB,
    "linear": LinearNB,
}


@public
def train(
    X: Any,
    y: ArrayLike | None = None,
    k: int | None = None,
    *,
    terms: str | None = None,
    min_df: int = 1,
    classifier: str = "multinomial",
    alpha: float | str | None = None,
    sigma: float | str | None = None,
    class_weight: str | Mapping[Any, float] | None = None,
    calibrate: bool = False,
    groups: Any = None,
    criterion: Any = None,
    criterion_params: Mapping[str, Any] | None = None,
    search: str = "forward",
    delta: int | None = None,
    start: Features = None,
    keep: Features = None,
    barred: Features = None,
    time_limit: float | None = None,
    sample: int | str | None = None,
    progress: Progress | None = None,
    sample_weight: ArrayLike | None = None,
    feature_names: Iterable[Any] | None = None,
    n_jobs: int | None = None,
) -> NaiveBayes:
    """Choose `k` terms, and fit a Naive Bayes classifier on them.

    This is what ``fst train`` saves. The model predicts from what it was trained on: texts, a
    Dataset, or a matrix as wide as X. It can be saved with `fst.save`.

    Parameters
    ----------
    X : texts, matrix, Dataset, AnnData or ClassCounts
        A list of strings, or counts as rows by features.
    y : array-like, optional
        A label for each row. A Dataset and ClassCounts have their own.
    k : int, optional
        How many features to choose. By default all are kept, and there is no search.
    terms : str, optional
        How texts are cut: "words" (the default), "chars", "dna" or another kind of
        `fst.Vectorizer`. "chars" gives the most accurate small models.
    min_df : int, default 1
        Use only features that occur in at least this many rows.
    classifier : {"multinomial", "complement", "bernoulli", "linear"}, default "multinomial"
        Which of `MultinomialNB`, `ComplementNB`, `BernoulliNB` and `LinearNB` to fit.
    alpha : float or "auto", optional
        The smoothing of the first three, 1 by default. "auto" tunes it, which k-mers need.
    sigma : float or "auto", optional
        The smoothing of "linear", which is tuned by default.
    class_weight : "balanced" or mapping of label to float, optional
        For the search and the classifier. A mapping multiplies the weight of each class's rows.
        "balanced" gives all classes the same say: rare ones are found more often, at some cost in
        accuracy. It gives two classes equal priors, and leaves many nearly their true ones.
    calibrate : bool, default False
        Make the probabilities mean what they say, so that a threshold can be set on them. The
        labels do not change. It takes five more searches, one for each fold of the training rows.
    groups : array-like, optional
        The group of each row, such as a patient. Tuning and calibration keep a group in one fold.
    criterion, criterion_params, search, delta, start, keep, barred, time_limit, sample, progress
        As for `fst.select`. They need `k`.
    sample_weight, feature_names, n_jobs
        As for `fst.select`.

    Returns
    -------
    MultinomialNB, ComplementNB, BernoulliNB or LinearNB
        Its ``feature_names_in_`` are the terms that it kept. With `k`, its ``selection_`` is the
        `Selection`.

    Examples
    --------
    >>> texts = ["cheap pills now", "cheap loans now", "lunch at noon", "lunch moved to one"]
    >>> model = fst.train(texts, ["spam", "spam", "ham", "ham"], k=2)
    >>> model.feature_names_in_.tolist()
    ['cheap', 'lunch']
    >>> model.predict(["free lunch"]).tolist()
    ['ham']
    """
    plan = Plan(
        criterion=criterion,
        criterion_params=criterion_params,
        search=search,
        delta=delta,
        start=start,
        keep=keep,
        barred=barred,
        time_limit=time_limit,
        sample=sample,
    )
    y, k = (None, y) if k is None and isinstance(y, int) else (y, k)
    recipe = recipe_for(plan, k, classifier, alpha, sigma)
    if flag(calibrate, "calibrate"):
        plan.refuse_leak(folds=True)
    known = {"sample_weight": sample_weight, "groups": groups, "feature_names": feature_names}
    training, settled, kept = prepared(X, y, plan, terms, min_df, n_jobs, **known)
    as_target(training.counts.classes)
    recipe.check(training)
    if calibrate and not training.can_judge:
        raise ValueError(
            f"{option('calibrate')} needs rows, which these counts do not hold; "
            f"count with {option('sample')}"
        )
    weighted, found = training.weighted(class_weight), None
    if k is not None:
        found = choose(replace(settled, criterion=criterion), training, weighted, k, progress)
        if not len(found.features):
            raise ValueError(f"{option('time_limit')} ended the search before it had any subset")
        weighted = (weighted if recipe.tunes else replace(weighted, rows=None)).take(found.features)
    model = CLASSIFIERS[classifier](**{recipe.parameter: recipe.smoothing})
    model._learn(weighted)
    model._is_weighted = class_weight is not None
    features = None if found is None else found.features
    if calibrate:
        fitted = temperature(model._bayes, training, class_weight, settled, features)
        model._adopt(replace(model._bayes, temperature=fitted))
    columns, width = features, training.counts.n_features
    if kept is not None:
        columns, width = (
            np.asarray(kept)[slice(None) if features is None else features],
            kept.n_features,
        )
    if not training.vocabulary.terms:
        model._note_columns(X)
    model._narrow(None if columns is None or len(columns) == width else (columns, width), found)
    return model
