"""The tokeniser against scikit-learn's and against plain twins."""

import pickle
import re
import sys
import unicodedata
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer

import fst
from fst._data import tokenising
from fst._data.terms import Terms, as_terms
from fst._data.terms import one_spelling_in_any_case as one_spelling

pytestmark = pytest.mark.kernel

ODD = "aAbB _-1\n\t\0\x1c\x85\xa0\u2003İΣ\u03c3ςẞǅ\u212a字😀\ud800\u200c\u200b\uff21\ufb01"
MARKS = "\u0301\u093f\u094d\u20e3"


def is_mark(character):
    return unicodedata.category(character)[0] == "M"


def joins(character):
    return is_mark(character) or character in "\u200c\u200d"


def texts(*alphabets):
    words = st.one_of(*(st.text(alphabet, max_size=24) for alphabet in alphabets))
    return st.lists(st.lists(words, max_size=5).map(" ".join), min_size=1, max_size=8)


ANY_TEXT = texts(st.characters(), ODD + MARKS, "ab ")
UNMARKED = ANY_TEXT.map(
    lambda own: ["".join(c for c in t if not any(map(joins, one_spelling(c)))) for t in own]
)


def lengths(most):
    return st.lists(st.integers(1, most), min_size=2, max_size=2).map(sorted).map(tuple)


def assert_same(terms, peer, train, test, min_df=1, n_jobs=3):
    ours = fst.Vectorizer(terms, min_df=min_df, n_jobs=n_jobs)

    def spelled(own):
        return own if "dna" in terms else list(map(one_spelling, own))

    try:
        expected = peer.set_params(min_df=min_df).fit_transform(spelled(train))
    except ValueError:
        with pytest.raises(ValueError, match=r"^no (term|text|sequence) "):
            ours.fit(train)
        return
    found = ours.fit_transform(train)
    assert ours.get_feature_names_out().tolist() == peer.get_feature_names_out().tolist()
    for X, wanted in ((found, expected), (ours.transform(test), peer.transform(spelled(test)))):
        assert X.dtype == np.int64
        assert (wanted != X).nnz == 0
        assert X.data.all()
        assert np.array_equal(X.indices, wanted.sorted_indices().indices)


@pytest.mark.usefixtures("eager_threads")
@given(UNMARKED, UNMARKED, lengths(3), st.integers(1, 2))
def test_words_equal_scikit_learn_s(train, test, sizes, min_df):
    peer = CountVectorizer(ngram_range=sizes)
    assert_same("words:{}-{}".format(*sizes), peer, train, test + train, min_df)


@pytest.mark.usefixtures("eager_threads")
@given(ANY_TEXT, ANY_TEXT, lengths(9), st.integers(1, 2))
def test_substrings_equal_scikit_learn_s(train, test, sizes, min_df):
    peer = CountVectorizer(analyzer="char_wb", ngram_range=sizes)
    assert_same("chars:{}-{}".format(*sizes), peer, train, test + train, min_df)


def test_every_character_is_sorted_as_python_does():
    every = [
        chr(code) for code in range(sys.maxunicode + 1) if unicodedata.category(chr(code)) != "Cn"
    ]
    lines = [" ".join(f"a{c}b" for c in every[i : i + 999]) for i in range(0, len(every), 999)]
    assert_same(
        "chars:3", CountVectorizer(analyzer="char_wb", ngram_range=(3, 3)), lines, lines[:9]
    )
    assert_same("words", CountVectorizer(token_pattern=Terms().word_pattern()), lines, lines[:9])


@given(ANY_TEXT)
def test_marks_and_joiners_stay_in_their_word_but_under_earlier_rules(train):
    def words(text, stays):
        shape = "".join("w" if re.match(r"\w", c) else "m" if stays(c) else " " for c in text)
        return [text[slice(*word.span())] for word in re.finditer("w[wm]+", shape)]

    for terms, cut in (
        (Terms(), lambda text: words(one_spelling(text), joins)),
        (Terms(normalizes=False, replaces=False), lambda text: words(text.lower(), is_mark)),
        (
            Terms(normalizes=False, keeps_marks=False, replaces=False),
            lambda t: re.findall(r"\w\w+", t.lower()),
        ),
    ):
        X, names = tokenising.learn_terms(train, terms, 1, None)
        expected = Counter(word for text in train for word in cut(text))
        assert dict(zip(names, X.sum(axis=0), strict=True)) == expected


@pytest.mark.parametrize("terms", ["words", "chars"])
def test_a_text_has_one_spelling(terms):
    plain = "café 한국 free ❤"
    others = unicodedata.normalize("NFD", plain), "CAFÉ 한국 \uff46r\u200be\xade ❤\ufe0f"
    X = fst.Vectorizer(terms).fit_transform([plain, *others]).toarray()
    assert (X[0] == X).all()


@pytest.mark.usefixtures("eager_threads")
@pytest.mark.parametrize(
    "kinds", [("chars", "words:1-2"), ("words:3", "chars:2", "words"), ("dna:2", "words", "dna:4")]
)
@given(*[texts(ODD + "*", "acgt1 ")] * 2, st.integers(1, 2))
def test_kinds_combine(kinds, train, test, min_df):
    train = [*train, *["acgt ab cd"] * 2]
    expected = {}
    for kind in kinds:
        # Only where all the terms are k-mers does one reach across a gap.
        def spelled(text, is_dna=kind.startswith("dna")):  # noqa: B008
            return re.sub(r"[-.\s]", "n", one_spelling(text)) if is_dna else one_spelling(text)

        one = fst.Vectorizer(kind, min_df=min_df).fit(list(map(spelled, train)))
        X = one.transform(list(map(spelled, train + test))).toarray()
        names = "*" * kind.startswith("chars") + one.get_feature_names_out()
        expected |= zip(names, X.T.tolist(), strict=True)
    both = fst.Vectorizer("+".join(kinds), min_df=min_df, n_jobs=3)
    X = np.vstack([both.fit_transform(train).toarray(), both.transform(test).toarray()])
    found = zip(both.get_feature_names_out(), X.T.tolist(), strict=True)
    assert list(found) == sorted(expected.items())


@pytest.mark.parametrize("text", ["किताब बहुत अच्छी है", "আমি বাংলায় গান গাই", "தமிழ் மிகவும் இனிமையானது"])
def test_hindi_bengali_and_tamil_words_stay_whole(text):
    assert fst.Vectorizer().fit([text]).get_feature_names_out().tolist() == sorted(text.split())


@pytest.mark.usefixtures("eager_threads")
@given(
    *[st.lists(st.text("ACGT" * 9 + "acgtUuN-é", max_size=90), min_size=1, max_size=6)] * 2,
    st.one_of(lengths(5), lengths(31)),
    st.booleans(),
    st.integers(1, 2),
)
def test_kmers_equal_a_plain_twin(train, test, sizes, canonical, min_df):
    def kmers(text):
        text = text.upper().replace("U", "T").replace("-", "")
        for k in range(sizes[0], sizes[1] + 1):
            for kmer in (text[i : i + k] for i in range(len(text) - k + 1)):
                if set(kmer) <= set("ACGT"):
                    other = "".join("TGCA"["ACGT".index(base)] for base in reversed(kmer))
                    yield min(kmer, other) if canonical else kmer

    terms = "dna{}:{}-{}".format("-canonical" * canonical, *sizes)
    assert_same(
        terms, CountVectorizer(analyzer=lambda text: list(kmers(text))), train, test + train, min_df
    )


@pytest.mark.parametrize("sizes", [(1, 2), (2, 2), (1, 4), (3, 5)])
@pytest.mark.parametrize("share", [1, 0.3, 0])
def test_some_runs_of_words_are_found_in_long_texts(sizes, share):
    """A run may be known when its words are not, and may span two batches of the kernel."""
    rng = np.random.default_rng(0)
    words = ["a", "é", "of", "the", "naïve", "extraordinarily", "extraordinary"]
    texts = [", ".join(rng.choice(words, n)) for n in (0, 1, 511, 512, 513, 1024, 3000, 2)]
    peer = CountVectorizer(ngram_range=sizes)
    expected = peer.fit_transform(texts)
    kept = np.flatnonzero(rng.random(expected.shape[1]) < share)
    names = [*peer.get_feature_names_out()[kept], "of\nthe", "of  the", " of", ""]
    finder = tokenising.TermFinder(as_terms("words:{}-{}".format(*sizes)), names)
    found = finder.count(texts, 1, np.int64)
    assert (found[:, : len(kept)] != expected[:, kept]).nnz == 0
    assert found[:, len(kept) :].nnz == 0


@pytest.mark.parametrize("terms", ["words:1-2", "chars", "dna:3"])
def test_long_words_many_terms_and_small_pieces(terms, monkeypatch):
    monkeypatch.setattr(tokenising, "_PIECE", 50)
    rng = np.random.default_rng(0)
    lines = ["".join(rng.choice(list("acgt字é "), 3000, p=[0.16] * 6 + [0.04])) for _ in range(30)]
    lines += ["acgt字" * 2000, ""]
    peer = {
        "words:1-2": CountVectorizer(ngram_range=(1, 2)),
        "chars": CountVectorizer(analyzer="char_wb", ngram_range=(1, 5)),
        "dna:3": CountVectorizer(
            analyzer=lambda text: re.findall("(?=([ACGT]{3}))", text.upper().replace(" ", ""))
        ),
    }
    for n_jobs in (1, 2):
        assert_same(terms, peer[terms], lines, lines[::-1], n_jobs=n_jobs)


@pytest.mark.parametrize(
    "form", [list, tuple, np.array, pd.Series, iter, lambda t: pd.DataFrame({"t": t})]
)
def test_any_sequence_of_strings_will_do(form):
    lines = ["Red wine", "", "red sky"]
    assert fst.Vectorizer().fit_transform(form(lines)).toarray().tolist() == [
        [1, 0, 1],
        [0, 0, 0],
        [1, 1, 0],
    ]


@pytest.mark.parametrize("terms", ["chars:2-3", "words + Chars"])
def test_it_is_cloned_pickled_and_saved(terms, tmp_path):
    ours = fst.Vectorizer(terms, min_df=2).fit(["my card", "your cards"])
    expected = ours.transform(["a card"]).toarray()
    fst.save(ours, tmp_path / "cutter")
    for copy in (pickle.loads(pickle.dumps(ours)), fst.load(tmp_path / "cutter")):
        assert copy.get_params() == ours.get_params()
        assert np.array_equal(copy.transform(["a card"]).toarray(), expected)
    assert ours.transform([]).shape == (0, expected.shape[1])
    with pytest.raises(NotFittedError):
        clone(ours).transform(["a card"])


@pytest.mark.parametrize(
    ("options", "given", "cause"),
    [
        ({}, "red wine", "one string"),
        ({}, ["red", None], "row 1 is missing"),
        ({}, pd.Series(["red", np.nan]), "row 1 is missing"),
        ({}, pd.Series([pd.NA, "red"], dtype="string"), "row 0 is missing"),
        ({}, iter(["red", b"wine"]), "row 1 is bytes"),
        ({}, np.array([b"wine"]), "row 0 is bytes"),
        ({}, [["red", "wine"]], "not list"),
        ({}, pd.DataFrame({"a": ["red"], "b": ["wine"]}), "pass the column"),
        ({}, [], "no texts"),
        ({}, ["a b", "字"], r"no text has a term.*--terms"),
        ({"min_df": 2}, ["red", "wine"], r"no term occurs in 2 texts; lower min_df"),
        ({"min_df": 0.5}, ["red"], "whole number"),
        ({"terms": "dna"}, ["ACGTNACGT"], "no sequence has 8 bases"),
        ({"terms": "chars:5-2"}, ["red"], "the shorter must come first"),
        ({"terms": "chars:0-2"}, ["red"], "between 1 and 16"),
        ({"terms": "dna:32"}, ["red"], "between 1 and 31"),
        ({"terms": "words+words:1-2"}, ["red"], "could give the same term"),
        ({"terms": "chars+"}, ["red"], "must be one of"),
        ({"terms": "letters"}, ["red"], "must be one of words, chars"),
    ],
)
def test_bad_input_is_named(options, given, cause):
    with pytest.raises(ValueError, match=cause):
        fst.Vectorizer(**options).fit(given)


@pytest.mark.usefixtures("eager_threads")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_the_limit_on_terms_does_not_depend_on_the_threads(monkeypatch, n_jobs):
    cutter, lines = fst.Vectorizer("chars:1", n_jobs=n_jobs), ["abcd", "efgh"]
    monkeypatch.setattr(tokenising, "MAX_TERMS", 9)
    assert cutter.fit_transform(lines).shape == (2, 9)
    monkeypatch.setattr(tokenising, "MAX_TERMS", 8)
    with pytest.raises(ValueError, match=r"more than 8 distinct terms.*--terms"):
        cutter.fit(lines)


def test_terms_with_long_common_beginnings_are_sorted():
    rng = np.random.default_rng(0)
    ends = ["".join(rng.choice(list("abé字"), rng.integers(2, 6))) for _ in range(400)]
    words = [start + end for start in ("", "x" * 7, "y" * 15, "z" * 24, "w" * 40) for end in ends]
    assert fst.Vectorizer().fit(words).get_feature_names_out().tolist() == sorted(set(words))


def test_a_vectorizer_that_is_fitted_again_forgets_its_names():
    cutter = fst.Vectorizer().fit(["red wine"])
    assert cutter.get_feature_names_out().tolist() == ["red", "wine"]
    assert cutter.fit(["tea"]).get_feature_names_out().tolist() == ["tea"]
