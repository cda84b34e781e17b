"""`fst.dask`, on a real cluster of worker processes."""

import os
import re
from pathlib import Path

import dask.array as da
import numpy as np
import psutil
import pytest
from dask.delayed import Delayed
from distributed import Client, LocalCluster
from scipy import sparse

import fst
import fst.dask
from cli_support import (
    assert_same_counts,
    in_sample_folder,
    ok,
    refusal,
    report,
    write_csv,
    write_svmlight,
    write_texts,
)
from fst import _cluster, count
from fst._fitting.rows import Rows
from made_up import sentences

sample = pytest.fixture(in_sample_folder, autouse=True, name="sample")


@pytest.fixture(scope="module", autouse=True)
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    settings["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}  # its health route
    with (
        LocalCluster(n_workers=2, processes=True, **settings) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.mark.parametrize("block", [np.asarray, sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize("chunks", [(200, 60), (30, 25), ((0, 1, 199), (60,))])
def test_counts_of_an_array_equal_one_pass(sample, block, chunks):
    X, y = sample.X, np.array(list("abcd"))[np.sort(sample.y)]  # blocks lack classes
    known = {
        "sample_weight": np.arange(200) % 3 / 2,
        "feature_names": [f"f{-i}" for i in range(60)],
    }
    lazy = da.from_array(X, chunks).map_blocks(block)
    expected = fst.ClassCounts.from_data(X, y, **known)
    for labels in (y.tolist(), da.from_array(y, 77)):
        assert_same_counts(fst.dask.count(lazy, labels, **known), expected)


def test_blocks_of_unknown_size(sample):
    X, y = da.from_array(sample.X, (50, 60)), da.from_array(sample.y, 50)
    expected = fst.ClassCounts.from_data(sample.X[sample.y > 0], sample.y[sample.y > 0])
    assert_same_counts(fst.dask.count(X[y > 0], y[y > 0]), expected)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        fst.dask.count(X[y > 0], sample.y[sample.y > 0])


def test_bad_arrays_are_refused(sample):
    X = da.from_array(sample.X, (50, 60))
    with pytest.raises(ValueError, match="length 199"):
        fst.dask.count(X, sample.y[1:])
    with pytest.raises(ValueError, match=r"in row block \d, X has a negative"):
        fst.dask.count(-X, sample.y)
    with pytest.raises(ValueError, match="Dask array"):
        fst.dask.count(sample.X, sample.y)
    with pytest.raises(ValueError, match="59 features"):
        fst.dask.predict(fst.MultinomialNB().fit(sample.X, sample.y), X[:, 1:])


def shards(sample, write, suffix, **more):
    """Files of which the first has one row, without the first and last feature."""
    inner = np.flatnonzero(~sample.X[:, [0, -1]].any(axis=1))[0]
    parts = [[inner], *np.array_split(np.delete(np.arange(200), inner), 6)]
    paths = [f"{i}.{suffix}" for i in range(len(parts))]
    for path, rows in zip(paths, parts, strict=True):
        write(path, sample.X[rows], sample.y[rows], **more)
    return paths


@pytest.mark.parametrize("first", [0, 1])
def test_counts_of_numbered_files_equal_one_pass(sample, first):
    paths = shards(sample, write_svmlight, "svm", first=first)
    for options in ({}, {"feature_names": "terms.txt"}):
        assert_same_counts(fst.dask.count_files(paths, **options), count(paths, **options))


def test_the_command_line_counts_on_a_scheduler(sample, client):
    paths, address = shards(sample, write_texts, "csv"), client.scheduler.address
    result = ok(f"count --scheduler {address} -o there", *paths)
    assert "7 files on 2 workers" in result.err
    assert result.err.count("'label'") == 1
    ok("count train.csv -o here")
    assert Path("there").read_bytes() == Path("here").read_bytes()
    Path("bad.svm").write_text("1 1:1\n1 oops\n")
    assert "bad.svm, line 2" in refusal(f"count train.svm bad.svm --scheduler {address} -o out")
    assert "numbered" in refusal(f"count train.svm train.csv --scheduler {address} -o out")


@pytest.mark.parametrize("block", [np.asarray, sparse.csr_array])
def test_prediction_by_block(sample, block):
    model = fst.MultinomialNB().fit(sample.X, np.array(list("abcd"))[sample.y])
    X = da.from_array(sample.X_test, ((40, 0, 60), (25, 35))).map_blocks(block)
    assert np.array_equal(fst.dask.predict(model, X).compute(), model.predict(sample.X_test))
    shares = fst.dask.predict_proba(model, X)
    assert shares.shape == (100, 4)
    assert np.array_equal(shares.compute(), model.predict_proba(sample.X_test))


def test_counts_survive_a_worker_that_is_killed_mid_run(sample, client, tmp_path):
    workers, marker = set(client.run(os.getpid).values()), tmp_path / "killed"

    def kill_own_worker_once(block, block_id):
        if block_id[0] == 10 and not marker.exists():
            marker.write_text(str(os.getpid()))
            assert os.getpid() in workers
            psutil.Process().kill()
        return block

    X = da.from_array(sample.X, (10, 60)).map_blocks(kill_own_worker_once, meta=sample.X[:0])
    assert_same_counts(fst.dask.count(X, sample.y), fst.ClassCounts.from_data(sample.X, sample.y))
    assert int(marker.read_text()) in workers - set(client.run(os.getpid).values())


def test_samples_equal_those_of_one_pass(sample, client):
    X, names = da.from_array(sample.X, (30, 25)), [f"f{-i}" for i in range(60)]
    known = {"feature_names": names, "sample": 70}
    fst.save(fst.dask.count(X, sample.y, **known), "there")
    fst.save(fst.ClassCounts.from_data(sample.X, sample.y, **known), "here")
    assert Path("there").read_bytes() == Path("here").read_bytes()
    for paths, more in (
        (shards(sample, write_texts, "csv"), ""),
        (shards(sample, write_svmlight, "svm"), "--feature-names terms.txt"),
    ):
        ok(f"count --sample 70 {more} --scheduler {client.scheduler.address} -o there", *paths)
        ok(f"count --sample 70 {more} -o here", *paths)
        assert Path("there").read_bytes() == Path("here").read_bytes()


def test_the_manual_s_program_runs_on_the_cluster():
    page = (Path(__file__).parents[1] / "docs" / "clusters.md").read_text()
    [program] = re.findall(r"(?ms)^```python\n(import dask.*?)^```", page)
    exec(program, names := {})
    assert names["model"].selection_.criterion == "likelihood"


def test_dialogues_from_shards_one_pass_and_dask(shared, client):
    folder = shared / "data" / "dialogues"
    parts = sorted(folder.glob("part-*"))
    for i, part in enumerate(parts):
        ok(f"count --sample 20000 -o {i}.fst", part)
    ok("merge 2.fst 0.fst 3.fst 1.fst -o total.fst")
    ok("count --sample 20000 -o once.fst", *parts)
    ok(f"count --sample 20000 --scheduler {client.scheduler.address} -o dask.fst", *parts)
    assert len({Path(f"{name}.fst").read_bytes() for name in ("total", "once", "dask")}) == 1
    assert (
        report("select total.fst -k 500 --min-df 2 --test", folder / "test.csv.gz")["accuracy"]
        >= 0.592
    )


def test_a_prediction_is_by_the_model_as_it_was(sample):
    model = fst.MultinomialNB().fit(sample.X, sample.y)
    lazy, expected = (
        fst.dask.predict(model, da.from_array(sample.X, (50, 60))),
        model.predict(sample.X),
    )
    model.fit(sample.X, 3 - sample.y)
    assert np.array_equal(lazy.compute(scheduler="sync"), expected)


@pytest.mark.parametrize("chunks", [(50, 60), (50, 25)])
def test_a_masked_array_is_refused(sample, chunks):
    X = da.ma.masked_greater(da.from_array(sample.X, chunks), 5)
    with pytest.raises(ValueError, match="masked"):
        fst.dask.count(X, sample.y)


def test_a_model_with_a_threshold_or_several_labels():
    X, y = np.repeat([[3, 0], [0, 3]], 20, axis=0), np.repeat([0, 1], 20)
    rows = da.from_array(np.array([[0, 0], [0, 4]]), (1, 2))
    found = fst.dask.predict(fst.train(X, y, precision=0.9), rows)
    assert (found.dtype, found.compute().tolist()) == (object, [None, 1])
    with pytest.raises(ValueError, match="one label a row"):
        fst.dask.predict(fst.train(X, X > 0), rows)


# Training

NEW, NEW_LABELS = sentences(1500, seed=1, share=0.2)


@pytest.fixture
def sorted_shards():
    """Each of the files has one class, and one has no rows."""
    texts, labels = sentences(2400, share=0.2)
    Path("shards").mkdir()
    for label in range(4):
        rows = [(text, f"{y}") for text, y in zip(texts, labels, strict=True) if y == label]
        write_csv(f"shards/part-{label}.csv", [("body", "topic"), *rows])
    return "shards"


def accuracy(model):
    return model.score(NEW, NEW_LABELS.astype(str))


@pytest.mark.usefixtures("all_is_large")
@pytest.mark.parametrize("options", [{}, {"k": 40, "terms": "words"}], ids=str)
def test_training_is_as_good_as_on_one_machine(sorted_shards, options, monkeypatch):
    expected = fst.train(sorted_shards, label="topic", **options)
    fetched = []
    compute = Delayed.compute
    monkeypatch.setattr(
        Delayed, "compute", lambda task: fetched.append(compute(task)) or fetched[-1]
    )
    model = fst.dask.train(sorted_shards, label="topic", **options)
    assert accuracy(model) >= accuracy(expected) - 0.01
    assert np.mean(model.predict(NEW) == expected.predict(NEW)) > 0.95
    assert not any(isinstance(result, fst.Dataset) for result in fetched)
    assert 200 < max(len(rows.codes) for rows in fetched if isinstance(rows, Rows)) < 2400 * 0.9


@pytest.mark.usefixtures("all_is_large")
def test_naive_bayes_on_the_cluster_has_the_counts_of_one_pass(sorted_shards):
    options = {"label": "topic", "classifier": "multinomial", "alpha": 1}
    model = fst.dask.train(sorted(Path(sorted_shards).iterdir()), **options)
    assert np.array_equal(model.feature_count_, fst.train(sorted_shards, **options).feature_count_)


def test_few_rows_give_the_model_of_one_machine(sorted_shards, client):
    ok(f"train shards --label topic --scheduler {client.scheduler.address} -o there")
    ok("train shards --label topic -o here")
    assert Path("there").read_bytes() == Path("here").read_bytes()


@pytest.mark.usefixtures("all_is_large")
def test_the_command_line_trains_on_a_scheduler(sorted_shards, client):
    line = f"train shards --label topic --terms words --scheduler {client.scheduler.address} -o m"
    result = ok(line)
    assert "Training on 2 workers" in result.err
    assert "2,400 rows, 3 classes" in result.err
    assert accuracy(fst.load("m")) > 0.8
    Path("shards/part-4.csv").write_text("body,topic\none,1\ntwo,1,2\n")
    assert "part-4.csv, line 3" in refusal(line)


@pytest.mark.usefixtures("all_is_large")
@pytest.mark.parametrize("at_round", [0, 2])
def test_a_worker_that_dies_changes_nothing(sorted_shards, client, monkeypatch, at_round):
    options = {"label": "topic", "terms": "words", "penalty": 0.1, "blend": 0, "n_jobs": 1}
    client.wait_for_workers(2)
    expected = fst.dask.train(sorted_shards, **options)
    order_of_round, killed = _cluster.order_of_round, []

    def kill_once(n_blocks, round_number):
        if round_number == at_round and not killed:
            held = client.has_what()
            killed.append(client.run(os.getpid)[max(held, key=lambda worker: len(held[worker]))])
            psutil.Process(killed[0]).kill()
        return order_of_round(n_blocks, round_number)

    monkeypatch.setattr(_cluster, "order_of_round", kill_once)
    model = fst.dask.train(sorted_shards, **options)
    assert killed
    assert np.array_equal(model.predict_proba(NEW), expected.predict_proba(NEW))
    client.wait_for_workers(2)


def test_shards_on_the_cluster_give_the_bytes_that_one_machine_does(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = fst.train(["red wine", "blue sky", "red sky"] * 9, list("xyy") * 9)
    fst.save(model, "model.fst")
    (tmp_path / "shards").mkdir()
    for i, text in enumerate(["wine", "sky", "red wine"]):
        (tmp_path / f"shards/{i}.jsonl").write_text(f'{{"text": "{text}", "n": {i}}}\n' * 5)
    line = "predict model.fst shards --copy all --class x --at-least 0.5 -o"
    ok(line, "here/")
    for ending in "3 shards of there/\n", "(3 done by an earlier run)\n":
        assert ok(line, "there/", "--scheduler", client.scheduler.address).out.endswith(ending)
    for name in "0.jsonl", "1.jsonl", "2.jsonl":
        assert (tmp_path / "there" / name).read_bytes() == (tmp_path / "here" / name).read_bytes()
    assert (tmp_path / "there/2.jsonl").read_text().count("\n") == 5


def test_a_series_or_a_bag_of_texts_is_predicted_lazily(tmp_path):
    import dask.bag
    import dask.dataframe
    import pandas as pd

    model = fst.train(["red wine", "blue sky", "red sky"] * 9, list("xyy") * 9)
    texts = pd.Series(["wine", "sky", "red wine", "blue"], index=[3, 5, 8, 9])
    series = dask.dataframe.from_pandas(texts, npartitions=3)
    bag = dask.bag.from_sequence(texts.tolist(), npartitions=2)
    labels = fst.dask.predict(model, series[series != "sky"]).compute()
    assert labels.to_dict() == {3: "x", 8: "x", 9: "y"}
    fst.save(model, path := tmp_path / "model.fst")
    assert fst.dask.predict(path, bag).compute() == list("xyxy")
    for lazy in series, bag:
        found = fst.dask.predict_proba(model, lazy).compute()
        np.testing.assert_allclose(found, model.predict_proba(texts), rtol=1e-12)


def test_categories_and_numbers_train_on_the_cluster(tmp_path):
    folder = tmp_path / "tickets"
    folder.mkdir()
    for i in range(2):
        rows = "".join(f"some words {j},{j},{'ab'[j < 20]}\n" for j in range(i, 40, 2))
        (folder / f"{i}.csv").write_text("text,size,label\n" + rows)
    model = fst.dask.train(folder, feature="size")
    rows = [{"text": "", "size": -5}, {"text": "", "size": 99}]
    assert model.predict(rows).tolist() == ["b", "a"]
