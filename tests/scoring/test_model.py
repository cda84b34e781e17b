import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import twins
from fst import ClassCounts, MultinomialModel, Subset
from support import TOLERANCE, corpus, reference, tables

pytestmark = pytest.mark.kernel


def assert_matches(model, expected, names):
    for name in names:
        value = getattr(model, name)
        assert_allclose(value() if callable(value) else value, expected[name], **TOLERANCE)


@pytest.mark.parametrize("case", reference("model"), ids=lambda case: case["name"])
def test_reference(case):
    changing = ["theta", "doc_avg_length", "bhattacharyya"]
    fixed = ["class_priors", "token_shares", "mutual_information", "individual_bhattacharyya"]
    model = MultinomialModel.learn(case["X"], case["y"], subset=case["learn_subset"])
    tokens = ClassCounts.from_data(case["X"], case["y"]).tokens.toarray()
    assert_allclose(tokens[:, model.learned], case["tokens"], **TOLERANCE)
    assert_matches(model, case, changing + fixed)
    for narrowed in case["narrowed"]:
        model.narrow_to(narrowed["subset"])
        assert_matches(model, narrowed, changing)
        assert_matches(model, case, fixed)
    model.denarrow()
    assert_matches(model, case, changing)


@given(tables(), st.sampled_from([1.0, 0.01, 7.5]))
def test_equals_twin(table, alpha):
    X, y, weights = table
    plain = rows, tokens, _ = twins.counts(X, y, weights)
    model = MultinomialModel.learn(X, y, alpha=alpha, sample_weight=weights)
    noise = {"rtol": 1e-9, "atol": 1e-14 * max(1, model.doc_avg_length)}
    assert_allclose(model.theta(), twins.theta(tokens, alpha), rtol=1e-12)
    assert_allclose(
        model.mutual_information(), twins.mutual_information(*plain, alpha), **TOLERANCE
    )
    singles = twins.individual_bhattacharyya(*plain, alpha)
    assert_allclose(model.individual_bhattacharyya(), singles, **noise)
    whole = twins.bhattacharyya(rows, tokens, range(X.shape[1]), alpha)
    assert_allclose(model.bhattacharyya(), whole, **noise)


def test_narrowing_counts_within_the_learned_features_and_spares_copies():
    model = MultinomialModel.learn(*corpus(), subset=Subset(60, [3, 17, 42]))
    copy = model.copy()
    model.narrow_to([0, 2])
    assert (model.n_max, model.n, model.d, copy.d) == (60, 3, 2, 3)
    assert (model.learned, model.active) == (Subset(60, [3, 17, 42]), Subset(60, [3, 42]))
    model.narrow_to(Subset(3, [1]))
    assert model.bhattacharyya() == model.individual_bhattacharyya()[1]


def test_distance_is_not_monotone():
    model = MultinomialModel.learn([[9, 0, 0], [0, 9, 0]], [0, 1])
    assert model.bhattacharyya() == pytest.approx(1.110767, abs=1e-6)
    model.narrow_to([0, 1])
    assert model.bhattacharyya() == pytest.approx(1.245275, abs=1e-6)


def test_given_priors_weigh_the_pairs():
    model = MultinomialModel.learn([[9, 0], [0, 9]], [0, 1], priors=[0.1, 0.9])
    assert_array_equal(model.class_priors, [0.1, 0.9])
    assert model.bhattacharyya() == pytest.approx(1.245275 * 0.09 / 0.25, abs=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.narrow_to([3]), "out of range"),
        (lambda model: model.narrow_to([]), "empty"),
        (lambda model: model.narrow_to(model.learned), "of 60 features, not of 3"),
        (lambda _: MultinomialModel.learn(*corpus(), alpha=0), "alpha"),
        (lambda _: MultinomialModel.learn(*corpus(), priors=[1, 1, 1, 1]), "sum to 1"),
        (lambda _: MultinomialModel.learn(np.eye(2), [1, 1]).bhattacharyya(), "two classes"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(MultinomialModel.learn(*corpus(), subset=[3, 17, 42]))
