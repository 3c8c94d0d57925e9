/* Scatter-allgather broadcast: a binomial tree deals out P blocks, which then go round a ring.
 * Cost: lg P + P - 1 steps, and as many messages from the root; nobody sends over 2 n bytes.
 * Source: Barnett, Gupta, Payne, Shuler, van de Geijn and Watts, "Interprocessor collective
 * communication library (InterCom)", 1994. */
#include "basic.h"

/* Places count from the root. The subtree of `span` places from `place` on gets those blocks. */
static size_t subtree_bytes(const tsr_blocks_t *blocks, int place, int span)
{
    return tsr_blocks_bytes(blocks, place,
                            span < blocks->parts - place ? span : blocks->parts - place);
}

static void scatter(tsr_group_t *group, const tsr_blocks_t *blocks, int place)
{
    int span = 1;
    while (span < group->size && !(place & span))
        span *= 2;
    if (place != 0)
        tsr_group_recv(group, tsr_basic_around(group, group->rank, -span),
                       tsr_blocks_at(blocks, place), subtree_bytes(blocks, place, span));
    for (span /= 2; span > 0; span /= 2)
        if (place + span < group->size)
            tsr_group_send(group, tsr_basic_around(group, group->rank, span),
                           tsr_blocks_at(blocks, place + span),
                           subtree_bytes(blocks, place + span, span));
}

/* The ring is open before the root, which needs nothing and whose buffer is read-only. */
static void circulate(tsr_group_t *group, const tsr_blocks_t *blocks, int place)
{
    const int next = tsr_basic_around(group, group->rank, 1);
    const int previous = tsr_basic_around(group, group->rank, -1);
    for (int step = 0; step < group->size - 1; step++) {
        const int out = tsr_basic_around(group, place, -step);
        const int in = tsr_basic_around(group, out, -1);
        const size_t out_bytes = tsr_blocks_bytes(blocks, out, 1);
        const size_t in_bytes = tsr_blocks_bytes(blocks, in, 1);
        if (place == 0)
            tsr_group_send(group, next, tsr_blocks_at(blocks, out), out_bytes);
        else if (place == group->size - 1)
            tsr_group_recv(group, previous, tsr_blocks_at(blocks, in), in_bytes);
        else
            tsr_group_sendrecv(group, next, tsr_blocks_at(blocks, out), out_bytes, previous,
                               tsr_blocks_at(blocks, in), in_bytes);
    }
}

bool tsr_basic_broadcast_scatter_allgather(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    const int place = tsr_basic_around(group, group->rank, -call->root);
    const tsr_blocks_t blocks = {.base = place == 0 ? (char *)call->source : call->dest,
                                 .count = call->count,
                                 .width = call->width,
                                 .parts = group->size};
    if (!call->count)
        return true;
    scatter(group, &blocks, place);
    circulate(group, &blocks, place);
    if (place == 0 && !call->skip_root)
        tsr_basic_copy(call->dest, call->source, tsr_basic_bytes(call));
    tsr_basic_pace(group, state, call);
    return true;
}
