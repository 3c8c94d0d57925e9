/* A plug-in with one deliberate fault, chosen by a parameter. It has the chain below do the work,
 * as one of the library's own calls, which it declines itself. */
#include <tessera/scoll.h>

enum {
    NONE,
    VALUE,
    OVERRUN,
    SOURCE,
    BITS,
    BARRIER,
    EMPTY,
    ROOT
};

static int fault;

static bool delegate(tsr_group_t *group, const tsr_coll_t *call)
{
    tsr_coll_t inner = *call;
    inner.local_buffers = true;
    inner.skip_root &= fault != ROOT;
    if (!call->local_buffers)
        tsr_scoll_run(group, &inner);
    return !call->local_buffers;
}

/* The library's own barriers on the world stay right, so that the job gets going. */
static bool barrier(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)state;
    return fault == BARRIER && !call->local_buffers && group->stride == 2;
}

static bool broadcast(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)state;
    return delegate(group, call);
}

static bool reduce(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)state;
    if (fault == EMPTY && !call->count && !call->local_buffers)
        return true;
    if (!delegate(group, call))
        return false;
    unsigned char *const dest = call->dest;
    if (group->rank != 1 || call->count <= 7)
        return true;
    if (fault == VALUE && call->type < TSR_FLOAT)
        dest[7 * call->width] ^= 1;
    if (fault == OVERRUN)
        dest[call->count * call->width] ^= 1;
    if (fault == SOURCE && call->source != dest)
        *(unsigned char *)call->source ^= 1;
    /* The other zero compares equal, so only the comparison between PEs can tell. */
    for (size_t i = 0; fault == BITS && call->type == TSR_DOUBLE && i < call->count; i++)
        if (((double *)call->dest)[i] == 0)
            ((double *)call->dest)[i] *= -1;
    return true;
}

static bool forgetful(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)group;
    (void)state;
    return call->count > 0;
}

static bool unwilling(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    return forgetful(group, state, call) && false;
}

static const tsr_algorithm_t algorithms[] = {
    {TSR_COLL_FCOLLECT, "forgetful", forgetful},
    {TSR_COLL_SCAN, "unwilling", unwilling},
    {0},
};

static const tsr_scoll_t table = {
    .sync = barrier, .broadcast = broadcast, .reduce = reduce, .algorithms = algorithms};

static const tsr_param_t params[] = {
    {.name = "fault",
     .type = TSR_PARAM_CHOICE,
     .value = &fault,
     .initial = "none",
     .help = "What to do wrong",
     .choices = "none,value,overrun,source,bits,barrier,empty,root"},
    {0},
};

const tsr_component_t tsr_component = {
    TSR_SCOLL_COMPONENT(table),
    .name = "wrong",
    .summary = "Collectives with a fault",
    .priority = 95,
    .params = params,
};
