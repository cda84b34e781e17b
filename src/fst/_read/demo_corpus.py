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
_HELD_OUT = 4  # one row in so many


def corpus(terms: str, n_jobs: int | None) -> tuple[Dataset, Dataset]:
    """Training and test rows, over the terms that are in two training rows or more."""
    library = Path(sysconfig.get_path("stdlib"))
    labels = {  # by text, so that no docstring is in both parts
        text: package
        for package in _PACKAGES
        for text in _docstrings(library / package)
        if len(text.split()) >= _FEWEST_WORDS
    }
    if len(set(labels.values())) < 2:
        raise ValueError(f"the demo needs the standard library's .py files, which {library} lacks")
    texts, y = np.array(list(labels), object), np.array(list(labels.values()), object)
    held = np.arange(len(y)) % _HELD_OUT == 0
    train = tokenised(of_texts(texts[~held].tolist(), y[~held]), as_terms(terms), 2, n_jobs)
    return train, as_test_data((texts[held], y[held]), train.vocabulary)


def _docstrings(package: Path) -> Iterator[str]:
    """The files are parsed, never imported."""
    for file in sorted(package.rglob("*.py")):
        if "test" not in file.relative_to(package).parts:
            yield from _within(ast.parse(file.read_bytes()))


def _within(
    node: ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef,
) -> Iterator[str]:
    yield ast.get_docstring(node) or ""
    for child in node.body:
        if isinstance(child, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _within(child)
