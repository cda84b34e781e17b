"""Test accuracy of classifiers on the features that each method chooses from the train part."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from sklearn.feature_selection import chi2
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

import fst
from bench import corpora
from bench.report import row, table, verdict

SIZES = (50, 100, 200, 500)
DEFAULT = "likelihood (default)"
CLASSIFIERS: dict[str, Callable[[], Any]] = {
    "MultinomialNB(alpha=1)": MultinomialNB,
    "LinearSVC(C=0.1)": lambda: LinearSVC(C=0.1, random_state=0),
}


def top(scores: Any) -> list[Any]:
    return [np.argsort(-scores, kind="stable")[:k] for k in SIZES]


def l1_svm(X: Any, y: Any, C: float) -> list[Any]:
    svm = LinearSVC(penalty="l1", C=C, max_iter=100, random_state=0).fit((X > 0).astype(float), y)
    return top(abs(svm.coef_).sum(axis=0))


@cache
def selections(name: str) -> dict[str, list[list[Any]]]:
    """For each method, for each of its settings, the features chosen at each size."""
    X, y = corpora.load(name)[0]
    return {
        "chi2": [top(chi2(X, y)[0])],
        "information gain": [top(fst.score(fst.ClassCounts.from_data(X, y), "information-gain"))],
        "bhattacharyya": [[fst.select(X, y, k, criterion="bhattacharyya").features for k in SIZES]],
        "L1 linear SVM": [l1_svm(X, y, C) for C in (0.02, 0.1)],
        DEFAULT: [[fst.select(X, y, k=k).features for k in SIZES]],
    }


@cache
def accuracies(classifier: str) -> dict[str, Any]:
    """For each method, corpora x sizes. A method with two settings gets the better in each cell."""

    def accuracy(name: str, features: Any) -> float:
        (X, y), (unseen, truth) = corpora.load(name)
        return CLASSIFIERS[classifier]().fit(X[:, features], y).score(unseen[:, features], truth)

    cells: dict[str, list[Any]] = {}
    with warnings.catch_warnings(action="ignore"):  # the SVMs stop at their iteration limit
        for name in corpora.TEXTS:
            for method, settings in selections(name).items():
                scores = [[accuracy(name, features) for features in sets] for sets in settings]
                cells.setdefault(method, []).append(np.max(scores, axis=0))
    return {method: np.array(scores) for method, scores in cells.items()}


def score_row(label: str, scores: Any) -> None:
    """One row of corpora x sizes, and its mean."""
    cells = (" ".join(f"{value:.3f}".lstrip("0") for value in line) for line in scores)
    row(label, *cells, f"{np.mean(scores):.4f}")


def main() -> None:
    for i, classifier in enumerate(CLASSIFIERS):
        sizes = " / ".join(map(str, SIZES))
        table(f"Test accuracy of {classifier}, k = {sizes}", "Selection", *corpora.TEXTS, "Mean")
        results = dict(accuracies(classifier))
        for method, scores in results.items():
            score_row(method, scores)
        ours = results.pop(DEFAULT)
        ahead = ours > np.max(list(results.values()), axis=0)
        print(f"\nThe default is ahead of every other row in {ahead.sum()} of {ahead.size} cells.")
        if i == 0:
            outcome = verdict("accuracy", ours.mean() >= 0.74, ours.mean() >= 0.755 and ahead.all())
            print(f"Its mean must be 0.740, and the aim is 0.755 and every cell: {outcome}.")


def plot(path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3), layout="constrained")
    panels = figure.subplots(1, len(corpora.TEXTS))
    for i, (axes, name) in enumerate(zip(panels, corpora.TEXTS, strict=True)):
        for method, scores in reversed(accuracies(next(iter(CLASSIFIERS))).items()):
            style = {"marker": "o", "linewidth": 2.5} if method == DEFAULT else {"linewidth": 1.2}
            axes.plot(SIZES, scores[i], label=method, **style)
        axes.set(title=name, xscale="log", xlabel="terms")
        axes.set_xticks(SIZES, map(str, SIZES))
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("test accuracy of Naive Bayes")
    panels[-1].legend(frameon=False, fontsize="small")
    figure.savefig(path, dpi=110)
