/* Broadcasts of n bytes.
 *
 * staged  The root copies pieces into its ring and returns, up to SM_RING_SLOTS pieces ahead of its
 *         readers, who acknowledge each. In a tree, pieces flow along the edges away from whichever
 *         member is the root, through each inner member's ring. Takes any length and any memory.
 * direct  Each member, the root too, copies one slice of the root's source to every dest, between
 *         two barriers. The source is read once, and each member writes at most n bytes. */
#include "barrier.h"

/* Each acquire pairs with a neighbour's raising of `taken`, which follows its last load of the
 * piece, so the stores that reuse the slot cannot reach that load. */
static void await_taken(tsr_sm_t *sm, uint64_t piece)
{
    uint64_t least = UINT64_MAX;
    for (int i = sm->parent < 0 ? 0 : -1; i < sm->child_count; i++) {
        const int rank = i < 0 ? sm->parent : sm->children[i];
        const uint64_t taken = tsr_sm_await(sm, &sm->members[rank].board->taken, piece);
        least = taken < least ? taken : least;
    }
    sm->all_taken = least;
}

static void offer(tsr_sm_t *sm, const char *data, size_t bytes)
{
    const size_t index = sm->piece % SM_RING_SLOTS;
    if (sm->written[index] > sm->all_taken)
        await_taken(sm, sm->written[index]);
    sm->written[index] = sm->piece;
    tsr_sm_copy(sm->board->ring[index].payload, data, bytes);
    tsr_sm_raise(&sm->board->ring[index].piece, sm->piece);
}

/* The neighbour on the way to the root, which is not this member. */
static int upstream(const tsr_sm_t *sm, int root)
{
    if (sm->flat)
        return root;
    for (int i = 0; i < sm->child_count; i++) {
        const tsr_sm_node_t *child = &sm->nodes[sm->children[i]];
        const int distance = sm->nodes[root].position - child->position;
        if (distance >= 0 && distance < child->span)
            return sm->children[i];
    }
    return sm->parent;
}

bool tsr_sm_broadcast_staged(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)group;
    tsr_sm_t *sm = state;
    const size_t bytes = call->count * call->width;
    const tsr_sm_member_t *from =
        sm->rank == call->root ? NULL : &sm->members[upstream(sm, call->root)];
    const bool offers = !from || (!sm->flat && sm->child_count + (sm->parent >= 0) > 1);

    for (size_t at = 0; at < bytes; at += SM_RING_BYTES) {
        const size_t length = tsr_min(SM_RING_BYTES, bytes - at);
        const uint64_t piece = ++sm->piece;
        if (from) {
            tsr_sm_ring_slot_t *slot = &from->board->ring[piece % SM_RING_SLOTS];
            tsr_sm_await(sm, &slot->piece, piece);
            if (offers)
                offer(sm, slot->payload, length);
            tsr_sm_copy((char *)call->dest + at, slot->payload, length);
        } else {
            offer(sm, (const char *)call->source + at, length);
        }
        tsr_sm_raise(&sm->board->taken, piece);

        /* Neighbours wait for the piece, or for the acknowledgement if they offered it. */
        if (offers) {
            tsr_sm_wake_children(sm);
            if (sm->parent >= 0)
                tsr_wake(sm->members[sm->parent].pe);
        } else {
            tsr_wake(from->pe);
        }
    }
    if (!from && !call->skip_root)
        tsr_sm_copy(call->dest, call->source, bytes);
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
    const tsr_sm_slice_t slice = tsr_sm_slice(sm, bytes);
    /* x | x is x: one pass fills two dests. Blocks keep the source in the cache for the next two.
     */
    tsr_combine_twice_t *const copy_twice = tsr_combiner_twice(TSR_UINT8, TSR_OR);
    const size_t block = sm->size - skip_root <= 2 ? bytes : SM_BLOCK_BYTES;
    for (size_t at = slice.begin; at < slice.end; at += block) {
        const size_t length = tsr_min(block, slice.end - at);
        char *first = NULL;
        for (int step = 0; step < sm->size; step++) {
            const int rank = tsr_sm_after(sm, step);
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
