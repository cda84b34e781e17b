"""Texts with a made-up category and number, beside scikit-learn's `ColumnTransformer`."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

import fst
from bench import corpora
from bench.corpora import Part
from bench.models import tfidf_terms
from bench.report import row, table, verdict

CORPORA = [*corpora.RAW, *corpora.MORE_RAW]
CHANNELS = ["web", "mail", "phone", "chat", "app", "shop"]


def with_columns(train: Part, test: Part, seed: int = 0) -> list[Part]:
    """Each class has its own odds for the channel, and its own usual amount.

    An amount is log-normal. Some are negative, and a tenth are missing.
    """
    rng = np.random.default_rng(seed)
    classes = np.union1d(train.y, test.y)
    odds = rng.dirichlet(np.ones(len(CHANNELS)), len(classes))
    usual = rng.permutation(np.linspace(2, 3 + np.log(len(classes)), len(classes)))
    parts = []
    for texts, labels in train, test:
        codes = np.searchsorted(classes, labels)
        amount = (rng.lognormal(usual[codes]) - 5).round(2)
        amount[rng.random(len(codes)) < 0.1] = np.nan
        channel = [rng.choice(CHANNELS, p=odds[code]) for code in codes]
        frame = pd.DataFrame({"text": texts, "channel": channel, "amount": amount})
        parts.append(Part(frame, labels))
    return parts


def svm(train: Part, numbers: Any) -> Any:
    columns = make_column_transformer(
        (tfidf_terms(), "text"),
        (OneHotEncoder(handle_unknown="ignore"), ["channel"]),
        (make_pipeline(SimpleImputer(strategy="median"), numbers), ["amount"]),
    )
    return make_pipeline(columns, LinearSVC(C=0.5)).fit(*train)


def accuracies(train: Part, test: Part) -> list[float]:
    texts_alone = fst.train(train.X["text"], train.y).score(test.X["text"], test.y)
    scalers = StandardScaler(), KBinsDiscretizer(8)
    peers = [svm(train, numbers).score(*test) for numbers in scalers]
    return [texts_alone, *peers, fst.train(*train).score(*test)]


def main() -> None:
    peers = "The SVM, amounts scaled", "The SVM, amounts in 8 bins"
    table("Texts with a category and a number", "Data", "fst, the texts alone", *peers, "fst", "")
    figures = []
    for name in CORPORA:
        figures.append(accuracies(*with_columns(*corpora.texts(name))))
        row(name, *(f"{value:.3f}" for value in figures[-1]), "")
    means = np.mean(figures, axis=0)
    outcome = verdict("texts with columns", means[3] >= max(means[1:3]))
    row("mean", *(f"{value:.3f}" for value in means), outcome)
