/* scoll/hier's parameters, and a group's subgroups. */
#include "hier.h"

#include <stdlib.h>

enum {
    TAG_NODE = 1,
    TAG_LEADERS
};

static size_t fcollect_limit;

static void make_subgroups(const tsr_group_t *group, tsr_hier_t *hier)
{
    const tsr_hier_member_t own = tsr_hier_member(hier, group->rank);
    int *ranks = tsr_calloc((size_t)group->size, sizeof *ranks);
    int count = 0;
    for (int rank = 0; rank < group->size; rank++)
        if (tsr_hier_member(hier, rank).node == own.node)
            ranks[count++] = rank;
    hier->node = tsr_group_subset(group, TAG_NODE, ranks, count);

    if (own.local == 0) {
        for (int rank = 0; rank < group->size; rank++)
            if (tsr_hier_member(hier, rank).local == 0)
                ranks[tsr_hier_member(hier, rank).node] = rank;
        hier->leaders = tsr_group_subset(group, TAG_LEADERS, ranks, hier->node_count);
    }
    free(ranks);
}

/* Neither subgroup has both several nodes and a node of several members, so this recurs once. */
static bool enable(tsr_group_t *group, void **state)
{
    if (group->shared || group->size < 3)
        return false;

    tsr_hier_t *hier = tsr_calloc(1, sizeof *hier);
    tsr_hier_divide(group, hier);
    if (hier->node_count == 1 || hier->node_count == group->size) {
        free(hier->members);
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
    free(hier->members);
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
