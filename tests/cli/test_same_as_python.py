"""Each command gives what its function gives, on banking77, and refuses in the same words."""

import json
from pathlib import Path

import numpy as np
import pytest

import fst
from cli_support import in_sample_folder, ok, refusal, report, table

sample = pytest.fixture(in_sample_folder, autouse=True, name="sample")
MEASURES = "accuracy", "macro_f1", "majority", "per_class"


@pytest.fixture
def banking(shared):
    for part in ("train", "test"):
        Path(f"{part}.csv").write_bytes(
            (shared / "data" / "banking77" / f"{part}.csv").read_bytes()
        )
    train = fst.read("train.csv", min_df=2)
    return train, fst.read("test.csv", like=train)


def assert_reports(fields, expected):
    assert [fields[name] for name in MEASURES] == [getattr(expected, name) for name in MEASURES]


def test_select(banking):
    line = "select train.csv --min-df 2 -k 30 --test test.csv --balanced"
    line += " --criterion-params alpha=0.5,beta=3"
    options = {"class_weight": "balanced", "criterion_params": {"alpha": 0.5, "beta": 3}}
    found, fields = fst.select(banking[0], k=30, test=banking[1], **options), report(line)
    assert (fields["names"], fields["value"], fields["gains"]) == (
        found.names,
        found.value,
        found.details["gain"],
    )
    assert_reports(fields, found.report)
    heading, *rows = table(ok(f"{line} --csv --details").out)
    assert rows == found.to_frame()[heading].astype(str).to_numpy().tolist()


def test_score(banking):
    fields = report("score train.csv --min-df 2 --score information-gain")
    assert (
        fields["scores"] == fst.score(banking[0], "information-gain")[fields["features"]].tolist()
    )
    assert len(fields["features"]) == banking[0].X.shape[1]


def test_evaluate(banking):
    line = "evaluate train.csv --min-df 2 -k 5,20 --cv 2 --classifier complement"
    line += " --alpha 0.5 --scoring macro-f1"
    options = {"classifier": "complement", "alpha": 0.5, "scoring": "macro_f1"}
    result, fields = fst.evaluate(banking[0], k=[5, 20], cv=2, **options), report(line)
    for name in ("results", "baseline", "best_k", "majority"):
        assert fields[name] == getattr(result, name)
    assert fields["per_class"] == result.report.per_class
    assert [term["folds"] for term in fields["terms"]] == result.terms["folds"]
    heading, *rows = table(ok(f"{line} --csv").out)
    assert heading == result.to_frame().columns.tolist()
    assert np.array(rows, float).tolist() == result.to_frame().to_numpy().tolist()


def test_train_predict_and_export(banking):
    fields = report(
        "train train.csv --min-df 2 -k 30 --alpha auto --calibrate --test test.csv -o theirs"
    )
    model = fst.train(banking[0], k=30, min_df=2, alpha="auto", calibrate=True)
    fst.save(model, "ours")
    assert Path("ours").read_bytes() == Path("theirs").read_bytes()
    assert_reports(fields, model.report(banking[1]))
    fields = report("predict theirs test.csv --top 2 --threshold 0.5 --explain --ids")
    assert fields["predictions"] == list(
        fst.predict(model, "test.csv", top=2, threshold=0.5, explain=True, ids=True)
    )
    assert_reports(fields, model.report(banking[1]))
    ok("export theirs -o theirs.json")
    fst.export(model, "ours.json")
    assert json.loads(Path("ours.json").read_text()) == json.loads(Path("theirs.json").read_text())


@pytest.mark.usefixtures("banking")
def test_count_and_merge():
    for part in ("train", "test"):
        ok(f"count {part}.csv --terms chars:2-3 --sample 500 -o {part}.fst")
    ok("merge train.fst test.fst -o theirs")
    fst.save(fst.count(["train.csv", "test.csv"], terms="chars:2-3", sample=500), "counted")
    fst.save(fst.merge(["test.fst", "train.fst"]), "merged")
    assert (
        Path("counted").read_bytes() == Path("merged").read_bytes() == Path("theirs").read_bytes()
    )


@pytest.mark.parametrize(
    ("line", "call"),
    [
        (
            "select train.csv -k 3 --search sideways",
            lambda d: fst.select(d, k=3, search="sideways"),
        ),
        ("select train.csv -k 3 --criterion best", lambda d: fst.select(d, k=3, criterion="best")),
        ("select train.csv -k 3 --time-limit -1", lambda d: fst.select(d, k=3, time_limit=-1.0)),
        ("select train.csv -k 3 --sample few", lambda d: fst.select(d, k=3, sample="few")),
        (
            "select train.csv -k 3 --criterion-params beta=0",
            lambda d: fst.select(d, k=3, criterion_params={"beta": 0}),
        ),
        (
            "select train.csv -k 3 --terms chars:9-1",
            lambda d: fst.read("train.csv", terms="chars:9-1"),
        ),
        ("select train.csv -k 3 --plot a.bmp", lambda d: fst.select(d, k=3).plot("a.bmp")),
        ("score train.csv --score best", lambda d: fst.score(d, "best")),
        ("evaluate train.csv --scoring best", lambda d: fst.evaluate(d, scoring="best")),
        ("train train.csv -o a --sigma 1", lambda d: fst.train(d, sigma=1)),
        ("train train.csv -o a --alpha much", lambda d: fst.train(d, alpha="much")),
        ("train train.csv -o a --classifier forest", lambda d: fst.train(d, classifier="forest")),
        (
            "train train.csv -o a --delta 1 --search floating",
            lambda d: fst.train(d, delta=1, search="floating"),
        ),
        ("count train.csv -o a --min-df 2", lambda d: fst.count("train.csv", min_df=2)),
        ("count train.csv ./train.csv -o a", lambda d: fst.count(["train.csv", "./train.csv"])),
        ("count train.csv -o a --sample 0", lambda d: fst.count("train.csv", sample=0)),
        ("merge train.csv -o a", lambda d: fst.merge(["train.csv"])),
        ("predict train.csv test.csv", lambda d: fst.predict("train.csv", "test.csv")),
        ("export train.csv -o a.json", lambda d: fst.export("train.csv", "a.json")),
    ],
)
def test_bad_input_gets_the_same_message(line, call):
    with pytest.raises(ValueError, match=r"\w") as caught:
        call(fst.read("train.csv"))
    assert refusal(line) == f"Error: {caught.value}"
