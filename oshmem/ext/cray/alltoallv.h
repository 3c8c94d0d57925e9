/* Cray's alltoall with blocks of any size. For the generated routines. */
#ifndef OSHMEM_EXT_CRAY_ALLTOALLV_H
#define OSHMEM_EXT_CRAY_ALLTOALLV_H

#include "oshmem/core/group/collective.h"

void tsr_api_alltoallv(const char *routine, const tsr_members_t *members, void *dest,
                       const size_t *dest_offsets, size_t *dest_sizes, const void *source,
                       const size_t *source_offsets, const size_t *source_sizes);

#endif
