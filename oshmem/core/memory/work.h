/* The work segment: a page for the PE's bell and its news of exits, then tsr_work_alloc's. */
#ifndef OSHMEM_CORE_MEMORY_WORK_H
#define OSHMEM_CORE_MEMORY_WORK_H

/* In the first page too: how many operations have reached the PE, if they are counted. */
#define TSR_WORK_TARGET_COUNT 2048

void tsr_work_start(void);
void tsr_work_stop(void);

#endif
