"""`Form`: how predictions are to be written, and the writer that does it."""

from collections.abc import Iterable
from typing import IO, NamedTuple

from fst._read.records import ArrowRecords, CellRecords, JsonRecords, Records
from fst._results.predictions import AnsweredRows, Predictions
from fst._write.taxonomy import TaxonomyWriter
from fst._write.writers import JsonLinesWriter, TableWriter, Write, Writer


class Form(NamedTuple):
    style: str
    """One of "text", "csv", "jsonl", "array" (of JSON) and "parquet"."""
    separator: str = ","
    copy: tuple[str, ...] = ()
    layout: str | None = None
    reserved: tuple[str, ...] = ()
    """Names that no new field may have, as the folders of the output have them."""

    def like(self, records: Records) -> "Form":
        """The same, in the format that these records are from."""
        if isinstance(records, JsonRecords):
            return self._replace(style="array" if records.is_array else "jsonl")
        if isinstance(records, ArrowRecords):
            return self._replace(style="parquet")
        assert isinstance(records, CellRecords)
        return self._replace(style="csv", separator=records.separator)

    def text_writer(self, predictions: Predictions, write: Write) -> Writer:
        if self.layout:
            return TaxonomyWriter(predictions, self.layout, write, self.separator)
        if self.style in ("jsonl", "array"):
            return JsonLinesWriter(predictions, self.copy, write, is_array=self.style == "array")
        is_plain = self.style == "text"
        return TableWriter(predictions, self.copy, write, self.separator, is_plain=is_plain)

    def writer(self, predictions: Predictions, stream: IO[bytes]) -> Writer:
        writer: Writer
        if self.style == "parquet":
            from fst._write.parquet import ParquetWriter  # This imports pyarrow.

            writer = ParquetWriter(predictions, self.copy, stream)
        else:
            writer = self.text_writer(predictions, in_utf8(stream))
        writer.reserved = self.reserved
        return writer


def in_utf8(stream: IO[bytes]) -> Write:
    """Half of a surrogate pair, which JSON may hold, is written as its escape."""
    return lambda text: stream.write(text.encode("utf-8", "backslashreplace"))


def write_all(writer: Writer, blocks: Iterable[AnsweredRows], no_records: Records | None) -> None:
    """Without any block, `no_records` gives the output its columns."""
    has_blocks = False
    for block in blocks:
        writer.write(block)
        has_blocks = True
    if not has_blocks:
        writer.write(AnsweredRows([], no_records))
    writer.finish()
