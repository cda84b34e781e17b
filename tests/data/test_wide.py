"""Empty columns change no result, and cost next to nothing."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import fst
from fst._data import cells
from fst._data import counts as sums
from fst._scoring.scores import SCORES
from fst._util import sparse as columns
from support import corpus

X, y = corpus()


def spread(width):
    places = np.sort(np.random.default_rng(0).choice(width, 60, replace=False))
    narrow = sparse.csr_array(X)
    return sparse.csr_array(
        (narrow.data, places[narrow.indices], narrow.indptr), (200, width)
    ), places


def results(wide):
    a, b = (
        fst.ClassCounts.from_data(wide[r], y[r], sample=70) for r in (slice(80), slice(80, None))
    )
    found = [a + b, a + b - a, fst.ClassCounts.from_data(wide.tocsc(), y)]
    outcome = [own.tokens.toarray().tolist() for own in found]
    outcome += [fst.score(found[0], name).tolist() for name in SCORES]
    outcome.append(fst.MultinomialNB().fit(wide, y).predict_proba(wide).tolist())
    for criterion in ("bhattacharyya", "chi2", "mutual-information", "likelihood"):
        for search, k in (("forward", 5), ("rank", 70), ("oscillating", 4), ("floating", 3)):
            steps = []
            options = {"keep": [399], "barred": [0, 1], "test": (wide, y), "progress": steps.append}
            chosen = fst.select(wide, y, k, criterion=criterion, search=search, **options)
            outcome += [
                chosen.features.tolist(),
                chosen.value,
                chosen.report.accuracy,
                steps[-1].subset,
            ]
    return outcome


def test_results_are_those_of_the_whole_width(monkeypatch):
    wide, _ = spread(400)
    expected = results(wide)
    for module in (cells, sums, columns):
        monkeypatch.setattr(module, "WIDE", 100)
    assert fst.ClassCounts.from_data(wide, y).held is not None
    for found, wanted in zip(results(wide), expected, strict=True):
        assert found == (pytest.approx(wanted, 1e-12) if isinstance(wanted, float) else wanted)


def test_memory_and_files_follow_the_columns_in_use(tmp_path):
    wide, places = spread(2**26)
    tracemalloc.start()
    found = fst.select(wide, y, 5)
    whole = fst.ClassCounts.from_data(wide, y, sample=50)
    fst.save(whole + whole, tmp_path / "counts")
    model = fst.train(fst.load(tmp_path / "counts"), k=5)
    assert len(model.predict(wide)) == 200
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.features.tolist() == places[fst.select(X, y, 5).features].tolist()
    assert peak < 2**24
    assert (tmp_path / "counts").stat().st_size < 2**16
