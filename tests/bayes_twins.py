"""The classifiers and their cross-validation, written slowly and plainly on dense arrays."""

from functools import cache

import numpy as np
from scipy.special import log_softmax
from sklearn import naive_bayes

import fst
from fst._read.reading import read


def linear_weights(X, y, w, n_classes, sigma, always_on_as_prior=False, binarize=True):
    """The weights, classes x features, and which classes are masked."""
    member = (y == np.arange(n_classes)[:, None]) * w
    k = member @ (X > 0 if binarize else X)
    masked = (k.sum(axis=1) == 0) & (k.sum() > 0)
    weights = np.zeros(k.shape)
    for c, f in np.ndindex(k.shape):
        if masked[c] or not k[:, f].any():
            continue
        if always_on_as_prior and X[w > 0, f].all():
            weights[c, f] = np.log(member[c].sum() / w.sum())
        else:
            share = (k[c, f] + sigma) / (k[:, f].sum() + sigma * n_classes)
            weights[c, f] = np.log(share) - np.log(k[c].sum() / k.sum())
    return weights, masked


def scores(model, smoothing, X, y, w, n_classes, X_test):
    """What an estimator like `model` should score `X_test`, once trained on X and the codes y."""
    settings = {k: v for k, v in model.get_params().items() if k not in ("cv", "scoring", "n_jobs")}
    if isinstance(model, fst.LinearNB):
        weights, masked = linear_weights(X, y, w, n_classes, **settings | {"sigma": smoothing})
        return np.where(masked, -np.inf, (X_test > 0 if model.binarize else X_test) @ weights.T)
    peer = getattr(naive_bayes, type(model).__name__)(**settings | {"alpha": smoothing})
    return peer.partial_fit(X, y, np.arange(n_classes), w).predict_joint_log_proba(X_test)


def dealt(y, n_folds):
    order = sorted(range(len(y)), key=lambda row: y[row])
    tests = [sorted(order[fold::n_folds]) for fold in range(min(n_folds, len(y)))]
    return [(np.setdiff1d(np.arange(len(y)), test), np.array(test)) for test in tests]


def held_out(model, smoothing, X, y, w, folds):
    """The error rate and log loss, by fitting anew on each fold's training rows."""
    errors = loss = total = 0
    for train, test in folds:
        s = scores(model, smoothing, X[train], y[train], w[train], y.max() + 1, X[test])
        for row, row_scores in zip(test, s, strict=True):
            if y[row] in y[train] and row_scores[y[row]] > -np.inf:
                total += w[row]
                errors += w[row] * (row_scores.argmax() != y[row])
                loss -= w[row] * log_softmax(row_scores)[y[row]]
    return errors / (total or 1), loss / (total or 1)


@cache
def real_corpus(shared, name):
    """X, y, X_test and y_test of a third-party corpus."""
    folder = shared / "data" / name
    if name == "cells":
        data = read(folder / "matrix.mtx.gz", labels=folder / "labels.txt", transpose=True)
        return data.X, data.y, data.X, data.y
    suffix = {"newsgroups": "svm.gz", "reuters52": "arff.gz", "banking77": "csv"}[name]
    options = {"label": "category", "min_df": 2} if name == "banking77" else {}
    train = read(folder / f"train.{suffix}", **options)
    test = read(folder / f"test.{suffix}", like=train, label=options.get("label"))
    return train.X, train.y, test.X, test.y
