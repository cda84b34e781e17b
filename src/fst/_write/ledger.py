"""`Ledger`: what an output folder knows of the run that fills it, and of the shards that are done.

Its files are in a hidden folder. A shard's mark is written after its output has appeared, so a run
that is killed at any moment leaves nothing that the next could take for finished.
"""

import hashlib
import json
import os
import secrets
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from fst._read.formats.folder import RUN_FOLDER, entries_of, files_in
from fst._util.files import OF_DATA, atomic_write
from fst._util.messages import listed, shown

_RUN = "run.json"
_WAITING = ".tmp"


class RowCounts(NamedTuple):
    read: int = 0
    kept: int = 0
    skipped: int = 0


class Ledger(NamedTuple):
    """Outputs go by their paths within the `folder`. `run` says what decides their content."""

    folder: Path
    run: dict[str, Any]

    def open(self, names: Collection[str]) -> None:
        """Claim the folder for these outputs. Other tasks of the same run may do so meanwhile."""
        self._own.mkdir(parents=True, exist_ok=True)
        # The listing comes first: any output in it was made after its run had been recorded.
        found = [path.relative_to(self.folder).as_posix() for path in self._files()]
        data = [name for name in found if name in names or Path(name).suffix.lower() in OF_DATA]
        earlier = _read(self._own / _RUN)
        if earlier != self.run and data:
            raise ValueError(
                f"{self.folder} already holds {listed(data)}, {self._difference(earlier)}; "
                "write to another folder, or delete this one"
            )
        if strays := [name for name in data if name not in names]:
            raise ValueError(
                f"{self.folder} holds {listed(strays)}, for which the input has no shard; "
                "delete that, or write to another folder"
            )
        if earlier != self.run:
            with suppress(FileNotFoundError):  # Another task has been first, and has tidied up.
                _write(self._own / _RUN, self.run, self.temporary(""))
        self.require_claim()
        self._remove_temporary([""])

    def finished(self, name: str, source: Path) -> RowCounts | None:
        """The counts of a shard, if neither its input nor its output has changed since."""
        mark = _read(self._mark(name))
        with suppress(OSError, LookupError, TypeError):
            is_same = mark["run"] == self.run and mark["input"] == stamp(source)
            if is_same and mark["output"] == stamp(self.folder / name)[:2]:
                return RowCounts(*mark["rows"])
        return None

    def clear(self, names: Collection[str]) -> None:
        """Remove what earlier runs have left of these outputs, whole or not."""
        self._remove_temporary(names)
        for name in names:
            self._mark(name).unlink(missing_ok=True)
            (self.folder / name).unlink(missing_ok=True)

    def temporary(self, name: str) -> Path:
        return self._own / f"{_key(name)}.{secrets.token_hex(6)}{_WAITING}"

    def require_claim(self) -> None:
        if _read(self._own / _RUN) != self.run:
            raise OSError(f"another run has taken over {self.folder}")

    def mark(self, name: str, input_stamp: list[int], rows: RowCounts) -> None:
        output_stamp = stamp(self.folder / name)[:2]
        mark = {"run": self.run, "input": input_stamp, "output": output_stamp, "rows": rows}
        _write(self._mark(name), mark, self.temporary(name))

    @property
    def _own(self) -> Path:
        return self.folder / RUN_FOLDER

    def _mark(self, name: str) -> Path:
        return self._own / f"{_key(name)}.done"

    def _remove_temporary(self, names: Collection[str]) -> None:
        keys = set(map(_key, names))
        for path in self._own.glob(f"*{_WAITING}"):
            if path.stem.rpartition(".")[0] in keys:
                path.unlink(missing_ok=True)

    def _files(self) -> Iterator[Path]:
        for entry in entries_of(self.folder):
            yield from files_in(entry)

    def _difference(self, earlier: Any) -> str:
        if not isinstance(earlier, dict):
            return "which fst predict has not written"
        keys = [key for key in {**self.run, **earlier} if earlier.get(key) != self.run.get(key)]
        return f"from a run that differs in {shown(keys[0])}"


def stamp(path: Path) -> list[int]:
    """What changes with a file's content. The last number does even if its date is set back."""
    status = os.stat(path)
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _key(name: str) -> str:
    """A short file name for a path of any length."""
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:24]


def _read(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def _write(path: Path, content: Any, temporary: Path) -> None:
    with atomic_write(path, "w", temporary) as file:
        json.dump(content, file)
