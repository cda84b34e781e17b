"""A model as a pipeline of scikit-learn's own classes, and functions of Python's and NumPy's."""

import math
import unicodedata
from functools import partial
from operator import add, itemgetter, methodcaller, mul
from typing import Any

import numpy as np
from scipy import sparse, special
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import Binarizer, FunctionTransformer, Normalizer
from sklearn.utils import check_array

from fst._data.terms import INVISIBLE, Kind, Terms, reverse_complement
from fst._models.model import Model
from fst._models.scaling import LEAST_TRUST, PADDING, Calibration, Scaling
from fst._util.types import Floats

_AS_DNA = str.maketrans("acgtuU", "ACGTTT")
_HUGE = 2.0**340
"""A number above any count."""
_NUMBERS = partial(check_array, accept_sparse="csr", dtype=np.float64)


def as_pipeline(model: Model) -> Any:
    columns = model.columns
    kept = columns.kept
    width = columns.width
    model.require_finite("scikit-learn's classifier")
    vocabulary = model.vocabulary
    if vocabulary.layout.features:
        raise ValueError("scikit-learn has no step for these categories and ranges; use fst.export")
    steps = []
    names = vocabulary.spell(np.arange(vocabulary.size))
    if vocabulary.terms:
        steps = _counting(vocabulary.terms, names)
    elif columns.are_named:
        steps = _functions(itemgetter(names), check_array)
    elif kept is not None and width is not None:
        selector = SelectKBest(k=len(names))
        selector.scores_ = np.bincount(kept, minlength=width)
        selector.pvalues_ = None
        selector.n_features_in_ = width
        steps = [selector]
    calibration = model.calibration or Calibration()
    scoring, weights, intercepts = _scoring(model, calibration)
    if not (calibration.adjusts or model.blank):
        return make_pipeline(*steps, *scoring, _adder(model, weights, intercepts))

    # Class weights and the blank answer may give a label that is not the likeliest. So one half of
    # the columns gives the probabilities, and the other half the labels.
    scoring += _functions(methodcaller("dot", weights.T), partial(add, intercepts))
    n_classes = len(model.classes)
    identity = np.eye(n_classes)
    best, blank_probabilities = model.blank or (0, None)
    halves = make_union(
        _log_probabilities(model, scoring, calibration, blank_probabilities),
        _log_probabilities(model, scoring, Calibration(), model.blank and identity[best]),
    )
    zeros = np.zeros(n_classes)
    classifier = _adder(model, np.hstack([identity, 0 * identity]), zeros)
    classifier.predict = _adder(model, np.hstack([0 * identity, identity]), zeros).predict
    return make_pipeline(*steps, *_functions(_NUMBERS), halves, classifier)


def _scoring(model: Model, calibration: Calibration) -> tuple[list[Any], Floats, Floats]:
    """Steps, and the weights and intercepts that turn their result into the calibrated scores."""
    weights = calibration.scale * model.weights.dense()
    intercepts = calibration.scale * model.weights.intercepts
    if not (model.calibration or model.scaling.by_length):
        return _damping(model.scaling), weights, intercepts
    is_possible = np.isfinite(intercepts)
    finite_intercepts = np.where(is_possible, intercepts, 0)
    divisor_weights = np.zeros(len(intercepts))
    weights = np.column_stack([weights, finite_intercepts, divisor_weights]) * _HUGE
    return _divided(model, calibration), weights, np.where(is_possible, 0, intercepts)


def _log_probabilities(
    model: Model, scoring: list[Any], calibration: Calibration, if_blank: Floats | None
) -> Any:
    """A pipeline from counts to each class's log probability, up to a constant in each row."""
    n_classes = len(model.classes)
    floor = calibration.floor(n_classes)
    probabilities = scoring + _functions(
        partial(add, 0 if calibration.offsets is None else calibration.offsets),
        partial(special.softmax, axis=1),
        partial(mul, calibration.ceiling - floor),
        partial(add, max(floor, 1 / _HUGE)),
    )
    if if_blank is not None:
        # A huge value in one more column drowns the probabilities of a row without terms.
        is_blank = _functions(
            methodcaller("dot", model.informative[:, None]), np.logical_not, partial(mul, _HUGE)
        )
        both = make_union(make_pipeline(*probabilities), make_pipeline(*is_blank))
        mixture = np.vstack([np.eye(n_classes), if_blank])
        probabilities = [both, Normalizer("max"), *_functions(methodcaller("dot", mixture))]
    return make_pipeline(*probabilities, *_functions(np.log))


def _adder(model: Model, weights: Floats, intercepts: Floats) -> Any:
    """A classifier with these weights. `MultinomialNB` serves, as it adds up any that it has."""
    classifier = MultinomialNB()
    classifier.classes_ = model.classes.copy()
    classifier.n_features_in_ = weights.shape[1]
    classifier.feature_log_prob_ = weights
    classifier.class_log_prior_ = intercepts
    return classifier


def _functions(*functions: Any) -> list[Any]:
    return [FunctionTransformer(function) for function in functions]


def _counting(terms: Terms, names: list[str]) -> list[Any]:
    """The steps from texts to the counts of these terms."""
    # A frame of one column would be gone through by its headings.
    steps = _functions(partial(np.asarray, dtype=object), np.ravel)
    if terms.normalizes:
        strip_invisible = partial(INVISIBLE.sub, "")
        normalize = partial(unicodedata.normalize, "NFKC")
        steps += _functions(partial(map, strip_invisible), partial(map, normalize), list)
    if terms.replacements:
        edits = [methodcaller("replace", *pair) for pair in terms.replacements.items()]
        steps += _functions(*(partial(map, edit) for edit in (str.lower, *edits)), list)
    vectorizers = []
    columns: list[int] = []
    for kind in terms.kinds:
        prefix = terms.prefix(kind)
        column_of = {names[i].removeprefix(prefix): i for i in terms.columns(kind, names)}
        if kind.name == "dna-canonical":
            column_of |= {reverse_complement(kmer): i for kmer, i in column_of.items()}
        if column_of:
            vectorizers.append(_vectorizer(terms, kind, list(column_of)))
            columns += column_of.values()
    steps.append(make_union(*vectorizers) if len(vectorizers) > 1 else vectorizers[0])
    if columns != list(range(len(names))):
        entries = np.ones(len(columns)), (np.arange(len(columns)), columns)
        merge = sparse.csr_array(entries, (len(columns), len(names)))
        steps += _functions(methodcaller("dot", merge))
    return steps


def _vectorizer(terms: Terms, kind: Kind, names: list[str]) -> Any:
    settings: dict[str, Any] = {"analyzer": "char_wb"}
    if kind.is_dna:
        settings = {"analyzer": "char", "preprocessor": methodcaller("translate", _AS_DNA)}
    elif kind.name == "words":
        settings = {"token_pattern": terms.word_pattern()}
    settings["vocabulary"] = names
    settings["ngram_range"] = kind.shortest, kind.longest
    settings["lowercase"] = not kind.is_dna
    return CountVectorizer(**settings).fit([""])


def _damping(scaling: Scaling) -> list[Any]:
    if scaling.damping == "presence":
        return [Binarizer(threshold=scaling.threshold or 0.0)]
    if scaling.keeps_counts:
        return []
    steps = _functions(_NUMBERS)
    if scaling.target_sum is not None:
        # scikit-learn would leave a dense row as it is if its sum is tiny.
        steps += [*_functions(sparse.csr_array), Normalizer("l1")]
        steps += _functions(partial(mul, scaling.target_sum))
    if scaling.by_rarest:  # The least count is the largest of the reciprocals.
        reciprocals = methodcaller("power", -1)
        steps += [*_functions(reciprocals), Normalizer("max"), *_functions(reciprocals)]
    steps += _functions(partial(mul, 1 / scaling.unit))
    if scaling.damping == "log":
        steps += _functions(np.log1p, partial(mul, 1 / math.log(2)))
    return steps


def _divided(model: Model, calibration: Calibration) -> list[Any]:
    """The steps to each row's values and a 1, times the row's share of its factor over `_HUGE`.

    scikit-learn can divide a row only by a norm. So the divisor is made the row's largest value.
    """

    def column(inputs: list[Any], weights: Any, *functions: Any) -> Any:
        weighted = methodcaller("dot", np.reshape(weights, (-1, 1)))
        return make_pipeline(*inputs, *_functions(weighted, *functions))

    def at_least(least: float) -> Any:
        return partial(np.maximum, least)

    damping = _damping(model.scaling)
    informative = model.informative
    _, power, usual, growth, fewest, _ = calibration.values().values()
    # These four give logarithms.
    length = column(damping, np.ones(len(informative)), partial(add, PADDING), np.log)
    presence = Binarizer(threshold=model.scaling.threshold or 0.0)
    types = column([presence], informative, at_least(fewest or 1 / _HUGE), np.log)
    grown = np.log, partial(mul, growth), partial(np.minimum, math.log(usual))
    expected = column([], informative, at_least(1), *grown)
    bounds = at_least(math.log(LEAST_TRUST)), partial(np.minimum, 0)
    trust = column([make_union(types, expected)], [2, -2], *bounds)
    root = 0.5 if model.scaling.by_length else 0.0
    divisor = column([make_union(length, trust)], [root + power, -1], np.exp, partial(mul, _HUGE))
    values = make_pipeline(FunctionTransformer(), *damping)
    union = make_union(values, column([length], [root], np.exp), divisor)
    return [*_functions(_NUMBERS), union, Normalizer("max")]
