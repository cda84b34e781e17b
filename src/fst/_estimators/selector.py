"""`FeatureSelector`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.feature_selection import SelectorMixin

from fst import _defaults
from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.labels import WHOLE, is_multilabel
from fst._data.vocabulary import Vocabulary
from fst._estimators.base import CountEstimator, columns_of
from fst._estimators.inputs import as_fitting_data, sklearn_wording
from fst._fitting.training_data import as_training_data
from fst._models.model import InputColumns
from fst._models.selection import Selection
from fst._search.constraints import Constraints
from fst._search.options import SearchOptions, checked_search_options, refuse_leak
from fst._search.running import run_search, with_words_and_plateau
from fst._search.search import Progress
from fst._store.estimator import SavedEstimator
from fst._util import public
from fst._util.checks import check_entries, whole_number
from fst._util.options import from_keywords, options_of, with_options
from fst._util.sparse import take_columns
from fst._util.types import Array, Matrix
from fst._workflow.choose import Chooser
from fst._workflow.folds import all_splits, best_size
from fst._workflow.options import ModelOptions, filled
from fst._workflow.prepare import as_for_training, prepare
from fst._workflow.terms import texts_in

if TYPE_CHECKING:
    from fst._keywords import SearchKeywords


@public
@with_options(SearchOptions)
class FeatureSelector(SelectorMixin, CountEstimator):
    """`fst.select` as a scikit-learn transformer, for pipelines and grid searches.

    It takes the place of ``SelectKBest(chi2)``. That ranks each feature alone, while this searches
    for the best set, which classifies new rows better at the same size.

    A criterion object is refused, since it holds rows that a cross-validation could not hold out.
    With ``k="auto"``, so is a Selection as `start` or `keep`, as it may have seen held-out rows.
    `class_weight` holds for the search alone; to weight the classifier too, use `fst.train`.

    Parameters
    ----------
    k : int, "auto" or "all", default "auto"
        How many features to keep; with a warning, all of them if there are fewer. "auto" takes the
        smallest of 10, 20, 50 ... 2,000 and all, whose cross-validated accuracy with the model of
        `fst.train` is within one standard error of the best. It selects anew inside each fold.
    progress : callable, optional
        Called with each step of the last search, the one on all rows.
    cv : int, splitter or iterable of (train, test) rows, default 5
        The folds for ``k="auto"``.
    **options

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

    selection_: Selection

    def __init__(
        self,
        k: int | Literal["auto", "all"] = "auto",
        *,
        progress: Progress | None = None,
        cv: Any = _defaults.FOLDS,
        **options: "Unpack[SearchKeywords]",
    ) -> None:
        self.k = k
        self.progress = progress
        self.cv = cv
        self.__dict__.update(vars(from_keywords(SearchOptions, options)))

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
        options = checked_search_options(options_of(SearchOptions, self))
        word = self.k if isinstance(self.k, str) else None
        refuse_leak(options, cross_validates=word == "auto")
        separator = options.label_separator
        with sklearn_wording():
            source = as_fitting_data(X, y, sample_weight=row_weight, groups=groups)
            data = as_training_data(source, self.n_jobs, multilabel=True, label_separator=separator)
        if separator is not None:
            data = data.with_labels_read(separator)
        if not data.counts.rows.any():
            raise ValueError("there is nothing to select on: the weights of all rows are zero")
        constraints = Constraints.of(options, data.vocabulary)

        cv_results = None
        if word == "auto":
            k, cv_results = self._best_size(source, options)
        elif word == "all":
            k = max(constraints.n_free, 1)
            options = replace(options, search="rank", delta=None)
        else:
            k = whole_number(self.k, 'k, unless "auto" or "all",', 1)
        constraints = constraints.for_size(k, options.search)
        searched, options = as_for_training(data, options)
        found = run_search(
            searched, k, options, constraints, plain_counts=data.counts, progress=self.progress
        )
        found = with_words_and_plateau(found, texts_in(source), data)
        self._hold(found, data.vocabulary, columns_of(X), cv_results)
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

    def __fst_save__(self) -> SavedEstimator:
        saved = super().__fst_save__()
        cv_results = getattr(self, "cv_results_", None)
        return saved._replace(
            columns=self._columns, selection=self.selection_, cv_results=cv_results
        )

    def __fst_load__(self, saved: SavedEstimator) -> None:
        assert saved.selection
        self._hold(saved.selection, saved.vocabulary, saved.columns, saved.cv_results)

    def _best_size(
        self, source: Dataset | ClassCounts, options: SearchOptions
    ) -> tuple[int, dict[str, Array]]:
        """The k that `fst.train` would choose in these folds, and the figures of each size."""
        if isinstance(source, ClassCounts):
            raise ValueError('k="auto" needs rows, which counts do not hold: give k a number')
        terms = source.vocabulary.terms
        settings = ModelOptions(terms=str(terms) if terms else None, min_df=1, **vars(options))
        if not is_multilabel(source.y):  # A selector takes any text for a label.
            settings = filled(settings, label_separator=WHOLE)
        prepared = prepare(source, settings, selects=True)
        splits = all_splits(prepared.data, self.cv, options.class_weight)
        results = Chooser(prepared, "auto", splits=splits).results_by_size()
        n_features = source.vocabulary.size
        summaries = [{"k": k or n_features} | result.summary() for k, result in results.items()]
        columns = {key: np.array([summary[key] for summary in summaries]) for key in summaries[0]}
        return best_size(results, "micro_f1") or n_features, columns

    def _hold(
        self,
        selection: Selection,
        vocabulary: Vocabulary,
        columns: InputColumns,
        cv_results: dict[str, Array] | None,
    ) -> None:
        self.selection_ = selection
        self.k_ = len(selection.features)
        self.n_features_in_ = selection.n_features
        self._vocabulary = vocabulary
        self._columns = columns
        self.__dict__.pop("cv_results_", None)
        if cv_results is not None:
            self.cv_results_ = cv_results
