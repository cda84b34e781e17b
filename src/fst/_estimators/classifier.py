"""`Classifier`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metaestimators import available_if

from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.inputs import are_texts, is_dataset
from fst._estimators.inputs import as_fitting_data, as_target, sklearn_wording
from fst._estimators.naive_bayes import with_classes
from fst._estimators.predictor import WithCounts
from fst._estimators.retraining import Earlier
from fst._fitting.training_data import as_training_data, for_part
from fst._models.bayes import Bayes, read_only
from fst._models.decision import MultiLabelDecision
from fst._models.report import Report
from fst._search.plan import Features, Plan
from fst._search.search import Progress
from fst._util import public
from fst._util.messages import option
from fst._util.types import Floats
from fst._workflow.preparing import Corpus
from fst._workflow.recipe import Recipe
from fst._workflow.select import for_readers
from fst._workflow.trainer import Trained, Trainer

_BESIDE = "class_weight", "label_separator"  # settings of neither a recipe nor a plan


@public
class Classifier(WithCounts):
    """The most accurate linear model that fst can make, as a scikit-learn estimator.

    It goes from texts, a matrix, a Dataset or counts to a model. Whatever you leave as None is
    chosen on held-out training rows. `fst.train` makes one and fits it.

    Parameters
    ----------
    k : int or "auto", optional
        How many features to choose; with a warning, all if there are fewer. "auto" gives the
        smallest model that is about as good as any. By default all stay, and there is no search.
    terms : str, optional
        How texts are cut, as for `fst.Vectorizer`. The usual choice is "chars+words:1-2", and for
        sequences the k-mers of both strands.
    min_df : int, optional
        Use only features that occur in at least this many rows.
    classifier : {"refined", "multinomial", "complement", "bernoulli", "linear"}, optional
        "refined" is Naive Bayes with a correction that is fitted to the rows. It is the choice
        wherever it can pay. The others are plain Naive Bayes: if you name one, counts are not
        damped and no feature is dropped, unless you say so.
    damping : {"log", "presence", "none"}, optional
        What becomes of a count x: log2(1 + x), 1, or x.
    unit : float, optional
        The value that counts as one occurrence. Values are divided by it.
    alpha : float or "auto", optional
        The smoothing of all but "linear". A search chooses its terms for this smoothing.
    sigma : float or "auto", optional
        The smoothing of "linear".
    penalty : float, optional
        How strongly the correction of "refined" is held down.
    blend : float, optional
        The weight of Naive Bayes beside that correction.
    class_weight : "balanced" or mapping of label to float, optional
        For the search and the classifier. A mapping multiplies the weight of each class's rows.
        "balanced" gives all classes the same say: rare ones are found more often, at some cost in
        accuracy.
    calibrate : bool, optional
        Make the probabilities mean what they say. The labels do not change. By default this is done
        wherever rows can be held out.
    precision : float, optional
        The share of the labels that must be right, such as 0.95. `predict` then gives None for the
        rows that are too unsure. If held-out rows support no such threshold, fitting fails.
    ranks : str, optional
        The labels are lineages, whose ranks are joined by this, such as ";". Each rank then has its
        own confidence, and a threshold cuts a label back to the last rank that passes.
    label_separator : str, optional
        Each text in y is any number of labels, joined by this. "none" says that it is one label,
        even if it looks like several.
    criterion, criterion_params, search, delta, start, keep, barred, time_limit, sample
        As for `fst.select`. They need `k`. With `start`, `keep` or `barred`, texts are cut into
        words unless you give `terms`.
    stable : bool, optional
        As for `fst.select`. By default it is on for a table of 20 to 1,000 rows that has more
        features than rows, unless you name a search, a criterion or plain Naive Bayes.
    n_jobs : int, optional
        The most threads to use. The default is every CPU. The result does not depend on it.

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
        The sorted labels, and the number and names of the features that it kept.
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

    settings_: dict[str, Any]
    validation_: Report | None

    def __init__(
        self,
        k: int | str | None = None,
        *,
        terms: str | None = None,
        min_df: int | None = None,
        classifier: str | None = None,
        damping: str | None = None,
        unit: float | None = None,
        alpha: float | str | None = None,
        sigma: float | str | None = None,
        penalty: float | None = None,
        blend: float | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        calibrate: bool | None = None,
        precision: float | None = None,
        ranks: str | None = None,
        label_separator: str | None = None,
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
        n_jobs: int | None = None,
    ) -> None:
        self.k, self.terms, self.min_df, self.classifier = k, terms, min_df, classifier
        self.damping, self.unit, self.alpha, self.sigma = damping, unit, alpha, sigma
        self.penalty, self.blend = penalty, blend
        self.class_weight, self.calibrate = class_weight, calibrate
        self.precision, self.ranks, self.label_separator = precision, ranks, label_separator
        self.criterion, self.criterion_params = criterion, criterion_params
        self.search, self.delta, self.time_limit, self.sample = search, delta, time_limit, sample
        self.stable = stable
        self.start, self.keep, self.barred, self.n_jobs = start, keep, barred, n_jobs

    def fit(
        self,
        X: Any,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        groups: Any = None,
        previous: Any = None,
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
        sample_weight, feature_names
            As for `fst.select`.
        groups : array-like, optional
            The group of each row, such as a patient. Its rows are held out together.
        previous : classifier, optional
            An earlier model. Its settings hold where you give none, `k` too, and its features stay
            unless others are clearly better. So few labels change, and ``changes_`` says what did.
        progress : callable, optional
            Called with each step of the last search, the one on all rows.
        notify : callable, optional
            Called with a few words on each stage of the work, as it begins.

        Examples
        --------
        >>> fst.Classifier().fit([[3, 0], [0, 3]], ["a", "b"]).predict([[1, 0]]).tolist()
        ['a']
        """
        earlier = None if previous is None else Earlier(previous)
        labels = X.y if y is None and isinstance(X, Dataset) else y
        options = earlier.options(vars(self), labels) if earlier else vars(self)
        plan, beside = Plan.of(options), {name: options[name] for name in _BESIDE}
        given, data = Recipe.of(options, plan), X
        known = {"sample_weight": sample_weight, "groups": groups, "feature_names": feature_names}
        is_matrix = not (isinstance(X, ClassCounts) or are_texts(X) or is_dataset(X))
        with sklearn_wording():
            if is_matrix and not isinstance(y, str):
                weights = known.pop("sample_weight"), known.pop("groups")
                data, y = as_fitting_data(X, y, *weights), None
            known["label_separator"] = beside["label_separator"]
            own = (
                replace(plan, previous=earlier.previous(vars(self)))
                if earlier and given.k
                else plan
            )
            corpus = Corpus(data, y, given, own, self.n_jobs, **known)
            by_class = beside["class_weight"]
            if earlier and self.class_weight is None:  # its mapping may name classes that are gone
                by_class = for_part(by_class, corpus.prepared(corpus.likeliest).training.counts)
            cuts: dict[str, Any] = {"terms": corpus.terms, "min_df": corpus.min_dfs}
            trainer = Trainer(corpus.prepared, cuts, corpus.recipe, by_class, (), notify)
        if (trained := trainer.train(given.k, progress)) is None:
            raise ValueError(f"{option('time_limit')} ended the search before it had any subset")
        self._take(trained, corpus)
        self._note_columns(None if self._vocabulary.terms else X)
        self._is_weighted = beside["class_weight"] is not None
        if trained.recipe.k:
            self.settings_ |= plan.given() | corpus.lists
        self.settings_ |= {name: value for name, value in beside.items() if value is not None}
        if earlier:
            self.changes_ = earlier.changes(self, corpus.texts or X)
        return self

    def _take(self, trained: Trained, corpus: Corpus) -> None:
        (made, columns, decision), recipe = trained.fit, trained.recipe
        training, plan, _, kept = corpus.prepared(recipe)
        as_target((training.multilabels or training.counts).classes)
        self._adopt(made)
        self._decision, width = decision, training.counts.n_features
        if kept is not None:
            columns, width = np.asarray(kept)[... if columns is None else columns], kept.n_features
        if columns is not None and len(columns) < width:
            self._source = columns, width
        self.settings_, self.validation_ = recipe.options(), trained.validation
        if trained.selection:
            self.selection_ = for_readers(trained.selection, corpus.texts, training)
            self.settings_ |= {"stable": True} if plan.stable else {}

    @available_if(lambda self: self.__sklearn_is_fitted__() and bool(self._fitted()))
    def partial_fit(
        self,
        X: Any,
        y: ArrayLike | None = None,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Add a batch of rows to a fitted model of plain Naive Bayes that is not calibrated.

        Parameters
        ----------
        X, y, classes, sample_weight
            As for `MultinomialNB.partial_fit`.

        Examples
        --------
        >>> model = fst.train([[3, 0], [0, 3]], ["a", "b"], classifier="multinomial", alpha=1)
        >>> model.partial_fit([[9, 9]], ["c"]).predict([[4, 4]]).tolist()
        ['c']
        """
        batch, bayes = self._batch(X, y, sample_weight), self._fitted()
        with sklearn_wording():
            more = as_training_data(batch, n_jobs=self.n_jobs)
        more = bayes.scaling.applied(more) if bayes.scaling else more
        counts = bayes.counts + with_classes(more.counts, classes)
        if ranks := self._vocabulary.ranks:
            counts = as_training_data(counts).with_labels_read(None, ranks).counts
        self._adopt(replace(bayes, counts=counts), is_more=True)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    @property
    def threshold_(self) -> Any:
        """The probability that a label needs, or None. With several labels, one for each."""
        own = self._decided
        return own.thresholds.copy() if isinstance(own, MultiLabelDecision) else own.threshold

    @property
    def coef_(self) -> Floats:
        """The weights, classes x features, computed on request. Read-only."""
        model = self._model
        is_linear = isinstance(self._made, Bayes) and hasattr(self, "sigma_")
        return self._fitted().dense_weights if is_linear else read_only(model.weights.dense())

    @property
    def intercept_(self) -> Floats:
        """The score of each class for a row without terms. Read-only."""
        return read_only(self._model.weights.intercepts.real.copy())
