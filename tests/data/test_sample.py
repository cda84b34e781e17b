"""Samples of rows: they merge exactly, stand for all the rows, and are saved."""

from functools import partial
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import fst
import twins
from fst import ClassCounts, _defaults
from fst._data import sample as samples
from fst._fitting.training_data import _rows_of
from support import FORMS, corpus

pytestmark = pytest.mark.kernel

X, y = corpus(rows=600)
NAMES = np.array([f"t{j:02}" for j in range(60)])


def held(counts):
    own = counts.sample
    arrays = own.X.toarray(), counts.classes[own.codes], own.weights, own.copies, own.hashes
    return own.limit, [array.tolist() for array in arrays]


def shard(X, y, weights, limit):
    """Counts that have only the terms which occur, as those of a file of texts do."""
    used = X.any(axis=0)
    known = {"sample_weight": weights, "feature_names": NAMES[: X.shape[1]][used]}
    return ClassCounts.from_data(X[:, used], y, sample=limit, **known)


@given(st.integers(0, 999), st.integers(2, 90), st.sampled_from([0, 1, 3, 20]), st.booleans())
def test_shards_in_any_order_equal_one_pass(monkeypatch, seed, limit, floor, weighted):
    monkeypatch.setattr(samples, "FLOOR", floor)
    rng = np.random.default_rng(seed)
    X, y = rng.poisson(0.3, (120, 6)), rng.choice(5, 120, p=[0.6, 0.3, 0.06, 0.03, 0.01])
    X[:, 0] += 1
    weights = rng.integers(0, 3, 120) / 2 if weighted else np.ones(120)
    parts = np.split(rng.permutation(120), np.sort(rng.choice(np.arange(1, 120), 2, replace=False)))
    shards = [shard(X[r], y[r], weights[r], limit + 9 * i) for i, r in enumerate(parts)]
    for a, b, c in permutations(shards):
        assert held(a + b + c) == held(fst.merge([a, b, c])) == held(shard(X, y, weights, limit))


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_the_matrix_does_not_matter(form):
    assert held(ClassCounts.from_data(FORMS[form](X), y, sample=50)) == held(
        ClassCounts.from_data(X, y, sample=50)
    )


def test_repeated_rows_are_held_once_and_rare_classes_are_not_lost():
    labels = np.where(np.arange(600) < 3, 9, y)
    once = ClassCounts.from_data(X, labels, sample=100)
    thrice = ClassCounts.from_data(np.tile(X, (3, 1)), np.tile(labels, 3), sample=100)
    assert once.n_sampled == thrice.n_sampled == 100
    assert thrice.sample.copies.tolist() == (3 * once.sample.copies).tolist()
    rows = _rows_of(thrice.sample, thrice)
    assert np.count_nonzero(rows.codes == 4) == 3
    assert np.bincount(rows.codes, rows.importances) == pytest.approx(thrice.rows)


def test_a_sample_that_holds_every_row_judges_as_the_rows_do():
    rows, weights = np.r_[:200, :50], np.r_[np.linspace(0.5, 2, 200), np.linspace(0.5, 2, 200)[:50]]
    counts = ClassCounts.from_data(X[rows], y[rows], sample_weight=weights, sample=1000)
    found = fst.select(counts, k=8, criterion="likelihood")
    assert (found.criterion, counts.n_sampled) == ("likelihood", 200)
    assert found.value == pytest.approx(
        twins.likelihood(X[rows], y[rows], weights, found.features), 1e-12
    )


def test_values_are_exact_for_the_rows_that_judge_with_the_counts_of_all():
    counts = ClassCounts.from_data(X, y, sample=90)
    found, rows = fst.select(counts, k=6, criterion="likelihood"), _rows_of(counts.sample, counts)
    says = np.zeros(600)
    for row, label, say in zip(rows.X.toarray(), rows.codes, rows.importances, strict=True):
        says[np.flatnonzero((row == X).all(axis=1) & (y == label))[0]] = say
    assert found.value == pytest.approx(
        twins.likelihood(X, y, None, found.features, says=says), 1e-12
    )
    assert "sample of 90 rows" in found.notes[0]


def test_many_rows_in_memory_are_judged_by_a_sample_unless_all_are_asked_for(monkeypatch):
    select = partial(fst.select, criterion="likelihood")
    everything = select(X, y, 6)
    monkeypatch.setattr(_defaults, "EVALUATION_ROWS", 90)
    found = select(X, y, 6)
    assert found.values == select(ClassCounts.from_data(X, y, sample=200), k=6, sample=90).values
    assert "--sample all" in found.notes[0]
    assert "sample of 90 rows" in repr(found)
    assert (select(X, y, 6, sample="all").values, everything.notes) == (everything.values, ())


def test_smoothing_is_tuned_on_a_sample():
    X, y = corpus(rows=600, features=900)
    orders = (np.random.default_rng(seed).permutation(600) for seed in range(5))  # of the folds
    on_rows = np.median([fst.MultinomialNB(alpha="auto").fit(X[at], y[at]).alpha_ for at in orders])
    model = fst.train(ClassCounts.from_data(X, y, sample=600), classifier="multinomial")
    assert np.log(model.alpha_ / on_rows) == pytest.approx(0, abs=0.4)
    assert model._model.naive_bayes.counts.n_sampled == 0  # a model does not carry its users' rows


def test_a_part_without_a_sample_costs_the_sum_its_own_with_a_warning():
    counts, bare = ClassCounts.from_data(X, y, sample=50), ClassCounts.from_data(X[:9], y[:9])
    with pytest.warns(UserWarning, match=r"no sample.*--sample"):
        total = counts + bare
    assert (total.n_sampled, (counts - bare).n_sampled) == (0, 0)
    assert fst.select(total, k=3).criterion == "bhattacharyya"
    assert held(counts + ClassCounts.from_data(X[:0], y[:0])) == held(counts)


def test_a_sample_is_saved(tmp_path):
    counts = ClassCounts.from_data(X * 0.3, y, feature_names=NAMES, sample=50)
    fst.save(counts, tmp_path / "counts")
    assert held(fst.load(tmp_path / "counts")) == held(counts)


def test_the_hashes_never_change():
    """Samples that different releases saved must still merge exactly."""
    counts = ClassCounts.from_data(
        sparse.csr_array([[2, 0.5]]), ["é"], feature_names=["a", "b"], sample=2
    )
    assert counts.sample.hashes.tolist() == [5823037866199062503]
