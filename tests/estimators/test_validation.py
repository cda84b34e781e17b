"""The caller's own held-out rows, and the AUC and the confusion matrix of a report."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import confusion_matrix, roc_auc_score

import fst
from cli_support import ok, refusal
from fst._results import roc
from made_up import BASES, sentences

TRAIN, LATER = sentences(300), sentences(200, 1, share=0.15)


@pytest.mark.parametrize(
    "options", [{}, {"k": 30}, {"k": "auto"}, {"classifier": "multinomial"}, {"precision": 0.8}]
)
def test_validation_rows_are_held_out_and_give_the_report(options):
    model = fst.train(*TRAIN, validation=LATER, **options)
    expected = model.report(*LATER)
    for name in "accuracy", "coverage", "precision", "calibration_error":
        assert getattr(model.validation_, name) == pytest.approx(getattr(expected, name), abs=0.011)
    assert model.validation_.accuracy < fst.train(*TRAIN).validation_.accuracy - 0.05
    assert_array_equal(model.coef_, fst.train(*TRAIN, **model.settings_).coef_)


def test_harder_validation_rows_make_the_model_less_sure():
    noisy = LATER[0], np.where(np.arange(200) < 80, (LATER[1] + 1) % 3, LATER[1])
    assert fst.train(*TRAIN, validation=noisy).predict_proba(TRAIN[0]).max() < 0.9


def test_validation_rows_of_an_unknown_class_count_as_wrong():
    texts, labels = sentences(400, 2, n_classes=4)
    model = fst.train(*TRAIN, validation=(texts, labels), precision=0.85)
    assert model.validation_.accuracy == pytest.approx(model.report(texts, labels).accuracy, 0.01)
    assert model.report(*sentences(2000, 3, n_classes=4)).precision > 0.85
    assert "count as wrong: '3'" in str(model.validation_.notes)


def test_validation_of_a_frame_of_several_labels_and_of_lineages():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 3
    X = (
        pd.DataFrame(rng.poisson(1 + 2 * np.eye(3, 8)[y]))
        .add_prefix("g")
        .assign(rare=np.eye(400)[0])
    )
    tags = [[f"t{label}", "all"] for label in y]
    for labels in y, tags:
        held_out = X[300:].iloc[:, ::-1], labels[300:]
        model = fst.train(X[:300], labels[:300], min_df=2, validation=held_out)
        assert model.validation_.micro_f1 == pytest.approx(model.report(*held_out).micro_f1, 0.02)

    genera = ["".join(rng.choice(BASES, 300)) for _ in range(4)]
    lineages = ["a;w", "a;x", "b;y", "b;z"]
    model = fst.train(genera[:3], lineages[:3], ranks=";", validation=(genera, lineages))
    assert model.validation_.ranks[0]["accuracy"] > 0.7


def test_validation_rows_are_matched_as_new_rows_are():
    anndata = pytest.importorskip("anndata")
    y = np.arange(300) % 3
    X = pd.DataFrame(np.random.default_rng(0).poisson(1 + 4 * np.eye(3, 12)[y]))
    expected = fst.train(X[:200], y[:200], validation=(X[200:], y[200:])).validation_.accuracy
    model = fst.train(X[:200], y[:200], validation=(X[200:].iloc[:, ::-1], y[200:]))
    assert model.validation_.accuracy == expected > 0.8
    cells = anndata.AnnData(X.to_numpy(float), obs={"kind": y})
    assert fst.train(cells[:200], "kind", validation=cells[200:]).validation_.accuracy == expected


@pytest.mark.parametrize("as_counts", [False, True])
def test_a_note_counts_the_validation_rows_that_copy_training_rows(as_counts):
    texts = TRAIN[0] + [f"{text} #{i + 100}" for i, text in enumerate(TRAIN[0][:60])] + LATER[0]
    y = np.concatenate([TRAIN[1], TRAIN[1][:60], LATER[1]])
    X = fst.Vectorizer().fit_transform(texts) if as_counts else texts
    model = fst.train(X[:300], y[:300], validation=(X[300:], y[300:]))
    assert "flatter the validation: 60 rows of 260" in str(model.validation_.notes)


@pytest.mark.parametrize(
    ("validation", "cause"),
    [
        (LATER[0], "pair of rows and labels"),
        ((LATER[0], None), "validation data needs a label"),
        ((LATER[0], ["other"] * 200), "no label of the validation data"),
        ((np.ones((200, 4)), LATER[1]), "4 features"),
    ],
)
def test_bad_validation_rows_are_refused(validation, cause):
    with pytest.raises(ValueError, match=cause):
        fst.train(*TRAIN, validation=validation)


def test_the_command_takes_a_file_of_validation_rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, (texts, labels) in {"a.csv": TRAIN, "b.csv": LATER}.items():
        pd.DataFrame({"text": texts, "label": labels}).to_csv(name, index=False)
    found = json.loads(ok("train a.csv --validation b.csv -o m --json").out)["validation"]
    assert found["accuracy"] == fst.train(*TRAIN, validation=LATER).validation_.accuracy
    assert "also training data" in refusal("train a.csv --validation a.csv -o m")
    assert "also validation data" in refusal("train a.csv --validation b.csv --test b.csv -o m")


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_report_has_scikit_learn_s_auc_and_confusion_matrix(n_classes, tmp_path):
    model = fst.train(*sentences(200, 0, n_classes, 0.1), k=10)
    texts, y = sentences(500, 1, n_classes, 0.1)
    weights = np.random.default_rng(0).random(500)
    assert_array_equal(
        model.report(texts, y).confusion_matrix, confusion_matrix(y, model.predict(texts))
    )
    report = model.report(texts, y, weights)
    assert_allclose(
        report.confusion_matrix, confusion_matrix(y, model.predict(texts), sample_weight=weights)
    )
    if n_classes == 2:
        shares = model.predict_proba(texts)[:, 1]
        assert report.auc == pytest.approx(roc_auc_score(y, shares, sample_weight=weights))
    else:
        assert report.auc is None
    assert model.report(texts[:1], y[:1]).auc is None
    fst.save(model, tmp_path / "model")
    loaded = fst.load(tmp_path / "model").validation_
    assert loaded.auc == model.validation_.auc
    assert_array_equal(loaded.confusion_matrix, model.validation_.confusion_matrix)


def test_the_auc_of_very_many_rows_takes_bounded_memory(monkeypatch):
    monkeypatch.setattr(roc, "_MOST_EXACT", 2000)
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=50_000)
    shares = 1 / (1 + np.exp(rng.normal(-truth)))
    curve = roc.Roc()
    for rows in np.split(np.arange(50_000), 50):
        curve.add(shares[rows], truth[rows], np.ones(1000))
        assert sum(map(len, curve._probabilities)) <= 4000
    assert curve.area() == pytest.approx(roc_auc_score(truth, shares), abs=1e-4)
