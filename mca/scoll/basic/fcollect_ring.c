/* Ring allgather: in each step a member passes on the block that it received in the step before.
 * Cost: P - 1 steps and P - 1 messages of n bytes, each received where it belongs.
 * Source: Thakur, Rabenseifner and Gropp, "Optimization of collective communication operations in
 * MPICH", 2005. */
#include "basic.h"

void tsr_basic_allgather_ring(tsr_group_t *group, const tsr_blocks_t *blocks, const void *own)
{
    const int rank = group->rank;
    tsr_basic_copy(tsr_blocks_at(blocks, rank), own, tsr_blocks_bytes(blocks, rank, 1));
    for (int step = 0; step < group->size - 1; step++) {
        const int out = tsr_basic_around(group, rank, -step);
        const int in = tsr_basic_around(group, out, -1);
        tsr_group_sendrecv(group, tsr_basic_around(group, rank, 1), tsr_blocks_at(blocks, out),
                           tsr_blocks_bytes(blocks, out, 1), tsr_basic_around(group, rank, -1),
                           tsr_blocks_at(blocks, in), tsr_blocks_bytes(blocks, in, 1));
    }
}

bool tsr_basic_fcollect_ring(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)state;
    return tsr_basic_fcollect(group, call, tsr_basic_allgather_ring);
}
