/* Which node each member is on, and its rank there.
 *
 * Launchers deal PEs to nodes in blocks or in turn. Such a layout is two numbers, which rank 0
 * proposes and all check against the PEs that they map: lg P short messages. Any other takes a
 * table, and an fcollect of 4 P bytes. */
#include "hier.h"

#include <stdlib.h>
#include <tessera/spml.h>

static bool is_neighbour(const tsr_group_t *group, int rank)
{
    return tsr_symm_ptr(tsr_symm_make(TSR_SEGMENT_HEAP, 0), tsr_group_pe(group, rank)) != NULL;
}

/* For rank 0: its node's first block, and how far it is to the next. */
static tsr_hier_deal_t propose(const tsr_group_t *group)
{
    int block = 1;
    while (block < group->size && is_neighbour(group, block))
        block++;
    int period = block;
    while (period < group->size && !is_neighbour(group, period))
        period++;
    return (tsr_hier_deal_t){block, (period + block - 1) / block};
}

static bool is_dealt(tsr_group_t *group, tsr_hier_t *hier)
{
    if (group->rank == 0)
        hier->deal = propose(group);
    tsr_coll_t call =
        tsr_hier_private_fcollect("scoll/hier", &hier->deal, &hier->deal, sizeof hier->deal);
    call.op = TSR_COLL_BROADCAST;
    call.skip_root = true;
    tsr_scoll_run(group, &call);

    const int own = tsr_hier_member(hier, group->rank).node;
    uint8_t holds = 1;
    for (int rank = 0; rank < group->size; rank++)
        holds &= is_neighbour(group, rank) == (tsr_hier_member(hier, rank).node == own);
    call = tsr_hier_private_fcollect("scoll/hier", &holds, &holds, sizeof holds);
    call.op = TSR_COLL_REDUCE;
    call.type = TSR_UINT8;
    call.reduction = TSR_AND;
    call.combine = tsr_combiner(TSR_UINT8, TSR_AND);
    tsr_scoll_run(group, &call);
    return holds;
}

/* Numbers the nodes in the order of their first members. */
static void tabulate(tsr_group_t *group, tsr_hier_t *hier)
{
    const size_t size = (size_t)group->size;
    int *domains = tsr_calloc(size, sizeof *domains);
    const tsr_coll_t ask =
        tsr_hier_private_fcollect("scoll/hier", domains, &tsr_job()->domain, sizeof *domains);
    tsr_scoll_run(group, &ask);

    /* By domain, which is a world PE: the place of its next member. */
    tsr_hier_member_t *next = tsr_calloc((size_t)tsr_job()->npes, sizeof *next);
    hier->members = tsr_calloc(size, sizeof *hier->members);
    for (size_t rank = 0; rank < size; rank++) {
        tsr_hier_member_t *place = &next[domains[rank]];
        if (place->local == 0)
            place->node = hier->node_count++;
        hier->members[rank] = *place;
        place->local++;
    }
    free(next);
    free(domains);
}

void tsr_hier_divide(tsr_group_t *group, tsr_hier_t *hier)
{
    if (is_dealt(group, hier))
        hier->node_count = hier->deal.nodes;
    else
        tabulate(group, hier);
    if (group->rank == 0 && tsr_verbosity("scoll") >= 20)
        tsr_note("scoll/hier", "%d PEs on %d nodes, by %s", group->size, hier->node_count,
                 hier->members ? "a table" : "a formula");
}
