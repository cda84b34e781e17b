from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_selection import chi2, mutual_info_classif
from sklearn.naive_bayes import MultinomialNB

import fst
from support import TOLERANCE, reference

CORPORA = reference("corpora")
ENDINGS = {"newsgroups": "svm.gz", "reuters52": "arff.gz", "banking77": "csv"}


@cache
def load(shared, name):
    train, test = (shared / "data" / name / f"{part}.{ENDINGS[name]}" for part in ("train", "test"))
    train = fst.read(train, min_df=2 if name == "banking77" else 1)
    return train, fst.read(test, like=train)


@pytest.mark.parametrize(
    ("name", "run"), [(name, run) for name in CORPORA for run in CORPORA[name]["runs"]]
)
def test_reference_runs(shared, name, run):
    train, test = load(shared, name)
    options = {"criterion": "bhattacharyya", "search": run["search"], "delta": run.get("delta")}
    found = fst.select(train.X, train.y, run["k"], **options)
    assert found.features.tolist() == run["features"]
    assert_allclose(found.value, run["value"], **TOLERANCE)
    model = MultinomialNB().fit(train.X[:, found.features], train.y)
    assert model.score(test.X[:, found.features], test.y) == pytest.approx(
        run["test_accuracy"], abs=1e-4
    )


@pytest.mark.parametrize("name", CORPORA)
def test_scores_equal_scikit_learn(shared, name):
    train, _ = load(shared, name)
    counts = fst.ClassCounts.from_data(train.X, train.y)
    assert_allclose(fst.score(counts, "chi2"), chi2(train.X, train.y)[0], **TOLERANCE)
    some = np.linspace(0, counts.n_features - 1, 100, dtype=int)
    expected = mutual_info_classif(train.X[:, some] > 0, train.y, discrete_features=True)
    assert_allclose(fst.score(counts, "information-gain")[some], expected, **TOLERANCE)
