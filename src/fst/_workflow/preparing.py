"""The data of `train` and `evaluate`, for each way of cutting it that is worth a try."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.inputs import are_texts, as_dataset, as_texts, check_terms, counts_of_texts
from fst._data.labels import has_several
from fst._data.subset import Subset
from fst._data.terms import ALL_OF_TEXT, BOTH_STRANDS, WORDS, are_sequences, as_terms
from fst._data.vocabulary import Vocabulary
from fst._fitting.splits import with_copies
from fst._fitting.training_data import TrainingData, as_training_data
from fst._search.plan import LISTS, Plan
from fst._util.checks import as_labels, check_same_order
from fst._workflow.recipe import Recipe

_MANY_TEXTS = 2000  # from which a term that only one has is not worth a try
_VOTERS = 20, 1000  # the rows of a small table
_SHORT_KMERS = "dna-canonical:4-8"


class Prepared(NamedTuple):
    training: TrainingData
    plan: Plan
    """Resolved, for all rows."""
    fold_plan: Plan
    kept: Subset | None = None
    """The columns that `min_df` left, or None for all."""


def are_scarce(n_rows: float, n_classes: int) -> bool:
    """Whether classes are many and have few rows each, so that refinement cannot pay."""
    return n_classes >= 50 and n_rows < 10 * n_classes


def _wants_votes(plan: Plan, recipe: Recipe, training: TrainingData) -> bool:
    """Whether the search is left to us, and the data is a small and wide table."""
    if not (recipe.k and training.rows) or recipe.is_bayes or training.vocabulary.terms:
        return False
    is_open = plan.given().keys() <= {"keep", "barred"}
    return is_open and _VOTERS[0] <= len(training.rows.codes) <= min(
        _VOTERS[1], training.vocabulary.size
    )


class Corpus:
    """A caller's data. `terms` and `min_dfs` are the candidates, the likeliest first.

    `recipe` is the one given, with the `ranks` that the data was read with.
    """

    lists: dict[str, list[str]]
    """The plan's lists of features by name, once any data is `prepared`."""

    def __init__(
        self, X: Any, y: Any, recipe: Recipe, plan: Plan, n_jobs: int | None, **known: Any
    ) -> None:
        self._plan, self._n_jobs, self._known = plan, n_jobs, known
        self._X, self._y, self.texts = X, y, None
        self._separator = known.get("label_separator")
        self._prepared: dict[tuple[str | None, int], Prepared] = {}
        if are_texts(X):
            check_same_order(X, y=y, **known)
            self._X, self.texts = None, list(as_texts(X))
        elif isinstance(X, Dataset):
            self.texts = X.texts if known.get("feature_names") is None else None
            given = {name: known.pop(name, None) for name in ("sample_weight", "groups")}
            self._X = X = as_dataset(X, y, **given)
            self._y, known["sample_weight"], known["groups"] = X.y, X.sample_weight, X.groups
        read = X.vocabulary if isinstance(X, Dataset | ClassCounts) else Vocabulary(0)
        self._own, self.recipe = read.terms, (recipe := recipe.filled(ranks=read.ranks))
        self.row_names = X.row_names if isinstance(X, Dataset) else None
        self._min_df = X.min_df if isinstance(X, Dataset) else 1
        self._names_features = plan.is_ready_made or bool(plan.given().keys() & LISTS)
        self.terms = self._terms(recipe)
        self.min_dfs = self._min_dfs(recipe)

    @property
    def likeliest(self) -> Recipe:
        """The `recipe` with the first of the candidates."""
        return self.recipe.but(terms=self.terms[0], min_df=self.min_dfs[0])

    def _terms(self, recipe: Recipe) -> Sequence[str | None]:
        if recipe.terms is not None:
            return [str(as_terms(recipe.terms))]
        is_fixed = self._X is not None and (self._names_features or not self._X_is_open)
        if self.texts is None or is_fixed:
            return [str(self._own) if self._own else None]
        if not (self._own.is_dna if self._own else are_sequences(self.texts)):
            if self._names_features:  # a list of words would not bar or keep their substrings
                return [str(WORDS)]
            return [str(ALL_OF_TEXT), "words:1-2"][: 1 if recipe.k else 2]
        n_rows = len(self.texts)
        has_tags = has_several(self._y, self._separator)
        n_classes = 0 if has_tags else len(as_labels(self._y, n_rows)[0])
        if self._names_features or recipe.ranks or are_scarce(n_rows, n_classes):
            return [str(BOTH_STRANDS)]
        return [_SHORT_KMERS] if recipe.k else [str(BOTH_STRANDS), _SHORT_KMERS]

    @property
    def _X_is_open(self) -> bool:
        return isinstance(self._X, Dataset) and self._X.has_usual_terms

    def _min_dfs(self, recipe: Recipe) -> list[int]:
        if recipe.min_df is not None or self._min_df > 1:
            return [max(recipe.min_df or 1, self._min_df)]
        is_plain = recipe.is_bayes or self._known.get("sample_weight") is not None
        if self.texts is None or is_plain or as_terms(self.terms[0]).is_dna:
            return [1]
        return [2] if len(self.texts) >= _MANY_TEXTS else [1] if recipe.k else [1, 2]

    def _is_cut_anew(self, recipe: Recipe) -> bool:
        return self.texts is not None and recipe.terms != str(self._own)

    def prepared(self, recipe: Recipe) -> Prepared:
        if recipe.cut not in self._prepared:
            self._prepared[recipe.cut] = self._prepare(recipe, recipe.cut[1])
        return self._prepared[recipe.cut]

    def _prepare(self, recipe: Recipe, min_df: int) -> Prepared:
        X = self._X
        if self._is_cut_anew(recipe):
            # A rare term that the plan names must be there to be found.
            early = 1 if self._names_features else min_df
            X = counts_of_texts(self.texts, as_terms(recipe.terms), early, self._n_jobs)
            min_df = 1 if early == min_df else min_df
            if self._X is not None:  # it knows the columns of its file
                own = X.vocabulary
                vocabulary = replace(self._X.vocabulary, size=own.size, keys=own.keys)
                X = replace(X, vocabulary=replace(vocabulary, terms=own.terms))
        elif min_df == getattr(X, "min_df", 1):
            min_df = 1
        training = as_training_data(X, self._y, n_jobs=self._n_jobs, several=True, **self._known)
        training = training.with_labels_read(self._separator, recipe.ranks)
        if recipe.ranks and training.rows and self.texts and as_terms(recipe.terms).is_dna:
            rows = replace(training.rows, texts=np.array(self.texts, object))
            training = replace(training, rows=rows)
        check_terms(recipe.terms, training.vocabulary)
        plan = (
            replace(self._plan, stable=True)
            if _wants_votes(self._plan, recipe, training)
            else self._plan
        )
        plans = [own.resolved(training) for own in (plan, plan.for_folds())]
        self.lists = plan.lists_by_name(training.vocabulary)
        if min_df == 1:
            return Prepared(with_copies(training, self.texts), *plans)  # type: ignore[arg-type]
        start, keep, _ = plans[0].subsets
        kept = Subset(keep.n_features, training.counts.frequent(min_df)) | start | keep
        columns = np.asarray(kept)
        plan, fold_plan = (plan.narrowed(columns) for plan in plans)
        return Prepared(with_copies(training.take(columns), self.texts), plan, fold_plan, kept)
