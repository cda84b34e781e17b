"""A model as a pipeline of scikit-learn's own classes, and functions of Python's and NumPy's."""

import math
import unicodedata
from functools import partial
from operator import add, itemgetter, methodcaller, mul
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import Binarizer, FunctionTransformer, Normalizer
from sklearn.utils import check_array

from fst._data.terms import INVISIBLE, Kind, Terms, reverse_complement
from fst._models.linear import LinearModel
from fst._models.scaling import PADDING, Scaling
from fst._util.types import Ints

_AS_DNA = str.maketrans("acgtuU", "ACGTTT")
_HUGE = 2.0**340  # above any count


def as_pipeline(model: LinearModel, source: tuple[Ints, int] | None, from_frame: bool) -> Any:
    """`source` and `from_frame` are those of the estimator."""
    model.require_finite("scikit-learn's classifier")
    vocabulary, steps = model.vocabulary, []
    names = vocabulary.spell(np.arange(vocabulary.size))
    if vocabulary.terms:
        steps = _counting(vocabulary.terms, names)
    elif from_frame:
        steps = _functions(itemgetter(names), check_array)
    elif source:
        steps = [chooser := SelectKBest(k=len(names))]
        chooser.scores_, chooser.pvalues_ = np.bincount(source[0], minlength=source[1]), None
        chooser.n_features_in_ = source[1]
    steps += _damping(model.scaling)
    scale, power = model.temperature or (1.0, 0.0)
    weights, intercepts = scale * model.weights.dense(), scale * model.weights.intercepts
    if power or model.scaling.by_length:  # no model has both
        steps += _over_length(len(names), power or 0.5)
        none = np.zeros(len(intercepts))
        inside, intercepts = (intercepts, none) if power else (none, intercepts)
        weights = np.column_stack([weights, inside, none]) * _HUGE
    last = MultinomialNB()  # which adds up any weights that it is given
    last.classes_, last.n_features_in_ = model.classes.copy(), weights.shape[1]
    last.feature_log_prob_, last.class_log_prior_ = weights, intercepts
    return make_pipeline(*steps, last)


def _functions(*functions: Any) -> list[Any]:
    return [FunctionTransformer(function) for function in functions]


def _counting(terms: Terms, names: list[str]) -> list[Any]:
    """The steps from texts to the counts of these terms."""
    # A frame of one column would be gone through by its headings.
    steps = _functions(partial(np.asarray, dtype=object), np.ravel)
    vectorizers, columns = [], list[int]()
    if terms.normalizes:
        each = partial(INVISIBLE.sub, ""), partial(unicodedata.normalize, "NFKC")
        steps += _functions(*(partial(map, function) for function in each), list)
    for kind in terms.kinds:
        own = {names[i].removeprefix(terms.prefix(kind)): i for i in terms.columns(kind, names)}
        if kind.name == "dna-canonical":
            own |= {reverse_complement(kmer): i for kmer, i in own.items()}
        if own:
            vectorizers.append(_vectorizer(terms, kind, list(own)))
            columns += own.values()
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
    lengths, lowercase = (kind.shortest, kind.longest), terms.lowercase and not kind.is_dna
    settings |= {"vocabulary": names, "ngram_range": lengths, "lowercase": lowercase}
    return CountVectorizer(**settings).fit([""])


def _damping(scaling: Scaling) -> list[Any]:
    if scaling.damping == "presence":
        return [Binarizer(threshold=scaling.threshold or 0.0)]
    if scaling.damping == "none" and scaling.unit == 1:
        return []
    numbers = partial(check_array, accept_sparse="csr", dtype=np.float64)
    log2 = (np.log1p, partial(mul, 1 / math.log(2))) if scaling.damping == "log" else ()
    return _functions(numbers, partial(mul, 1 / scaling.unit), *log2)


def _over_length(width: int, power: float) -> list[Any]:
    """The steps that divide each row, and a 1 after it, by ``_HUGE * padded length ** power``.

    scikit-learn can divide a row only by a norm. So the divisor is made the row's largest value.
    """

    def column(power: float, factor: float) -> Any:
        length = methodcaller("dot", np.ones((width, 1))), partial(add, PADDING)
        raised = methodcaller("__pow__", power), partial(mul, factor)
        return make_pipeline(*_functions(*length, *raised))

    numbers = _functions(partial(check_array, accept_sparse="csr", dtype=np.float64))
    union = make_union(FunctionTransformer(), column(0, 1), column(power, _HUGE))
    return [*numbers, union, Normalizer("max")]
