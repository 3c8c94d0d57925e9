/* Non-blocking collectives. The core checks each as it does a blocking one. All return 0. */
#ifndef OSHMEM_EXT_NONBLOCKING_CALLS_H
#define OSHMEM_EXT_NONBLOCKING_CALLS_H

#include <shmem.h>
#include <tessera/scoll.h>

int tsr_api_sync_nb(const char *routine, shmem_team_t team, void **request);
int tsr_api_broadcast_nb(const char *routine, shmem_team_t team, void *dest, const void *source,
                         size_t count, size_t width, int root, void **request);
int tsr_api_fcollect_nb(const char *routine, shmem_team_t team, void *dest, const void *source,
                        size_t count, size_t width, void **request);
int tsr_api_alltoall_nb(const char *routine, shmem_team_t team, void *dest, const void *source,
                        size_t count, size_t width, void **request);
int tsr_api_reduce_nb(const char *routine, shmem_team_t team, void *dest, const void *source,
                      size_t count, size_t width, tsr_type_t type, tsr_operator_t reduction,
                      void **request);

#endif
