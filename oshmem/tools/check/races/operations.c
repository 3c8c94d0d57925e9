/* Turns transfers and atomics into acts, and follows the contexts that complete them. */
#include "oshmem/tools/check/races/private.h"

atomic_bool tsr_race_on;
atomic_bool tsr_race_blind;

/* A word whose value a non-blocking atomic will have brought by the next quiet. */
typedef struct tsr_fetch {
    struct tsr_fetch *next;
    int pe;
    tsr_symm_t place;
    size_t bytes;
} fetch_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool slot_taken[TSR_RACE_CONTEXTS];

/* Contexts beyond the last slot share it. */
void tsr_race_context_made(tsr_context_record_t *context)
{
    unsigned slot = TSR_REQUEST_SLOT + 1;
    pthread_mutex_lock(&lock);
    while (slot < TSR_RACE_CONTEXTS - 1 && slot_taken[slot])
        slot++;
    if ((shmem_ctx_t)context->object.start == SHMEM_CTX_DEFAULT)
        slot = TSR_DEFAULT_SLOT;
    slot_taken[slot] = true;
    pthread_mutex_unlock(&lock);
    context->slot = (uint8_t)slot;
}

void tsr_race_context_ends(const tsr_context_record_t *context)
{
    pthread_mutex_lock(&lock);
    slot_taken[context->slot] = false;
    pthread_mutex_unlock(&lock);
}

/* -1 if the context has no such PE. */
static int world_pe(const tsr_context_record_t *context, int pe)
{
    if (context->team != SHMEM_TEAM_WORLD)
        return TSR_REAL(pshmem_team_translate_pe)(context->team, pe, SHMEM_TEAM_WORLD);
    return pe >= 0 && pe < tsr_job()->npes ? pe : -1;
}

static tsr_context_record_t *followed(shmem_ctx_t ctx)
{
    if (!tsr_race_on)
        return NULL;
    tsr_race_flush();
    return tsr_chk_find_context(ctx);
}

static size_t reach(tsr_extent_t extent)
{
    return tsr_chk_extent((ptrdiff_t)extent.stride, extent.bytes, extent.count, 1);
}

/* An act that is over at once need be kept only where others can reach. */
void tsr_race_own(tsr_event_t event, tsr_extent_t extent)
{
    tsr_symm_t place;
    const bool symmetric = tsr_symm_find((const void *)extent.start, reach(extent), &place);
    const bool stacked = tsr_race_on_first_stack(extent.start);
    const bool open = event.act.flags & TSR_OPEN;
    if (!symmetric && !stacked)
        event.act.flags |= TSR_PRIVATE;
    if (open)
        tsr_race_watch(extent.start, reach(extent));
    tsr_shadow_access(&event, extent, symmetric || open || (stacked && tsr_race_threads_apart()));
}

static void access_remote(const tsr_event_t *event, tsr_extent_t extent)
{
    tsr_symm_t place;
    if (!tsr_symm_find((const void *)extent.start, reach(extent), &place))
        return;
    if (event->act.target == event->act.pe) {
        tsr_shadow_access(event, extent, true);
        return;
    }
    extent.start = place;
    tsr_race_send_access(event->act.target, event, extent);
}

static tsr_extent_t extent_of(const tsr_operation_t *operation, const void *start, ptrdiff_t stride)
{
    const size_t block = tsr_chk_bytes(operation->block, operation->width);
    const size_t step = tsr_chk_bytes((size_t)stride, operation->width);
    const tsr_extent_t extent =
        step == block || operation->count == 1
            ? tsr_span((uintptr_t)start, tsr_chk_bytes(block, operation->count))
            : (tsr_extent_t){(uintptr_t)start, block, step, operation->count};
    const bool valid = start && extent.stride >= extent.bytes && reach(extent) - 1 < PTRDIFF_MAX;
    return valid ? extent : (tsr_extent_t){0};
}

/* Transfers that leave the same bytes, as in a benchmark's loop, have one result in any order. */
static uint64_t digest_of(const tsr_operation_t *operation, tsr_symm_t place, tsr_extent_t local)
{
    uint64_t digest = tsr_chk_mix(place, (uint64_t)operation->remote_stride);
    if (operation->fetches)
        return tsr_chk_mix(tsr_chk_mix(digest, (uint64_t)operation->pe), local.start) | 1;
    if (operation->value)
        local = tsr_span((uintptr_t)operation->value, operation->width);
    for (size_t i = 0; i < local.count; i++)
        digest = tsr_chk_mix(
            digest, tsr_chk_hash((const char *)local.start + i * local.stride, local.bytes));
    return digest | 1;
}

static void await_fetch(tsr_context_record_t *context, fetch_t fetch)
{
    pthread_mutex_lock(&lock);
    const fetch_t *const last = context->fetches;
    if (!last || last->pe != fetch.pe || last->place != fetch.place) {
        fetch.next = context->fetches;
        context->fetches = memcpy(tsr_malloc(sizeof fetch), &fetch, sizeof fetch);
    }
    pthread_mutex_unlock(&lock);
}

/* A waiter learns from every write that its word has had, so a writer that runs ahead would hide a
 * wait for too little, or a missing acknowledgement. A line's first few flags are therefore late,
 * and by different times on neighbouring PEs, which lets the waiter see them one by one. */
static void space_flags(const void *site)
{
    enum {
        SITES = 256,
        PER_SITE = 3,
        PAUSES = 24
    };
    static atomic_uint uses[SITES];
    static atomic_uint pauses;
    atomic_uint *const used = &uses[tsr_chk_mix(0, (uintptr_t)site) % SITES];
    if (pauses >= PAUSES || *used >= PER_SITE)
        return;
    ++*used;
    pauses++;
    const long step = 2 * TSR_MILLISECOND;
    nanosleep(&(struct timespec){.tv_nsec = (1 + tsr_job()->pe % 4) * step}, NULL);
}

void tsr_race_operation(const tsr_call_t *call, const tsr_operation_t *operation)
{
    tsr_context_record_t *const context = followed(operation->ctx);
    const int target = context ? world_pe(context, operation->pe) : -1;
    if (target < 0)
        return;
    if ((operation->signal || (operation->type && !operation->fetches)) && !tsr_chk_in_handler())
        space_flags(call->site);
    const tsr_extent_t remote = extent_of(operation, operation->remote, operation->remote_stride);
    const tsr_extent_t local = extent_of(operation, operation->local, operation->local_stride);
    const uint8_t domain = context->of_shared ? TSR_SHARED_DOMAIN : 0;
    const tsr_event_t common =
        tsr_race_event((tsr_act_t){.site = call->site,
                                   .routine = call->number,
                                   .target = target,
                                   .context = context->slot,
                                   .flags = tsr_chk_in_handler() ? TSR_SILENT : 0},
                       true);
    const uint16_t lane = operation->signal ? (uint16_t)tsr_lane((uintptr_t)operation->signal) : 0;

    tsr_symm_t place;
    if (remote.count && tsr_symm_find(operation->remote, reach(remote), &place)) {
        tsr_event_t event = common;
        event.act.lane = lane;
        event.act.type = operation->type ? (uint8_t)operation->type | domain : 0;
        event.act.digest =
            operation->type || !operation->writes ? 0 : digest_of(operation, place, local);
        event.act.flags |=
            (operation->writes ? TSR_WRITES : 0) | (operation->type ? TSR_ATOMIC : 0) |
            (operation->writes || operation->type || !operation->nonblocking ? TSR_FENCED : 0) |
            (operation->nonblocking || !operation->fetches ? TSR_OPEN : 0);
        access_remote(&event, remote);
        if (operation->type && operation->nonblocking)
            await_fetch(context, (fetch_t){NULL, target, place, remote.bytes});

        /* A source has been read once its data, or its signal, is known to have arrived. */
        event = common;
        event.act.flags |= TSR_BUFFER | (operation->fetches ? TSR_WRITES : TSR_FENCED) |
                           (operation->nonblocking ? TSR_OPEN : 0);
        if (operation->fetches)
            event.act.digest = digest_of(operation, place, local);
        else
            event.act.lane =
                lane || remote.bytes > sizeof(uint64_t) ? lane : (uint16_t)tsr_lane(remote.start);
        if (local.count)
            tsr_race_own(event, local);
    }
    if (operation->signal) {
        tsr_event_t event = common;
        event.act.flags |= TSR_WRITES | TSR_ATOMIC | TSR_OPEN | TSR_FENCED;
        access_remote(&event, tsr_span((uintptr_t)operation->signal, sizeof *operation->signal));
    }
    tsr_clock_drop(common.clock);
}

/* An atomic observes the word's writes. Any result also shows that what a fence put before the
 * operation has arrived, which an atomic that writes learns from its own write. */
void tsr_race_fetched(const tsr_operation_t *operation)
{
    const tsr_context_record_t *const context = followed(operation->ctx);
    tsr_symm_t place;
    if (!context || !tsr_symm_find(operation->remote, operation->width, &place))
        return;
    const int target = world_pe(context, operation->pe);
    tsr_clock_t *clock =
        operation->type ? tsr_race_ask_observed(target, place, operation->width) : NULL;
    if (!operation->writes && context->fenced && target >= 0) {
        const tsr_event_t own = tsr_race_event(
            (tsr_act_t){.target = target, .context = context->slot, .flags = TSR_FENCED}, true);
        tsr_race_observe(&clock, &own, 0, 0);
        tsr_clock_drop(own.clock);
    }
    tsr_race_learn(clock);
}

void tsr_race_counted(const tsr_call_t *call, void *dest, const void *source, size_t bytes,
                      long *counter)
{
    for (int pe = 0; pe < tsr_job()->npes; pe++)
        tsr_race_operation(
            call,
            &(tsr_operation_t){.ctx = SHMEM_CTX_DEFAULT,
                               .pe = pe,
                               .remote = (void *)((uintptr_t)dest + (size_t)tsr_job()->pe * bytes),
                               .local = (void *)((uintptr_t)source + (size_t)pe * bytes),
                               .signal = (const uint64_t *)counter,
                               .width = bytes,
                               .block = 1,
                               .count = 1,
                               .writes = true,
                               .nonblocking = true});
}

void tsr_race_fence(shmem_ctx_t ctx)
{
    tsr_context_record_t *const context = followed(ctx);
    if (!context)
        return;
    context->fenced = true;
    tsr_race_state(context->slot, TSR_ALL_TARGETS, TSR_IN_ORDER);
}

static void finish_fetches(shmem_ctx_t ctx, tsr_context_record_t *context)
{
    pthread_mutex_lock(&lock);
    fetch_t *fetch = context->fetches;
    context->fetches = NULL;
    pthread_mutex_unlock(&lock);
    if (fetch)
        TSR_REAL(pshmem_ctx_quiet)(ctx);
    for (fetch_t *next; fetch; fetch = next) {
        tsr_race_learn(tsr_race_ask_observed(fetch->pe, fetch->place, fetch->bytes));
        next = fetch->next;
        free(fetch);
    }
}

void tsr_race_quiet(shmem_ctx_t ctx)
{
    tsr_context_record_t *const context = followed(ctx);
    if (!context)
        return;
    finish_fetches(ctx, context);
    tsr_race_state(context->slot, TSR_ALL_TARGETS, TSR_COMPLETE);
}

void tsr_race_quiet_pes(shmem_ctx_t ctx, const int *pes, size_t count)
{
    tsr_context_record_t *const context = followed(ctx);
    if (!context || !pes)
        return;
    finish_fetches(ctx, context);
    for (size_t i = 0; i < count; i++)
        if (world_pe(context, pes[i]) >= 0)
            tsr_race_state(context->slot, world_pe(context, pes[i]), TSR_COMPLETE);
}
