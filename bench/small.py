"""Small models that people keep: stable selection, retraining, and export."""

import shutil
import sys
import tempfile
import tracemalloc
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline

import fst
from bench import corpora
from bench.decisions import tagged
from bench.models import otus
from bench.report import row, table, verdict


def _panels(cells: fst.Dataset, stable: bool) -> tuple[float, float]:
    """The mean Jaccard index of two folds' genes, and the accuracy."""
    panels, scores = [], []
    for train, test in KFold(3, shuffle=True, random_state=0).split(cells.y):
        model = fst.train(cells.X[train], cells.y[train], 50, stable=stable)
        panels.append(set(model.selection_.features.tolist()))
        scores.append(model.score(cells.X[test], cells.y[test]))
    return np.mean([len(a & b) / len(a | b) for a, b in combinations(panels, 2)]), np.mean(scores)


def stability() -> None:
    table("Stable selection", "Figure", "One search", "Votes", "Must, aim", "")
    cells = fst.read(corpora.folder("pancreas") / "cells.h5ad", label="cell_type", layer="counts")
    (overlap, score), (more, own) = _panels(cells, False), _panels(cells, True)
    job = "pancreas, 50 genes, 3 folds: Jaccard index"
    row(job, f"{overlap:.2f}", f"{more:.2f}", "0.35, 0.5", verdict(job, more >= 0.35, more >= 0.5))
    job = "the same: accuracy"
    row(job, f"{score:.3f}", f"{own:.3f}", "within 0.005", verdict(job, own >= score - 0.005))
    tasks = corpora.OTUS.values()
    one, usual = (np.mean([otus(*t, k=20, stable=votes) for t in tasks]) for votes in (False, None))
    job = "four OTU tasks, 20 taxa, 3 x 5 folds: accuracy"
    row(job, f"{one:.3f}", f"{usual:.3f}", "0.76", verdict(job, usual >= 0.76))


def retraining() -> None:
    columns = "Logistic regression", "fst, anew", "fst, with `previous`", "Accuracy: anew, with"
    table("Test labels that flip, from 95% of the rows to all", "Data", *columns, "Must", "")
    for name in ("banking77", "sst2"):
        (texts, y), test = corpora.texts(name)
        most = np.sort(np.random.default_rng(0).permutation(len(y))[: len(y) * 19 // 20])
        fewer = [texts[i] for i in most], y[most]
        peers = [
            make_pipeline(TfidfVectorizer(), LogisticRegression(max_iter=1000)).fit(*data)
            for data in (fewer, (texts, y))
        ]
        old = fst.train(*fewer, 200)
        anew, kept = fst.train(texts, y, 200), fst.train(texts, y, 200, previous=old)
        pairs = peers, (old, anew), (old, kept)
        flips = [np.mean(a.predict(test.X) != b.predict(test.X)) for a, b in pairs]
        scores = f"{anew.score(*test):.3f}, {kept.score(*test):.3f}"
        outcome = verdict(f"flips, {name}", flips[2] <= 0.02)
        row(name, *(f"{share:.1%}" for share in flips), scores, "2%", outcome)


def _same_labels(model: Any, texts: list[str], file: Path, name: str) -> None:
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from recipes import answers

    fst.export(model, file)
    for language in ["python", *["javascript"] * bool(shutil.which("node"))]:
        labels, _ = answers(language, texts, file.parent)
        share = np.mean([a == b for a, b in zip(labels, model.predict(texts), strict=True)])
        job = f"{name}: labels that the {language} recipe gets right"
        row(job, f"{share:.1%}", "100%", verdict(job, share == 1))


def export(file: Path) -> None:
    table("Export", "Figure", "Value", "Must", "")
    for terms in ("words", "words:1-2"):
        fst.export(model := fst.train(*corpora.texts("clinc150")[0], terms=terms), file)
        size, job = file.stat().st_size / 1e6, f"clinc150, all {model.n_features_in_:,} of {terms}"
        row(job, f"{size:.2f} MB", "1.5 MB", verdict(job, size < 1.5))
    X = sparse.random_array((1000, 50_000), density=0.2, format="csr", rng=0)
    model = fst.MultinomialNB().fit(X, np.arange(1000))
    tracemalloc.start()
    fst.export(model, file)
    peak, job = tracemalloc.get_traced_memory()[1] / 1e6, "50 million weights, a fifth in cells"
    tracemalloc.stop()
    row(f"{job}: peak memory", f"{peak:.0f} MB", "500 MB", verdict(job, peak < 500))
    train, test = corpora.texts("languages")
    _same_labels(fst.train(*train), test.X, file, "languages")
    _same_labels(fst.train(*tagged("train"), 500), tagged("test")[0], file, "goemotions")


def main() -> None:
    stability()
    retraining()
    with tempfile.TemporaryDirectory() as folder:
        export(Path(folder, "weights.json"))
