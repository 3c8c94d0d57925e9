/* Builds and takes down everything between the launcher and the first routine. For life.c. */
#ifndef OSHMEM_CORE_STARTUP_H
#define OSHMEM_CORE_STARTUP_H

#include <stdbool.h>

/* Both are collective. */
void tsr_start(bool threaded);
void tsr_stop(void);

#endif
