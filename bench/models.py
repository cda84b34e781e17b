"""The model that `train` makes with no tuning options, beside a linear SVM and fastText."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

import fst
from bench import corpora, growth
from bench.corpora import Part
from bench.measure import durations, once
from bench.report import cost, figure, row, table, verdict
from fst._data.terms import reverse_complement

NAMES = [*corpora.RAW, *corpora.MORE_RAW]
FASTTEXT = [
    {"epoch": 25, "lr": 0.5, "wordNgrams": 2},
    {"epoch": 50, "lr": 1.0, "wordNgrams": 2, "minn": 2, "maxn": 5},
    {"epoch": 100, "lr": 1.0},
]


def tfidf_terms(min_df: int = 2) -> Any:
    tfidf = partial(TfidfVectorizer, sublinear_tf=True, min_df=min_df)
    return make_union(tfidf(ngram_range=(1, 2)), tfidf(analyzer="char_wb", ngram_range=(1, 5)))


def svm(texts: list[str], labels: Any, min_df: int = 2) -> Any:
    return make_pipeline(tfidf_terms(min_df), LinearSVC(C=0.5)).fit(texts, labels)


def lines_of(texts: list[str]) -> list[str]:
    return [" ".join(text.lower().split()) for text in texts]


def fasttext_model(train: Part, settings: dict[str, Any]) -> Any:
    """Its labels are the places of the classes."""
    import fasttext

    codes = np.unique(train.y, return_inverse=True)[1]
    rows = [
        f"__label__{code} {text}\n" for code, text in zip(codes, lines_of(train.X), strict=True)
    ]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "train.txt")
        file.write_text("".join(np.random.default_rng(0).permutation(np.array(rows, object))))
        # With fewer threads, fastText leaves a part of its weights uninitialised.
        return fasttext.train_supervised(str(file), thread=11, verbose=0, **settings)


def _fasttext_with(train: Part, test: Part, settings: dict[str, Any]) -> tuple[float, float]:
    """The accuracy, and the seconds to train."""
    model, seconds = _timed(fasttext_model, train, settings)
    answers = model.predict(lines_of(test.X))[0]
    found = [int(labels[0].removeprefix("__label__")) if labels else 0 for labels in answers]
    return float(np.mean(np.unique(train.y)[found] == test.y)), seconds


def _fasttext(train: Part, test: Part) -> tuple[float, float]:
    """With the setting that does best on a fifth of the train part."""
    held, texts = np.arange(len(train.y)) % 5 == 0, np.array(train.X, object)
    parts = [Part(texts[rows], train.y[rows]) for rows in (~held, held)]
    best = max(FASTTEXT, key=lambda settings: _fasttext_with(*parts, settings)[0])
    return _fasttext_with(train, test, best)


def _timed(job: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return job(*arguments, **options), time.perf_counter() - start


def _figures(name: str, values: list[float], *targets: object) -> None:
    row(name, *(f"{value:.3f}" for value in (*values, np.mean(values))), *targets or ("", ""))


def texts() -> None:
    jobs = {
        "SVM": svm,
        "all": fst.train,
        "500": partial(fst.train, k=500),
    }
    accuracy, seconds, error = ({name: [] for name in jobs} for _ in range(3))
    seconds["one thread"] = []
    for name in NAMES:
        train, test = corpora.texts(name)
        for method, job in jobs.items():
            model, taken = _timed(job, *train)
            seconds[method].append(taken)
            accuracy[method].append(model.score(*test))
            if method != "SVM":
                error[method].append(model.report(*test).calibration_error)
        # One run is too short to compare these two by, so they take turns.
        both = (partial(fst.train, *train, n_jobs=n_jobs) for n_jobs in (2, 1))
        seconds["all"][-1], alone = durations(*both)
        seconds["one thread"].append(alone)
    peer = [_fasttext(*corpora.texts(name)) for name in NAMES]
    accuracy["fastText"], seconds["fastText"] = map(list, zip(*peer, strict=True))

    table("Test accuracy", "Model", *NAMES, "Mean", "Must, aim", "")
    _figures("fastText", accuracy["fastText"])
    _figures("SVM", accuracy["SVM"])
    for method, must, aim in (("all", 0.919, 0.925), ("500", 0.890, 0.900)):
        mean = np.mean(accuracy[method])
        outcome = verdict(f"accuracy, {method} terms", mean >= must, mean >= aim)
        _figures(f"fst, {method} terms", accuracy[method], f"{must:.3f}, {aim:.3f}", outcome)
    for method in ("all", "500"):
        outcome = verdict(f"calibration, {method} terms", np.mean(error[method]) <= 0.04)
        _figures(f"calibration error, {method} terms", error[method], "0.04", outcome)

    table("Seconds to train", "Job", *NAMES, "In all", "Must, aim", "")
    totals = {method: sum(each) for method, each in seconds.items()}

    def show(method: str, job: str, *targets: str) -> None:
        row(job, *map(figure, (*seconds[method], totals[method])), *targets or ("", ""))

    faster = totals["SVM"] / totals["all"]
    gain = totals["one thread"] / totals["all"]
    show("fastText", "fastText, with the chosen setting")
    show("SVM", "SVM, from raw text")
    outcome = verdict("train", faster >= 5, faster >= 10)
    show("all", f"`train`: {faster:.1f}x faster than the SVM", "5, 10", outcome)
    outcome = verdict("a second thread", gain >= 1.5, gain >= 1.8)
    show("one thread", f"on one thread: {gain:.2f} times as long", "1.5, 1.8", outcome)
    show("500", "`train(k=500)`")


def otus(folder: str, file: str, labels: str, groups: str | None, **settings: Any) -> float:
    folder = corpora.folder(folder)
    options = {"labels": folder / labels, "label": "Var", "groups": groups}
    data = fst.read(folder / file, transpose=True, **options)
    X, y, subjects = data.X, data.y, data.groups if groups else np.arange(len(data.y))
    splitters = (StratifiedGroupKFold(5, shuffle=True, random_state=seed) for seed in range(3))
    return np.mean(
        [
            fst.train(X[train], y[train], groups=subjects[train], **settings).score(
                X[test], y[test]
            )
            for splitter in splitters
            for train, test in splitter.split(X, y, subjects)
        ]
    )


def others() -> None:
    def show(name: str, accuracy: float, must: float) -> None:
        row(name, f"{accuracy:.3f}", f"{must:.3f}", verdict(name, accuracy >= must))

    table("Other data, with no tuning options", "Data", "Accuracy", "Must", "")
    folder = corpora.folder("rrna")
    read = partial(fst.read, labels=folder / "taxonomy.tsv.gz")
    model, test = fst.train(read(folder / "train.fasta.gz")), read(folder / "test.fasta.gz")
    show("rrna", model.score(test), 0.925)
    other = [
        reverse_complement(read.upper().replace("U", "T")) for read in corpora.sequences("test")
    ]
    show("rrna, the other strand", model.score(other, test.y), 0.925)
    folder = corpora.folder("cortex")
    model = fst.train(fst.read(folder / "train.h5ad", label="cell_type"), k=50)
    show("cortex, 50 genes", model.score(fst.read(folder / "test.h5ad", like=model)), 0.73)
    show(
        "four OTU tasks, 3 x 5 folds",
        np.mean([otus(*task) for task in corpora.OTUS.values()]),
        0.76,
    )
    folder = corpora.folder("dialogues")
    shards = [fst.count(part, sample=20_000) for part in sorted(folder.glob("part-*"))]
    model = fst.train(fst.merge(shards), k=500)
    test = fst.read(folder / "test.csv.gz", like=model)
    show("dialogues, 500 words from four merged shards", model.score(test), 0.605)
    model = fst.train(fst.count(sorted(folder.glob("part-*"))), k=500)
    row(
        "the same, counted without a sample",
        f"{model.score(fst.read(folder / 'test.csv.gz')):.3f}",
        "",
        "",
    )


def grown() -> None:
    table("Growth of `train`", "Rows", "Classes", "Time and memory", "Over the first")
    first = None
    for rows, classes in ((12_000, 60), (120_000, 60), (120_000, 600), (120_000, 6000)):
        own = once(partial(fst.train, *growth.corpus(rows, 50_000, classes, 30)))
        first = first or own
        ratios = f"{own.seconds / first.seconds:.1f}x, {own.peak / first.peak:.1f}x"
        row(f"{rows:,}", f"{classes:,}", cost(own), ratios)


def main() -> None:
    fst.train(["imports come", "first"], [0, 1])
    texts()
    others()
    grown()
