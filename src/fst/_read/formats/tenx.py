"""What 10x's Cell Ranger writes, in its versions 2 and 3: a folder of three files, or one .h5."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from fst._read.formats.folder import entries_of
from fst._read.formats.hdf5 import csr_rows, hdf5, intact, objects
from fst._read.formats.mtx import barcodes_beside, beside, read_matrix
from fst._read.formats.name_lists import read_names
from fst._read.sheet import Chunk, Counts, Declared, Request, Sheet
from fst._read.source import Source, opened, plain_name
from fst._util.messages import listed
from fst._util.sparse import tidy

_DECLARED = Declared(lacks_labels="10x's output")


def matrices_in(folder: Path) -> list[Path]:
    """Its matrix.mtx files. Version 2 puts them in a subfolder for the genome."""
    entries = entries_of(folder)
    if len(entries) == 1 and entries[0].is_dir():
        entries = entries_of(entries[0])
    return [entry for entry in entries if plain_name(entry.name).endswith("matrix.mtx")]


def sheet(source: Source, request: Request) -> Sheet:
    if source.is_folder:
        return _of_folder(source, request.n_jobs)
    with intact(source):
        return _of_file(source)


def _of_folder(source: Source, n_jobs: int | None) -> Sheet:
    assert source.path is not None
    if len(found := matrices_in(source.path)) != 1:
        held = listed(path.name for path in found) or "none"
        raise source.error(f"the folder must hold one matrix.mtx, but has {held}")
    features = beside(found[0], "features.tsv", "genes.tsv")
    barcodes = barcodes_beside(found[0], source.encoding)
    if features is None or barcodes is None:
        lacking = "barcodes.tsv" if features else "features.tsv or genes.tsv"
        raise source.error(f"there is no {lacking} beside {found[0].name}")
    with opened(features, source.encoding) as file:
        names = dict(reversed(read_names(file).names.items()))
    with opened(found[0], source.encoding) as file:
        matrix = read_matrix(file, True, barcodes, n_jobs)
    (n_rows, width), size = matrix.shape or (0, 0), len(next(iter(names.values())))
    if (n_rows, width) != (len(barcodes), size):
        raise source.error(
            f"the matrix has {width:,} features by {n_rows:,} cells, but there are {size:,} "
            f"features and {len(barcodes):,} barcodes; a file may be cut short"
        )
    return replace(matrix, declared=_DECLARED, names=lambda: names)


def _of_file(source: Source) -> Sheet:
    file = hdf5(source)
    found = [name for name in file if hasattr(file[name], "keys") and "barcodes" in file[name]]
    if len(found) != 1:
        raise source.error(
            f"this holds a matrix for each of {listed(found)}; give one genome's folder instead"
            if found
            else f"this HDF5 file is neither 10x's nor an AnnData, as it holds {listed(file)}"
        )
    group = file[found[0]]
    keys = ("features/id", "features/name") if "features" in group else ("genes", "gene_names")
    ids, symbols = (objects(group[key]).tolist() for key in keys)
    width, n_rows = group["shape"][:]
    if (width, width, n_rows) != (len(ids), len(symbols), len(group["barcodes"])):
        raise source.error("the matrix does not fit its features and barcodes")

    def chunks(_: list[int]) -> Iterator[Chunk]:
        top = 0
        with intact(source):
            for X in csr_rows(group, (n_rows, width)):  # genes x cells by columns is this by rows
                barcodes = objects(group["barcodes"], slice(top, top := top + X.shape[0]))
                yield Chunk(X.shape[0], counts=partial(Counts, tidy(X)), row_names=barcodes)

    return Sheet(chunks, _DECLARED, names=lambda: {"symbols": symbols, "ids": ids})
