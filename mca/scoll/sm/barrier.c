/* The barrier with no payload. */
#include "barrier.h"

__attribute__((noinline)) uint64_t tsr_sm_await_long(tsr_sm_flag_t *flag, uint64_t value)
{
    uint64_t seen;
    for (tsr_wait_t wait = {0}; (seen = atomic_load_explicit(flag, memory_order_acquire)) < value;)
        tsr_wait_idle(&wait);
    return seen;
}

/* Out of line, so that a pair's way through saves few registers. */
static __attribute__((noinline)) void sync_group(tsr_sm_t *sm)
{
    tsr_sm_begin(sm);
    tsr_sm_barrier(sm, 0);
}

bool tsr_sm_sync_entry(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)group;
    (void)call;
    tsr_sm_t *const sm = state;
    if (sm->pair.own)
        tsr_sm_pair_sync(sm);
    else
        sync_group(sm);
    return true;
}
