/* The compiler leaves the program's atomics to the hooks that ATOMICS defines, from its user's
 * LOAD, APPLY and SWAP_IF. All are sequentially consistent, which is within whatever order was
 * asked for. */
#ifndef OSHMEM_TOOLS_HOOKS_ATOMICS_H
#define OSHMEM_TOOLS_HOOKS_ATOMICS_H

#include "oshmem/tools/hooks/hooks.h"

static inline void before(const void *address, size_t bytes, bool computes, void *site)
{
    if (tsr_hook_view.filter)
        tsr_hook_view.before_atomic(address, bytes, computes, site);
}

static inline void after(const void *address, size_t bytes)
{
    if (tsr_hook_view.filter)
        tsr_hook_view.after_atomic(address, bytes);
}

#define ORDER __attribute__((unused)) int
#define UPDATE(bits, name, operation, computes)                                                    \
    TSR_HOOK(uint##bits##_t, atomic##bits##_##name, uint##bits##_t *word, uint##bits##_t value,    \
             ORDER order)                                                                          \
    {                                                                                              \
        before(word, sizeof *word, computes, __builtin_return_address(0));                         \
        const uint##bits##_t old = APPLY(operation, word, value);                                  \
        after(word, sizeof *word);                                                                 \
        return old;                                                                                \
    }
#define COMPARE(bits, name, result, parameter, expected, answer)                                   \
    TSR_HOOK(result, atomic##bits##_compare_exchange_##name, uint##bits##_t *word, parameter,      \
             uint##bits##_t value, ORDER order, ORDER otherwise)                                   \
    {                                                                                              \
        before(word, sizeof *word, false, __builtin_return_address(0));                            \
        __attribute__((unused)) const bool swapped = SWAP_IF(word, expected, value);               \
        after(word, sizeof *word);                                                                 \
        return answer;                                                                             \
    }
#define ATOMICS(bits)                                                                              \
    TSR_HOOK(uint##bits##_t, atomic##bits##_load, const uint##bits##_t *word, ORDER order)         \
    {                                                                                              \
        const uint##bits##_t value = LOAD(word);                                                   \
        after(word, sizeof *word);                                                                 \
        return value;                                                                              \
    }                                                                                              \
    TSR_HOOK(void, atomic##bits##_store, uint##bits##_t *word, uint##bits##_t value, ORDER order)  \
    {                                                                                              \
        before(word, sizeof *word, false, __builtin_return_address(0));                            \
        (void)APPLY(exchange_n, word, value);                                                      \
    }                                                                                              \
    UPDATE(bits, exchange, exchange_n, false)                                                      \
    UPDATE(bits, fetch_add, fetch_add, value != 0)                                                 \
    UPDATE(bits, fetch_sub, fetch_sub, value != 0)                                                 \
    UPDATE(bits, fetch_and, fetch_and, value != (uint##bits##_t) - 1)                              \
    UPDATE(bits, fetch_or, fetch_or, value != 0)                                                   \
    UPDATE(bits, fetch_xor, fetch_xor, value != 0)                                                 \
    UPDATE(bits, fetch_nand, fetch_nand, true)                                                     \
    COMPARE(bits, strong, int, uint##bits##_t *old, old, swapped)                                  \
    COMPARE(bits, weak, int, uint##bits##_t *old, old, swapped)                                    \
    COMPARE(bits, val, uint##bits##_t, uint##bits##_t old, &old, old)

#endif
