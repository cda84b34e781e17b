# Lets Ctrl-C into long loops that run without the GIL.

from cpython.exc cimport PyErr_CheckSignals
from cpython.module cimport PyImport_ImportModule
from libc.stdint cimport int64_t


cdef inline int poll(int64_t* done, int64_t work) except -1 nogil:
    """Add `work` (in array elements) to `done`, and now and then see whether to stop."""
    done[0] += work
    if done[0] > 1 << 23:
        done[0] = 0
        with gil:
            PyErr_CheckSignals()
            PyImport_ImportModule("fstcore.interrupt").check()
    return 0
