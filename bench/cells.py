"""Gene panels beside chi2 and Scanpy's markers, an OTU table, and the memory of a large .h5ad."""

import os
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, GroupShuffleSplit, KFold

import fst
from bench.corpora import Part
from bench.memory import flat
from bench.report import row, table

SIZES = (10, 50, 200)
Panels = dict[int, Any]


def _path(name: str) -> Path:
    return Path(os.environ["FST_DATA"], "data", name)


def _logged(X: Any) -> Any:
    """As Scanpy's normalize_total to 10,000 and log1p, over all of a cell's genes."""
    return sparse.csr_array(X.multiply(1e4 / X.sum(axis=1).clip(1)[:, None])).log1p()


def _default(train: Part) -> Panels:
    subsets = fst.select(*train, k=max(SIZES)).subsets
    return {k: np.asarray(subsets[k]) for k in SIZES}


def _chi2(train: Part) -> Panels:
    order = np.argsort(-fst.score(fst.ClassCounts.from_data(*train), "chi2"), kind="stable")
    return {k: order[:k] for k in SIZES}


def _scanpy(train: Part) -> Panels:
    """Each class in turn, the largest first, gives its next marker by the Wilcoxon test."""
    import scanpy

    classes, sizes = np.unique(train.y, return_counts=True)
    tested = [classes[i] for i in np.argsort(-sizes, kind="stable") if sizes[i] > 1]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cells = scanpy.AnnData(sparse.csr_matrix(_logged(train.X)), obs={"kind": train.y})
        cells.obs["kind"] = cells.obs["kind"].astype("category")
        scanpy.tl.rank_genes_groups(
            cells, "kind", groups=tested, method="wilcoxon", n_genes=max(SIZES)
        )
    ranks = cells.uns["rank_genes_groups"]["names"]
    order = list(dict.fromkeys(int(rank[name]) for rank in ranks for name in tested))
    return {k: np.array(order[:k]) for k in SIZES}


def _bayes(train: Part, test: Part, panel: Any) -> float:
    return fst.MultinomialNB().fit(train.X[:, panel], train.y).score(test.X[:, panel], test.y)


def _logistic(train: Part, test: Part, panel: Any) -> float:
    seen, unseen = (_logged(part.X)[:, panel].toarray() for part in (train, test))
    return LogisticRegression(max_iter=2000).fit(seen, train.y).score(unseen, test.y)


def _folds(data: fst.Dataset, splitter: Any) -> Iterator[tuple[Part, Part]]:
    for seen, unseen in splitter.split(data.X, data.y, data.groups):
        yield Part(data.X[seen], data.y[seen]), Part(data.X[unseen], data.y[unseen])


def _compare(
    name: str, splits: list[tuple[Part, Part]], methods: dict[str, Callable[[Part], Panels]]
) -> None:
    for method, choose in methods.items():
        chosen = [(*split, choose(split[0])) for split in splits]
        scores = (
            [np.mean([judge(train, test, own[k]) for train, test, own in chosen]) for k in SIZES]
            for judge in (_bayes, _logistic)
        )
        row(name, method, *(" ".join(f"{score:.3f}" for score in own) for own in scores))


def _panels() -> None:
    sizes = " / ".join(map(str, SIZES))
    table("Gene panels", "Data", "Selection", f"Naive Bayes, k = {sizes}", "Logistic regression")
    methods = {"default": _default, "chi2": _chi2, "Scanpy": _scanpy}
    train = fst.read(_path("cortex/train.h5ad"), label="cell_type")
    test = fst.read(_path("cortex/test.h5ad"), like=train)
    _compare("cortex, test part", [(Part(train.X, train.y), Part(test.X, test.y))], methods)
    cells = fst.read(_path("pancreas/cells.h5ad"), label="cell_type", layer="counts")
    _compare(
        "pancreas, 3 folds", list(_folds(cells, KFold(3, shuffle=True, random_state=0))), methods
    )
    options = {"labels": _path("microbiome/samples.tsv"), "label": "Var", "groups": "ControlVar"}
    otus = fst.read(_path("microbiome/otus.tsv.gz"), transpose=True, **options)
    splitters = (GroupKFold(5, shuffle=True, random_state=seed) for seed in range(3))
    splits = [split for splitter in splitters for split in _folds(otus, splitter)]
    del methods["Scanpy"]
    _compare("microbiome, 3 x 5 folds by subject", splits, methods)
    splits = list(_folds(otus, GroupShuffleSplit(20, train_size=10, random_state=0)))
    _compare("microbiome, trained on 10 subjects, 20 draws", splits, methods)


def _copies(folder: str, copies: int) -> Path:
    import anndata

    cells, path = anndata.read_h5ad(_path("cortex/train.h5ad")), Path(folder, f"{copies}.h5ad")
    anndata.concat([cells] * copies, index_unique="-").write_h5ad(path)
    return path


def _memory() -> None:
    table("Counting an .h5ad", "Job", "Time", "Peak resident memory", "Must", "")
    # One copy ends before the counts are first merged in full.
    flat("cortex", (3, 30), _copies, "--label", "cell_type")


def main() -> None:
    _panels()
    _memory()
