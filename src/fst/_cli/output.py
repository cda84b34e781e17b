"""Results, as text, CSV or JSON, on standard output or in a file."""

import json
import math
import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import click

import fst
from fst._cli.flags import OUTPUT, Decorator, Section, bundle, flag
from fst._util.files import OF_DATA, atomic_write
from fst._util.messages import printable
from fst._write.writers import as_csv, guarded

STYLES = ("json", "csv", "tsv")
_DATA_SUFFIXES = {name.removeprefix(".") for name in OF_DATA}
FOREIGN_SUFFIXES = (_DATA_SUFFIXES | {"pkl", "joblib", "png", "svg", "pdf"}) - set(STYLES)
"""Those that promise a format which no result has."""
_WIDEST_COLUMN = 48
"""One long name should not widen every line of a table."""


@dataclass
class Result:
    """One result in each style: lines of text, the fields of JSON, and the columns of CSV."""

    lines: list[str]
    fields: dict[str, Any]
    columns: Mapping[str, Sequence[Any]] | None = None


@dataclass(frozen=True)
class Output:
    """Where a result goes, and in which style."""

    json: bool = False
    csv: bool = False
    path: str | None = None

    def __post_init__(self) -> None:
        if self.json and self.csv:
            raise click.UsageError("give --json or --csv, not both")
        named = suffix(self.path or "")
        if named in STYLES and named != self.style:
            raise click.UsageError(f"--{self.style} would not give a .{named} file")

    @property
    def style(self) -> str:
        """One of `STYLES`, or "text": as asked, or else as the file's suffix says."""
        named = suffix(self.path or "")
        if self.json:
            return "json"
        if self.csv and named != "tsv":
            return "csv"
        return named if named in STYLES else "text"

    def write(self, result: Result) -> None:
        with self.opened() as file:
            if self.style == "json":
                print(as_json(result.fields), file=file)
            elif self.style != "text" and result.columns:
                rows = zip(*result.columns.values(), strict=True)
                write_csv(file, [list(result.columns), *rows], self.style)
            else:
                file.writelines(printable(line) + "\n" for line in result.lines)

    @contextmanager
    def opened(self) -> Iterator[IO[str]]:
        """Standard output, or a file that appears only once it is whole."""
        if self.path is not None:
            with naming_in_errors(self.path), atomic_write(self.path, "w") as file:
                yield file
            return
        with standard_output() as file:
            yield file


@contextmanager
def standard_output() -> Iterator[IO[str]]:
    try:
        with naming_in_errors("standard output"):
            yield sys.stdout
            sys.stdout.flush()
    except OSError:
        # Python would try to flush the broken stream again at exit.
        sys.stdout = open(os.devnull, "w")  # noqa: SIM115
        raise


def _refusing(suffixes: Collection[str]) -> Callable[[Any, Any, str | None], str | None]:
    """A check that a file's name does not promise a format that it would not have."""

    def check(_context: Any, _flag: Any, path: str | None) -> str | None:
        if path is not None and suffix(path) in suffixes:
            raise click.BadParameter(f"this command does not write .{suffix(path)} files")
        return path

    return check


_JSON = flag(Section.OUTPUT, "--json", is_flag=True, help="Give the result as one JSON object.")
_CSV = flag(Section.OUTPUT, "--csv", is_flag=True, help="Give the result as a CSV table.")
_PATH = flag(
    Section.EVERYDAY,
    "-o",
    "--output",
    "path",
    type=OUTPUT,
    metavar="FILE",
    callback=_refusing(FOREIGN_SUFFIXES | {"fst"}),
    help="Write to this file, not to standard output. A .csv, .tsv or .json suffix sets the style.",
)
save_words_flag = flag(
    Section.OUTPUT,
    "--save-words",
    is_flag=True,
    help="Also save the words of the training texts that hold each chosen substring.",
)

# Each of these gives a command an `Output`.
as_summary = bundle("output", Output, _JSON)
as_table = bundle("output", Output, _JSON, _CSV)
as_table_or_file = bundle("output", Output, _JSON, _CSV, _PATH)


def saved_to(metavar: str, help: str, *, or_text: bool = False, required: bool = True) -> Decorator:
    """-o, for a command that saves something. With `or_text`, that may be text."""
    refused = FOREIGN_SUFFIXES if or_text else FOREIGN_SUFFIXES | {*STYLES, "txt"}
    return flag(
        Section.EVERYDAY,
        "-o",
        "--output",
        "target",
        type=OUTPUT,
        metavar=metavar,
        required=required,
        callback=_refusing(refused),
        help=help,
    )


def save(thing: Any, path: str, *, words: bool = False) -> None:
    with naming_in_errors(path):
        fst.save(thing, path, words=words)


@contextmanager
def naming_in_errors(name: str) -> Iterator[None]:
    """Name the output in an error that names no file, such as that of a full disk."""
    try:
        yield
    except OSError as error:
        if error.filename is not None:
            raise
        # The error loses its number, as click would end on a closed pipe and say nothing.
        raise OSError(f"cannot write to {name}: {error.strerror or error}") from None


def suffix(path: str) -> str:
    return Path(path).suffix.lower().removeprefix(".")


def as_json(value: Any) -> str:
    """Strict JSON in ASCII. A number that is not finite becomes null."""
    return json.dumps(_finite(value), allow_nan=False)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def records(columns: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """The rows of some columns, as JSON lists them."""
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def write_csv(file: IO[str], rows: Iterable[Iterable[Any]], style: str) -> None:
    file.write(as_csv(map(guarded, rows), "\t" if style == "tsv" else ","))


def table(columns: Mapping[str, Sequence[str]], left: Sequence[str] = ()) -> list[str]:
    """Aligned lines under a heading. Columns are flush right, but for those named in `left`."""
    padded = [
        _padded([heading, *map(printable, column)], is_flush_left=heading in left)
        for heading, column in columns.items()
    ]
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]


def _padded(texts: list[str], *, is_flush_left: bool) -> list[str]:
    from rich.cells import cell_len

    widths = list(map(cell_len, texts))
    column_width = min(max(widths), _WIDEST_COLUMN)
    padded = []
    for text, width in zip(texts, widths, strict=True):
        spaces = " " * (column_width - width)
        padded.append(text + spaces if is_flush_left else spaces + text)
    return padded
