/* Counts are exact. Time is too, except for small transfers and polls, which cost less than reading
 * the clock: once a site has made many that were quick, they only mark the thread as inside, and
 * sampler.c finds their time. */
#include "opal/util/binding.h"
#include "output.h"
#include "tables.h"

#include <string.h>

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))

enum {
    SMALL_BYTES = 4096,
    QUICK_NS = 2000,
    TIMED_CALLS = 1000
};

tsr_tables_t tsr_tables = {.lock = PTHREAD_MUTEX_INITIALIZER};
static tsr_thread_log_t no_log; /* it has no site, which saves the usual case a test */
static _Thread_local tsr_thread_log_t *own __attribute__((tls_model("initial-exec"))) = &no_log;
static tsr_thread_log_t *vacant_logs; /* under the lock */
static pthread_key_t thread_end;
static tsr_site_t no_site;

static inline bool is_on(void)
{
    /* Pairs with the store in tsr_profile_switch, which follows tsr_profile_prepare. */
    return atomic_load_explicit(&tsr_tables.on, memory_order_acquire);
}

static tsr_site_t *open_site(const tsr_thread_log_t *log)
{
    return atomic_load_explicit(&log->call.open, memory_order_relaxed);
}

static void close_call(tsr_thread_log_t *log)
{
    atomic_store_explicit(&log->call.open, NULL, memory_order_relaxed);
}

static void break_run(tsr_thread_log_t *log, tsr_site_t *found)
{
    if (log->call.pending & TSR_PENDING_RUN)
        tsr_polling_end(log, found);
    tsr_write(&log->call.polls, 0);
}

static void stop_clock(tsr_thread_log_t *log);

static void vacate(void *argument)
{
    tsr_thread_log_t *log = argument;
    stop_clock(log); /* it may have been cancelled in a call */
    close_call(log);
    break_run(log, NULL);
    uint64_t now = tsr_profile_time();
    uint64_t life = tsr_sampler_life(log, now);
    log->vacant = true;
    tsr_add(&log->earlier_lives, life);
    tsr_write(&log->vacated, now);
    own = &no_log;
    pthread_mutex_lock(&tsr_tables.lock);
    log->next_vacant = vacant_logs;
    vacant_logs = log;
    pthread_mutex_unlock(&tsr_tables.lock);
}

static NOINLINE tsr_thread_log_t *take_log(void)
{
    pthread_mutex_lock(&tsr_tables.lock);
    uint64_t now = tsr_profile_time();
    tsr_thread_log_t *log = vacant_logs;
    if (log) {
        vacant_logs = log->next_vacant;
        tsr_add(&log->timed, now - tsr_read(&log->vacated));
    } else {
        log = tsr_calloc(1, sizeof *log + (size_t)tsr_tables.npes * sizeof log->flows[0]);
        memcpy((void *)log->quick, (void *)no_log.quick, sizeof log->quick);
        log->vacant = true;
        log->older = tsr_tables.logs;
        log->number = log->older ? log->older->number + 1 : 0;
        tsr_tables.logs = log;
    }
    tsr_tables.threads++;
    pthread_mutex_unlock(&tsr_tables.lock);
    clockid_t clock;
    pthread_getcpuclockid(pthread_self(), &clock);
    log->processor_clock = clock;
    log->first = log->last = now;
    log->vacant = false;
    if (log->number > 0)
        pthread_setspecific(thread_end, log);
    return own = log;
}

static tsr_thread_log_t *own_log(void)
{
    return own != &no_log ? own : take_log();
}

static inline size_t hash_of(const void *caller)
{
    return (uintptr_t)caller / 4 % TSR_HASH_SIZE;
}

static NOINLINE tsr_site_t *add_site(const char *routine, tsr_kind_t kind, const void *caller,
                                     size_t bytes)
{
    tsr_site_t *site = tsr_calloc(1, sizeof *site);
    site->caller = caller;
    site->routine = routine;
    site->kind = kind;
    site->usual_bytes = bytes <= SMALL_BYTES ? bytes : 0;
    site->patience = 1;
    tsr_write(&site->join_at, site->patience);
    site->thread = own->number;
    site->same_hash = own->hash[hash_of(caller)];
    site->same_log = own->sites;
    pthread_mutex_lock(&tsr_tables.lock);
    site->older = tsr_tables.sites;
    site->number = site->older ? site->older->number + 1 : 0;
    tsr_tables.sites = site;
    pthread_mutex_unlock(&tsr_tables.lock);
    own->sites = site;
    return own->hash[hash_of(caller)] = site;
}

static inline void count_flow(tsr_thread_log_t *log, int pe, tsr_kind_t kind, size_t bytes)
{
    if ((unsigned)pe < (unsigned)tsr_tables.npes) {
        tsr_add(&log->flows[pe][kind].calls, 1);
        tsr_add(&log->flows[pe][kind].bytes, bytes);
    }
}

static ALWAYS_INLINE void count_call(tsr_thread_log_t *log, tsr_site_t *site, tsr_kind_t kind,
                                     size_t bytes, int pe, const void *remote)
{
    tsr_add(&site->calls, 1);
    if ((int)kind >= TSR_DATA_KINDS) {
        site->last_remote = (uintptr_t)remote;
        return;
    }
    if (bytes != site->usual_bytes) {
        tsr_add(&site->other_calls, 1);
        tsr_add(&site->other_bytes, bytes);
        tsr_add(&log->sizes[kind][tsr_size_class(bytes)], 1);
    }
    count_flow(log, pe, kind, bytes);
    uintptr_t step = pe == site->last_pe ? (uintptr_t)remote - site->last_remote : 0;
    site->last_remote = (uintptr_t)remote;
    if ((intptr_t)step <= 0 || step != site->last_step) {
        tsr_add(&site->uneven, 1);
        site->last_pe = pe;
        site->last_step = step;
    }
}

NOINLINE tsr_call_state_t *tsr_profile_enter_any(const char *routine, const void *caller,
                                                 size_t bytes, int pe, const void *remote,
                                                 tsr_kind_t kind)
{
    if (!is_on())
        return NULL;
    /* Fortran's calls always come here, since no site has their C caller. */
    caller = tsr_program_site(routine, (void *)caller);
    routine = tsr_program_routine(routine);
    tsr_thread_log_t *log = own_log();
    tsr_site_t *site = log->hash[hash_of(caller)];
    while (site && (site->caller != caller || site->routine != routine))
        site = site->same_hash;
    if (!site)
        site = add_site(routine, kind, caller, bytes);
    count_call(log, site, kind, bytes, pe, remote);
    /* A handler's calls are inside the call that runs it, which has their time. */
    if (open_site(log))
        return NULL;
    if (site->sampled && bytes <= SMALL_BYTES) {
        log->quick[hash_of(caller)] = site;
    } else {
        log->call.pending |= TSR_PENDING_CLOCK;
        log->open_bytes = bytes;
        log->open_pe = pe;
        tsr_write(&log->opened, tsr_clock());
    }
    /* Releases `opened` to sampler.c and snapshot.c. */
    atomic_store_explicit(&log->call.open, site, memory_order_release);
    return &log->call;
}

/* The usual case calls nothing, and so has no registers to save. The site was published before. */
static ALWAYS_INLINE tsr_call_state_t *enter(const char *routine, const void *caller, size_t bytes,
                                             int pe, const void *remote, tsr_kind_t kind)
{
    if (!is_on())
        return NULL;
    tsr_thread_log_t *log = own;
    tsr_site_t *site = log->quick[hash_of(caller)];
    if (site->caller != caller || site->routine != routine ||
        (kind != TSR_KIND_POLL && bytes > SMALL_BYTES) || open_site(log))
        return tsr_profile_enter_any(routine, caller, bytes, pe, remote, kind);
    atomic_store_explicit(&log->call.open, site, memory_order_relaxed);
    count_call(log, site, kind, bytes, pe, remote);
    return &log->call;
}

#define ENTRY(name, kind)                                                                          \
    tsr_call_state_t *name(const char *routine, const void *caller, size_t bytes, int pe,          \
                           const void *remote)                                                     \
    {                                                                                              \
        return enter(routine, caller, bytes, pe, remote, kind);                                    \
    }

ENTRY(tsr_profile_enter_put, TSR_KIND_PUT)
ENTRY(tsr_profile_enter_get, TSR_KIND_GET)
ENTRY(tsr_profile_enter_atomic, TSR_KIND_ATOMIC)
ENTRY(tsr_profile_enter_poll, TSR_KIND_POLL)

static void trace(tsr_part_event_t event)
{
    uint64_t index = atomic_fetch_add_explicit(&tsr_tables.trace_count, 1, memory_order_relaxed);
    if (index < tsr_tables.trace_limit) {
        tsr_tables.trace[index].event = event;
        /* Acquired by add_events in snapshot.c. */
        atomic_store_explicit(&tsr_tables.trace[index].full, true, memory_order_release);
    }
}

/* Closes the call, if it is being timed. */
static void stop_clock(tsr_thread_log_t *log)
{
    if (!(log->call.pending & TSR_PENDING_CLOCK))
        return;
    uint64_t now = tsr_clock();
    uint64_t start = tsr_read(&log->opened);
    uint64_t time = now - start > tsr_tables.clock_cost ? now - start - tsr_tables.clock_cost : 1;
    tsr_site_t *site = open_site(log);
    close_call(log);
    log->call.pending &= ~(unsigned)TSR_PENDING_CLOCK;
    tsr_add(&site->time, time);
    tsr_add(&log->timed, time);
    tsr_write(&log->last, now - tsr_read(&tsr_tables.paused_for));
    /* Releases `timed` to sampler.c. */
    atomic_store_explicit(&log->opened, 0, memory_order_release);
    if (tsr_tables.trace) {
        trace((tsr_part_event_t){start - tsr_tables.origin, time, log->open_bytes, site->number,
                                 log->open_pe});
    } else if (log->open_bytes <= SMALL_BYTES &&
               (site->kind <= TSR_KIND_ATOMIC || site->kind == TSR_KIND_POLL)) {
        site->small_time += time;
        if (++site->small_calls >= TIMED_CALLS && site->small_time < site->small_calls * QUICK_NS) {
            site->sampled = true;
            tsr_sampler_watch(log);
        }
    }
}

void tsr_profile_leave_slowly(tsr_call_state_t *call)
{
    tsr_thread_log_t *log = (tsr_thread_log_t *)call;
    tsr_site_t *site = open_site(log);
    stop_clock(log);
    close_call(log);
    /* A polling loop may well fence or quiet. */
    if (site->kind != TSR_KIND_ORDER)
        break_run(log, NULL);
    else if (call->pending & TSR_PENDING_RUN && !tsr_is_in_run(site))
        tsr_polling_join(log, site);
}

static NOINLINE void leave_repeat(tsr_thread_log_t *log, tsr_site_t *site)
{
    stop_clock(log);
    if (tsr_read(&log->call.polls) >= tsr_read(&site->join_at))
        tsr_polling_join(log, site);
    close_call(log);
}

static NOINLINE void leave_news(tsr_thread_log_t *log, tsr_site_t *found)
{
    stop_clock(log);
    break_run(log, found);
    close_call(log);
}

static ALWAYS_INLINE uint64_t digest(const char *data, size_t bytes)
{
    uint64_t sum = 0;
    if (bytes >= sizeof sum) {
        for (size_t at = 0; at + sizeof sum < bytes; at += sizeof sum)
            sum = (sum + tsr_profile_bits(data + at, sizeof sum)) * 31;
        return sum + tsr_profile_bits(data + bytes - sizeof sum, sizeof sum);
    }
    if (bytes == sizeof(uint32_t))
        return tsr_profile_bits(data, sizeof(uint32_t));
    for (size_t at = 0; at < bytes; at++)
        sum = sum << 8 | (unsigned char)data[at];
    return sum;
}

/* A poll finds a place that is new to it, an old value, or a change. Data is read only at a place
 * that was read before. */
static ALWAYS_INLINE void leave_poll(tsr_thread_log_t *log, uint64_t value, const void *data,
                                     size_t bytes)
{
    tsr_site_t *site = open_site(log);
    /* Fibonacci hashing spreads evenly spaced places over the slots. */
    uint64_t key = site->last_remote + (uint32_t)((uint32_t)site->last_pe * 0x61c88647u);
    size_t slot = (uint32_t)key * 0x9e3779b1u / (UINT32_MAX / TSR_SEEN_SIZE + 1);
    bool known = log->seen[slot].key == key;
    if (known && bytes)
        value = digest(data, bytes);
    if (known && log->seen[slot].value == value) {
        uint64_t polls = tsr_read(&log->call.polls) + 1;
        tsr_write(&log->call.polls, polls);
        if (polls >= tsr_read(&site->join_at) || log->call.pending & TSR_PENDING_CLOCK)
            leave_repeat(log, site);
        else
            close_call(log);
        return;
    }
    log->seen[slot].key = key;
    log->seen[slot].value = value;
    if (log->call.pending) {
        leave_news(log, known ? site : NULL);
    } else {
        tsr_write(&log->call.polls, 0);
        close_call(log);
    }
}

void tsr_profile_leave_with_value(tsr_call_state_t *call, uint64_t value)
{
    if (call)
        leave_poll((tsr_thread_log_t *)call, value, NULL, 0);
}

void tsr_profile_leave_with_data(tsr_call_state_t *call, const void *data, size_t bytes)
{
    if (call && bytes == sizeof(uint64_t))
        leave_poll((tsr_thread_log_t *)call, 0, data, sizeof(uint64_t));
    else if (call && bytes <= TSR_POLLED_BYTES)
        leave_poll((tsr_thread_log_t *)call, 0, data, bytes);
    else
        tsr_profile_leave(call);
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

/* The library has yet to check the arguments. Returns the number of members, or 0. */
static int count_members(shmem_team_t team, int start, int log_stride, int size)
{
    if (!is_on())
        return 0;
    if (size < 0)
        size = pshmem_team_n_pes(team);
    if (size <= 0 || log_stride < 0 || log_stride > 30 || start < 0 ||
        start + ((int64_t)(size - 1) * (1 << log_stride)) >= tsr_tables.npes)
        return 0;
    return size;
}

static tsr_range_t *range_of(int first, int stride, int count)
{
    tsr_thread_log_t *log = own_log();
    size_t hash = (unsigned)first + 7 * (unsigned)stride + 31 * (unsigned)count;
    tsr_range_t **chain = &log->ranges[hash % (sizeof log->ranges / sizeof(tsr_range_t *))];
    for (tsr_range_t *range = *chain; range; range = range->same_hash)
        if (range->first == first && range->stride == stride && range->count == count)
            return range;
    tsr_range_t *range = tsr_calloc(1, sizeof *range);
    *range = (tsr_range_t){.first = first, .stride = stride, .count = count, .same_hash = *chain};
    pthread_mutex_lock(&tsr_tables.lock);
    range->older = tsr_tables.ranges;
    range->number = range->older ? range->older->number + 1 : 0;
    tsr_tables.ranges = range;
    pthread_mutex_unlock(&tsr_tables.lock);
    return *chain = range;
}

/* Every team is evenly spaced in the world. */
void tsr_profile_contribute(shmem_team_t team, int start, int log_stride, int size,
                            tsr_reach_t reach, size_t bytes)
{
    size = count_members(team, start, log_stride, size);
    if (size > 0 && reach != TSR_REACH_ALL) {
        start = pshmem_team_my_pe(team) + (reach == TSR_REACH_EXCLUSIVE);
        size -= start;
    }
    if (size <= 0)
        return;
    int stride = 1 << log_stride;
    if (team != SHMEM_TEAM_WORLD) {
        int next = pshmem_team_translate_pe(team, start + (size > 1), SHMEM_TEAM_WORLD);
        start = pshmem_team_translate_pe(team, start, SHMEM_TEAM_WORLD);
        stride = size > 1 ? next - start : 1;
    }
    tsr_range_t *range = range_of(start, stride, size);
    tsr_add(&range->calls, 1);
    tsr_add(&range->bytes, bytes);
}

size_t tsr_profile_spread(shmem_team_t team, int start, int log_stride, int size, int root,
                          size_t bytes)
{
    size = count_members(team, start, log_stride, size);
    if (size == 0 || root >= size)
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

size_t tsr_profile_blocks(shmem_team_t team, int start, int log_stride, int size,
                          const size_t *sizes)
{
    if (!is_on() || !sizes || log_stride < 0 || log_stride > 30)
        return 0;
    size_t total = 0;
    const int members = size < 0 ? pshmem_team_n_pes(team) : size;
    for (int64_t i = 0; i < members && start + (i << log_stride) < tsr_tables.npes; i++)
        total += sizes[i] *
                 tsr_profile_spread(team, (int)(start + (i << log_stride)), 0, 1, -1, sizes[i]);
    return total;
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

static const char nothing[] = "";

/* A poll counts next to nothing between its marks, where the sampler sees the time anyway. */
static NOINLINE void count_nothing(void)
{
    static tsr_entry_t *volatile entry = tsr_profile_enter_poll; /* not inlined, as in a wrapper */
    tsr_profile_leave(entry(nothing, &no_site, 0, 0, NULL));
}

/* Counts calls in a log that nothing else knows of. */
static double measure_call_cost(void)
{
    enum {
        ROUNDS = 8,
        CALLS = 256
    };
    void (*volatile wrapper)(void) = count_nothing;
    tsr_thread_log_t *log = tsr_calloc(1, sizeof *log + sizeof log->flows[0]);
    tsr_site_t site = {.caller = &no_site, .routine = nothing};
    log->quick[hash_of(&no_site)] = &site;
    own = log;
    tsr_tables.on = true;
    uint64_t least = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start = tsr_clock();
        for (int i = 0; i < CALLS; i++)
            wrapper();
        least = tsr_min(least, tsr_clock() - start);
    }
    tsr_tables.on = false;
    own = &no_log;
    free(log);
    return (double)least / CALLS;
}

void tsr_profile_prepare(size_t trace_events)
{
    tsr_tables.pe = pshmem_my_pe();
    tsr_tables.npes = pshmem_n_pes();
    tsr_tables.trace_limit = trace_events;
    if (trace_events > 0)
        tsr_tables.trace = tsr_calloc(trace_events, sizeof *tsr_tables.trace);
    tsr_tables.call_cost = measure_call_cost();
    tsr_tables.clock_cost = UINT64_MAX;
    for (int i = 0; i < 100; i++) {
        uint64_t before = tsr_clock();
        tsr_tables.origin = tsr_clock();
        if (tsr_tables.origin - before < tsr_tables.clock_cost)
            tsr_tables.clock_cost = tsr_tables.origin - before;
    }
    tsr_write(&tsr_tables.paused_at, tsr_tables.origin);
    for (size_t i = 0; i < TSR_HASH_SIZE; i++)
        no_log.quick[i] = &no_site;
    pthread_key_create(&thread_end, vacate);
    take_log();
    tsr_sampler_start();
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
    if (on)
        tsr_sampler_resume();
    else if (own != &no_log)
        break_run(own, NULL);
}
