/* The tables that record.c writes and snapshot.c reads. */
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

typedef struct tsr_site {
    const void *caller;
    const char *routine;
    struct tsr_site *same_hash;
    tsr_counter_t calls, bytes, uneven;
    uintptr_t last_remote, last_step;
    int last_pe;
    uint64_t next_sample; /* small calls are not timed until `calls` reaches this */
    tsr_counter_t timed, time, samples, sample_time;
    tsr_kind_t kind;
    uint32_t number, thread;
    const struct tsr_site *older;
} tsr_site_t;

enum {
    TSR_HASH_SIZE = 512
};

struct tsr_thread_log {
    tsr_site_t *hash[TSR_HASH_SIZE];
    tsr_counter_t sizes[TSR_DATA_KINDS][TSR_SIZE_CLASSES];
    tsr_site_t *_Atomic open;          /* the call being timed */
    tsr_counter_t opened, first, last; /* the last two on the clock that stops with profiling */
    size_t open_bytes;
    int open_pe;
    uint32_t number, random;
    const struct tsr_thread_log *older;
    struct {
        tsr_counter_t calls, bytes;
    } flows[][TSR_DATA_KINDS];
};

typedef struct tsr_trace_slot {
    tsr_part_event_t event;
    atomic_bool full;
} tsr_trace_slot_t;

typedef struct tsr_tables {
    atomic_bool on;
    int pe, npes;
    uint64_t origin, clock_cost;
    tsr_counter_t paused_for, paused_at;
    /* Threads join the lists under the lock. Readers do without, since a thread that a signal has
     * stopped may hold it: the store of a head releases the entry, and their load acquires it. */
    pthread_mutex_t lock;
    const tsr_thread_log_t *_Atomic logs;
    const tsr_site_t *_Atomic sites;
    tsr_trace_slot_t *trace;
    size_t trace_limit;
    _Atomic uint64_t trace_count; /* those past the limit were dropped */
} tsr_tables_t;

extern tsr_tables_t tsr_tables;

#endif
