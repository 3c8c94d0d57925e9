#include "oshmem/core/rma/counting.h"

#include "opal/process/imports.h"
#include "oshmem/core/memory/work.h"
#include "oshmem/core/rma/amo.h"
#include "oshmem/core/state/parameters.h"

#define TARGET_COUNT tsr_symm_make(TSR_SEGMENT_WORK, TSR_WORK_TARGET_COUNT)

bool tsr_counting;

void tsr_counting_start(void)
{
    tsr_counting = tsr_settings.counters || tsr_is_imported("shmemx_pcntr_");
    if (tsr_counting)
        tsr_state.rma_npes = tsr_state.atomic_npes = 0;
}

void tsr_count_slow(shmem_ctx_t ctx, int world_pe, tsr_access_t access)
{
    tsr_context_t *const context = tsr_context(ctx);
    const tsr_amo_t increment = {TSR_AMO_ADD, sizeof(uint64_t), TARGET_COUNT, 1, 0, true};
    tsr_spml_fence(&context->routes);
    tsr_amo_run(&context->routes, &increment, world_pe, TSR_AMO_POSTED, NULL);
    atomic_fetch_add(access == TSR_WRITE ? &context->writes : &context->reads, 1);
}

/* The acquire pairs with the fence above. */
uint64_t tsr_counted_here(void)
{
    const uint64_t *const count = tsr_symm_ptr(TARGET_COUNT, tsr_state.job.pe);
    return __atomic_load_n(count, __ATOMIC_ACQUIRE);
}
