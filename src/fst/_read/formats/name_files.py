"""The files that name a matrix's features and rows, such as 10x's features.tsv and barcodes.tsv."""

from pathlib import Path

import numpy as np

from fst._read.labels import unquote
from fst._read.source import Source, opened, plain_name
from fst._util.checks import MAX_FEATURES, check_limit
from fst._util.types import Array


def read_feature_names(source: Source) -> tuple[dict[str, list[str]], int | None]:
    """The names in a list, in XGBoost's feature map or in 10x's table of genes.

    This gives each way in which the file names the features, the usual one first, and the id of
    the first name if the file says it.
    """
    lines = [text.strip() for _, text in source.filled_lines()]
    check_limit(len(lines), MAX_FEATURES, "features")
    if not lines or not all("\t" in line for line in lines):
        return {"": list(map(unquote, lines))}, None
    rows = [line.split("\t") for line in lines]
    ids = [unquote(cells[0]) for cells in rows]
    symbols = [unquote(cells[1]) for cells in rows]
    if ids[0] in ("0", "1"):
        first_id = int(ids[0])
        if all(text == str(number) for number, text in enumerate(ids, first_id)):
            return {"": symbols}, first_id
    return {"ids": ids, "symbols": symbols}, None


def file_beside(matrix: Path, *names: str) -> Path | None:
    """The file of one of these names that 10x puts beside its matrix.mtx, with the same prefix."""
    matrix_name = plain_name(matrix.name)
    if not matrix_name.endswith("matrix.mtx"):
        return None
    wanted = [matrix_name.removesuffix("matrix.mtx") + name for name in names]
    files = sorted(matrix.parent.iterdir())
    return next((file for file in files if plain_name(file.name) in wanted), None)


def barcodes_beside(matrix: Path, encoding: str) -> Array | None:
    """The names of the cells of 10x's matrix.mtx, if their file is there."""
    path = file_beside(matrix, "barcodes.tsv")
    if path is None:
        return None
    with opened(path, encoding) as file:
        names = [unquote(text.split("\t")[0].strip()) for _, text in file.filled_lines()]
    return np.array(names, object)
