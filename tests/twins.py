"""Slow, plain versions of the formulas in docs/formulas.md, to test the kernels against."""

from itertools import combinations

import numpy as np
from scipy.special import ndtri, softmax, xlogy


def counts(X, y, weights=None):
    """(rows, tokens, presence), dense."""
    weights = np.ones(len(y)) if weights is None else weights
    members = (np.unique(y)[:, None] == y) * weights
    return members.sum(axis=1), members @ X, members @ (X > 0)


def theta(tokens, alpha=1.0):
    return (alpha + tokens) / (alpha + tokens).sum(axis=1, keepdims=True)


def shares(tokens):
    lengths = tokens.sum(axis=1)
    return lengths / lengths.sum() if lengths.any() else np.ones(len(tokens)) / len(tokens)


def mutual_information(rows, tokens, presence, alpha=1.0):
    t, q = theta(tokens, alpha), shares(tokens)
    return q @ (t * np.log(t / (q @ t)))


def individual_bhattacharyya(rows, tokens, presence, alpha=1.0):
    t, q = theta(tokens.astype(np.longdouble), alpha), shares(tokens)
    pairs = [
        -q[a] * q[b] * np.log(np.sqrt(t[a] * t[b]) + np.sqrt((1 - t[a]) * (1 - t[b])))
        for a, b in combinations(range(len(rows)), 2)
    ]
    return (tokens.sum() / rows.sum() * np.mean(pairs, axis=0)).astype(float)


def bhattacharyya(rows, tokens, subset, alpha=1.0):
    subset = list(subset)
    if len(subset) == 1:
        return individual_bhattacharyya(rows, tokens, None, alpha)[subset[0]]
    t, p = theta(tokens[:, subset], alpha), rows / rows.sum()
    pairs = sum(
        p[a] * p[b] * np.log(np.sqrt(t[a] * t[b]).sum())
        for a, b in combinations(range(len(rows)), 2)
    )
    return -tokens[:, subset].sum() / rows.sum() * pairs


def chi2(rows, tokens, presence):
    expected = np.outer(rows / rows.sum(), tokens.sum(axis=0))
    return ((tokens - expected) ** 2 / np.where(expected > 0, expected, 1)).sum(axis=0)


def information_gain(rows, tokens, presence):
    joint = np.stack([presence, (rows[:, None] - presence).clip(0)]) / rows.sum()
    apart = joint.sum(axis=1, keepdims=True) * joint.sum(axis=0, keepdims=True)
    return (xlogy(joint, joint) - xlogy(joint, apart)).sum(axis=(0, 1))


def bi_normal_separation(rows, tokens, presence):
    hits = presence / rows[:, None]
    false_alarms = (presence.sum(axis=0) - presence) / (rows.sum() - rows)[:, None]
    return abs(ndtri(hits.clip(5e-4, 0.9995)) - ndtri(false_alarms.clip(5e-4, 0.9995))).max(axis=0)


SCORES = {
    "chi2": chi2,
    "information-gain": information_gain,
    "mutual-information": mutual_information,
    "bhattacharyya": individual_bhattacharyya,
    "bi-normal-separation": bi_normal_separation,
    "document-frequency": lambda rows, tokens, presence: presence.sum(axis=0),
}


def likelihood(X, y, weights, subset, alpha=1.0, beta=2.0, epsilon=0.1, says=None, priors=None):
    X, weights = X[:, list(subset)], np.ones(len(y)) if weights is None else weights
    rows, merits = counts(X, y, weights)[0] if priors is None else priors, []
    for i, x in enumerate(X):
        tokens = counts(X, y, weights * (np.arange(len(y)) != i))[1]
        scores = np.log(rows) + beta / np.sqrt(2 + x.sum()) * (np.log(theta(tokens, alpha)) @ x)
        merits.append(np.log(epsilon + softmax(scores)[np.unique(y) == y[i]][0]))
    return np.average(merits, weights=weights if says is None else says)
