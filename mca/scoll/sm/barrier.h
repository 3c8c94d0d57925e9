/* The barrier: each member fills its slot, and none goes on until all have. It costs one cache
 * miss and one scheduling round when flat, and O(log P) misses through a tree.
 *
 * Reuse. Turn t uses slot t % 2, which may be read until the reader begins turn t + 1. A member
 * that fills the slot again, for t + 2, has finished t + 1, so all have begun t + 1.
 *
 * Memory order. Every flag is stored by tsr_sm_raise, a release, and read by tsr_sm_await, an
 * acquire. A chain of such pairs leads from each member's arrival to every member's departure, and
 * happens-before is transitive (Arm's stlr and ldar and POWER's lwsync are cumulative). So all that
 * a member did before a barrier, its loads, plain stores and mapped puts alike, precedes all that
 * any member does after it. Nothing relies on a store preceding a later load of the same member,
 * so there is no full fence. */
#ifndef MCA_SCOLL_SM_BARRIER_H
#define MCA_SCOLL_SM_BARRIER_H

#include "sm.h"

static inline void tsr_sm_raise(tsr_sm_flag_t *flag, uint64_t value)
{
    atomic_store_explicit(flag, value, memory_order_release);
}

/* Returns the flag once it has reached `value`. Acquires from the owner's tsr_sm_raise. */
static inline uint64_t tsr_sm_await(const tsr_sm_t *sm, tsr_sm_flag_t *flag, uint64_t value)
{
    uint64_t seen;
    for (int spin = 0; spin < sm->spins; spin++)
        if ((seen = atomic_load_explicit(flag, memory_order_acquire)) >= value)
            return seen;
    for (tsr_wait_t wait = {0}; (seen = atomic_load_explicit(flag, memory_order_acquire)) < value;)
        tsr_wait_idle(&wait);
    return seen;
}

static inline void tsr_sm_wake_children(const tsr_sm_t *sm)
{
    for (int i = 0; i < sm->child_count; i++)
        tsr_wake(sm->members[sm->children[i]].pe);
}

/* A member's slot in the current turn. */
static inline tsr_sm_slot_t *tsr_sm_slot(const tsr_sm_t *sm, int rank)
{
    return &sm->members[rank].board->up[sm->turn % 2];
}

/* Begins a turn, and returns the slot to fill. */
static inline tsr_sm_slot_t *tsr_sm_begin(tsr_sm_t *sm)
{
    return &sm->board->up[++sm->turn % 2];
}

/* Each ends a turn that has begun. The last two leave their outcome at sm->result, until the next
 * turn: every member's `bytes` by position, or all members' elements combined. */
void tsr_sm_tree_barrier(tsr_sm_t *sm);
void tsr_sm_tree_gather(tsr_sm_t *sm, size_t bytes);
void tsr_sm_tree_reduce(tsr_sm_t *sm, tsr_combine_t *combine, size_t count, size_t bytes);

/* On an oversubscribed node, gets through most of a flat barrier's wait with the fewest context
 * switches. It orders nothing. Returns whether it gave way, only briefly, to a member that came
 * later. */
bool tsr_sm_take_turns(tsr_sm_t *sm);

/* For a pair whose payloads reach a little past the flag's line: asks for those lines along with
 * the flag, which saves a miss. With more lines, that would only hinder the writer. */
static inline void tsr_sm_fetch_ahead(const tsr_sm_t *sm, size_t bytes)
{
    const size_t end = offsetof(tsr_sm_slot_t, payload) + bytes;
    if (sm->size != 2 || end <= TSR_CACHE_LINE || end > 3 * TSR_CACHE_LINE)
        return;
    tsr_sm_slot_t *const slot = tsr_sm_slot(sm, !sm->rank);
    for (int spin = 0; spin < sm->spins; spin++) {
        const uint64_t seen = atomic_load_explicit(&slot->turn, memory_order_relaxed);
        __builtin_prefetch((const char *)slot + TSR_CACHE_LINE);
        __builtin_prefetch((const char *)slot + 2 * TSR_CACHE_LINE);
        if (seen >= sm->turn)
            break;
    }
}

/* A member's own payload, for after the barrier. Readers may have taken the posted lines away. Nor
 * will the source do: programs put to it as soon as they have the result, trusting that it has been
 * read. */
typedef struct tsr_sm_kept {
    alignas(TSR_CACHE_LINE) char bytes[SM_SLOT_BYTES];
} tsr_sm_kept_t;

static inline void tsr_sm_keep(tsr_sm_kept_t *own, const void *source, size_t bytes)
{
    tsr_copy(own->bytes, source, bytes);
}

/* Ends the turn, in which this member posted `bytes`: afterwards every member's slot can be read.
 */
static inline void tsr_sm_barrier(tsr_sm_t *sm, size_t bytes)
{
    if (!sm->flat) {
        tsr_sm_tree_barrier(sm);
        return;
    }
    const uint64_t turn = sm->turn;
    tsr_sm_raise(&sm->board->up[turn % 2].turn, turn);
    tsr_sm_fetch_ahead(sm, bytes);
    const bool early = sm->oversubscribed && tsr_sm_take_turns(sm);
    for (int i = 0; i < sm->child_count; i++)
        tsr_sm_await(sm, &tsr_sm_slot(sm, sm->children[i])->turn, turn);
    /* Not sooner: a sleeper can go on only once all have arrived, and the last to arrive is awake.
     * The others help, since it may lose its processor, unless there is no sign of sleepers. */
    if (!early)
        tsr_sm_wake_children(sm);
}

/* A barrier with no payload. A pair keeps both flags in one line, and no turn passes: the miss
 * that takes the line for a member's store also brings it the other's flag. */
static inline void tsr_sm_sync(tsr_sm_t *sm)
{
    if (sm->size == 2 && !sm->oversubscribed) {
        tsr_sm_flag_t *const flags = sm->members[0].board->pair;
        tsr_sm_raise(&flags[sm->rank], ++sm->pair_syncs);
        tsr_sm_await(sm, &flags[!sm->rank], sm->pair_syncs);
        tsr_wake(sm->members[!sm->rank].pe);
        return;
    }
    tsr_sm_begin(sm);
    tsr_sm_barrier(sm, 0);
}

static inline bool tsr_sm_gather_fits(const tsr_sm_t *sm, size_t bytes)
{
    return (sm->flat ? bytes : bytes * (size_t)sm->size) <= SM_SLOT_BYTES;
}

/* One turn, after which tsr_sm_gathered finds each member's `bytes`. */
static inline void tsr_sm_gather(tsr_sm_t *sm, const void *source, size_t bytes)
{
    tsr_sm_copy(tsr_sm_begin(sm)->payload, source, bytes);
    if (sm->flat)
        tsr_sm_barrier(sm, bytes);
    else
        tsr_sm_tree_gather(sm, bytes);
}

static inline const void *tsr_sm_gathered(const tsr_sm_t *sm, int rank, size_t bytes)
{
    return sm->flat ? tsr_sm_slot(sm, rank)->payload
                    : sm->result + (size_t)sm->nodes[rank].position * bytes;
}

/* One turn that reduces up to SM_SLOT_BYTES, in any memory. */
void tsr_sm_combine_all(tsr_sm_t *sm, void *dest, const void *source, tsr_combine_t *combine,
                        size_t count, size_t bytes);

#endif
