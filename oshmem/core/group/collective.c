#include "oshmem/core/group/collective.h"

#include "mca/scoll/base/chain.h"
#include "oshmem/core/group/active_set.h"
#include "oshmem/core/group/group.h"
#include "oshmem/core/group/team.h"
#include "oshmem/core/rma/rma.h"
#include "oshmem/core/state/events.h"

/* Finds the group, and notes the call, which `run` ends. */
TSR_INLINE tsr_group_t *find(const char *routine, const tsr_members_t *members, bool idle)
{
    tsr_group_t *const group = members->active_set ? tsr_active_set(routine, members, idle)
                                                   : tsr_team_group(routine, members->team);
    tsr_activity_collective(routine, group);
    return group;
}

TSR_INLINE tsr_group_t *enter(const char *routine, const tsr_members_t *members, bool idle)
{
    tsr_announce(TSR_EVENT_COLLECTIVE, routine, NULL);
    return find(routine, members, idle);
}

static size_t checked_bytes(const char *routine, size_t count, size_t width)
{
    if (TSR_UNLIKELY(count > PTRDIFF_MAX))
        tsr_fatal(routine, "the count is %td.\nIt must not be negative.", (ptrdiff_t)count);
    return tsr_bytes(count, width);
}

TSR_INLINE int run(const tsr_members_t *members, tsr_group_t *group, const tsr_coll_t *call)
{
    if (TSR_UNLIKELY(members->checked))
        *members->checked = *call;
    else
        tsr_scoll_dispatch(group, call);
    tsr_activity_end();
    return 0;
}

/* A compiler clears a structure of this size with a string instruction, whose start-up is a tenth
 * of a barrier. Copying one that it may not assume to be zeros takes a few vector moves. */
__attribute__((used)) static tsr_coll_t blank;

TSR_INLINE tsr_coll_t describe(tsr_coll_op_t op, const char *routine, void *dest,
                               const void *source, size_t count, size_t width)
{
    tsr_coll_t call = blank;
    call.op = op;
    call.routine = routine;
    call.dest = dest;
    call.source = source;
    call.count = count;
    call.width = width;
    return call;
}

int tsr_api_sync(const char *routine, const tsr_members_t *members)
{
    const tsr_coll_t call = describe(TSR_COLL_SYNC, routine, NULL, NULL, 0, 0);
    return run(members, enter(routine, members, false), &call);
}

TSR_INLINE int barrier(const tsr_members_t *members, const tsr_coll_t *call)
{
    tsr_announce(TSR_EVENT_BARRIER, call->routine, NULL);
    tsr_api_quiet(call->routine, SHMEM_CTX_DEFAULT);
    return run(members, find(call->routine, members, false), call);
}

int tsr_api_barrier(const char *routine, const tsr_members_t *members)
{
    const tsr_coll_t call = describe(TSR_COLL_SYNC, routine, NULL, NULL, 0, 0);
    return barrier(members, &call);
}

void tsr_api_barrier_all(void)
{
    static const tsr_members_t world = {.team = SHMEM_TEAM_WORLD};
    static const tsr_coll_t call = {.op = TSR_COLL_SYNC, .routine = "shmem_barrier_all"};
    barrier(&world, &call);
}

int tsr_api_broadcast(const char *routine, const tsr_members_t *members, void *dest,
                      const void *source, size_t count, size_t width, int root)
{
    const size_t bytes = checked_bytes(routine, count, width);
    tsr_group_t *const group = enter(routine, members, count == 0);
    if (root < 0 || root >= group->size)
        tsr_fatal(routine,
                  "PE_root %d is out of range: the %s has %d PEs.\n"
                  "The root is counted within it, from 0.",
                  root, members->active_set ? "active set" : "team", group->size);
    if (group->rank == root)
        tsr_check_symmetric(routine, "source", source, bytes, TSR_READ);
    if (group->rank != root || !members->active_set)
        tsr_check_symmetric(routine, "dest", dest, bytes, TSR_WRITE);
    tsr_coll_t call = describe(TSR_COLL_BROADCAST, routine, dest, source, count, width);
    call.root = root;
    call.skip_root = members->active_set;
    return run(members, group, &call);
}

int tsr_api_collect(const char *routine, const tsr_members_t *members, void *dest,
                    const void *source, size_t count, size_t width)
{
    const size_t bytes = checked_bytes(routine, count, width);
    tsr_group_t *const group = enter(routine, members, count == 0);
    tsr_check_symmetric(routine, "source", source, bytes, TSR_READ);
    const tsr_coll_t call = describe(TSR_COLL_COLLECT, routine, dest, source, count, width);
    return run(members, group, &call);
}

int tsr_api_fcollect(const char *routine, const tsr_members_t *members, void *dest,
                     const void *source, size_t count, size_t width)
{
    const size_t bytes = checked_bytes(routine, count, width);
    tsr_group_t *const group = enter(routine, members, count == 0);
    tsr_check_symmetric(routine, "source", source, bytes, TSR_READ);
    tsr_check_symmetric(routine, "dest", dest, tsr_bytes(bytes, (size_t)group->size), TSR_WRITE);
    const tsr_coll_t call = describe(TSR_COLL_FCOLLECT, routine, dest, source, count, width);
    return run(members, group, &call);
}

int tsr_api_alltoall(const char *routine, const tsr_members_t *members, void *dest,
                     const void *source, ptrdiff_t dest_stride, ptrdiff_t source_stride,
                     size_t count, size_t width)
{
    checked_bytes(routine, count, width);
    tsr_group_t *const group = enter(routine, members, count == 0);
    if (count == 0) {
        dest_stride = source_stride = 1;
    } else {
        const size_t total = tsr_bytes(count, (size_t)group->size);
        tsr_check_strides(routine, dest_stride, source_stride, 1);
        tsr_check_symmetric(routine, "source", source,
                            tsr_strided_extent(total, (size_t)source_stride, 1, width), TSR_READ);
        tsr_check_symmetric(routine, "dest", dest,
                            tsr_strided_extent(total, (size_t)dest_stride, 1, width), TSR_WRITE);
    }
    tsr_coll_t call = describe(TSR_COLL_ALLTOALL, routine, dest, source, count, width);
    call.dest_stride = dest_stride;
    call.source_stride = source_stride;
    return run(members, group, &call);
}

TSR_INLINE int combine(const tsr_members_t *members, tsr_coll_t *call)
{
    const size_t bytes = checked_bytes(call->routine, call->count, call->width);
    tsr_group_t *const group = enter(call->routine, members, bytes == 0);
    tsr_check_symmetric(call->routine, "source", call->source, bytes, TSR_READ);
    tsr_check_symmetric(call->routine, "dest", call->dest, bytes, TSR_WRITE);
    const uintptr_t to = (uintptr_t)call->dest;
    const uintptr_t from = (uintptr_t)call->source;
    if (TSR_UNLIKELY(to != from && (to - from < bytes || from - to < bytes)))
        tsr_fatal(call->routine,
                  "dest %p and source %p overlap within their %zu bytes.\n"
                  "They must be the same array, or apart.",
                  call->dest, call->source, bytes);
    call->combine = tsr_combiner(call->type, call->reduction);
    return run(members, group, call);
}

int tsr_api_reduce(const char *routine, const tsr_members_t *members, void *dest,
                   const void *source, size_t count, size_t width, tsr_type_t type,
                   tsr_operator_t reduction)
{
    tsr_coll_t call = describe(TSR_COLL_REDUCE, routine, dest, source, count, width);
    call.type = type;
    call.reduction = reduction;
    return combine(members, &call);
}

int tsr_api_scan(const char *routine, const tsr_members_t *members, void *dest, const void *source,
                 size_t count, size_t width, tsr_type_t type, bool exclusive)
{
    tsr_coll_t call = describe(TSR_COLL_SCAN, routine, dest, source, count, width);
    call.type = type;
    call.reduction = TSR_SUM;
    call.exclusive = exclusive;
    return combine(members, &call);
}
