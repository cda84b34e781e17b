"""The kernels' own log and exp, seen through a softmax."""

import numpy as np
import pytest
from scipy.special import log_softmax, softmax

import fst

pytestmark = pytest.mark.kernel


def test_log_and_exp_hold_over_their_whole_range():
    model = fst.MultinomialNB().fit([[9, 1], [1, 9], [5, 5]], [0, 1, 2])
    X = np.c_[np.linspace(0, 430, 20_001), np.zeros(20_001)]
    scores = model.predict_joint_log_proba(X)
    np.testing.assert_allclose(model.predict_proba(X), softmax(scores, axis=1), rtol=2e-15)
    np.testing.assert_allclose(
        model.predict_log_proba(X), log_softmax(scores, axis=1), 1e-15, 1e-15
    )
