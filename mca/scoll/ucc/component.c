/* scoll/ucc's parameter, and which groups it serves. */
#include "private.h"

#include <stdlib.h>

/* It follows test/bench/ucc.sh: see docs/performance.md. */
#define ENABLED_BY_DEFAULT "0"

static bool enabled;
static bool has_seen_world;

static const char *query(void)
{
    return enabled ? NULL : "it is off; --mca scoll_ucc_enable 1 turns it on";
}

/* The world is the first group of all PEs, though scoll/hier's parts of it come before it. */
static bool enable(tsr_group_t *group, void **state)
{
    if (group->shared || group->size == 1)
        return false;
    if (group->size == tsr_job()->npes && !has_seen_world) {
        has_seen_world = true;
        tsr_ucc_start(group);
    }
    *state = tsr_calloc(1, sizeof(tsr_ucc_team_t));
    return true;
}

static void disable(tsr_group_t *group, void *state)
{
    (void)group;
    tsr_ucc_team_free(state);
    free(state);
}

static void close_component(void)
{
    tsr_ucc_stop();
    has_seen_world = false;
}

static const tsr_param_t params[] = {
    {"enable", TSR_PARAM_BOOL, &enabled, ENABLED_BY_DEFAULT,
     "Use UCC for groups that span nodes; with priority 20, only among the nodes' leaders",
     .job_wide = true},
    {0},
};

static const tsr_scoll_t functions = {
    .enable = enable,
    .disable = disable,
    .sync = tsr_ucc_sync,
    .broadcast = tsr_ucc_broadcast,
    .collect = tsr_ucc_collect,
    .fcollect = tsr_ucc_fcollect,
    .alltoall = tsr_ucc_alltoall,
    .reduce = tsr_ucc_reduce,
};

const tsr_component_t tsr_component = {
    TSR_SCOLL_COMPONENT(functions),
    .name = "ucc",
    .summary = "UCC, for switches that reduce and multicast",
    .priority = 40,
    .params = params,
    .query = query,
    .close = close_component,
};
