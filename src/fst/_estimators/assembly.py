"""Estimators from their `Parts`."""

from typing import Any

from fst._data.dataset import Dataset
from fst._estimators.classifier import Classifier
from fst._estimators.drop_ins import BernoulliNB, ComplementNB, MultinomialNB
from fst._estimators.linear_nb import LinearNB
from fst._estimators.parts import Parts
from fst._estimators.selector import FeatureSelector
from fst._estimators.vectorizer import Vectorizer

_CLASSIFIERS = BernoulliNB, Classifier, ComplementNB, LinearNB, MultinomialNB
TYPES = {kind.__name__: kind for kind in (*_CLASSIFIERS, FeatureSelector, Vectorizer)}


def assembled(parts: Parts) -> Any:
    kind: Any = TYPES[parts.kind]
    if unknown := parts.parameters.keys() - kind().get_params().keys():
        raise ValueError(f"{parts.kind} has no parameters {sorted(unknown)}")
    estimator = kind(**parts.parameters)
    estimator._assemble(parts)
    return estimator


def matched(classifier: Any, X: Any) -> Dataset:
    """Rows in memory, with the features of a classifier or its parts."""
    classifier = assembled(classifier) if isinstance(classifier, Parts) else classifier
    return classifier._labelled(X, None, None)
