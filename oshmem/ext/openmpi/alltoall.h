/* The one extension of Open MPI's that is more than another name. For the generated routines. */
#ifndef OSHMEM_EXT_OPENMPI_ALLTOALL_H
#define OSHMEM_EXT_OPENMPI_ALLTOALL_H

#include <stddef.h>

void tsr_api_alltoall_global(const char *routine, void *dest, const void *source, size_t bytes,
                             long *counter);

#endif
