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
