/* Waiting for a barrier when members share processors.
 *
 * A context switch costs as much as dozens of cache misses. Giving up the processor helps only if a
 * member that has yet to arrive runs on this one. Otherwise it is passed round the members that are
 * already waiting, and comes back late, so for a few switches' time it is better to spin. */
#include "barrier.h"

#include <sched.h>

enum {
    SPIN_TIME = 20000 /* nanoseconds */
};

bool tsr_sm_take_turns(tsr_sm_t *sm)
{
    const int here = sched_getcpu();
    if (atomic_load_explicit(&sm->board->processor, memory_order_relaxed) != here)
        atomic_store_explicit(&sm->board->processor, here, memory_order_relaxed);

    tsr_wait_t wait = {0};
    uint64_t deadline = 0;
    bool gave_way = false;
    for (;;) {
        bool missing = false;
        bool missing_here = false;
        for (int i = 0; i < sm->heads.count && !missing_here; i++) {
            const int rank = sm->heads.ranks[i];
            if (atomic_load_explicit(&tsr_sm_slot(sm, rank)->turn, memory_order_relaxed) >=
                sm->turn)
                continue;
            missing = true;
            missing_here = atomic_load_explicit(&sm->members[rank].board->processor,
                                                memory_order_relaxed) == here;
        }
        if (!missing)
            return gave_way && tsr_wait_was_brief(&wait);
        if (missing_here) {
            tsr_wait_idle(&wait);
            gave_way = true;
        } else if (!deadline) {
            deadline = tsr_now() + SPIN_TIME;
        } else if (tsr_now() > deadline) {
            return false;
        }
    }
}
