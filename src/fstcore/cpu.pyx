"""What the processor can run."""

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GNUC__) && !defined(_MSC_VER)
    #define FST_HAS_AVX2() __builtin_cpu_supports("avx2")
    #else
    #define FST_HAS_AVX2() 0
    #endif
    """
    bint FST_HAS_AVX2()


def has_avx2():
    """Whether both the processor and the operating system support AVX2."""
    return FST_HAS_AVX2()
