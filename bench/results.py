"""What class weights, calibration and samples gain and cost, on the test parts."""

import numpy as np

import fst
from bench import corpora
from bench.report import row, table, verdict

SIZES = (25, 50, 100)


def _cells(values: list[float]) -> str:
    return (
        " ".join(f"{value:.3f}".lstrip("0") for value in values) + f", mean {np.mean(values):.3f}"
    )


def balanced() -> None:
    table(
        "Class weights, k = 25 / 50 / 100",
        "Data",
        "class_weight",
        "Macro F1",
        "Accuracy",
        "Must, aim",
        "",
    )
    cortex = fst.read(corpora.folder("cortex") / "train.h5ad", label="cell_type")
    unseen = fst.read(corpora.folder("cortex") / "test.h5ad", like=cortex)
    for name, (train, test) in {
        "reuters52": corpora.load("reuters52"),
        "cortex": ([cortex], [unseen]),
    }.items():
        for weight in (None, "balanced"):
            reports = [fst.train(*train, k=k, class_weight=weight).report(*test) for k in SIZES]
            f1, goals = [report.macro_f1 for report in reports], ("", "")
            if weight and name == "reuters52":
                goals = ".52, .56", verdict("balanced", np.mean(f1) >= 0.52, np.mean(f1) >= 0.56)
            row(name, weight, _cells(f1), _cells([report.accuracy for report in reports]), *goals)


def calibrated() -> None:
    table(
        "Calibration, k = 500",
        "Data",
        "Error, plain",
        "Error, calibrated",
        "Accuracy, plain",
        "Accuracy, calibrated",
    )
    figures = []
    for name in corpora.TEXTS:
        train, test = corpora.load(name)
        reports = [fst.train(*train, k=500, calibrate=on).report(*test) for on in (False, True)]
        figures.append(
            [report.calibration_error for report in reports] + [r.accuracy for r in reports]
        )
        row(name, *(f"{value:.3f}" for value in figures[-1]))
    _, error, plain, accuracy = means = np.mean(figures, axis=0)
    row("mean", *(f"{value:.3f}" for value in means))
    outcome = verdict("calibration", error <= 0.04 and plain - accuracy <= 0.015, error <= 0.02)
    print(f"\nThe mean error must be at most 0.04, and the aim is 0.02: {outcome}.")


def sampled() -> None:
    table("Merged counts of dialogues, k = 500", "sample", "Criterion", "Accuracy", "Must", "")
    folder = corpora.folder("dialogues")
    for size in (None, 20_000):
        shards = [fst.count(part, sample=size) for part in sorted(folder.glob("part-*"))]
        model = fst.train(fst.merge(shards), k=500, min_df=2)
        accuracy = model.score(fst.read(folder / "test.csv.gz", like=model))
        goals = (".592", verdict("shards", accuracy >= 0.592)) if size else ("", "")
        row(size, model.selection_.criterion, f"{accuracy:.3f}", *goals)


def main() -> None:
    sampled()
    balanced()
    calibrated()
