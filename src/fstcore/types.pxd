# The numeric types that kernels take. Offsets are always computed in 64 bits.

from libc.stdint cimport int32_t, int64_t

ctypedef fused index_t:
    int32_t
    int64_t

ctypedef fused value_t:
    int32_t
    int64_t
    float
    double
