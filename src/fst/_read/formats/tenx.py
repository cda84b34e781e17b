"""What 10x's Cell Ranger writes, in its versions 2 and 3: a folder of three files, or one .h5."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from fst._read.formats import hdf5
from fst._read.formats.folder import entries_of
from fst._read.formats.matrices import read_mtx
from fst._read.formats.name_files import barcodes_beside, file_beside, read_feature_names
from fst._read.sheet import Chunk, FormatRequest, Metadata, Sheet
from fst._read.source import Source, opened, plain_name
from fst._util.messages import listed
from fst._util.sparse import tidy
from fst._util.types import Sparse

_METADATA = Metadata(unlabelled_kind="10x's output")


def matrices_in(folder: Path) -> list[Path]:
    """A folder's matrix.mtx files. Version 2 puts them in a subfolder for the genome."""
    entries = entries_of(folder)
    if len(entries) == 1 and entries[0].is_dir():
        entries = entries_of(entries[0])
    return [entry for entry in entries if plain_name(entry.name).endswith("matrix.mtx")]


def sheet(source: Source, request: FormatRequest) -> Sheet:
    if source.is_folder:
        return _folder_sheet(source, request.n_jobs)
    with hdf5.reporting_damage(source):
        return _h5_sheet(source)


def _folder_sheet(source: Source, n_jobs: int | None) -> Sheet:
    assert source.path is not None
    matrix_paths = matrices_in(source.path)
    if len(matrix_paths) != 1:
        found = listed(path.name for path in matrix_paths) or "none"
        raise source.error(f"the folder must hold one matrix.mtx, but has {found}")
    [matrix_path] = matrix_paths
    features_path = file_beside(matrix_path, "features.tsv", "genes.tsv")
    barcodes = barcodes_beside(matrix_path, source.encoding)
    if features_path is None or barcodes is None:
        missing = "barcodes.tsv" if features_path else "features.tsv or genes.tsv"
        raise source.error(f"there is no {missing} beside {matrix_path.name}")
    with opened(features_path, source.encoding) as file:
        ids_first, _ = read_feature_names(file)
    symbols_first = dict(reversed(ids_first.items()))
    with opened(matrix_path, source.encoding) as file:
        matrix = read_mtx(file, transpose=True, row_names=barcodes, n_jobs=n_jobs)
    assert matrix.shape is not None
    n_cells, n_features = matrix.shape
    n_names = len(next(iter(symbols_first.values())))
    if n_cells != len(barcodes) or n_features != n_names:
        raise source.error(
            f"the matrix has {n_features:,} features by {n_cells:,} cells, but there are "
            f"{n_names:,} features and {len(barcodes):,} barcodes; a file may be cut short"
        )
    return replace(matrix, metadata=_METADATA, feature_namings=lambda: symbols_first)


def _h5_sheet(source: Source) -> Sheet:
    group = _matrix_group(source)
    is_version_3 = "features" in group
    ids = hdf5.objects(group["features/id" if is_version_3 else "genes"]).tolist()
    symbols = hdf5.objects(group["features/name" if is_version_3 else "gene_names"]).tolist()
    n_features, n_cells = group["shape"][:]
    if not n_features == len(ids) == len(symbols) or n_cells != len(group["barcodes"]):
        raise source.error("the matrix does not fit its features and barcodes")

    def chunk(X: Sparse, first_row: int) -> Chunk:
        barcodes = hdf5.objects(group["barcodes"], slice(first_row, first_row + X.shape[0]))
        return Chunk(X.shape[0], counts=lambda: X, row_names=barcodes)

    def chunks(_count_columns: list[int]) -> Iterator[Chunk]:
        first_row = 0
        with hdf5.reporting_damage(source):
            # The file has genes by cells as CSC, which is the same as cells by genes as CSR.
            for X in hdf5.csr_rows(group, (n_cells, n_features)):
                yield chunk(tidy(X), first_row)
                first_row += X.shape[0]

    return Sheet(chunks, _METADATA, feature_namings=lambda: {"symbols": symbols, "ids": ids})


def _matrix_group(source: Source) -> Any:
    """The one group of an .h5 file that holds a matrix."""
    file = hdf5.open_file(source)
    names = [name for name in file if hdf5.is_group(file[name]) and "barcodes" in file[name]]
    if not names:
        raise source.error(
            f"this HDF5 file is neither 10x's nor an AnnData, as it holds {listed(file)}"
        )
    if len(names) > 1:
        raise source.error(
            f"this holds a matrix for each of {listed(names)}; give one genome's folder instead"
        )
    return file[names[0]]
