"""What `train` and `evaluate` do when they are given no option."""

import pickle
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import fst
from cli_support import TERMS, ok, report, write_texts
from fst._data.terms import reverse_complement
from read_support import case, empty_folder  # noqa: F401
from support import PLAIN, SENTENCES, corpus

X, y = corpus(rows=400)
TEXTS = [" ".join(np.repeat(TERMS, row)) for row in X]


def motifs(n=120, length=60):
    """Random sequences, each with the motif of its class somewhere in it."""
    rng, labels = np.random.default_rng(0), np.arange(n) % 2
    reads = ["".join(rng.choice(list("ACGT"), length)) for _ in labels]
    cuts = zip(reads, rng.integers(0, length, n), labels, strict=True)
    return [r[:at] + ("GATTACAGG", "CCATGTCTA")[c] + r[at:] for r, at, c in cuts], labels


@pytest.mark.parametrize(
    ("train", "new", "labels"),
    [
        ("proportions.csv", "proportions.csv", "gut gut gut gut skin skin"),
        ("nfc-train.csv", "nfd-new.csv", "fr ko fr"),
        ("spam.csv", "fullwidth-new.csv", "spam spam spam"),
        ("emoji.csv", "emoji.csv", "pos pos neg neg"),
    ],
)
def test_small_files_get_the_right_labels(train, new, labels):
    ok("train -o model.fst", case(train))
    assert ok("predict model.fst", case(new)).out.split() == labels.split()
    model = fst.train(data := fst.read(case(train)))
    assert model.predict(fst.read(case(new), like=data)).tolist() == labels.split()


def test_a_read_of_either_strand_gets_its_label():
    ok("train -o model.fst", case("strand-ref.fa"), "--labels", case("strand-ref.tsv"))
    ok("count -o counts.fst", case("strand-ref.fa"), "--labels", case("strand-ref.tsv"))
    ok("train counts.fst -o counted.fst")
    for model in ("model.fst", "counted.fst"):
        assert ok(f"predict {model}", case("strand-reads.fa")).out.split() == ["Alpha", "Alpha"]


@pytest.mark.parametrize("k", [None, 20])
def test_strings_of_dna_are_cut_into_kmers(k):
    reads, labels = motifs()
    pd.DataFrame({"sequence": reads[:80], "label": labels[:80]}).to_csv("reads.csv", index=False)
    for model in (fst.train(reads[:80], labels[:80], k), fst.train(fst.read("reads.csv"), k=k)):
        assert model.settings_["terms"].startswith("dna-canonical")
        assert model.report(list(map(reverse_complement, reads[80:])), labels[80:]).accuracy > 0.9


def test_a_joiner_stays_in_its_word():
    words = {word for text in pd.read_csv(case("joiner.csv"))["text"] for word in text.split()}
    assert set(fst.read(case("joiner.csv")).feature_names) == words


@pytest.mark.parametrize("options", [{}, {"k": 20}, {"classifier": "multinomial"}])
def test_values_of_any_scale_get_the_same_labels(options):
    shares = X / X.sum(axis=1, keepdims=True).clip(min=1)
    model = fst.train(shares[:300], y[:300], **options)
    assert model.score(shares[300:], y[300:]) > 0.65
    for scale in (2.0**-40, 2.0**-3) if "classifier" in options else (2.0**-40, 2.0**30):
        scaled = fst.train(shares[:300] * scale, y[:300], **options)
        assert_allclose(scaled.predict_proba(shares * scale), model.predict_proba(shares))


def test_copies_of_a_row_stay_in_one_fold():
    data = fst.read(case("duplicate-rows.csv"))
    for rows in ((data,), (data.X, data.y)):
        assert max(result["accuracy"] for result in fst.evaluate(*rows).results) < 0.7
        validation = fst.train(*rows).validation_
        assert validation.accuracy < 0.7
        assert "no better than guessing" in validation.notes[0]
    assert fst.FeatureSelector().fit(data).cv_results_["accuracy"].max() < 0.7
    assert "no better than guessing" in ok("train -o model", case("duplicate-rows.csv")).out


def test_a_class_of_one_repeated_row_is_still_learned_and_tested():
    model = fst.train(["yes"] * 20 + ["no"] * 20, [1] * 20 + [0] * 20)
    assert (model.validation_.accuracy, model.validation_.notes) == (1, ())


def test_terms_are_chosen_for_the_smoothing_in_use():
    found = fst.train(X, y, 15, **PLAIN | {"alpha": 0.01}).selection_
    assert found.value == fst.select(X, y, 15, criterion_params={"alpha": 0.01}).value
    tuned = fst.train(X, y, 15, classifier="multinomial")
    params = {"alpha": tuned.alpha_}
    assert tuned.selection_.value == fst.select(X, y, 15, criterion_params=params).value
    refined = fst.train(X, y, 15, alpha=0.01, damping="none", unit=1)
    assert refined.selection_.value == found.value


@pytest.mark.parametrize(
    "size",
    [
        lambda k: len(fst.select(X, y, k).features),
        lambda k: len(fst.search(fst.criteria.Likelihood(X, y), k).features),
        lambda k: fst.train(X, y, k).n_features_in_,
        lambda k: fst.evaluate(X, y, k, cv=2).best_k,
        lambda k: fst.FeatureSelector(k).fit(X, y).k_,
    ],
)
def test_a_k_above_the_number_of_features_keeps_them_all(size):
    with pytest.warns(UserWarning, match="only 60 features, so all are kept") as caught:
        assert size(61) == 60
    assert len(caught) == 1


@pytest.mark.parametrize(
    "options",
    [{}, {"k": 12}, {"k": "auto"}, {"classifier": "linear", "k": 12}, {"class_weight": "balanced"}],
)
@pytest.mark.parametrize("rows", [X, TEXTS], ids=["counts", "texts"])
def test_the_settings_make_the_same_model_again(rows, options):
    model = fst.train(rows, y, **options)
    again = fst.train(rows, y, **model.settings_)
    assert again.settings_ == model.settings_
    assert_array_equal(again.predict_proba(rows), model.predict_proba(rows))


@pytest.mark.parametrize("options", ["", "-k auto", "--classifier complement --no-calibrate"])
def test_the_command_prints_flags_that_make_the_same_model(options):
    write_texts("a.csv", X, y)
    lines = ok(f"train a.csv -o first {options}").out.splitlines()
    [flags] = [line.removeprefix("Settings: ") for line in lines if line.startswith("Settings")]
    fields = report("train a.csv -o second", *shlex.split(flags))
    first, second = fst.load("first"), fst.load("second")
    assert fields["settings"] == first.settings_
    assert_array_equal(second.predict_proba(TEXTS), first.predict_proba(TEXTS))


def test_validation_gives_the_accuracy_to_expect_and_probabilities_are_honest():
    rows, labels = corpus(rows=9000, features=300, length=8)
    for k in (None, 40):
        model = fst.train(rows[:5000], labels[:5000], k)
        tested = model.report(rows[5000:], labels[5000:])
        assert model.validation_.accuracy == pytest.approx(tested.accuracy, abs=0.035)
        assert tested.calibration_error < 0.04
        assert not any("guessing" in note for note in model.validation_.notes)


def test_terms_that_were_chosen_by_chance_do_not_flatter_the_validation():
    rng = np.random.default_rng(0)
    rows, labels = rng.poisson(0.3, (100, 5000)), rng.permutation(100) % 2
    found = fst.select(rows, labels, 30)
    criterion = fst.criteria.Likelihood(rows, labels)
    for options in ({}, {"start": found}, {"keep": found}, {"criterion": criterion}):
        model = fst.train(rows, labels, 30, **options)
        assert model.validation_.accuracy < 0.65
        assert model.predict_proba(rows).max(axis=1).mean() < 0.8


def test_refinement_mends_what_naive_bayes_gets_wrong():
    rng = np.random.default_rng(0)
    labels = np.arange(2000) % 2
    strong = rng.poisson(np.where(labels[:, None], [3, 0.2], [0.2, 3]))
    weak = rng.poisson(np.where(labels[:, None], [1.3, 1], [1, 1.3]))
    rows = np.hstack([strong, np.tile(weak, 60)])  # Naive Bayes takes each copy for more evidence
    plain, refined = (fst.train(rows[:1000], labels[:1000], **own) for own in (PLAIN, {}))
    assert refined.score(rows[1000:], labels[1000:]) > 0.93 > 0.85 > plain.score(rows, labels)


def test_auto_is_small_where_few_features_tell_and_keeps_all_where_all_do():
    rng = np.random.default_rng(0)
    labels = np.arange(1000) % 2
    few = rng.poisson(np.where(labels[:, None] == np.arange(300) // 4, 2.0, 0.2))
    assert fst.train(few, labels, "auto").n_features_in_ in (10, 20)
    rates = np.where(np.arange(45) % 2 == np.arange(2)[:, None], 0.6, 0.45)
    model = fst.train(rng.poisson(8 * rates[labels]), labels, "auto")
    assert (model.n_features_in_, "k" in model.settings_) == (45, False)


def test_merged_counts_with_a_sample_are_refined_and_without_one_get_a_smoothing():
    rows, labels = corpus(rows=3000, features=3000, length=30)
    parts = [slice(0, 1000), slice(1000, 2000)]
    sampled, bare = (
        fst.train(fst.merge(fst.ClassCounts.from_data(rows[p], labels[p], sample=n) for p in parts))
        for n in (500, None)
    )
    whole = fst.train(rows[:2000], labels[:2000]).score(rows[2000:], labels[2000:])
    assert (sampled.settings_["classifier"], sampled.settings_["calibrate"]) == ("refined", True)
    assert (bare.settings_["calibrate"], bare.validation_) == (False, None)
    tuned = fst.train(rows[:2000], labels[:2000], classifier="multinomial", damping="log")
    assert np.log(bare.alpha_ / tuned.alpha_) == pytest.approx(0, abs=1.5)
    for model in (sampled, bare):
        assert model.score(rows[2000:], labels[2000:]) > whole - 0.03


def test_it_is_a_scikit_learn_estimator_of_texts():
    texts, labels = SENTENCES
    model = fst.train(texts, labels, k=9)
    for copy in (clone(model).fit(texts, labels), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.predict_proba(texts), model.predict_proba(texts))
    search = GridSearchCV(fst.Classifier(), {"k": [2, 20]}, cv=2, error_score="raise")
    assert search.fit(texts, labels).best_params_ == {"k": 20}


@pytest.mark.parametrize("options", [{}, {"k": 9}, {"classifier": "multinomial", "damping": "log"}])
def test_it_is_saved_whole(options):
    model = fst.train(*SENTENCES, **options)
    fst.save(model, "model")
    fst.save(loaded := fst.load("model"), "again")
    assert Path("model").read_bytes() == Path("again").read_bytes()
    assert (loaded.get_params(), loaded.settings_) == (model.get_params(), model.settings_)
    assert vars(loaded.validation_) == vars(model.validation_)
    assert loaded.explain(SENTENCES[0]) == model.explain(SENTENCES[0])


def test_plain_naive_bayes_has_its_attributes():
    model = fst.train(TEXTS, y, terms="words", **PLAIN)
    expected = fst.MultinomialNB().fit(X[:, [TERMS.index(t) for t in model.feature_names_in_]], y)
    for name in ("feature_log_prob_", "feature_count_", "class_log_prior_", "class_count_"):
        assert_allclose(getattr(model, name), getattr(expected, name))
        assert not hasattr(fst.train(X, y), name)


def test_a_dataset_is_cut_anew_unless_its_terms_were_given_or_its_counts_changed():
    write_texts("a.csv", X, y)
    data = fst.read("a.csv")
    assert_allclose(fst.train(data).predict_proba(data), fst.train(TEXTS, y).predict_proba(TEXTS))
    for own in (fst.read("a.csv", terms="words"), replace(data, X=data.X.sign())):
        assert fst.train(own).settings_["terms"] == "words"
    data.X.data[:] = 1
    assert fst.train(data).settings_["terms"] == "words"


def test_a_barred_word_does_not_return_as_substrings():
    model = fst.train(TEXTS, y, 5, barred=["term02"])
    assert model.settings_["terms"] == "words"


def test_long_work_says_what_it_is_doing():
    stages = []
    fst.train(X, y, 5, notify=stages.append)
    assert stages[0] == "step 1 of 6, preparing the data"
    assert {"step 2 of 6, selecting", "step 4 of 6, tuning: penalty 8"} <= set(stages)
    assert stages[-1] == "step 6 of 6, fitting all rows: 100%"
    steps = [int(stage.split()[1]) for stage in stages]
    assert steps == sorted(steps)
