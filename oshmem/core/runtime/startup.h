/* Builds and takes down everything between the launcher and the first routine. For init.c. */
#ifndef OSHMEM_CORE_RUNTIME_STARTUP_H
#define OSHMEM_CORE_RUNTIME_STARTUP_H

#include <stdbool.h>

/* All are collective. tsr_leave is the part of tsr_stop that the other PEs depend on. Only
 * after the `last` may oshrun let them outlive a failure of this PE. */
void tsr_start(bool threaded);
void tsr_leave(const char *routine, bool last);
void tsr_stop(void);

#endif
