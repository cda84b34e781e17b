"""What a fitted classifier does: labels, probabilities, reasons and reports."""

from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin

from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.inputs import is_dataset, texts_of
from fst._data.lineages import key_of
from fst._data.tokenising import is_list_of_strings
from fst._estimators.fitted import CountEstimator
from fst._estimators.inputs import sklearn_wording
from fst._estimators.parts import Parts
from fst._estimators.to_sklearn import as_pipeline
from fst._fitting.training_data import as_training_data
from fst._models.bayes import Bayes
from fst._models.decision import Decision, MultiLabelDecision, restored_decision
from fst._models.linear import Model
from fst._models.report import Report
from fst._models.rules import Linear, WithPrior
from fst._results.explanation import explanations
from fst._results.tally import TestRows
from fst._util.types import Array, Codes, Floats
from fstcore import linear


class Predictor(ClassifierMixin, CountEstimator):
    """A scikit-learn classifier over a `Model`."""

    _made: Bayes | Model
    _decision: Decision | None = None
    _is_weighted = False
    """Whether it was trained with class weights, which later batches would lack."""
    classes_: Array

    def predict(self, X: Any) -> Any:
        """The most probable class of each row. A tie goes to the first.

        A model that was trained with `precision` gives None where it is unsure, or with `ranks` the
        part of the lineage that is sure. One that was trained on several labels a row gives them in
        the form that they had.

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
        if self._decision is None:
            codes = self._predict(X, linear.LABELS)[0]
            return self.classes_[codes]
        index = X.index if hasattr(X, "iloc") else None
        with sklearn_wording():
            return self._decision.predict(self._model, self._scorable(X), self.n_jobs, index)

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
        return self._predict(X, linear.PROBA)[1]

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
        return self._predict(X, linear.LOG_PROBA)[1]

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
        return self._predict(X, linear.SCORES)[1]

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
        if self._decision or is_dataset(X):
            return self.report(X, y, sample_weight).accuracy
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
            return TestRows(self._decided, data).report(self._model, data.X, self.n_jobs)

    def explain(self, X: Any) -> list[dict[str, Any]]:
        """Say why each row gets its label, and not that of the runner-up.

        Parameters
        ----------
        X : texts, matrix, Dataset or AnnData
            As for `predict`.

        Returns
        -------
        list of dict
            For each row: its "label"; the "runner_up"; "log_odds", the logarithm of the ratio of
            their probabilities; "prior", the log odds of a row without terms; and "terms", a weight
            for each term of the row, those that speak most for the label first. The prior and the
            weights add up to the log odds. For a text, "words" has the same sum, shared out among
            its words in their order. The label is the likeliest, whatever the threshold.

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
        X = (self._model.vocabulary.terms and texts_of(X)) or self._matching(X)
        with sklearn_wording():
            return list(explanations(self._model, self._decided, X, self.n_jobs))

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
        if self._decided.threshold is not None or isinstance(self._decision, MultiLabelDecision):
            raise ValueError(
                "scikit-learn's classifier gives exactly one label a row, and this model does not; "
                "use fst.export"
            )
        return as_pipeline(self._model, self._source, self._from_frame)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on data that are not counts
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if (made := state.pop("_made", None)) is not None:
            state["_bayes" if isinstance(made, Bayes) else "_refined"] = made.state()
        return state | ({"_decision": self._decision.state()} if self._decision else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if bayes := self.__dict__.pop("_bayes", None):
            self._made = Bayes.restored(bayes)
        if refined := self.__dict__.pop("_refined", None):
            self._made = Model.restored(self._vocabulary, self.classes_, refined)
        if decision := state.get("_decision"):
            self._decision = restored_decision(self.classes_, decision)

    @property
    def _model(self) -> Model:
        self._check_fitted()
        return self._made.model if isinstance(self._made, Bayes) else self._made

    @property
    def _decided(self) -> Decision:
        self._check_fitted()
        return self._decision or Decision(self.classes_)

    def _scorable(self, X: Any) -> Any:
        """Texts that the model can cut as they are, and anything else with its features."""
        return X if self._vocabulary.terms and is_list_of_strings(X) else self._matching(X)

    def _label_sets(self, X: Any) -> list[set[str]]:
        """Each row's labels, in one form for any model."""
        decision, model = self._decided, self._model
        blocks = model.blocks(self._scorable(X))
        rows = (decision.labels(decision.verdict(model, own, self.n_jobs)) for _, own in blocks)
        lists = (x if isinstance(x, list) else [x] for own in rows for x in own)
        return [{key_of(label, self._vocabulary.ranks) for label in own} for own in lists]

    def _evidence(self) -> Floats:
        return self._model.evidence

    def _fitted(self) -> Bayes:
        """What only Naive Bayes has."""
        self._check_fitted()
        if not isinstance(self._made, Bayes):
            raise AttributeError('a refined model keeps no counts; use classifier="multinomial"')
        return self._made

    def _adopt(self, made: Bayes | Model, *, is_more: bool = False) -> None:
        """Take a model in place of any other. `is_more` if it only has further rows."""
        known = made.counts if isinstance(made, Bayes) else made
        vocabulary = known.vocabulary
        stale = ["alpha_", "sigma_", "class_count_"]
        if not (is_more and vocabulary.size == self.n_features_in_):
            stale += ["selection_", "changes_", "_source", "_is_weighted"]
        if self._decision and is_more:
            self._decision = self._decision.for_classes(known.classes)
        for name in stale:
            self.__dict__.pop(name, None)
        self._made, self._vocabulary = made, vocabulary
        self.classes_, self.n_features_in_ = known.classes.copy(), vocabulary.size
        if isinstance(made, Bayes):
            self.class_count_ = made.counts.rows.copy()
            setattr(self, "sigma_" if isinstance(made.rule, Linear) else "alpha_", made.smoothing)

    def _assemble(self, parts: Parts) -> None:
        assert parts.made
        self._adopt(parts.made)
        super()._assemble(parts)

    def _batch(self, X: Any, y: Any, sample_weight: ArrayLike | None) -> Dataset | ClassCounts:
        """Further rows to learn from, with our features."""
        if self._made.temperature or self._is_weighted:
            raise ValueError(
                "a model that is calibrated or has class weights cannot learn more rows; "
                "train it again, or without class weights and with calibrate=False"
            )
        if not isinstance(X, ClassCounts):
            return self._labelled(X, y, sample_weight)
        return as_training_data(X, y, sample_weight=sample_weight).counts

    def _predict(self, X: Any, output: int) -> tuple[Codes, Floats]:
        if isinstance(self._decision, MultiLabelDecision):
            best, scores = self._scores(X, linear.SCORES)
            return best, self._decision.output(scores, output)
        return self._scores(X, output)

    def _scores(self, X: Any, output: int) -> tuple[Codes, Floats]:
        if answer := self._model.answer(X, output, self.n_jobs):
            return answer[:2]
        with sklearn_wording():
            X = self._matching(X)
            return self._model.predict(X, output, self.n_jobs)


class WithCounts(Predictor):
    """The attributes of scikit-learn's Naive Bayes."""

    @property
    def class_log_prior_(self) -> Floats:
        """The logarithm of each class's prior."""
        rule = self._fitted().rule
        if not isinstance(rule, WithPrior):
            raise AttributeError("the linear classifier has no priors")
        return rule.log_prior(self._fitted().counts.rows)

    @property
    def feature_count_(self) -> Floats:
        """The counts, classes x features, computed on request. Read-only."""
        return self._fitted().dense_counts

    @property
    def feature_log_prob_(self) -> Floats:
        """As scikit-learn's, classes x features, computed on request. Read-only."""
        return self._fitted().dense_weights
