"""Runs the parts that are named on the command line, or all but the evidence for the defaults."""

import argparse
import os
import platform
import sys
from importlib.metadata import version

import fstcore
from bench import (
    accuracy,
    answering,
    cells,
    decisions,
    defaults,
    fields,
    filtering,
    growth,
    large,
    memory,
    models,
    results,
    rules,
    scale,
    small,
    speed,
    substrings,
    suite,
    tokenising,
    trials,
)
from bench.report import MISSED
from fst._util.threads import thread_count

PARTS = {
    "models": models.main,
    "suite": suite.main,
    "large": large.main,
    "filtering": filtering.main,
    "fields": fields.main,
    "decisions": decisions.main,
    "small": small.main,
    "speed": speed.main,
    "answering": answering.main,
    "tokenising": tokenising.main,
    "scale": scale.main,
    "accuracy": accuracy.main,
    "substrings": substrings.main,
    "results": results.main,
    "cells": cells.main,
    "memory": memory.main,
    "growth": growth.main,
    "defaults": defaults.main,
    "trials": trials.main,
    "rules": rules.main,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--plot", metavar="FILE", help="draw the accuracy table")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    if not os.environ.get("FST_DATA"):
        parser.error("set FST_DATA to the folder of corpora that docs/benchmarks.md describes")

    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "scikit-learn"))
    print(f"{platform.machine()}, {thread_count(None)} threads, {fstcore.BUILD} build; ", end="")
    print(f"Python {platform.python_version()}, {libraries}")
    for part in arguments.parts or list(PARTS)[:-3]:
        PARTS[part]()
    if arguments.plot:
        accuracy.plot(arguments.plot)
    sys.exit(f"\nMissed: {'; '.join(MISSED)}" if MISSED else 0)


if __name__ == "__main__":  # The workers of a Dask cluster import this file too.
    main()
