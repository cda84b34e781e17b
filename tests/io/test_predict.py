"""`fst.predict`."""

import numpy as np
import pytest

import fst
from cli_support import write_csv
from fst._models import model as linear
from support import SENTENCES

TEXTS, LABELS = SENTENCES
MODEL = fst.train(TEXTS[:30], LABELS[:30], 8, calibrate=True)
ROWS = [*TEXTS, "", "nothing known"]


@pytest.mark.parametrize("source", ["memory", "file"])
def test_each_row_gets_what_the_model_s_methods_give(source, tmp_path, monkeypatch):
    monkeypatch.setattr(linear, "_SCORES_AT_A_TIME", 1)
    write_csv(tmp_path / "a.csv", [["text", "n"], *([text, "x"] for text in ROWS)])
    notes, shares = [], MODEL.predict_proba(ROWS)
    options = {"probabilities": True, "top": 2, "threshold": 0.7, "explain": True, "ids": True}
    data = ROWS if source == "memory" else tmp_path / "a.csv"
    predictions = fst.predict(MODEL, data, notify=notes.append, **options)
    for i, (row, own, why) in enumerate(zip(predictions, shares, MODEL.explain(ROWS), strict=True)):
        top = [
            {"label": MODEL.classes_[c], "probability": own[c]}
            for c in np.argsort(-own, kind="stable")[:2]
        ]
        label = why["label"] if own.max() >= 0.7 else None
        sure = {"probability": own.max(), "probabilities": own.tolist(), "top": top}
        assert row == why | sure | {"id": i + 1, "label": label}
    unknown = sum(not why["terms"] for why in MODEL.explain(ROWS))
    assert f"In {unknown} rows there is no term of the model" in notes[-2]
    assert f"left {(shares.max(axis=1) < 0.7).sum()} rows without a label" in notes[-1]
    assert (predictions.n_rows, predictions.report) == (len(ROWS), None)


def test_labelled_rows_get_the_model_s_report(tmp_path):
    write_csv(tmp_path / "a.csv", [["text", "label"], *zip(TEXTS, LABELS, strict=True)])
    predictions = fst.predict(MODEL, tmp_path / "a.csv")
    assert [row["label"] for row in predictions] == MODEL.predict(TEXTS).tolist()
    ours, expected = vars(predictions.report), vars(MODEL.report(TEXTS, LABELS))
    assert ours["bins"] == [pytest.approx(own, 1e-12) for own in expected["bins"]]
    assert ours["calibration_error"] == pytest.approx(expected["calibration_error"], 1e-12)
    assert ours | {"bins": 0, "calibration_error": 0} == expected | {
        "bins": 0,
        "calibration_error": 0,
    }


def test_a_threshold_on_raw_probabilities_gets_a_note():
    notes = []
    list(
        fst.predict(
            fst.train(TEXTS, LABELS, calibrate=False), TEXTS, threshold=0.9, notify=notes.append
        )
    )
    assert "--calibrate" in notes[0]


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (ROWS, {"top": 0}, "--top"),
        (ROWS, {"threshold": 90}, "between 0 and 1"),
        (ROWS, {"text": "a"}, "no use but with a file"),
        ("one text alone", {}, r"write \[text\]"),
    ],
)
def test_refusals(data, options, cause):
    with pytest.raises(ValueError, match=cause):
        fst.predict(MODEL, data, **options)
