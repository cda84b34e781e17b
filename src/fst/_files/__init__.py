"""Reading users' files: whole, in batches, or straight into counts.

A format is one module with a function ``batches(source, options)`` and one row in `formats`.
"""

from fst._files.counting import count_files, drop_rare
from fst._files.dataset import Dataset
from fst._files.formats import FORMATS
from fst._files.reading import read, read_batches, read_with

__all__ = ["FORMATS", "Dataset", "count_files", "drop_rare", "read", "read_batches", "read_with"]
