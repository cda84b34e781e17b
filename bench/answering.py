"""How soon a model of 500 terms answers: as a command, in Python, and over a pipe."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import fst
from bench import corpora
from bench.measure import Job, durations
from bench.models import FASTTEXT, fasttext_model
from bench.report import figure, row, table, verdict

COMMAND = str(Path(sys.executable).with_name("fst"))


def _compare(job: str, ours: Job, peer: str, theirs: Job, each: int, *targets: float) -> None:
    """Both jobs do their work `each` times."""
    mine, other = (seconds / each for seconds in durations(ours, theirs, budget=6))
    ratio, goals = mine / other, ("", "")
    if targets:
        goals = "{}, {}".format(*targets), verdict(job, ratio <= targets[0], ratio <= targets[1])
    times = [
        f"{figure(t * 1e3)} ms" if t > 1e-3 else f"{figure(t * 1e6)} µs" for t in (mine, other)
    ]
    row(job, times[0], peer, times[1], f"{figure(ratio)} times as long", *goals)


def _process(*arguments: object, **settings: Any) -> Job:
    return partial(subprocess.run, arguments, check=True, capture_output=True, **settings)


def main() -> None:
    table("Answering", "Job", "fst", "Peer", "Peer's time", "Ratio", "Must, aim", "")
    train, (texts, _) = corpora.texts("banking77")
    texts = [" ".join(text.split()) for text in texts]
    model, peer = fst.train(*train, k=500), fasttext_model(train, FASTTEXT[0])

    def singly(predictor: Any) -> Job:
        return lambda: [predictor.predict([text]) for text in texts]

    _compare("`model.predict([text])`", singly(model), "fastText", singly(peer), len(texts), 3, 1)
    with tempfile.TemporaryDirectory() as folder:
        path, one = Path(folder, "model.fst"), Path(folder, "one.txt")
        fst.save(model, path)
        one.write_text(texts[0] + "\n")
        numpy = "`import numpy`", _process(sys.executable, "-c", "import numpy"), 1, 4, 2
        _compare("`fst predict`, one text", _process(COMMAND, "predict", path, one), *numpy)
        code = f"import fst; fst.load({str(path)!r}).predict([{texts[0]!r}])"
        _compare("`fst.load(path).predict`", _process(sys.executable, "-c", code), *numpy)
        many = texts * 100
        full = _process(COMMAND, "predict", path, "-", input="\n".join(many).encode())
        theirs = partial(peer.predict, many)
        _compare("a line of a full pipe", full, "fastText, in memory", theirs, len(many))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        with subprocess.Popen([COMMAND, "predict", path, "-", "-q"], **pipes) as server:

            def asking() -> None:
                for text in texts:
                    server.stdin.write(text + "\n")
                    server.stdout.readline()

            job = "a line and its answer, over pipes"
            _compare(job, asking, "fastText, in memory", singly(peer), len(texts))
