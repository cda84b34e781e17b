"""The estimators as scikit-learn and its users meet them."""

import os
import pickle
import subprocess
import sys
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn import naive_bayes
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import fst
from support import corpus

with mock.patch.dict(os.environ, SCIPY_ARRAY_API="1"):  # or scikit-learn 1.6 fails, beside anndata
    from sklearn.utils import estimator_checks

FIVE = [
    fst.MultinomialNB(),
    fst.ComplementNB(),
    fst.BernoulliNB(),
    fst.LinearNB(),
    fst.FeatureSelector(5),
]
CHECKED = [
    *FIVE,
    fst.MultinomialNB(alpha="auto"),
    fst.LinearNB(sigma=0.5),
    fst.FeatureSelector(cv=2),
    fst.Classifier(),
    fst.Classifier(2),
]
quiet = pytest.mark.filterwarnings("ignore:the tuned", "ignore:.* cannot be tuned", "ignore:k is")
X, y = corpus()
FRAME = pd.DataFrame(X).add_prefix("w")


@pytest.fixture(params=FIVE, ids=repr)
def estimator(request):
    return clone(request.param)


def excused(estimator):
    negative = "its data is negative, whatever the tags say"
    if isinstance(estimator, fst.BernoulliNB):
        return {}
    if not isinstance(estimator, fst.Classifier):
        return {"check_decision_proba_consistency": negative}
    weights = "rows are held out whole, so weight 2 is not a repeated row"
    return {
        "check_sample_weight_equivalence_on_dense_data": weights,
        "check_sample_weight_equivalence_on_sparse_data": weights,
        "check_class_weight_classifiers": negative,
        "check_decision_proba_consistency": negative,
    } | ({"check_n_features_in_after_fitting": "it counts those kept"} if estimator.k else {})


def output(estimator, X):
    return estimator.transform(X) if hasattr(estimator, "transform") else estimator.predict_proba(X)


@quiet
@estimator_checks.parametrize_with_checks(CHECKED, expected_failed_checks=excused)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_frame_that_lacks_a_column_or_has_another_is_refused(estimator):
    """scikit-learn's own check would also have columns in another order refused."""
    estimator.fit(FRAME, y)
    assert estimator.feature_names_in_.tolist() == FRAME.columns.tolist()
    for frame in FRAME.iloc[:, 1:], FRAME.add_prefix("other_"):
        with pytest.raises(ValueError, match=FRAME.columns[0]):
            output(estimator, frame)


@pytest.mark.parametrize("name", ["MultinomialNB", "ComplementNB", "BernoulliNB"])
def test_parameters_and_defaults_are_scikit_learns(name):
    assert (
        getattr(naive_bayes, name)().get_params().items()
        <= getattr(fst, name)().get_params().items()
    )


@quiet
@pytest.mark.parametrize("classifier", FIVE[:4], ids=repr)
def test_a_pipeline_in_a_parallel_grid_search(classifier):
    pipeline = make_pipeline(fst.FeatureSelector(), classifier)
    grid = {"featureselector__k": [2, 30]}
    one, two = (
        GridSearchCV(pipeline, grid, cv=2, n_jobs=n, error_score="raise").fit(X, y) for n in (1, 2)
    )
    assert two.best_params_ == {"featureselector__k": 30}
    assert_array_equal(one.cv_results_["mean_test_score"], two.cv_results_["mean_test_score"])


def test_pickle_keeps_results_and_no_caches(estimator):
    before = pickle.dumps(estimator.fit(X, y))
    expected = output(estimator, X)
    after = pickle.dumps(estimator)
    assert len(after) == len(before)
    assert_array_equal(output(pickle.loads(after), X), expected)


def test_importing_fst_does_not_import_scikit_learn():
    script = "import sys, fst; assert 'sklearn' not in sys.modules; fst.LinearNB"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("frame", [FRAME, pd.DataFrame(X)], ids=["named", "numbered"])
def test_columns_in_another_order_are_aligned(estimator, frame):
    expected = output(clone(estimator).fit(X, y), X)
    assert_array_equal(output(estimator.fit(frame, y), frame), expected)
    assert_array_equal(output(estimator, frame.iloc[:, ::-1]), expected)


@pytest.mark.filterwarnings("error")
def test_names_from_counts_check_a_frame_but_do_not_demand_one():
    model = fst.MultinomialNB().fit(fst.ClassCounts.from_data(FRAME, y))
    assert_array_equal(model.predict(sparse.csr_array(X)), model.predict(FRAME))
    assert_array_equal(model.predict(FRAME.iloc[:, ::-1]), model.predict(FRAME))
    with pytest.warns(UserWarning, match="feature names"):
        model.fit(FRAME, y).predict(X)
    assert not hasattr(model.fit(X, y), "feature_names_in_")


def test_a_sparse_frames_missing_values_are_not_zeros(estimator):
    with pytest.raises(ValueError, match="NaN"):
        estimator.fit(FRAME.where(FRAME > 0).astype(pd.SparseDtype(float, np.nan)), y)


@pytest.mark.parametrize(
    ("labels", "fault"),
    [
        (y[1:], "length 199"),
        ([None, *"a" * 199], "missing label at row 0"),
        (np.append(y[1:], np.nan), "missing label at row 199"),
        (y + 0.5, "continuous"),
    ],
)
def test_bad_labels(estimator, labels, fault):
    with pytest.raises(ValueError, match=fault):
        estimator.fit(X, labels)


@pytest.mark.parametrize(
    ("model", "fault"),
    [
        (fst.MultinomialNB(alpha=-1), "alpha must"),
        (fst.MultinomialNB(alpha=np.nan), "alpha must"),
        (fst.MultinomialNB(alpha="Auto"), "alpha must"),
        (fst.MultinomialNB(alpha=[1, 2]), "60 features"),
        (fst.MultinomialNB(alpha="auto", scoring="f1"), "scoring must"),
        (fst.MultinomialNB(alpha="auto", class_prior=[1, 1]), "Number of priors"),
        (fst.MultinomialNB(class_prior=[0, 0, 0, 0]), "class_prior must"),
        (fst.MultinomialNB(fit_prior="no"), "fit_prior must"),
        (fst.MultinomialNB(n_jobs=0), "n_jobs must"),
        (fst.ComplementNB(norm=None), "norm must"),
        (fst.BernoulliNB(alpha=np.ones(60)), "one alpha"),
        (fst.BernoulliNB(binarize=-1), "binarize must"),
        (fst.BernoulliNB(binarize=None), "between 0 and 1"),
        (fst.LinearNB(sigma=0), "sigma"),
        (fst.LinearNB(binarize=0.5), "binarize must"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_parameters_leave_it_unfitted(model, fault):
    with pytest.raises(ValueError, match=fault):
        model.fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_what_needs_rows_refuses_counts():
    counts = fst.ClassCounts.from_data(X, y)
    for model in (
        fst.FeatureSelector(),
        fst.Classifier("auto"),
        fst.BernoulliNB(binarize=1),
    ):
        with pytest.raises(ValueError, match="needs rows"):
            model.fit(counts)
    with pytest.raises(ValueError, match="pass them alone"):
        fst.MultinomialNB().fit(counts, y)
    assert not hasattr(fst.LinearNB(), "partial_fit")


def test_a_refused_batch_or_a_changed_parameter_leaves_the_model_alone():
    model = fst.BernoulliNB(class_prior=[0.25] * 4).fit(X, y)
    expected = model.predict_proba(X)
    with pytest.raises(ValueError, match="Number of priors"):
        model.partial_fit(X, y + 1)
    model.set_params(alpha=5, binarize=2, class_prior=None)
    assert_array_equal(model.predict_proba(X), expected)
    with pytest.raises(ValueError, match="read-only"):
        model.feature_log_prob_[0, 0] = 0
