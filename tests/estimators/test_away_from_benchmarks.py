"""`train` with its defaults, on small data, near-copies, other units and the like.

Most tests take two inputs of one kind: a made-up case that once went wrong, and a second one.
"""

import base64
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_selection import RFE, SelectFromModel

import fst
from made_up import BASES, WORDS, ZIPF, sentences, texts


@pytest.fixture
def rng():
    return np.random.default_rng(0)


# Few rows


@pytest.mark.parametrize(("n_classes", "n_rows"), [(60, 5), (120, 3)])
def test_many_classes_of_a_few_rows_are_refined(n_classes, n_rows, rng):
    keywords = rng.integers(1000, 1150, (n_classes, 4))

    def rows(n):
        y = np.arange(n_classes * n) % n_classes
        picks = (
            [*rng.choice(1000, rng.integers(3, 25), p=ZIPF), *rng.permutation(keywords[c])[:2]]
            for c in y
        )
        return [" ".join(WORDS[pick]) for pick in picks], y

    train, test = rows(n_rows), rows(10)
    model = fst.train(*train)
    assert model.settings_["classifier"] == "refined"
    assert model.score(*test) > fst.train(*train, classifier="multinomial").score(*test) + 0.03


def test_genera_of_a_few_sequences_get_naive_bayes(rng):
    genera = ["".join(rng.choice(BASES, 200)) for _ in range(12)]
    model = fst.train([g[start:] for g in genera for start in (0, 9, 20)], np.arange(36) // 3)
    assert (model.settings_["classifier"], model.alpha_) == (
        "multinomial",
        model.settings_["alpha"],
    )
    assert model.predict([genus[50:150] for genus in genera]).tolist() == list(range(12))


@pytest.mark.parametrize(("n_classes", "share"), [(2, 0.35), (3, 0.9)])
def test_probabilities_claim_no_more_than_the_held_out_rows_can_show(n_classes, share, rng):
    y = np.arange(60) % n_classes
    for _ in range(4):
        model = fst.train(texts(rng, y, share), y)
        assert model.predict_proba(texts(rng, y, 1, 50)).max() <= 61 / 62 + 1e-12
        assert np.median(model.predict_proba(texts(rng, [-1] * 100, 0)).max(axis=1)) < 0.85


def test_a_fold_of_three_rows_a_class_favours_no_class(rng):
    y = np.arange(6) % 2
    found = [fst.train(texts(rng, y, 0), y).validation_.accuracy for _ in range(40)]
    assert np.mean(found) == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize(("n_rows", "precision"), [(60, 0.9), (300, 0.8)])
def test_a_precision_that_is_granted_holds_nine_times_in_ten(n_rows, precision):
    found = []
    for seed in range(24):
        rates = np.random.default_rng(seed).gamma(0.4, 0.2, (5, 60)) + 0.05
        rng = np.random.default_rng(100 + seed)
        y = rng.integers(0, 5, n_rows + 4000)
        X = rng.poisson(rates[y])
        try:
            model = fst.train(X[:n_rows], y[:n_rows], precision=precision)
        except ValueError:
            continue
        found.append(model.report(X[n_rows:], y[n_rows:]).precision)
    assert np.sum(np.array(found) < precision) <= len(found) / 10
    assert len(found) >= 20 or n_rows < 100


# Near-copies


def ticket(rng, text):
    return f"{text} #{rng.integers(10**5)}"


def retweet(rng, text):
    return f"RT @{rng.choice(WORDS[2000:])}: {text} http://t.co/{rng.integers(10**6):x}"


def augmented(rng, text):
    return " ".join(rng.permutation(text.split())[rng.integers(2) :])


@pytest.mark.parametrize("vary", [ticket, retweet, augmented])
@pytest.mark.parametrize("as_counts", [False, True])
def test_near_copies_of_coin_flips_are_no_better_than_guessing(vary, as_counts, rng):
    rows = [vary(rng, text) for text in texts(rng, [-1] * 150, 0, 16) for _ in range(3)]
    order = rng.permutation(450)
    X = fst.Vectorizer().fit_transform(rows)[order] if as_counts else [rows[i] for i in order]
    found = fst.train(X, rng.integers(2, size=150).repeat(3)[order]).validation_
    assert found.accuracy < 0.65
    assert any("Near-copies" in note and "rows of 450" in note for note in found.notes)


@pytest.mark.parametrize("vary", [augmented, ticket])
def test_the_validation_of_near_copies_is_that_of_new_rows(vary, rng):
    y, new = np.arange(200) % 4, np.arange(2000) % 4
    model = fst.train([vary(rng, t) for t in texts(rng, y, 0.12) for _ in range(5)], y.repeat(5))
    tested = model.score(texts(rng, new, 0.12), new)
    assert model.validation_.accuracy == pytest.approx(tested, abs=0.08)


@pytest.mark.parametrize("form", ["CARD PAYMENT {} REF {}", "debit to {}24 on day {}, ok", "{} {}"])
def test_no_precision_is_promised_for_payees_that_are_merely_known(form, rng):
    rows = [form.format(payee, rng.integers(10**4)) for payee in WORDS[:90] for _ in range(8)]
    y = np.repeat(np.arange(90) % 3, 8)
    assert fst.train(rows, y).validation_.accuracy < 0.55
    with pytest.raises(ValueError, match="90 independent held-out rows"):
        fst.train(rows, y, precision=0.95)
    assert any("Near-copies" in note for note in fst.evaluate(rows, y, [20], cv=2).notes)


@pytest.mark.parametrize(
    ("letters", "length"), [([chr(0x4E00 + i) for i in range(300)], 25), (BASES, 150)]
)
def test_near_copies_are_found_in_chinese_and_in_dna(letters, length, rng):
    originals = rng.choice(letters, (80, length))
    rows = ["".join(np.delete(row, rng.integers(length))) for row in originals for _ in range(5)]
    assert fst.train(rows, rng.integers(2, size=80).repeat(5)).validation_.accuracy < 0.7


def test_near_copies_are_found_in_the_sample_of_counts(rng):
    rows = [ticket(rng, text) for text in texts(rng, [-1] * 100, 0) for _ in range(4)]
    X, y = fst.Vectorizer().fit_transform(rows), rng.integers(2, size=100).repeat(4)
    found = fst.train(fst.ClassCounts.from_data(X, y, sample=400)).validation_
    assert found.accuracy < 0.7
    assert "Near-copies" in str(found.notes)


def test_rows_that_only_share_a_topic_are_no_near_copies(rng):
    y = np.arange(2000) % 4
    assert fst.train(texts(rng, y, 0.4), y).validation_.notes == ()


# Rows without evidence, and weights


@pytest.mark.parametrize("classifier", [None, "multinomial"])
@pytest.mark.parametrize(("n_rare", "length"), [(40, 150), (100, 12)])
def test_an_empty_text_gets_the_priors(classifier, n_rare, length, rng):
    y = (np.arange(400) < n_rare).astype(int)
    model = fst.train(texts(rng, y, 0.1, length), y, classifier=classifier)
    assert_allclose(model.predict_proba(["", " \n", "ЖЖЖ"])[:, 1], n_rare / 400)
    assert model.predict(["", "ЖЖЖ"]).tolist() == [0, 0]
    [why] = model.explain(["ЖЖЖ"])
    assert why["prior"] == why["log_odds"] == pytest.approx(np.log(400 / n_rare - 1))


@pytest.mark.parametrize(("k", "length"), [(None, 150), (50, 12)])
def test_a_repeated_text_counts_once(k, length, rng):
    y = (np.arange(400) < 40).astype(int)
    model = fst.train(texts(rng, y, 0.1, length), y, k)
    for words in " ".join(WORDS[1000:1005]), *texts(rng, [0, 1], 0.2):
        once, often = model.predict_proba([words, " ".join([words] * 200)])
        assert_allclose(often, once, atol=0.01)
    assert model.predict_proba([" ".join([*WORDS[1000:1005]] * 200)])[0, 1] < 0.1


def test_rows_without_terms_are_learned_where_they_are_common():
    rows = [f"refund {word}" for word in WORDS[:60]] + [f"hello {w}" for w in WORDS[60:100]]
    model = fst.train(rows, ["refund"] * 60 + ["other"] * 40, k=1, keep=["refund"])
    assert model.predict(["good day", "a refund"]).tolist() == ["other", "refund"]
    assert model.predict_proba(["good day"])[0, 0] > 0.9


@pytest.mark.parametrize("class_weight", ["balanced", {1: 30}])
def test_probabilities_stay_true_with_class_weights(class_weight, rng):
    y, new = ((np.arange(n) % 50 == 0).astype(int) for n in (4000, 10000))
    train, test = (
        [texts(rng, [1], 0.12 if c else 0.006)[0] for c in labels] for labels in (y, new)
    )
    model = fst.train(train, y, class_weight=class_weight)
    shares = model.predict_proba(test)[:, 1]
    assert new[shares >= 0.8].mean() >= 0.75
    assert shares.mean() == pytest.approx(0.02, abs=0.006)
    labels = model.predict(test)
    assert labels.sum() > fst.train(train, y).predict(test).sum()
    assert labels.sum() > np.sum(shares > 0.5)
    exported = model.to_sklearn()
    assert_array_equal(exported.predict(test[:2000]), labels[:2000])
    assert_allclose(exported.predict_proba(test[:2000])[:, 1], shares[:2000])


@pytest.mark.parametrize(("k", "weight"), [(None, 1), (100, 1 / 2400), (None, 1e6)])
@pytest.mark.parametrize("as_counts", [False, True])
def test_equal_weights_change_nothing(k, weight, as_counts, rng):
    y = np.arange(2400) % 6
    X = texts(rng, y, 0.15)
    X = fst.Vectorizer().fit_transform(X) if as_counts else X
    weighted = fst.train(X, y, k, sample_weight=np.full(2400, weight))
    assert_array_equal(weighted.predict_proba(X), fst.train(X, y, k).predict_proba(X))


@pytest.mark.parametrize("tags", [[["a", "b"], ["a"], ["a"], ["a"]], [["x"], ["x", "y"]] * 2])
@pytest.mark.parametrize("times", [2, 30])
def test_a_blank_text_gets_none_of_several_labels(tags, times, rng):
    model = fst.train(texts(rng, list(range(4)) * times, 0.5), tags * times)
    assert model.predict(["", "ЖЖЖ"]) == [[], []]


# Tables


@pytest.mark.parametrize("k", [None, 20])
def test_a_table_s_labels_do_not_depend_on_its_units(k, rng):
    y = np.arange(500) % 3 == 0
    logs = rng.normal(0, 1.5, 200) + rng.normal(0, 1, (500, 200))
    X = np.exp(logs + 1.2 * np.outer(y, np.arange(200) < 12))
    X /= X.sum(axis=1, keepdims=True)
    model = fst.train(100 * X[:200], y[:200], k)
    new = X[200:]
    expected = model.predict_proba(new)
    assert model.score(new, y[200:]) > 0.85
    assert_allclose(model.predict_proba(new * rng.lognormal(0, 5, (300, 1))), expected)
    assert model.score((50000 * new).round(), y[200:]) > model.score(new, y[200:]) - 0.02
    in_mixed_units = fst.train(X[:200] * rng.lognormal(0, 5, (200, 1)), y[:200], k)
    assert_allclose(in_mixed_units.predict_proba(new), expected, atol=0.01)
    assert_allclose(model.to_sklearn().predict_proba(1e-20 * new), expected)
    if k:  # A panel's new data may hold only its own genes.
        assert_allclose(model.predict_proba(7 * new[:, model.selection_.features]), expected)


@pytest.mark.parametrize(
    ("scale", "cause"), [(1, "totals and numbers of zeros"), (None, "rows' numbers of zeros")]
)
def test_a_note_says_where_depth_alone_tells_the_classes_apart(scale, cause, rng):
    y = np.arange(120) % 2
    shares = np.exp(rng.normal(0, 2.5, 800) + rng.normal(0, 1, (120, 800)))
    shares /= shares.sum(axis=1, keepdims=True)
    X = rng.multinomial(5000 * (1 + y), shares)
    notes = fst.train(X / (scale or X.sum(axis=1, keepdims=True)), y).validation_.notes
    assert any("depth differs by class" in note and cause in note for note in notes)
    assert "depth" not in str(fst.train(rng.multinomial(5000, shares), y).validation_.notes)


def test_totals_are_learned_only_on_request(rng):
    y = np.arange(400) % 2
    X = rng.lognormal(0, 0.3, (400, 20)) * (1 + y[:, None])
    assert fst.train(X[:200], y[:200]).score(X[200:], y[200:]) < 0.6
    assert fst.train(X[:200], y[:200], normalize=False).score(X[200:], y[200:]) > 0.95


@pytest.mark.parametrize(("n_rows", "n_features"), [(80, 300), (1200, 60)])
def test_select_chooses_a_table_s_features_as_train_does(n_rows, n_features, rng):
    y = np.arange(n_rows) % 3
    X = rng.poisson(rng.lognormal(0, 1, (3, n_features))[y] * rng.lognormal(0, 1, (n_rows, 1)))
    expected = fst.train(X, y, 12).selection_.features
    assert_array_equal(fst.select(X, y, 12).features, expected)
    assert_array_equal(fst.FeatureSelector(12).fit(X, y).selection_.features, expected)
    assert_array_equal(fst.select(X / 1024, y, 12).features, expected)


# Sequences


def mutated(rng, sequence, share):
    return np.where(rng.random(len(sequence)) < share, rng.choice(BASES, len(sequence)), sequence)


@pytest.mark.parametrize(("length", "nameless"), [(400, "g__"), (900, "")])
def test_junk_gets_no_rank_and_a_lineage_has_one_spelling(length, nameless, rng):
    root = rng.choice(BASES, length)
    families = [mutated(rng, root, 0.35) for _ in range(5)]
    genera = [mutated(rng, families[g % 5], 0.15) for g in range(20)]
    references = ["".join(mutated(rng, genus, 0.03)) for genus in genera for _ in range(6)]
    lineages = [f"k__K; p__P; f__F{g % 5}; {f'g__G{g}' if g % 3 else nameless}" for g in range(20)]
    model = fst.train(references, np.repeat(lineages, 6), ranks=";")
    junk = ["".join(rng.choice(BASES, size)) for size in [250] * 100 + [60, 2000] * 20]
    first, *others = fst.predict(model, [references[0], *junk, "A" * 300, "N"], threshold=0.8)
    assert first["label"] == model.predict(references[:1])[0] == "k__K; p__P; f__F0"
    assert {row["label"] for row in others} == {None}


@pytest.mark.parametrize("gap", ["-", "..", "\n"])
def test_the_gaps_of_an_alignment_change_nothing(gap, rng, tmp_path):
    genera = [rng.choice(BASES, 120) for _ in range(3)]
    reads = ["".join(mutated(rng, genus, 0.02)) for genus in genera for _ in range(8)]
    aligned = ["-" * 600 + read[:12] + gap.join(read[12:]) for read in reads]
    y = np.arange(24) // 8
    model = fst.train(reads, y)
    expected = model.predict_proba(reads)
    assert_allclose(model.predict_proba(aligned), expected)
    assert_allclose(fst.train(aligned, y).predict_proba(reads), expected)
    assert_allclose(model.to_sklearn().predict_proba(aligned), expected)
    pd.DataFrame({"sequence": aligned}).to_csv(tmp_path / "a.csv", index=False)
    found = fst.predict(model, tmp_path / "a.csv", text="sequence", probabilities=True)
    assert_allclose([row["probabilities"] for row in found], expected)


@pytest.mark.parametrize("text", ["\u0131l\u0131k straße οδός izmir", "Maße ΐσως s\u0131cak Ώρα"])
def test_a_word_in_capitals_is_the_same_term(text):
    capitals = text.upper().replace("IZMIR", "İZMİR").replace("\u038c", "\u039f")
    assert len(fst.Vectorizer().fit([text, capitals]).get_feature_names_out()) == 4


# Retraining and barred features


@pytest.mark.parametrize("k", [None, 20])
def test_previous_does_not_lose_classes(k, rng):
    y, new = np.arange(400) % 4, np.array([0, 4] * 20)
    earlier = fst.train(texts(rng, y, 0.4), y, k)
    with pytest.raises(ValueError, match=r"no rows of these classes .*'1', '2', '3'"):
        fst.train(texts(rng, new, 0.4), new, previous=earlier)


@pytest.mark.parametrize("terms", [None, "chars", "words:1-2"])
def test_a_barred_word_does_not_come_back_with_inherited_terms(terms):
    rows = [f"{who} applicant {word}" for word in WORDS[:20] for who in ("women", "men")]
    y = ["no", "yes"] * 20
    model = fst.train(
        rows, y, previous=fst.train(rows, y, k=4, terms=terms), barred=["Women", "men"]
    )
    assert_allclose(*model.predict_proba(rows[:2]))


@pytest.mark.parametrize("barred", [["SST", "Gad1"], ["sst"]])
def test_a_name_is_barred_in_any_letter_case(barred):
    genes = {"Sst": [9, 8, 0, 0], "Vip": [0, 0, 5, 4], "Actb": [3, 3, 3, 4], "Gad1": [1, 0, 1, 0]}
    assert "Sst" not in fst.select(pd.DataFrame(genes), list("aabb"), k=2, barred=barred).names


# Memory


def peak_megabytes(code, tmp_path):
    """What some code adds to the peak memory of a process that has already trained once."""
    pytest.importorskip("resource")
    script = f"""
import pickle, resource, fst
X, y = pickle.load(open({str(tmp_path / "data")!r}, "rb"))
fst.train(X[:40], y[:40])
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
{code}
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    return int(run.stdout) / (2**20 if sys.platform == "darwin" else 2**10)


@pytest.mark.parametrize(("size", "times"), [(225_000, 1), (2_250_000, 2)])
def test_an_attachment_does_not_fill_the_memory(size, times, rng, tmp_path):
    y = np.arange(200 + times) % 4
    attachment = base64.b64encode(rng.bytes(size)).decode()
    pd.to_pickle(([*texts(rng, y[:200], 0.3), *[attachment] * times], y), tmp_path / "data")
    assert peak_megabytes("fst.train(X, y, n_jobs=2)", tmp_path) < 150


@pytest.mark.parametrize("k", [None, 50])
def test_many_labels_a_row_do_not_fill_the_memory(k, rng, tmp_path):
    tags = [rng.permutation(200)[:20].tolist() for _ in range(1000)]
    pd.to_pickle((texts(rng, [-1] * 1000, 0), tags), tmp_path / "data")
    assert peak_megabytes(f"fst.train(X, y, {k}, n_jobs=2)", tmp_path) < 500


# Measuring


@pytest.mark.parametrize("sizes", [[100, 100, 100, 100, 10], [300, 60, 40, 20, 20]])
def test_evaluate_pools_the_folds_and_has_figures_for_each_group(sizes, rng):
    study, y = np.repeat(list("abcde"), sizes), np.arange(sum(sizes)) % 2
    X = rng.poisson(np.where(np.arange(20) % 2 == np.where(study == "e", 1 - y, y)[:, None], 4, 1))
    result = fst.evaluate(X, y, k=[5], groups=study)
    is_right = np.array(result.predictions["prediction"]) == y
    assert result.results[0]["accuracy"] == pytest.approx(is_right.mean())
    groups = result.to_frame("groups").set_index("group")
    assert groups["rows"].tolist() == sizes
    assert_allclose(groups["accuracy"], [is_right[study == name].mean() for name in "abcde"])
    assert groups["accuracy"].idxmin() == "e"


@pytest.mark.parametrize("as_counts", [False, True])
def test_a_selection_for_coin_flips_is_no_better_than_guessing(as_counts, rng):
    y = np.arange(120) % 2
    X, telling = (texts(rng, y, share) for share in (0, 0.3))
    if as_counts:
        X, telling = (fst.Vectorizer().fit_transform(rows) for rows in (X, telling))
    for job in partial(fst.evaluate, k=[5, 20], cv=3), partial(fst.select, k=20, stable=True):
        assert "no better than guessing" in str(job(X, y).notes)
        assert "guessing" not in str(job(telling, y).notes)


@pytest.mark.parametrize(("n_classes", "share"), [(30, 0.2), (2, 0.9)])
def test_there_is_one_rule_for_k(n_classes, share, rng):
    y = np.arange(1200) % n_classes
    X = fst.Vectorizer(min_df=5).fit_transform(texts(rng, y, share))
    k = fst.train(X, y, "auto").n_features_in_
    assert fst.FeatureSelector().fit(X, y).k_ == k
    assert fst.evaluate(X, y).best_k == k


def test_all_the_features_are_tried_though_some_are_barred(rng):
    y = np.arange(760) % 19
    X = rng.poisson(0.1 + 5 * np.eye(19, 20)[y])
    assert fst.train(X, y, "auto", barred=[19]).n_features_in_ == 19
    assert fst.evaluate(X, y, barred=[19], cv=2).best_k == 19


def test_evaluate_says_when_the_curve_still_climbs(rng):
    y = np.arange(600) % 20
    rows = texts(rng, y, 0.3)
    evaluate = partial(fst.evaluate, rows, y, cv=3, terms="words")
    assert "still climbs" in str(evaluate(k=[10, 40]).notes)
    result = evaluate(k=[10, "all"])
    assert (result.best_k, result.notes) == (result.n_features, ())
    assert result.results[-1] == result.baseline[-1]
    assert len(result.terms["name"]) <= 30


# scikit-learn's tools, and frames


@pytest.mark.parametrize("as_counts", [False, True])
def test_score_refuses_labels_whose_index_is_in_another_order(as_counts):
    rows, y = sentences(40)
    X = (
        pd.DataFrame(fst.Vectorizer().fit_transform(rows).toarray())
        if as_counts
        else pd.Series(rows)
    )
    model = fst.train(X, y)
    with pytest.raises(ValueError, match="same index in different orders"):
        model.score(X, pd.Series(y)[::-1])


@pytest.mark.parametrize("options", [{"min_df": 2}, {"k": 3}])
@pytest.mark.parametrize("as_frame", [False, True])
def test_scikit_learn_s_selectors_get_the_right_columns(options, as_frame, rng, tmp_path):
    y = np.arange(300) % 3
    X = np.column_stack([np.eye(300, 4), rng.poisson(1, (300, 3)), rng.poisson(6 * np.eye(3)[y])])
    X = pd.DataFrame(X).add_prefix("g") if as_frame else X
    classifier = fst.Classifier(**options)
    for selector in RFE(classifier, n_features_to_select=3), SelectFromModel(classifier):
        assert selector.fit(X, y).get_support(indices=True).tolist() == [7, 8, 9]
        assert_array_equal(selector.transform(X), np.asarray(X)[:, 7:])
    fst.save(classifier.fit(X, y), tmp_path / "model")
    loaded = fst.load(tmp_path / "model")
    assert_array_equal(loaded.coef_, classifier.coef_)
    assert_array_equal(loaded.predict(X), y)
    assert fst.train(X, y, **options).coef_.shape[1] < classifier.coef_.shape[1] == 10


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize("k", [None, 4])
def test_a_frame_s_columns_are_found_by_name(library, k, rng):
    y = np.arange(90) % 3
    columns = dict(zip("abcdef", rng.poisson(1 + 4 * np.eye(3, 6)[y]).T, strict=True))
    frame = pytest.importorskip(library).DataFrame
    model = fst.train(frame(columns), y, k)
    expected = model.predict_proba(frame(columns))
    assert_array_equal(model.predict_proba(frame(dict(reversed(columns.items())))), expected)
    assert_array_equal(model.predict_proba(frame({"id": ["x"] * 90} | columns)), expected)
