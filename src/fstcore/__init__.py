"""Compiled kernels of fst: arrays in, arrays out, no GIL, no policy.

The vector kernels exist in two builds that give the same bits. ``BUILD`` names the one in use:
``"avx2"`` where the processor has it, else ``"baseline"``. The variable ``FST_CPU`` forces one.
"""

import os
import sys
from importlib import import_module
from importlib.util import find_spec

from fstcore.cpu import has_avx2

__all__ = ["BUILD", "BUILDS"]

BUILDS: tuple[str, ...] = (
    ("baseline", "avx2") if has_avx2() and find_spec("fstcore.avx2") else ("baseline",)
)
BUILD: str = os.environ.get("FST_CPU") or BUILDS[-1]

if BUILD not in BUILDS:
    raise ImportError(f"FST_CPU is {BUILD!r}, but this machine runs only: {', '.join(BUILDS)}")
if BUILD == "avx2":
    for _name in (  # each after those that it imports
        *("bhattacharyya", "pruning", "likelihood", "estimates", "runs", "valuation"),
        *("linear", "minhash", "refinement", "screening", "tuning"),
    ):
        globals()[_name] = sys.modules[f"fstcore.{_name}"] = import_module(f"fstcore.avx2.{_name}")
