/* The way of operations on one word to a device, once a context has used that PE: the checks of the
 * fast path, a look-up, and the transport's own entry. */
#ifndef OSHMEM_CORE_RMA_SHORTCUT_H
#define OSHMEM_CORE_RMA_SHORTCUT_H

#include "oshmem/core/rma/context.h"

#include <tessera/atomic.h>

/* Copies of the components' entries, set before any handle is. */
typedef struct tsr_shortcut {
    tsr_spml_t spml;
    tsr_atomic_t atomic;
} tsr_shortcut_t;

extern TSR_HIDDEN tsr_shortcut_t tsr_shortcut;

/* Once the atomic component is open, and after the last context has gone. */
void tsr_shortcuts_start(void);
void tsr_shortcuts_stop(void);

void tsr_shortcuts_init(tsr_context_t *context);
void tsr_shortcuts_free(tsr_context_t *context);

/* For a slow path that has checked a target which is not mapped, if there is a shortcut. */
void tsr_shortcut_open(tsr_context_t *context, int pe);

/* The handle for an extent of the heap or the main static segment, or NULL. The acquires pair with
 * the stores in tsr_shortcut_open. */
TSR_INLINE void *tsr_shortcut_find(shmem_ctx_t ctx, bool atomic, const void *address, size_t bytes,
                                   int pe, tsr_symm_t *place)
{
    const unsigned world_pe = (unsigned)tsr_context_pe(ctx, pe);
    size_t offset;
    if (TSR_UNLIKELY(world_pe >= tsr_state.rma_npes))
        return NULL;
    if (TSR_LIKELY(tsr_reaches(TSR_SEGMENT_HEAP, address, bytes, &offset)))
        *place = tsr_symm_make(TSR_SEGMENT_HEAP, offset);
    else if (tsr_reaches(TSR_SEGMENT_STATIC, address, bytes, &offset))
        *place = tsr_symm_make(TSR_SEGMENT_STATIC, offset);
    else
        return NULL;
    tsr_context_t *const context = tsr_context(ctx);
    _Atomic(void *) *const peers = atomic_load_explicit(
        atomic ? &context->atomic_peers : &context->peers, memory_order_acquire);
    return atomic_load_explicit(&peers[world_pe], memory_order_acquire);
}

#endif
