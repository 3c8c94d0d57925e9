#include "oshmem/ext/nonblocking/calls.h"

#include "oshmem/core/group/collective.h"
#include "oshmem/core/group/team.h"
#include "oshmem/ext/nonblocking/queue.h"

#define CHECK_ONLY(handle, call) (&(const tsr_members_t){.team = (handle), .checked = (call)})

static int start(shmem_team_t team, const tsr_coll_t *call, void **request)
{
    tsr_queue_add(tsr_team_group(call->routine, team), call, request);
    return 0;
}

int tsr_api_sync_nb(const char *routine, shmem_team_t team, void **request)
{
    tsr_coll_t call;
    tsr_api_sync(routine, CHECK_ONLY(team, &call));
    return start(team, &call, request);
}

int tsr_api_broadcast_nb(const char *routine, shmem_team_t team, void *dest, const void *source,
                         size_t count, size_t width, int root, void **request)
{
    tsr_coll_t call;
    tsr_api_broadcast(routine, CHECK_ONLY(team, &call), dest, source, count, width, root);
    return start(team, &call, request);
}

int tsr_api_fcollect_nb(const char *routine, shmem_team_t team, void *dest, const void *source,
                        size_t count, size_t width, void **request)
{
    tsr_coll_t call;
    tsr_api_fcollect(routine, CHECK_ONLY(team, &call), dest, source, count, width);
    return start(team, &call, request);
}

int tsr_api_alltoall_nb(const char *routine, shmem_team_t team, void *dest, const void *source,
                        size_t count, size_t width, void **request)
{
    tsr_coll_t call;
    tsr_api_alltoall(routine, CHECK_ONLY(team, &call), dest, source, 1, 1, count, width);
    return start(team, &call, request);
}

int tsr_api_reduce_nb(const char *routine, shmem_team_t team, void *dest, const void *source,
                      size_t count, size_t width, tsr_type_t type, tsr_operator_t reduction,
                      void **request)
{
    tsr_coll_t call;
    tsr_api_reduce(routine, CHECK_ONLY(team, &call), dest, source, count, width, type, reduction);
    return start(team, &call, request);
}
