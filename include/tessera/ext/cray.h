/* Cray's names for teams. Include <shmemx.h>, not this file. */
#ifndef TESSERA_EXT_CRAY_H
#define TESSERA_EXT_CRAY_H

#define SHMEM_TEAM_NULL SHMEM_TEAM_INVALID
#define SHMEM_TEAM_NODE SHMEM_TEAM_SHARED
#define SHMEM_COLOR_UNDEFINED (-1)

#endif
