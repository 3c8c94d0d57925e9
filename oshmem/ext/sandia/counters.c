#include "oshmem/ext/sandia/counters.h"

#include "opal/progress/wait.h"
#include "oshmem/core/rma/counting.h"

shmemx_pcntr_t tsr_api_counters(const char *routine, shmem_ctx_t ctx, bool completes)
{
    tsr_require_running(routine);
    if (!tsr_counting)
        tsr_fatal(routine, "operations are not being counted, since shmem_init saw no use of the "
                           "counters.\nRun with --mca oshmem_counters 1.");
    if (ctx == SHMEM_CTX_INVALID)
        tsr_fatal(routine, "the context is SHMEM_CTX_INVALID, which has no counters.");
    const tsr_context_t *const context = tsr_context(ctx);
    shmemx_pcntr_t counters = {.pending_put = context->writes, .pending_get = context->reads};
    /* An operation is counted after it is issued, so this quiet covers all of those. */
    if (completes) {
        tsr_api_quiet(routine, ctx);
        counters.completed_put = counters.pending_put;
        counters.completed_get = counters.pending_get;
    }
    tsr_wait_poll(); /* programs spin on these */
    counters.target = tsr_counted_here();
    return counters;
}
