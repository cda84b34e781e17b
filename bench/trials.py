"""The evidence for `chars:1-5` of raw counts, and for 50,000 judges. It uses no test part."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.model_selection import KFold

import fst
from bench import corpora
from bench.accuracy import SIZES, score_row
from bench.report import row, table

VARIANTS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "chars:1-5": ("chars", np.asarray),
    "chars:1-4": ("chars:1-4", np.asarray),
    "chars:1-7": ("chars:1-7", np.asarray),
    "chars:2-5": ("chars:2-5", np.asarray),
    "chars:1-5, log2(1 + x)": ("chars", lambda counts: np.log2(1 + counts)),
    "chars:1-5, presence": ("chars", np.sign),
}


def _by_size(X: Any, y: Any, train: Any, test: Any, **options: Any) -> list[float]:
    found = fst.select(X[train], y[train], max(SIZES), **options)
    columns = (X[:, np.asarray(found.subsets[k])] for k in SIZES)
    return [
        fst.MultinomialNB().fit(own[train], y[train]).score(own[test], y[test]) for own in columns
    ]


def _cross_validated(name: str, terms: str, damp: Callable[[Any], Any]) -> Any:
    texts, y = corpora.texts(name)[0]
    X = fst.Vectorizer(terms, min_df=2).fit_transform(texts)
    X.data = damp(X.data)
    return np.mean(
        [_by_size(X, y, *fold) for fold in KFold(3, shuffle=True, random_state=0).split(X)], axis=0
    )


def main() -> None:
    table(
        "Kinds of substring, by 3-fold cross-validation on the train parts",
        "Terms",
        *corpora.RAW,
        "Mean",
    )
    for label, variant in VARIANTS.items():
        score_row(label, [_cross_validated(name, *variant) for name in corpora.RAW])
    table(
        "Judges, with a fifth of the train dialogues held out",
        "sample",
        "k = 50 / 100 / 200 / 500",
        "Mean",
        "Time",
    )
    (X, y), dialogue = corpora.dialogues()
    for sample in (5_000, 20_000, 50_000, "all"):
        start = time.perf_counter()
        scores = _by_size(X, y, dialogue % 5 > 0, dialogue % 5 == 0, sample=sample)
        cells = " ".join(f"{score:.3f}".lstrip("0") for score in scores)
        row(sample, cells, f"{np.mean(scores):.4f}", f"{time.perf_counter() - start:.1f} s")
