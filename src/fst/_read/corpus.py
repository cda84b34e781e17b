"""Reading files of any size to train on, or to test on: a part at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from fst import _defaults
from fst._data.dataset import Dataset
from fst._fitting.blocks import Blocks, LocalBlocks
from fst._fitting.corpus import Census, Corpus, census_of, row_sizes
from fst._read.batch import Batch, stack
from fst._read.feature_names import FeatureNamer, named_by_file, without_names
from fst._read.job import Job
from fst._read.reading import checked_vocabulary, dataset_of, finished
from fst._read.sheet import in_groups
from fst._read.source import NoRows, naming, opened
from fst._read.stages import batches
from fst._util.messages import note, noting
from fst._util.spool import Spool
from fst._util.threads import shared_pool


def read_corpus(paths: Sequence[Any], job: Job, min_df: int = 1) -> Dataset | Corpus:
    """The rows in memory if they are few, and else in a temporary file. Each file is read once."""
    with noting() as notes, shared_pool():
        reader = PartReader(paths, job)
        data = reader.whole(min_df) if reader.is_small else _spooled(reader, job)
    return data if isinstance(data, Corpus) else replace(data, notes=tuple(notes))


def _spooled(reader: "PartReader", job: Job) -> Corpus:
    spool: Spool[Dataset] = Spool()
    for part in reader.parts():
        spool.append(part)
    parts = LocalBlocks(spool.read, len(spool), job.n_jobs)
    with naming(reader.name):
        return corpus_of(parts, census_of(parts), reader.name, job)


def corpus_of(parts: Blocks[Dataset], census: Census, name: object, job: Job) -> Corpus:
    """The corpus of a file's parts, after any notes on its classes."""
    vocabulary = census.vocabulary
    if job.options.feature_names is not None and vocabulary.is_numbered:
        named = named_by_file(vocabulary, name, job.options, assume_first_id=True)
        vocabulary = replace(
            vocabulary, size=named.size, keys=named.keys, ids=named.ids, width=named.width
        )
    vocabulary = checked_vocabulary(vocabulary, census.classes, bool(census.form), job)
    if not (census.are_texts or vocabulary.size):
        raise ValueError("there are no features")
    census = census._replace(vocabulary=vocabulary)
    return Corpus.of_parts(parts, census, has_usual_terms=job.options.terms is None)


class PartReader:
    """Reads the start of some files, to see whether they are small. Then ask for all their rows."""

    def __init__(self, paths: Sequence[Any], job: Job) -> None:
        self.name = "standard input" if paths[0] == "-" else paths[0]
        self._job = job
        self._rest = batches_of_files(paths, job)
        self._start: list[Batch] = []
        self.is_small = True
        size = n_rows = 0
        for batch in self._rest:
            self._start.append(batch)
            size += _size(batch)
            n_rows += batch.n_rows
            if _defaults.is_large(size=size, n_rows=n_rows, are_texts=batch.texts is not None):
                self.is_small = False
                break
        self._namer = FeatureNamer(self.name, job)

    def whole(self, min_df: int = 1) -> Dataset:
        """All the rows as one Dataset, however many they are."""
        with naming(self.name):
            return finished(stack(self._batches()), self._namer, self._job, min_df)

    def parts(self) -> Iterator[Dataset]:
        """Their texts are yet to be tokenised, and numbered training features to be named."""
        namer = self._namer
        if self._job.sets_features:
            namer = FeatureNamer(self.name, without_names(self._job))
        namer.settle_first_id_by(self._start)
        for group in in_groups(self._batches(), _size, _defaults.PART_SIZE):
            with naming(self.name):
                yield part_of(group, namer)

    def _batches(self) -> Iterator[Batch]:
        start = self._start[::-1]
        self._start = []
        return chain((start.pop() for _ in range(len(start))), self._rest)


def part_of(group: Iterable[Batch], namer: FeatureNamer) -> Dataset:
    return replace(dataset_of(stack(group), namer), row_names=None)


def batches_of_files(paths: Sequence[Any], job: Job) -> Iterator[Batch]:
    """The layout of the first file holds for the rest. Only some of them need have rows."""
    no_rows_error = None
    has_rows = False
    for path in paths:
        try:
            with opened(path, job.options.encoding) as file:
                for batch in batches(file, job):
                    has_rows = True
                    layout, terms = batch.layout, batch.terms
                    yield batch
            job = job.following(layout, terms)
        except NoRows as error:
            no_rows_error = error
            note(f"{file.name} has no rows of data.")
    if no_rows_error and not has_rows:
        raise no_rows_error


def _size(batch: Batch) -> int:
    return int(row_sizes(batch.texts, batch.X).sum())
