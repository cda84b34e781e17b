import shutil
import subprocess
import sys
from pathlib import Path

from numpy.testing import assert_allclose

import fst
import twins
from support import corpus


def test_example_extension_builds_against_the_installed_package(tmp_path, monkeypatch):
    source = shutil.copytree(Path(__file__).parents[2] / "examples" / "purity", tmp_path / "purity")
    subprocess.run([sys.executable, "setup.py", "build_ext", "--inplace"], cwd=source, check=True)
    monkeypatch.syspath_prepend(source)
    from purity import Purity

    X, y = corpus()
    counts, presence = fst.ClassCounts.from_data(X, y), twins.counts(X, y)[2]
    expected = ((presence / (presence.sum(axis=0) + 1)) ** 2).sum(axis=0)
    assert_allclose(fst.score(counts, Purity), expected)
    found = fst.search(fst.criteria.ScoreSum(counts, Purity), 1, "rank")
    assert found.features.tolist() == [expected.argmax()]
