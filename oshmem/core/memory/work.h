/* The work segment: the PE's bell, then pages for tsr_work_alloc. */
#ifndef OSHMEM_CORE_MEMORY_WORK_H
#define OSHMEM_CORE_MEMORY_WORK_H

void tsr_work_start(void);
void tsr_work_stop(void);

#endif
