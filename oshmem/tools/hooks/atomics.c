/* The compiler leaves the program's atomics to these. All are sequentially consistent, which is
 * within whatever order was asked for. */
#include "oshmem/tools/hooks/hooks.h"

static inline void before(const void *address, size_t bytes, void *site)
{
    if (tsr_hook_view.filter)
        tsr_hook_view.before_atomic(address, bytes, site);
}

static inline void after(const void *address, size_t bytes)
{
    if (tsr_hook_view.filter)
        tsr_hook_view.after_atomic(address, bytes);
}

#define ORDER __attribute__((unused)) int
#define UPDATE(bits, name, builtin)                                                                \
    TSR_HOOK(uint##bits##_t, atomic##bits##_##name, uint##bits##_t *word, uint##bits##_t value,    \
             ORDER order)                                                                          \
    {                                                                                              \
        before(word, sizeof *word, __builtin_return_address(0));                                   \
        const uint##bits##_t old = builtin(word, value, __ATOMIC_SEQ_CST);                         \
        after(word, sizeof *word);                                                                 \
        return old;                                                                                \
    }
#define COMPARE(bits, name, result, parameter, expected, answer)                                   \
    TSR_HOOK(result, atomic##bits##_compare_exchange_##name, uint##bits##_t *word, parameter,      \
             uint##bits##_t value, ORDER order, ORDER otherwise)                                   \
    {                                                                                              \
        before(word, sizeof *word, __builtin_return_address(0));                                   \
        __attribute__((unused)) const bool swapped = __atomic_compare_exchange_n(                  \
            word, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);                     \
        after(word, sizeof *word);                                                                 \
        return answer;                                                                             \
    }
#define ATOMICS(bits)                                                                              \
    TSR_HOOK(uint##bits##_t, atomic##bits##_load, const uint##bits##_t *word, ORDER order)         \
    {                                                                                              \
        const uint##bits##_t value = __atomic_load_n(word, __ATOMIC_SEQ_CST);                      \
        after(word, sizeof *word);                                                                 \
        return value;                                                                              \
    }                                                                                              \
    TSR_HOOK(void, atomic##bits##_store, uint##bits##_t *word, uint##bits##_t value, ORDER order)  \
    {                                                                                              \
        before(word, sizeof *word, __builtin_return_address(0));                                   \
        __atomic_store_n(word, value, __ATOMIC_SEQ_CST);                                           \
    }                                                                                              \
    UPDATE(bits, exchange, __atomic_exchange_n)                                                    \
    UPDATE(bits, fetch_add, __atomic_fetch_add)                                                    \
    UPDATE(bits, fetch_sub, __atomic_fetch_sub)                                                    \
    UPDATE(bits, fetch_and, __atomic_fetch_and)                                                    \
    UPDATE(bits, fetch_or, __atomic_fetch_or)                                                      \
    UPDATE(bits, fetch_xor, __atomic_fetch_xor)                                                    \
    UPDATE(bits, fetch_nand, __atomic_fetch_nand)                                                  \
    COMPARE(bits, strong, int, uint##bits##_t *old, old, swapped)                                  \
    COMPARE(bits, weak, int, uint##bits##_t *old, old, swapped)                                    \
    COMPARE(bits, val, uint##bits##_t, uint##bits##_t old, &old, old)

ATOMICS(8)
ATOMICS(16)
ATOMICS(32)
ATOMICS(64)

/* Code may call these when it sees that it is built for the sanitizer. */
TSR_HOOK(void, release, const void *key)
{
    tsr_hook_release(key);
}

TSR_HOOK(void, acquire, const void *key)
{
    tsr_hook_acquire(key);
}

/* A fence may order a plain or volatile flag, which is not followed. */
TSR_HOOK(void, atomic_thread_fence, ORDER order)
{
    atomic_thread_fence(memory_order_seq_cst);
    if (tsr_hook_view.filter)
        tsr_hook_view.merge_threads();
}

TSR_HOOK(void, atomic_signal_fence, ORDER order)
{
    atomic_signal_fence(memory_order_seq_cst);
}
