"""From batches to datasets: names for numbered features, and matching the training features."""

from dataclasses import replace

import numpy as np

from fst._data.annotated import make_unique
from fst._data.dataset import Absent, Dataset
from fst._data.names import as_array, as_names, positions
from fst._data.vocabulary import Vocabulary
from fst._read.batch import Batch
from fst._read.formats.name_files import read_feature_names
from fst._read.job import Job
from fst._read.labels import dataset_labels
from fst._read.options import ReadOptions
from fst._read.sheet import FeatureIds
from fst._read.source import FileError, opened
from fst._util import cached_property
from fst._util.messages import listed, note, option, shown
from fst._util.sparse import csr
from fst._util.types import Array, Sparse


def choose_naming(namings: dict[str, list[str]], job: Job) -> Array:
    """The features' names, in one of the ways that a file offers, such as gene ids or symbols.

    That is the option's way, or else the one that best matches the training data, or the first.
    """
    asked = job.options.gene_names
    kinds = list(namings)
    kind = kinds[0]
    if asked is not None and asked in namings:
        kind = asked
    elif asked is not None and "gene_names" not in job.borrowed and kinds != [""]:
        offered = listed(filter(None, kinds)) or "none"
        raise ValueError(f"{option('gene_names')} is {shown(asked)}, but the file has {offered}")
    elif not job.sets_features:
        kind = max(kinds, key=lambda kind: _n_found(namings[kind], job.trained))
    elif kind and namings[kind] != namings[kinds[1]]:
        other = kinds[1]
        note(
            f"Features have names such as {shown(namings[kind][0])}; for such as "
            f"{shown(namings[other][0])}, set {option('gene_names')} to {other}."
        )
    return np.array(make_unique(namings[kind]), object)


def _n_found(names: list[str], trained: Vocabulary) -> int:
    """The number of training features that are among these names."""
    return len(set(trained.find(names).tolist()) - {-1})


class FeatureNamer:
    """Gives the batches of one source their final features.

    Numbered features get the names in the option `feature_names`, if it is given. Where there is
    training data, `Vocabulary.align` then puts the features in its order.
    """

    def __init__(self, source_name: object, job: Job) -> None:
        options = job.options
        self._source_name = source_name
        self._job = job
        self._listed_names: Array | None = None
        self._first_id = options.first_id
        """The id to which the first of the listed names belongs."""
        if options.feature_names is not None:
            encoding = options.feature_names_encoding or options.encoding
            with opened(options.feature_names, encoding, "feature_names_encoding") as file:
                namings, stated_first_id = read_feature_names(file)
                names = choose_naming(namings, job)
                self._listed_names = as_names(names, len(names))
            if self._first_id is None:
                self._first_id = stated_first_id
        self._is_first_batch = True
        self._absent: Absent | None = None

    @property
    def needs_first_id(self) -> bool:
        """Whether it is still open which id the first name belongs to."""
        if self._listed_names is None or self._first_id is not None:
            return False
        return not self._has_training_names

    def settle_first_id(self, ids: FeatureIds, width: int, *, assume: bool) -> None:
        """Decide the first name's id from those in use. If they do not tell, `assume` 1 or fail."""
        assert self._listed_names is not None
        self._first_id = ids.first
        if ids.first == 0 or width > len(self._listed_names):
            return
        doubt = f"uses neither id 0 nor id {len(self._listed_names)}"
        if not assume:
            raise FileError(
                f"{self._source_name}: the data {doubt}, so the first feature name could belong "
                f"to id 0 or to id 1; say which with {option('first_id')}"
            )
        note(
            f"The file {doubt}, so the first feature name was given to id 1. "
            f"If it belongs to id 0, set {option('first_id')} to 0."
        )

    def settle_first_id_by(self, batches: list[Batch]) -> None:
        """As `settle_first_id`, where that is needed. Only training data assumes an id."""
        ids = None
        for batch in batches:
            if isinstance(batch.feature_names, FeatureIds):
                ids = batch.feature_names.joined(ids)
        if ids is not None and self.needs_first_id:
            width = max(batch.X.shape[1] for batch in batches)
            self.settle_first_id(ids, width, assume=self._job.sets_features)

    def numbered_vocabulary(self, ids: FeatureIds, width: int) -> Vocabulary:
        """The features of numbered data of this width. Their ids are consecutive."""
        stated_width = width if ids.is_complete else None
        if self._listed_names is None:
            numbers = range(ids.first, width)
            return Vocabulary(len(numbers), numbers, width=stated_width)
        n_names = len(self._listed_names)
        if ids.is_complete:
            first_id = 0
            if width != n_names:
                raise self._misfit(f"{width:,} features", f"{n_names:,} names")
        else:
            first_id = int(self._first_id or 0)
            if ids.first < first_id or width > first_id + n_names:
                names = f"{n_names:,} names, from id {first_id}"
                raise self._misfit(f"ids {ids.first} to {width - 1}", names)
        named_ids = np.arange(first_id, first_id + n_names)
        return Vocabulary(n_names, self._listed_names, ids=named_ids, width=stated_width)

    def _misfit(self, features: str, names: str) -> FileError:
        path = self._job.options.feature_names
        return FileError(f"{self._source_name}: the data has {features}, but {path} has {names}")

    def dataset(self, batch: Batch) -> Dataset:
        """The batch, which is tokenised and is used up, as a Dataset."""
        job = self._job
        X, vocabulary, by_id = self._file_features(batch)
        absent = None
        if job.has_open_terms and not job.sets_features:
            raise ValueError("this holds counts, but the training data is text")
        if not job.sets_features:
            X = job.trained.align(X, vocabulary, by_id=by_id)
            # Only a file that names all its features can be said to lack one.
            if not (by_id or batch.terms or batch.has_sparse_names):
                self._absent = self._absent or Absent.of(job.trained, vocabulary)
                absent = self._absent
            self._note_missing_features(X, absent)
            vocabulary = job.trained
            if batch.terms and not vocabulary.terms:
                vocabulary = replace(vocabulary, terms=batch.terms)
        return Dataset(
            X=X,
            y=dataset_labels(batch.y),
            sample_weight=batch.weights,
            notes=(),
            vocabulary=vocabulary,
            groups=batch.groups,
            row_names=batch.row_names,
            absent=None if job.allows_missing else absent,
        )

    def _file_features(self, batch: Batch) -> tuple[Sparse, Vocabulary, bool]:
        """The batch's counts, their features, and whether these match training features by id."""
        X = batch.X
        ids = batch.feature_names
        if not isinstance(ids, FeatureIds):
            return X, vocabulary_of(batch), False
        width = X.shape[1]
        if self._matches_by_id(ids):
            was_trained_on_matrix = self._job.trained.width is not None
            if ids.is_complete != was_trained_on_matrix:
                note("Ids are matched to the columns of a matrix, which count from 0.")
            stated_width = width if ids.is_complete else None
            return X, Vocabulary(width, range(width), width=stated_width), True
        layout = batch.layout.kept()._replace(label=None)
        vocabulary = replace(self.numbered_vocabulary(ids, width), layout=layout)
        X.indices -= first_id_of(vocabulary)
        return csr(X.data, X.indices, X.indptr, vocabulary.size), vocabulary, False

    def _note_missing_features(self, X: Sparse, absent: Absent | None) -> None:
        if not self._is_first_batch:
            return
        self._is_first_batch = False
        if absent:
            note(absent.described())
        if not X.nnz and not self._job.keeps_every_row:
            note("The first rows hold none of the training features.")

    def _matches_by_id(self, ids: FeatureIds) -> bool:
        if self._listed_names is None:
            return not self._job.sets_features
        return self._has_training_names and not ids.is_complete

    @cached_property
    def _has_training_names(self) -> bool:
        """Whether the training file was svmlight, and had the listed names for its ids."""
        trained = self._job.trained
        if self._listed_names is None or trained.ids is None or trained.width is not None:
            return False
        assert trained.keys is not None
        lines = positions(as_array(trained.keys), self._listed_names)
        if lines.min() < 0:
            return False
        first_ids = [0, 1] if self._first_id is None else [self._first_id]
        return any(np.array_equal(lines + first_id, trained.ids) for first_id in first_ids)


def named_by_file(
    numbered: Vocabulary, source_name: object, options: ReadOptions, *, assume_first_id: bool
) -> Vocabulary:
    """Numbered features with the names in the option `feature_names`, once all ids are known."""
    end_features = [0, numbered.size - 1] if numbered.size else []
    end_ids = numbered.numbers(np.array(end_features, np.int64))
    is_matrix = numbered.keys is None or numbered.width is not None
    ids = FeatureIds(first=int(end_ids.min(initial=1)), is_complete=is_matrix)
    width = int(end_ids.max(initial=0)) + 1

    namer = FeatureNamer(source_name, Job(options))
    if namer.needs_first_id:
        namer.settle_first_id(ids, width, assume=assume_first_id)
    return namer.numbered_vocabulary(ids, width)


def without_names(job: Job) -> Job:
    """For parts of a whole. Which id has the first name shows only in all of them together."""
    options = replace(job.options, feature_names=None, first_id=None, feature_names_encoding=None)
    return replace(job, options=options)


def first_id_of(vocabulary: Vocabulary) -> int:
    """The id of the first of some numbered features, or 0 if there are none."""
    return int(vocabulary.numbers(np.array([0]))[0]) if vocabulary.size else 0


def vocabulary_of(batch: Batch) -> Vocabulary:
    """The vocabulary of a batch whose features have names."""
    names = batch.feature_names
    assert not isinstance(names, FeatureIds)
    return Vocabulary(len(names), names, batch.terms, layout=batch.layout.kept())
