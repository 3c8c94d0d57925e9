/* The program's atomics of up to 8 bytes, and its fences. */
#include "oshmem/tools/hooks/atomics.h"

#define LOAD(word) __atomic_load_n(word, __ATOMIC_SEQ_CST)
#define APPLY(operation, word, value) __atomic_##operation(word, value, __ATOMIC_SEQ_CST)
#define SWAP_IF(word, expected, value)                                                             \
    __atomic_compare_exchange_n(word, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)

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
    tsr_hook_merge_threads();
}

TSR_HOOK(void, atomic_signal_fence, ORDER order)
{
    atomic_signal_fence(memory_order_seq_cst);
}
