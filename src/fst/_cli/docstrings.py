"""A corpus that every machine has: the standard library's docstrings, labelled by package."""

import ast
import sysconfig
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse

from fst._files import Dataset

_PACKAGES = ("asyncio", "email", "http", "importlib", "logging", "unittest", "urllib", "xml")
_FEWEST_WORDS = 8
_HELD_OUT = 4  # one row in so many


def corpus() -> tuple[Dataset, Dataset]:
    """Training and test rows, over the terms that are in two training rows or more."""
    from sklearn.feature_extraction.text import CountVectorizer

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
    vectoriser = CountVectorizer(min_df=2, dtype=np.float64)
    train, test = vectoriser.fit_transform(texts[~held]), vectoriser.transform(texts[held])
    terms = vectoriser.get_feature_names_out()
    return (
        Dataset(sparse.csr_array(train), y[~held], None, (), terms),
        Dataset(sparse.csr_array(test), y[held], None, (), terms),
    )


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
