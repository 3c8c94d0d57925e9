/* A collective's members and buffers. match.c compares the calls. */
#include "oshmem/tools/check/private.h"

#include <stdarg.h>

enum {
    REQUESTS = 256,
    LOG_STRIDE_MAX = 30
};

typedef struct set_record {
    tsr_object_t object; /* its address is the stream's id */
    tsr_stream_t stream;
} set_record_t;

static tsr_registry_t sets = {.lock = PTHREAD_RWLOCK_INITIALIZER};

/* The latest non-blocking collectives. A wait for an older one never counts as blocked. */
static struct {
    _Atomic(shmemx_request_handle_t) handle;
    _Atomic uint64_t unmatched; /* its ticket, until all members have started it */
} requests[REQUESTS];
static _Atomic uint64_t tickets;

void tsr_chk_sets_start(void)
{
    tsr_registry_clear(&sets);
    for (size_t i = 0; i < REQUESTS; i++)
        requests[i].unmatched = 0;
}

void tsr_chk_matched(uint64_t serial)
{
    atomic_compare_exchange_strong(&requests[serial % REQUESTS].unmatched, &serial, 0);
}

uint64_t tsr_chk_meet_world(const tsr_call_t *call, const char *identity, const char *arguments,
                            uint64_t amount)
{
    tsr_chk_listening(call);
    tsr_stream_t *const stream = &tsr_chk_find_team(SHMEM_TEAM_WORLD)->blocking;
    const uint64_t key = tsr_race_arrive(stream, false, true);
    const uint64_t sum =
        tsr_chk_meet(call, stream, &(tsr_meeting_t){identity, arguments, "", amount});
    tsr_race_depart(stream, key);
    return sum;
}

/* As in the library, a set is one sequence of calls, or with threads one for each pSync. */
static tsr_stream_t *set_stream(const tsr_call_t *call, const tsr_collective_t *c, char *scope)
{
    const tsr_job_t *const job = tsr_job();
    sprintf(scope, " on the active set of PE_start %d, logPE_stride %d, PE_size %d", c->PE_start,
            c->logPE_stride, c->PE_size);
    const int shift = c->PE_size > 1 ? c->logPE_stride : 0;
    if (c->PE_start < 0 || c->PE_size < 1 || shift < 0 || shift > LOG_STRIDE_MAX ||
        c->PE_start + ((int64_t)(c->PE_size - 1) << shift) >= job->npes)
        tsr_chk_fail(call, "the call%s names PEs that the job of %d does not have.", scope,
                     job->npes);
    const int distance = job->pe - c->PE_start;
    if (distance < 0 || distance % (1 << shift) || distance >> shift >= c->PE_size)
        tsr_chk_fail(call, "this PE is not in%s.\nOnly its members may make the call.",
                     scope + strlen(" on"));
    if (!tsr_chk_any_threaded && c->PE_size == job->npes)
        return &tsr_chk_find_team(SHMEM_TEAM_WORLD)->blocking;

    tsr_symm_t psync = 0;
    if (tsr_chk_any_threaded)
        tsr_symm_find(c->pSync, sizeof *c->pSync, &psync);
    uint64_t id = tsr_chk_mix(3, (uint64_t)c->PE_start << 32 | (uint64_t)c->PE_size);
    id = tsr_chk_mix(tsr_chk_mix(id, (uint64_t)shift), psync) >> 1;
    set_record_t *set = (set_record_t *)tsr_registry_find(&sets, (const void *)(uintptr_t)id);
    if (!set) {
        set = tsr_malloc(sizeof *set);
        *set = (set_record_t){
            {.start = id, .size = 1},
            {.id = id, .leader = c->PE_start, .rank = distance >> shift, .size = c->PE_size}};
        tsr_registry_add(&sets, &set->object);
    }
    return &set->stream;
}

/* NULL for SHMEM_TEAM_INVALID. */
static tsr_stream_t *team_stream(const tsr_collective_t *c, char *scope)
{
    tsr_team_record_t *const team = tsr_chk_find_team(c->team);
    if (!team)
        return NULL;
    if (c->team != SHMEM_TEAM_WORLD)
        sprintf(scope, " on a team of %d led by PE %d", team->blocking.size, team->blocking.leader);
    return c->nonblocking ? &team->nonblocking : &team->blocking;
}

/* The library never writes a pSync, so it must hold the initial value at every call. */
static void check_psync(const tsr_call_t *call, const long *psync)
{
    tsr_symm_t place;
    if (!tsr_symm_find(psync, sizeof *psync, &place))
        return;
    tsr_chk_remote(call, psync, sizeof *psync, TSR_OWN_PE);
    const size_t room = tsr_min(tsr_chk_room(psync), tsr_segment(tsr_symm_segment(place))->size -
                                                         tsr_symm_offset(place));
    for (size_t i = 0; i < tsr_min(SHMEM_SYNC_SIZE, room / sizeof *psync); i++)
        if (psync[i] != SHMEM_SYNC_VALUE)
            tsr_chk_fail(call,
                         "pSync is uninitialised: pSync[%zu] is %#lx.\nSet all its %d elements to "
                         "SHMEM_SYNC_VALUE before the first use.",
                         i, (unsigned long)psync[i], SHMEM_SYNC_SIZE);
}

typedef struct sizes {
    size_t source, dest;
} sizes_t;

/* `gathered` is the sum of the members' counts. */
static sizes_t check_buffers(const tsr_call_t *call, const tsr_collective_t *c,
                             const tsr_stream_t *stream, size_t gathered)
{
    size_t source = tsr_chk_bytes(c->count, c->width);
    size_t dest = source;
    bool may_overlap = c->dest == c->source;
    if (c->shape == TSR_SHAPE_BROADCAST) {
        source = stream->rank == c->PE_root ? source : 0;
        dest = stream->rank == c->PE_root && c->active_set ? 0 : dest;
    } else if (c->shape == TSR_SHAPE_COLLECT || c->shape == TSR_SHAPE_FCOLLECT) {
        dest = tsr_chk_bytes(gathered, c->width);
        may_overlap = false;
    } else if (c->shape == TSR_SHAPE_ALLTOALL) {
        source = tsr_chk_extent(c->sst, 1, gathered, c->width);
        dest = tsr_chk_extent(c->dst, 1, gathered, c->width);
        /* Strided arrays may interleave. */
        may_overlap = c->dest != c->source && (c->sst > 1 || c->dst > 1);
    }
    tsr_chk_remote(call, c->source, source, TSR_OWN_PE);
    tsr_chk_remote(call, c->dest, dest, TSR_OWN_PE);
    if (!may_overlap)
        tsr_chk_apart(call, "dest and source", c->dest, dest, c->source, source);
    tsr_chk_apart(call, "dest and pWrk", c->dest, dest, c->pWrk, c->width);
    tsr_chk_apart(call, "source and pWrk", c->source, source, c->pWrk, c->width);
    return (sizes_t){source, dest};
}

uint64_t tsr_chk_collective(const tsr_call_t *call, const tsr_collective_t *collective,
                            const char *format, ...)
{
    char scope[TSR_TEXT] = "";
    tsr_stream_t *const stream = collective->active_set ? set_stream(call, collective, scope)
                                                        : team_stream(collective, scope);
    if (!stream)
        return 0;
    char text[TSR_TEXT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const tsr_meeting_t meeting = {collective->identity, text, scope, collective->count};

    if (collective->active_set)
        check_psync(call, collective->pSync);
    if (collective->shape == TSR_SHAPE_BARRIER)
        tsr_chk_quiet(call, SHMEM_CTX_DEFAULT);
    tsr_chk_listening(call);

    const uint64_t key = tsr_race_arrive(stream, collective->nonblocking,
                                         collective->shape != TSR_SHAPE_BROADCAST ||
                                             stream->rank == collective->PE_root);
    uint64_t ticket = 0;
    size_t gathered = tsr_chk_bytes(collective->count, (size_t)stream->size);
    if (collective->nonblocking) {
        ticket = ++tickets;
        requests[ticket % REQUESTS].handle = NULL;
        requests[ticket % REQUESTS].unmatched = ticket;
        tsr_chk_post(call, stream, &meeting, ticket);
    } else {
        gathered = tsr_chk_meet(call, stream, &meeting);
    }
    const sizes_t sizes = check_buffers(call, collective, stream, gathered);
    /* A source is ready when its owner arrives, and a result needs the others. */
    tsr_race_buffer(call, collective, sizes.source, false);
    if (!collective->nonblocking)
        tsr_race_depart(stream, key);
    const bool untouched = collective->shape == TSR_SHAPE_BROADCAST && sizes.source &&
                           collective->dest == collective->source;
    tsr_race_buffer(call, collective, untouched ? 0 : sizes.dest, true);
    return ticket;
}

void tsr_chk_requested(uint64_t ticket, shmemx_request_handle_t handle)
{
    requests[ticket % REQUESTS].handle = handle;
}

void tsr_chk_await(const tsr_call_t *call, shmemx_request_handle_t handle, bool blocks)
{
    tsr_chk_quiet(call, SHMEM_CTX_DEFAULT);
    for (size_t i = 0; blocks && handle && tickets && i < REQUESTS; i++) {
        const uint64_t ticket = requests[i].unmatched;
        if (ticket && requests[i].handle == handle)
            tsr_chk_block(&(tsr_blockage_t){.text = " for a collective that not all have started",
                                            .unmatched = &requests[i].unmatched,
                                            .ticket = ticket});
    }
}
