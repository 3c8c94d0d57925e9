/* Dissemination barrier: in step k each member signals the one 2^k ranks ahead, and so has heard,
 * at first or second hand, from twice as many as before.
 * Cost: lg P steps and lg P messages from every member.
 * Source: Hensgen, Finkel and Manber, "Two algorithms for barrier synchronization", 1988. */
#include "basic.h"

bool tsr_basic_barrier_dissemination(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)state;
    (void)call;
    for (int distance = 1; distance < group->size; distance *= 2)
        tsr_group_sendrecv(group, tsr_basic_around(group, group->rank, distance), NULL, 0,
                           tsr_basic_around(group, group->rank, -distance), NULL, 0);
    return true;
}
