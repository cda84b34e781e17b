"""The scikit-learn estimators. Importing this imports scikit-learn."""

from fst._estimators.linear import LinearNB
from fst._estimators.selector import FeatureSelector
from fst._estimators.standard import BernoulliNB, ComplementNB, MultinomialNB

__all__ = ["BernoulliNB", "ComplementNB", "FeatureSelector", "LinearNB", "MultinomialNB"]
