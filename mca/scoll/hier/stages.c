/* Sync, broadcast and reduce: in to the leaders, across, and out again. With N nodes, the network
 * carries what a group of N would send, whatever the number of PEs. */
#include "hier.h"

static tsr_coll_t dest_from(const tsr_coll_t *call, size_t bytes, int root)
{
    return (tsr_coll_t){.op = TSR_COLL_BROADCAST,
                        .routine = call->routine,
                        .dest = call->dest,
                        .source = call->dest,
                        .count = bytes,
                        .width = 1,
                        .root = root,
                        .skip_root = true,
                        .local_buffers = call->local_buffers};
}

void tsr_hier_spread(const tsr_hier_t *hier, const tsr_coll_t *call, size_t bytes)
{
    const tsr_coll_t spread = dest_from(call, bytes, 0);
    tsr_scoll_run(hier->node, &spread);
}

bool tsr_hier_sync(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)group;
    const tsr_hier_t *hier = state;
    const tsr_coll_t sync = {.op = TSR_COLL_SYNC, .routine = call->routine};
    tsr_scoll_run(hier->node, &sync);
    if (hier->leaders)
        tsr_scoll_run(hier->leaders, &sync);

    /* A byte from the leader releases the node, and the leader need not wait for it to arrive. */
    char token = 0;
    const tsr_coll_t release = {.routine = call->routine, .dest = &token, .local_buffers = true};
    tsr_hier_spread(hier, &release, sizeof token);
    return true;
}

bool tsr_hier_broadcast(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    const tsr_hier_t *hier = state;
    const size_t bytes = call->count * call->width;
    if (bytes == 0)
        return true;

    const tsr_hier_member_t root = tsr_hier_member(hier, call->root);
    const bool at_home = tsr_hier_member(hier, group->rank).node == root.node;
    tsr_coll_t home = *call;
    home.root = root.local;
    tsr_coll_t across = dest_from(call, bytes, root.node);

    /* A root that leads serves the slower network first. Another root's leader needs the data. */
    if (at_home && root.local != 0)
        tsr_scoll_run(hier->node, &home);
    if (group->rank == call->root)
        across.source = call->source;
    if (hier->leaders)
        tsr_scoll_run(hier->leaders, &across);
    if (!at_home)
        tsr_hier_spread(hier, call, bytes);
    else if (root.local == 0)
        tsr_scoll_run(hier->node, &home);
    return true;
}

bool tsr_hier_reduce(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    const tsr_hier_t *hier = state;
    if (call->count == 0)
        return tsr_hier_sync(group, state, call);

    tsr_scoll_run(hier->node, call);
    if (hier->leaders) {
        tsr_coll_t across = *call;
        across.source = call->dest;
        tsr_scoll_run(hier->leaders, &across);
    }
    tsr_hier_spread(hier, call, call->count * call->width);
    return true;
}
