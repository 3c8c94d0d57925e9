/* Atomicity, order and progress where several routes lead to a PE. For two PEs or more. */
#include "../api/cases.h"

#include <pthread.h>
#include <sched.h>
#include <stdint.h>

enum {
    THREADS = 3,
    ADDS = 60,
    ROUNDS = 12,
    QUIETS = 2,
    WORDS = 40000, /* several packets */
    BACKLOG = 400, /* more than a transport takes at once */
};

typedef void work_t(shmem_ctx_t ctx, int thread);

typedef struct thread {
    pthread_t handle;
    int number;
    work_t *work;
} thread_t;

static void *run_thread(void *argument)
{
    const thread_t *const thread = argument;
    shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
    if (thread->number % 2)
        CHECK_EQ(shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx), 0);
    thread->work(ctx, thread->number);
    shmem_ctx_quiet(ctx);
    if (ctx != SHMEM_CTX_DEFAULT)
        shmem_ctx_destroy(ctx);
    return NULL;
}

/* Even threads share the default context, and odd ones have their own. */
static void in_threads(work_t *work)
{
    thread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        threads[i] = (thread_t){.number = i, .work = work};
        CHECK_EQ(pthread_create(&threads[i].handle, NULL, run_thread, &threads[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i].handle, NULL);
    shmem_barrier_all();
}

/* Waits as a program that computes does: with no call to the library. */
static void poll_memory(const long *word, long value)
{
    while (__atomic_load_n(word, __ATOMIC_ACQUIRE) < value)
        sched_yield();
}

static long sum;
static int tickets;
static long ticket_sum;

static void add(shmem_ctx_t ctx, int thread)
{
    long earlier[ADDS];
    long drawn = 0;
    for (int i = 0; i < ADDS; i++) {
        shmem_atomic_add(ctx, &sum, thread + 1L, 0);
        shmem_atomic_fetch_inc_nbi(ctx, &earlier[i], &sum, 0);
        drawn += shmem_atomic_fetch_inc(ctx, &tickets, 0) + 1;
    }
    for (long seen = 0, expected = -1; seen != expected;) {
        expected = seen;
        seen = shmem_atomic_compare_swap(ctx, &ticket_sum, expected, expected + drawn, 0);
    }
    shmem_ctx_quiet(ctx);
}

static void additions_to_one_word(void)
{
    in_threads(add);
    CHECK_EQ(shmem_g(&sum, 0), (triangle(THREADS) + THREADS) * ADDS * npes);
    CHECK_EQ(shmem_g(&ticket_sum, 0), triangle((long)THREADS * ADDS * npes));
}

static uint32_t narrow;
static uint64_t wide;

/* Each thread owns one bit of every PE's words, so it knows what it must fetch there. */
static void flip(shmem_ctx_t ctx, int thread)
{
    const uint32_t bit = 1U << (me * THREADS + thread);
    const uint64_t high = (uint64_t)bit << 32;
    for (int i = 0; i < 2 * npes; i++) {
        const int pe = i % npes;
        uint64_t earlier = high;
        CHECK_EQ(shmem_atomic_fetch_or(ctx, &narrow, bit, pe) & bit, 0);
        CHECK_EQ(shmem_atomic_fetch_and(ctx, &narrow, ~bit, pe) & bit, bit);
        CHECK_EQ(shmem_atomic_fetch_xor(ctx, &narrow, bit, pe) & bit, 0);
        shmem_atomic_xor(ctx, &narrow, bit, pe);
        shmem_atomic_fetch_or_nbi(ctx, &earlier, &wide, high, pe);
        shmem_ctx_quiet(ctx);
        CHECK_EQ(earlier & high, 0);
        CHECK_EQ(shmem_atomic_fetch_xor(ctx, &wide, high, pe) & high, high);
    }
    for (int pe = 0; pe < npes; pe++) {
        shmem_atomic_or(ctx, &narrow, bit, pe);
        CHECK_EQ(shmem_atomic_fetch_and(ctx, &wide, ~high, pe) & high, 0);
    }
}

static void bits_of_one_word(void)
{
    CHECK(npes * THREADS < 32);
    in_threads(flip);
    CHECK_EQ(narrow, (1U << (npes * THREADS)) - 1);
    CHECK_EQ(wide, 0);
}

static long data[THREADS][WORDS];
static long source[THREADS][WORDS];
static uint64_t ready[THREADS];
static long taken[THREADS];

static void fill(long *words, long value)
{
    for (int i = 0; i < WORDS; i++)
        words[i] = value;
}

/* From the end, which arrives last. */
static void expect(const long *words, long value)
{
    for (int i = WORDS - 1; i >= 0; i--)
        CHECK_EQ(words[i], value);
}

static void pass_round_the_ring(shmem_ctx_t ctx, int thread)
{
    long *const dest = data[thread];
    for (long round = 1; round <= ROUNDS; round++) {
        fill(source[thread], round);
        if (round % 4 == 0) {
            shmem_put_signal_nbi(ctx, dest, source[thread], WORDS, &ready[thread], 1,
                                 SHMEM_SIGNAL_ADD, right);
        } else {
            shmem_atomic_set(ctx, &dest[0], -1L, right);
            shmem_ctx_fence(ctx);
            shmem_put_nbi(ctx, dest, source[thread], WORDS - 1, right);
            shmem_atomic_set(ctx, &dest[WORDS - 1], round, right);
            shmem_ctx_fence(ctx);
            if (round % 2)
                shmem_p(ctx, &ready[thread], (uint64_t)round, right);
            else
                shmem_atomic_inc(ctx, &ready[thread], right);
        }
        shmem_wait_until(&ready[thread], SHMEM_CMP_EQ, (uint64_t)round);
        expect(dest, round);
        shmem_p(ctx, &taken[thread], round, left);
        shmem_wait_until(&taken[thread], SHMEM_CMP_EQ, round);
        shmem_ctx_quiet(ctx);
    }
}

static void fences_and_signals(void)
{
    in_threads(pass_round_the_ring);
}

/* The news goes by one route and is checked by another. */
static void quiet_as_others_see_it(void)
{
    static long turn;
    static long checked;
    for (long round = 1; round <= ROUNDS; round++) {
        const int owner = (int)(round % npes);
        fill(source[0], -round);
        shmem_put_nbi(data[0], source[0], WORDS, (me + owner) % npes);
        shmem_quiet();
        shmem_atomic_set(&turn, round, right);
        shmem_wait_until(&turn, SHMEM_CMP_EQ, round);
        CHECK_EQ(shmem_g(&data[0][WORDS - 1], (left + owner) % npes), -round);
        shmem_atomic_set(&checked, round, left);
        shmem_sync_all();
        shmem_wait_until(&checked, SHMEM_CMP_EQ, round);
    }
}

/* All PEs fill PE 0's queue, so that operations are still waiting to leave at the quiet. */
static void overwrite_after_quiet(shmem_ctx_t ctx, int thread)
{
    long *const slots = data[thread] + (size_t)me * BACKLOG;
    long *const own = source[thread];
    for (long round = 1; round <= ROUNDS; round++) {
        const size_t count = round % 4 ? 1 : BACKLOG;
        for (size_t i = 0; i < count; i++) {
            own[i] = round;
            shmem_put_nbi(ctx, &slots[i], &own[i], 1, 0);
        }
        shmem_ctx_quiet(ctx);
        memset(own, 0, count * sizeof *own);
        shmem_get_nbi(ctx, own + BACKLOG, slots, count, 0);
        shmem_ctx_quiet(ctx);
        for (size_t i = 0; i < count; i++)
            CHECK_EQ(own[BACKLOG + i], round);
    }
}

static void quiet_behind_a_backlog(void)
{
    in_threads(overwrite_after_quiet);
}

/* Thread 0 sends until the quiets of thread 2, on the same context, have returned. */
static void quiet_or_stream(shmem_ctx_t ctx, int thread)
{
    static long quiets;
    while (thread == 0 && __atomic_load_n(&quiets, __ATOMIC_RELAXED) < QUIETS)
        shmem_p(ctx, &data[0][0], 0L, right);
    for (long round = 1; thread == 2 && round <= QUIETS; round++) {
        shmem_p(ctx, &data[2][0], round, right);
        shmem_ctx_quiet(ctx);
        CHECK_EQ(shmem_g(ctx, &data[2][0], right), round);
        __atomic_store_n(&quiets, round, __ATOMIC_RELAXED);
    }
}

static void quiet_beside_a_stream(void)
{
    in_threads(quiet_or_stream);
}

static long finished;

static void work_on_first_pe(shmem_ctx_t ctx, int thread)
{
    static long counter;
    if (me == 0)
        return;
    long *const slot = &data[thread][(size_t)me * BACKLOG];
    long back[BACKLOG];
    fill(source[thread], me + 100L);
    shmem_put(ctx, slot, source[thread], BACKLOG, 0);
    shmem_ctx_quiet(ctx);
    shmem_get(ctx, back, slot, BACKLOG, 0);
    CHECK_EQ(back[BACKLOG - 1], me + 100L);
    CHECK(shmem_atomic_fetch_inc(ctx, &counter, 0) < (long)THREADS * npes);
    shmem_atomic_inc(ctx, &finished, 0);
}

static void target_only_computes(void)
{
    if (me == 0)
        poll_memory(&finished, THREADS * (npes - 1L));
    in_threads(work_on_first_pe);
}

/* The pauses let the progress thread fall asleep. */
static void play_without_waiting(shmem_ctx_t ctx, int thread)
{
    static long balls[THREADS];
    for (long round = 1; round <= ROUNDS; round++) {
        if (me != 0)
            poll_memory(&balls[thread], round);
        else if (round % 4 == 0)
            nap(20);
        for (int i = 0; i < round; i++)
            shmem_p(ctx, &data[thread][i], round, right);
        if (round % 2)
            shmem_p(ctx, &balls[thread], round, right);
        else
            shmem_atomic_set(ctx, &balls[thread], round, right);
        poll_memory(&balls[thread], round);
    }
}

static void sender_only_computes(void)
{
    in_threads(play_without_waiting);
}

int main(int argc, char **argv)
{
    static const test_case_t cases[] = {
        CASE(additions_to_one_word),  CASE(bits_of_one_word),       CASE(fences_and_signals),
        CASE(quiet_as_others_see_it), CASE(quiet_behind_a_backlog), CASE(quiet_beside_a_stream),
        CASE(target_only_computes),   CASE(sender_only_computes),   {0}};
    int provided;
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    CHECK_EQ(provided, SHMEM_THREAD_MULTIPLE);
    return run_cases(cases, argc, argv);
}
