"""Inputs that many tests share."""

import json
from pathlib import Path

import numpy as np
from hypothesis import strategies as st
from scipy import sparse

TOLERANCE = {"rtol": 1e-9, "atol": 1e-12}
PLAIN = {"classifier": "multinomial", "alpha": 1, "calibrate": False}
"""The options with which `train` fits scikit-learn's default Naive Bayes."""


def reference(name):
    return json.loads((Path(__file__).parent / "reference" / f"{name}.json").read_text())


def corpus(seed=0, rows=200, features=60, classes=4, length=20):
    """Dense counts and labels like a small text corpus: Zipf frequencies, tilted by class."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(rows) % classes)
    rates = rng.gamma(0.7, size=(classes, features)) / rng.permutation(np.arange(2, features + 2))
    rates /= rates.sum(axis=1, keepdims=True)
    return rng.poisson(rates[y] * rng.gamma(2, length / 2, (rows, 1))), y


@st.composite
def tables(draw, max_features=12, max_classes=5, scales=(1, 1, 0.37, 1e9)):
    """(X, y, weights or None), often at an extreme: empty, tied, fractional or huge."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    classes = draw(st.integers(2, max_classes))
    rows, features = (
        draw(st.integers(classes, max(25, max_classes))),
        draw(st.integers(2, max_features)),
    )
    density = draw(st.sampled_from([0.4, 0.15, 0.8, 1.0, 0.0]))
    X = rng.integers(1, draw(st.sampled_from([6, 2, 60])), (rows, features)).astype(float)
    X *= rng.random(X.shape) < density
    X[:, rng.random(features) < 0.7] *= draw(st.sampled_from(scales))
    if draw(st.booleans()):
        X = X[:, rng.integers(0, features, features)]
    y = rng.permutation(np.append(np.arange(classes), rng.integers(0, classes, rows - classes)))
    return X, y, rng.uniform(0.1, 3, rows) if draw(st.booleans()) else None


def _untidy(X, container):
    """Each entry split in two, with stored zeros, in shuffled order."""
    lines = X if container is sparse.csr_array else X.T
    rng = np.random.default_rng(0)
    indices, data = [], []
    for line in lines:
        order = rng.permutation(2 * len(line))
        indices.append(np.tile(np.arange(len(line)), 2)[order])
        data.append(np.append(line // 2, line - line // 2)[order])
    indptr = np.arange(len(lines) + 1) * 2 * lines.shape[1]
    return container((np.concatenate(data), np.concatenate(indices), indptr), X.shape)


def _wide_indices(X):
    X = sparse.csr_array(X)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


def _read_only(X):
    for array in arrays_of(X):
        array.flags.writeable = False
    return X


def arrays_of(X):
    """The arrays that hold a matrix, for checking that a call left them alone."""
    if not sparse.issparse(X):
        return [np.asarray(X)]
    return [X.data, *X.coords] if X.format == "coo" else [X.data, X.indices, X.indptr]


FORMS = {
    "dense": np.array,
    "list": np.ndarray.tolist,
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "uint8": lambda X: X.astype(np.uint8),
    "float32": lambda X: X.astype(np.float32),
    "big-endian": lambda X: X.astype(">f8"),
    "read-only dense": lambda X: _read_only(X.copy()),
    "csr": sparse.csr_array,
    "csr matrix": sparse.csr_matrix,
    "csr int32": lambda X: sparse.csr_array(X.astype(np.int32)),
    "csr uint8": lambda X: sparse.csr_array(X.astype(np.uint8)),
    "csr float32": lambda X: sparse.csr_array(X.astype(np.float32)),
    "csr int64 indices": _wide_indices,
    "read-only csr": lambda X: _read_only(sparse.csr_array(X)),
    "untidy csr": lambda X: _untidy(X, sparse.csr_array),
    "csc": sparse.csc_array,
    "untidy csc": lambda X: _untidy(X, sparse.csc_array),
    "coo": sparse.coo_array,
    "untidy coo": lambda X: _untidy(X, sparse.csr_array).tocoo(),
}
"""Ways to hold the same small whole counts. Every entry point must treat them alike."""


def _made_up(pieces, joiner, seed):
    """Texts of each class's own pieces mixed with the others', and their labels."""
    rng = np.random.default_rng(seed)
    labels, every = list(pieces) * 20, " ".join(pieces.values()).split()
    choices = [rng.choice(pieces[label].split() * 2 + every, 9) for label in labels]
    return [joiner.join(own) for own in choices], labels


SENTENCES = _made_up(
    {
        "garden": "Roses, prune the =beds किताब cafe\u0301 a",
        "kitchen": "boil RICE! -5 '-5 İzmir 米饭 the",
        "shed": 'saw "nails" ΟΔΟΣ x_1 है\tglue',
    },
    " ",
    0,
)
SEQUENCES = _made_up(
    {"gc": "GCGC ggcc CCGN", "at": "AUUA atat TTAA", "mixed": "ACGT GA-TC CAGT"}, "", 1
)
