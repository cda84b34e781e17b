import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import twins
from fst import ClassCounts
from fst._data.cells import gather_cells
from fst._models.scaling import Scaling
from fst._util.checks import as_matrix
from support import FORMS, arrays_of, corpus, tables

pytestmark = pytest.mark.kernel

count = ClassCounts.from_data


def dense(counts):
    return counts.rows, counts.tokens.toarray(), counts.presence.toarray()


def assert_same(counts, other):
    assert_array_equal(counts.classes, other.classes)
    assert_array_equal(counts.feature_names, other.feature_names)
    for mine, theirs in zip(dense(counts), dense(other), strict=True):
        assert_array_equal(mine, theirs)


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array, sparse.csc_array])
@given(tables())
def test_equals_twin_and_has_the_same_bits_on_any_threads(eager_threads, layout, table):
    X, y, weights = table
    counts = count(layout(X), y, sample_weight=weights, n_jobs=1)
    for mine, plain in zip(dense(counts), twins.counts(X, y, weights), strict=True):
        assert_allclose(mine, plain, rtol=1e-13)
    for n_jobs in (2, 5):
        assert_same(count(layout(X), y, sample_weight=weights, n_jobs=n_jobs), counts)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_counts_alike_and_is_left_unchanged(form):
    X, y = corpus()
    held = FORMS[form](X)
    before = [array.copy() for array in arrays_of(held)]
    assert_same(count(held, y), count(X, y))
    for array, copy in zip(arrays_of(held), before, strict=True):
        assert_array_equal(array, copy)


@pytest.mark.parametrize("layout", ["lil", "dok", "bsr", "dia"])
def test_rarer_sparse_layouts(layout):
    X, y = corpus(rows=20, features=10)
    assert_same(count(sparse.csr_array(X).asformat(layout), y), count(X, y))


def test_frames_name_the_features():
    frame = pd.DataFrame({"b": [1, 0], "a": [True, True], "c": pd.array([2, 3], "Int64")})
    counts = count(frame, pd.Series(["x", "y"], dtype="category"))
    assert counts.feature_names.tolist() == ["b", "a", "c"]
    assert counts.tokens.toarray().tolist() == [[1, 1, 2], [0, 1, 3]]
    thin = frame.astype(float).astype(pd.SparseDtype(float, 0))
    assert_same(count(thin, ["x", "y"]), counts)


@pytest.mark.parametrize("fill", [1.0, np.nan])
def test_sparse_frame_with_another_fill_value_is_not_read_as_zeros(fill):
    frame = pd.DataFrame({"a": [fill, 2.0]}).astype(pd.SparseDtype(float, fill))
    if np.isnan(fill):
        with pytest.raises(ValueError, match="NaN at row 0"):
            count(frame, [0, 1])
    else:
        assert count(frame, [0, 1]).tokens.toarray().tolist() == [[1], [2]]


def test_vectoriser_output_and_memory_maps_are_not_copied(tmp_path):
    X = FORMS["untidy csr"](corpus()[0])
    assert as_matrix(X) is X
    np.save(tmp_path / "X.npy", corpus()[0])
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert np.shares_memory(as_matrix(mapped), mapped)


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array, sparse.csc_array, sparse.coo_array])
@pytest.mark.parametrize(
    ("column", "dtype", "total"), [([200, 200], np.uint8, 400), ([2**24, 1, 1], "f4", 16_777_218)]
)
def test_narrow_types_do_not_overflow(layout, column, dtype, total):
    X = layout(np.array(column, dtype)[:, None])
    assert count(X, [0] * len(column)).tokens[0, 0] == total


def test_weight_two_is_a_repeated_row_and_weight_zero_is_none():
    X, y = corpus()
    weights = np.arange(len(y)) % 3
    assert_same(count(X, y, sample_weight=weights), count(X.repeat(weights, 0), y.repeat(weights)))


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array, sparse.csc_array, sparse.coo_array])
@pytest.mark.parametrize(("value", "word"), [(-1, "negative"), (np.nan, "NaN"), (np.inf, "infin")])
def test_bad_value_is_placed(layout, value, word):
    X = np.ones((3, 4))
    X[2, 1] = value
    with pytest.raises(ValueError, match=f"{word}.* row 2, column 1"):
        count(layout(X), [0, 1, 1], sample_weight=[1, 1, 0])


@pytest.mark.parametrize("layout", [sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize(
    ("array", "at", "value", "message"),
    [
        ("indices", 4, 3, "out of range"),
        ("indices", 4, -1, "out of range"),
        ("indices", 4, 2**31 - 1, "out of range"),
        ("indptr", 1, 7, "falls"),
        ("indptr", 0, -5, "start at 0"),
        ("indptr", 3, 1000, "runs past"),
    ],
)
def test_damaged_structure(layout, array, at, value, message):
    X = layout(np.ones((3, 3)))
    getattr(X, array)[at] = value
    with pytest.raises(ValueError, match=message):
        count(X, [0, 1, 1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": [0, 1]}, "length 2, but X has 3 rows"),
        ({"y": [0, np.nan, 1]}, "missing label at row 1"),
        ({"y": ["a", np.nan, "b"]}, "missing label at row 1"),
        ({"y": ["a", "b", None]}, "missing label at row 2"),
        ({"y": pd.Series(["a", pd.NA, "b"], dtype="string")}, "missing label at row 1"),
        ({"y": ["a", 1, "b"]}, "all text or all numbers"),
        ({"y": np.eye(3)}, "one label a row"),
        ({"y": None}, "y is missing"),
        ({"X": [1, 2, 3]}, "two dimensions"),
        ({"X": [["a"]] * 3}, "real numbers"),
        ({"X": np.ones((3, 2), complex)}, "real numbers"),
        ({"X": np.full((3, 2), 1e308)}, "past the limit"),
        ({"X": sparse.csr_array((3, 2**40))}, "features are past the limit"),
        ({"X": np.broadcast_to(1.0, (2**31 + 1, 2))}, "rows are past the limit"),
        ({"sample_weight": [1, -1, 1]}, "at row 1"),
        ({"sample_weight": [1, 1]}, "shape"),
        ({"feature_names": ["a", "a"]}, "'a' is repeated"),
        ({"feature_names": ["a"]}, "1 feature names for 2"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        count(**{"X": np.ones((3, 2)), "y": [0, 1, 1], **arguments})


def test_memory_follows_the_non_zeros():
    rows = np.arange(5000)
    X = sparse.csr_array((np.ones(5000), (rows, rows * 200)), (5000, 2**20))
    counts = count(X, rows)
    assert counts.tokens.shape == (5000, 2**20)
    assert len(pickle.dumps(counts)) < 10 * 2**20


@pytest.mark.parametrize("names", [[f"t{i:02}" for i in range(60)], list(range(1, 61))])
def test_shards_with_other_classes_and_terms_merge_in_any_order(names):
    X, y = corpus()
    names = np.array(names)
    shards = []
    for rows in (y == 0, (y == 1) | (y == 3), y == 2):
        used = X[rows].any(axis=0) | (rows[0] & ~X.any(axis=0))
        shards.append(count(X[rows][:, used], y[rows], feature_names=names[used]))
    a, b, c = shards
    whole = count(X, y, feature_names=names)
    assert_same(a + b + c, whole)
    assert_same(c + (b + a), whole)


def test_merge_lines_up_names_in_another_order():
    a = count([[1, 2]], ["x"], feature_names=["b", "a"])
    b = count([[10, 20]], ["x"], feature_names=["a", "b"])
    assert (a + b).tokens.toarray().tolist() == [[12, 21]]
    assert (a + a).feature_names.tolist() == ["b", "a"]
    assert (a + b - a).tokens.toarray().tolist() == [[10, 20]]


@given(tables(scales=(1, 0.37)))
def test_subtracting_a_fold_leaves_no_dust(table):
    X, y, weights = table
    weights = np.ones(len(y)) if weights is None else weights
    whole, first, second, rest = (
        count(X[rows], y[rows], sample_weight=weights[rows])
        for rows in (slice(None), slice(0, None, 3), slice(1, None, 3), slice(2, None, 3))
    )
    left = whole - first - second
    assert_array_equal(left.classes, rest.classes)
    for mine, direct in zip(dense(left), dense(rest), strict=True):
        assert_allclose(mine, direct, rtol=1e-9, atol=0)


def test_subtraction_keeps_a_small_whole_remainder():
    assert (count([[1e12], [1]], [0, 0]) - count([[1e12]], [0])).tokens[0, 0] == 1


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (count([[1, 0, 0]], [0]), "2 and 3 features"),
        (count([[1, 0]], [0], feature_names=["a", "b"]), "feature names"),
        (count([[1, 0]], [7]), "class"),
        (count([[1, 1]], [0]), "feature"),
        (count([[9, 0]], [0]), "larger"),
    ],
)
def test_impossible_subtraction(other, message):
    with pytest.raises(ValueError, match=message):
        count([[1, 0], [1, 0]], [0, 0]) - other


def test_text_and_number_labels_do_not_merge():
    with pytest.raises(ValueError, match="labels"):
        count([[1]], [1]) + count([[1]], ["1"])


def test_counts_cannot_be_changed_through_their_attributes():
    counts = count([[1, 2]], [0])
    counts.tokens.data[:] = 0
    assert counts.tokens.sum() == 3
    with pytest.raises(ValueError, match="read-only"):
        counts.rows[0] = 5


@pytest.mark.kernel
@given(st.integers(0, 99), st.sampled_from([1, 3, 300]), st.sampled_from([0, 9, 2000]))
def test_loose_entries_are_summed_as_in_a_dense_table(seed, n_classes, size):
    rng = np.random.default_rng(seed)
    features, classes = rng.integers(0, 7, size), rng.integers(0, n_classes, size)
    values, expected = rng.integers(0, 3, (2, size)).astype(float), np.zeros((2, n_classes, 7))
    np.add.at(expected, (slice(None), classes, features), values)
    _, cells = gather_cells(features, classes, *values, (n_classes, 7))
    at = np.nonzero(expected.any(axis=0).T)
    assert (cells.features().tolist(), cells.classes.tolist()) == (at[0].tolist(), at[1].tolist())
    assert np.array_equal(cells[2:], expected[:, at[1], at[0]])


@pytest.mark.kernel
@pytest.mark.parametrize("unit", [1, 0.3])
def test_damping_equals_its_formula(unit):
    counts = np.r_[1:40, 0.5, 31.5, 1e-9, 1e90]
    np.testing.assert_allclose(Scaling("log", unit).damp(counts), np.log2(1 + counts / unit), 1e-15)
