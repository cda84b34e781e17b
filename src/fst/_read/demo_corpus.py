"""A corpus that every machine has: the standard library's docstrings, labelled by package."""

import ast
import sysconfig
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fst._data.dataset import Dataset, of_texts
from fst._data.inputs import as_test_data, tokenised
from fst._data.terms import as_terms

_PACKAGES = ("asyncio", "email", "http", "importlib", "logging", "unittest", "urllib", "xml")
_FEWEST_WORDS = 8
_ROWS_PER_TEST_ROW = 4


def corpus(terms: str, n_jobs: int | None) -> tuple[Dataset, Dataset]:
    """Training and test rows, over the terms that are in two training rows or more."""
    library = Path(sysconfig.get_path("stdlib"))
    # Each text is kept once, so that no docstring is among both the training and the test rows.
    package_of_text = {
        text: package
        for package in _PACKAGES
        for text in _package_docstrings(library / package)
        if len(text.split()) >= _FEWEST_WORDS
    }
    if len(set(package_of_text.values())) < 2:
        raise ValueError(f"the demo needs the standard library's .py files, which {library} lacks")
    texts = np.array(list(package_of_text), object)
    y = np.array(list(package_of_text.values()), object)
    is_test = np.arange(len(y)) % _ROWS_PER_TEST_ROW == 0
    train_texts = of_texts(texts[~is_test].tolist(), y[~is_test])
    train = tokenised(train_texts, as_terms(terms), min_df=2, n_jobs=n_jobs)
    test = as_test_data((texts[is_test], y[is_test]), train.vocabulary)
    return train, test


def _package_docstrings(package: Path) -> Iterator[str]:
    """The docstrings of a package's files, which are parsed and never imported."""
    for file in sorted(package.rglob("*.py")):
        if "test" not in file.relative_to(package).parts:
            yield from _docstrings(ast.parse(file.read_bytes()))


def _docstrings(
    node: ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef,
) -> Iterator[str]:
    yield ast.get_docstring(node) or ""
    for child in node.body:
        if isinstance(child, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _docstrings(child)
