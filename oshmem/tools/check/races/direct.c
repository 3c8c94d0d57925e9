/* The program's own loads, stores and atomics, from the hooks that oshcc --races links in. A filter
 * keeps most of those to private memory away. Each instruction's accesses are gathered into a run
 * while they are contiguous, and a run goes to the shadow as one act. */
#include "oshmem/tools/check/races/private.h"

#include "oshmem/tools/hooks/view.h"

#include <errno.h>

enum {
    RUNS = 256,
    STACK_MAX = 64 << 20
};

typedef struct run {
    uintptr_t key; /* twice the site, plus 1 for a store; 0 if the slot is free */
    uintptr_t start, end;
    uint64_t time;
} run_t;

typedef struct runs {
    run_t slots[RUNS];
    unsigned count;
    uint8_t used[RUNS];
} runs_t;

static _Atomic uint8_t filter[TSR_FILTER_BYTES];
static atomic_bool pointed;              /* the program has a pointer to another PE's memory */
static uintptr_t stack_start, stack_end; /* the first thread's */
static TSR_PER_THREAD runs_t *runs;
static TSR_PER_THREAD volatile bool busy; /* keeps a signal handler's accesses out */

void tsr_race_watch(uintptr_t start, size_t bytes)
{
    const uintptr_t first = start >> TSR_FILTER_SHIFT;
    const size_t count = ((start + bytes) >> TSR_FILTER_SHIFT) - first + 1;
    for (size_t i = 0; tsr_race_instrumented && i < tsr_min(count, TSR_FILTER_BYTES); i++)
        atomic_store_explicit(&filter[(first + i) % TSR_FILTER_BYTES], 1, memory_order_relaxed);
}

void tsr_race_direct_start(void)
{
    for (int i = TSR_SEGMENT_STATIC; tsr_segment(i); i++)
        if (!tsr_segment(i)->read_only)
            tsr_race_watch((uintptr_t)tsr_segment(i)->base, tsr_segment(i)->size);
}

bool tsr_race_on_first_stack(uintptr_t address)
{
    return address >= stack_start && address < stack_end;
}

/* The other PE whose memory is mapped at an address, or -1. It may shorten the extent. */
static int owner_of(tsr_extent_t *extent)
{
    const tsr_job_t *const job = tsr_job();
    for (int i = 0; pointed && tsr_segment(i); i++) {
        const tsr_segment_t *const segment = tsr_segment(i);
        for (int pe = 0; segment->mapped && pe < job->npes; pe++) {
            const size_t offset = extent->start - (uintptr_t)segment->mapped[pe];
            if (pe != job->pe && segment->mapped[pe] && offset < segment->size) {
                *extent = tsr_span(tsr_symm_make(i, offset),
                                   tsr_min(extent->bytes, segment->size - offset));
                return pe;
            }
        }
    }
    return -1;
}

/* Without the hooks, what the program does through the pointer may synchronise unseen. */
void tsr_race_pointer(const void *address, const void *pointer)
{
    tsr_symm_t place;
    if (!tsr_race_on || !pointer || pointer == address || !tsr_symm_find(address, 1, &place))
        return;
    pointed = true;
    if (!tsr_race_instrumented)
        tsr_race_blind = true;
    tsr_object_t block = {.start = (uintptr_t)address - tsr_symm_offset(place),
                          .size = tsr_segment(tsr_symm_segment(place))->size};
    if (tsr_symm_segment(place) != TSR_SEGMENT_HEAP || tsr_chk_block_at(address, &block))
        tsr_race_watch((uintptr_t)pointer - ((uintptr_t)address - block.start), block.size);
}

/* The act has the time at which the run began. A merged thread may since have passed that on. */
static void record(const run_t *run, unsigned flags)
{
    tsr_extent_t extent = tsr_span(run->start, run->end - run->start);
    const int owner = owner_of(&extent);
    tsr_event_t event = tsr_race_event(
        (tsr_act_t){
            .site = (void *)(run->key / 2),
            .target = owner < 0 ? tsr_job()->pe : owner,
            .context = TSR_DEFAULT_SLOT,
            .flags = (uint16_t)(flags | TSR_BY_CPU | (run->key % 2 ? TSR_WRITES | TSR_FENCED : 0))},
        flags & TSR_ATOMIC);
    event.act.time = run->time;
    if (owner < 0)
        tsr_race_own(event, extent);
    else
        tsr_race_send_access(owner, &event, extent);
    tsr_clock_drop(event.clock);
}

static void flush(void)
{
    for (; runs && runs->count > 0; runs->count--) {
        run_t *const run = &runs->slots[runs->used[runs->count - 1]];
        if (tsr_race_on)
            record(run, 0);
        run->key = 0;
    }
}

/* False for the accesses of a handler, which are not followed. */
static bool begin(void)
{
    if (busy || !tsr_race_on || tsr_chk_in_library())
        return false;
    busy = true;
    return true;
}

void tsr_race_flush(void)
{
    if (busy || !runs || runs->count == 0)
        return;
    busy = true;
    flush();
    busy = false;
}

void tsr_race_thread_ends(void)
{
    tsr_race_flush();
    free(runs);
    runs = NULL;
}

static bool is_symmetric(tsr_extent_t extent)
{
    tsr_symm_t place;
    return tsr_symm_find((const void *)extent.start, extent.bytes, &place);
}

static __attribute__((noinline)) void start_run(uintptr_t key, unsigned slot, uintptr_t start,
                                                size_t bytes)
{
    if (bytes == 0 || !begin())
        return;
    const int error = errno;
    if (!runs) {
        runs = tsr_calloc(1, sizeof *runs);
        tsr_race_thread_seen();
    }
    /* Another PE may be waiting for a store to its memory, and then needs the act at once. */
    tsr_extent_t extent = tsr_span(start, bytes);
    run_t *const run = &runs->slots[slot];
    const bool urgent = key % 2 && run->key != key && owner_of(&extent) >= 0;
    if (run->key)
        record(run, 0);
    else
        runs->used[runs->count++] = (uint8_t)slot;
    *run = (run_t){key, start, start + bytes, tsr_race_time()};
    if (urgent)
        record(run, 0);
    errno = error;
    busy = false;
}

static void on_access(const void *address, size_t bytes, bool stores, void *site)
{
    const uintptr_t start = (uintptr_t)address;
    const uintptr_t key = 2 * (uintptr_t)site + stores;
    const unsigned slot = (key ^ key >> 8) % RUNS;
    if (TSR_LIKELY(runs)) {
        run_t *const run = &runs->slots[slot];
        if (TSR_LIKELY(run->key == key && start <= run->end && start + bytes >= run->start)) {
            run->start = tsr_min(run->start, start);
            run->end = tsr_max(run->end, start + bytes);
            return;
        }
    }
    start_run(key, slot, start, bytes);
}

/* The processor's atomics all count as sequentially consistent. In symmetric memory they
 * synchronise with other PEs too. */
static void before_atomic(const void *address, size_t bytes, bool computes, void *site)
{
    const uintptr_t start = (uintptr_t)address;
    tsr_extent_t extent = tsr_span(start, bytes);
    if (!begin())
        return;
    if (is_symmetric(extent) || owner_of(&extent) >= 0) {
        flush();
        record(&(run_t){2 * (uintptr_t)site + 1, start, start + bytes, tsr_race_time()},
               TSR_ATOMIC | (computes ? TSR_COMPUTES : 0));
    } else if (tsr_race_threads_apart()) {
        flush();
        tsr_race_release(start);
    }
    busy = false;
}

static void after_atomic(const void *address, size_t bytes)
{
    tsr_extent_t extent = tsr_span((uintptr_t)address, bytes);
    if (!begin())
        return;
    const int error = errno;
    const int owner =
        tsr_symm_find(address, bytes, &extent.start) ? tsr_job()->pe : owner_of(&extent);
    if (owner >= 0 || tsr_race_threads_apart())
        flush();
    if (owner >= 0)
        tsr_race_learn(tsr_race_ask_observed(owner, extent.start, extent.bytes));
    else if (tsr_race_threads_apart())
        tsr_race_acquire((uintptr_t)address);
    errno = error;
    busy = false;
}

/* These take the clocks' lock outside any call of the library, so a signal's handler must not. */
static void synchronise(void (*action)(uintptr_t), uintptr_t key)
{
    if (busy)
        return;
    tsr_race_flush();
    busy = true;
    action(key);
    busy = false;
}

static void release(uintptr_t key)
{
    synchronise(tsr_race_release, key);
}

static void acquire(uintptr_t key)
{
    synchronise(tsr_race_acquire, key);
}

/* Threads share local variables of the first one, as OpenMP's do. */
static void thread_begins(void)
{
    tsr_race_thread_begins();
    if (tsr_race_threads_apart())
        tsr_race_watch(stack_start, stack_end - stack_start);
}

TSR_EXPORT const tsr_hook_view_t *tsr_hook_attach_2(void)
{
    static const tsr_hook_view_t view = {.filter = filter,
                                         .access = on_access,
                                         .before_atomic = before_atomic,
                                         .after_atomic = after_atomic,
                                         .release = release,
                                         .acquire = acquire,
                                         .thread_begins = thread_begins,
                                         .merge_threads = tsr_race_merge_threads_soon};
    pthread_attr_t attributes;
    /* A module that is loaded into a running job says nothing about the rest of the program. */
    if (tsr_race_on || atomic_exchange(&tsr_race_instrumented, true))
        return &view;
    tsr_race_thread_begins();
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *low;
        size_t size;
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
        stack_end = (uintptr_t)low + size;
        stack_start = stack_end - tsr_min(size, STACK_MAX);
    }
    return &view;
}
