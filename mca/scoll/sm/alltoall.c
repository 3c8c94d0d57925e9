/* Alltoall, with strides.
 *
 * staged  Each member posts its blocks, and after one barrier takes its own from each board.
 * direct  Each member stores its blocks in its peers' dests, between two syncs. With several
 *         domains, it fetches its blocks instead, so that they pass between domains once. Blocks
 *         shorter than a line it fetches for its whole domain, from a share of the senders.
 * meeting Of each pair, the one that arrives later moves both blocks, buffer to buffer, before one
 *         barrier. The work is uneven, which is no loss where members take turns on processors. */
#include "barrier.h"
#include "division.h"

/* Strides are in elements. */
static void copy_block(const tsr_coll_t *call, void *dest, ptrdiff_t dest_stride,
                       const void *source, ptrdiff_t source_stride)
{
    const ptrdiff_t width = (ptrdiff_t)call->width;
    if (dest_stride == 1 && source_stride == 1)
        tsr_sm_copy(dest, source, call->count * call->width);
    else
        tsr_copy_strided(dest, source,
                         &(tsr_strides_t){.block = call->width,
                                          .count = call->count,
                                          .dest_stride = dest_stride * width,
                                          .source_stride = source_stride * width});
}

/* Where `rank`'s block begins in a buffer with this stride. */
static size_t block_at(const tsr_coll_t *call, int rank, ptrdiff_t stride)
{
    return (size_t)rank * call->count * call->width * (size_t)stride;
}

static const char *source_for(const tsr_coll_t *call, int rank)
{
    return (const char *)call->source + block_at(call, rank, call->source_stride);
}

static char *dest_for(const tsr_coll_t *call, int rank)
{
    return (char *)call->dest + block_at(call, rank, call->dest_stride);
}

bool tsr_sm_alltoall_staged(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)group;
    tsr_sm_t *sm = state;
    if (block_at(call, sm->size - 1, 1) > SM_SLOT_BYTES)
        return false;
    if (call->count == 0) {
        tsr_sm_sync(sm);
        return true;
    }

    /* A slot holds the blocks for the ranks after its owner's, in that order. */
    char *posted = tsr_sm_begin(sm)->payload;
    for (int step = 1; step < sm->size; step++)
        copy_block(call, posted + block_at(call, step - 1, 1), 1,
                   source_for(call, tsr_sm_after(sm, step)), call->source_stride);
    /* Before the barrier: afterwards a peer that has returned may already put to the source. */
    copy_block(call, dest_for(call, sm->rank), call->dest_stride, source_for(call, sm->rank),
               call->source_stride);
    tsr_sm_barrier(sm, block_at(call, sm->size - 1, 1));
    for (int step = 1; step < sm->size; step++) {
        const int from = tsr_sm_after(sm, sm->size - step);
        copy_block(call, dest_for(call, from), call->dest_stride,
                   tsr_sm_slot(sm, from)->payload + block_at(call, step - 1, 1), 1);
    }
    return true;
}

static void fetch_blocks(const tsr_sm_t *sm, const tsr_coll_t *call, tsr_sm_buffers_t buffers)
{
    const bool alone = call->count * call->width >= TSR_CACHE_LINE;
    const tsr_sm_ranks_t domain =
        alone ? (tsr_sm_ranks_t){&(int){sm->rank}, 1} : tsr_sm_own_part(&sm->domains);
    const int index = alone ? 0 : sm->domains.index;
    for (int i = sm->size * index / domain.count; i < sm->size * (index + 1) / domain.count; i++) {
        const int from = alone ? tsr_sm_after(sm, i) : i;
        const char *const source = tsr_sm_at(sm, buffers.source, from);
        const tsr_symm_t place = buffers.dest + block_at(call, from, call->dest_stride);
        for (int step = 0; step < domain.count; step++) {
            const int to = tsr_sm_rank_after(domain, index, step);
            copy_block(call, tsr_sm_at(sm, place, to), call->dest_stride,
                       source + block_at(call, to, call->source_stride), call->source_stride);
        }
    }
}

bool tsr_sm_alltoall_direct(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)group;
    tsr_sm_t *sm = state;
    tsr_symm_t dest;
    if (!tsr_sm_direct(call, call->dest, &dest))
        return false;

    tsr_symm_t source;
    tsr_sm_sync(sm);
    if (sm->domains.count > 1 && tsr_sm_direct(call, call->source, &source)) {
        fetch_blocks(sm, call, (tsr_sm_buffers_t){dest, source});
    } else {
        const tsr_symm_t place = dest + block_at(call, sm->rank, call->dest_stride);
        for (int step = 1; step <= sm->size; step++) {
            const int to = tsr_sm_after(sm, step);
            copy_block(call, tsr_sm_at(sm, place, to), call->dest_stride, source_for(call, to),
                       call->source_stride);
        }
    }
    tsr_sm_sync(sm);
    return true;
}

bool tsr_sm_can_meet(const tsr_sm_t *sm, const tsr_coll_t *call, tsr_sm_buffers_t *buffers)
{
    return sm->size <= SM_MEETING_MAX && tsr_sm_direct(call, call->dest, &buffers->dest) &&
           tsr_sm_direct(call, call->source, &buffers->source) &&
           buffers->dest - buffers->source >= block_at(call, sm->size, call->source_stride) &&
           buffers->source - buffers->dest >= block_at(call, sm->size, call->dest_stride);
}

bool tsr_sm_alltoall_meeting(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)group;
    tsr_sm_t *sm = state;
    tsr_sm_buffers_t buffers;
    if (!tsr_sm_can_meet(sm, call, &buffers))
        return false;
    /* Peers read these before the barrier, so every copy of the slot needs them now. */
    memcpy(tsr_sm_begin(sm)->payload, &buffers, sizeof buffers);
    for (int i = 0; i < sm->copy_count; i++)
        memcpy(sm->copies[i][sm->turn % 2].payload, &buffers, sizeof buffers);

    /* Each member flips its bit once in a meeting, and none begins the next until all have. The
     * release offers this member's buffers, and the acquire takes those of all who flipped before.
     * They stay in the barrier until this member has joined it. */
    const uint64_t earlier =
        sm->absent ^ atomic_fetch_xor_explicit(&sm->members[0].board->present,
                                               UINT64_C(1) << sm->rank, memory_order_acq_rel);
    sm->absent = ~sm->absent;
    for (int rank = 0; rank < sm->size; rank++) {
        if (!(earlier >> rank & 1))
            continue;
        memcpy(&buffers, tsr_sm_slot(sm, rank)->payload, sizeof buffers);
        copy_block(call,
                   tsr_sm_at(sm, buffers.dest + block_at(call, sm->rank, call->dest_stride), rank),
                   call->dest_stride, source_for(call, rank), call->source_stride);
        copy_block(
            call, dest_for(call, rank), call->dest_stride,
            tsr_sm_at(sm, buffers.source + block_at(call, sm->rank, call->source_stride), rank),
            call->source_stride);
    }
    copy_block(call, dest_for(call, sm->rank), call->dest_stride, source_for(call, sm->rank),
               call->source_stride);
    tsr_sm_barrier(sm, 0);
    return true;
}
