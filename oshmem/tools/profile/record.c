/* Counts are exact. Time is too, except for small transfers and polls, which cost less than reading
 * the clock: while those at a site stay quick, about one in 64 is timed and stands for the rest. A
 * slow one counts only for itself, so a PE that loses its processor does not inflate the estimate.
 */
#include "output.h"
#include "tables.h"

#include <string.h>

enum {
    SMALL_BYTES = 4096,
    QUICK_NS = 2000,
    FIRST_SAMPLES = 16
};

tsr_tables_t tsr_tables = {.lock = PTHREAD_MUTEX_INITIALIZER};
static _Thread_local tsr_thread_log_t *own __attribute__((tls_model("initial-exec")));

static inline bool is_on(void)
{
    /* Pairs with the store in tsr_profile_switch, which follows tsr_profile_prepare. */
    return atomic_load_explicit(&tsr_tables.on, memory_order_acquire);
}

static __attribute__((noinline)) tsr_thread_log_t *add_log(void)
{
    tsr_thread_log_t *log =
        tsr_calloc(1, sizeof *log + (size_t)tsr_tables.npes * sizeof log->flows[0]);
    log->first = log->last = tsr_clock() - tsr_read(&tsr_tables.paused_for);
    pthread_mutex_lock(&tsr_tables.lock);
    log->older = tsr_tables.logs;
    log->number = log->older ? log->older->number + 1 : 0;
    tsr_tables.logs = log;
    pthread_mutex_unlock(&tsr_tables.lock);
    return own = log;
}

static tsr_thread_log_t *own_log(void)
{
    return own ? own : add_log();
}

static __attribute__((noinline)) tsr_site_t *add_site(tsr_site_t **chain, const char *routine,
                                                      tsr_kind_t kind, const void *caller)
{
    tsr_site_t *site = tsr_calloc(1, sizeof *site);
    site->caller = caller;
    site->routine = routine;
    site->kind = kind;
    site->thread = own->number;
    site->same_hash = *chain;
    pthread_mutex_lock(&tsr_tables.lock);
    site->older = tsr_tables.sites;
    site->number = site->older ? site->older->number + 1 : 0;
    tsr_tables.sites = site;
    pthread_mutex_unlock(&tsr_tables.lock);
    return *chain = site;
}

static inline void count_flow(tsr_thread_log_t *log, int pe, tsr_kind_t kind, size_t bytes)
{
    if (pe >= 0 && pe < tsr_tables.npes) {
        tsr_add(&log->flows[pe][kind].calls, 1);
        tsr_add(&log->flows[pe][kind].bytes, bytes);
    }
}

static bool may_be_sampled(tsr_kind_t kind, size_t bytes)
{
    return (kind <= TSR_KIND_ATOMIC && bytes <= SMALL_BYTES) || kind == TSR_KIND_POLL;
}

static inline __attribute__((always_inline)) void
count_call(tsr_thread_log_t *log, tsr_site_t *site, size_t bytes, int pe, const void *remote)
{
    tsr_kind_t kind = site->kind;
    tsr_add(&site->calls, 1);
    if ((int)kind >= TSR_DATA_KINDS)
        return;
    tsr_add(&site->bytes, bytes);
    tsr_add(&log->sizes[kind][bytes ? 64 - __builtin_clzll(bytes) : 0], 1);
    count_flow(log, pe, kind, bytes);
    uintptr_t step = pe == site->last_pe ? (uintptr_t)remote - site->last_remote : 0;
    site->last_remote = (uintptr_t)remote;
    if ((intptr_t)step <= 0 || step != site->last_step) {
        tsr_add(&site->uneven, 1);
        site->last_pe = pe;
        site->last_step = step;
    }
}

static inline tsr_site_t **chain_of(tsr_thread_log_t *log, const void *caller)
{
    return &log->hash[(uintptr_t)caller / 4 % TSR_HASH_SIZE];
}

static inline bool is_due(const tsr_site_t *site, size_t bytes)
{
    return tsr_read(&site->calls) >= site->next_sample || bytes > SMALL_BYTES;
}

static __attribute__((noinline)) tsr_thread_log_t *enter_slowly(const char *routine,
                                                                tsr_kind_t kind, const void *caller,
                                                                size_t bytes, int pe,
                                                                const void *remote)
{
    tsr_thread_log_t *log = own_log();
    tsr_site_t *site = *chain_of(log, caller);
    while (site && (site->caller != caller || site->routine != routine))
        site = site->same_hash;
    if (!site)
        site = add_site(chain_of(log, caller), routine, kind, caller);
    bool due = is_due(site, bytes);
    count_call(log, site, bytes, pe, remote);
    /* A handler's calls are inside the call that runs it, which has their time. */
    if (!due || atomic_load_explicit(&log->open, memory_order_relaxed))
        return NULL;
    tsr_add(&site->timed, 1);
    log->open_bytes = bytes;
    log->open_pe = pe;
    tsr_write(&log->opened, tsr_clock());
    /* Releases `opened` to add_open_call in snapshot.c. */
    atomic_store_explicit(&log->open, site, memory_order_release);
    return log;
}

/* The usual case calls nothing, and so has no registers to save. */
tsr_thread_log_t *tsr_profile_enter(const char *routine, tsr_kind_t kind, const void *caller,
                                    size_t bytes, int pe, const void *remote)
{
    if (!is_on())
        return NULL;
    tsr_site_t *site = own ? *chain_of(own, caller) : NULL;
    if (!site || site->caller != caller || site->routine != routine || is_due(site, bytes))
        return enter_slowly(routine, kind, caller, bytes, pe, remote);
    count_call(own, site, bytes, pe, remote);
    return NULL;
}

static void trace(tsr_part_event_t event)
{
    uint64_t index = atomic_fetch_add_explicit(&tsr_tables.trace_count, 1, memory_order_relaxed);
    if (index < tsr_tables.trace_limit) {
        tsr_tables.trace[index].event = event;
        /* Acquired by add_events in snapshot.c. */
        atomic_store_explicit(&tsr_tables.trace[index].full, true, memory_order_release);
    }
}

void tsr_profile_stop_clock(tsr_thread_log_t *log)
{
    uint64_t now = tsr_clock();
    uint64_t start = tsr_read(&log->opened);
    uint64_t time = now - start > tsr_tables.clock_cost ? now - start - tsr_tables.clock_cost : 1;
    tsr_site_t *site = atomic_load_explicit(&log->open, memory_order_relaxed);
    atomic_store_explicit(&log->open, NULL, memory_order_relaxed);
    tsr_add(&site->time, time);
    tsr_write(&log->last, now - tsr_read(&tsr_tables.paused_for));
    if (tsr_tables.trace) {
        trace((tsr_part_event_t){start - tsr_tables.origin, time, log->open_bytes, site->number,
                                 log->open_pe});
    } else if (time < QUICK_NS && may_be_sampled(site->kind, log->open_bytes)) {
        tsr_add(&site->samples, 1);
        tsr_add(&site->sample_time, time);
        /* An uneven gap does not fall in step with the program's loops. */
        log->random = log->random * 1664525 + 1013904223;
        if (tsr_read(&site->samples) >= FIRST_SAMPLES)
            site->next_sample = tsr_read(&site->calls) + 32 + (log->random >> 26);
    }
}

int tsr_profile_world_pe(shmem_ctx_t ctx, int pe)
{
    shmem_team_t team;
    if (ctx == SHMEM_CTX_DEFAULT || !is_on())
        return pe;
    if (pshmem_ctx_get_team(ctx, &team) != 0)
        return -1;
    return team == SHMEM_TEAM_WORLD ? pe : pshmem_team_translate_pe(team, pe, SHMEM_TEAM_WORLD);
}

size_t tsr_profile_spread(shmem_team_t team, int start, int log_stride, int size, int root,
                          size_t bytes)
{
    if (!is_on())
        return 0;
    if (size < 0)
        size = pshmem_team_n_pes(team);
    /* The library has yet to check the arguments. */
    if (size < 0 || log_stride < 0 || log_stride > 30 || start < 0 ||
        start + ((int64_t)(size - 1) * (1 << log_stride)) >= tsr_tables.npes || root >= size)
        return 0;
    if (root < 0 || start + (root << log_stride) == pshmem_team_my_pe(team))
        for (int i = 0; i < size; i++)
            if (i != root)
                count_flow(
                    own_log(),
                    pshmem_team_translate_pe(team, start + (i << log_stride), SHMEM_TEAM_WORLD),
                    TSR_KIND_COLLECTIVE, bytes);
    return (size_t)size;
}

size_t tsr_profile_records(shmem_team_t team, const shmemx_array_t *arrays, size_t narrays,
                           const size_t *count, const int *pes, size_t offset, size_t stride)
{
    int size = is_on() ? pshmem_team_n_pes(team) : 0;
    if (size <= 0 || !arrays || narrays == 0 || !count || !arrays->data ||
        *count > arrays->capacity ||
        (!pes && (offset > arrays->size || arrays->size - offset < sizeof *pes)))
        return 0;
    size_t width = 0;
    for (size_t i = 0; i < narrays; i++)
        width += arrays[i].size;
    const char *next = pes ? (const char *)pes : (const char *)arrays->data + offset;
    size_t step = pes ? stride : arrays->size;
    size_t *records = tsr_calloc((size_t)size, sizeof *records);
    for (size_t left = *count; left > 0; left--, next += step) {
        int pe;
        memcpy(&pe, next, sizeof pe);
        if (pe >= 0 && pe < size)
            records[pe]++;
    }
    for (int i = 0; i < size; i++)
        if (records[i] > 0)
            count_flow(own_log(), pshmem_team_translate_pe(team, i, SHMEM_TEAM_WORLD),
                       TSR_KIND_COLLECTIVE, records[i] * width);
    free(records);
    return *count * width;
}

void tsr_profile_prepare(size_t trace_events)
{
    tsr_tables.pe = pshmem_my_pe();
    tsr_tables.npes = pshmem_n_pes();
    tsr_tables.trace_limit = trace_events;
    if (trace_events > 0)
        tsr_tables.trace = tsr_calloc(trace_events, sizeof *tsr_tables.trace);
    tsr_tables.clock_cost = UINT64_MAX;
    for (int i = 0; i < 100; i++) {
        uint64_t before = tsr_clock();
        tsr_tables.origin = tsr_clock();
        if (tsr_tables.origin - before < tsr_tables.clock_cost)
            tsr_tables.clock_cost = tsr_tables.origin - before;
    }
    tsr_write(&tsr_tables.paused_at, tsr_tables.origin);
    add_log();
}

void tsr_profile_switch(bool on)
{
    pthread_mutex_lock(&tsr_tables.lock);
    if (on && !is_on())
        tsr_add(&tsr_tables.paused_for, tsr_clock() - tsr_read(&tsr_tables.paused_at));
    else if (!on && is_on())
        tsr_write(&tsr_tables.paused_at, tsr_clock());
    tsr_tables.on = on;
    pthread_mutex_unlock(&tsr_tables.lock);
}
