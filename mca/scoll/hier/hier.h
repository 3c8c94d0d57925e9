/* scoll/hier: shared memory inside each node, and one leader per node between nodes.
 *
 * A node is the members of one tsr_job()->domain, in rank order, and its first member leads it.
 * Every stage is a collective of the node's or the leaders' own group, so other modules move the
 * data. Stages inside a node work on the caller's dest, which keeps them free of staging copies. */
#ifndef MCA_SCOLL_HIER_HIER_H
#define MCA_SCOLL_HIER_HIER_H

#include <tessera/scoll.h>

typedef struct tsr_hier_member {
    int node;  /* its leader's rank among the leaders */
    int local; /* its rank in that node */
} tsr_hier_member_t;

/* Ranks go to `nodes` nodes in turn, `block` at a time. */
typedef struct tsr_hier_deal {
    int block;
    int nodes;
} tsr_hier_deal_t;

typedef struct tsr_hier {
    tsr_group_t *node;
    tsr_group_t *leaders; /* NULL unless this member is one */
    int node_count;
    size_t fcollect_limit;
    tsr_hier_deal_t deal;
    tsr_hier_member_t *members; /* by rank, or NULL if the deal holds */
} tsr_hier_t;

/* Collective. Sets the last two, and node_count. */
void tsr_hier_divide(tsr_group_t *group, tsr_hier_t *hier);

static inline tsr_hier_member_t tsr_hier_member(const tsr_hier_t *hier, int rank)
{
    if (hier->members)
        return hier->members[rank];
    const int block = rank / hier->deal.block;
    return (tsr_hier_member_t){block % hier->deal.nodes,
                               block / hier->deal.nodes * hier->deal.block +
                                   rank % hier->deal.block};
}

tsr_coll_fn_t tsr_hier_sync, tsr_hier_broadcast, tsr_hier_reduce, tsr_hier_collect,
    tsr_hier_fcollect;

/* Broadcasts the first `bytes` of the leader's call->dest to the rest of its node. */
void tsr_hier_spread(const tsr_hier_t *hier, const tsr_coll_t *call, size_t bytes);

/* A call that gathers `bytes` from each member, in private memory. */
static inline tsr_coll_t tsr_hier_private_fcollect(const char *routine, void *dest,
                                                   const void *source, size_t bytes)
{
    return (tsr_coll_t){.op = TSR_COLL_FCOLLECT,
                        .routine = routine,
                        .dest = dest,
                        .source = source,
                        .count = bytes,
                        .width = 1,
                        .local_buffers = true};
}

#endif
