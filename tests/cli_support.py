"""Running the command line, and small files to run it on."""

import contextlib
import csv
import io
import json
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file

from fst._cli import main
from support import corpus

COMMAND = [sys.executable, "-m", "fst"]
TERMS = [f"term{i:02}" for i in range(60)]


class Result(NamedTuple):
    status: int
    out: str
    err: str


def run(line, *more):
    """Run the words of `line`, and then `more`, in this process."""
    out, err = io.StringIO(), io.StringIO()
    with (
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.raises(SystemExit) as end,
    ):
        main([*line.split(), *map(str, more)])
    return Result(end.value.code, out.getvalue(), err.getvalue())


def ok(line, *more):
    result = run(line, *more)
    assert result.status == 0, result.err
    return result


def strict_json(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


def report(line, *more):
    return strict_json(ok(line, *more, "--json").out)


def refusal(line, *more):
    """The one line with which a quiet run fails."""
    result = run(line, *more, "--quiet")
    assert result.status in (1, 2)
    assert not result.out
    (message,) = result.err.splitlines()
    assert message.startswith("Error: ")
    return message


def start(line, **settings):
    """Run the words of `line` in a process of their own."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, *line.split()], **pipes | settings)


def table(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def write_csv(path, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def write_svmlight(path, X, y, first=1):
    dump_svmlight_file(X, y, str(path), zero_based=first == 0)


def write_texts(path, X, y):
    """Each row as a text of `TERMS`, labelled c0, c1..."""
    rows = ([" ".join(np.repeat(TERMS, row)), f"c{c}"] for row, c in zip(X, y, strict=True))
    write_csv(path, [["text", "label"], *rows])


class Sample(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray


def in_sample_folder(tmp_path, monkeypatch):
    """A fixture: the current folder has one corpus as train.svm and test.svm with terms.txt, and as
    train.csv and test.csv."""
    monkeypatch.chdir(tmp_path)
    X, y = corpus(rows=300)
    X[0] += 1  # so that every feature occurs in training
    for name, rows in (("train", slice(200)), ("test", slice(200, None))):
        write_svmlight(tmp_path / f"{name}.svm", X[rows], y[rows])
        write_texts(tmp_path / f"{name}.csv", X[rows], y[rows])
    (tmp_path / "terms.txt").write_text("\n".join(TERMS))
    return Sample(X[:200], y[:200], X[200:], y[200:])


def assert_same_counts(ours, theirs):
    assert ours.classes.tolist() == theirs.classes.tolist()
    assert ours.rows.tolist() == theirs.rows.tolist()
    assert np.array_equal(ours.feature_names, theirs.feature_names)
    assert (ours.tokens != theirs.tokens).nnz == 0
    assert (ours.presence != theirs.presence).nnz == 0
