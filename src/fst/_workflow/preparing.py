"""The data and the plan of `train` and `evaluate`, once texts are cut and rare features dropped."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from fst._data.inputs import check_terms, of_texts
from fst._data.subset import Subset
from fst._data.terms import as_terms
from fst._data.texts import are_texts
from fst._data.training import Training, as_training
from fst._models.fitting import Recipe
from fst._search.plan import Plan
from fst._util.arrays import check_same_order, whole_number
from fst._util.columns import places_in
from fst._util.wording import option


def recipe_for(plan: Plan, k: int | None, classifier: str, alpha: Any, sigma: Any) -> Recipe:
    """All the checks of `train` that need no data."""
    for field in fields(plan) if k is None else ():
        value = getattr(plan, field.name)
        if value is not None and not (field.name == "search" and value == field.default):
            raise ValueError(f"{option(field.name)} has no use without {option('k')}")
    return Recipe(classifier, alpha, sigma)


def prepared(
    X: Any, y: Any, plan: Plan, terms: str | None, min_df: int, n_jobs: int | None, **known: Any
) -> tuple[Training, Plan, Subset | None]:
    """The data, the settled plan, and the columns of X that are left, or None for all."""
    if are_texts(X):
        check_same_order(X, y=y, **known)
        # A rare term that the plan names must be there to be found.
        early = min_df if all(s is None for s in (plan.start, plan.keep, plan.barred)) else 1
        X = of_texts(X, as_terms("words" if terms is None else terms), early, n_jobs)
        min_df = 1 if early == min_df else min_df
    training = as_training(X, y, n_jobs=n_jobs, **known)
    check_terms(terms, training.vocabulary)
    settled = plan.settled(training)
    if whole_number(min_df, option("min_df"), 1) == 1:
        return training, settled, None
    start, keep, barred = settled.subsets
    kept = Subset(keep.n_features, training.counts._frequent(min_df)) | start | keep
    columns = np.asarray(kept)
    places = (places_in(np.asarray(subset), columns) for subset in (start, keep, barred))
    start, keep, barred = (Subset(len(columns), at[at >= 0]) for at in places)
    return training.take(columns), replace(settled, start=start, keep=keep, barred=barred), kept
