/* Scans of n bytes over P members, always in rank order.
 *
 * staged  One gather, after which each member combines the ranks up to its own.
 * direct  Each member carries one slice through all ranks, straight from their sources to their
 *         dests: two syncs, n bytes read and n written by each, and no chain of waits. */
#include "barrier.h"

bool tsr_sm_scan_staged(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)group;
    tsr_sm_t *sm = state;
    const size_t bytes = call->count * call->width;
    if (!tsr_sm_gather_fits(sm, bytes))
        return false;
    if (bytes == 0) {
        tsr_sm_sync(sm);
        return true;
    }

    const int terms = call->exclusive ? sm->rank : sm->rank + 1;
    tsr_sm_kept_t own;
    tsr_sm_keep(&own, call->source, bytes);
    tsr_sm_gather(sm, call->source, bytes);
    if (terms == 0)
        memset(call->dest, 0, bytes);
    for (int rank = 0; rank < terms; rank++) {
        const void *const term = rank == sm->rank ? own.bytes : tsr_sm_gathered(sm, rank, bytes);
        if (rank == 0)
            tsr_copy(call->dest, term, bytes);
        else
            call->combine(call->dest, call->dest, term, call->count);
    }
    return true;
}

static void scan_block(const tsr_sm_t *sm, const tsr_coll_t *call, tsr_symm_t dest,
                       tsr_symm_t source, size_t bytes)
{
    /* The sums before and after a rank. Its source is read before its dest is written. */
    alignas(TSR_CACHE_LINE) char sums[2][SM_BLOCK_BYTES];
    for (int rank = 0; rank < sm->size; rank++) {
        char *after = sums[rank % 2];
        char *before = sums[1 - rank % 2];
        const char *term = tsr_sm_at(sm, source, rank);
        if (rank == 0) {
            memset(before, 0, bytes);
            memcpy(after, term, bytes);
        } else {
            call->combine(after, before, term, bytes / call->width);
        }
        memcpy(tsr_sm_at(sm, dest, rank), call->exclusive ? before : after, bytes);
    }
}

bool tsr_sm_scan_direct(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)group;
    tsr_sm_t *sm = state;
    tsr_symm_t dest;
    tsr_symm_t source;
    if (!tsr_sm_direct(call, call->dest, &dest) || !tsr_sm_direct(call, call->source, &source))
        return false;

    const tsr_sm_slice_t slice = tsr_sm_slice(sm, call->count * call->width);
    tsr_sm_sync(sm);
    for (size_t at = slice.begin; at < slice.end; at += SM_BLOCK_BYTES)
        scan_block(sm, call, dest + at, source + at, tsr_min(SM_BLOCK_BYTES, slice.end - at));
    tsr_sm_sync(sm);
    return true;
}
