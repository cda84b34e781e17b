"""`fst count`."""

from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

import click

import fst
from fst._cli import options
from fst._cli.messages import progress
from fst._cli.output import Output, Result, as_summary, save, saved_to
from fst._cli.reading import Reading, input_options
from fst._read.formats.folder import files_in
from fst._results.overview import described, sizes
from fst._util import require
from fst._util.files import refuse_output
from fst._util.messages import counted, note

TARGET = saved_to("COUNTS", "The file to save the counts in.")


@click.command("count", cls=options.Command)
@click.argument("data", type=options.INPUT, nargs=-1, required=True)
@TARGET
@click.option(
    "--sample",
    type=int,
    metavar="N",
    help="Also keep a sample of N rows, such as 20000, for a more accurate search and for tuning.",
)
@input_options(min_df=False)
@click.option("--scheduler", metavar="ADDRESS", help="Count on this Dask cluster, a task a file.")
@as_summary
@options.threads
def command(
    data: tuple[str, ...],
    target: str,
    sample: int | None,
    reading: Reading,
    scheduler: str | None,
    output: Output,
    n_jobs: int | None,
) -> None:
    """Stream files into class counts, in bounded memory.

    The counts can be merged, and serve as DATA for score, select and train.
    """
    given: dict[str, Any] = reading.given() | {"sample": sample}
    if scheduler is not None:
        options.refuse({"threads": n_jobs}, "with --scheduler, where the workers set their own")
        counts = _on_cluster(data, given, scheduler)
    else:
        with progress("Counting") as update:
            counts = fst.count(
                data, progress=lambda n: update(counted(n, "row"), None), n_jobs=n_jobs, **given
            )
    finish(counts, target, output)


def finish(counts: fst.ClassCounts, target: str, output: Output) -> None:
    """Save the counts, and say what they hold."""
    save(counts, target)
    fields = sizes(counts)
    sample = f", with a sample of {counted(counts.n_sampled, 'row')}," if counts.n_sampled else ""
    text = [f"Saved counts of {described(fields)}{sample} in {target}"]
    output.write(Result(text, fields | ({"n_sampled": counts.n_sampled} if sample else {})))


def _on_cluster(paths: tuple[str, ...], given: dict[str, Any], address: str) -> fst.ClassCounts:
    require("dask", "dask", "distributed")
    from distributed import Client, KilledWorker

    from fst import dask

    for path in paths:  # The workers open these files, and do not know the output.
        for file in files_in(Path(path)):
            if file.is_file():
                refuse_output(file)

    try:
        with progress("Counting"), Client(address) as client:
            if not (workers := len(client.nthreads())):
                note("The cluster has no workers yet; waiting for some.")
            else:
                note(f"Counting {counted(len(paths), 'file')} on {counted(workers, 'worker')}.")
            return dask.count_files(paths, **given)
    except KilledWorker:
        raise OSError("workers died again and again on one task; do they lack memory?") from None
    except CancelledError:
        raise OSError(f"the scheduler at {address} went away, or cancelled the work") from None
