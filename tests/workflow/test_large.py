"""Training on rows that are stored in blocks, which small data is forced to be here."""

import gc
import gzip
import json
import os
import pickle
import signal
import subprocess
import sys
import tracemalloc
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import fst
from cli_support import ok, refusal, report, write_csv, write_svmlight
from fst import _defaults
from fst._data.cells import Cells, summed_cells
from fst._data.survey import Survey
from fst._data.terms import as_terms
from fst._read import source
from fst._util.spool import Spool
from made_up import BASES, WORDS, sentences, texts
from support import corpus

TEXTS, CODES = sentences(1500, share=0.2)
LABELS = np.array(["a", "b", "c"])[CODES]
NEW, NEW_CODES = sentences(900, seed=1, share=0.2)
NEW_LABELS = np.array(["a", "b", "c"])[NEW_CODES]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(source, "BLOCK", 3000)
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))


def write_shards(folder, rows, n_shards=3):
    Path(folder).mkdir()
    for i, part in enumerate(np.array_split(np.arange(len(rows)), n_shards)):
        lines = "".join(json.dumps(rows[row]) + "\n" for row in part)
        Path(folder, f"part-{i}.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    return folder


def shards_of(texts, labels, folder="shards", **columns):
    table = pd.DataFrame({"text": texts, "label": list(labels), **columns})
    return write_shards(folder, table.to_dict("records"))


def assert_same_model(ours, theirs, rows=NEW):
    assert_array_equal(ours.feature_names_in_, theirs.feature_names_in_)
    assert_array_equal(ours.predict_proba(rows), theirs.predict_proba(rows))
    assert ours.validation_.accuracy == theirs.validation_.accuracy
    assert ours.settings_ == theirs.settings_
    assert ours.get_params() | {"n_jobs": 1} == theirs.get_params() | {"n_jobs": 1}


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"k": 30},
        {"terms": "words", "max_features": 200},
        {"class_weight": "balanced", "precision": 0.9},
        {"classifier": "complement"},
        {"k": "auto", "terms": "words"},
    ],
    ids=str,
)
def test_files_and_memory_give_one_model_at_any_number_of_threads(options, is_large, request):
    if is_large:
        request.getfixturevalue("all_is_large")
    request.getfixturevalue("eager_threads")
    rows = [*TEXTS[:900], "".join(WORDS) * 2]  # The last is an attachment.
    labels = LABELS[:901]
    in_memory = fst.train(rows, labels, n_jobs=1, **options)
    assert_same_model(fst.train(shards_of(rows, labels), n_jobs=3, **options), in_memory)
    write_csv("one.csv", [("text", "label"), *zip(rows, labels, strict=True)])
    assert_same_model(fst.train(Path("one.csv"), n_jobs=2, **options), in_memory)
    assert np.mean(in_memory.classes_[in_memory.predict_proba(NEW).argmax(1)] == NEW_LABELS) > 0.75


def test_all_rows_are_learned_from_in_any_order(request):
    expected = fst.train(TEXTS, LABELS).score(NEW, NEW_LABELS)
    request.getfixturevalue("all_is_large")
    order = np.argsort(LABELS, kind="stable")
    rows = [TEXTS[i] for i in order] + ["zebra quagga okapi"] * 2 + ["okapi zebra"]
    model = fst.train(shards_of(rows, [*LABELS[order], "rare", "rare", "rare"]))
    assert model.score(NEW, NEW_LABELS) >= expected - 0.015
    assert model.predict(["zebra okapi"]).tolist() == ["rare"]
    assert abs(model.validation_.accuracy - expected) < 0.06


def test_naive_bayes_has_the_counts_of_all_rows(request):
    weights = np.arange(1500) % 4 / 2
    options = {"classifier": "multinomial", "alpha": 1, "terms": "words:1-2"}
    expected = fst.train(TEXTS, LABELS, sample_weight=weights, **options)
    request.getfixturevalue("all_is_large")
    model = fst.train(TEXTS, LABELS, sample_weight=weights, **options)
    assert_array_equal(model.feature_names_in_, expected.feature_names_in_)
    assert_array_equal(model.feature_count_, expected.feature_count_)
    assert_array_equal(pickle.loads(pickle.dumps(model)).class_count_, expected.class_count_)


@pytest.mark.usefixtures("all_is_large")
def test_only_the_ratios_of_weights_count():
    plain = fst.train(TEXTS, LABELS)
    assert_same_model(fst.train(TEXTS, LABELS, sample_weight=np.full(1500, 1e-3)), plain)
    wrong = np.where(np.arange(1500) % 5 < 3, np.roll(LABELS, 1), LABELS)
    model = fst.train(TEXTS, wrong, sample_weight=wrong == LABELS)
    assert model.score(NEW, NEW_LABELS) > 0.75
    with pytest.raises(ValueError, match="weights of all rows are zero"):
        fst.train(TEXTS, LABELS, sample_weight=np.zeros(1500))


@pytest.mark.usefixtures("all_is_large")
@pytest.mark.parametrize("kind", ["copies", "near-copies", "groups"])
def test_stored_rows_stay_with_the_held_out_rows_that_they_would_give_away(kind):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=250)
    originals = [" ".join(rng.choice(WORDS, 14)) for _ in labels]
    which = rng.permutation(2000) % 250
    rows = [originals[i] for i in which]
    columns, options = {}, {}
    if kind == "near-copies":
        rows = [f"RT @{rng.choice(WORDS)}{i}: {row}" for i, row in enumerate(rows)]
    if kind == "groups":
        rows = [" ".join(rng.choice(row.split(), 4, replace=False)) for row in rows]
        columns, options = {"author": [f"u{i}" for i in which]}, {"groups": "author"}
    model = fst.train(shards_of(rows, labels[which].tolist(), **columns), **options)
    assert model.score(rows, labels[which].astype(str)) > 0.85
    assert model.validation_.accuracy < 0.65


@pytest.mark.usefixtures("all_is_large")
def test_a_text_that_is_most_of_its_class_is_still_learned_in_the_folds():
    model = fst.train(TEXTS + ["unsubscribe me"] * 1500, [*LABELS, *["stop"] * 1500])
    assert model.validation_.accuracy > 0.85


@pytest.mark.usefixtures("all_is_large")
def test_a_rare_class_is_sampled_more_and_keeps_its_probabilities():
    rng = np.random.default_rng(0)
    y, new = ((np.arange(n) % 40 == 0).astype(int) for n in (6000, 4000))
    train, test = ([texts(rng, [1], 0.2 if c else 0.005)[0] for c in rows] for rows in (y, new))
    model = fst.train(train, y, terms="words")
    assert model.predict_proba(test)[:, 1].mean() == pytest.approx(0.025, abs=0.012)
    assert model.validation_.majority == pytest.approx(0.975, abs=0.015)


@pytest.mark.usefixtures("all_is_large")
@pytest.mark.parametrize("k", [None, 60])
def test_several_labels(k):
    rng = np.random.default_rng(0)
    marks = rng.random((1200, 3)) < 0.35
    marks[:500, 2] = False  # The first shard lacks a label.
    rows = [" ".join(texts(rng, np.where(row, [0, 1, 2], -1), 0.5, 6)) for row in marks]
    lists = [np.array(["x", "y", "z"])[row].tolist() for row in marks]
    model = fst.train(shards_of(rows, lists), k=k, terms="words")
    assert_same_model(model, fst.train(rows, lists, k, terms="words"), rows)
    assert model.report(rows, lists).micro_f1 > 0.9
    frame = pd.DataFrame(marks.astype(int), columns=["z", "x", "y"])
    found = fst.train(rows, frame, k, terms="words", class_weight="balanced").predict(rows)
    assert (found == frame).to_numpy().mean() > 0.9


def references(rng, n_genera=12, each=40):
    genera = rng.choice(BASES, (n_genera, 200))
    sequences, lineages = [], []
    for i in rng.permutation(n_genera * each) % n_genera:
        changed = np.where(rng.random(200) < 0.03, rng.choice(BASES, 200), genera[i])
        sequences.append("".join(changed))
        lineages.append(f"Bacteria;F{i // 3};G{i};strain {len(lineages)}")
    return sequences, lineages


@pytest.mark.parametrize("is_large", [False, True])
def test_a_taxonomy_without_its_last_rank(is_large, request):
    if is_large:
        request.getfixturevalue("all_is_large")
    sequences, lineages = references(np.random.default_rng(0))
    pairs = enumerate(zip(lineages, sequences, strict=True))
    records = [f">r{i} {lineage}\n{sequence}\n" for i, (lineage, sequence) in pairs]
    Path("silva.fasta").write_text("".join(records[:400]))
    Path("more.fasta").write_text("".join(records[400:]))
    model = fst.train("silva.fasta", ranks=";", max_ranks=3)
    assert len(model.classes_) == len(set(fst.read("silva.fasta", ranks=";", max_ranks=3).y)) == 12
    reads = [sequence[50:150] for sequence in sequences[400:]]
    assert_same_model(
        model, fst.train(sequences[:400], lineages[:400], ranks=";", max_ranks=3), reads
    )

    fst.save(model, "genera.fst")
    assert fst.load("genera.fst").score(reads, lineages[400:]) == 1
    assert fst.train("silva.fasta", previous=model).classes_.tolist() == model.classes_.tolist()
    line = "train silva.fasta --ranks ; --max-ranks 3 --test more.fasta -o genera.fst"
    assert report(line)["accuracy"] == 1
    junk = "".join(np.random.default_rng(1).choice(BASES, 100))
    [answer] = fst.predict(model, [junk], threshold=0.8)
    assert answer["label"] in (None, "Bacteria")


def test_max_ranks_needs_ranks():
    write_csv("a.csv", [("text", "label"), *zip(TEXTS[:9], LABELS, strict=False)])
    assert "no use without ranks" in refusal("train a.csv --max-ranks 2 -o m.fst")
    with pytest.raises(ValueError, match="no use without ranks"):
        fst.train(TEXTS, LABELS, max_ranks=2)


@pytest.mark.usefixtures("all_is_large")
@pytest.mark.parametrize("options", [{}, {"k": 10}, {"min_df": 300}], ids=str)
def test_tables(options):
    X, y = corpus(rows=2500, features=200, length=30)
    X[:900, 150:] = 0  # The first parts are narrower.
    write_svmlight("table.svm", X, y)
    model = fst.train("table.svm", **options)
    for form in np.asarray, sparse.csc_array:
        in_memory = fst.train(form(X), y, **options)
        assert_array_equal(model.predict_proba(X), in_memory.predict_proba(X))
    assert in_memory.score(X, y) > 0.7


@pytest.mark.usefixtures("all_is_large")
def test_rows_that_name_their_own_features():
    rows = [{"label": y, **Counter(text.split())} for text, y in zip(TEXTS, LABELS, strict=True)]
    data = fst.read(write_shards("counts", rows[:600]))
    assert_same_model(fst.train("counts"), fst.train(data), data)


@pytest.mark.usefixtures("all_is_large")
def test_validation_rows_and_a_previous_model():
    shards_of(TEXTS, LABELS)
    write_csv("week.csv", [("text", "label"), *zip(NEW, NEW_LABELS, strict=True)])
    model = fst.train("shards", 40, validation="week.csv")
    assert model.validation_.accuracy == pytest.approx(model.score(NEW, NEW_LABELS), abs=0.005)
    again = fst.train(sorted(Path("shards").iterdir()), previous=model)
    assert again.n_features_in_ == 40
    assert again.changes_["changed"] < 0.05
    with pytest.raises(ValueError, match="also training data"):
        fst.train("shards", validation="shards/part-0.jsonl.gz")


@pytest.mark.usefixtures("all_is_large")
def test_the_command_streams_its_test_rows_and_reads_lists_of_terms():
    shards_of(TEXTS, LABELS)
    shards_of(NEW, NEW_LABELS, "test")
    fields = report("train shards --test test -o m.fst")
    assert fields["n_rows"] == 1500
    assert fields["accuracy"] == fst.load("m.fst").score(NEW, NEW_LABELS)
    assert_same_model(fst.load("m.fst"), fst.train(TEXTS, LABELS))
    Path("keep.txt").write_text(WORDS[5])
    ok("train shards -k 20 --keep keep.txt --test test -o m.fst")
    assert WORDS[5] in fst.load("m.fst").feature_names_in_
    shards_of(NEW, ["d"] * 900, "others")
    assert "no label of the test data" in refusal("train shards --test others -o never.fst")


@pytest.mark.usefixtures("all_is_large")
def test_a_late_fault_names_its_file_and_line():
    shards_of(TEXTS, LABELS)
    Path("shards/part-3.jsonl").write_text('{"text": "a b", "label": "a"}\n{"text": \n')
    assert "part-3.jsonl, line 2" in refusal("train shards -o m.fst")


def test_slips_with_files():
    shards_of(TEXTS[:30], LABELS[:30])
    with pytest.raises(ValueError, match=r"label .* has no use but with a file"):
        fst.train(TEXTS, LABELS, label="topic")
    with pytest.raises(ValueError, match="files hold their own labels"):
        fst.train("shards", LABELS)
    with pytest.raises(TypeError, match="did you mean 'penalty'"):
        fst.train("shards", penaltu=1)
    for missing in "missing", "no such.csv", ["missing.csv", "other.csv"]:
        with pytest.raises(FileNotFoundError):
            fst.train(missing)
    with pytest.raises(ValueError, match="given twice"):
        fst.train(["shards/part-0.jsonl.gz"] * 2)


def test_terms_that_are_given_with_files_hold_against_a_previous_model():
    previous = fst.train(shards_of(TEXTS[:90], LABELS[:90]), terms="words")
    assert fst.train("shards", terms="chars:3", previous=previous).settings_["terms"] == "chars:3"
    fst.save(previous, "old.fst")
    fields = report("train shards --terms chars:3 --previous old.fst -o new.fst")
    assert fields["settings"]["terms"] == "chars:3"


@pytest.mark.usefixtures("all_is_large")
def test_copies_in_a_tiny_class_stay_together_though_they_are_all_its_sample():
    rng = np.random.default_rng(0)
    pairs = [[" ".join(rng.choice(WORDS, 12)) for _ in range(2)] for _ in range(400)]
    rows = [text for copied, other in pairs for text in (copied, copied, copied, other)]
    model = fst.train(rows, np.arange(1600) // 4, terms="words")
    assert model.validation_.accuracy < 0.05


@pytest.mark.usefixtures("all_is_large")
@pytest.mark.parametrize("first", [0, 1])
def test_the_first_name_s_id_is_settled_by_the_whole_file(first):
    X, y = corpus(rows=30_000, features=30, length=8)
    X[:-3, [0, -1]] = 0
    X[-3:, [0, -1]] = 1
    write_svmlight("late.svm", X, y, first)
    names = [f"term{i}" for i in range(30)]
    Path("names.txt").write_text("\n".join(names))
    model = fst.train("late.svm", feature_names="names.txt", classifier="multinomial", alpha=1)
    assert model.feature_names_in_.tolist() == names
    assert_array_equal(model.feature_count_.sum(axis=0), X.sum(axis=0))


@pytest.mark.usefixtures("all_is_large")
def test_a_table_of_mostly_empty_columns_costs_nothing_for_them():
    X, y = corpus(rows=1500)
    X = sparse.csr_array(X)
    wide = sparse.csr_array((X.data, X.indices * 900_000, X.indptr), (1500, 2**26))
    tracemalloc.start()
    model = fst.train(wide, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**26
    assert_allclose(model.predict_proba(wide), fst.train(X, y).predict_proba(X), atol=0.02)


@pytest.mark.usefixtures("all_is_large")
def test_the_form_of_lists_of_labels_is_that_of_all_the_parts():
    lists = [[0, 1] if i < 500 else [i % 5] for i in range(1500)]
    assert fst.train(shards_of(TEXTS, lists), terms="words").classes_.tolist() == list("01234")
    with pytest.raises(ValueError, match="no row has a label"):
        fst.train(TEXTS, [[]] * 1500)


# The vocabulary


@pytest.mark.parametrize("is_large", [False, True])
def test_the_vocabulary_is_bounded_and_says_so(is_large, request, monkeypatch):
    if is_large:
        request.getfixturevalue("all_is_large")
    monkeypatch.setattr(_defaults, "MAX_FEATURES", 400)
    model = fst.train(TEXTS, LABELS, terms="words")
    frequencies = Counter(word for text in TEXTS for word in set(text.split()))
    kept = sorted(frequencies[word] for word in model.feature_names_in_)
    assert kept == sorted(frequencies.values())[-400:]
    assert any("Only the 400 terms" in note for note in model.validation_.notes)
    assert fst.train(TEXTS, LABELS, terms="words", max_features=600).n_features_in_ == 600
    rarest = min(frequencies, key=frequencies.get)
    assert rarest in fst.train(TEXTS, LABELS, 4, keep=[rarest]).feature_names_in_
    with pytest.raises(ValueError, match="no feature named 'absent'"):
        fst.train(TEXTS, LABELS, 4, keep=["absent"])


def test_a_survey_forgets_only_rare_terms_and_stays_small():
    terms = as_terms("chars:2+words")
    parts = [[f"common u{part}x{i}" for i in range(50)] for part in range(40)]
    survey = Survey.of(terms, 200, parts)
    assert len(pickle.dumps(survey)) < 30 * 600
    halves = [Survey.of(terms, 200, half) for half in (parts[:20], parts[20:])]
    for found in survey, Survey.merged(pickle.loads(pickle.dumps(halves))):
        assert {"common", "*co", "*x1"} <= set(found.names(2, [])[0])


@pytest.mark.usefixtures("all_is_large")
def test_memory_does_not_follow_the_rows():
    def peak(times):
        rows = [{"text": text, "label": y} for text, y in zip(TEXTS, LABELS, strict=True)]
        name = write_shards(f"{times}", rows * times, n_shards=times)
        tracemalloc.start()
        fst.train(name, terms="words:1-2", min_df=2 * times, n_jobs=1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    peak(1)  # This one imports.
    assert peak(20) < 1.5 * peak(2)


# Temporary files

FORCED = """
import sys, time
from fst import _defaults
from fst._cli import main
from fst._fitting.svm import Svm
_defaults.LARGE_SIZE = 1000
if "WAIT" in sys.argv:
    sys.argv.remove("WAIT")
    Svm.fit = lambda *_: (print("fitting", flush=True), time.sleep(60))
main()
"""
TRAIN = [sys.executable, "-c", FORCED, "train", "shards", "--threads", "1", "-o", "m.fst"]


@pytest.mark.skipif(sys.platform != "linux", reason="it looks into /proc")
@pytest.mark.parametrize("number", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_temporary_files_are_private_and_go_with_the_process(number):
    shards_of(TEXTS, LABELS)
    with subprocess.Popen([*TRAIN, "WAIT"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"fitting\n"
        descriptors = Path(f"/proc/{run.pid}/fd").iterdir()
        ours = [link for link in descriptors if os.readlink(link).startswith(os.environ["TMPDIR"])]
        assert ours
        assert {link.stat().st_mode & 0o777 for link in ours} == {0o600}
        run.send_signal(getattr(signal, number))
        run.communicate()
    assert os.listdir("tmp") == []
    assert not Path("m.fst").exists()


def test_a_full_or_missing_folder_is_named_and_the_earlier_model_stays(monkeypatch):
    resource = pytest.importorskip("resource")
    shards_of(TEXTS, LABELS)
    ok("train shards -k 5 -o m.fst")
    earlier = Path("m.fst").read_bytes()

    def last_line(most_bytes):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

        run = subprocess.run(TRAIN, capture_output=True, text=True, preexec_fn=limit, check=False)
        assert run.returncode == 1
        assert "Traceback" not in run.stderr
        return run.stderr.splitlines()[-1]

    for most_bytes in 50_000, 500_000:  # The first fails in reading, and the second later.
        assert f"the temporary folder {os.environ['TMPDIR']} is full" in last_line(most_bytes)
    monkeypatch.setenv("TMPDIR", "nowhere")
    assert "the temporary folder nowhere cannot be used" in last_line(10**9)
    assert Path("m.fst").read_bytes() == earlier


@pytest.mark.usefixtures("all_is_large")
def test_no_temporary_file_stays_open_after_training():
    before = psutil.Process().num_fds()
    model = fst.train(shards_of(TEXTS, LABELS), classifier="multinomial", calibrate=False)
    gc.collect()
    assert psutil.Process().num_fds() == before
    assert model.score(NEW, NEW_LABELS) > 0.7


def test_a_spool_gives_back_what_it_was_given():
    spool = Spool()
    items = [np.arange(size) for size in (0, 3, 200_001, 5)] + [{"texts": ["é", "\ud800"]}]
    assert [spool.append(item) for item in items] == [0, 1, 2, 3, 4]
    spool.overwrite(2, -items[2])
    items[2] = -items[2]
    for found, expected in zip(spool, items, strict=True):
        assert_array_equal(found, expected)


@pytest.mark.kernel
@given(st.integers(0, 10**6), st.integers(1, 9), st.integers(0, 6), st.floats(0, 1))
def test_cells_add_up_as_dense_tables_do(seed, n_parts, n_features, density):
    rng = np.random.default_rng(seed)
    tables = rng.integers(1, 9, (n_parts, 4, n_features)) * 1.0
    tables *= rng.random(tables.shape) < density

    def cells_of(table):
        table = sparse.csc_array(table)
        return Cells(table.indptr.astype(np.int64), table.indices, table.data, table.data / 2)

    for found, expected in zip(
        summed_cells(map(cells_of, tables)), cells_of(tables.sum(0)), strict=True
    ):
        assert_allclose(found, expected)
