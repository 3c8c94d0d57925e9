/* Broadcasts of n bytes.
 *
 * staged  The root copies pieces into its ring, for its own cell, and into the inbox of each other
 *         cell's leader, who passes them on through its own ring. It returns up to SM_RING_SLOTS
 *         pieces ahead of its readers, who acknowledge each. Takes any length and any memory.
 * direct  Each member, the root too, copies one slice of the root's source to every dest of its
 *         domain, between two barriers. Each domain reads the source once, and each member writes
 *         at most n bytes. */
#include "barrier.h"
#include "division.h"

/* Waits until all `readers` are done with `piece`, and returns one that all are done with. Each
 * acquire pairs with a reader's raising of `taken`, which follows its last load of the piece, so
 * the stores that reuse the slot cannot reach that load. */
static uint64_t await_taken(const tsr_sm_t *sm, tsr_sm_ranks_t readers, uint64_t piece)
{
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < readers.count; i++) {
        const uint64_t taken = tsr_sm_await(sm, &sm->members[readers.ranks[i]].board->taken, piece);
        least = taken < least ? taken : least;
    }
    return least;
}

static void fill(const tsr_sm_t *sm, tsr_sm_ring_slot_t *ring, const char *data, size_t bytes)
{
    tsr_sm_ring_slot_t *const slot = &ring[sm->piece % SM_RING_SLOTS];
    tsr_copy(slot->payload, data, bytes);
    tsr_sm_raise(&slot->piece, sm->piece);
}

static void offer_to_mates(tsr_sm_t *sm, const char *data, size_t bytes)
{
    uint64_t *const written = &sm->written[sm->piece % SM_RING_SLOTS];
    if (*written > sm->mates_took)
        sm->mates_took = await_taken(sm, sm->mates, *written);
    *written = sm->piece;
    fill(sm, sm->board->ring, data, bytes);
}

/* Any root may have filled an inbox's slot last, but not since a whole ring ago. */
static void send_to_leaders(tsr_sm_t *sm, const char *data, size_t bytes)
{
    if (sm->piece > sm->leaders_took + SM_RING_SLOTS)
        sm->leaders_took = await_taken(sm, sm->leaders, sm->piece - SM_RING_SLOTS);
    for (int i = 0; i < sm->leaders.count; i++)
        fill(sm, sm->members[sm->leaders.ranks[i]].inbox, data, bytes);
    tsr_sm_wake(sm, sm->leaders);
}

static void broadcast_as_root(tsr_sm_t *sm, const tsr_coll_t *call, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += SM_RING_BYTES) {
        const char *const data = (const char *)call->source + at;
        const size_t length = tsr_min(SM_RING_BYTES, bytes - at);
        sm->piece++;
        if (sm->leaders.count)
            send_to_leaders(sm, data, length);
        if (sm->mates.count)
            offer_to_mates(sm, data, length);
        tsr_sm_raise(&sm->board->taken, sm->piece);
        tsr_sm_wake(sm, sm->mates);
    }
    if (!call->skip_root)
        tsr_sm_copy(call->dest, call->source, bytes);
}

bool tsr_sm_broadcast_staged(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)group;
    tsr_sm_t *sm = state;
    const size_t bytes = call->count * call->width;
    if (sm->rank == call->root) {
        broadcast_as_root(sm, call, bytes);
        return true;
    }

    const int leader = sm->shape.nodes[sm->rank].leader;
    const bool near = sm->shape.nodes[call->root].leader == leader;
    const bool relays = !near && leader == sm->rank;
    const tsr_sm_member_t *const from = &sm->members[near || relays ? call->root : leader];
    tsr_sm_ring_slot_t *const ring = relays ? sm->members[sm->rank].inbox : from->board->ring;
    if (relays) /* it may be waiting for a piece that came from another root */
        tsr_wake(from->pe);
    for (size_t at = 0; at < bytes; at += SM_RING_BYTES) {
        const size_t length = tsr_min(SM_RING_BYTES, bytes - at);
        const uint64_t piece = ++sm->piece;
        tsr_sm_ring_slot_t *const slot = &ring[piece % SM_RING_SLOTS];
        tsr_sm_await(sm, &slot->piece, piece);
        if (relays && sm->mates.count) {
            offer_to_mates(sm, slot->payload, length);
            tsr_sm_wake(sm, sm->mates);
        }
        tsr_copy((char *)call->dest + at, slot->payload, length);
        tsr_sm_raise(&sm->board->taken, piece);
        tsr_wake(from->pe);
    }
    return true;
}

bool tsr_sm_broadcast_direct(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    tsr_sm_t *sm = state;
    const size_t bytes = call->count * call->width;
    if (bytes == 0 || call->local_buffers)
        return false;

    /* Only the root knows the source and only the others are sure to know dest, so they pool what
     * they know. That is also the sync which says that all have arrived. */
    enum {
        SOURCE,
        DEST,
        PLACES
    };
    tsr_symm_t places[PLACES] = {0};
    if (sm->rank == call->root)
        places[SOURCE] = tsr_symm_check(call->routine, "source", call->source, bytes, TSR_READ);
    else
        places[DEST] = tsr_symm_check(call->routine, "dest", call->dest, bytes, TSR_WRITE);
    tsr_sm_combine_all(sm, places, places, tsr_combiner(TSR_UINT64, TSR_MAX), PLACES,
                       sizeof places);
    /* It is too late to decline. */
    if (!tsr_sm_mapped(places[SOURCE]) || !tsr_sm_mapped(places[DEST]))
        return tsr_sm_broadcast_staged(group, state, call);

    const char *source = tsr_sm_at(sm, places[SOURCE], call->root);
    const bool skip_root = call->skip_root || places[SOURCE] == places[DEST];
    const tsr_sm_ranks_t domain = tsr_sm_own_part(&sm->domains);
    const tsr_sm_slice_t slice = tsr_sm_own_slice(&sm->domains, bytes);
    /* x | x is x: one pass fills two dests. Blocks keep the source in the cache for the next two.
     */
    tsr_combine_twice_t *const copy_twice = tsr_combiner_twice(TSR_UINT8, TSR_OR);
    const size_t block = sm->size - skip_root <= 2 ? bytes : SM_BLOCK_BYTES;
    for (size_t at = slice.begin; at < slice.end; at += block) {
        const size_t length = tsr_min(block, slice.end - at);
        char *first = NULL;
        for (int step = 0; step < domain.count; step++) {
            const int rank = tsr_sm_rank_after(domain, sm->domains.index, step);
            if (rank == call->root && skip_root)
                continue;
            char *const dest = tsr_sm_at(sm, places[DEST] + at, rank);
            if (first)
                copy_twice(first, dest, source + at, source + at, length);
            first = first ? NULL : dest;
        }
        if (first)
            tsr_copy(first, source + at, length);
    }
    tsr_sm_sync(sm);
    return true;
}
