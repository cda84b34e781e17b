"""`FeatureSelector`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.feature_selection import SelectorMixin

from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.vocabulary import Vocabulary
from fst._estimators.fitted import CountEstimator
from fst._estimators.inputs import as_fitting_data, sklearn_wording
from fst._estimators.parts import Parts
from fst._fitting.splits import with_copies
from fst._fitting.training_data import TrainingData, as_training_data
from fst._models.scaling import as_whole
from fst._models.selection import Selection
from fst._search.plan import Features, Plan
from fst._search.search import Progress, allowed_size
from fst._util import public
from fst._util.checks import check_entries, whole_number
from fst._util.sparse import take_columns
from fst._util.types import Array, Matrix
from fst._workflow.folds import all_splits, cross_validate, folds_of, smallest_good
from fst._workflow.learner import Learner, usual_sizes
from fst._workflow.recipe import Recipe
from fst._workflow.select import choose, for_readers


@public
class FeatureSelector(SelectorMixin, CountEstimator):
    """`fst.select` as a scikit-learn transformer, for pipelines and grid searches.

    It takes the place of ``SelectKBest(chi2)``. That ranks each feature alone, while this searches
    for the best set, which classifies new rows better at the same size.

    Parameters
    ----------
    k : int, "auto" or "all", default "auto"
        How many features to keep; with a warning, all of them if there are fewer. "auto" takes the
        smallest of 10, 20, 50 ... 2,000 whose cross-validated accuracy is within one standard
        error of the best, selecting anew inside each fold.
    criterion : str, classifier or function, optional
        What makes a set good. "likelihood", the default, is how well Naive Bayes on the set
        predicts each row from the others. See `fst.select` for the rest. A criterion object is
        refused, since it holds rows of its own, which a cross-validation could not hold out.
    criterion_params : mapping, optional
        Settings of the criterion, such as ``{"alpha": 0.1, "beta": 3}``. To tune them, give
        ``GridSearchCV`` a list of such mappings.
    search : str, default "forward"
        How sets are tried: "rank", "forward", "backward", "floating", "floating-backward",
        "retreating", "oscillating", "dynamic" or "exhaustive".
    delta : int, optional
        How far past k a floating or retreating search goes (default 5), or how deep an oscillating
        or dynamic one swings (default 2).
    start, keep, barred : iterable of int or str, or Selection, optional
        The set to start from, features that must stay, and features that may not be chosen. With
        ``k="auto"``, a Selection is refused as `start` or `keep`, as it may have seen held-out
        rows.
    time_limit : float, optional
        Seconds for each search, after which the best set so far is taken.
    stable : bool, optional
        Choose the features on which searches of parts of the rows agree, as for `fst.select`.
    sample : int or "all", optional
        By how many rows the likelihood judges a set. The default is at most 50,000 distinct rows.
    class_weight : "balanced" or mapping of label to float, optional
        As for `fst.select`. To weight the classifier too, use `fst.train`.
    progress : callable, optional
        Called with each step of the last search, the one on all rows.
    cv : int, splitter or iterable of (train, test) rows, default 5
        The folds for ``k="auto"``.
    n_jobs : int, optional
        The most threads to use. The default is every CPU. The result does not depend on it.

    Attributes
    ----------
    selection_ : Selection
        What the search found on all the rows.
    k_ : int
        How many features are kept.
    cv_results_ : dict of arrays
        Only for ``k="auto"``: the keys of `Evaluation.results`, with a value for each size.
    n_features_in_, feature_names_in_
        How many features it was given, and their names if the training data had names.

    See Also
    --------
    fst.train : Selects and fits in one call, and gives a model that looks only for its own terms.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> texts = ["cheap pills now", "cheap loans now", "lunch at noon", "lunch moved to one"]
    >>> pipeline = make_pipeline(fst.Vectorizer(), fst.FeatureSelector(2), fst.MultinomialNB())
    >>> pipeline.fit(texts, ["spam", "spam", "ham", "ham"]).predict(["free lunch"]).tolist()
    ['ham']
    >>> pipeline[:-1].get_feature_names_out().tolist()
    ['cheap', 'lunch']
    """

    def __init__(
        self,
        k: int | str = "auto",
        *,
        criterion: Any = None,
        criterion_params: Mapping[str, Any] | None = None,
        search: str = "forward",
        delta: int | None = None,
        start: Features = None,
        keep: Features = None,
        barred: Features = None,
        time_limit: float | None = None,
        sample: int | str | None = None,
        stable: bool | None = None,
        class_weight: Any = None,
        progress: Progress | None = None,
        cv: Any = 5,
        n_jobs: int | None = None,
    ) -> None:
        self.k, self.criterion, self.criterion_params = k, criterion, criterion_params
        self.search, self.delta, self.time_limit, self.sample = search, delta, time_limit, sample
        self.stable = stable
        self.start, self.keep, self.barred, self.class_weight = start, keep, barred, class_weight
        self.progress, self.cv, self.n_jobs = progress, cv, n_jobs

    def fit(
        self,
        X: Matrix,
        y: ArrayLike | None = None,
        *,
        row_weight: ArrayLike | None = None,
        groups: Any = None,
    ) -> Self:
        """Choose the features.

        Parameters
        ----------
        X : matrix, Dataset, AnnData or ClassCounts
            Counts, rows by features.
        y : array-like, optional
            A label for each row. A Dataset and ClassCounts have their own.
        row_weight : array-like, optional
            The `sample_weight` of `fst.select`. To scikit-learn that name promises that weight 2
            equals a repeated row, which does not hold where a criterion leaves rows out whole.
        groups : array-like, optional
            The group of each row. ``k="auto"`` keeps a group's rows in one fold.

        Examples
        --------
        >>> fst.FeatureSelector(2).fit([[3, 1, 0], [0, 1, 2]], ["a", "b"]).get_support().tolist()
        [True, False, True]
        """
        plan = Plan.of(vars(self))
        size = self.k if isinstance(self.k, str) and self.k in ("auto", "all") else None
        plan.refuse_leak(folds=size == "auto")
        with sklearn_wording():
            if isinstance(X, ClassCounts):
                training = as_training_data(
                    X, y, sample_weight=row_weight, groups=groups, n_jobs=self.n_jobs
                )
            else:
                training = as_training_data(
                    as_fitting_data(X, y, row_weight, groups), n_jobs=self.n_jobs, several=True
                )
        if not training.counts.rows.any():
            raise ValueError("there is nothing to select on: the weights of all rows are zero")
        plan, results = plan.resolved(training), None
        free = plan.n_free
        if size == "auto" and training.multilabels:
            raise ValueError('k="auto" needs one label a row here; fst.train has it for several')
        if size == "auto":
            k, results = self._best_size(training, plan)
        else:
            k = max(free, 1) if size else whole_number(self.k, 'k, unless "auto" or "all",', 1)
        if (k := allowed_size(k, plan.subsets[2])) == free:
            plan = (replace(plan, search="rank", delta=None) if size == "all" else plan).of_all()
        found = choose(plan, training, training.weighted(self.class_weight), k, self.progress)
        found = for_readers(found, X.texts if isinstance(X, Dataset) else None, training)
        self._adopt(found, training.vocabulary, results)
        self._note_columns(X)
        return self

    def transform(self, X: Matrix) -> Matrix:
        """The chosen columns of X, in their order. Sparse input stays sparse, and keeps its type.

        Parameters
        ----------
        X : matrix, Dataset or AnnData
            Rows with the features of the training data.

        Examples
        --------
        >>> fst.FeatureSelector(2).fit([[3, 1, 0], [0, 1, 2]], ["a", "b"]).transform([[7, 8, 9]])
        array([[7, 9]])
        """
        checked = self._matching(X)
        with sklearn_wording():
            check_entries(checked)
        chosen = take_columns(checked, self.selection_.features)
        kinds = {*X.dtypes} if hasattr(X, "iloc") and X.ndim == 2 else {getattr(X, "dtype", None)}
        if len(kinds) == 1 and isinstance(kind := kinds.pop(), np.dtype) and kind.kind in "biuf":
            chosen = chosen.astype(kind, copy=False)
        is_old_style = isinstance(X, sparse.spmatrix) and not isinstance(chosen, sparse.spmatrix)
        return sparse.csr_matrix(chosen) if is_old_style else chosen

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _get_support_mask(self) -> Array:
        self._check_fitted()
        mask = np.zeros(self.n_features_in_, bool)
        mask[self.selection_.features] = True
        return mask

    def _best_size(self, training: TrainingData, plan: Plan) -> tuple[int, dict[str, Array]]:
        if training.rows is None:
            raise ValueError('k="auto" needs rows, which counts do not hold: give k a number')
        training, sizes, weights = with_copies(training), usual_sizes(plan), self.class_weight
        recipe = Recipe(classifier="multinomial", alpha=1.0, unit=as_whole(training.counts).unit)
        outcomes = cross_validate(
            folds_of(training, all_splits(training, self.cv, weights)),
            lambda part: Learner(part, weights, plan, sizes).at_each_size(recipe),
            training.counts.classes,
            self.n_jobs,
        )
        if not outcomes:
            raise ValueError("time_limit ended the searches before every fold had reached a size")
        results = [{"k": size} | outcome.summary() for size, outcome in outcomes.items()]
        columns = {key: np.array([result[key] for result in results]) for key in results[0]}
        return smallest_good(outcomes, "accuracy"), columns

    def _assemble(self, parts: Parts) -> None:
        self._adopt(parts.attributes["selection_"], parts.vocabulary, None)
        super()._assemble(parts)

    def _adopt(
        self, found: Selection, vocabulary: Vocabulary, results: dict[str, Array] | None
    ) -> None:
        self.selection_, self.k_, self.n_features_in_ = found, len(found.features), found.n_features
        self._vocabulary = vocabulary
        if results is not None:
            self.cv_results_ = results
        elif hasattr(self, "cv_results_"):
            del self.cv_results_
