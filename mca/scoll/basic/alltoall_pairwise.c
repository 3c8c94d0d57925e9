/* Pairwise alltoall: in step k each member sends to the one k ranks ahead and receives from the one
 * k ranks behind. Strided blocks are packed on the way.
 * Cost: P - 1 messages of n bytes, in P - 1 steps, or in one if they need not wait for receivers.
 * Source: Thakur, Rabenseifner and Gropp, "Optimization of collective communication operations in
 * MPICH", 2005. */
#include "basic.h"

static void pairwise_eager(tsr_group_t *group, const tsr_coll_t *call)
{
    for (int step = 1; step < group->size; step++) {
        const int to = tsr_basic_around(group, group->rank, step);
        tsr_group_send(group, to, tsr_basic_source_at(call, to, 0), tsr_basic_bytes(call));
    }
    for (int step = 1; step < group->size; step++) {
        const int from = tsr_basic_around(group, group->rank, -step);
        tsr_group_recv(group, from, tsr_basic_dest_at(call, from, 0), tsr_basic_bytes(call));
    }
}

static void pairwise_packed(tsr_group_t *group, const tsr_coll_t *call, int to, int from)
{
    const size_t most = tsr_min(call->count, TSR_BASIC_SCRATCH / 2 / call->width);
    tsr_scratch_t scratch;
    char *const out = tsr_basic_scratch_take(&scratch, 2 * most * call->width);
    char *const in = out + most * call->width;
    for (size_t first = 0; first < call->count; first += most) {
        const size_t count = tsr_min(most, call->count - first);
        tsr_basic_copy_elements(call, out, 1, tsr_basic_source_at(call, to, first),
                                call->source_stride, count);
        tsr_group_sendrecv(group, to, out, count * call->width, from, in, count * call->width);
        tsr_basic_copy_elements(call, tsr_basic_dest_at(call, from, first), call->dest_stride, in,
                                1, count);
    }
    tsr_basic_scratch_return(&scratch);
}

bool tsr_basic_alltoall_pairwise(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)state;
    const int rank = group->rank;
    const size_t bytes = tsr_basic_bytes(call);
    const bool contiguous = call->dest_stride == 1 && call->source_stride == 1;
    if (!bytes)
        return true;
    tsr_basic_copy_elements(call, tsr_basic_dest_at(call, rank, 0), call->dest_stride,
                            tsr_basic_source_at(call, rank, 0), call->source_stride, call->count);
    if (contiguous && bytes <= TSR_GROUP_EAGER) {
        pairwise_eager(group, call);
        return true;
    }
    for (int step = 1; step < group->size; step++) {
        const int to = tsr_basic_around(group, rank, step);
        const int from = tsr_basic_around(group, rank, -step);
        if (contiguous)
            tsr_group_sendrecv(group, to, tsr_basic_source_at(call, to, 0), bytes, from,
                               tsr_basic_dest_at(call, from, 0), bytes);
        else
            pairwise_packed(group, call, to, from);
    }
    return true;
}
