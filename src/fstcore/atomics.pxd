# Counters that threads share. Every operation is ordered with all others.

from libc.stdint cimport int64_t

cdef extern from * nogil:
    """
    #ifdef _MSC_VER
    #include <intrin.h>
    #define fst_add(at, n) _InterlockedExchangeAdd64((volatile __int64*)(at), n)
    #define fst_load(at) fst_add(at, 0)
    #define fst_store(at, n) ((void)_InterlockedExchange64((volatile __int64*)(at), n))
    #else
    #define fst_add(at, n) __atomic_fetch_add(at, n, __ATOMIC_SEQ_CST)
    #define fst_load(at) __atomic_load_n(at, __ATOMIC_SEQ_CST)
    #define fst_store(at, n) __atomic_store_n(at, n, __ATOMIC_SEQ_CST)
    #endif
    #ifdef _WIN32
    __declspec(dllimport) int __stdcall SwitchToThread(void);
    #define fst_give_way() ((void)SwitchToThread())
    #else
    #include <sched.h>
    #define fst_give_way() ((void)sched_yield())
    #endif
    """
    int64_t add "fst_add"(int64_t* at, int64_t n) noexcept  # gives what was there
    int64_t load "fst_load"(int64_t* at) noexcept
    void store "fst_store"(int64_t* at, int64_t n) noexcept
    void give_way "fst_give_way"() noexcept  # to any thread that waits for this core
