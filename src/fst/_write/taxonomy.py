"""Lineages as the tables that QIIME 2 and phyloseq read."""

import re
from typing import Any

from fst._data.lineages import ranks_of
from fst._models.decision import LineageDecision
from fst._models.model import Model
from fst._results.predictions import AnsweredRows, Predictions
from fst._util.messages import cell, option, printable, spelled
from fst._write.writers import Write, Writer, as_csv

LAYOUTS = ("qiime2", "ranks")
_RANK_NAMES = {
    "d": "Domain",
    "k": "Kingdom",
    "p": "Phylum",
    "c": "Class",
    "o": "Order",
    "f": "Family",
    "g": "Genus",
    "s": "Species",
}
_PREFIX = re.compile(r"([dkpcofgs])(?:__|:)")


def lineage_decision(model: Model) -> LineageDecision:
    if not isinstance(model.decision, LineageDecision):
        raise ValueError(
            f"{option('layout')} needs a model that was trained with {option('ranks')}"
        )
    return model.decision


class TaxonomyWriter(Writer):
    """Ids are written as they are, since those tools join by them. Names get the usual guard."""

    def __init__(self, predictions: Predictions, layout: str, write: Write, separator: str) -> None:
        super().__init__(predictions, ())
        self._decision = lineage_decision(predictions.model)
        self._write = write
        self._separator = separator
        self._cells_of = self._for_qiime if layout == "qiime2" else self._for_phyloseq
        self._header = ["Feature ID", "Taxon", "Confidence"]
        if layout == "ranks":
            self._header = ["id", *self._rank_headings()]

    def write(self, block: AnsweredRows) -> None:
        rows = [[printable(str(row["id"])), *self._cells_of(row)] for row in block.rows]
        self._write(as_csv([self._header, *rows] if self._header else rows, self._separator))
        self._header = []

    def _for_qiime(self, row: Any) -> list[Any]:
        if row["label"] is None:
            return ["Unassigned", 1 - row["probability"]]
        taxon = spelled(row["label"])
        if self._decision.separator.strip() != ";":
            taxon = ";".join(self._ranks(row))
        return [cell(taxon), row["probability"]]

    def _for_phyloseq(self, row: Any) -> list[Any]:
        names = [] if row["label"] is None else self._ranks(row)
        nameless = self._decision.nameless
        cells = ["NA" if re.fullmatch(nameless, name) else cell(name) for name in names]
        return cells + ["NA"] * (self._decision.depth - len(cells))

    def _ranks(self, row: Any) -> list[str]:
        return ranks_of(row["label"], self._decision.separator, self._decision.nameless)

    def _rank_headings(self) -> list[str]:
        """By prefixes such as "g__" if each rank has its own, and else as phyloseq numbers them."""
        depth = self._decision.depth
        prefixes: list[set[str | None]] = [set() for _ in range(depth)]
        for names in self._decision.tree.names:
            for rank, name in enumerate(names[:depth]):
                prefix = _PREFIX.match(name)
                prefixes[rank].add(_RANK_NAMES[prefix[1]] if prefix else None)
        headings = [
            heading for found in prefixes if len(found) == 1 for heading in found if heading
        ]
        if len(set(headings)) == depth:
            return headings
        return [f"Rank{rank + 1}" for rank in range(depth)]
