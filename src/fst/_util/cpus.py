"""How many CPUs this process may use.

No library follows a quota on a nested control group: joblib and Python look at the root alone.
"""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

_QUOTA_FILES = {"": ["cpu.max"], "cpu": ["cpu.cfs_quota_us", "cpu.cfs_period_us"]}
"""By controller, for control groups of version 2 and version 1."""


def available_cpus() -> int:
    """The least that the affinity, a quota, SLURM and OMP_NUM_THREADS allow."""
    affinity = getattr(os, "sched_getaffinity", None)
    limits = [len(affinity(0)) if affinity else os.cpu_count() or 1, *quotas(Path("/"))]
    for name in ("OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK"):
        asked = os.environ.get(name, "").partition(",")[0].strip()
        if asked.isdecimal() and int(asked) > 0:
            limits.append(int(asked))
    return min(limits)


@cache
def quotas(root: Path) -> list[int]:
    """The CPUs allowed by our control group, and by each group above it."""
    found = []
    for controller, group in _groups(root):
        for folder in (group, *group.parents):
            files = [
                root / "sys/fs/cgroup" / controller / folder / f for f in _QUOTA_FILES[controller]
            ]
            with suppress(OSError, ValueError):
                quota, period = (int(n) for file in files for n in file.read_text().split())
                if quota > 0:
                    found.append(math.ceil(quota / period))
    return found


def _groups(root: Path) -> Iterator[tuple[str, Path]]:
    with suppress(OSError, ValueError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            for controller in _QUOTA_FILES.keys() & controllers.split(","):
                yield controller, Path(group.lstrip("/"))
