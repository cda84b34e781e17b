"""Predictions as Parquet."""

from collections.abc import Sequence
from typing import IO, Any

import numpy as np
import pyarrow
from pyarrow import parquet

from fst._read.records import ArrowRecords, CellRecords, Records
from fst._results.columns import Columns, with_free_names
from fst._results.predictions import AnsweredRows, Predictions
from fst._util.spool import Spool
from fst._write.writers import ALL, Writer

_ROW_GROUP_BYTES = 2**25
_NO_TYPE = (pyarrow.ArrowException, OverflowError, UnicodeError)


class ParquetWriter(Writer):
    """Columns that are copied from Parquet keep their types.

    The type of any other is known only after its last row, so such rows wait in a temporary file.
    A field of JSON for which Arrow has no type, such as numbers among strings, becomes text.
    """

    def __init__(self, predictions: Predictions, copy: Sequence[str], stream: IO[bytes]) -> None:
        super().__init__(predictions, copy)
        self._stream = stream
        self._file: Any = None
        self._row_group: list[Any] = []
        self._waiting: Spool[tuple[Records, Any]] | None = None
        self._types: dict[str, Any] = {}
        """Of each waiting field, its type so far, or None if it has none."""

    def write(self, block: AnsweredRows) -> None:
        records = block.records
        names = self._copied_names(records)
        answers = self._answers(self.predictions.columns(block.rows))
        if not names:
            self._append({}, answers)
        elif isinstance(records, ArrowRecords):
            self._refuse_further_fields(records)
            columns = {name: records.column(name) for name in names}
            nulls = pyarrow.nulls(len(block.rows))
            present = {name: nulls if cells is None else cells for name, cells in columns.items()}
            self._append(present, answers, records.batch.schema if ALL in self._copy else None)
        else:
            for name in [*names, *records.present()] if ALL in self._copy else names:
                self._types[name] = _wider(self._types.get(name, pyarrow.null()), records, name)
            self._waiting = self._waiting or Spool()
            self._waiting.append((records, answers))

    def finish(self) -> None:
        for records, _ in self._waiting or ():  # A type that has widened may not fit earlier rows.
            self._types = {
                name: _checked(records, name, kind) for name, kind in self._types.items()
            }
        for records, answers in self._waiting or ():
            columns = {name: _array(records, name, kind) for name, kind in self._types.items()}
            self._append(columns, answers)
        self._flush()
        self._file.close()

    def _answers(self, columns: Columns) -> Columns:
        """Arrow's arrays. Their types follow from the model, as a block may have no rows."""
        model = self.predictions.model
        label = pyarrow.array(np.array(model.classes.tolist())).type
        types = {"prediction": pyarrow.list_(label) if model.is_multilabel else label}
        types |= dict.fromkeys(["id", "ranks", "words", "terms", "reasons"], pyarrow.string())
        types |= {f"class_{i + 1}": label for i in range(self.predictions.wanted.top or 0)}
        types["runner_up"] = label
        arrays = []
        for name, cells in columns:
            kind = types.pop(name, pyarrow.float64())
            if cells and isinstance(cells[0], float) and kind != label:  # A class has that name.
                kind = pyarrow.float64()
            elif name == "id":
                cells = list(map(str, cells))
            arrays.append((name, pyarrow.array(cells, kind)))
        return arrays

    def _append(self, copied: dict[str, Any], answers: Columns, original: Any = None) -> None:
        table = pyarrow.table(copied | dict(with_free_names(answers, [*copied, *self.reserved])))
        if self._file is None:
            fields = [
                original.field(field.name) if original and field.name in original.names else field
                for field in table.schema
            ]
            schema = pyarrow.schema(fields, original and original.metadata)
            self._file = parquet.ParquetWriter(self._stream, schema, compression="zstd")
        try:
            self._row_group.append(table.cast(self._file.schema))
        except (*_NO_TYPE, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise ValueError(f"the parts' columns differ in their types ({cause})") from None
        if sum(part.nbytes for part in self._row_group) >= _ROW_GROUP_BYTES:
            self._flush()

    def _flush(self) -> None:
        if self._row_group:
            self._file.write_table(pyarrow.concat_tables(self._row_group))
        self._row_group = []


def _wider(kind: Any, records: Records, name: str) -> Any:
    """The type that holds both the values so far, and these records'. None if there is none."""
    if kind is None:
        return None
    values = records.values(name)
    try:
        found = pyarrow.array(values).type
    except OverflowError:  # `_checked` will tell whether this holds them.
        return pyarrow.uint64() if str(kind) in ("null", "int64", "uint64") else None
    except _NO_TYPE:
        return None
    if (str(kind), str(found)) == ("uint64", "int64"):
        return kind
    if "struct<>" in str(found):  # Parquet has no struct without fields.
        return None
    if isinstance(records, CellRecords) and found == kind == pyarrow.null():
        return pyarrow.string()
    try:
        schemas = [pyarrow.schema({name: each}) for each in (kind, found)]
        return pyarrow.unify_schemas(schemas, promote_options="permissive").field(name).type
    except _NO_TYPE:
        return None


def _checked(records: Records, name: str, kind: Any) -> Any:
    """The type, or None if it cannot hold these values, as a float cannot a large integer."""
    if kind is None or not any(word in str(kind) for word in ("double", "uint")):
        return kind
    try:
        _array(records, name, kind)
    except _NO_TYPE:
        return None
    return kind


def _text_of(cell: Any) -> str:
    """Half of a surrogate pair, which JSON may hold, becomes its escape."""
    return str(cell).encode("utf-8", "backslashreplace").decode()


def _array(records: Records, name: str, kind: Any) -> Any:
    if kind is None:
        cells = records.cells(name)
        return pyarrow.array([cell if cell is None else _text_of(cell) for cell in cells], "string")
    return pyarrow.array(records.values(name), kind)
