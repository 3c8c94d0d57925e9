/* Collect and fcollect.
 *
 * staged  One barrier, after which each member copies all blocks from the slots.
 * direct  Each member stores its block in every dest, between two syncs. No source is read by a
 *         peer, so no line has P readers, and a source may be its owner's own block of dest.
 *         With several domains it stores it once in each, where it is spread after a third sync.
 *
 * Collect's first barrier carries the lengths, from which each member adds up its own offset. It
 * carries small blocks too, and is the only one if all of them are small. */
#include "barrier.h"
#include "division.h"

static void deliver_to_domains(tsr_sm_t *sm, tsr_symm_t dest, size_t total, size_t offset,
                               const char *source, size_t bytes)
{
    int ranks[SM_MEMBERS_MAX / 2];
    const tsr_sm_ranks_t holders = {ranks, sm->domains.count};
    for (size_t at = offset, length; at < offset + bytes; at += length) {
        length = tsr_sm_holders(sm, total, at, offset + bytes, ranks);
        for (int step = 0; step < holders.count; step++)
            tsr_sm_copy(
                tsr_sm_at(sm, dest + at, tsr_sm_rank_after(holders, sm->domains.part, step)),
                source + (at - offset), length);
    }
    tsr_sm_sync(sm);
    tsr_sm_spread(sm, dest, total);
    tsr_sm_sync(sm);
}

/* All members have arrived. This member's block belongs at `offset` among dest's `total` bytes. */
static void deliver(tsr_sm_t *sm, tsr_symm_t dest, size_t total, size_t offset, const void *source,
                    size_t bytes)
{
    const bool mapped = tsr_sm_mapped(dest);
    if (mapped && sm->domains.count > 1) {
        deliver_to_domains(sm, dest, total, offset, source, bytes);
        return;
    }
    const tsr_symm_t place = dest + offset;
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
    if (bytes > SM_SLOT_BYTES)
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
    deliver(sm, dest, (size_t)sm->size * bytes, (size_t)sm->rank * bytes, call->source, bytes);
    return true;
}

static size_t staged_part(const tsr_sm_t *sm, size_t length)
{
    return length <= sm->limits[TSR_COLL_COLLECT] ? length : 0;
}

/* This and the next take one turn, and set every member's `length` and `block`. Here the trees join
 * them, each length followed by its block if that is short. */
static void join_blocks(tsr_sm_t *sm, const void *source, uint64_t bytes)
{
    tsr_sm_slot_t *const slot = tsr_sm_begin(sm);
    memcpy(slot->payload, &bytes, sizeof bytes);
    tsr_copy(slot->payload + sizeof bytes, source, staged_part(sm, bytes));
    slot->note = sizeof bytes + staged_part(sm, bytes);
    tsr_sm_tree_pass(sm, &(tsr_sm_cargo_t){.merge = SM_JOIN});

    const char *next = sm->result;
    for (int position = 0; position < sm->size; position++) {
        tsr_sm_member_t *const member = &sm->members[sm->shape.order[position]];
        memcpy(&bytes, next, sizeof bytes);
        member->length = bytes;
        member->block = next + sizeof bytes;
        next = member->block + staged_part(sm, bytes);
    }
}

static void post_blocks(tsr_sm_t *sm, const void *source, size_t bytes, tsr_sm_kept_t *own)
{
    tsr_sm_slot_t *const slot = tsr_sm_begin(sm);
    const size_t staged = staged_part(sm, bytes);
    tsr_sm_keep(own, source, staged);
    tsr_copy(slot->payload, source, staged);
    slot->note = bytes;
    tsr_sm_barrier(sm, staged);
    for (int rank = 0; rank < sm->size; rank++) {
        const tsr_sm_slot_t *const theirs = tsr_sm_slot(sm, rank);
        sm->members[rank].length = rank == sm->rank ? bytes : theirs->note;
        sm->members[rank].block = rank == sm->rank ? own->bytes : theirs->payload;
    }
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
    if (tsr_sm_joins(sm, sizeof(uint64_t) + sm->limits[TSR_COLL_COLLECT]))
        join_blocks(sm, call->source, bytes);
    else
        post_blocks(sm, call->source, bytes, &own);

    size_t offset = 0;
    size_t total = 0;
    size_t longest = 0;
    for (int rank = 0; rank < sm->size; rank++) {
        const size_t length = sm->members[rank].length;
        offset += rank < sm->rank ? length : 0;
        total += length;
        longest = tsr_max(longest, length);
    }
    if (total == 0)
        return true;

    const tsr_symm_t dest = tsr_symm_check(call->routine, "dest", call->dest, total, TSR_WRITE);
    if (longest > sm->limits[TSR_COLL_COLLECT]) {
        deliver(sm, dest, total, offset, call->source, bytes);
        return true;
    }
    char *end = call->dest;
    for (int rank = 0; rank < sm->size; rank++) {
        tsr_copy(end, sm->members[rank].block, sm->members[rank].length);
        end += sm->members[rank].length;
    }
    return true;
}
