/* Counting the program's one-sided operations. The fast paths do not count: while counting is on
 * they are closed, and every operation reaches a slow path that calls tsr_count. */
#ifndef OSHMEM_CORE_RMA_COUNTING_H
#define OSHMEM_CORE_RMA_COUNTING_H

#include "oshmem/core/rma/context.h"

extern TSR_HIDDEN bool tsr_counting;

/* At start-up. It closes the fast paths if counting is wanted. */
void tsr_counting_start(void);

void tsr_count_slow(shmem_ctx_t ctx, int world_pe, tsr_access_t access);

/* After the operation has been issued. */
static inline void tsr_count(shmem_ctx_t ctx, int world_pe, tsr_access_t access)
{
    if (TSR_UNLIKELY(tsr_counting))
        tsr_count_slow(ctx, world_pe, access);
}

/* How many operations have had this PE as their target. */
uint64_t tsr_counted_here(void);

#endif
