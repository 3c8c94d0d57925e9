/* Collect and fcollect.
 *
 * staged  One barrier, after which each member copies all blocks from the boards.
 * direct  Each member stores its block in every dest, between two syncs. No source is read by a
 *         peer, so no line has P readers, and a source may be its owner's own block of dest.
 *
 * Collect's first barrier carries the lengths, from which each member adds up its own offset.
 * When flat it carries small blocks too, and is the only one if all of them are small. */
#include "barrier.h"

/* All members have arrived. `place` is where this member's block belongs. */
static void deliver(tsr_sm_t *sm, tsr_symm_t place, const void *source, size_t bytes)
{
    const bool mapped = tsr_sm_mapped(place);
    /* A block at a time, so that the source stays in the cache from one peer to the next. */
    const size_t block = mapped ? SM_BLOCK_BYTES : bytes;
    for (size_t at = 0; at < bytes; at += block) {
        const size_t length = tsr_min(block, bytes - at);
        const char *from = (const char *)source + at;
        for (int step = 1; step < sm->size; step++) {
            const int rank = tsr_sm_after(sm, step);
            if (mapped)
                tsr_copy(tsr_sm_at(sm, place + at, rank), from, length);
            else
                tsr_put(place + at, from, length, sm->members[rank].pe);
        }
        tsr_sm_copy(tsr_sm_at(sm, place + at, sm->rank), from, length);
    }
    if (!mapped)
        tsr_quiet();
    tsr_sm_sync(sm);
}

bool tsr_sm_fcollect_staged(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)group;
    tsr_sm_t *sm = state;
    const size_t bytes = call->count * call->width;
    if (!tsr_sm_gather_fits(sm, bytes))
        return false;
    tsr_sm_kept_t own;
    tsr_sm_keep(&own, call->source, bytes);
    tsr_sm_gather(sm, call->source, bytes);
    for (int rank = 0; bytes != 0 && rank < sm->size; rank++)
        tsr_sm_copy((char *)call->dest + (size_t)rank * bytes,
                    rank == sm->rank ? own.bytes : tsr_sm_gathered(sm, rank, bytes), bytes);
    return true;
}

bool tsr_sm_fcollect_direct(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)group;
    tsr_sm_t *sm = state;
    const size_t bytes = call->count * call->width;
    tsr_symm_t dest;
    if (!tsr_sm_direct(call, call->dest, &dest))
        return false;
    tsr_sm_sync(sm);
    deliver(sm, dest + (size_t)sm->rank * bytes, call->source, bytes);
    return true;
}

/* A short block goes along, and into `own` too. */
static void post_length(tsr_sm_t *sm, const void *source, uint64_t bytes, tsr_sm_kept_t *own)
{
    if (!sm->flat) {
        tsr_sm_gather(sm, &bytes, sizeof bytes);
        return;
    }
    tsr_sm_slot_t *slot = tsr_sm_begin(sm);
    const size_t staged = bytes <= sm->limits.staged ? bytes : 0;
    tsr_sm_keep(own, source, staged);
    tsr_copy(slot->payload, source, staged);
    slot->note = bytes;
    tsr_sm_barrier(sm, staged);
}

static size_t length_of(const tsr_sm_t *sm, int rank)
{
    if (sm->flat)
        return tsr_sm_slot(sm, rank)->note;
    uint64_t bytes;
    memcpy(&bytes, tsr_sm_gathered(sm, rank, sizeof bytes), sizeof bytes);
    return bytes;
}

bool tsr_sm_collect(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)group;
    /* Some member's block may be too long to stage, and could then go nowhere. */
    if (call->local_buffers)
        return false;

    tsr_sm_t *sm = state;
    const size_t bytes = call->count * call->width;
    tsr_sm_kept_t own;
    post_length(sm, call->source, bytes, &own);

    size_t offset = 0;
    size_t total = 0;
    size_t longest = 0;
    for (int rank = 0; rank < sm->size; rank++) {
        const size_t length = rank == sm->rank ? bytes : length_of(sm, rank);
        offset += rank < sm->rank ? length : 0;
        total += length;
        longest = tsr_max(longest, length);
    }
    if (total == 0)
        return true;

    const tsr_symm_t dest = tsr_symm_check(call->routine, "dest", call->dest, total, TSR_WRITE);
    if (!sm->flat || longest > sm->limits.staged) {
        deliver(sm, dest + offset, call->source, bytes);
        return true;
    }
    char *end = call->dest;
    for (int rank = 0; rank < sm->size; rank++) {
        const tsr_sm_slot_t *slot = tsr_sm_slot(sm, rank);
        const size_t length = rank == sm->rank ? bytes : slot->note;
        tsr_copy(end, rank == sm->rank ? own.bytes : slot->payload, length);
        end += length;
    }
    return true;
}
