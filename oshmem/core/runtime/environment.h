/* The specification's environment variables. */
#ifndef OSHMEM_CORE_RUNTIME_ENVIRONMENT_H
#define OSHMEM_CORE_RUNTIME_ENVIRONMENT_H

#include <stdbool.h>
#include <stddef.h>

/* Whether a heap size is set, and which. A value that is no size is fatal. */
bool tsr_environment_heap_size(size_t *bytes);

/* Once the library runs: prints what SHMEM_VERSION, SHMEM_INFO and SHMEM_DEBUG ask for. */
void tsr_environment_report(void);

#endif
