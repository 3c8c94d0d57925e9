/* Collect: Bruck's allgather tells everyone all the sizes, and so all the offsets. Either allgather
 * then moves the data; the adaptive form chooses by the total, which by then all members know.
 * Cost: lg P steps and messages for the offsets, then lg P with Bruck's or P - 1 with the ring.
 * Source: see fcollect_bruck.c and fcollect_ring.c. */
#include "basic.h"

static bool collect(tsr_group_t *group, tsr_basic_t *basic, const tsr_coll_t *call,
                    tsr_allgather_t *allgather)
{
    const size_t size = (size_t)group->size;
    const size_t own = tsr_basic_bytes(call);
    if (!basic->offsets)
        basic->offsets = tsr_calloc(size + 1, sizeof *basic->offsets);
    size_t *const offsets = basic->offsets;
    const tsr_blocks_t sizes = {
        .base = (char *)(offsets + 1), .count = size, .width = sizeof own, .parts = group->size};
    tsr_basic_allgather_bruck(group, &sizes, &own);
    for (size_t i = 1; i <= size; i++)
        offsets[i] += offsets[i - 1];

    const size_t total = offsets[size];
    if (!total)
        return true;
    if (!call->local_buffers)
        tsr_symm_check(call->routine, "dest", call->dest, total, TSR_WRITE);
    if (!allgather)
        allgather = tsr_basic_prefers_bruck(group, total) ? tsr_basic_allgather_bruck
                                                          : tsr_basic_allgather_ring;
    allgather(group, &(tsr_blocks_t){.base = call->dest, .offsets = offsets, .parts = group->size},
              call->source);
    return true;
}

bool tsr_basic_collect_adaptive(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    return collect(group, state, call, NULL);
}

bool tsr_basic_collect_bruck(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    return collect(group, state, call, tsr_basic_allgather_bruck);
}

bool tsr_basic_collect_ring(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    return collect(group, state, call, tsr_basic_allgather_ring);
}
