/* Usage: am_rings [used]
 * The promises for short messages, after enough of them to open the rings between the PEs of a
 * node. With "used", each part waits for proof that they are open. */
#include "api/am.h"

#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    PING = 100,
    PONG,
    SIZES = 331, /* a prime, and past the longest in a ring */
    MIXED_COUNT = 20000,
    STUCK_COUNT = 1500, /* more than a ring, and less than a window */
    FORWARDED_COUNT = 40000,
    FORWARDED_BYTES = 1024,
    WINDOW = 512 << 10,
    GROWTH_MAX = 12 << 20
};

static bool must_be_used;
static atomic_int pongs;
static atomic_bool both_by_ring;

/* A message from a ring is copied to the stack, and any other to the heap. */
static bool came_by_ring(const void *payload)
{
    return (uintptr_t)payload - (uintptr_t)__builtin_frame_address(0) < 8192;
}

HANDLER(on_ping)
{
    const bool by_ring = came_by_ring(payload);
    shmemx_am_reply(PONG, &by_ring, sizeof by_ring, token);
}

HANDLER(on_pong)
{
    both_by_ring = *(bool *)payload && came_by_ring(payload);
    pongs++;
}

static void open_rings(void)
{
    do {
        pongs = 0;
        for (int i = 0; i < 16; i++)
            shmemx_am_request(next_pe(), PING, NULL, 0);
        while (pongs < 16)
            shmemx_am_poll();
    } while (must_be_used && !both_by_ring);
    shmem_sync_all();
}

static int requests, replies;

static size_t make(unsigned char *bytes, int number)
{
    const size_t size = (size_t)number * 37 % SIZES;
    for (size_t at = 0; at < size; at++)
        bytes[at] = (unsigned char)((size_t)number + at * 3);
    return size;
}

static void verify(void *payload, size_t nbytes, int number)
{
    unsigned char expected[SIZES];
    CHECK_EQ(nbytes, make(expected, number));
    CHECK_EQ((uintptr_t)payload % alignof(max_align_t), 0);
    CHECK(memcmp(payload, expected, nbytes) == 0);
    memset(payload, 0xff, nbytes);
}

/* A reply's length has nothing to do with its request's, so each pair of ways occurs. */
HANDLER(on_mixed)
{
    unsigned char answer[SIZES];
    verify(payload, nbytes, requests);
    shmemx_am_reply(1, answer, make(answer, 5 * requests++), token);
}

HANDLER(on_mixed_reply)
{
    verify(payload, nbytes, 5 * replies++);
}

static void one_order_by_both_ways(void)
{
    unsigned char bytes[SIZES];
    open_rings();
    for (int i = 1; i <= MIXED_COUNT; i++) {
        shmemx_am_request(next_pe(), 0, bytes, make(bytes, i - 1));
        if (i % 997 == 0 || i < 50 || i == MIXED_COUNT) {
            shmemx_am_quiet();
            CHECK_EQ(replies, i);
        }
    }
}

static atomic_int asked, answered;

HANDLER(on_question)
{
    shmemx_am_reply(1, payload, nbytes, token);
    asked++;
}

HANDLER(on_answer)
{
    if (nbytes)
        usleep(1000);
    answered++;
}

/* Nothing announces a message in a ring. */
static void progress_after_leaving(void)
{
    for (int round = 1; round <= 5; round++) {
        open_rings();
        shmemx_am_request(next_pe(), 0, NULL, 0);
        while (asked < round || answered < round)
            usleep(100);
    }
}

/* The replies are slow, and the library's thread has them when the quiet begins. */
static void quiet_waits_for_replies(void)
{
    answered = 0;
    for (int round = 1; round <= 5; round++) {
        open_rings();
        for (int i = 0; i < 6; i++)
            shmemx_am_request(next_pe(), 0, &i, sizeof i);
        usleep(round % 2 * 3000U);
        shmemx_am_quiet();
        CHECK_EQ(answered, 6 * round);
    }
}

HANDLER(on_long_question)
{
    if (sender == 0)
        shmemx_am_reply(1, payload, 1, token);
    asked++;
}

/* PE 1 answers by a ring, and then sends a request of its own, on which acknowledgements ride. */
static void acknowledgement_follows_replies(void)
{
    static const char block[SIZES];
    static atomic_int sent;
    for (int round = 1; round <= 5; round++) {
        asked = answered = 0;
        open_rings();
        if (shmem_my_pe() == 0) {
            for (int i = 0; i < 6; i++)
                shmemx_am_request(1, 0, block, sizeof block);
            while (sent < round)
                usleep(100);
            shmemx_am_quiet();
            CHECK_EQ(answered, 6);
        } else if (shmem_my_pe() == 1) {
            while (asked < 6)
                shmemx_am_poll();
            shmemx_am_request(0, 0, block, sizeof block);
            shmem_int_atomic_set((int *)&sent, round, 0);
        }
        shmem_barrier_all();
    }
}

static shmemx_am_mutex mutex;
static int guarded;

HANDLER(on_guarded)
{
    shmemx_am_mutex_lock(&mutex);
    CHECK_EQ(*(int *)payload, guarded++);
    shmemx_am_mutex_unlock(&mutex);
}

static void full_ring_stops_nobody(void)
{
    const bool stuck = shmem_my_pe() == shmem_n_pes() - 1;
    open_rings();
    if (stuck)
        shmemx_am_mutex_lock(&mutex);
    shmem_sync_all();
    for (int i = 0; i < STUCK_COUNT; i++)
        shmemx_am_request(next_pe(), 0, &i, sizeof i);
    shmem_sync_all();
    if (stuck) {
        CHECK_EQ(guarded, 0);
        shmemx_am_mutex_unlock(&mutex);
    }
    shmem_barrier_all();
    CHECK_EQ(guarded, STUCK_COUNT);
}

static int forwarded;
static size_t allocated_before;

HANDLER(on_forward)
{
    static const char block[FORWARDED_BYTES];
    shmemx_am_request(2, 1, block, sizeof block);
    shmemx_am_reply(PONG, &(bool){false}, sizeof(bool), token);
    CHECK(allocated() < allocated_before + GROWTH_MAX);
}

HANDLER(on_forwarded)
{
    if (forwarded++ == 0)
        usleep(300000);
}

/* From PE 0 by way of PE 1 to a slow PE 2. PE 0 keeps pace with the replies, so that no ring fills,
 * and nothing comes by the transport to tell it to wait. */
static void forwarded_flood_is_bounded(void)
{
    allocated_before = allocated();
    open_rings();
    pongs = 0;
    for (int i = 0; shmem_my_pe() == 0 && i < FORWARDED_COUNT; i++) {
        shmemx_am_request(1, 0, NULL, 0);
        while (pongs < i - 100)
            shmemx_am_poll();
    }
    shmem_barrier_all();
    CHECK_EQ(forwarded, shmem_my_pe() == 2 ? FORWARDED_COUNT : 0);
}

static atomic_int step;
static int taken, by_ring[3];

static void await_step(int number)
{
    while (step < number)
        usleep(100);
}

/* The first fills its own PE's backlog. The first two wait until the next has been sent, so neither
 * an acknowledgement nor the library's thread comes between. */
HANDLER(on_congesting)
{
    static char window[WINDOW];
    by_ring[taken++] = came_by_ring(payload);
    for (int i = 0; taken == 1 && i < 2; i++)
        shmemx_am_request(1, 1, window, sizeof window);
    if (taken == 2)
        shmem_int_atomic_set((int *)&step, 1, 0);
    if (taken < 3)
        await_step(taken);
}

HANDLER(on_window)
{
    CHECK_EQ(nbytes, WINDOW);
}

/* A round counts if its first two requests found the ring open. */
static void congestion_closes_the_ring(void)
{
    for (int rounds = 0; rounds < 3;) {
        step = taken = 0;
        open_rings();
        if (shmem_my_pe() == 0) {
            shmemx_am_mutex_lock(&mutex); /* so that no request waits */
            shmemx_am_request(1, 0, NULL, 0);
            shmemx_am_request(1, 0, NULL, 0);
            shmem_int_atomic_set((int *)&step, 1, 1);
            await_step(1);
            shmemx_am_request(1, 0, NULL, 0);
            shmem_int_atomic_set((int *)&step, 2, 1);
            shmemx_am_mutex_unlock(&mutex);
        }
        shmem_barrier_all();
        int ways[3];
        shmem_int_get(ways, by_ring, 3, 1);
        if (ways[0] && ways[1]) {
            CHECK(!ways[2]);
            rounds++;
        }
        shmem_barrier_all();
    }
}

int main(int argc, char **argv)
{
    must_be_used = argc > 1 && strcmp(argv[1], "used") == 0;
    shmem_init();
    shmemx_am_attach(PING, on_ping);
    shmemx_am_attach(PONG, on_pong);
    shmemx_am_mutex_init(&mutex);
    with_handlers(on_mixed, on_mixed_reply, one_order_by_both_ways);
    with_handlers(on_question, on_answer, progress_after_leaving);
    with_handlers(on_question, on_answer, quiet_waits_for_replies);
    with_handlers(on_guarded, on_guarded, full_ring_stops_nobody);
    if (shmem_n_pes() > 1)
        with_handlers(on_long_question, on_answer, acknowledgement_follows_replies);
    if (shmem_n_pes() > 1 && must_be_used)
        with_handlers(on_congesting, on_window, congestion_closes_the_ring);
    if (shmem_n_pes() > 2)
        with_handlers(on_forward, on_forwarded, forwarded_flood_is_bounded);
    shmem_finalize();
    return 0;
}
