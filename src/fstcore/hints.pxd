# Hints to the compiler and the processor. They never change a result.

cdef extern from * nogil:
    """
    #ifdef __GNUC__
    #define fst_prefetch(address) __builtin_prefetch(address)
    #else
    #define fst_prefetch(address) ((void)(address))
    #endif
    """
    void prefetch "fst_prefetch"(const void* address) noexcept
    bint likely(bint) noexcept  # Cython defines these two
    bint unlikely(bint) noexcept

cdef extern from * nogil:
    """
    #ifdef _MSC_VER
    #include <intrin.h>
    static __inline int fst_lowest_bit(unsigned long long x) {
        unsigned long at;
        _BitScanForward64(&at, x);
        return (int)at;
    }
    #else
    #define fst_lowest_bit(x) __builtin_ctzll(x)
    #endif
    """
    int lowest_bit "fst_lowest_bit"(unsigned long long x) noexcept  # of an x that is not 0
