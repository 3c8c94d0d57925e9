/* K-nomial broadcast: in each step everyone who has the data passes it to k - 1 who do not. k is 4
 * for messages that leave without waiting for their receiver, and 2 for longer ones.
 * Cost: log_k P steps; the root sends (k - 1) log_k P messages of n bytes, and all P - 1.
 * Source: for k = 2, the binomial tree in Thakur, Rabenseifner and Gropp, "Optimization of
 * collective communication operations in MPICH", 2005. */
#include "basic.h"

bool tsr_basic_broadcast_knomial(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    const size_t bytes = tsr_basic_bytes(call);
    const int radix = bytes <= TSR_GROUP_EAGER ? 4 : 2;
    const int place = tsr_basic_around(group, group->rank, -call->root);
    if (!bytes)
        return true;

    /* A member's parent is its place without the lowest non-zero digit. */
    int span = 1;
    while (span < group->size && place % (span * radix) == 0)
        span *= radix;
    if (place != 0)
        tsr_group_recv(group, tsr_basic_around(group, group->rank, -(place % (span * radix))),
                       call->dest, bytes);

    const void *const data = place == 0 ? call->source : call->dest;
    for (span /= radix; span > 0; span /= radix)
        for (int step = span; step < span * radix && place + step < group->size; step += span)
            tsr_group_send(group, tsr_basic_around(group, group->rank, step), data, bytes);

    if (place == 0 && !call->skip_root)
        tsr_basic_copy(call->dest, call->source, bytes);
    tsr_basic_pace(group, state, call);
    return true;
}
