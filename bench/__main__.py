"""Runs the parts that are named on the command line, or all but ``defaults``."""

import argparse
import os
import platform
import sys
from importlib.metadata import version

import fstcore
from bench import accuracy, defaults, growth, memory, speed
from bench.report import MISSED
from fst._util.threads import thread_count

PARTS = {
    "speed": speed.main,
    "accuracy": accuracy.main,
    "memory": memory.main,
    "growth": growth.main,
    "defaults": defaults.main,
}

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
for part in arguments.parts or list(PARTS)[:-1]:
    PARTS[part]()
if arguments.plot:
    accuracy.plot(arguments.plot)
sys.exit(f"\nMissed: {'; '.join(MISSED)}" if MISSED else 0)
