"""Test accuracy from raw text: substrings beside words, other selections, and a full model."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import fst
from bench import corpora
from bench.accuracy import SIZES, l1_svm, score_row, top
from bench.report import table, verdict

Choose = Callable[[Any, Any], list[list[Any]]]
"""For each setting of a method, the features chosen at each size."""


def _default(X: Any, y: Any) -> list[list[Any]]:
    found = fst.select(X, y, max(SIZES))
    return [[np.asarray(found.subsets[k]) for k in SIZES]]


def _ranking(name: str) -> Choose:
    return lambda X, y: [top(fst.score(fst.ClassCounts.from_data(X, y), name))]


METHODS: dict[str, tuple[str, Choose]] = {
    "words, default": ("words", _default),
    "chars, chi2": ("chars", _ranking("chi2")),
    "chars, information gain": ("chars", _ranking("information-gain")),
    "chars, L1 SVM": ("chars", lambda X, y: [l1_svm(X, y, C) for C in (0.005, 0.02, 0.1)]),
    "chars, default": ("chars", _default),
}


def _cut(name: str, terms: str) -> tuple[Any, Any, Any, Any]:
    (texts, y), (unseen, truth) = corpora.texts(name)
    cutter = fst.Vectorizer(terms, min_df=2)
    return cutter.fit_transform(texts), y, cutter.transform(unseen), truth


def _scores(name: str, terms: str, choose: Choose) -> Any:
    X, y, unseen, truth = _cut(name, terms)
    cells = [
        [MultinomialNB().fit(X[:, f], y).score(unseen[:, f], truth) for f in own]
        for own in choose(X, y)
    ]
    return np.max(cells, axis=0)


def _full_model(name: str) -> list[float]:
    X, y, unseen, truth = _cut(name, "chars")
    return [
        make_pipeline(TfidfTransformer(), LinearSVC(random_state=0)).fit(X, y).score(unseen, truth)
    ]


def main() -> None:
    table(
        "Test accuracy from raw text, k = 50 / 100 / 200 / 500",
        "Terms, selection",
        *corpora.RAW,
        "Mean",
    )
    with warnings.catch_warnings(action="ignore"):  # the SVMs stop at their iteration limit
        for method, how in METHODS.items():
            score_row(method, ours := np.array([_scores(name, *how) for name in corpora.RAW]))
        score_row("all chars, tf-idf and LinearSVC", full := list(map(_full_model, corpora.RAW)))
    gap = np.mean(full) - ours[:, -1].mean()
    outcome = verdict(
        "accuracy of substrings", ours.mean() >= 0.885, ours.mean() >= 0.895 and gap <= 0.01
    )
    print(f"\nAt 500 terms the default is {gap:.4f} behind the full model.")
    print(f"Its mean must be 0.885, and the aim is 0.895 and a gap of 0.01: {outcome}.")
