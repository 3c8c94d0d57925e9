/* Active messages through shared memory.
 *
 * A PE's inbox is two rings with many writers and one reader. Requests and replies are apart, so a
 * handler that waits for room to reply can still be taking replies, and two PEs cannot block each
 * other. A writer reserves whole cells, fills them, and then stores the record's length in its
 * first word. The reader zeroes the first word of every cell that it has read, so an old payload is
 * never taken for a length.
 *
 * A PE that must handle messages while it computes has a thread, the server. Writers wake it only
 * while it listens, and it does not while the program takes the messages itself: it then looks in
 * on a timer, and listens again once the program has taken none since the last look. */
#include "sm.h"

#include <sched.h>
#include <semaphore.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <tessera/decode.h>
#include <time.h>

enum {
    CELL = TSR_CACHE_LINE,
    RING_BYTES = 128 * 1024,
    FILLER = UINT8_MAX
};
enum {
    REQUESTS,
    REPLIES,
    RINGS
};

/* Nanoseconds. The timer slows down for as long as no message is left waiting. */
enum {
    TICK_MIN = 100000,
    TICK_MAX = 1600000
};

typedef struct record {
    _Atomic uint32_t length;
    int32_t from;
    uint32_t payload_bytes;
    uint8_t header_bytes;
    uint8_t handler; /* FILLER: skip to the start of the ring */
    alignas(8) char data[];
} record_t;

typedef struct inbox {
    struct {
        alignas(TSR_CACHE_LINE) _Atomic uint64_t reserved;
        alignas(TSR_CACHE_LINE) _Atomic uint64_t read;
    } ends[RINGS];
    alignas(TSR_CACHE_LINE) atomic_bool listening; /* whoever clears it posts to `arrivals` */
    sem_t arrivals;
    alignas(TSR_CACHE_LINE) char rings[RINGS][RING_BYTES];
} inbox_t;

static inbox_t *own;
static void **inboxes;
static atomic_bool reading[RINGS];
static atomic_bool served;
static atomic_bool taken; /* by the program, since the server last looked */
static pthread_t server;

static record_t *record_at(inbox_t *inbox, int ring, uint64_t position)
{
    return (record_t *)&inbox->rings[ring][position % RING_BYTES];
}

static void post(int ring, int pe, const tsr_am_t *message)
{
    inbox_t *const inbox = inboxes[pe];
    const size_t length =
        tsr_round_up(sizeof(record_t) + message->header_bytes + message->payload_bytes, CELL);
    uint64_t start;
    size_t filler;
    for (tsr_wait_t wait = {0};;) {
        /* Pairs with the release in `drain`: the reader is done with the cells before `read`. */
        const uint64_t read = atomic_load_explicit(&inbox->ends[ring].read, memory_order_acquire);
        start = atomic_load_explicit(&inbox->ends[ring].reserved, memory_order_relaxed);
        const size_t to_end = RING_BYTES - start % RING_BYTES;
        filler = to_end < length ? to_end : 0;
        const uint64_t end = start + filler + length;
        if (end - read > RING_BYTES)
            tsr_wait_step(&wait);
        else if (atomic_compare_exchange_weak(&inbox->ends[ring].reserved, &start, end))
            break;
    }

    record_t *record = record_at(inbox, ring, start);
    if (filler) {
        record->handler = FILLER;
        atomic_store_explicit(&record->length, (uint32_t)filler, memory_order_release);
        record = record_at(inbox, ring, 0);
    }
    record->from = tsr_job()->pe;
    record->payload_bytes = (uint32_t)message->payload_bytes;
    record->header_bytes = (uint8_t)message->header_bytes;
    record->handler = (uint8_t)message->handler;
    if (message->header_bytes)
        memcpy(record->data, message->header, message->header_bytes);
    if (message->payload_bytes)
        memcpy(record->data + message->header_bytes, message->payload, message->payload_bytes);

    /* Both sequentially consistent, like their opposites in `listen_once`: either this sees the
     * server, or the server's first look finds the record. */
    atomic_store(&record->length, (uint32_t)length);
    if (atomic_load(&inbox->listening) && atomic_exchange(&inbox->listening, false))
        sem_post(&inbox->arrivals);
    tsr_wake(pe);
}

void tsr_sm_send(void *ctx, int pe, const tsr_am_t *message)
{
    (void)ctx;
    post(REQUESTS, pe, message);
}

void tsr_sm_reply(const tsr_am_origin_t *origin, const tsr_am_t *message)
{
    post(REPLIES, origin->pe, message);
}

/* Only a hint while another thread reads. */
static bool has_mail(int ring)
{
    const uint64_t read = atomic_load_explicit(&own->ends[ring].read, memory_order_relaxed);
    return atomic_load_explicit(&record_at(own, ring, read)->length, memory_order_relaxed) != 0;
}

/* Reads at most one lap, so that a flood cannot keep a waiter from its own condition. */
static bool drain(int ring)
{
    if (atomic_exchange_explicit(&reading[ring], true, memory_order_acquire))
        return false;
    const uint64_t first = atomic_load_explicit(&own->ends[ring].read, memory_order_relaxed);
    uint64_t read = first;
    while (read - first < RING_BYTES) {
        const record_t *const record = record_at(own, ring, read);
        /* Pairs with the writer's store in `post`. */
        const uint32_t length = atomic_load_explicit(&record->length, memory_order_acquire);
        if (!length)
            break;
        if (record->handler != FILLER) {
            const tsr_am_t message = {record->handler,
                                      false,
                                      record->data,
                                      record->header_bytes,
                                      record->data + record->header_bytes,
                                      record->payload_bytes};
            const tsr_am_origin_t origin = {record->from, &tsr_sm_table, NULL};
            (ring == REPLIES ? tsr_am_deliver_reply : tsr_am_deliver)(&message, &origin);
        }
        for (const uint64_t end = read + length; read < end; read += CELL)
            atomic_store_explicit(&record_at(own, ring, read)->length, 0, memory_order_relaxed);
        atomic_store_explicit(&own->ends[ring].read, read, memory_order_release);
    }
    atomic_store_explicit(&reading[ring], false, memory_order_release);
    return read != first;
}

static bool drain_both(void)
{
    const bool replies = has_mail(REPLIES) && drain(REPLIES);
    return (has_mail(REQUESTS) && drain(REQUESTS)) || replies;
}

bool tsr_sm_progress(void)
{
    if (!drain_both())
        return false;
    atomic_store_explicit(&taken, true, memory_order_relaxed);
    return true;
}

/* Reads what is there, and sleeps until there is more, unless the program turns up. A thread of
 * the program that is reading may stop short of a record, so wait until it has gone. */
static void listen_once(void)
{
    atomic_store(&own->listening, true);
    atomic_thread_fence(memory_order_seq_cst);
    while (atomic_load(&reading[REQUESTS]) || atomic_load(&reading[REPLIES]) ||
           has_mail(REQUESTS) || has_mail(REPLIES)) {
        if (atomic_load(&taken)) {
            if (atomic_exchange(&own->listening, false))
                return;
            break;
        }
        if (!drain_both())
            sched_yield();
    }
    sem_wait(&own->arrivals);
}

static void *serve(void *unused)
{
    for (size_t tick = 0; atomic_load(&served);) {
        if (atomic_exchange(&taken, false)) {
            const bool waiting = has_mail(REQUESTS) || has_mail(REPLIES);
            tick = waiting || !tick ? TICK_MIN : tsr_min(2 * tick, TICK_MAX);
            nanosleep(&(struct timespec){0, (long)tick}, NULL);
        } else {
            tick = 0;
            listen_once();
        }
    }
    return unused;
}

void tsr_sm_serve(void)
{
    if (!atomic_exchange(&served, true))
        server = tsr_thread_start("tessera-sm", serve, NULL);
}

void tsr_sm_inbox_open(const tsr_sm_domain_t *domain)
{
    own = tsr_work_alloc(sizeof *own);
    if (!own)
        tsr_fatal("spml/sm", "no room for the inbox of %zu bytes.\nRaise oshmem_work_size.",
                  sizeof *own);
    sem_init(&own->arrivals, 1, 0);
    inboxes = tsr_calloc((size_t)tsr_job()->npes, sizeof *inboxes);
    tsr_sm_attach(domain, own, inboxes);
}

void tsr_sm_inbox_close(void)
{
    if (atomic_exchange(&served, false)) {
        sem_post(&own->arrivals);
        pthread_join(server, NULL);
    }
    free(inboxes);
    inboxes = NULL;
    own = NULL;
}
