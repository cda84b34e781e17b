"""The options of reading. Python and the commands both take theirs from here."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from fst._data.labels import WHOLE, check_separator
from fst._data.terms import as_terms
from fst._data.vocabulary import Vocabulary
from fst._util.files import PathLike
from fst._util.messages import option

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


def _option(value: str | None, help: str, default: Any = None) -> Any:
    """`value` stands for what it takes in the commands' help. A switch takes none."""
    return field(default=default, metadata={"value": value, "help": help})


@dataclass(frozen=True, kw_only=True)
class Options:
    """See `fst.read`. They say how a file is laid out, and not why it is read."""

    label: str | None = _option(
        "COLUMN",
        "The column of labels: in DATA, its obs, or --labels; header for FASTA. [default: found]",
    )
    label_separator: str | None = _option(
        "MARK", "Between the labels of a row that has several; none if a cell is one label."
    )
    label_columns: tuple[str, ...] = _option(
        "COLUMNS", "Columns of 0 and 1, one for each label: A,B,C or FIRST:LAST.", ()
    )
    ranks: str | None = _option("MARK", "Between the ranks of labels that are lineages.")
    text: tuple[str, ...] = _option(
        "COLUMN", "The column of raw text. May be repeated. [default: found]", ()
    )
    ignore: tuple[str, ...] = _option(
        "COLUMN", "A column or class folder to leave out. May be repeated.", ()
    )
    groups: str | None = _option("COLUMN", "The column of groups, such as patients.")
    id: str | None = _option("COLUMN", "The column of row names, or none. [default: found]")
    terms: str | None = _option(
        "KIND",
        "How text is cut: words, chars (substrings), dna or dna-canonical, perhaps with lengths as "
        "in chars:3-6, or several as in chars+words. [default: chosen in train and evaluate, else "
        "words; dna-canonical for sequences]",
    )
    labels: PathLike | None = _option(
        "FILE", "A table of row names and labels, or one label a line."
    )
    feature_names: PathLike | None = _option("FILE", "One name a line, for numbered features.")
    first_id: int | None = _option("0|1", "The svmlight id that has the first name.")
    gene_names: str | None = _option("KIND", "symbols or ids for 10x; a column of var for .h5ad.")
    layer: str | None = _option("NAME", "The layer of an .h5ad that has the counts. [default: X]")
    transpose: bool = _option(None, "The samples are in columns.", False)
    no_header: bool = _option(None, "Columns have no names; call them 1, 2, 3.", False)
    separator: str | None = _option(
        "MARK", "Between cells: a character, tab or space. [default: found]"
    )
    quotes: bool | None = _option(
        None, "Double quotes enclose cells, or are plain text. [default: found]"
    )
    format: str | None = _option("NAME", "Such as csv or fasta. [default: by suffix or content]")
    encoding: str = _option("NAME", "Of text files. [default: utf-8]", "utf-8")
    labels_encoding: str | None = _option("NAME", "That of --labels. [default: --encoding]")
    feature_names_encoding: str | None = _option(
        "NAME", "That of --feature-names. [default: --encoding]"
    )

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Options":
        if unknown := given.keys() - {own.name for own in fields(cls)}:
            raise TypeError(f"{min(unknown)!r} is not an option of reading")
        return cls(**given)

    def given(self) -> dict[str, Any]:
        """Those that differ from their defaults."""
        return {f.name: own for f in fields(self) if (own := getattr(self, f.name)) != f.default}

    def filled(self, earlier: Vocabulary) -> "Options":
        """With its terms, and its marks between ranks or labels, where these are silent."""
        own = replace(self, terms=self.terms or (str(earlier.terms) if earlier.terms else None))
        if self.label_separator or self.ranks or self.label_columns:
            return own
        separator = None if earlier.ranks else earlier.label_separator
        return replace(own, label_separator=separator, ranks=earlier.ranks)

    def __post_init__(self) -> None:
        for name in ("label", "groups", "id", "layer", "gene_names", "format"):
            if not isinstance(value := getattr(self, name), str | None):
                kind = type(value).__name__
                raise ValueError(f"{option(name)} must be a name, as a string, not {kind}")
        for name in ("text", "ignore", "label_columns"):
            names = [value] if isinstance(value := getattr(self, name), str) else value
            names = () if names is None else names
            if not isinstance(names, Collection) or not all(isinstance(n, str) for n in names):
                raise ValueError(f"{option(name)} must be the name of a column, or a list of names")
            object.__setattr__(self, name, tuple(dict.fromkeys(names)))
        for name in ("labels", "feature_names"):
            if not isinstance(getattr(self, name), str | os.PathLike | None):
                raise ValueError(f"{option(name)} must be the path of a file")
        self._check_labels()
        if self.first_id not in (None, 0, 1):
            raise ValueError(f"{option('first_id')} must be 0 or 1, not {self.first_id!r}")
        if self.first_id is not None and self.feature_names is None:
            raise ValueError(f"{option('first_id')} has no use without {option('feature_names')}")
        if self.quotes not in (None, True, False):
            raise ValueError(f"quotes must be True, False or None, not {self.quotes!r}")
        if self.separator is not None:
            mark = _SEPARATORS.get(str(self.separator).lower(), str(self.separator))
            if len(mark) != 1 or mark in '"\r\n':
                raise ValueError(
                    f"{option('separator')} must be one character, tab or space, not {mark!r}"
                )
            object.__setattr__(self, "separator", mark)
        if self.terms is not None:
            as_terms(self.terms)
        for name in ("encoding", "labels_encoding", "feature_names_encoding"):
            try:
                "".encode((value := getattr(self, name)) or self.encoding)
            except (LookupError, TypeError):
                raise ValueError(f"{option(name)} is unknown: {value!r}") from None

    def _check_labels(self) -> None:
        for name in ("label_separator", "ranks"):
            check_separator(mark := getattr(self, name), option(name))
            if mark is not None:
                words = _SEPARATORS | {WHOLE: WHOLE}
                object.__setattr__(self, name, words.get(mark.lower(), mark))
        given = self.given().keys() - ["label_separator"] * (self.label_separator == WHOLE)
        for pair in (
            ("label", "label_columns"),
            ("label_columns", "ranks"),
            ("label_separator", "ranks"),
        ):
            if given >= set(pair):
                raise ValueError(f"give {option(pair[0])} or {option(pair[1])}, not both")
