"""Folds, held-out quality and the search for the smoothing."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import LeaveOneOut, ShuffleSplit, StratifiedKFold, TimeSeriesSplit

import bayes_twins
import fst
from fst._fitting import screened
from fst._fitting import smoothing_folds as tuner
from fst._fitting.golden_section import BOUNDS, minimise
from fst._fitting.rows import Rows
from fst._fitting.splits import splits
from fst._models.naive_bayes import Multinomial
from support import corpus, tables

pytestmark = pytest.mark.kernel

MODELS = [
    fst.MultinomialNB(alpha="auto"),
    fst.ComplementNB(alpha="auto"),
    fst.ComplementNB(alpha="auto", norm=True),
    fst.BernoulliNB(alpha="auto", fit_prior=False),
    fst.LinearNB(),
    fst.LinearNB(always_on_as_prior=True),
    fst.LinearNB(binarize=False, always_on_as_prior=True),
]


def validation(model, X, y, weights, cv):
    counts = fst.ClassCounts.from_data(X, y, sample_weight=weights)
    X, codes = sparse.csr_array(X), np.searchsorted(counts.classes, y).astype(np.int32)
    folds = splits(cv, Rows(X, codes, weights), counts.classes)
    return tuner.SmoothingFolds(
        model._rule(counts.classes), counts, Rows(X, codes, weights), folds, None
    )


@pytest.mark.parametrize("model", MODELS, ids=repr)
@given(table=tables(scales=(1, 0.37)), cv=st.sampled_from([2, 3]), at=st.sampled_from([1e-4, 0.7]))
def test_subtracting_a_fold_equals_fitting_without_it(model, table, cv, at):
    X, y, w = table
    w = np.ones(len(y)) if w is None else w
    expected = bayes_twins.held_out(model, at, X, y, w, bayes_twins.dealt(y, cv))[1]
    assert_allclose(validation(model, X, y, w, cv).quality(at).log_loss, expected, 1e-8, 1e-9)


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize(
    "cv",
    [
        ShuffleSplit(3, train_size=0.4, test_size=0.3, random_state=0),
        TimeSeriesSplit(3),
        [(np.arange(60) % 25, np.arange(20, 40))],  # repeated rows, some of them held out too
    ],
)
def test_folds_that_do_not_share_out_the_rows(model, cv):
    X, y = corpus(rows=40)
    w = np.linspace(0.3, 2, 40)
    folds = cv if isinstance(cv, list) else list(cv.split(X))
    expected = bayes_twins.held_out(model, 0.2, X, y, w, folds)
    assert_allclose(validation(model, X, y, w, cv).quality(0.2), expected, 1e-9)


def test_folds_past_the_memory_allowed_are_made_again(monkeypatch):
    data = MODELS[3], *corpus(), np.ones(200), LeaveOneOut()
    expected = validation(*data).quality(0.5)
    monkeypatch.setattr(tuner, "_KEPT_CELLS", 0)
    frugal = validation(*data)
    assert frugal.quality(0.5) == frugal.quality(0.5) == expected
    assert len(frugal._kept) < 200


@pytest.mark.parametrize(("rows", "n_folds"), [(23, 5), (6, 10)])
def test_rows_are_dealt_by_class_and_each_is_held_out_once(rows, n_folds):
    X, y = corpus(rows=rows)
    folds = list(splits(n_folds, Rows(X, y, np.ones(rows)), np.arange(4)))
    assert len(folds) == min(rows, n_folds)
    for fold, expected in zip(folds, bayes_twins.dealt(y, n_folds), strict=True):
        assert_array_equal(np.concatenate(fold), np.concatenate(expected))


@given(st.floats(math.log(1e-5), math.log(20)), st.sampled_from([0.5, 1, 2, 6]), st.booleans())
def test_the_search_ends_within_one_percent(target, power, smooth):
    tried = []

    def cost(point):
        tried.append(point)
        distance = math.log(point) - target
        return (0,) * (not smooth) + (abs(distance) ** power * (3 if distance > 0 else 1),)

    assert minimise(cost) == pytest.approx(np.clip(math.exp(target), *BOUNDS), rel=0.01)
    assert len(tried) < 45
    assert (min(tried), max(tried)) == BOUNDS


@pytest.mark.filterwarnings("ignore:the tuned")
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_the_tuned_smoothing_beats_its_neighbours(model):
    X, y = corpus(features=300)
    name, w = model._SMOOTHING, np.ones(200)
    model = type(model)(**model.get_params()).fit(X, y)
    best = getattr(model, name + "_")
    points = np.clip([best, best / 1.02, best * 1.02, *BOUNDS], *BOUNDS)
    losses = [bayes_twins.held_out(model, p, X, y, w, bayes_twins.dealt(y, 10))[1] for p in points]
    assert losses[0] == min(losses)
    assert_array_equal(
        model.predict_proba(X), model.set_params(**{name: best}).fit(X, y).predict_proba(X)
    )


def test_tuning_for_accuracy():
    X, y = corpus(features=300, classes=9, length=8)
    model = fst.MultinomialNB(alpha="auto", scoring="accuracy").fit(X, y)
    errors = [
        bayes_twins.held_out(model, alpha, X, y, np.ones(200), bayes_twins.dealt(y, 10))[0]
        for alpha in (model.alpha_, *np.geomspace(*BOUNDS, 6))
    ]
    assert errors[0] == min(errors) < max(errors)


def test_a_generator_of_folds_equals_its_list():
    X, y = corpus()
    splitter = StratifiedKFold(4, shuffle=True, random_state=0)
    models = [
        fst.LinearNB(cv=cv) for cv in (splitter, list(splitter.split(X, y)), splitter.split(X, y))
    ]
    assert len({model.fit(X, y).sigma_ for model in models}) == 1
    with pytest.raises(ValueError, match="only once"):
        models[2].fit(X, y)


def test_rows_of_no_weight_are_as_if_removed():
    X, y = corpus()
    weights = np.arange(200) % 3
    kept = weights > 0
    without = fst.LinearNB().fit(X[kept], y[kept], weights[kept])
    assert fst.LinearNB().fit(X, y, weights).sigma_ == without.sigma_


def test_a_bound_is_reported():
    with pytest.warns(ConvergenceWarning, match="at a bound"):
        assert fst.LinearNB().fit(np.eye(2)[[0, 1] * 3], [0, 1] * 3).sigma_ == BOUNDS[0]


@pytest.mark.parametrize("y", [[0, 1, 2], [0, 0, 0]])
def test_data_that_cannot_tune_gets_the_usual_smoothing(y):
    with pytest.warns(ConvergenceWarning, match="cannot be tuned"):
        assert fst.LinearNB().fit(np.eye(3), y).sigma_ == 1


@pytest.mark.parametrize(
    "cv", [1, True, 2.5, "ten", None, [], [3], [([0, 1], [200])], [([-1], [0])]]
)
def test_bad_folds_are_refused(cv):
    with pytest.raises(ValueError, match="cv"):
        fst.LinearNB(cv=cv).fit(*corpus())


@pytest.mark.parametrize(
    ("name", "sigma", "log_loss", "accuracy"),
    [
        ("newsgroups", 0.644, 2.01206, 0.795),
        ("reuters52", 0.00369, 4.66212, 0.875),
        ("banking77", 0.151, 0.58413, 0.868),
    ],
)
def test_the_corpora(name, sigma, log_loss, accuracy, shared):
    X, y, X_test, y_test = bayes_twins.real_corpus(shared, name)
    model = fst.LinearNB().fit(X, y)
    assert model.sigma_ == pytest.approx(sigma, rel=0.03)
    assert model.score(X_test, y_test) == pytest.approx(accuracy, abs=0.001)
    quality = validation(model, X, y, np.ones(len(y)), 10).quality(model.sigma_)
    assert quality.log_loss == pytest.approx(log_loss, abs=2e-5)


@pytest.mark.parametrize("kind", ["whole", "fractional", "repeated rows", "no prior"])
def test_screening_many_classes_gives_the_quality_of_scoring_them_all(kind, monkeypatch):
    monkeypatch.setattr(screened, "_MOST_SHARE", 1)
    rng = np.random.default_rng(0)
    y = rng.permutation(200) % 70
    y[0] = 70  # a class that one fold lacks
    X = sparse.csr_array(
        rng.poisson(3 * (rng.random((71, 900)) < 0.1)[y] + 0.05)
        * (0.3 if kind == "fractional" else 1)
    )
    weights, codes = rng.integers(1, 3, 200).astype(float), y.astype(np.int32)
    counts, rows = (
        fst.ClassCounts.from_data(X, y, sample_weight=weights),
        Rows(X, codes, weights),
    )
    folds = list(splits(4, Rows(X, codes, weights), counts.classes))
    if kind == "repeated rows":
        folds[0] = np.tile(folds[0][0], 2), folds[0][1]
    rule = Multinomial(class_prior=np.arange(71.0) if kind == "no prior" else None)
    fast, plain = (
        own(rule, counts, rows, folds, 2) for own in (screened.ScreenedFolds, tuner.SmoothingFolds)
    )
    for smoothing in (1e-4, 2, 0.03, 0.5):
        assert fast.quality(smoothing) == pytest.approx(
            plain.quality(smoothing), rel=1e-10, abs=1e-12
        )
    assert 0 < fast._screens[1]._is_paired.mean() < 0.5
