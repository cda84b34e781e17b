"""Criteria, which give a subset of features a value. Search one with `fst.search`."""

from fst.criteria._base import Criterion, Step
from fst.criteria._bhattacharyya import Bhattacharyya
from fst.criteria._likelihood import Likelihood
from fst.criteria._score_sum import ScoreSum
from fst.criteria._wrappers import Estimator, Function

__all__ = ["Bhattacharyya", "Criterion", "Estimator", "Function", "Likelihood", "ScoreSum", "Step"]
