"""The cases of the suite: each corpus and table at several sizes, and some harder draws of them.

A case is a few draws of training rows, each with its test rows. With `on_training_rows`, a quarter
of a corpus's training part stands in for its test part, so that a rule can be chosen by it.
"""

import gzip
import json
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

import fst
from bench import corpora

SIZES = (3, 10, 50)
MOST_TEST_ROWS = 1500


class Rows(NamedTuple):
    X: Any
    """An array of strings, or a CSR matrix."""
    y: Any
    groups: Any = None

    def take(self, at: Any) -> "Rows":
        return Rows(self.X[at], self.y[at], None if self.groups is None else self.groups[at])


class Draw(NamedTuple):
    train: Rows
    test: Rows
    others: Any = None
    """Rows of classes that the training rows lack."""


class Case(NamedTuple):
    source: str
    kind: str
    """A size, such as "10 a class", or the name of a harder draw."""
    draws: Callable[[], Iterator[Draw]]


def _texts(texts: Any, labels: Any, groups: Any = None) -> Rows:
    return Rows(np.array(list(texts), object), np.asarray(labels, str), groups)


def _corpus(name: str) -> list[Rows]:
    return [_texts(*part) for part in corpora.texts(name)]


def _csv(name: str, pattern: str) -> pd.DataFrame:
    files = sorted(corpora.folder(name).glob(pattern))
    return pd.concat(pd.read_csv(file, keep_default_na=False) for file in files)


def _hint3() -> list[Rows]:
    parts = (_csv("hint3", f"{part}.csv") for part in ("train", "test"))
    in_scope = (part[part["label"] != "NO_NODES_DETECTED"] for part in parts)
    return [_texts(part["sentence"], part["label"]) for part in in_scope]


def _goemotions() -> list[Rows]:
    """The rows that have one label."""
    parts = (_csv("goemotions", f"{part}.csv.gz") for part in ("train", "test"))
    single = (part[~part["labels"].str.contains(";")] for part in parts)
    return [_texts(part["text"], part["labels"]) for part in single]


def _dialogues() -> list[Rows]:
    parts = (_csv("dialogues", pattern) for pattern in ("part-*", "test.csv.gz"))
    return [_texts(part["text"], part["label"]) for part in parts]


def _imdb() -> list[Rows]:
    parts = []
    for part in ("train", "test"):
        shards = sorted((corpora.folder("imdb") / part).iterdir())
        lines = (
            line for shard in shards for line in gzip.decompress(shard.read_bytes()).split(b"\n")
        )
        rows = [json.loads(line) for line in lines if line]
        parts.append(_texts((row["text"] for row in rows), [row["label"] for row in rows]))
    return parts


def _rrna() -> list[Rows]:
    """The 100 largest genera, as the SVM would take an hour for all."""
    folder = corpora.folder("rrna")
    read = partial(fst.read, labels=folder / "taxonomy.tsv.gz")
    train, test = (read(folder / f"{part}.fasta.gz") for part in ("train", "test"))
    largest = pd.Series(train.y).value_counts().index[:100]
    return [_texts(part.texts, part.y).take(np.isin(part.y, largest)) for part in (train, test)]


def _table(data: fst.Dataset) -> Rows:
    return Rows(sparse.csr_array(data.X), np.asarray(data.y), data.groups)


def _newsgroups() -> list[Rows]:
    return [Rows(*part) for part in corpora.load("newsgroups")]


def _cortex() -> list[Rows]:
    files = (corpora.folder("cortex") / f"{part}.h5ad" for part in ("train", "test"))
    return [_table(fst.read(file, label="cell_type")) for file in files]


def _pancreas() -> list[Rows]:
    file = corpora.folder("pancreas") / "cells.h5ad"
    return [_table(fst.read(file, label="cell_type", layer="counts"))]


def _cells() -> list[Rows]:
    folder = corpora.folder("cells")
    return [
        _table(fst.read(folder / "matrix.mtx.gz", labels=folder / "labels.txt", transpose=True))
    ]


def _otus(name: str, file: str, labels: str, groups: str | None) -> list[Rows]:
    folder = corpora.folder(name)
    options = {"labels": folder / labels, "label": "Var", "groups": groups}
    return [_table(fst.read(folder / file, transpose=True, **options))]


TEXTS: dict[str, Callable[[], list[Rows]]] = {
    **{name: partial(_corpus, name) for name in corpora.RAW | corpora.MORE_RAW},
    "hint3": _hint3,
    "goemotions": _goemotions,
    "dialogues": _dialogues,
    "imdb": _imdb,
}
TABLES: dict[str, Callable[[], list[Rows]]] = {
    "newsgroups": _newsgroups,
    "cortex": _cortex,
    "pancreas": _pancreas,
    "cells": _cells,
    **{task: partial(_otus, *where) for task, where in corpora.OTUS.items()},
}
SOURCES = TEXTS | {"rrna": _rrna} | TABLES


@cache
def _parts(source: str) -> list[Rows]:
    return SOURCES[source]()


def _split(source: str, on_training_rows: bool, rng: np.random.Generator) -> Draw:
    """The rows to draw from, and the test rows. A source without a test part gives up a quarter."""
    pool, *test = _parts(source)
    if test and not on_training_rows:
        return Draw(pool, test[0])
    units = np.arange(len(pool.y)) if pool.groups is None else pd.factorize(pool.groups)[0]
    is_test = rng.permutation(units.max() + 1)[units] % 4 == 0
    return Draw(pool.take(~is_test), pool.take(is_test))


def _some_of_each(rows: Rows, size: int, rng: np.random.Generator) -> Rows:
    order = rng.permutation(len(rows.y))
    place_in_class = pd.Series(order).groupby(rows.y[order]).cumcount().to_numpy()
    return rows.take(order[place_in_class < size])


def _at_most(rows: Rows, size: int, rng: np.random.Generator) -> Rows:
    return rows.take(rng.permutation(len(rows.y))[:size])


def _whole(split: Draw, rng: np.random.Generator) -> Draw:
    return split


def _sized(size: int, split: Draw, rng: np.random.Generator) -> Draw:
    return Draw(_some_of_each(split.train, size, rng), _at_most(split.test, MOST_TEST_ROWS, rng))


def _two_classes(split: Draw, least: int, rng: np.random.Generator) -> Any:
    classes, sizes = np.unique(split.train.y, return_counts=True)
    return rng.choice(np.intersect1d(classes[sizes >= least], split.test.y), 2, replace=False)


def _pair(split: Draw, rng: np.random.Generator) -> Draw:
    """Two classes of 30 rows."""
    pair = _two_classes(split, 30, rng)
    train = _some_of_each(split.train.take(np.isin(split.train.y, pair)), 30, rng)
    is_of_pair = np.isin(split.test.y, pair)
    others = _at_most(split.test.take(~is_of_pair), 300, rng)
    return Draw(train, split.test.take(is_of_pair), others.X)


def _rare_class(split: Draw, rng: np.random.Generator) -> Draw:
    """One class, as a fiftieth of the rows, against all the others."""
    rare, _ = _two_classes(split, 40, rng)

    def thinned(rows: Rows, size: int) -> Rows:
        rows = Rows(rows.X, np.where(rows.y == rare, "rare", "other"))
        others = rng.permutation(np.flatnonzero(rows.y == "other"))[:size]
        few = rng.permutation(np.flatnonzero(rows.y == "rare"))[: len(others) // 49]
        return rows.take(rng.permutation(np.append(others, few)))

    return Draw(thinned(split.train, 2000), thinned(split.test, MOST_TEST_ROWS))


def _near_copies(split: Draw, rng: np.random.Generator) -> Draw:
    """Each text of 20 a class, and again as a retweet, as a ticket, and with one word dropped."""
    train, test, _ = _sized(20, split, rng)
    texts = []
    for text in train.X:
        words = text.split()
        del words[rng.integers(len(words))]
        name = "".join(rng.choice(list("abcdefgh"), 6))
        texts += [text, f"RT @{name}: {text}", f"{text} #{rng.integers(10**5)}", " ".join(words)]
    return Draw(_at_most(_texts(texts, train.y.repeat(4)), len(texts), rng), test)


def cases(*, on_training_rows: bool = False) -> Iterator[Case]:
    """Few classes give noisy figures, and so they get more draws."""

    def case(source: str, kind: str, draw: Callable[..., Draw], n_draws: int) -> Case:
        def draws() -> Iterator[Draw]:
            for seed in range(n_draws):
                rng = np.random.default_rng([seed, on_training_rows])
                yield draw(_split(source, on_training_rows, rng), rng)

        return Case(source, kind, draws)

    for source in SOURCES:
        train, *test = _parts(source)
        n_classes = len(np.unique(train.y))
        n_draws = 10 if n_classes <= 6 else 4 if not test else 2
        for size in SIZES:
            yield case(source, f"{size} a class", partial(_sized, size), n_draws)
        yield case(source, "whole", _whole, 1 if test else n_draws)
    for source in ("banking77", "clinc150", "trec", "reuters52", "dialogues", "newsgroups"):
        yield case(source, "two classes", _pair, 10)
    for source in ("sst2", "trec", "banking77", "imdb", "newsgroups"):
        yield case(source, "a rare class", _rare_class, 4)
    for source in ("banking77", "trec", "sst2", "reuters52", "languages", "imdb"):
        n_draws = 6 if len(np.unique(_parts(source)[0].y)) <= 6 else 1
        yield case(source, "near-copies", _near_copies, n_draws)
