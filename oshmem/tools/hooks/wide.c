/* The program's atomics of 16 bytes. They are built on the processor's compare-and-swap, so that no
 * program needs libatomic for them, and only a program that has them links this file. */
#include "oshmem/tools/hooks/atomics.h"

__extension__ typedef unsigned __int128 uint128_t;

static bool swap_if(uint128_t *word, uint128_t *expected, uint128_t value)
{
    const uint128_t wanted = *expected;
#ifdef __x86_64__
    /* Compilers use this instruction only with -mcx16. */
    uint64_t low = (uint64_t)wanted;
    uint64_t high = (uint64_t)(wanted >> 64);
    __asm__ volatile("lock cmpxchg16b %0"
                     : "+m"(*word), "+a"(low), "+d"(high)
                     : "b"((uint64_t)value), "c"((uint64_t)(value >> 64))
                     : "memory", "cc");
    *expected = (uint128_t)high << 64 | low;
#else
    *expected = __sync_val_compare_and_swap(word, wanted, value);
#endif
    return *expected == wanted;
}

static uint128_t load(const uint128_t *word)
{
    uint128_t value = 0;
    swap_if((uint128_t *)(uintptr_t)word, &value, 0);
    return value;
}

#define OPERATION(name, result)                                                                    \
    static uint128_t name(uint128_t *word, uint128_t value)                                        \
    {                                                                                              \
        uint128_t old = 0;                                                                         \
        while (!swap_if(word, &old, result))                                                       \
            continue;                                                                              \
        return old;                                                                                \
    }

OPERATION(exchange_n, value)
OPERATION(fetch_add, old + value)
OPERATION(fetch_sub, old - value)
OPERATION(fetch_and, (old & value))
OPERATION(fetch_or, old | value)
OPERATION(fetch_xor, old ^ value)
OPERATION(fetch_nand, ~(old &value))

#define LOAD load
#define APPLY(operation, word, value) operation(word, value)
#define SWAP_IF swap_if

ATOMICS(128)
