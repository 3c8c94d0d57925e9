/* Linear barrier: everyone reports to rank 0, which then releases everyone.
 * Cost: 2 steps; rank 0 sends P - 1 messages and the others 1.
 * Source: the centralised barrier in Mellor-Crummey and Scott, "Algorithms for scalable
 * synchronization on shared-memory multiprocessors", 1991. */
#include "basic.h"

bool tsr_basic_barrier_linear(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)state;
    (void)call;
    if (group->rank != 0) {
        tsr_group_sendrecv(group, 0, NULL, 0, 0, NULL, 0);
        return true;
    }
    for (int rank = 1; rank < group->size; rank++)
        tsr_group_recv(group, rank, NULL, 0);
    for (int rank = 1; rank < group->size; rank++)
        tsr_group_send(group, rank, NULL, 0);
    return true;
}
