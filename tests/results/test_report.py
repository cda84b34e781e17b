"""Held-out measures against scikit-learn's, the details of chosen terms, and the plots."""

from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.calibration import calibration_curve

import fst
from support import PLAIN, SENTENCES, corpus

X, y = corpus(rows=400, classes=6, length=6)


@given(st.integers(0, 999), st.booleans())
def test_the_measures_equal_scikit_learn_s(seed, weighted):
    rng = np.random.default_rng(seed)
    model, rows = fst.train(X[:200], y[:200]), 200 + rng.choice(200, rng.integers(5, 200))
    truth = np.where(rng.random(len(rows)) < 0.1, 9, y[rows])  # a class that training lacks
    truth[0], weights = 0, rng.uniform(0.1, 3, len(rows)) if weighted else None
    report, predicted = model.report(X[rows], truth, weights), model.predict(X[rows])
    known = {"sample_weight": weights, "zero_division": 0}
    assert report.accuracy == pytest.approx(
        metrics.accuracy_score(truth, predicted, sample_weight=weights)
    )
    assert report.macro_f1 == pytest.approx(
        metrics.f1_score(truth, predicted, average="macro", **known)
    )
    frame, labels = report.to_frame(), np.union1d(truth, predicted)
    expected = metrics.precision_recall_fscore_support(truth, predicted, **known)
    assert frame["class"].tolist() == labels.tolist()
    assert_allclose(frame[["precision", "recall", "f1", "rows"]].T, expected)
    assert report.majority == pytest.approx(expected[3].max() / expected[3].sum())
    errors = metrics.confusion_matrix(truth, predicted, sample_weight=weights) * (
        1 - np.eye(len(labels))
    )
    confused = [labels[row.argmax()] if row.any() else None for row in errors]
    assert [entry["confused_with"] for entry in report.per_class] == confused
    assert bool(report.notes) == (9 in truth)


def test_the_calibration_error_is_over_ten_equal_bins():
    model = fst.train(X[:200], y[:200])
    sure, right = model.predict_proba(X[200:]).max(axis=1), model.predict(X[200:]) == y[200:]
    accuracy, confidence = calibration_curve(right, sure, n_bins=10)
    report = model.report(X[200:], y[200:])
    assert_allclose(
        [[b["accuracy"], b["confidence"]] for b in report.bins], np.c_[accuracy, confidence]
    )
    sizes = [b["rows"] for b in report.bins]
    assert report.calibration_error == pytest.approx(
        np.average(abs(accuracy - confidence), weights=sizes)
    )


def test_each_term_has_its_step_gain_and_rates():
    found = fst.select(X, y, 9, class_weight={0: 3})
    for term in found.to_frame().to_dict("records"):
        step, holds = term["step"], X[:, term["feature"]] > 0
        assert list(found.subsets[step] - found.subsets.get(step - 1, fst.Subset(60))) == [
            term["feature"]
        ]
        assert term["gain"] == pytest.approx(found.values[step] - found.values[max(step - 1, 1)])
        assert term["rate"] == pytest.approx(holds[y == term["class"]].mean())
        assert term["rate_elsewhere"] == pytest.approx(holds[y != term["class"]].mean())


def test_steps_and_gains_of_other_searches():
    ranking = (
        fst.select(X, y, 5, criterion="chi2", search="rank", keep=[0])
        .to_frame()
        .sort_values("step")
    )
    assert ranking["step"].tolist() == [0, 1, 2, 3, 4]
    assert ranking["gain"].isna().tolist() == [True] + [False] * 4
    assert_allclose(ranking["gain"][1:], np.sort(ranking["chi2"][1:])[::-1])
    steps = []
    found = fst.select(X, y, 12, search="floating", progress=steps.append)
    for term in found.to_frame().query("step > 1").to_dict("records"):
        after = steps[term["step"] - 1]
        before = next(
            s for s in steps if s.subset == after.subset - fst.Subset(60, [term["feature"]])
        )
        assert term["feature"] in after.subset
        assert term["gain"] == pytest.approx(after.value - before.value)


def test_a_selection_is_tested_and_saved_whole(tmp_path):
    found = fst.select(X[:200], y[:200], 9, criterion="likelihood", test=(X[200:], y[200:]))
    assert vars(found.report) == vars(
        fst.train(X[:200], y[:200], 9, **PLAIN).report(X[200:], y[200:])
    )
    fst.save(found, tmp_path / "found")
    loaded = fst.load(tmp_path / "found")
    assert loaded.to_frame().equals(found.to_frame())
    assert (vars(loaded.report), loaded.curves, repr(loaded)) == (
        vars(found.report),
        found.curves,
        repr(found),
    )


def texts_of(path):
    return {"".join(text.itertext()) for text in ElementTree.parse(path).iterfind(".//{*}text")}


@pytest.mark.parametrize("n_classes", [2, 77])
def test_the_plots_name_every_class(n_classes, tmp_path):
    X, y = corpus(rows=770, features=200, classes=n_classes)
    labels = np.array([f"${c}$" for c in y])
    report = fst.train(X[:500], labels[:500]).report(X[500:], labels[500:])
    report.plot(tmp_path / "classes.svg")
    assert texts_of(tmp_path / "classes.svg") > {f"class {e['class']}" for e in report.per_class}
    [_, line] = report.plot_calibration().axes[0].lines
    assert line.get_ydata().tolist() == [b["accuracy"] for b in report.bins]


def test_a_plot_shows_the_spaces_at_a_term_s_ends(tmp_path):
    cutter = fst.Vectorizer("chars:3")
    X = cutter.fit_transform(SENTENCES[0])
    found = fst.select(
        X, SENTENCES[1], 2, keep=[" ro", "il "], feature_names=cutter.get_feature_names_out()
    )
    assert found.plot(tmp_path / "terms.svg")._repr_png_().startswith(b"\x89PNG")
    assert texts_of(tmp_path / "terms.svg") > {"␣ro", "il␣"}
