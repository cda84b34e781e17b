"""`Classifier`, and `train`, which makes one and fits it. The work is in `fst._workflow.train`."""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from fst._data.annotated import is_annotated
from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.inputs import is_dataset
from fst._data.lineages import key_of
from fst._estimators.base import columns_of, in_order
from fst._estimators.base_classifier import BaseClassifier, WithCounts
from fst._estimators.inputs import as_fitting_data, sklearn_wording
from fst._models.decision import MultiLabelDecision
from fst._models.naive_bayes import Linear, read_only
from fst._models.report import Report
from fst._search.search import Progress
from fst._util import public
from fst._util.options import from_keywords, options_of, with_options
from fst._util.types import Floats
from fst._workflow.options import ModelOptions, check_size, checked_model_options
from fst._workflow.prepare import texts_in
from fst._workflow.retraining import changed_features, earlier_model, inherited
from fst._workflow.train import train_model

if TYPE_CHECKING:
    from fst._keywords import ModelKeywords


@public
@with_options(ModelOptions)
def train(
    X: Any,
    y: Any = None,
    k: int | Literal["auto"] | None = None,
    *,
    groups: ArrayLike | str | None = None,
    validation: Any = None,
    previous: BaseClassifier | None = None,
    progress: Progress | None = None,
    notify: Callable[[str], object] | None = None,
    sample_weight: ArrayLike | None = None,
    feature_names: Iterable[Any] | None = None,
    **options: "Unpack[ModelKeywords]",
) -> "Classifier":
    """Make the most accurate model that fst can, from all features or from the best `k`.

    This is what ``fst train`` saves. It needs no option: whatever you leave open is chosen on
    held-out training rows. The model predicts from what it was trained on: texts, a Dataset, or a
    matrix as wide as X. It can be saved with `fst.save`.

    Parameters
    ----------
    X : texts, matrix, Dataset, AnnData or ClassCounts
        A list of strings, or counts as rows by features.
    y : array-like, optional
        A label for each row. For several, a list of labels for each row, or a matrix of 0 and 1
        with a column for each label. A Dataset and ClassCounts have their own.
    k : int or "auto", optional
        How many features to choose. "auto" gives the smallest model that is about as good as any.
        By default all stay.
    groups : array-like, optional
        The group of each row, such as a patient. Its rows are held out together.
    validation : Dataset, AnnData or (X, y), optional
        Rows of your own to hold out, such as the latest week's. They take the place of the folds:
        they choose the settings, calibrate, and give ``validation_``. They are not trained on.
    previous : classifier, optional
        An earlier model. Its settings hold where you give none, `k` too, and its features stay
        unless others are clearly better. So few labels change, and ``changes_`` says what did.
    progress : callable, optional
        Called with each step of the last search, the one on all rows.
    notify : callable, optional
        Called with a few words on the state of the work, such as "step 3 of 5, tuning".
    sample_weight, feature_names
        As for `fst.select`.
    **options

    Returns
    -------
    Classifier
        Its ``settings_`` say what was chosen, and its ``validation_`` what accuracy to expect.

    Examples
    --------
    >>> texts = ["cheap pills now", "cheap loans now", "lunch at noon", "lunch moved to one"]
    >>> labels = ["spam", "spam", "ham", "ham"]
    >>> fst.train(texts, labels).predict(["free lunch"]).tolist()
    ['ham']
    >>> fst.train(texts, labels, k=2, terms="words").feature_names_in_.tolist()
    ['cheap', 'lunch']
    """
    if k is None and isinstance(y, int):
        k, y = y, None  # Data that has its own labels may be followed by k at once.
    classifier = Classifier(k, **options).fit(
        X,
        y,
        sample_weight,
        groups=groups,
        validation=validation,
        previous=previous,
        feature_names=feature_names,
        progress=progress,
        notify=notify,
    )
    model = classifier._model
    classifier._hold(replace(model, columns=model.columns._replace(are_shown=False, names=None)))
    return classifier


@public
@with_options(ModelOptions)
class Classifier(WithCounts):
    """The most accurate linear model that fst can make, as a scikit-learn estimator.

    It goes from texts, a matrix, a Dataset or counts to a model. Whatever you leave as None is
    chosen on held-out training rows. `fst.train` makes one and fits it.

    Parameters
    ----------
    k : int or "auto", optional
        How many features to choose; with a warning, all if there are fewer. "auto" gives the
        smallest model that is about as good as any. By default all stay, and there is no search.
    **options

    Attributes
    ----------
    settings_ : dict
        The options, given or chosen, that make this model again.
    validation_ : Report or None
        How these settings did on held-out training rows: the accuracy to expect. Its `notes` say so
        if that is no better than guessing. None if no row was held out.
    threshold_ : float, array or None
        The probability that a label needs in order to be given. With several labels a row, each of
        ``classes_`` has one.
    selection_ : Selection
        Only with `k`: the search that chose the features.
    changes_ : dict
        Only with `previous`: the features that "came" and "went", and the share of the training
        rows whose label "changed", or None if the earlier model cannot label them.
    classes_, n_features_in_, feature_names_in_
        The sorted labels, and the number and names of the features that it kept. After `fit` on a
        matrix or a frame, they and ``coef_`` cover all its columns instead, as scikit-learn's tools
        expect, and a column that was dropped has the weight 0.
    coef_, intercept_ : arrays
        The weights, classes x features, and the intercepts, before any calibration.
    alpha_, sigma_, class_count_, class_log_prior_, feature_count_, feature_log_prob_
        Only for plain Naive Bayes, as for `MultinomialNB` and `LinearNB`.

    Examples
    --------
    >>> texts = ["cheap pills now", "cheap loans now", "lunch at noon", "lunch moved to one"]
    >>> model = fst.Classifier().fit(texts, ["spam", "spam", "ham", "ham"])
    >>> model.predict(["cheaper pills"]).tolist(), model.settings_["terms"]
    (['spam'], 'chars:1-5+words:1-2')
    """

    def __init__(
        self, k: int | Literal["auto"] | None = None, **options: "Unpack[ModelKeywords]"
    ) -> None:
        self.k = k
        self.__dict__.update(vars(from_keywords(ModelOptions, options)))

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | str | None = None,
        validation: Any = None,
        previous: BaseClassifier | None = None,
        feature_names: Iterable[Any] | None = None,
        progress: Progress | None = None,
        notify: Callable[[str], object] | None = None,
    ) -> Self:
        """Choose the open settings, and learn from all the rows.

        Parameters
        ----------
        X : texts, matrix, Dataset, AnnData or ClassCounts
            A list of strings, or counts as rows by features.
        y : array-like, optional
            A label for each row. For several, a list of labels for each row, or a matrix of 0 and
            1 with a column for each label: `predict` answers in the same form. A Dataset and
            ClassCounts have their own.
        sample_weight, groups, validation, previous, feature_names, progress, notify
            As for `fst.train`.

        Examples
        --------
        >>> fst.Classifier().fit([[3, 0], [0, 3]], ["a", "b"]).predict([[1, 0]]).tolist()
        ['a']
        """
        k: Any = self.k
        options = options_of(ModelOptions, self)
        to_stay_close_to = None
        if previous is not None:
            earlier = earlier_model(previous)
            previous = copy(previous)  # It may be this very estimator, which is about to change.
            labels = X.y if y is None and isinstance(X, Dataset) else y
            k, options, to_stay_close_to = inherited(earlier, k, options, labels)
        options = checked_model_options(options)
        check_size(k, options)

        with sklearn_wording():
            source = as_fitting_data(
                X,
                y,
                sample_weight=sample_weight,
                groups=groups,
                feature_names=feature_names,
                takes_texts=True,
            )
            model = train_model(
                source,
                k,
                options,
                validation=_like_training(validation, X, y),
                previous=to_stay_close_to,
                progress=progress,
                notify=notify,
            )
        if not model.vocabulary.terms:
            columns = columns_of(X)._replace(kept=model.columns.kept, width=model.columns.width)
            if not (is_dataset(X) or isinstance(X, ClassCounts)):
                names = None if columns.kept is None else source.vocabulary.names
                columns = columns._replace(are_shown=True, names=names)
            model = replace(model, columns=columns)
        self._hold(model)

        if previous is not None:
            changed = _share_changed(previous, self, texts_in(source) or X)
            self._hold(
                replace(model, changes=changed_features(earlier, model) | {"changed": changed})
            )
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    @property
    def settings_(self) -> dict[str, Any]:
        """The options, given or chosen, that make this model again."""
        self._check_fitted()
        return self._model.settings

    @property
    def validation_(self) -> Report | None:
        """How these settings did on held-out training rows. None if no row was held out."""
        self._check_fitted()
        return self._model.validation

    @property
    def changes_(self) -> dict[str, Any]:
        """What has changed since the `previous` model."""
        self._check_fitted()
        if self._model.changes is None:
            raise AttributeError("this model was trained without previous, and so has no changes_")
        return self._model.changes

    @property
    def threshold_(self) -> float | Floats | None:
        """The probability that a label needs, or None. With several labels, one for each."""
        self._check_fitted()
        decision = self._model.decision
        if isinstance(decision, MultiLabelDecision):
            return decision.thresholds.copy()
        return decision.threshold

    @property
    def coef_(self) -> Floats:
        """The weights, classes x features, computed on request. Read-only."""
        self._check_fitted()
        bayes = self._model.naive_bayes
        is_linear = bayes and isinstance(bayes.rule, Linear)
        weights = bayes.dense_weights if bayes and is_linear else self._model.weights.dense()
        columns = self._model.columns
        if not columns.are_shown:
            return read_only(weights)
        # scikit-learn's selectors, such as RFE, take each column's size for its importance.
        if not bayes and self._model.settings["blend"]:
            weights = weights - weights.mean(axis=0)  # What all classes share changes no answer.
        if columns.kept is None:
            return read_only(weights)
        widened = np.zeros((len(weights), self.n_features_in_))
        widened[:, columns.kept] = weights
        return read_only(widened)

    @property
    def intercept_(self) -> Floats:
        """The score of each class for a row without terms. Read-only."""
        self._check_fitted()
        return read_only(self._model.weights.intercepts.real.copy())


def _like_training(validation: Any, X: Any, y: Any) -> Any:
    """An AnnData gets the training labels' column, and a frame its numbered columns in order."""
    if is_annotated(validation) and isinstance(y, str):
        return validation, y
    if isinstance(validation, tuple | list) and len(validation) == 2:
        return in_order(validation[0], columns_of(X).numbers), validation[1]
    return validation


def _share_changed(earlier: BaseClassifier, later: BaseClassifier, X: Any) -> float | None:
    """The share of the rows that two classifiers label differently, if both can label them."""
    if isinstance(X, ClassCounts):
        return None
    try:
        before = _label_sets(earlier, X)
    except ValueError:  # The rows lack most of its features.
        return None
    return float(np.mean([a != b for a, b in zip(before, _label_sets(later, X), strict=True)]))


def _label_sets(classifier: BaseClassifier, X: Any) -> list[set[str]]:
    """Each row's labels, in a form that is the same for any model."""
    model = classifier._model
    rows = X if classifier._takes_as_texts(X) else classifier._matching(X)
    sets = []
    for _, block in model.blocks(rows):
        for answer in model.decision.labels(model.predict(block, classifier.n_jobs)):
            labels = answer if isinstance(answer, list) else [answer]
            sets.append({key_of(label, model.vocabulary.ranks) for label in labels})
    return sets
