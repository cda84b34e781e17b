"""`Classifier`, the estimator that `train` gives. The work is in `fst._workflow.train`."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from fst._data.annotated import is_annotated
from fst._data.counts import ClassCounts
from fst._data.inputs import is_dataset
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
from fst._workflow.options import ModelOptions
from fst._workflow.retraining import earlier_model
from fst._workflow.train import train_model

if TYPE_CHECKING:
    from fst._keywords import ModelKeywords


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
        The probability that a label needs in order to be given. With several labels a row, or a
        `precision` for some classes, each of ``classes_`` has one.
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
        earlier = None if previous is None else earlier_model(previous)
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
                self.k,
                options_of(ModelOptions, self),
                validation=_like_training(validation, X, y),
                earlier=earlier,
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
        """The probability that a label needs, or None. It may be an array, by class."""
        self._check_fitted()
        decision = self._model.decision
        if isinstance(decision, MultiLabelDecision) or decision.class_thresholds:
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


def as_trained(classifier: Classifier) -> Classifier:
    """The classifier, whose attributes now describe only the features that it has kept."""
    model = classifier._model
    classifier._hold(replace(model, columns=model.columns._replace(are_shown=False, names=None)))
    return classifier


def _like_training(validation: Any, X: Any, y: Any) -> Any:
    """An AnnData gets the training labels' column, and a frame its numbered columns in order."""
    if is_annotated(validation) and isinstance(y, str):
        return validation, y
    if isinstance(validation, tuple | list) and len(validation) == 2:
        return in_order(validation[0], columns_of(X).numbers), validation[1]
    return validation
