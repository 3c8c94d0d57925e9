/* The work segment: a page for the PE's bell and its news of exits, then tsr_work_alloc's. */
#ifndef OSHMEM_CORE_MEMORY_WORK_H
#define OSHMEM_CORE_MEMORY_WORK_H

void tsr_work_start(void);
void tsr_work_stop(void);

#endif
