#include "oshmem/core/state/state.h"

#include "oshmem/core/state/activity.h"

tsr_state_t tsr_state;
_Thread_local tsr_activity_t tsr_activity __attribute__((tls_model("initial-exec")));

const tsr_job_t *tsr_job(void)
{
    return &tsr_state.job;
}

const tsr_segment_t *tsr_segment(int index)
{
    return index < tsr_state.segment_count ? &tsr_state.segments[index] : NULL;
}

bool tsr_finalizing(void)
{
    return atomic_load(&tsr_state.finalizing);
}

void tsr_not_running(const char *routine)
{
    if (tsr_state.forked)
        tsr_fatal(routine, "called in a forked child, which is not a PE.");
    if (tsr_state.job.npes > 0)
        tsr_fatal(routine,
                  "called after shmem_finalize.\nFinalize later, or call shmem_init again.");
    tsr_fatal(routine, "called before shmem_init.\nCall shmem_init or shmem_init_thread first.");
}
