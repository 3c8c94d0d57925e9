/* How a hook tells the checker of a load or a store. */
#ifndef OSHMEM_TOOLS_HOOKS_ACCESSES_H
#define OSHMEM_TOOLS_HOOKS_ACCESSES_H

#include "oshmem/tools/hooks/hooks.h"

static inline void note(const void *address, size_t bytes, bool stores, void *site)
{
    const _Atomic uint8_t *const filter = tsr_hook_view.filter;
    const size_t index = ((uintptr_t)address >> TSR_FILTER_SHIFT) % TSR_FILTER_BYTES;
    if (TSR_LIKELY(filter) &&
        TSR_UNLIKELY(atomic_load_explicit(&filter[index], memory_order_relaxed)))
        tsr_hook_view.access(address, bytes, stores, site);
}

/* A range may begin outside the filter and end inside. */
static inline void note_range(const void *address, size_t bytes, bool stores, void *site)
{
    if (tsr_hook_view.filter && bytes > 1 << TSR_FILTER_SHIFT)
        tsr_hook_view.access(address, bytes, stores, site);
    else if (bytes > 0)
        note(address, bytes, stores, site);
}

#define SITE __builtin_return_address(0)

#endif
