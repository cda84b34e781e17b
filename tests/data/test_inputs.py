"""What callers give as data, in the ways that have misled other libraries."""

import pickle
import pickletools
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import fst
from cli_support import TERMS, write_svmlight, write_texts
from support import PLAIN, corpus

X, y = corpus()
X[0] += 1
FRAME = pd.DataFrame(X, columns=TERMS)
LABELS = np.array([f"c{c}" for c in y])
TEXTS = [" ".join(np.repeat(TERMS, row)) for row in X]


@pytest.fixture
def data(tmp_path):
    write_texts(tmp_path / "a.csv", X, y)
    return fst.read(tmp_path / "a.csv")


@pytest.mark.parametrize(
    "job",
    [
        lambda *d: fst.ClassCounts.from_data(*d).tokens.toarray(),
        lambda *d: fst.select(*d, k=5, criterion="likelihood").to_frame(),
        lambda *d: fst.evaluate(
            *d, k=5, groups=np.arange(len(y)), terms="words" if len(d) == 1 else None, **PLAIN
        ).to_frame(),
        lambda *d: (
            fst.train(*d, k=5, terms="words" if len(d) == 1 else None, **PLAIN).feature_names_in_
        ),
        lambda *d: fst.MultinomialModel.learn(*d).theta(),
        lambda *d: fst.criteria.Likelihood(*d).value([1, 2]),
        lambda *d: fst.criteria.Estimator(fst.MultinomialNB(), *d).value([1, 2]),
        lambda *d: fst.LinearNB().fit(*d).score(*d),
        lambda *d: fst.BernoulliNB(binarize=1).partial_fit(*d).partial_fit(*d).predict_proba(d[0]),
        lambda *d: fst.FeatureSelector(5, criterion="likelihood").fit(*d).get_feature_names_out(),
        lambda *d: (
            make_pipeline(fst.FeatureSelector(5, criterion="likelihood"), fst.MultinomialNB())
            .fit(d[0], LABELS)
            .predict(d[0])
        ),
    ],
)
def test_a_dataset_stands_for_x_and_y(job, data):
    assert pd.DataFrame(np.atleast_1d(job(data))).equals(
        pd.DataFrame(np.atleast_1d(job(FRAME, LABELS)))
    )


def test_a_dataset_stands_for_counts(data):
    counts = fst.ClassCounts.from_data(X, y)
    assert_array_equal(fst.score(data), fst.score(counts, "chi2"))
    assert (
        fst.criteria.Bhattacharyya(data).value([1, 2])
        == fst.MultinomialModel(counts, [1, 2]).bhattacharyya()
    )
    assert fst.select(data, 5).names == fst.select(data, k=5).names


def test_new_pickles_name_only_public_paths(data):
    found = fst.select(data, k=3, test=data)
    things = [
        *(data, found, fst.Interrupted(found), fst.evaluate(data, k=3), fst.Subset(3, [1])),
        *(fst.ClassCounts.from_data(data, sample=9), fst.MultinomialModel(data)),
        *(
            fst.train(data, k=3, classifier=name, calibrate=True)
            for name in ("linear", "bernoulli")
        ),
        *(fst.FeatureSelector(3).fit(data), fst.Vectorizer().fit(TEXTS), fst.select),
        *(
            fst.criteria.Likelihood(data),
            fst.criteria.Bhattacharyya(data),
            fst.criteria.ScoreSum(data, "chi2"),
        ),
    ]
    named = {a for _, a, _ in pickletools.genops(pickle.dumps(things)) if str(a).startswith("fst")}
    assert named == {"fst", "fst.criteria"}
    assert list(map(type, pickle.loads(pickle.dumps(things)))) == list(map(type, things))


@pytest.mark.parametrize("kind", ["Likelihood", "Bhattacharyya"])
def test_a_criterion_is_pickled(kind, data):
    criterion = getattr(fst.criteria, kind)(data, alpha=0.3)
    found = fst.search(criterion, 6)
    assert fst.search(pickle.loads(pickle.dumps(criterion)), 6).values == found.values


def test_columns_and_names_may_be_mixed():
    best = fst.select(FRAME, y, 2)
    others = fst.select(FRAME, y, 30, barred=[int(best.features[0]), best.names[1]])
    assert not set(others.names) & set(best.names)
    assert fst.select(FRAME, y, 2, keep=[12, "term23"]).features.tolist() == [12, 23]


def test_counts_of_ids_and_of_words_do_not_add_up(tmp_path):
    write_svmlight(tmp_path / "a.svm", X, y)
    (tmp_path / "a.csv").write_text("text,label\n10 words,0\n")
    for ids in (
        fst.count(tmp_path / "a.svm"),
        fst.ClassCounts.from_data([[1]], ["0"], feature_names=[10]),
    ):
        with pytest.raises(ValueError, match="numbered and of named"):
            ids + fst.count(tmp_path / "a.csv")


def test_counts_of_different_terms_do_not_add_up(tmp_path):
    write_texts(tmp_path / "a.csv", X, y)
    with pytest.raises(ValueError, match=r"different terms.*chars:1-5 and words"):
        fst.count(tmp_path / "a.csv") + fst.count(tmp_path / "a.csv", terms="chars")


def test_an_arrow_table_is_as_a_frame():
    table = pytest.importorskip("pyarrow").table(dict(zip(TERMS, X.T, strict=True)))
    assert fst.select(table, y, 3).names == fst.select(FRAME, y, 3).names
    model = fst.MultinomialNB().fit(table, y)
    assert_array_equal(model.predict(table), model.predict(FRAME))
    assert_array_equal(model.predict(table.select(TERMS[::-1])), model.predict(FRAME))
    narrow = fst.train(table, y, k=9)
    assert_array_equal(narrow.predict(table.select(TERMS[::-1])), narrow.predict(X))


@pytest.mark.parametrize(
    "job",
    [
        lambda y: fst.select(FRAME, y, 3),
        lambda y: fst.ClassCounts.from_data(FRAME, y),
        lambda y: fst.train(FRAME, y),
        lambda y: fst.evaluate(FRAME, y, 3),
        lambda y: fst.FeatureSelector(3).fit(FRAME, y),
        lambda y: fst.train(pd.Series(TEXTS), y),
        lambda y: fst.train(FRAME, LABELS).report(FRAME, y),
    ],
)
def test_labels_with_the_same_index_in_another_order_are_refused(job):
    with pytest.raises(ValueError, match=r"different orders; pass y.loc\[X.index\]"):
        job(pd.Series(LABELS)[::-1])
    with warnings.catch_warnings(action="error"):
        job(pd.Series(LABELS))


@pytest.mark.parametrize("labels", [LABELS, y])
def test_priors_in_a_series_go_by_label(labels, tmp_path):
    rows = np.r_[:200, np.flatnonzero(y == 3), np.flatnonzero(y == 2)[:9]]
    priors, expected = (
        pd.Series(labels[rows]).value_counts(normalize=True),
        np.bincount(y[rows]) / len(rows),
    )
    model = fst.MultinomialNB(class_prior=priors).fit(X, labels)
    fst.save(model, tmp_path / "model")
    for own in (model, fst.load(tmp_path / "model").fit(X, labels)):
        assert_allclose(np.exp(own.class_log_prior_), expected)
    assert_allclose(fst.MultinomialModel.learn(X, labels, priors=priors).class_priors, expected)
    with pytest.raises(ValueError, match="lacks the classes"):
        fst.MultinomialNB(class_prior=priors.iloc[:3]).fit(X, labels)


def test_complement_says_that_it_ignores_priors():
    with pytest.warns(UserWarning, match="ignores class_prior"):
        fst.ComplementNB(class_prior=[0.7, 0.1, 0.1, 0.1]).fit(X, y)
    assert "weight 0 can still be predicted" in " ".join(fst.ComplementNB.__doc__.split())


def test_a_frame_of_one_column_of_texts_is_its_rows():
    frame = pd.DataFrame({"text": TEXTS})
    assert_array_equal(
        fst.train(frame, y, k=9).predict(frame), fst.train(TEXTS, y, k=9).predict(TEXTS)
    )
    assert fst.select(frame, y, 3).names == fst.select(TEXTS, y, 3).names
    with pytest.raises(ValueError, match=r"holds texts.*fst\.train"):
        fst.MultinomialNB().fit(frame, y)
    with pytest.raises(ValueError, match=r"holds texts.*fitted on counts"):
        fst.MultinomialNB().fit(FRAME, y).predict(TEXTS)


@pytest.mark.parametrize("k", ["all", 7])
@pytest.mark.parametrize(
    "form",
    [
        sparse.coo_matrix,
        sparse.coo_array,
        sparse.lil_matrix,
        np.uint8,
        np.float16,
        lambda X: sparse.csr_matrix(X > 0),
    ],
)
def test_a_selector_gives_what_select_k_best_gives(k, form):
    ours = fst.FeatureSelector(k, criterion="chi2").fit(X, y).transform(form(X))
    theirs = SelectKBest(chi2, k=k).fit(X, y).transform(form(X))
    assert (type(ours), ours.dtype) == (type(theirs), theirs.dtype)
    assert (ours != theirs).sum() == 0


def test_a_grid_search_tunes_the_criterion():
    settings = [{"alpha": 1e4, "beta": 1e-3}, {"alpha": 0.5, "beta": 3}]
    pipeline = make_pipeline(fst.FeatureSelector(6), fst.MultinomialNB())
    grid = GridSearchCV(pipeline, {"featureselector__criterion_params": settings}, cv=2).fit(X, y)
    expected = fst.search(fst.criteria.Likelihood(X, y, **settings[1]), 6)
    assert grid.best_estimator_[0].selection_.values == expected.values


def test_a_drop_in_goes_by_position_as_scikit_learn_does_but_warns():
    with pytest.warns(UserWarning, match="same index in different orders") as caught:
        fst.MultinomialNB().fit(FRAME, pd.Series(LABELS)[::-1])
    assert caught[0].filename == __file__
