/* Cray's constants. Include <shmemx.h>, not this file. */
#ifndef TESSERA_EXT_CRAY_H
#define TESSERA_EXT_CRAY_H

#define SHMEM_TEAM_NULL SHMEM_TEAM_INVALID
#define SHMEM_TEAM_NODE SHMEM_TEAM_SHARED
#define SHMEM_COLOR_UNDEFINED (-1)

/* Callers of shmemx_alltoallv size its pSync with this. */
#define _SHMEM_ALLTOALL_SYNC_SIZE SHMEM_ALLTOALL_SYNC_SIZE

#endif
