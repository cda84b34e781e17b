"""Categories and numbers beside the texts."""

import math
import pickle
import shutil
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fst
import recipes
from cli_support import ok, refusal, report
from fst._data import field_survey
from fst._data.fields import joined_rows
from fst._data.terms import Terms
from read_support import case, empty_folder, said, write  # noqa: F401

COLUMNS = {"text": ["subject", "body"], "feature": ["channel", "amount"]}


def tickets(n_rows, seed=0):
    """The text, the channel and the sign of the amount each give a third of the label."""
    rng = np.random.default_rng(seed)
    topic = rng.choice(["card", "parcel"], n_rows)
    frame = pd.DataFrame(
        {
            "subject": [f"About my {name} of May {rng.integers(30)}" for name in topic],
            "body": [" ".join(rng.choice(["it", "is", "late", "so", "now"], 7)) for _ in topic],
            "channel": rng.choice(["Web", "phone"], n_rows),
            "amount": (rng.choice([-1, 1], n_rows) * rng.uniform(20, 500, n_rows)).round(2),
        }
    )
    sign = np.where(frame["amount"] < 0, "refund", "charge")
    return frame, (topic.astype(object) + " " + frame["channel"] + " " + sign).tolist()


@pytest.fixture(scope="module")
def model():
    return fst.train(*tickets(600))


def test_the_telling_column_is_used_only_when_it_is_named():
    path = case("files/tickets.csv")
    shutil.copy(path, "test.csv")
    line = "train --label queue --test test.csv -o a.fst"
    assert report(line, path, "--feature", "channel")["accuracy"] == 1
    data = fst.read(path, label="queue")
    assert "'channel', 'amount'. To learn from one, name it with feature (--feature)" in said(data)
    assert not [name for name in data.feature_names if "=" in name]


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_a_frame_is_taken_as_it_is(model, convert):
    frame, y = tickets(600)
    new, truth = tickets(200, 1)
    trained = fst.train(convert(frame), y)
    assert trained.score(convert(new), truth) > 0.97
    reordered = convert(new.assign(other=1)[["amount", "other", "channel", "body", "subject"]])
    np.testing.assert_array_equal(trained.predict_proba(reordered), model.predict_proba(new))


def test_two_columns_of_text_are_joined():
    frame, y = tickets(60)
    model = fst.train(frame[["subject", "body"]], y)
    joined = (frame["subject"] + "\n" + frame["body"]).tolist()
    np.testing.assert_allclose(
        model.predict_proba(frame), fst.train(joined, y).predict_proba(joined)
    )


@pytest.mark.parametrize("is_large", [False, True])
def test_files_give_the_model_that_the_frame_does(request, is_large):
    if is_large:
        request.getfixturevalue("all_is_large")
    frame, y = tickets(900)
    frame.loc[::17, "amount"] = None
    frame.loc[::19, "channel"] = None
    expected = fst.train(frame, y).predict_proba(frame)
    table = frame.assign(label=y)
    table.to_csv("a.csv", index=False, na_rep="")
    table.to_csv("b.csv", index=False, sep=";", decimal=",")
    table.to_parquet("a.parquet")
    table.to_json("a.jsonl", orient="records", lines=True)
    for path in "a.csv", "b.csv", "a.parquet", "a.jsonl":
        fst.save(fst.train(path, **COLUMNS), "model.fst")
        rows = fst.predict("model.fst", path, probabilities=True)
        np.testing.assert_allclose([row["probabilities"] for row in rows], expected, rtol=1e-9)
        assert rows.report.accuracy > 0.9


def test_new_and_missing_values_are_fine(model):
    row = {"subject": "About my card", "body": None, "channel": " WEB", "amount": -1e9}
    assert model.predict([row]).tolist() == ["card Web refund"]
    odd = [row | {"channel": "fax", "amount": value} for value in (None, math.nan, "n/a", math.inf)]
    assert len({tuple(shares) for shares in model.predict_proba(odd)}) == 1
    assert model.predict(odd)[0].startswith("card")


def test_a_model_names_the_columns_that_it_lacks(model):
    frame, _ = tickets(5)
    with pytest.raises(ValueError, match="needs the columns 'channel', 'amount'"):
        model.predict(["About my card"])
    with pytest.raises(ValueError, match="lacks the columns 'amount'"):
        model.predict(frame.drop(columns="amount"))
    fst.save(model, "model.fst")
    frame.drop(columns="channel").to_csv("a.csv", index=False)
    assert "needs the columns 'channel'" in refusal("predict model.fst a.csv")
    frame.drop(columns="body").to_csv("b.csv", index=False)
    assert "only some of them are here" in refusal("predict model.fst b.csv")
    frame.assign(label="x").to_csv("c.csv", index=False)
    with pytest.raises(ValueError, match="read it with like"):
        model.predict(fst.read("c.csv", text="body", feature=["amount", "channel"]))


@pytest.mark.parametrize(
    "cell", ["$12", "1,200", "1,200.50", "1.200,50", "1 200", "12 €", "(3)", "3.5-"]
)
def test_a_formatted_number_does_not_pass_for_a_category(cell):
    path = write("a.tsv", f"text\tamount\tlabel\nred wine\t5\tx\nblue sky\t{cell}\ty\n")
    with pytest.raises(ValueError, match="line 3: the column 'amount' holds"):
        fst.read(path, feature="amount")


def test_a_point_between_semicolons_is_decimal_only_if_another_shows_it():
    def terms(*cells):
        rows = "".join(f"red wine;{cell};{'xy'[i % 2]}\n" for i, cell in enumerate(cells))
        return fst.read(write("a.csv", "text;n;label\n" + rows), feature="n").feature_names.tolist()

    for other in "7", "12,5":
        with pytest.raises(ValueError, match=r"line 2: the column 'n' holds '1\.200'"):
            terms("1.200", other)
    assert terms("1.200", "-0.5") == terms("1,2", "-0,5") == terms("1.2", "\N{MINUS SIGN}.5")


def test_counts_with_a_stray_column_are_not_taken_for_texts():
    frame = pd.DataFrame({"sample": list("abcd"), "g1": [1, 0, 2, 0], "g2": [0, 3, 0, 1]})
    with pytest.raises(ValueError, match="words in 'sample', but no column of texts"):
        fst.train(frame, list("xyxy"))
    model = fst.train(frame, list("xyxy"), text=[], feature=["g1", "g2"])
    assert model.predict(frame).tolist() == list("xyxy")


def test_whole_numbers_that_recur_are_also_categories():
    shops = np.random.default_rng(0).integers(100, 200, 1500)
    frame = pd.DataFrame({"text": "the same words again here", "shop": shops})
    assert fst.train(frame, shops % 2, text="text", feature="shop").score(frame, shops % 2) == 1


def test_selection_and_reasons_name_the_cells(model):
    frame, y = tickets(600)
    small = fst.train(frame, y, k=12)
    assert {"channel=Web", "channel=phone"} & set(small.feature_names_in_)
    assert any(name.startswith("amount") for name in fst.select(frame, y, 8).names)
    assert small.score(*tickets(200, 1)) > 0.9
    [why] = model.explain(frame[:1])
    channel, amount = frame.loc[0, ["channel", "amount"]]
    assert {f"channel={channel}", f"amount={amount}"} <= why["words"].keys()
    for parts in why["words"], why["terms"]:
        assert why["prior"] + sum(parts.values()) == pytest.approx(why["log_odds"])
    frame.assign(label=y).to_csv("a.csv", index=False)
    assert "channel=" in ok("select a.csv --text subject --feature channel -k 3").out
    assert "give the files to train" in refusal("count a.csv --feature channel -o a.fst")


@pytest.mark.parametrize("language", recipes.RUNS)
@pytest.mark.parametrize("options", [{}, {"k": 20, "terms": "chars"}])
def test_both_recipes_give_the_same_answers(language, options):
    if language == "javascript" and not shutil.which("node"):
        pytest.skip("Node is not installed")
    frame, y = tickets(300)
    frame["shop"] = np.arange(300) % 50
    frame.loc[::9, "amount"] = None
    model = fst.train(frame, y, **options)
    rows = frame[:40].astype(object).where(frame.notna(), None).to_dict("records")
    rows += [
        rows[1] | {"channel": " wEB ", "amount": "NA"},
        rows[1] | {"channel": 3, "shop": "7.0"},
    ]
    fst.export(model, "weights.json")
    texts = [f"{row['subject']}\n{row['body']}" for row in rows]
    labels, probabilities = recipes.answers(language, texts, cells=rows)
    assert labels == model.predict(rows).tolist()
    np.testing.assert_allclose(probabilities, model.predict_proba(rows), atol=1e-9)


def test_a_pickle_and_a_retrained_model_keep_the_columns(model):
    frame, y = tickets(300, 2)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict(frame), model.predict(frame)
    )
    frame.assign(label=y).to_csv("a.csv", index=False)
    assert fst.train("a.csv", previous=model).changes_["changed"] < 0.05


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=400))
def test_a_number_gives_just_the_ranges_that_hold_it(numbers):
    cells = list(map(repr, numbers))
    rows = joined_rows([""] * len(cells), {"x": cells})
    [field] = field_survey.with_fields(Terms(), ["x"], rows, 1).fields
    assert len(set(field.terms)) == len(field.terms)
    for number, cell in zip(numbers, cells, strict=True):
        holding = [i for i, (low, high) in enumerate(field.ranges) if low <= number < high]
        places = [place - len(field.categories) for place in field.places_of(cell)]
        assert [place for place in places if place >= 0] == holding
        assert places


def test_ranges_hold_equally_many_rows_however_many_numbers_there_are(monkeypatch):
    monkeypatch.setattr(field_survey, "_MOST_VALUES", 2000)
    numbers = np.sort(np.random.default_rng(0).lognormal(size=16_000))
    parts = (
        joined_rows([""] * 1000, {"x": list(map(str, some))}) for some in np.split(numbers, 16)
    )
    [field] = field_survey.FieldSurvey.of(["x"], parts).terms(Terms(), 1).fields
    sizes = Counter(np.searchsorted(field.cuts, numbers).tolist())
    assert len(sizes) == field_survey.MOST_RANGES
    assert max(sizes.values()) < 1.6 * min(sizes.values())


def with_one_column(cells):
    return pd.DataFrame({"body": [f"help me with card {i // 2}" for i in range(60)], "c": cells})


@pytest.mark.parametrize(
    "cells",
    [
        ["1.1", "1.10"] * 30,
        ["007", "7"] * 30,
        ["123456789012345678", "123456789012345679"] * 30,
        pd.cut([1, 9] * 30, 2),
    ],
)
def test_categories_stay_apart_though_they_look_like_numbers(cells):
    frame, y = with_one_column(cells), ["a", "b"] * 30
    fst.save(fst.train(frame, y), "model.fst")
    frame.to_csv("a.csv", index=False)
    assert fst.load("model.fst").predict(frame).tolist() == y
    assert [row["label"] for row in fst.predict("model.fst", "a.csv")] == y


def test_a_frame_s_formatted_numbers_do_not_pass_for_texts():
    with pytest.raises(ValueError, match="without a currency"):
        fst.train(with_one_column([f"{1000 + 137.5 * i:,.2f}" for i in range(60)]), [0, 1] * 30)


def test_a_frame_may_have_numbered_or_nested_columns():
    frame, y = with_one_column(["web", "mail"] * 30), ["a", "b"] * 30
    numbered = frame.set_axis([0, 1], axis=1)
    assert fst.train(numbered, y).predict(numbered).tolist() == y
    records = [{"body": body, "meta": {"c": c}} for body, c in frame.to_numpy()]
    model = fst.train(records, y, text="body", feature="meta.c")
    assert model.predict(pd.DataFrame(records)).tolist() == y
    with pytest.raises(ValueError, match="has no field 'c'"):
        model.predict([{"body": "help", "meta": {"d": 1}}])
