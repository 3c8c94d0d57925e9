/* A PE that has waited a while in shmem_finalize tells the next PE how many collectives it made on
 * the world. A PE that has begun more can never finish. If some PEs have finalized and some have
 * not, one of the first kind is followed by one of the second, so one message each is enough. */
#include "oshmem/core/farewell.h"

#include "oshmem/core/context.h"

enum {
    PATIENCE = 200000000
}; /* nanoseconds */

tsr_world_calls_t tsr_world_calls;

static _Atomic uint64_t send_at;     /* 0: nothing to send */
static _Atomic uint64_t their_limit; /* the previous PE's calls, plus 1; 0: it is still there */

static _Atomic uint64_t set_calls;

void tsr_set_call_begins(const char *routine)
{
    atomic_store_explicit(&tsr_world_calls.routine, routine, memory_order_relaxed);
    atomic_fetch_add_explicit(&set_calls, 1, memory_order_relaxed);
}

static void on_farewell(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    (void)origin;
    uint64_t calls;
    memcpy(&calls, message->header, sizeof calls);
    their_limit = calls + 1;
}

void tsr_farewell_start(void)
{
    tsr_world_calls.begun = 0;
    set_calls = 0;
    send_at = 0;
    their_limit = 0;
    tsr_am_register(TSR_AM_FAREWELL, on_farewell);
}

void tsr_farewell_begin(void)
{
    send_at = tsr_now() + PATIENCE;
}

void tsr_farewell_check(void)
{
    const tsr_job_t *const job = &tsr_state.job;
    const uint64_t calls = tsr_world_calls.begun + set_calls;
    if (their_limit && calls >= their_limit)
        tsr_fatal(
            tsr_world_calls.routine,
            "this collective can never end: PE %d has finalized or exited without calling it.\n"
            "All PEs must make the same collective calls. To stop early, use "
            "shmem_global_exit.",
            (job->pe + job->npes - 1) % job->npes);
    if (send_at && tsr_now() > send_at && atomic_exchange(&send_at, 0))
        tsr_am_send(&tsr_default_context.routes, (job->pe + 1) % job->npes,
                    &(tsr_am_t){TSR_AM_FAREWELL, false, &calls, sizeof calls, NULL, 0});
}
