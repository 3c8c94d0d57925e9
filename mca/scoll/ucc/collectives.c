/* Each call as one or two of UCC's. It has no scan and no strides, so those go to the next module,
 * as do empty and huge calls and whatever this build of UCC says that it lacks. */
#include "private.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    SEGMENT = 8192, /* what one round of progress may move */
    ROUNDS_MAX = 4096,
    BROADCASTS_AHEAD = 256
};

static ucc_coll_buffer_info_t buffer(const void *data, size_t count, ucc_datatype_t type)
{
    return (ucc_coll_buffer_info_t){(void *)data, count, type, UCC_MEMORY_TYPE_HOST};
}

static bool takes(tsr_group_t *group, void *state, const tsr_coll_t *call, size_t blocks)
{
    const size_t bytes = call->count * call->width;
    return !call->local_buffers && bytes > 0 && bytes <= INT_MAX / blocks &&
           tsr_ucc_team_ready(group, state);
}

/* NULL if UCC lacks it, which depends only on what is equal on all members. */
static ucc_coll_req_h prepare(const tsr_ucc_team_t *team, ucc_coll_args_t arguments)
{
    ucc_coll_req_h request;
    arguments.mask = UCC_COLL_ARGS_FIELD_FLAGS;
    const ucc_status_t status = tsr_ucc.collective_init(&arguments, &request, team->handle);
    if (status == UCC_ERR_NOT_SUPPORTED || status == UCC_ERR_NOT_IMPLEMENTED)
        return NULL;
    tsr_ucc_require(status, "begin a collective");
    return request;
}

/* A step may sleep, as UCC does not say whether it has moved anything. So each is followed by as
 * many rounds as the data could need. */
static bool run(ucc_coll_req_h request, size_t bytes)
{
    if (!request)
        return false;
    const size_t rounds = tsr_min(1 + bytes / SEGMENT, ROUNDS_MAX);
    tsr_ucc_require(tsr_ucc.collective_post(request), "start a collective");
    const _Atomic ucc_status_t *const status = (_Atomic ucc_status_t *)&request->status;
    for (tsr_wait_t wait = {0}; *status > UCC_OK;) {
        for (size_t i = 0; i<rounds && * status> UCC_OK; i++)
            tsr_ucc_progress();
        if (*status > UCC_OK)
            tsr_wait_step(&wait);
    }
    tsr_ucc_require(*status, "complete a collective");
    tsr_ucc.collective_finalize(request);
    return true;
}

static void *duplicate(const void *data, size_t bytes)
{
    return memcpy(tsr_malloc(bytes), data, bytes);
}

/* UCX registers a source for writing too, and one outside the heap may be a constant. Returns a
 * copy of such a one, for free(), or else NULL. */
static void *stage(const void *source, size_t bytes)
{
    tsr_symm_t place;
    const bool writable = bytes == 0 || (tsr_symm_find(source, bytes, &place) &&
                                         tsr_symm_segment(place) == TSR_SEGMENT_HEAP);
    return writable ? NULL : duplicate(source, bytes);
}

/* `arguments` lack only the source's address. */
static bool run_from(const tsr_ucc_team_t *team, ucc_coll_args_t arguments, const void *source,
                     size_t source_bytes, size_t bytes)
{
    void *const copy = stage(source, source_bytes);
    arguments.src.info.buffer = copy ? copy : (void *)source;
    const bool done = run(prepare(team, arguments), bytes);
    free(copy);
    return done;
}

static bool barrier(const tsr_ucc_team_t *team)
{
    return run(prepare(team, (ucc_coll_args_t){.coll_type = UCC_COLL_TYPE_BARRIER}), 0);
}

static ucc_coll_req_h prepare_broadcast(const tsr_ucc_team_t *team, void *data, size_t bytes,
                                        int root)
{
    return prepare(team, (ucc_coll_args_t){.coll_type = UCC_COLL_TYPE_BCAST,
                                           .src.info = buffer(data, bytes, UCC_DT_UINT8),
                                           .root = (uint64_t)root});
}

bool tsr_ucc_sync(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    return !call->local_buffers && tsr_ucc_team_ready(group, state) && barrier(state);
}

/* UCC has one buffer, and may write to the root's. A root that ran ahead for ever would fill the
 * others' memory. */
bool tsr_ucc_broadcast(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    tsr_ucc_team_t *const team = state;
    if (!takes(group, team, call, 1))
        return false;
    const size_t bytes = call->count * call->width;
    const bool root = group->rank == call->root;
    void *const copy = root && call->skip_root ? duplicate(call->source, bytes) : NULL;
    if (root && !copy)
        memmove(call->dest, call->source, bytes);
    const bool done =
        run(prepare_broadcast(team, copy ? copy : call->dest, bytes, call->root), bytes);
    free(copy);
    if (done && ++team->broadcasts % BROADCASTS_AHEAD == 0)
        barrier(team);
    return done;
}

static bool gather(const tsr_group_t *group, const tsr_ucc_team_t *team, void *dest,
                   const void *source, size_t bytes)
{
    const size_t total = bytes * (size_t)group->size;
    return run_from(team,
                    (ucc_coll_args_t){.coll_type = UCC_COLL_TYPE_ALLGATHER,
                                      .src.info = buffer(NULL, bytes, UCC_DT_UINT8),
                                      .dst.info = buffer(dest, total, UCC_DT_UINT8)},
                    source, bytes, total);
}

bool tsr_ucc_fcollect(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    return takes(group, state, call, (size_t)group->size) &&
           gather(group, state, call->dest, call->source, call->count * call->width);
}

/* Once the lengths are known it may still decline, since the next module begins afresh. */
bool tsr_ucc_collect(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    if (call->local_buffers || !tsr_ucc_team_ready(group, state))
        return false;
    const uint64_t own = call->count * call->width;
    uint64_t *const lengths = tsr_calloc(2 * (size_t)group->size, sizeof *lengths);
    uint64_t *const offsets = lengths + group->size;
    uint64_t total = 0;
    bool done = gather(group, state, lengths, &own, sizeof own);
    for (int rank = 0; rank < group->size; rank++) {
        offsets[rank] = total;
        total += lengths[rank];
    }
    if (done && total > 0) {
        tsr_symm_check(call->routine, "dest", call->dest, total, TSR_WRITE);
        const ucc_coll_args_t arguments = {
            .coll_type = UCC_COLL_TYPE_ALLGATHERV,
            .flags = UCC_COLL_ARGS_FLAG_COUNT_64BIT | UCC_COLL_ARGS_FLAG_DISPLACEMENTS_64BIT |
                     UCC_COLL_ARGS_FLAG_CONTIG_DST_BUFFER,
            .src.info = buffer(NULL, own, UCC_DT_UINT8),
            .dst.info_v = {call->dest, lengths, offsets, UCC_DT_UINT8, UCC_MEMORY_TYPE_HOST}};
        done = total <= INT_MAX &&
               run_from(state, arguments, own ? call->source : lengths, own, total);
    }
    free(lengths);
    return done;
}

bool tsr_ucc_alltoall(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    if (call->dest_stride != 1 || call->source_stride != 1 ||
        !takes(group, state, call, (size_t)group->size))
        return false;
    const size_t total = call->count * call->width * (size_t)group->size;
    return run_from(state,
                    (ucc_coll_args_t){.coll_type = UCC_COLL_TYPE_ALLTOALL,
                                      .src.info = buffer(NULL, total, UCC_DT_UINT8),
                                      .dst.info = buffer(call->dest, total, UCC_DT_UINT8)},
                    call->source, total, total);
}

/* UCC's allreduce need not add in one order on all members. So where that matters, rank 0 gets the
 * result and broadcasts it. Long doubles and complex products stay with our own arithmetic. */
bool tsr_ucc_reduce(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    static const ucc_datatype_t types[TSR_TYPES] = {[TSR_INT8] = UCC_DT_INT8,
                                                    [TSR_INT16] = UCC_DT_INT16,
                                                    [TSR_INT32] = UCC_DT_INT32,
                                                    [TSR_INT64] = UCC_DT_INT64,
                                                    [TSR_UINT8] = UCC_DT_UINT8,
                                                    [TSR_UINT16] = UCC_DT_UINT16,
                                                    [TSR_UINT32] = UCC_DT_UINT32,
                                                    [TSR_UINT64] = UCC_DT_UINT64,
                                                    [TSR_FLOAT] = UCC_DT_FLOAT32,
                                                    [TSR_DOUBLE] = UCC_DT_FLOAT64,
                                                    [TSR_COMPLEX_FLOAT] = UCC_DT_FLOAT32,
                                                    [TSR_COMPLEX_DOUBLE] = UCC_DT_FLOAT64};
    static const ucc_reduction_op_t operators[TSR_OPERATORS] = {
        [TSR_AND] = UCC_OP_BAND, [TSR_OR] = UCC_OP_BOR,  [TSR_XOR] = UCC_OP_BXOR,
        [TSR_MAX] = UCC_OP_MAX,  [TSR_MIN] = UCC_OP_MIN, [TSR_SUM] = UCC_OP_SUM,
        [TSR_PROD] = UCC_OP_PROD};
    const bool pairs = call->type == TSR_COMPLEX_FLOAT || call->type == TSR_COMPLEX_DOUBLE;
    if (call->type == TSR_LONG_DOUBLE || (pairs && call->reduction != TSR_SUM) ||
        !takes(group, state, call, 1))
        return false;

    const bool exact = call->type < TSR_FLOAT;
    const size_t count = call->count * (pairs ? 2 : 1);
    const size_t bytes = call->count * call->width;
    const bool in_place = call->dest == call->source && (exact || group->rank == 0);
    const ucc_coll_args_t arguments = {.coll_type =
                                           exact ? UCC_COLL_TYPE_ALLREDUCE : UCC_COLL_TYPE_REDUCE,
                                       .flags = in_place ? UCC_COLL_ARGS_FLAG_IN_PLACE : 0,
                                       .src.info = buffer(NULL, count, types[call->type]),
                                       .dst.info = buffer(call->dest, count, types[call->type]),
                                       .op = operators[call->reduction]};
    ucc_coll_req_h spread = exact ? NULL : prepare_broadcast(state, call->dest, bytes, 0);
    if (!exact && !spread)
        return false;
    const bool done = run_from(state, arguments, call->source, in_place ? 0 : bytes, bytes);
    if (done)
        run(spread, bytes);
    else if (spread)
        tsr_ucc.collective_finalize(spread);
    return done;
}
