/* Reductions of n bytes over P members.
 *
 * staged  One barrier. When flat, each member combines all P slots in rank order, and so all get
 *         the same bits. Trees combine in the order of position, which is as fixed.
 * direct  Each member reduces one slice, straight from all sources, and stores it in all dests:
 *         two syncs, and n bytes read and n written by each. An element is computed once, and only
 *         its slice's owner touches it anywhere, which makes dest == source safe.
 *         With D domains, each first reduces its own sources into its holders' dests. The same step
 *         then runs among those, and they spread the result: four syncs, and 2 (D - 1) n bytes
 *         pass between domains instead of nearly 2 P n. */
#include "barrier.h"
#include "division.h"

void tsr_sm_combine_all(tsr_sm_t *sm, void *dest, const void *source, tsr_combine_t *combine,
                        size_t count, size_t bytes)
{
    char *posted = tsr_sm_begin(sm)->payload;
    tsr_sm_copy(posted, source, bytes);
    if (!sm->flat) {
        tsr_sm_tree_pass(sm, &(tsr_sm_cargo_t){SM_COMBINE, bytes, combine, count});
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

/* A word travels in the line of a pair's flags. Two sets take turns, for the reason that slots do.
 */
static void combine_pair(tsr_sm_t *sm, const tsr_coll_t *call, size_t bytes)
{
    uint64_t *const posted = sm->members[0].board->pair_words[sm->pair.syncs % 2];
    uint64_t words[2] = {0};
    tsr_copy(&words[sm->rank], call->source, bytes);
    posted[sm->rank] = words[sm->rank];
    tsr_sm_pair_sync(sm);
    words[!sm->rank] = posted[!sm->rank];
    call->combine(call->dest, &words[0], &words[1], call->count);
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
    else if (sm->pair.own && bytes <= sizeof(uint64_t))
        combine_pair(sm, call, bytes);
    else
        tsr_sm_combine_all(sm, call->dest, call->source, call->combine, call->count, bytes);
    return true;
}

/* Combines a block of the `terms`' sources, in their order, into the dests of `stores` of them,
 * from the one at index `first` on. */
static void reduce_block(const tsr_sm_t *sm, const tsr_coll_t *call, tsr_sm_buffers_t at,
                         size_t bytes, tsr_sm_ranks_t terms, int first, int stores)
{
    /* Another module may have passed a function of its own. */
    tsr_combine_twice_t *const twice =
        stores > 1 && call->combine == tsr_combiner(call->type, call->reduction)
            ? tsr_combiner_twice(call->type, call->reduction)
            : NULL;
    alignas(TSR_CACHE_LINE) char scratch[SM_BLOCK_BYTES];
    const size_t count = bytes / call->width;
    const char *sum = tsr_sm_at(sm, at.source, terms.ranks[0]);
    for (int i = 1; i < terms.count - 1; i++) {
        call->combine(scratch, sum, tsr_sm_at(sm, at.source, terms.ranks[i]), count);
        sum = scratch;
    }
    /* Only the last step stores to a dest, which may be a source. */
    char *const dest = tsr_sm_at(sm, at.dest, terms.ranks[first]);
    const char *const last = tsr_sm_at(sm, at.source, terms.ranks[terms.count - 1]);
    if (terms.count == 1)
        tsr_sm_copy(dest, last, bytes);
    else if (twice)
        twice(dest, tsr_sm_at(sm, at.dest, tsr_sm_rank_after(terms, first, 1)), sum, last, count);
    else
        call->combine(dest, sum, last, count);
    for (int step = twice ? 2 : 1; step < stores; step++)
        memcpy(tsr_sm_at(sm, at.dest, tsr_sm_rank_after(terms, first, step)), dest, bytes);
}

static void reduce_across_domains(tsr_sm_t *sm, const tsr_coll_t *call, tsr_symm_t dest)
{
    const size_t bytes = call->count * call->width;
    const tsr_sm_slice_t slice = tsr_sm_slice(sm->rank, sm->size, bytes);
    int ranks[SM_MEMBERS_MAX / 2];
    const tsr_sm_ranks_t holders = {ranks, sm->domains.count};
    for (size_t at = slice.begin, length; at < slice.end; at += length) {
        length = tsr_sm_holders(sm, bytes, at, slice.end, ranks);
        reduce_block(sm, call, (tsr_sm_buffers_t){dest + at, dest + at}, length, holders,
                     sm->domains.part, holders.count);
    }
    tsr_sm_sync(sm);
    tsr_sm_spread(sm, dest, bytes);
    tsr_sm_sync(sm);
}

bool tsr_sm_reduce_direct(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)group;
    tsr_sm_t *sm = state;
    tsr_symm_t dest;
    tsr_symm_t source;
    if (!tsr_sm_direct(call, call->dest, &dest) || !tsr_sm_direct(call, call->source, &source))
        return false;

    const bool whole = sm->domains.count == 1;
    const tsr_sm_ranks_t domain = tsr_sm_own_part(&sm->domains);
    const tsr_sm_slice_t slice = tsr_sm_own_slice(&sm->domains, call->count * call->width);
    tsr_sm_sync(sm);
    for (size_t at = slice.begin; at < slice.end; at += SM_BLOCK_BYTES)
        reduce_block(sm, call, (tsr_sm_buffers_t){dest + at, source + at},
                     tsr_min(SM_BLOCK_BYTES, slice.end - at), domain, sm->domains.index,
                     whole ? domain.count : 1);
    tsr_sm_sync(sm);
    if (!whole)
        reduce_across_domains(sm, call, dest);
    return true;
}
