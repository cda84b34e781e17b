"""`fst train` and `predict`."""

from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn import naive_bayes

import fst
from cli_support import TERMS, in_sample_folder, ok, refusal, report, run, table, write_csv
from fst._models import model as linear
from fst._read import source
from fst._store import load

sample = pytest.fixture(in_sample_folder, autouse=True, name="sample")


@pytest.mark.parametrize("name", ["Multinomial", "Complement", "Bernoulli"])
def test_predictions_are_scikit_learn_s(sample, name):
    expected = getattr(naive_bayes, f"{name}NB")(alpha=0.5).fit(sample.X, sample.y)
    accuracy = pytest.approx(expected.score(sample.X_test, sample.y_test))
    line = (
        f"train train.svm --classifier {name} --alpha 0.5 --no-calibrate --test test.svm -o model"
    )
    assert report(line)["accuracy"] == accuracy
    labels = expected.predict(sample.X_test)
    assert ok("predict model test.svm").out.split() == labels.astype(str).tolist()
    heading, *rows = table(ok("predict model test.svm --probabilities").out)
    assert heading == ["prediction", "0", "1", "2", "3"]
    shares = expected.predict_proba(sample.X_test)
    assert np.allclose(np.array(rows, float), np.column_stack([labels, shares]))
    assert report("predict model test.svm")["accuracy"] == accuracy


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--classifier linear", fst.LinearNB()),
        ("--classifier multinomial --alpha AUTO", fst.MultinomialNB(alpha="auto")),
    ],
)
def test_a_tuned_model_of_selected_terms_predicts_raw_text(sample, options, expected):
    trained = report(f"train train.csv --terms words -k 30 --criterion chi2 {options} -o model")
    columns = fst.select(sample.X, sample.y, 30, criterion="chi2").features
    expected.fit(sample.X[:, columns], sample.y)
    name = expected._SMOOTHING
    assert trained[name] == pytest.approx(getattr(expected, f"{name}_"), 0.01)
    assert load("model").feature_names_in_.tolist() == trained["names"]
    texts = [[" ".join(np.repeat(TERMS, row)).upper() + " unseen"] for row in sample.X_test]
    write_csv("new.csv", [["text"], *texts])
    found = report("predict model new.csv")
    assert "accuracy" not in found
    labels = expected.predict(sample.X_test[:, columns])
    assert found["predictions"] == [{"label": f"c{c}"} for c in labels]


def test_named_ids_are_remembered_by_a_model():
    options = "--feature-names terms.txt --min-df 5 -k 10 --criterion chi2 --test test.svm"
    ok("count train.svm -o counts")
    for data in ("train.svm", "counts"):
        accuracy = report(f"train {data} {options} -o model")["accuracy"]
        assert report("predict model test.svm")["accuracy"] == accuracy


@pytest.mark.parametrize("style", ["", "--json", "--probabilities", "--probabilities --json"])
def test_batches_give_the_same_output_as_one_piece(monkeypatch, style):
    ok("train train.svm -o model")
    whole = ok(f"predict model test.svm {style}").out
    monkeypatch.setattr(source, "BLOCK", 500)
    monkeypatch.setattr(linear, "_SCORES_AT_A_TIME", 12)
    assert ok(f"predict model test.svm {style}").out == whole


def test_rows_are_written_before_the_input_ends_but_a_file_only_when_whole(monkeypatch):
    ok("train train.svm -o model")
    monkeypatch.setattr(source, "BLOCK", 500)
    Path("bad.svm").write_text(Path("test.svm").read_text() + "1 oops\n")
    Path("labels").write_text("earlier")
    assert "line 101" in refusal("predict model bad.svm -j 1 -o labels")
    assert Path("labels").read_text() == "earlier"
    result = run("predict model bad.svm -j 1")
    assert result.status == 1
    assert len(result.out.splitlines()) > 50


def test_counts_without_a_sample_give_naive_bayes():
    ok("count train.csv -o counts")
    assert report("train counts --test test.csv -o model")["classifier"] == "multinomial"
    assert "--sample" in refusal("train counts --classifier refined -o model")
    line = "--terms words --classifier linear --sigma 0.3 --no-calibrate --test test.csv -o model"
    assert report(f"train counts {line}") == report(f"train train.csv {line}")


@pytest.mark.parametrize("names", ["", "--feature-names genes.txt"])
def test_a_matrix_of_another_width_is_not_matched_by_position(names):
    sparse.save_npz("train.npz", sparse.csr_array([[5, 0, 1], [0, 5, 1]]))
    sparse.save_npz("wide.npz", sparse.csr_array([[9, 5, 0, 1], [9, 0, 5, 1]]))
    Path("types.txt").write_text("a\nb\n")
    Path("genes.txt").write_text("x\ny\nz\n")
    train = f"train train.npz --labels types.txt {names} -k 2 -o model"
    cause = "has 3 names" if names else "matrix had 3"
    assert cause in refusal(f"{train} --test wide.npz --test-labels types.txt")
    ok(train)
    assert "matrix had 3" in refusal("predict model wide.npz")
    assert ok("predict model train.npz").out.split() == ["a", "b"]
    ok(f"count train.npz --labels types.txt {names} -o narrow")
    assert "matrix had 3" in refusal("select narrow -k 2 --test wide.npz --test-labels types.txt")
    ok("count wide.npz --labels types.txt -o wide")
    assert ("named" if names else "3 and 4 features") in refusal("merge narrow wide -o both")


def test_the_test_data_may_have_another_format(sample):
    sparse.save_npz("train.npz", sparse.csr_array(sample.X.T))
    Path("y.txt").write_text("\n".join(map(str, sample.y)))
    options = "-k 9 --feature-names terms.txt --test test.svm"
    expected = report(f"select train.svm {options}")["accuracy"]
    assert report(f"select train.npz --transpose --labels y.txt {options}")["accuracy"] == expected


def test_a_text_without_any_selected_term_is_predicted():
    ok("train train.csv -k 5 -o model")
    Path("new.csv").write_text("text,language\nunseen words,en\nand more,en\n")
    found = report("predict model new.csv")
    assert len(found["predictions"]) == 2
    assert "accuracy" not in found


def test_an_output_has_the_format_that_its_suffix_promises():
    assert "does not write .json" in refusal("train train.csv -o model.json")
    assert "does not write .xlsx" in refusal("score train.csv -o scores.xlsx")
    ok("score train.csv -k 3 -o top.tsv")
    heading, *rows = (line.split("\t") for line in Path("top.tsv").read_text().splitlines())
    assert heading == ["feature", "name", "chi2", "class"]
    kept = report("select train.csv -k 3 --keep top.tsv")["names"]
    assert kept == sorted(row[1] for row in rows)
