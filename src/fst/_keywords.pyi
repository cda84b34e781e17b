# Written by tests/keywords.py from the declarations of the options. Do not edit.

from collections.abc import Collection
from collections.abc import Mapping
from fst._models.scaling import Damping
from fst._read.options import FormatName
from fst._search.options import CriterionLike
from fst._search.options import Features
from fst._search.search import SearchName
from fst._util.files import PathLike
from fst._workflow.options import ClassifierName
from typing import Any
from typing import Literal
from typing import TypedDict

class SearchKeywords(TypedDict, total=False):
    class_weight: Literal['balanced'] | Mapping[Any, float] | None
    """Give all classes the same say, so that rare ones are not neglected."""
    label_separator: str | None
    """What stands between the labels of a row that has several."""
    criterion: CriterionLike | None
    """What makes a set of features good: likelihood, bhattacharyya, chi2, information-gain,
    mutual-information, bi-normal-separation, document-frequency."""
    criterion_params: Mapping[str, Any] | None
    """Settings of the criterion, such as alpha=0.5,beta=3."""
    search: SearchName
    """How sets are tried: rank, forward, backward, floating, floating-backward, retreating,
    oscillating, dynamic, exhaustive."""
    delta: int | None
    """How far past k a floating or retreating search goes, or how deep an oscillating or dynamic
    one swings."""
    start: Features | None
    """The features to start from, such as an earlier selection."""
    keep: Features | None
    """Features that must stay."""
    barred: Features | None
    """Features that may not be chosen."""
    time_limit: float | None
    """End a search after this many seconds, with the best subset so far."""
    sample: int | Literal['all'] | None
    """The likelihood evaluates subsets on at most this many rows, or on all."""
    stable: bool | None
    """Stability selection: choose the features on which searches of parts of the rows agree."""
    n_jobs: int | None
    """The most threads to use."""

class ModelKeywords(TypedDict, total=False):
    class_weight: Literal['balanced'] | Mapping[Any, float] | None
    """Give all classes the same say, so that rare ones are not neglected."""
    label_separator: str | None
    """What stands between the labels of a row that has several."""
    criterion: CriterionLike | None
    """What makes a set of features good: likelihood, bhattacharyya, chi2, information-gain,
    mutual-information, bi-normal-separation, document-frequency."""
    criterion_params: Mapping[str, Any] | None
    """Settings of the criterion, such as alpha=0.5,beta=3."""
    search: SearchName
    """How sets are tried: rank, forward, backward, floating, floating-backward, retreating,
    oscillating, dynamic, exhaustive."""
    delta: int | None
    """How far past k a floating or retreating search goes, or how deep an oscillating or dynamic
    one swings."""
    start: Features | None
    """The features to start from, such as an earlier selection."""
    keep: Features | None
    """Features that must stay."""
    barred: Features | None
    """Features that may not be chosen."""
    time_limit: float | None
    """End a search after this many seconds, with the best subset so far."""
    sample: int | Literal['all'] | None
    """The likelihood evaluates subsets on at most this many rows, or on all."""
    stable: bool | None
    """Stability selection: choose the features on which searches of parts of the rows agree."""
    n_jobs: int | None
    """The most threads to use."""
    terms: str | None
    """How texts are tokenised, as for `fst.Vectorizer`."""
    min_df: int | None
    """Use only features that occur in at least this many rows."""
    max_features: int | None
    """Use only this many features: those that occur in the most rows."""
    classifier: ClassifierName | None
    """The kind of model: refined, multinomial, complement, bernoulli, linear."""
    damping: Damping | None
    """What becomes of a count x: log gives log2(1 + x), presence gives 1, and none leaves it."""
    normalize: bool | None
    """Scale each row of a table to the same sum, and count a repeated text once."""
    unit: float | None
    """The value that counts as one occurrence. Values are divided by it."""
    alpha: float | Literal['auto'] | None
    """The smoothing of every classifier but linear."""
    sigma: float | Literal['auto'] | None
    """The smoothing of the linear classifier."""
    penalty: float | None
    """How strongly the correction of a refined model is regularised."""
    blend: float | None
    """The weight of Naive Bayes in a refined model."""
    calibrate: bool | None
    """Make the probabilities mean what they say. The labels do not change."""
    precision: float | Mapping[Any, float] | None
    """Abstain where the model is unsure, so that this share of the labels is right. It may be
    for one class alone, as in spam=0.99."""
    ranks: str | None
    """The labels are lineages (hierarchical labels), whose ranks are joined by this, as by ";"."""
    max_ranks: int | None
    """Keep only the first ranks of each lineage, so many of them."""

class ReadKeywords(TypedDict, total=False):
    label: str | None
    """The column with the labels: of a table, of an AnnData's obs, or of the file of labels. For
    FASTA and FASTQ, "header" takes each label from its sequence's header."""
    label_separator: str | None
    """What stands between the labels of a row that may have several. "none" says that each cell
    is one label, even if it looks like several."""
    label_columns: str | Collection[str]
    """Columns of 0 and 1, one for each label: their names, as in "a,b,c", or "first:last" for a
    run of them."""
    row_per_label: bool
    """A text with several labels has a row for each. Such rows become one."""
    ranks: str | None
    """What stands between the ranks of hierarchical labels (lineages)."""
    max_ranks: int | None
    """Keep only the first ranks of each lineage, so many of them."""
    text: str | Collection[str] | None
    """The column with the raw text, or several, whose texts are joined."""
    feature: str | Collection[str] | None
    """A column of categories or numbers to learn from, beside the text."""
    ignore: str | Collection[str]
    """Columns, or a folder's files and subfolders, to leave out."""
    groups: str | None
    """The column with each row's group, such as its patient."""
    id: str | None
    """The column with each row's name. "none" says that there is no such column."""
    terms: str | None
    """How texts are tokenised: "words", "chars" (substrings), "dna" or "dna-canonical", perhaps
    with lengths, as in "chars:3-6", or several, as in "chars+words"."""
    labels: PathLike | None
    """A file of labels: a table of row names and labels, which is joined to the rows by name, or
    one label a line."""
    feature_names: PathLike | None
    """A file with one name a line, for numbered features."""
    first_id: Literal[0, 1] | None
    """The svmlight id, 0 or 1, to which the first feature name belongs."""
    gene_names: str | None
    """What names the genes: "symbols" or "ids" for 10x's files, or a column of an AnnData's var."""
    layer: str | None
    """The layer of an AnnData that holds the counts, or "raw", or "X"."""
    transpose: bool
    """The table or matrix has a feature in each row, and a sample in each column."""
    no_header: bool
    """The CSV or TSV file has no header. Its columns are then named "1", "2", "3" and so on."""
    header_line: int | None
    """The line, from 1, in which a CSV or TSV file has its header."""
    separator: str | None
    """The character between the cells of a CSV or TSV file, or "tab" or "space"."""
    quotes: bool | None
    """Whether double quotes enclose the cells of a CSV or TSV file, or are plain text."""
    quote_mark: str | None
    """The mark that encloses the cells of a CSV or TSV file."""
    escape: str | None
    """The mark before a quote within a cell, such as Spark's backslash."""
    repeated_header: bool | None
    """Whether a row that equals the header is a repeat of it, as in joined files, or data."""
    totals: bool | None
    """Whether a row or a column that is called a total is left out, or is data."""
    format: FormatName | None
    """The file's format: 10x, arff, csv, fasta, fastq, fasttext, folder, h5ad, jsonl, lines,
    mail, mtx, npz, parquet, svmlight, trn, tsv."""
    encoding: str
    """The encoding of text files."""
    labels_encoding: str | None
    """The encoding of the file of labels."""
    feature_names_encoding: str | None
    """The encoding of the file of feature names."""

class TrainKeywords(ModelKeywords, total=False):
    label: str | None
    """The column with the labels: of a table, of an AnnData's obs, or of the file of labels. For
    FASTA and FASTQ, "header" takes each label from its sequence's header."""
    label_columns: str | Collection[str]
    """Columns of 0 and 1, one for each label: their names, as in "a,b,c", or "first:last" for a
    run of them."""
    row_per_label: bool
    """A text with several labels has a row for each. Such rows become one."""
    text: str | Collection[str] | None
    """The column with the raw text, or several, whose texts are joined."""
    feature: str | Collection[str] | None
    """A column of categories or numbers to learn from, beside the text."""
    ignore: str | Collection[str]
    """Columns, or a folder's files and subfolders, to leave out."""
    id: str | None
    """The column with each row's name. "none" says that there is no such column."""
    labels: PathLike | None
    """A file of labels: a table of row names and labels, which is joined to the rows by name, or
    one label a line."""
    first_id: Literal[0, 1] | None
    """The svmlight id, 0 or 1, to which the first feature name belongs."""
    gene_names: str | None
    """What names the genes: "symbols" or "ids" for 10x's files, or a column of an AnnData's var."""
    layer: str | None
    """The layer of an AnnData that holds the counts, or "raw", or "X"."""
    transpose: bool
    """The table or matrix has a feature in each row, and a sample in each column."""
    no_header: bool
    """The CSV or TSV file has no header. Its columns are then named "1", "2", "3" and so on."""
    header_line: int | None
    """The line, from 1, in which a CSV or TSV file has its header."""
    separator: str | None
    """The character between the cells of a CSV or TSV file, or "tab" or "space"."""
    quotes: bool | None
    """Whether double quotes enclose the cells of a CSV or TSV file, or are plain text."""
    quote_mark: str | None
    """The mark that encloses the cells of a CSV or TSV file."""
    escape: str | None
    """The mark before a quote within a cell, such as Spark's backslash."""
    repeated_header: bool | None
    """Whether a row that equals the header is a repeat of it, as in joined files, or data."""
    totals: bool | None
    """Whether a row or a column that is called a total is left out, or is data."""
    format: FormatName | None
    """The file's format: 10x, arff, csv, fasta, fastq, fasttext, folder, h5ad, jsonl, lines,
    mail, mtx, npz, parquet, svmlight, trn, tsv."""
    encoding: str
    """The encoding of text files."""
    labels_encoding: str | None
    """The encoding of the file of labels."""
    feature_names_encoding: str | None
    """The encoding of the file of feature names."""
