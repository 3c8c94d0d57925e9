/* The tables that record.c, polling.c and sampler.c write, and snapshot.c reads. */
#ifndef PROFILE_TABLES_H
#define PROFILE_TABLES_H

#include "opal/util/clock.h"
#include "record.h"

#include <pthread.h>
#include <stdatomic.h>

/* It has one writer, so it needs no locked instruction. A reader may see a slightly old value. */
typedef _Atomic uint64_t tsr_counter_t;

static inline uint64_t tsr_read(const tsr_counter_t *counter)
{
    return atomic_load_explicit(counter, memory_order_relaxed);
}

static inline void tsr_write(tsr_counter_t *counter, uint64_t value)
{
    atomic_store_explicit(counter, value, memory_order_relaxed);
}

static inline void tsr_add(tsr_counter_t *counter, uint64_t amount)
{
    tsr_write(counter, tsr_read(counter) + amount);
}

static inline uint64_t tsr_clock(void)
{
    return tsr_clock_read(CLOCK_MONOTONIC);
}

enum {
    TSR_HASH_SIZE = 512,
    TSR_SEEN_SIZE = 1024
};

typedef struct tsr_site {
    const void *caller;
    const char *routine;
    size_t usual_bytes;                     /* those of its first small call */
    tsr_counter_t calls, uneven;            /* all calls, and those that broke a stride */
    tsr_counter_t other_calls, other_bytes; /* the calls of any other size */
    uintptr_t last_remote, last_step;
    int last_pe;
    atomic_bool sampled;              /* its small calls are no longer timed */
    uint64_t small_calls, small_time; /* those that were */
    tsr_kind_t kind;
    uint32_t number, thread;
    tsr_counter_t time, polling;    /* these wrap: see tsr_polling_end */
    tsr_counter_t sampled_time;     /* the sampler's */
    uint64_t patience, time_joined; /* polling.c's */
    tsr_counter_t join_at;          /* the polls after which it joins a run */
    struct tsr_site *same_hash, *same_run;
    const struct tsr_site *same_log, *older;
} tsr_site_t;

typedef struct tsr_range {
    int first, stride, count;
    tsr_counter_t calls, bytes;
    struct tsr_range *same_hash;
    const struct tsr_range *older;
    uint32_t number;
} tsr_range_t;

/* A run of polls that found nothing new, from when polling.c began to measure it. */
typedef struct tsr_run {
    tsr_site_t *_Atomic sites; /* NULL if there is none */
    tsr_counter_t start, processor_time, polls, inside;
    uint64_t timed, switches;
} tsr_run_t;

/* A thread that ends leaves its log, counts and all, to the next one that starts. */
typedef struct tsr_thread_log {
    tsr_call_state_t call;
    tsr_site_t *quick[TSR_HASH_SIZE]; /* sampled sites; never NULL */
    tsr_site_t *hash[TSR_HASH_SIZE];
    tsr_range_t *ranges[TSR_HASH_SIZE / 8];
    struct {
        uint64_t key, value;
    } seen[TSR_SEEN_SIZE];                                 /* what polls last found */
    tsr_counter_t sizes[TSR_DATA_KINDS][TSR_SIZE_CLASSES]; /* of the sites' other calls */
    const tsr_site_t *_Atomic sites;
    tsr_counter_t opened; /* when the call being timed began, or else 0 */
    size_t open_bytes;
    int open_pe;
    tsr_run_t run;
    _Atomic clockid_t processor_clock;

    /* These are on tsr_profile_time's clock. */
    atomic_bool vacant;
    tsr_counter_t first, last, earlier_lives, vacated;
    tsr_counter_t timed; /* in timed calls, or vacant: the sampler shares out the rest */

    uint64_t watched_from; /* `shared_out` at first */
    atomic_bool sampled;   /* it has such a site, and the next four are the sampler's */
    tsr_counter_t shared_out, sampled_time, calls_seen, last_seen;

    uint32_t number;
    struct tsr_thread_log *older, *next_vacant;
    struct {
        tsr_counter_t calls, bytes;
    } flows[][TSR_DATA_KINDS];
} tsr_thread_log_t;

typedef struct tsr_trace_slot {
    tsr_part_event_t event;
    atomic_bool full;
} tsr_trace_slot_t;

typedef struct tsr_tables {
    atomic_bool on;
    int pe, npes;
    uint64_t origin, clock_cost;
    double call_cost; /* of the way into a sampled call, and out */
    tsr_counter_t paused_for, paused_at;
    /* Threads join the lists under the lock. Readers do without, since a thread that a signal has
     * stopped may hold it: the store of a head releases the entry, and their load acquires it. */
    pthread_mutex_t lock;
    tsr_thread_log_t *_Atomic logs;
    const tsr_range_t *_Atomic ranges;
    _Atomic uint32_t threads; /* that ever called */
    const tsr_site_t *_Atomic sites;
    tsr_trace_slot_t *trace;
    size_t trace_limit;
    _Atomic uint64_t trace_count; /* those past the limit were dropped */
} tsr_tables_t;

extern tsr_tables_t tsr_tables;

/* The clock that stops with profiling. */
static inline uint64_t tsr_profile_time(void)
{
    uint64_t paused = tsr_read(&tsr_tables.paused_for);
    return (tsr_tables.on ? tsr_clock() : tsr_read(&tsr_tables.paused_at)) - paused;
}

static inline uint64_t tsr_site_time(const tsr_site_t *site)
{
    return tsr_read(&site->time) + tsr_read(&site->sampled_time);
}

static inline bool tsr_is_in_run(const tsr_site_t *site)
{
    return tsr_read(&site->join_at) == UINT64_MAX;
}

static inline uint64_t tsr_time_inside(const tsr_thread_log_t *log)
{
    return tsr_read(&log->timed) + tsr_read(&log->sampled_time);
}

/* In sampler.c. The thread sleeps until tsr_sampler_watch gives it a log. */
void tsr_sampler_start(void);
void tsr_sampler_watch(tsr_thread_log_t *log);
void tsr_sampler_resume(void);

/* How long the log's present thread has lived, from its first call to its last. */
uint64_t tsr_sampler_life(const tsr_thread_log_t *log, uint64_t now);

/* In polling.c. `found` is the site whose poll saw a change, or NULL if the run just broke off. */
void tsr_polling_join(tsr_thread_log_t *log, tsr_site_t *site);
void tsr_polling_end(tsr_thread_log_t *log, tsr_site_t *found);

/* For another thread: how long the log's has been in a run that looks like waiting, or 0. */
uint64_t tsr_polling_so_far(const tsr_thread_log_t *log);

#endif
