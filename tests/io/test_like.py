"""Aligning test and prediction data to training features."""

from types import SimpleNamespace

import numpy as np
import pytest

import fst
from fst import count
from fst._data.terms import as_terms
from fst._data.vocabulary import Vocabulary
from fst._read.reading import read
from read_support import empty_folder, read_batches, shrink_batches, table, write  # noqa: F401


def streamed(path, **options):
    return [row for batch in read_batches(path, **options) for row in table(batch)]


def names_only(data):
    """Counts that know nothing of the file but its features' names."""
    return fst.ClassCounts.from_data(data.X, data.y, feature_names=data.feature_names)


def whole(path, **options):
    return table(read(path, **options))


@pytest.fixture(params=[whole, streamed])
def rows(request, monkeypatch):
    shrink_batches(monkeypatch, 4)
    return request.param


def test_svmlight_is_matched_by_the_id_as_written(rows):
    train = read(write("train.svm", "0 0:1 2:1\n"))
    test = write("test.svm", "1 2:1\n1 60000000:1 1:5\n")
    for like in (train, fst.ClassCounts.from_data(train)):
        assert rows(test, like=like) == [(1, {"2": 1}), (1, {"1": 5})]
    assert rows("train.svm", like=read(write("other.svm", "1 2:1"))) == [(0, {"2": 1})]


@pytest.mark.parametrize("again", [False, True])
@pytest.mark.parametrize("min_df", [1, 2])
def test_names_stay_with_their_ids(rows, again, min_df):
    names = write("names", "a\nb\nc\nd\n")
    train = read(write("train.svm", "0 0:1 2:1\n1 2:1\n"), feature_names=names, min_df=min_df)
    test = write("test.svm", "1 2:7 4:1 9:1\n")
    assert rows(test, like=train, feature_names=names if again else None) == [(1, {"c": 7})]


def test_a_model_that_knows_only_names_is_never_shifted(rows):
    names = write("names", "a\n2\nc\n")
    model = names_only(read(write("train.svm", "0 0:1 2:1\n"), feature_names=names))
    options = {"like": model, "feature_names": names}
    test = write("test.svm", "1 2:7\n")
    with pytest.raises(ValueError, match=r"numbered, .* give feature_names \(--feature-names\)"):
        rows(test, like=model)
    with pytest.raises(ValueError, match=r"neither id 0 nor id 3, .* first_id \(--first-id\)"):
        rows(test, **options)
    assert rows(test, first_id=0, **options) == [(1, {"c": 7})]
    assert rows(write("b.svm", "1 2:7\n1 0:1\n"), **options) == [(1, {"c": 7}), (1, {"a": 1})]
    assert rows(write("c.svm", "1 1:7\n1 3:1\n"), **options) == [(1, {"a": 7}), (1, {"c": 1})]


def test_the_first_name_goes_to_id_1_with_a_note_where_the_ids_do_not_tell():
    names = write("names", "a\nb\nc\n")
    data = read(write("a.svm", "1 2:7\n"), feature_names=names)
    assert table(data) == [(1, {"b": 7})]
    assert data.X.shape == (1, 3)
    assert "--first-id" in data.notes[0]
    with pytest.raises(ValueError, match="ids 0 to 3, but names has 3 names"):
        read(write("a.svm", "1 0:1 3:1\n"), feature_names=names)


def test_named_shards_of_which_only_some_use_id_0():
    names = write("names", "a\nb\nc\n")
    shards = [write("a.svm", "0 2:7\n"), write("b.svm", "0 0:1\n")]
    assert count(shards, feature_names=names).tokens.toarray().tolist() == [[1, 0, 7]]
    with pytest.raises(ValueError, match="--first-id"):
        count(shards[:1], feature_names=names)
    a, b = (count([shard], feature_names=names, first_id=0) for shard in shards)
    assert (a + b).tokens.toarray().tolist() == [[1, 0, 7]]


def test_columns_are_matched_by_name(rows):
    train = read(write("train.csv", "label,aa,bb,cc\nx,1,2,3\n"))
    test = write("test.csv", "new,cc,aa,label\n?,5,6,y\n")
    assert rows(test, like=train) == [("y", {"aa": 6, "cc": 5})]
    assert "such as 'bb', count as 0" in read(test, like=train).notes[-1]
    assert rows(write("a.csv", "bb,aa\n1,2\n"), like=train) == [(None, {"aa": 2, "bb": 1})]
    assert rows(write("b.csv", "text\nbb dd bb\n"), like=train) == [(None, {"bb": 2})]


def test_text_is_cut_by_the_training_tokeniser(rows):
    like = SimpleNamespace(
        vocabulary=Vocabulary(2, np.array(["b", "a"], object), as_terms("chars:1"))
    )
    test = write("a.csv", 'query\nAAb\n""\n"a, b"\n')
    assert rows(test, like=like) == [(None, {"a": 2, "b": 1}), (None, {}), (None, {"a": 1, "b": 1})]
    with pytest.raises(ValueError, match="must be a header"):
        rows(write("b.csv", "A b\nb A\n"), like=like)


def test_prediction_data_needs_no_labels(rows):
    head = "@attribute sky {sun, rain}\n@attribute play {x, y}\n@data\n"
    train = read(write("train.arff", head + "sun,x\n"))
    expected = [(None, {"sky=rain": 1})]
    assert rows(write("a.arff", head + "rain,?\n"), like=train) == expected
    assert rows(write("b.arff", "@attribute sky {rain}\n@data\nrain\n"), like=train) == expected
    train = read(write("train.svm", "1 1:1\n"))
    assert rows(write("a.svm", "1:2\n"), like=train) == [(None, {"1": 2})]


def test_a_matrix_is_matched_by_its_names_or_else_by_position(rows):
    matrix = write("a.mtx", "%%MatrixMarket matrix array real general\n1 2\n3\n4\n")
    train = read(matrix, labels=write("y", "x"), feature_names=write("names", "a\nb"))
    assert rows(matrix, like=train) == [(None, {"a": 3, "b": 4})]
    swapped = write("swapped", "b\na")
    assert rows(matrix, like=train, feature_names=swapped) == [(None, {"a": 4, "b": 3})]
    with pytest.raises(ValueError, match="1 features, but the training data has a feature 1"):
        rows(matrix, like=train, transpose=True)


@pytest.mark.parametrize(
    ("train", "test", "cause"),
    [
        ("label,aa\nx,1", "label,text\nx,bb", "none of the features"),
        ("label,aa\nx,1", "label,bb\nx,1", "no column holds .* a feature of the training data"),
        ("1 10:1", "label,text\nx,10 aa", "the training features are numbered"),
    ],
)
def test_data_that_has_nothing_in_common_is_refused(rows, train, test, cause):
    with pytest.raises(ValueError, match=cause):
        rows(write("test", test), like=read(write("train", train)))


@pytest.mark.parametrize(
    ("train", "test"), [("1 0:1", "1 2:1"), ("label,text\nx,aa", "label,text\nx,bb")]
)
def test_sparse_rows_may_lack_every_training_feature(rows, train, test):
    like, path = read(write("train", train)), write("test", test)
    assert [counts for _, counts in rows(path, like=like)] == [{}]
    assert "none of the training features" in read(path, like=like).notes[-1]


def test_a_matrix_and_svmlight_are_matched_by_their_names(rows):
    names, expected = write("names", "a\nb\nc"), {"a": 3, "c": 4}
    matrix = write("a.mtx", "%%MatrixMarket matrix array real general\n1 3\n3\n0\n4\n")
    pairs = write("a.svm", "1 1:3 3:4\n")
    of_matrix = read(matrix, labels=write("y", "x"), feature_names=names)
    assert rows(pairs, like=of_matrix, feature_names=names) == [(1, expected)]
    of_pairs = read(pairs, feature_names=names)
    assert rows(matrix, like=of_pairs, feature_names=names) == [(None, expected)]
    wider = write("b.mtx", "%%MatrixMarket matrix array real general\n1 4\n3\n0\n4\n9\n")
    more = write("more", "a\nb\nc\nd")
    assert rows(wider, like=of_matrix, feature_names=more) == [(None, expected)]
    with pytest.raises(ValueError, match="the id 3, but the training matrix had 3"):
        rows(pairs, like=of_matrix)
    with pytest.raises(ValueError, match="--first-id"):
        rows(write("b.svm", "1 2:1\n"), like=of_matrix, feature_names=names)
    assert "count from 0" in read("b.svm", like=of_matrix).notes[-1]


def test_the_training_columns_are_the_default(rows):
    path = write("a.csv", "my title,text,kind,label\naa bb,cc dd,x,y\n")
    train = read(path, text="my title", label="kind")
    for like in (
        train,
        fst.ClassCounts.from_data(train),
        count(path, text="my title", label="kind"),
    ):
        assert rows(path, like=like) == [("x", {"aa": 1, "bb": 1})]
    assert rows(write("b.csv", "My Title\naa\n"), like=train) == [(None, {"aa": 1})]
    assert rows(write("c.csv", "ticket text\nbb\n"), like=train) == [(None, {"bb": 1})]
    path = write("a.arff", "@attribute aa real\n@attribute class real\n@data\n2,1\n")
    assert rows(path, like=read(path)) == [("1", {"aa": 2})]


def test_a_heading_that_is_a_term_does_not_displace_the_text(rows):
    like = names_only(read(write("a.csv", "text,label\nthe label of the year was red,1\n")))
    path = write("b.csv", "text,year,label\nred red wine,2019,1\n")
    assert rows(path, like=like) == [("1", {"red": 2})]


def test_like_needs_names_and_excludes_min_df():
    path = write("a.svm", "1 1:1")
    with pytest.raises(ValueError, match="no feature names"):
        read(path, like=SimpleNamespace())
    with pytest.raises(ValueError, match=r"min_df .* no use"):
        read(path, like=read(path), min_df=2)
