/* Tree barrier: arrivals climb a binomial tree and the release comes down it.
 * Cost: 2 lg P steps; at most lg P messages from a member and only 2 (P - 1) in all, which suits
 * PEs that share processors.
 * Source: the tournament barrier in Mellor-Crummey and Scott, "Algorithms for scalable
 * synchronization on shared-memory multiprocessors", 1991. */
#include "basic.h"

bool tsr_basic_barrier_tree(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)state;
    (void)call;
    const int rank = group->rank;
    int bit = 1;
    for (; bit < group->size && !(rank & bit); bit *= 2)
        if (rank + bit < group->size)
            tsr_group_recv(group, rank + bit, NULL, 0);
    if (rank != 0)
        tsr_group_sendrecv(group, rank - bit, NULL, 0, rank - bit, NULL, 0);
    for (bit /= 2; bit > 0; bit /= 2)
        if (rank + bit < group->size)
            tsr_group_send(group, rank + bit, NULL, 0);
    return true;
}
