/* scoll/hier's parameters, and how a group is divided into nodes. */
#include "hier.h"

#include <stdlib.h>

enum {
    TAG_NODE = 1,
    TAG_LEADERS
};

static size_t fcollect_limit;

/* Numbers the nodes in the order of their first members. */
static void divide(tsr_group_t *group, tsr_hier_t *hier)
{
    const size_t size = (size_t)group->size;
    int *domains = tsr_calloc(size, sizeof *domains);
    const tsr_coll_t ask =
        tsr_hier_private_fcollect("scoll/hier", domains, &tsr_job()->domain, sizeof *domains);
    tsr_scoll_run(group, &ask);

    /* By domain, which is a world PE: the place of its next member. */
    tsr_hier_member_t *next = tsr_calloc((size_t)tsr_job()->npes, sizeof *next);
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

static void make_subgroups(const tsr_group_t *group, tsr_hier_t *hier)
{
    const tsr_hier_member_t own = hier->members[group->rank];
    int *ranks = tsr_calloc((size_t)group->size, sizeof *ranks);
    int count = 0;
    for (int rank = 0; rank < group->size; rank++)
        if (hier->members[rank].node == own.node)
            ranks[count++] = rank;
    hier->node = tsr_group_subset(group, TAG_NODE, ranks, count);

    if (own.local == 0) {
        for (int rank = 0; rank < group->size; rank++)
            if (hier->members[rank].local == 0)
                ranks[hier->members[rank].node] = rank;
        hier->leaders = tsr_group_subset(group, TAG_LEADERS, ranks, hier->node_count);
    }
    free(ranks);
}

/* Neither subgroup has both several nodes and a node of several members, so this recurs once. */
static bool enable(tsr_group_t *group, void **state)
{
    if (group->shared || group->size < 3)
        return false;

    tsr_hier_t *hier = tsr_calloc(1, sizeof *hier + (size_t)group->size * sizeof hier->members[0]);
    divide(group, hier);
    if (hier->node_count == 1 || hier->node_count == group->size) {
        free(hier);
        return false;
    }
    hier->fcollect_limit = fcollect_limit;
    make_subgroups(group, hier);
    *state = hier;
    return true;
}

static void disable(tsr_group_t *group, void *state)
{
    (void)group;
    tsr_hier_t *hier = state;
    if (hier->leaders)
        tsr_group_free(hier->leaders);
    tsr_group_free(hier->node);
    free(hier);
}

static const char *explain(const tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)group;
    (void)state;
    (void)call;
    return "leaders";
}

static const tsr_param_t params[] = {
    {"fcollect_limit", TSR_PARAM_SIZE, &fcollect_limit, "4m",
     "The largest result of a collect or fcollect through the leaders, who each keep a copy",
     .job_wide = true},
    {0},
};

static const tsr_scoll_t functions = {
    .enable = enable,
    .disable = disable,
    .sync = tsr_hier_sync,
    .broadcast = tsr_hier_broadcast,
    .collect = tsr_hier_collect,
    .fcollect = tsr_hier_fcollect,
    .reduce = tsr_hier_reduce,
    .explain = explain,
};

const tsr_component_t tsr_component = {
    TSR_SCOLL_COMPONENT(functions),
    .name = "hier",
    .summary = "Shared memory inside each node, one leader per node between nodes",
    .priority = 30,
    .params = params,
};
