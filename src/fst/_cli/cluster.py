"""Connecting a command to the user's Dask cluster."""

from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path

from fst._read.formats.folder import files_in
from fst._util import require
from fst._util.files import refuse_output
from fst._util.messages import counted, note


@contextmanager
def connected(address: str, paths: Iterable[str], job: str) -> Iterator[None]:
    """Send the Dask work of the block to a scheduler. Its workers will do a `job` on the paths."""
    require("dask", "dask", "distributed")
    from distributed import Client, KilledWorker

    for path in paths:  # The workers open these files, and do not know the output.
        for file in files_in(Path(path)):
            if file.is_file():
                refuse_output(file)

    try:
        with Client(address) as client:
            n_workers = len(client.nthreads())
            if n_workers:
                note(f"{job} on {counted(n_workers, 'worker')}.")
            else:
                note("The cluster has no workers yet; waiting for some.")
            yield
    except KilledWorker:
        raise OSError("workers died again and again on one task; do they lack memory?") from None
    except CancelledError:
        raise OSError(f"the scheduler at {address} went away, or cancelled the work") from None
