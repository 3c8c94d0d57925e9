/* How the core lets an extension that runs the program's handlers take part in collectives and in
 * finalize, without naming it. */
#ifndef OSHMEM_CORE_STATE_HOOKS_H
#define OSHMEM_CORE_STATE_HOOKS_H

#include "oshmem/core/state/state.h"

#include <stdatomic.h>

typedef struct tsr_hooks {
    /* At the start of a blocking collective. */
    void (*before_collective)(const char *routine);

    /* Instead of that, for one that completes the caller's communication. */
    void (*before_barrier)(const char *routine);

    /* In finalize, once every PE is past its last `before_barrier`. It clears tsr_hooks. */
    void (*stop)(void);
} tsr_hooks_t;

/* NULL until the extension has started. */
extern TSR_HIDDEN _Atomic(const tsr_hooks_t *) tsr_hooks;

/* The acquire pairs with the extension's store, which ends its start. */
TSR_INLINE const tsr_hooks_t *tsr_hooks_get(void)
{
    return atomic_load_explicit(&tsr_hooks, memory_order_acquire);
}

TSR_INLINE void tsr_before_collective(const char *routine)
{
    const tsr_hooks_t *const hooks = tsr_hooks_get();
    if (TSR_UNLIKELY(hooks))
        hooks->before_collective(routine);
}

TSR_INLINE void tsr_before_barrier(const char *routine)
{
    const tsr_hooks_t *const hooks = tsr_hooks_get();
    if (TSR_UNLIKELY(hooks))
        hooks->before_barrier(routine);
}

#endif
