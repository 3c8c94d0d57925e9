/* scoll/basic's descriptor, and its own choice of algorithm. */
#include "basic.h"

#include <stdlib.h>

static const tsr_algorithm_t algorithms[] = {
    {TSR_COLL_SYNC, "linear", tsr_basic_barrier_linear},
    {TSR_COLL_SYNC, "dissemination", tsr_basic_barrier_dissemination},
    {TSR_COLL_SYNC, "tree", tsr_basic_barrier_tree},
    {TSR_COLL_BROADCAST, "knomial", tsr_basic_broadcast_knomial},
    {TSR_COLL_BROADCAST, "scatter_allgather", tsr_basic_broadcast_scatter_allgather},
    {TSR_COLL_COLLECT, "adaptive", tsr_basic_collect_adaptive},
    {TSR_COLL_COLLECT, "bruck", tsr_basic_collect_bruck},
    {TSR_COLL_COLLECT, "ring", tsr_basic_collect_ring},
    {TSR_COLL_FCOLLECT, "bruck", tsr_basic_fcollect_bruck},
    {TSR_COLL_FCOLLECT, "ring", tsr_basic_fcollect_ring},
    {TSR_COLL_ALLTOALL, "bruck", tsr_basic_alltoall_bruck},
    {TSR_COLL_ALLTOALL, "pairwise", tsr_basic_alltoall_pairwise},
    {TSR_COLL_REDUCE, "recursive_doubling", tsr_basic_reduce_recursive_doubling},
    {TSR_COLL_REDUCE, "rabenseifner", tsr_basic_reduce_rabenseifner},
    {TSR_COLL_REDUCE, "ring", tsr_basic_reduce_ring},
    {TSR_COLL_SCAN, "recursive_doubling", tsr_basic_scan_recursive_doubling},
    {TSR_COLL_SCAN, "linear", tsr_basic_scan_linear},
    {TSR_COLL_EXCHANGE, "direct", tsr_basic_exchange_direct},
    {TSR_COLL_EXCHANGE, "crystal", tsr_basic_exchange_crystal},
    {0},
};

/* Short messages go for few steps and long ones for few bytes. A message that waits for its
 * receiver costs a round trip more, so the limits are multiples of the eager size. */
static tsr_coll_fn_t *choose(const tsr_group_t *group, const tsr_coll_t *call)
{
    const size_t eager = TSR_GROUP_EAGER;
    const size_t size = (size_t)group->size;
    const size_t bytes = tsr_basic_bytes(call);
    switch (call->op) {
    case TSR_COLL_BROADCAST:
        return size > 4 && bytes >= 4 * eager * size ? tsr_basic_broadcast_scatter_allgather
                                                     : tsr_basic_broadcast_knomial;
    case TSR_COLL_COLLECT:
        return tsr_basic_collect_adaptive;
    case TSR_COLL_FCOLLECT:
        return tsr_basic_prefers_bruck(group, bytes * size) ? tsr_basic_fcollect_bruck
                                                            : tsr_basic_fcollect_ring;
    case TSR_COLL_ALLTOALL:
        return size > 4 && bytes <= 512 ? tsr_basic_alltoall_bruck : tsr_basic_alltoall_pairwise;
    case TSR_COLL_REDUCE:
        /* A pair sends the same bytes either way, and halving saves it only arithmetic. */
        if (bytes <= (size == 2 ? 16 * eager : eager))
            return tsr_basic_reduce_recursive_doubling;
        return (size & (size - 1)) && bytes >= 2 * eager * size ? tsr_basic_reduce_ring
                                                                : tsr_basic_reduce_rabenseifner;
    case TSR_COLL_SCAN:
        return bytes >= TSR_BASIC_SCRATCH * size / 2 ? tsr_basic_scan_linear
                                                     : tsr_basic_scan_recursive_doubling;
    case TSR_COLL_EXCHANGE:
        return size > 8 && bytes <= tsr_min(512 * size, 4 * eager) ? tsr_basic_exchange_crystal
                                                                   : tsr_basic_exchange_direct;
    case TSR_COLL_SYNC:
    default:
        return tsr_basic_barrier_dissemination;
    }
}

static bool automatic(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    return choose(group, call)(group, state, call);
}

static const char *explain(const tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)state;
    const tsr_algorithm_t *row = algorithms;
    while (row->name && row->run != choose(group, call))
        row++;
    return row->name;
}

static bool enable(tsr_group_t *group, void **state)
{
    (void)group;
    *state = tsr_calloc(1, sizeof(tsr_basic_t));
    tsr_basic_scratch_retain();
    return true;
}

static void disable(tsr_group_t *group, void *state)
{
    (void)group;
    tsr_basic_t *const basic = state;
    free(basic->offsets);
    free(basic);
    tsr_basic_scratch_release();
}

static const tsr_scoll_t table = {
    .enable = enable,
    .disable = disable,
    .sync = automatic,
    .broadcast = automatic,
    .collect = automatic,
    .fcollect = automatic,
    .alltoall = automatic,
    .reduce = automatic,
    .scan = automatic,
    .algorithms = algorithms,
    .explain = explain,
    .exchange = automatic,
};

/* The framework reads these. The numbers are Open MPI's, each with our nearest algorithm. */
static int forced[TSR_COLL_OPS];

#define FORCES(op, operation, names)                                                               \
    {                                                                                              \
        .name = operation "_alg", .type = TSR_PARAM_CHOICE, .value = &forced[op],                  \
        .initial = "auto", .choices = (names), .job_wide = true,                                   \
        .help = "Algorithm for every " operation ", ahead of rules and of other components",       \
    }

static const tsr_param_t params[] = {
    FORCES(TSR_COLL_SYNC, "barrier",
           "auto=5,linear=0=4,dissemination=2=3=recursive_doubling,tree=1=tournament"),
    FORCES(TSR_COLL_BROADCAST, "broadcast", "auto,knomial=0=1=binomial,scatter_allgather"),
    FORCES(TSR_COLL_COLLECT, "collect", "auto,adaptive,bruck=0=1=2=recursive_doubling,ring=3"),
    FORCES(TSR_COLL_FCOLLECT, "fcollect", "auto,bruck,ring"),
    FORCES(TSR_COLL_ALLTOALL, "alltoall", "auto,bruck,pairwise"),
    FORCES(TSR_COLL_REDUCE, "reduce", "auto,recursive_doubling=0=1=2=4,rabenseifner,ring=3"),
    FORCES(TSR_COLL_SCAN, "scan", "auto,recursive_doubling,linear"),
    FORCES(TSR_COLL_EXCHANGE, "exchange", "auto,direct,crystal=crystal_router"),
    {"exchange_piece", TSR_PARAM_SIZE, &tsr_basic_exchange_piece, "2m",
     "Bytes for each member that the direct record exchange packs at a time", .job_wide = true},
    {0},
};

const tsr_component_t tsr_component = {
    TSR_SCOLL_COMPONENT(table),
    .name = "basic",
    .summary = "Every collective, by messages over any transport",
    .priority = 10,
    .flags = TSR_COMPONENT_FALLBACK,
    .params = params,
};
