"""`fst count` and `merge`, and counts in the place of data."""

import os
import re
import shutil
import subprocess
import sysconfig
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

import fst
from cli_support import (
    in_sample_folder,
    ok,
    refusal,
    report,
    write_svmlight,
    write_texts,
)
from fst._store import save

sample = pytest.fixture(in_sample_folder, autouse=True, name="sample")


def uneven_parts(sample):
    """Three parts of the training rows, with different classes and different features."""
    order = np.lexsort((sample.X[:, 0], sample.y))
    return [(sample.X[rows], sample.y[rows]) for rows in np.split(order, [3, 90])]


@pytest.mark.parametrize("kind", ["csv", "svm"])
def test_shards_merged_in_any_order_equal_one_pass(sample, monkeypatch, kind):
    for i, (X, y) in enumerate(uneven_parts(sample)):
        write_texts(f"{i}.csv", X, y)
        write_svmlight(f"{i}.svm", X, y)
        ok(f"count {i}.{kind} -o {i}")
    assert report(f"count train.{kind} -o whole") == {
        "n_rows": 200,
        "n_features": 60,
        "n_classes": 4,
    }
    for order in permutations("012"):
        ok("merge -o merged", *order)
        assert Path("merged").read_bytes() == Path("whole").read_bytes()
    ok(f"count 2.{kind} 0.{kind} 1.{kind} -o together")
    assert Path("together").read_bytes() == Path("whole").read_bytes()


@pytest.mark.parametrize(
    ("kind", "options"),
    [("csv", "--min-df 20"), ("svm", ""), ("svm", "--min-df 20 --feature-names terms.txt")],
)
def test_counts_serve_as_the_data(kind, options):
    ok(f"count train.{kind} -o counts")
    assert report(f"score counts {options}") == report(f"score train.{kind} {options}")
    options += f" -k 5 --test test.{kind}"
    expected = report(f"select train.{kind} {options} --criterion bhattacharyya")
    assert report(f"select counts {options}") == expected
    assert "criterion is bhattacharyya" in ok(f"select counts {options}").err


@pytest.mark.parametrize("first", [0, 1])
def test_counts_are_named_as_their_file_would_be_when_the_end_ids_are_unused(sample, first):
    X = sample.X.copy()
    X[:, [0, -1]] = 0
    write_svmlight("inner.svm", X, sample.y, first)
    ok("count inner.svm -o counts")
    options = f"--feature-names terms.txt --first-id {first} --score mutual-information"
    assert report(f"score counts {options}") == report(f"score inner.svm {options}")
    assert "given to id 1" in ok("score counts --feature-names terms.txt").err


def test_counts_saved_without_names_are_listed_by_column(sample):
    save(fst.ClassCounts.from_data(sample.X, sample.y), "counts")
    found = report("select counts -k 3")
    assert found["names"] == list(map(str, found["features"]))
    named = report("select counts -k 3 --feature-names terms.txt")
    assert named["names"] == [f"term{f:02}" for f in found["features"]]


def test_what_counts_cannot_do_is_refused():
    ok("count train.csv -o named")
    ok("count train.svm -o numbered")
    Path("few.txt").write_text("a\nb\n")
    for line, cause in {
        "select named -k 3 --criterion likelihood": "needs rows",
        "evaluate named": "rows of data are needed",
        "count named -o out": "rows of data are needed",
        "predict named test.csv": "holds counts, not a classifier",
        "score named --label c": "--label has no use",
        "score named --feature-names terms.txt": "(--feature-names) has no use",
        "score numbered --feature-names few.txt": "has 2 names",
        "merge named numbered -o out": "numbered and of named",
        "merge named ./named -o out": "given twice",
        "merge named train.csv -o out": "not a file saved by fst",
    }.items():
        assert cause in refusal(line)


@pytest.mark.skipif(os.name != "posix" or not shutil.which("bash"), reason="the scripts need bash")
def test_the_slurm_scripts_of_the_manual(sample):
    page = (Path(__file__).parents[2] / "docs" / "clusters.md").read_text()
    counting, training = re.findall(r"```sh\n(#!/bin/bash\n.*?)```", page, re.DOTALL)
    first, last = map(int, re.search(r"#SBATCH --array=(\d+)-(\d+)", counting).groups())
    tasks = range(first, last + 1)
    rng = np.random.default_rng(0)
    rows = [f"{' '.join(f'w{w}' for w in rng.integers(0, 900, 40))},c{i % 5}\n" for i in range(200)]
    Path("data").mkdir()
    Path("all.csv").write_text("".join(["text,category\n", *rows]))
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])

    def submit(script, task=""):
        environment = os.environ | {"PATH": path, "SLURM_ARRAY_TASK_ID": str(task)}
        return subprocess.Popen(
            ["bash", "-c", script], env=environment | {"SLURM_CPUS_PER_TASK": "1"}
        )

    for task in tasks:
        own = rows[task - first :: len(tasks)]
        Path(f"data/part-{task}.csv").write_text("".join(["text,category\n", *own]))
    assert [job.wait() for job in [submit(counting, task) for task in tasks]] == [0] * len(tasks)
    assert submit(training).wait() == 0
    ok("count all.csv --terms chars+words:1-2 --sample 100000 -o once.fst")
    ok("train once.fst --min-df 2 -o expected.fst")
    assert Path("model.fst").read_bytes() == Path("expected.fst").read_bytes()
