"""Results, as text, CSV or JSON, on standard output or in a file."""

import csv
import json
import math
import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

import click

import fst
from fst._cli.options import OUTPUT, Decorator, bundle
from fst._util.files import OF_DATA, atomic_write
from fst._util.messages import cell, printable, spelled

STYLES = ("json", "csv", "tsv")
_FOREIGN = {s[1:] for s in OF_DATA}.union(["pkl", "joblib", "png", "svg", "pdf"]) - set(STYLES)

Columns = Mapping[str, Sequence[Any]]


class Result(NamedTuple):
    """One result in each style."""

    text: Iterable[str]
    json: dict[str, Any]
    csv: Columns | None = None


@dataclass(frozen=True)
class Output:
    """Where a result goes, and in which style."""

    json: bool = False
    csv: bool = False
    path: str | None = None

    def __post_init__(self) -> None:
        if self.json and self.csv:
            raise click.UsageError("give --json or --csv, not both")
        if (named := suffix(self.path or "")) in STYLES and (named == "json") != (
            self.style == "json"
        ):
            raise click.UsageError(f"--{self.style} would not give a .{named} file")

    @property
    def style(self) -> str:
        """One of `STYLES`, or text: as asked, or else as the file's suffix says."""
        named = suffix(self.path or "")
        asked = "json" if self.json else "csv" if self.csv and named != "tsv" else named
        return asked if asked in STYLES else "text"

    def write(self, result: Result) -> None:
        with self.opened() as file:
            if self.style == "json":
                print(as_json(result.json), file=file)
            elif self.style != "text" and result.csv:
                rows = [list(result.csv), *zip(*result.csv.values(), strict=True)]
                write_csv(file, rows, self.style)
            else:
                file.writelines(printable(line) + "\n" for line in result.text)

    @contextmanager
    def opened(self) -> Iterator[IO[str]]:
        """Standard output, or a file that appears only once it is whole."""
        if self.path is not None:
            with blaming(self.path), atomic_write(self.path, "w") as file:
                yield file
            return
        try:
            with blaming("standard output"):
                yield sys.stdout
                sys.stdout.flush()
        except OSError:
            sys.stdout = open(os.devnull, "w")  # noqa: SIM115  or Python would try again at exit
            raise


def _refusing(suffixes: Collection[str]) -> Callable[[Any, Any, str | None], str | None]:
    """A check that a file's name does not promise a format that it would not have."""

    def check(_context: Any, _option: Any, path: str | None) -> str | None:
        if path is not None and suffix(path) in suffixes:
            raise click.BadParameter(f"this command does not write .{suffix(path)} files")
        return path

    return check


_JSON = click.option("--json", is_flag=True, help="Give the result as one JSON object.")
_CSV = click.option("--csv", is_flag=True, help="Give the result as a CSV table.")
_PATH = click.option(
    "-o",
    "--output",
    "path",
    type=OUTPUT,
    metavar="FILE",
    callback=_refusing(_FOREIGN | {"fst"}),
    help="Write to this file, not to standard output. A .csv, .tsv or .json suffix sets the style.",
)
save_words = click.option(
    "--save-words",
    is_flag=True,
    help="Also save the words of the training texts that hold each chosen substring.",
)
as_summary = bundle("output", Output, _JSON)
as_table = bundle("output", Output, _JSON, _CSV)
as_table_or_file = bundle("output", Output, _JSON, _CSV, _PATH)


def saved_to(metavar: str, help: str, *, or_text: bool = False, required: bool = True) -> Decorator:
    """-o, for a command that saves something. With `or_text`, that may be text."""
    return click.option(
        "-o",
        "--output",
        "target",
        type=OUTPUT,
        metavar=metavar,
        required=required,
        callback=_refusing(_FOREIGN if or_text else (*_FOREIGN, *STYLES, "txt")),
        help=help,
    )


def save(thing: Any, path: str, *, words: bool = False) -> None:
    with blaming(path):
        fst.save(thing, path, words=words)


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Name the output in an error that names no file, such as that of a full disk."""
    try:
        yield
    except OSError as error:
        if error.filename is not None:
            raise
        # Without its number, as click would end on a closed pipe and say nothing.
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


def label_cell(label: Any, between: str | None) -> str:
    """One label, several or none, as text."""
    if isinstance(label, list):
        return (between or ";").join(map(spelled, label))
    return "" if label is None else spelled(label)


def write_csv(file: IO[str], rows: Iterable[Iterable[Any]], style: str) -> None:
    cells = ([cell(item) if isinstance(item, str) else item for item in row] for row in rows)
    csv.writer(file, delimiter="\t" if style == "tsv" else ",", lineterminator="\n").writerows(
        cells
    )


def table(columns: Mapping[str, Sequence[str]], left: Sequence[str] = ()) -> Iterator[str]:
    """Aligned lines under a heading. Columns are flush right, but for those named in `left`."""
    from rich.cells import cell_len

    padded = []
    for heading, column in columns.items():
        texts = [heading, *map(printable, column)]
        widths = list(map(cell_len, texts))
        width = min(max(widths), 48)  # one long name does not widen every line
        pairs = ((text, " " * (width - own)) for text, own in zip(texts, widths, strict=True))
        padded.append([text + pad if heading in left else pad + text for text, pad in pairs])
    yield from ("  ".join(row).rstrip() for row in zip(*padded, strict=True))
