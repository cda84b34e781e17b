"""Tokenising text, and labelling raw text, beside scikit-learn and lenlp."""

import pickle
import tempfile
from functools import partial
from pathlib import Path

from lenlp.sparse import CountVectorizer as Lenlp
from sklearn.feature_extraction.text import CountVectorizer

import fst
from bench import corpora
from bench.measure import Job, durations
from bench.memory import rise
from bench.report import figure, row, table, verdict

SETTINGS = {
    "words": {"analyzer": "word", "ngram_range": (1, 1)},
    "chars": {"analyzer": "char_wb", "ngram_range": (1, 5)},
    "dna": {"analyzer": "char", "ngram_range": (8, 8)},
}
JOBS = [
    ("words", "reuters52", 6, 15),
    ("chars", "reuters52", 15, 40),
    ("chars", "languages", 15, 40),
    ("dna", "rrna", 30, 100),
]


def _by_lenlp(terms: str, texts: list[str]) -> object:
    return Lenlp(**SETTINGS[terms]).fit_transform(texts)


def _cost(job: Job, seconds: float) -> str:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "job")).write_bytes(pickle.dumps(job))
        peak = rise(f"job = pickle.load(open({str(path)!r}, 'rb'))", "job()")
    return f"{figure(seconds * 1e3)} ms, {peak:.0f} MB"


def _compare(name: str, ours: Job, peers: dict[str, tuple[Job, float, float]]) -> None:
    mine, *others = durations(ours, *(job for job, _, _ in peers.values()))
    cost = _cost(ours, mine)
    for (peer, (job, must, aim)), seconds in zip(peers.items(), others, strict=True):
        ratio = seconds / mine
        outcome = verdict(f"{name}, {peer}", ratio >= must, ratio >= aim)
        row(
            name,
            cost,
            peer,
            _cost(job, seconds),
            f"{figure(ratio)}x faster",
            f"{must}x, {aim}x",
            outcome,
        )


def main() -> None:
    table("Tokenising text", "Job", "fst", "Peer", "Peer's cost", "Ratio", "Must, aim", "")
    inputs = {name: corpora.texts(name)[0].X for name in corpora.RAW} | {
        "rrna": corpora.sequences()
    }
    for terms, name, *targets in JOBS:
        texts = inputs[name]
        peers = {
            "CountVectorizer": (
                partial(CountVectorizer(**SETTINGS[terms]).fit_transform, texts),
                *targets,
            )
        }
        if terms != "dna":
            peers["lenlp"] = partial(_by_lenlp, terms, texts), 1.5, 4
        _compare(f"{terms}, {name}", partial(fst.Vectorizer(terms).fit_transform, texts), peers)
    train, test = corpora.texts("reuters52")
    model = fst.train(*train, 500, terms="chars", min_df=2)
    peer = {
        "CountVectorizer(vocabulary=...), predict": (
            partial(model.to_sklearn().predict, test.X),
            30,
            100,
        )
    }
    _compare("500 substrings label reuters52's test part", partial(model.predict, test.X), peer)
    table("Ten times the text", "Job", "Time", "")
    for terms, name, *_ in JOBS:
        once, tenfold = durations(
            *(partial(fst.Vectorizer(terms).fit_transform, inputs[name] * n) for n in (1, 10))
        )
        row(
            f"{terms}, {name}",
            f"{tenfold / once:.1f}x",
            verdict(f"linear {terms}", tenfold / once < 13),
        )
