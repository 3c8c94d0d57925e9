/* Collectives: checks a call, finds its group and hands it to the scoll chain. */
#ifndef OSHMEM_CORE_GROUP_COLLECTIVE_H
#define OSHMEM_CORE_GROUP_COLLECTIVE_H

#include <shmem.h>
#include <tessera/scoll.h>

/* Who takes part: a team, or an active set if `size` came from the program. */
typedef struct tsr_members {
    bool active_set;
    shmem_team_t team;
    int start;
    int log_stride;
    int size;
    const long *psync;
    tsr_coll_t *checked; /* if not NULL, gets the checked call, which is then not run */
} tsr_members_t;

#define TSR_TEAM(handle) (&(const tsr_members_t){.team = (handle)})
#define TSR_ACTIVE_SET(first, log, count, sync)                                                    \
    (&(const tsr_members_t){.active_set = true,                                                    \
                            .start = (first),                                                      \
                            .log_stride = (log),                                                   \
                            .size = (count),                                                       \
                            .psync = (sync)})

/* All return 0, for the team forms to pass on. shmem_sync_all names
 * SHMEM_TEAM_WORLD. An active set's broadcast leaves the root's dest alone. A negative int count
 * arrives as a huge size_t and is reported as what it was. */
int tsr_api_sync(const char *routine, const tsr_members_t *members);
int tsr_api_barrier(const char *routine, const tsr_members_t *members);
int tsr_api_broadcast(const char *routine, const tsr_members_t *members, void *dest,
                      const void *source, size_t count, size_t width, int root);
int tsr_api_collect(const char *routine, const tsr_members_t *members, void *dest,
                    const void *source, size_t count, size_t width);
int tsr_api_fcollect(const char *routine, const tsr_members_t *members, void *dest,
                     const void *source, size_t count, size_t width);
int tsr_api_alltoall(const char *routine, const tsr_members_t *members, void *dest,
                     const void *source, ptrdiff_t dest_stride, ptrdiff_t source_stride,
                     size_t count, size_t width);
int tsr_api_reduce(const char *routine, const tsr_members_t *members, void *dest,
                   const void *source, size_t count, size_t width, tsr_type_t type,
                   tsr_operator_t reduction);
int tsr_api_scan(const char *routine, const tsr_members_t *members, void *dest, const void *source,
                 size_t count, size_t width, tsr_type_t type, bool exclusive);

/* The commonest, whose description is a constant. */
void tsr_api_barrier_all(void);

#endif
