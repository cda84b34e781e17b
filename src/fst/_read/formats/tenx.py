"""What 10x's Cell Ranger writes, in its versions 2 and 3: a folder of three files, or one .h5."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from fst._data.annotated import told_apart
from fst._read.batch import Batch
from fst._read.formats.folder import entries_of
from fst._read.formats.hdf5 import csr_rows, hdf5, objects
from fst._read.formats.matrix import canonical
from fst._read.formats.mtx import barcodes_beside, beside, read_matrix
from fst._read.joining import require_labels
from fst._read.lists import genes, read_names
from fst._read.options import Options
from fst._read.source import Source, opened, plain_name
from fst._util.wording import listed


def matrices_in(folder: Path) -> list[Path]:
    """Its matrix.mtx files. Version 2 puts them in a subfolder for the genome."""
    entries = entries_of(folder)
    if len(entries) == 1 and entries[0].is_dir():
        entries = entries_of(entries[0])
    return [entry for entry in entries if plain_name(entry.name).endswith("matrix.mtx")]


def batches(source: Source, options: Options) -> Iterator[Batch]:
    return (_of_folder if source.is_folder else _of_file)(source, options)


def _of_folder(source: Source, options: Options) -> Iterator[Batch]:
    assert source.path is not None
    if len(found := matrices_in(source.path)) != 1:
        held = listed(path.name for path in found) or "none"
        raise source.error(f"the folder must hold one matrix.mtx, but has {held}")
    features = beside(found[0], "features.tsv", "genes.tsv")
    barcodes = barcodes_beside(found[0], options.encoding)
    if features is None or barcodes is None:
        lacking = "barcodes.tsv" if features else "features.tsv or genes.tsv"
        raise source.error(f"there is no {lacking} beside {found[0].name}")
    require_labels("10x's output", source, options)
    names = read_names(features, source, options, "symbols").names
    with opened(found[0], options.encoding) as file:
        batch = read_matrix(file, replace(options, transpose=True))
    if batch.X.shape != (len(barcodes), len(names)):
        raise source.error(
            f"the matrix has {batch.X.shape[1]:,} features by {batch.X.shape[0]:,} cells, but "
            f"there are {len(names):,} features and {len(barcodes):,} barcodes; "
            "a file may be cut short"
        )
    yield batch._replace(names=names, row_names=barcodes)


def _of_file(source: Source, options: Options) -> Iterator[Batch]:
    with hdf5(source) as file:
        found = [name for name in file if hasattr(file[name], "keys") and "barcodes" in file[name]]
        if len(found) != 1:
            raise source.error(
                f"this holds a matrix for each of {listed(found)}; give one genome's folder instead"
                if found
                else f"this HDF5 file is neither 10x's nor an AnnData, as it holds {listed(file)}"
            )
        require_labels("10x's output", source, options)
        group = file[found[0]]
        keys = ("features/id", "features/name") if "features" in group else ("genes", "gene_names")
        ids, symbols = (objects(group[key]).tolist() for key in keys)
        names = told_apart(genes(ids, symbols, "symbols", source, options), source.note)
        features, (width, n_rows) = np.array(names, object), group["shape"][:]
        if (width, n_rows) != (len(names), len(group["barcodes"])):
            raise source.error("the matrix does not fit its features and barcodes")
        top = 0
        for X in csr_rows(group, (n_rows, width)):  # genes x cells by columns is this by rows
            barcodes = objects(group["barcodes"], slice(top, top := top + X.shape[0]))
            yield Batch(canonical(X), None, features, row_names=barcodes)
