"""What class weights gain and cost, on the test parts."""

import numpy as np

import fst
from bench import corpora
from bench.report import row, table, verdict

SIZES = (25, 50, 100)


def _cells(values: list[float]) -> str:
    return (
        " ".join(f"{value:.3f}".lstrip("0") for value in values) + f", mean {np.mean(values):.3f}"
    )


def main() -> None:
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
