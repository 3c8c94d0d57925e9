/* A target that does not help: one that only computes, and one that is stopped. */
#include "checks.h"
#include "harness.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>

enum {
    DATA_BYTES = 100000,
    SMALL_BYTES = 1000,
    FLOOD_BATCH = 256,           /* turns between two looks at the clock and the memory */
    FLOOD_LIMIT_KIB = 32 * 1024, /* what the sender's memory may grow by */
};

static const struct timespec stop_time = {.tv_sec = 1};

typedef struct target {
    uint64_t ready, done, count, word;
    char data[DATA_BYTES];
} target_t;

static void reset(target_t *target)
{
    target->ready = target->done = target->count = 0;
    shmem_barrier_all();
}

/* The target says that it is leaving the library, and the origin gives it time to. */
static void hand_over(target_t *target)
{
    if (ring.me == ring.target) {
        shmem_uint64_atomic_set(&target->ready, 1, ring.origin);
        shmem_quiet();
    } else if (ring.me == ring.origin) {
        shmem_uint64_wait_until(&target->ready, SHMEM_CMP_NE, 0);
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    }
}

static void progress(void *area, const char *memory)
{
    target_t *const target = area;
    const uint64_t serial = new_serial();
    step("PE %d works on %s of PE %d, which makes no call", ring.origin, memory, ring.target);
    reset(target);
    hand_over(target);

    if (ring.me == ring.origin) {
        char *const buffer = allocate(2 * DATA_BYTES), *const copy = buffer + DATA_BYTES;
        fill(buffer, DATA_BYTES, serial, ring.me);
        shmem_putmem(target->data, buffer, DATA_BYTES, ring.target);
        shmem_uint64_atomic_add(&target->count, 5, ring.target);
        shmem_quiet();
        shmem_getmem(copy, target->data, DATA_BYTES, ring.target);
        expect_same("shmem_getmem", copy, buffer, DATA_BYTES, ring.target);
        expect_value("shmem_uint64_atomic_fetch_inc",
                     shmem_uint64_atomic_fetch_inc(&target->count, ring.target), 5, ring.target);
        shmem_uint64_p(&target->done, 1, ring.target);
        shmem_quiet();
        free(buffer);
    } else if (ring.me == ring.target) {
        /* The acquire pairs with the origin's first quiet. */
        while (!__atomic_load_n(&target->done, __ATOMIC_ACQUIRE))
            continue;
        expect_data("shmem_putmem", target->data, DATA_BYTES, serial, ring.origin);
    }
    shmem_barrier_all();
}

void check_progress(void)
{
    on_heap_and_statics(progress);
}

/* Stops all threads, the library's too. The timer repeats in case it fires before the stop. */
static void stop_for_a_while(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};
    require(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0, "timer_create");
    require(timer_settime(timer, 0, &(struct itimerspec){stop_time, stop_time}, NULL) == 0,
            "timer_settime");
    raise(SIGSTOP);
    timer_delete(timer);
}

static void flood_turn(target_t *target, const char *source, uint64_t *fetched)
{
    shmem_putmem_nbi(target->data, source, SMALL_BYTES, ring.target);
    shmem_uint64_get_nbi(fetched, &target->word, 1, ring.target);
    shmem_uint64_atomic_inc(&target->count, ring.target);
}

/* Sends for as long as the target is stopped, and returns the number of turns. A library that
 * bounds its queues spends that time waiting. */
static uint64_t flood(target_t *target, const char *source, uint64_t *fetched)
{
    const long before = status_kib("VmRSS");
    const double end = seconds_now() + (double)stop_time.tv_sec;
    uint64_t turns = 0;
    long growth;
    do {
        for (int i = 0; i < FLOOD_BATCH; i++, turns++)
            flood_turn(target, source, &fetched[i]);
        growth = status_kib("VmRSS") - before;
    } while (growth <= FLOOD_LIMIT_KIB && seconds_now() < end);
    if (growth > FLOOD_LIMIT_KIB)
        fault("%llu operations took %ld KiB of memory, where %d are allowed", 3ULL * turns, growth,
              FLOOD_LIMIT_KIB);
    return turns;
}

void check_flood(void)
{
    target_t *const target = symmetric(sizeof *target);
    const uint64_t serial = new_serial();
    char source[SMALL_BYTES];
    uint64_t fetched[FLOOD_BATCH] = {0};
    step("PE %d sends to PE %d, which is stopped for a second", ring.origin, ring.target);
    fill(source, sizeof source, serial, ring.me);
    target->word = serial;
    reset(target);

    /* Connecting and registering take memory too, but only once. */
    if (ring.me == ring.origin)
        flood_turn(target, source, fetched);
    shmem_barrier_all();
    hand_over(target);

    if (ring.me == ring.target) {
        stop_for_a_while();
    } else if (ring.me == ring.origin) {
        const uint64_t turns = 1 + flood(target, source, fetched);
        shmem_quiet();
        for (int i = 0; i < FLOOD_BATCH; i++)
            expect_value("shmem_uint64_get_nbi", fetched[i], serial, ring.target);
        expect_value("the count of shmem_uint64_atomic_inc",
                     shmem_uint64_atomic_fetch(&target->count, ring.target), turns, ring.target);
    }
    shmem_barrier_all();
    if (ring.me == ring.target)
        expect_data("shmem_putmem_nbi", target->data, SMALL_BYTES, serial, ring.origin);
    shmem_free(target);
}
