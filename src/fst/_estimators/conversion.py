"""A classifier as a pipeline of scikit-learn's own classes."""

from operator import itemgetter, methodcaller
from typing import Any

import numpy as np

from fst._data.terms import Terms, reverse_complement
from fst._models.bayes import Bayes
from fst._models.rules import Bernoulli, Complement, Linear, WithPrior
from fst._util.types import Ints

_AS_DNA = str.maketrans("acgtuU", "ACGTTT")


def as_pipeline(classifier: Bayes, source: tuple[Ints, int] | None, from_frame: bool) -> Any:
    """`source` and `from_frame` are those of the estimator."""
    from sklearn import feature_selection, naive_bayes, pipeline, preprocessing

    classifier.model.require_finite("scikit-learn's classifier")
    if classifier.temperature:
        raise ValueError(
            "scikit-learn has no calibration that depends on a row's length, so its probabilities "
            "would differ; train without calibrate, which gives the same labels, or use fst.export"
        )
    rule, vocabulary, steps = classifier.rule, classifier.counts._vocabulary, []
    columns = np.arange(vocabulary.size)
    if vocabulary.terms:
        names = vocabulary.spell(columns)
        if vocabulary.terms.kind == "dna-canonical":
            names, columns = _both_strands(names, rule.binary)
        steps.append(_vectorizer(vocabulary.terms, names))
    elif source and from_frame:
        by_name = itemgetter(vocabulary.spell(columns))
        steps.append(preprocessing.FunctionTransformer(by_name))
    elif source:
        chooser = feature_selection.SelectKBest(k=len(columns))
        chooser.scores_, chooser.pvalues_, chooser.n_features_in_ = (
            np.zeros(source[1]),
            None,
            source[1],
        )
        chooser.scores_[source[0]] = 1
        steps.append(chooser)
    if isinstance(rule, Bernoulli):
        model = naive_bayes.BernoulliNB(binarize=rule.binarize)
    elif isinstance(rule, Complement):
        model = naive_bayes.ComplementNB(norm=rule.norm)
    else:  # which adds up any weights that it is given
        model = naive_bayes.MultinomialNB()
    if isinstance(rule, Linear) and rule.binary:
        steps.append(preprocessing.Binarizer())
    model.classes_, model.class_count_ = (
        classifier.counts.classes.copy(),
        classifier.counts.rows.copy(),
    )
    model.feature_log_prob_ = classifier.dense_weights[:, columns]
    model.class_log_prior_ = (
        rule.log_prior(model.class_count_)
        if isinstance(rule, WithPrior)
        else classifier.model.weights.intercepts
    )
    model.n_features_in_ = len(columns)
    if from_frame:
        first = steps[-1] if steps and isinstance(steps[-1], preprocessing.Binarizer) else model
        first.feature_names_in_, first.n_features_in_ = vocabulary.names, len(columns)
    return pipeline.make_pipeline(*steps, model)


def _vectorizer(terms: Terms, names: list[str]) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer

    settings: dict[str, Any] = {"analyzer": "char_wb"}
    if terms.is_dna:
        settings = {
            "analyzer": "char",
            "preprocessor": methodcaller("translate", _AS_DNA),
            "lowercase": False,
        }
    elif terms.kind == "words":
        settings = {"token_pattern": terms.word_pattern(), "lowercase": terms.lowercase}
    lengths = terms.shortest, terms.longest
    return CountVectorizer(vocabulary=names, ngram_range=lengths, **settings).fit([""])


def _both_strands(names: list[str], binary: bool) -> tuple[list[str], Ints]:
    """Each k-mer and its reverse complement, and the feature that each stands for."""
    if binary:
        raise ValueError(
            "scikit-learn counts a k-mer and its reverse complement apart, so it cannot tell "
            "whether either is present; use the multinomial or complement classifier, or fst.export"
        )
    both = {kmer: i for i, name in enumerate(names) for kmer in (name, reverse_complement(name))}
    return list(both), np.array(list(both.values()))
