/* The operations that are held. They go when a quiet demands it, or else, since every operation
 * must arrive in the end, on a timer. The newest to each PE go first, then the rest; among each,
 * atomics and signals lead, in an order that the seed gives. A pause lets the target act on a flag
 * that has overtaken its data. Holds and pauses are long for a line's first uses, and then ever
 * rarer. */
#include "oshmem/core/diagnosis/checker.h"
#include "oshmem/tools/hostile/hostile.h"

#include <stdlib.h>
#include <tessera/job.h>
#include <tessera/wait.h>
#include <time.h>

enum {
    HELD_MAX = 128,
    COPIES_MAX = 64 << 20,
    SITES = 4096,
    FIRST_USES = 2,
    LONG_DELAYS = 64 /* on one PE, whatever the number of lines */
};

typedef struct entry {
    tsr_held_t held;
    uint64_t serial;
    uint64_t fence; /* the serial of the first operation after a fence that follows it, or 0 */
    uint64_t deadline;
    bool done;
} entry_t;

typedef struct site {
    uint64_t uses; /* the batches that had an operation of its */
    uint64_t batch;
} site_t;

typedef struct turn {
    uint64_t rank;
    size_t index;
} turn_t;

static const uint64_t second = 1000 * TSR_MILLISECOND;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static entry_t entries[HELD_MAX];
static size_t count, copied_bytes;
static uint64_t serial = 1, batch = 1;
static uint64_t alarm_time; /* when the timer's thread wakes; 0 until it is started */
static site_t sites[SITES];
static unsigned long_delays;

/* The place in a page does not change from run to run. */
static site_t *site_of(const tsr_held_t *held)
{
    return &sites[(uintptr_t)held->site % SITES];
}

static uint64_t pause_of(const site_t *site)
{
    if (site->uses < FIRST_USES && long_delays < LONG_DELAYS)
        return 50 * TSR_MILLISECOND;
    return (site->uses & (site->uses - 1)) == 0 ? TSR_MILLISECOND : 0;
}

static struct timespec to_timespec(uint64_t time)
{
    return (struct timespec){(time_t)(time / second), (long)(time % second)};
}

/* Atomics on one word keep their order, as they do on any network. */
static bool must_precede(const entry_t *first, const tsr_held_t *next, uint64_t next_serial)
{
    const tsr_held_t *const held = &first->held;
    if (first->done || held->ctx != next->ctx || held->pe != next->pe || held->unfenced ||
        next->unfenced)
        return false;
    return (first->fence && first->fence <= next_serial) ||
           (held->atomic && next->atomic && held->remote == next->remote);
}

static void deliver(size_t index)
{
    entry_t *const entry = &entries[index];
    if (entry->done)
        return;
    for (size_t i = index; i-- > 0;)
        if (must_precede(&entries[i], &entry->held, entry->serial))
            deliver(i);
    site_t *const site = site_of(&entry->held);
    if (site->batch != batch) {
        const struct timespec pause = to_timespec(pause_of(site));
        if (pause.tv_nsec)
            nanosleep(&pause, NULL);
        long_delays += site->uses < FIRST_USES;
        *site = (site_t){site->uses + 1, batch};
    }
    entry->held.run(&entry->held);
    entry->done = true;
    if (entry->fence || entry->held.atomic)
        TSR_REAL(pshmem_fence)();
}

static void end_batch(void)
{
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        if (!entries[i].done) {
            entries[left++] = entries[i];
        } else if (entries[i].held.copied) {
            copied_bytes -= entries[i].held.bytes;
            free(entries[i].held.local);
        }
    }
    if (left < count)
        TSR_REAL(pshmem_quiet)();
    count = left;
    batch++;
}

static int by_rank(const void *left, const void *right)
{
    const turn_t *const a = left;
    const turn_t *const b = right;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static void drain(shmem_ctx_t ctx, int pe)
{
    const uint64_t seed =
        tsr_chk_mix((uint64_t)tsr_check_options().seed << 32, (uint64_t)tsr_job()->pe);
    turn_t turns[HELD_MAX];
    size_t chosen = 0;
    for (size_t i = count; i-- > 0;) {
        const tsr_held_t *const held = &entries[i].held;
        if ((ctx != SHMEM_CTX_INVALID && held->ctx != ctx) ||
            (pe != TSR_EVERY_PE && held->pe != pe))
            continue;
        size_t newer = 0;
        while (newer < chosen && entries[turns[newer].index].held.pe != held->pe)
            newer++;
        const uint64_t class = (newer == chosen ? 0U : 2U) + !(held->atomic || held->signal);
        turns[chosen++] =
            (turn_t){class << 62 | tsr_chk_mix(tsr_chk_mix(seed, entries[i].serial), 0) >> 2, i};
    }
    qsort(turns, chosen, sizeof *turns, by_rank);
    for (size_t i = 0; i < chosen; i++)
        deliver(turns[i].index);
    end_batch();
}

static void *keep_time(void *unused)
{
    pthread_mutex_lock(&lock);
    for (;;) {
        const uint64_t now = tsr_now();
        alarm_time = now + 3600 * second;
        for (size_t i = 0; i < count; i++)
            alarm_time = tsr_min(alarm_time, entries[i].deadline);
        const struct timespec until = to_timespec(alarm_time);
        if (alarm_time <= now)
            drain(SHMEM_CTX_INVALID, TSR_EVERY_PE);
        else
            pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC, &until);
    }
    return unused;
}

/* The operations are the parent's to deliver. */
static void forget_in_child(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    count = 0;
}

void tsr_queue_hold(const tsr_held_t *held)
{
    pthread_mutex_lock(&lock);
    if (count == HELD_MAX || copied_bytes > COPIES_MAX)
        drain(SHMEM_CTX_INVALID, TSR_EVERY_PE);
    const uint64_t deadline = tsr_now() + 6 * pause_of(site_of(held)) + TSR_MILLISECOND / 5;
    entries[count++] = (entry_t){.held = *held, .serial = serial++, .deadline = deadline};
    copied_bytes += held->copied ? held->bytes : 0;
    if (!alarm_time) {
        alarm_time = deadline;
        pthread_atfork(NULL, NULL, forget_in_child);
        tsr_thread_start("tessera-hostile", keep_time, NULL);
    } else if (deadline < alarm_time) {
        alarm_time = deadline;
        pthread_cond_signal(&changed);
    }
    pthread_mutex_unlock(&lock);
}

void tsr_queue_fence(shmem_ctx_t ctx)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < count; i++)
        if (entries[i].held.ctx == ctx && !entries[i].fence)
            entries[i].fence = serial;
    pthread_mutex_unlock(&lock);
}

void tsr_queue_drain(shmem_ctx_t ctx, int pe)
{
    pthread_mutex_lock(&lock);
    if (count > 0)
        drain(ctx, pe);
    pthread_mutex_unlock(&lock);
}

void tsr_queue_drain_before(const tsr_held_t *next)
{
    pthread_mutex_lock(&lock);
    for (size_t i = count; i-- > 0;)
        if (must_precede(&entries[i], next, serial))
            deliver(i);
    end_batch();
    pthread_mutex_unlock(&lock);
}
