/* Says what this PE's threads are doing: to oshrun when it asks, or else on standard error. */
#ifndef OSHMEM_CORE_STATUS_H
#define OSHMEM_CORE_STATUS_H

/* Once for the process, before it joins the launcher. */
void tsr_status_start(void);

#endif
