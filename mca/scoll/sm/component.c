/* scoll/sm's descriptor, and its choice between staging and moving data directly. */
#include "barrier.h"

/* Bytes for each peer. */
enum {
    MEETING_FROM = 1024,
    MEETING_TO = 32 << 10
};

static inline bool is_large(const tsr_sm_t *sm, tsr_coll_op_t op, const tsr_coll_t *call)
{
    return call->count * call->width > sm->limits[op];
}

static inline bool suits_meeting(const tsr_sm_t *sm, const tsr_coll_t *call)
{
    const size_t bytes = call->count * call->width;
    return sm->takes_turns && bytes >= MEETING_FROM && bytes <= MEETING_TO;
}

#define BY_SIZE(name, op)                                                                          \
    static bool name(tsr_group_t *group, void *state, const tsr_coll_t *call)                      \
    {                                                                                              \
        return (is_large(state, op, call) && tsr_sm_##name##_direct(group, state, call)) ||        \
               tsr_sm_##name##_staged(group, state, call);                                         \
    }

BY_SIZE(broadcast, TSR_COLL_BROADCAST)
BY_SIZE(fcollect, TSR_COLL_FCOLLECT)
BY_SIZE(alltoall, TSR_COLL_ALLTOALL)
BY_SIZE(reduce, TSR_COLL_REDUCE)
BY_SIZE(scan, TSR_COLL_SCAN)

static bool meet_or_alltoall(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    return (suits_meeting(state, call) && tsr_sm_alltoall_meeting(group, state, call)) ||
           alltoall(group, state, call);
}

static const char *explain(const tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    const tsr_sm_t *sm = state;
    if (call->op == TSR_COLL_SYNC)
        return sm->flat ? "flat" : "tree";
    if (call->op == TSR_COLL_COLLECT)
        return "adaptive";
    if (call->op == TSR_COLL_EXCHANGE)
        return "staged";
    if (call->op == TSR_COLL_ALLTOALL && suits_meeting(sm, call) &&
        tsr_sm_can_meet(sm, call, &(tsr_sm_buffers_t){0}))
        return "meeting";

    const bool is_broadcast = call->op == TSR_COLL_BROADCAST;
    const bool is_root = is_broadcast && group->rank == call->root;
    const bool peers_write = !is_root || !call->skip_root;
    const bool peers_read = is_root || call->op == TSR_COLL_REDUCE || call->op == TSR_COLL_SCAN;
    tsr_symm_t place;
    const bool direct = is_large(sm, call->op, call) &&
                        (!peers_write || tsr_sm_direct(call, call->dest, &place)) &&
                        (!peers_read || tsr_sm_direct(call, call->source, &place));
    return direct ? "direct" : "staged";
}

static const tsr_algorithm_t algorithms[] = {
    {TSR_COLL_BROADCAST, "staged", tsr_sm_broadcast_staged},
    {TSR_COLL_BROADCAST, "direct", tsr_sm_broadcast_direct},
    {TSR_COLL_FCOLLECT, "staged", tsr_sm_fcollect_staged},
    {TSR_COLL_FCOLLECT, "direct", tsr_sm_fcollect_direct},
    {TSR_COLL_ALLTOALL, "staged", tsr_sm_alltoall_staged},
    {TSR_COLL_ALLTOALL, "direct", tsr_sm_alltoall_direct},
    {TSR_COLL_ALLTOALL, "meeting", tsr_sm_alltoall_meeting},
    {TSR_COLL_REDUCE, "staged", tsr_sm_reduce_staged},
    {TSR_COLL_REDUCE, "direct", tsr_sm_reduce_direct},
    {TSR_COLL_SCAN, "staged", tsr_sm_scan_staged},
    {TSR_COLL_SCAN, "direct", tsr_sm_scan_direct},
    {TSR_COLL_EXCHANGE, "staged", tsr_sm_records_staged},
    {0},
};

static const tsr_scoll_t functions = {
    .enable = tsr_sm_enable,
    .disable = tsr_sm_disable,
    .sync = tsr_sm_sync_entry,
    .broadcast = broadcast,
    .collect = tsr_sm_collect,
    .fcollect = fcollect,
    .alltoall = meet_or_alltoall,
    .reduce = reduce,
    .scan = scan,
    .algorithms = algorithms,
    .explain = explain,
    .exchange = tsr_sm_records_staged,
};

const tsr_component_t tsr_component = {
    TSR_SCOLL_COMPONENT(functions),
    .name = "sm",
    .summary = "Collectives through shared memory",
    .priority = 50,
    .params = tsr_sm_params,
};
