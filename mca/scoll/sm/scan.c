/* Scans of n bytes over P members, always in rank order.
 *
 * staged  One gather, after which each member combines the ranks up to its own.
 * direct  Each member carries one slice through all ranks, straight from their sources to their
 *         dests: two syncs, n bytes read and n written by each, and no chain of waits.
 *         Where ranks lie in R runs, each within a domain, every run first scans itself. The same
 *         step then scans the runs' totals, and each adds what came before it: four syncs, and
 *         about 3 R n bytes pass between domains instead of nearly 2 P n. */
#include "barrier.h"
#include "division.h"

bool tsr_sm_scan_staged(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)group;
    tsr_sm_t *sm = state;
    const size_t bytes = call->count * call->width;
    if (bytes > SM_SLOT_BYTES)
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

/* If `keeps_total`, an exclusive scan leaves the total in the first dest instead of zeros. */
static void scan_slice(const tsr_sm_t *sm, const tsr_coll_t *call, tsr_sm_buffers_t buffers,
                       tsr_sm_slice_t slice, tsr_sm_ranks_t terms, bool keeps_total)
{
    /* The sums before and after a rank. Its source is read before its dest is written. */
    alignas(TSR_CACHE_LINE) char sums[2][SM_BLOCK_BYTES];
    for (size_t at = slice.begin; at < slice.end; at += SM_BLOCK_BYTES) {
        const size_t bytes = tsr_min(SM_BLOCK_BYTES, slice.end - at);
        for (int i = 0; i < terms.count; i++) {
            char *after = sums[i % 2];
            char *before = sums[1 - i % 2];
            const char *term = tsr_sm_at(sm, buffers.source + at, terms.ranks[i]);
            if (i == 0) {
                memset(before, 0, bytes);
                memcpy(after, term, bytes);
            } else {
                call->combine(after, before, term, bytes / call->width);
            }
            memcpy(tsr_sm_at(sm, buffers.dest + at, terms.ranks[i]),
                   call->exclusive ? before : after, bytes);
        }
        if (call->exclusive && keeps_total)
            memcpy(tsr_sm_at(sm, buffers.dest + at, terms.ranks[0]), sums[(terms.count - 1) % 2],
                   bytes);
    }
}

/* The member whose dest holds the run's total. Scanning those gives each of them its result. */
static int keeper(const tsr_coll_t *call, tsr_sm_ranks_t run)
{
    return run.ranks[call->exclusive ? 0 : run.count - 1];
}

static void add_earlier_runs(const tsr_sm_t *sm, const tsr_coll_t *call, tsr_symm_t dest)
{
    const tsr_sm_ranks_t run = tsr_sm_own_part(&sm->runs);
    const tsr_sm_slice_t slice = tsr_sm_own_slice(&sm->runs, call->count * call->width);
    const int carrier = call->exclusive ? run.ranks[0] : run.ranks[0] - 1;
    for (size_t at = slice.begin; at < slice.end; at += SM_BLOCK_BYTES) {
        const size_t count = tsr_min(SM_BLOCK_BYTES, slice.end - at) / call->width;
        for (int i = 0; i < run.count; i++) {
            char *const sum = tsr_sm_at(sm, dest + at, run.ranks[i]);
            if (run.ranks[i] != keeper(call, run))
                call->combine(sum, tsr_sm_at(sm, dest + at, carrier), sum, count);
        }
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

    const size_t bytes = call->count * call->width;
    tsr_sm_sync(sm);
    scan_slice(sm, call, (tsr_sm_buffers_t){dest, source}, tsr_sm_own_slice(&sm->runs, bytes),
               tsr_sm_own_part(&sm->runs), sm->runs.count > 1);
    tsr_sm_sync(sm);
    if (sm->runs.count == 1)
        return true;

    int keepers[SM_MEMBERS_MAX / 2];
    for (int part = 0; part < sm->runs.count; part++)
        keepers[part] = keeper(call, sm->runs.parts[part]);
    scan_slice(sm, call, (tsr_sm_buffers_t){dest, dest}, tsr_sm_slice(sm->rank, sm->size, bytes),
               (tsr_sm_ranks_t){keepers, sm->runs.count}, false);
    tsr_sm_sync(sm);
    if (sm->runs.part > 0)
        add_earlier_runs(sm, call, dest);
    tsr_sm_sync(sm);
    return true;
}
