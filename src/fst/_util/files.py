"""What a file's name promises, whether two paths lead to one file, and atomic writing."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any, TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]

SUFFIXES = {
    "npz": (".npz",),
    "parquet": (".parquet", ".pq"),
    "h5ad": (".h5ad",),
    "mtx": (".mtx", ".mm"),
    "arff": (".arff",),
    "trn": (".trn",),
    "fasta": (".fasta", ".fa", ".fna", ".ffn", ".fas", ".faa"),
    "fastq": (".fastq", ".fq"),
    "svmlight": (".svm", ".svmlight", ".libsvm"),
    "jsonl": (".jsonl", ".ndjson", ".json"),
    "mail": (".eml", ".mbox"),
    "csv": (".csv",),
    "tsv": (".tsv", ".tab", ".shared"),
}
"""The suffixes of each format that we read."""
UNREAD = {
    (".xlsx", ".xls", ".ods"): "this is a spreadsheet; save its sheet as CSV",
    (".zip", ".7z", ".tar", ".tgz"): "unpack it first; only gzip, bzip2, xz and zstd are read",
    (".biom",): "convert it to a table first, with `biom convert --to-tsv`",
    (".rds", ".h5seurat", ".loom"): "save it as .h5ad first",
}
"""The suffixes of formats that we do not read, with advice on each."""
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".zstd")
OF_DATA = frozenset([".h5", ".hdf5", *COMPRESSIONS]).union(*SUFFIXES.values(), *UNREAD)

_outputs: ContextVar[dict[object, PathLike] | None] = ContextVar("outputs", default=None)
"""The existing files that this run will replace, by their `identity`."""


def identity(path: PathLike) -> object:
    """A value that is equal for any two paths to one existing file."""
    if path == "-":
        with suppress(OSError):
            status = os.fstat(0)
            return status.st_ino, status.st_dev
        return path
    status = os.stat(path)
    if not status.st_ino:  # Some file systems have no inode numbers.
        return os.path.realpath(path)
    return status.st_ino, status.st_dev


def refuse_repeats(paths: Iterable[PathLike]) -> None:
    """Refuse a file that is given twice, as its rows would count twice."""
    seen = set()
    for path in paths:
        if not isinstance(path, str | os.PathLike):
            raise ValueError(f"a path must be a string or a Path, not {type(path).__name__}")
        file_id = identity(path)
        if file_id in seen:
            raise ValueError(f"{path} is given twice, so its rows would count twice")
        seen.add(file_id)


@contextmanager
def writing_to(outputs: Iterable[PathLike]) -> Iterator[None]:
    """Declare the files that the block will write, so that `refuse_output` knows them."""
    token = _outputs.set({identity(path): path for path in outputs if os.path.isfile(path)})
    try:
        yield
    finally:
        _outputs.reset(token)


def refuse_output(path: PathLike) -> None:
    """Refuse to read a file that the run would then replace, by whichever path leads to it."""
    outputs = _outputs.get()
    if outputs and identity(path) in outputs:
        output = os.fspath(outputs[identity(path)])
        raise ValueError(f"the output {output} is an input of this run; write to another file")


@contextmanager
def atomic_write(
    path: str | os.PathLike[str], mode: str = "wb", temporary: Path | None = None
) -> Iterator[IO[Any]]:
    """A file that takes the place of `path` once the block ends without an error.

    `mode` is "wb", or "w" for UTF-8 text whose line ends are written as given. A link is followed,
    an earlier file's permissions are kept, and a device or pipe is written to directly.
    The `temporary` file is by default a hidden one beside it.
    """
    text: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "newline": ""}
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, mode, **text) as file:
            yield file
        return
    target = Path(os.path.realpath(path))
    temporary = temporary or target.with_name(f".{target.name[:40]}.{secrets.token_hex(6)}.tmp")
    try:
        with open(temporary, mode.replace("w", "x"), **text) as file:
            # There may be no earlier file, or the file system may have no permissions.
            with suppress(OSError):
                shutil.copymode(target, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except BaseException as error:
        with suppress(OSError):
            temporary.unlink()
        if isinstance(error, OSError) and error.filename == str(temporary):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
