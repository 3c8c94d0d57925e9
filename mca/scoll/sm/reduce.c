/* Reductions of n bytes over P members.
 *
 * staged  One barrier. When flat, each member combines all P slots in rank order, and so all get
 *         the same bits. In a tree the top's result is handed down.
 * direct  Each member reduces one slice, straight from all sources, and stores it in all dests:
 *         two syncs, and n bytes read and n written by each. An element is computed once, and only
 *         its slice's owner touches it anywhere, which makes dest == source safe. */
#include "barrier.h"

void tsr_sm_combine_all(tsr_sm_t *sm, void *dest, const void *source, tsr_combine_t *combine,
                        size_t count, size_t bytes)
{
    char *posted = tsr_sm_begin(sm)->payload;
    tsr_sm_copy(posted, source, bytes);
    if (!sm->flat) {
        tsr_sm_tree_reduce(sm, combine, count, bytes);
        tsr_sm_copy(dest, sm->result, bytes);
        return;
    }
    tsr_sm_kept_t own;
    tsr_sm_keep(&own, source, bytes);
    tsr_sm_barrier(sm, bytes);

    const void *sum = sm->rank == 0 ? own.bytes : tsr_sm_slot(sm, 0)->payload;
    for (int rank = 1; rank < sm->size; rank++) {
        combine(dest, sum, rank == sm->rank ? own.bytes : tsr_sm_slot(sm, rank)->payload, count);
        sum = dest;
    }
}

bool tsr_sm_reduce_staged(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)group;
    tsr_sm_t *sm = state;
    const size_t bytes = call->count * call->width;
    if (bytes > SM_SLOT_BYTES)
        return false;
    if (bytes == 0)
        tsr_sm_sync(sm);
    else
        tsr_sm_combine_all(sm, call->dest, call->source, call->combine, call->count, bytes);
    return true;
}

bool tsr_sm_reduce_direct(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)group;
    tsr_sm_t *sm = state;
    tsr_symm_t dest;
    tsr_symm_t source;
    if (!tsr_sm_direct(call, call->dest, &dest) || !tsr_sm_direct(call, call->source, &source))
        return false;

    /* Another module may have passed a function of its own. */
    tsr_combine_twice_t *const twice = call->combine == tsr_combiner(call->type, call->reduction)
                                           ? tsr_combiner_twice(call->type, call->reduction)
                                           : NULL;
    alignas(TSR_CACHE_LINE) char scratch[SM_BLOCK_BYTES];
    const tsr_sm_slice_t slice = tsr_sm_slice(sm, call->count * call->width);

    tsr_sm_sync(sm);
    for (size_t at = slice.begin; at < slice.end; at += SM_BLOCK_BYTES) {
        const size_t bytes = tsr_min(SM_BLOCK_BYTES, slice.end - at);
        const size_t count = bytes / call->width;
        const char *sum = tsr_sm_at(sm, source + at, 0);
        for (int rank = 1; rank < sm->size - 1; rank++) {
            call->combine(scratch, sum, tsr_sm_at(sm, source + at, rank), count);
            sum = scratch;
        }
        /* Only the last step stores to a dest, which may be a source. */
        char *const own = (char *)call->dest + at;
        const char *const last = tsr_sm_at(sm, source + at, sm->size - 1);
        if (twice)
            twice(own, tsr_sm_at(sm, dest + at, tsr_sm_after(sm, 1)), sum, last, count);
        else
            call->combine(own, sum, last, count);
        for (int step = twice ? 2 : 1; step < sm->size; step++)
            memcpy(tsr_sm_at(sm, dest + at, tsr_sm_after(sm, step)), own, bytes);
    }
    tsr_sm_sync(sm);
    return true;
}
