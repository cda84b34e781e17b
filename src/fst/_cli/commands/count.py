"""`fst count`."""

from concurrent.futures import CancelledError
from typing import Any

import click

from fst._cli import options
from fst._cli.inputs import Reading, described, input_options, require_rows, sizes
from fst._cli.messages import note, progress
from fst._cli.output import Output, Report, as_summary, save, saved_to
from fst._cli.text import counted
from fst._data.counts import ClassCounts
from fst._io.counting import count_files
from fst._util.extras import require

TARGET = saved_to("COUNTS", "The file to save the counts in.")


@click.command("count", cls=options.Command)
@click.argument("data", type=options.INPUT, nargs=-1, required=True)
@TARGET
@input_options(min_df=False)
@click.option("--scheduler", metavar="ADDRESS", help="Count on this Dask cluster, a task a file.")
@as_summary
@options.threads
def command(
    data: tuple[str, ...],
    target: str,
    reading: Reading,
    scheduler: str | None,
    output: Output,
    threads: int | None,
) -> None:
    """Stream files into class counts, in bounded memory.

    The counts can be merged, and serve as DATA for score, select and train.
    """
    reason = "before the merge; give it to score, select or train"
    options.refuse({"min_df": reading.min_df}, reason)
    options.refuse_repeats(data)
    for path in data:
        require_rows(path)
    if scheduler is not None:
        options.refuse({"threads": threads}, "with --scheduler, where the workers set their own")
        counts = _on_cluster(data, reading.given(), scheduler)
    else:
        with progress("Counting") as update:
            counts = count_files(
                data,
                n_jobs=threads,
                progress=lambda rows: update(counted(rows, "row"), None),
                notify=note,
                **reading.given(),
            )
    finish(counts, target, output)


def finish(counts: ClassCounts, target: str, output: Output) -> None:
    """Save the counts, and say what they hold."""
    save(counts, target)
    output.write(Report([f"Saved counts of {described(counts)} in {target}"], sizes(counts)))


def _on_cluster(paths: tuple[str, ...], reading: dict[str, Any], address: str) -> ClassCounts:
    require("dask", "dask", "distributed")
    from distributed import Client, KilledWorker

    from fst import dask

    try:
        with progress("Counting"), Client(address) as client:
            if not (workers := len(client.nthreads())):
                note("The cluster has no workers yet; waiting for some.")
            else:
                note(f"Counting {counted(len(paths), 'file')} on {counted(workers, 'worker')}.")
            return dask.count_files(paths, notify=note, **reading)
    except KilledWorker:
        raise OSError("workers died again and again on one task; do they lack memory?") from None
    except CancelledError:
        raise OSError(f"the scheduler at {address} went away, or cancelled the work") from None
