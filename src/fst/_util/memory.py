"""Giving freed memory back to the system."""

import ctypes
import sys


def release_free_memory() -> None:
    """glibc keeps what each thread has freed for that thread, where it counts against a job."""
    trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
    if trim:
        trim(0)
