"""What a fitted classifier does: labels, probabilities, reasons and reports."""

from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin

from fst._data.dataset import Dataset
from fst._data.inputs import is_dataset, rows_for
from fst._data.tokenising import is_list_of_strings
from fst._data.vocabulary import Vocabulary
from fst._estimators.base import CountEstimator
from fst._estimators.inputs import sklearn_wording
from fst._estimators.to_sklearn import as_pipeline
from fst._models.decision import MultiLabelDecision
from fst._models.model import InputColumns, Model
from fst._models.naive_bayes import Linear, NaiveBayes, WithPrior
from fst._models.report import Report
from fst._models.selection import Selection
from fst._results.explanation import Explanation, explanations
from fst._results.tally import report_on
from fst._store.estimator import SavedEstimator
from fst._util.checks import check_same_order
from fst._util.types import Array, Floats
from fstcore import linear


class BaseClassifier(ClassifierMixin, CountEstimator):
    """A scikit-learn classifier over a `Model`."""

    _model: Model
    classes_: Array

    def predict(self, X: Any) -> Array | Any:
        """The most probable class of each row. A tie goes to the first.

        A model that was trained with `precision` gives None where it is unsure, or with `ranks` the
        part of the lineage that is sure. One that was trained on several labels a row gives them in
        the form that they had. With `class_weight`, a class of a high weight may be given though
        another is more probable.

        Parameters
        ----------
        X : texts, matrix, Dataset or AnnData
            What the model was trained on. The features of a Dataset are matched by name. A model
            from `fst.train` takes a matrix as wide as its training data, or one of just its terms.

        Examples
        --------
        >>> model = fst.train(["cheap pills", "lunch at noon"], ["spam", "ham"])
        >>> model.predict(["cheap loans", "free lunch"]).tolist()
        ['spam', 'ham']
        """
        if self._takes_as_texts(X):
            return self._model.labels(X, self.n_jobs)
        index = X.index if hasattr(X, "iloc") else None
        with sklearn_wording():
            rows = self._matching(X)
            return self._model.labels(rows, self.n_jobs, index)

    def predict_proba(self, X: Any) -> Floats:
        """Rows x classes: the probability of each class, in the order of ``classes_``.

        Those of `fst.train` are calibrated. Plain Naive Bayes is too sure of itself. With several
        labels a row, each label has its own probability, and they do not add up to 1.

        Parameters
        ----------
        X : texts, matrix, Dataset or AnnData
            As for `predict`.

        Examples
        --------
        >>> fst.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"]).predict_proba([[1, 0]])
        array([[0.8, 0.2]])
        """
        return self._by_class(X, linear.PROBA)

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`, exact also where that rounds to 0.

        Parameters
        ----------
        X : texts, matrix, Dataset or AnnData
            As for `predict`.

        Examples
        --------
        >>> model = fst.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
        >>> model.predict_log_proba([[900, 0]]).round()
        array([[    0., -1248.]])
        """
        return self._by_class(X, linear.LOG_PROBA)

    def predict_joint_log_proba(self, X: Any) -> Floats:
        """Rows x classes: the scores of which `predict_proba` is the softmax.

        With several labels a row, they are each label's log odds.

        Parameters
        ----------
        X : texts, matrix, Dataset or AnnData
            As for `predict`.

        Examples
        --------
        >>> model = fst.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
        >>> model.predict_joint_log_proba([[1, 0]]).round(2)
        array([[-0.92, -2.3 ]])
        """
        return self._by_class(X, linear.SCORES)

    def decision_function(self, X: Any) -> Floats:
        """A score for each row and class that rises with its probability, as in scikit-learn.

        With two classes it is one value for each row: the log odds of the second class. With more
        it is `predict_log_proba`, and with several labels a row it is each label's log odds.

        Parameters
        ----------
        X : texts, matrix, Dataset or AnnData
            As for `predict`.

        Examples
        --------
        >>> model = fst.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
        >>> model.decision_function([[1, 0], [0, 2]]).round(2)
        array([-1.39,  2.77])
        """
        self._check_fitted()
        if isinstance(self._model.decision, MultiLabelDecision):
            return self._by_class(X, linear.SCORES)
        log_proba = self._by_class(X, linear.LOG_PROBA)
        return log_proba[:, 1] - log_proba[:, 0] if len(self.classes_) == 2 else log_proba

    def score(
        self, X: Any, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """The accuracy on labelled rows. `report` tells more.

        Parameters
        ----------
        X, y, sample_weight
            As for `report`.

        Examples
        --------
        >>> model = fst.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
        >>> model.score([[1, 0], [2, 1]], ["a", "b"])
        0.5
        """
        self._check_fitted()
        if is_dataset(X) or not self._model.decision.is_argmax:
            return self.report(X, y, sample_weight).accuracy
        check_same_order(X, lenient=self._IS_DROP_IN, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)

    def report(
        self, X: Any, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Report:
        """Accuracy, macro F1, each class's figures and the calibration, on labelled rows.

        Parameters
        ----------
        X : texts, matrix, Dataset or AnnData
            As for `predict`. To mean anything, these are rows that the model has not seen.
        y : array-like, optional
            The true label of each row. A Dataset has its own.
        sample_weight : array-like, optional
            A weight for each row.

        Returns
        -------
        Report

        Examples
        --------
        >>> model = fst.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
        >>> model.report([[1, 0], [2, 1]], ["a", "b"])
        <Report on 2 rows: accuracy 0.500, macro F1 0.333, largest class 0.500>
        """
        data = self._labelled(X, y, sample_weight)
        with sklearn_wording():
            return report_on(self._model, data, self.n_jobs)

    def explain(self, X: Any) -> list[Explanation]:
        """Say why each row gets its label, and not that of the runner-up.

        Parameters
        ----------
        X : texts, matrix, Dataset or AnnData
            As for `predict`.

        Returns
        -------
        list of dict
            For each row: its "label"; the "runner_up"; "log_odds", the logarithm of the ratio of
            their probabilities; "prior", the log odds of a row without terms; for a text, "words",
            a weight for each of its words in their order; and "terms", a weight for each of the
            model's terms in the row, those that speak most for the label first. Either kind of
            weights adds up to the log odds, with the prior. The label is the likeliest, whatever
            the threshold.

            With several labels a row, "label" is their list. "reasons" then has, for each of them
            or else for the likeliest, the "log_odds" that the row has it, and the other fields.

        Examples
        --------
        >>> plain = {"classifier": "multinomial", "terms": "words"}
        >>> model = fst.train(["cheap pills now", "lunch now"], ["spam", "ham"], **plain)
        >>> [why] = model.explain(["cheap cheap lunch"])
        >>> why["label"], why["runner_up"], round(why["log_odds"], 2)
        ('spam', 'ham', 0.23)
        >>> {term: round(weight, 2) for term, weight in why["terms"].items()}
        {'cheap': 1.08, 'lunch': -0.85}
        >>> list(model.explain(["Cheap lunch today?"])[0]["words"])
        ['Cheap', 'lunch', 'today?']
        """
        self._check_fitted()
        rows = rows_for(self._vocabulary, X) or self._matching(X)
        with sklearn_wording():
            return list(explanations(self._model, rows, self.n_jobs))

    def to_sklearn(self) -> Any:
        """A pipeline of scikit-learn's own classes that predicts the same, and needs no fst.

        It takes what the model was trained on: texts, a data frame, or a matrix as wide as the
        training data. It is for predicting: fitting it again would not give this model.

        Raises
        ------
        ValueError
            If the smoothing is 0, so that some weights are infinite, or if the model has a
            threshold or gives several labels.

        Examples
        --------
        >>> pipeline = fst.train(["cheap pills", "lunch at noon"], ["spam", "ham"]).to_sklearn()
        >>> pipeline.predict(["cheap loans"]).tolist()
        ['spam']
        """
        self._check_fitted()
        decision = self._model.decision
        if decision.has_threshold or isinstance(decision, MultiLabelDecision):
            raise ValueError(
                "scikit-learn's classifier gives exactly one label a row, and this model does not; "
                "use fst.export"
            )
        return as_pipeline(self._model)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on data that are not counts
        return tags

    @property
    def selection_(self) -> Selection:
        """The search that chose the features, if there was one."""
        self._check_fitted()
        if self._model.selection is None:
            raise AttributeError("this model has all its features, and so no selection_")
        return self._model.selection

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def __fst_save__(self) -> SavedEstimator:
        return super().__fst_save__()._replace(model=self._model)

    def __fst_load__(self, saved: SavedEstimator) -> None:
        assert saved.model
        self._hold(saved.model)

    @property
    def _vocabulary(self) -> Vocabulary:  # type: ignore[override]
        return self._model.vocabulary

    @property
    def _columns(self) -> InputColumns:  # type: ignore[override]
        return self._model.columns

    def _hold(self, model: Model) -> None:
        """Take a model in place of any other, and show the attributes that scikit-learn expects."""
        for name in ("alpha_", "sigma_", "class_count_"):
            self.__dict__.pop(name, None)
        self._model = model
        if model.vocabulary.terms:
            model.prepare_before_forks()
        self.classes_ = model.classes.copy()
        self.n_features_in_ = model.vocabulary.size
        if model.columns.are_shown and model.columns.width:
            self.n_features_in_ = model.columns.width
        bayes = model.naive_bayes
        if bayes:
            self.class_count_ = bayes.counts.rows.copy()
            setattr(self, "sigma_" if isinstance(bayes.rule, Linear) else "alpha_", bayes.smoothing)

    def _naive_bayes(self) -> NaiveBayes:
        self._check_fitted()
        if self._model.naive_bayes is None:
            raise AttributeError('a refined model keeps no counts; use classifier="multinomial"')
        return self._model.naive_bayes

    def _evidence(self) -> Floats:
        return self._model.evidence

    def _takes_as_texts(self, X: Any) -> bool:
        """Whether X is texts that the model can take as they are, without a matrix."""
        self._check_fitted()
        return is_list_of_strings(X) and self._model.vocabulary.terms is not None

    def _by_class(self, X: Any, output: int) -> Floats:
        if self._takes_as_texts(X):
            return self._model.by_class(X, output, self.n_jobs)
        with sklearn_wording():
            return self._model.by_class(self._matching(X), output, self.n_jobs)


def matched(classifier: BaseClassifier, X: Any) -> Dataset:
    """Rows in memory, with the features of a classifier."""
    return classifier._labelled(X, None, None)


class WithCounts(BaseClassifier):
    """The attributes of scikit-learn's Naive Bayes."""

    @property
    def class_log_prior_(self) -> Floats:
        """The logarithm of each class's prior."""
        rule = self._naive_bayes().rule
        if not isinstance(rule, WithPrior):
            raise AttributeError("the linear classifier has no priors")
        return rule.log_prior(self._naive_bayes().counts.rows)

    @property
    def feature_count_(self) -> Floats:
        """The counts, classes x features, computed on request. Read-only."""
        return self._naive_bayes().dense_counts

    @property
    def feature_log_prob_(self) -> Floats:
        """As scikit-learn's, classes x features, computed on request. Read-only."""
        return self._naive_bayes().dense_weights
