"""The suite: `train` with no option, on every case of `bench.cases`, beside a linear SVM."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import fst
from bench import models
from bench.cases import Case, Draw, Rows, cases
from bench.report import row, table, verdict

SURE = 0.99
PRECISION = 0.9


def given(X: Any) -> Any:
    return X.tolist() if X.dtype == object else X


def svm_accuracy(source: str, draw: Draw) -> float:
    """The SVM of `bench.models` for texts. Tables and 8-mers get the same tf-idf."""
    train, test, _ = draw
    if train.X.dtype != object:
        terms = TfidfTransformer(sublinear_tf=True)
    elif source == "rrna":
        terms = TfidfVectorizer(analyzer="char", ngram_range=(8, 8), sublinear_tf=True, min_df=2)
    else:
        # A handful of texts may have no word in common.
        return models.svm(train.X, train.y, 2 if len(train.y) > 9 else 1).score(test.X, test.y)
    return make_pipeline(terms, LinearSVC(C=0.5)).fit(train.X, train.y).score(test.X, test.y)


def trained(rows: Rows, **options: Any) -> fst.Classifier:
    return fst.train(given(rows.X), rows.y, groups=rows.groups, **options)


def measured(draw: Draw, **options: Any) -> dict[str, float]:
    """The figures of one draw. The model is the same with `precision`, where that is granted."""
    train, test, others = draw
    try:
        model = trained(train, precision=PRECISION, **options)
    except ValueError as error:
        if "no threshold reaches" not in str(error):
            raise
        model = trained(train, **options)
    report = model.report(given(test.X), test.y)
    probabilities = model.predict_proba(given(test.X))
    is_sure = probabilities.max(axis=1) > SURE
    is_wrong = model.classes_[probabilities.argmax(axis=1)] != test.y
    figures = {
        "accuracy": report.accuracy,
        "gap": model.validation_.accuracy - report.accuracy,
        "calibration": report.calibration_error,
        "sure": is_sure.sum(),
        "sure and wrong": (is_sure & is_wrong).sum(),
        "granted": model.threshold_ is not None,
        "held": model.threshold_ is not None and report.precision >= PRECISION,
        "others sure": np.nan,
    }
    if others is not None:
        figures["others sure"] = np.mean(model.predict_proba(given(others)).max(axis=1) > SURE)
    return figures


def figures_of(every: Iterable[Case]) -> pd.DataFrame:
    """A row for each draw."""
    return pd.DataFrame(
        {"kind": case.kind, "source": case.source, "svm": svm_accuracy(case.source, draw)}
        | measured(draw)
        for case in every
        for draw in case.draws()
    )


def show(draws: pd.DataFrame) -> None:
    """A cell is the mean of one case's draws, and a mean is that of the cells."""
    cells = draws.groupby(["kind", "source"], sort=False).mean()
    cells["lead"] = cells["accuracy"] - cells["svm"]
    kinds = cells.groupby("kind", sort=False)

    table("Accuracy", "Rows", "fst", "SVM", "Worst cell, beside the SVM", "Must: the SVM's; -0.03")
    for kind, of_kind in kinds:
        _, source = of_kind["lead"].idxmin()
        worst = of_kind["lead"].min()
        outcome = verdict(f"suite, {kind}", of_kind["lead"].mean() >= 0 and worst >= -0.03)
        means = (f"{of_kind[name].mean():.3f}" for name in ("accuracy", "svm"))
        row(kind, *means, f"{worst:+.3f} ({source})", outcome)

    columns = "Calibration error", "Worst cell", "Labels above .99", "Of those, wrong", "Must: 1.5%"
    table("Calibration", "Rows", *columns)
    for kind, of_kind in kinds:
        sure, wrong = draws.loc[draws["kind"] == kind, ["sure", "sure and wrong"]].sum()
        errors = of_kind["calibration"]
        worst = f"{errors.max():.3f} ({errors.idxmax()[1]})"
        outcome = verdict(f"labels above .99, {kind}", wrong <= 0.015 * sure)
        row(kind, f"{errors.mean():.3f}", worst, f"{sure:,}", f"{wrong / (sure or 1):.1%}", outcome)
    share = cells["others sure"].mean()
    outcome = verdict("other classes above .99", share <= 0.05)
    print(f"\nWith two classes, {share:.1%} of other classes' rows get above .99: {outcome}.")

    columns = "Validation less test", "Mean size in a cell", "Worst cell"
    table("What `train` promises", "Rows", *columns, f"precision={PRECISION}: held, of granted")
    for kind, of_kind in [*kinds, ("all", cells)]:
        gaps = of_kind["gap"]
        worst = gaps.abs().idxmax()
        of_draws = draws if kind == "all" else draws[draws["kind"] == kind]
        held = f"{of_draws['held'].sum()} of {of_draws['granted'].sum()}"
        sizes = f"{gaps.abs().mean():.3f}"
        row(kind, f"{gaps.mean():+.3f}", sizes, f"{gaps[worst]:+.3f} ({worst[1]})", held)
    gaps = cells["gap"].mean(), cells.loc["near-copies", "gap"].mean()
    print(f"\nThe mean gap (must: 0.03): {verdict('gap', max(map(abs, gaps)) <= 0.03)}.")
    outcome = verdict("precision", draws["held"].sum() >= 0.9 * draws["granted"].sum())
    print(f"The precision (must: nine times in ten): {outcome}.")


def main() -> None:
    show(figures_of(cases()))
