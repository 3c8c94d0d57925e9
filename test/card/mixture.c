/* Routes, threads and the heap at once: what each of the other programs here does alone. */
#include "../api/cases.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

enum {
    THREADS = 3,
    WORDS = 700, /* too many to go along with a signal */
    ROUNDS = 6
};

/* Between neighbours the atomic goes through the card, and the flag is a plain store. */
static void store_follows_atomic(void)
{
    static long count, flag, seen;
    for (long round = 1; round <= 100; round++) {
        shmem_long_atomic_inc(&count, right);
        shmem_fence();
        shmem_long_p(&flag, round, right);
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, round);
        CHECK_EQ(*(volatile long *)&count, round);
        shmem_long_p(&seen, round, left);
        shmem_long_wait_until(&seen, SHMEM_CMP_EQ, round);
    }
}

static struct lane {
    long data[WORDS];
    uint64_t full, empty;
    long sum, round;
    shmem_ctx_t ctx;
} lanes[THREADS];

static long lock, guarded;

/* The team is the world backwards, so its next PE is `left`. */
static void *pass_on(void *argument)
{
    struct lane *const lane = argument;
    const int next = (npes - me) % npes;
    const int previous = (2 * npes - 2 - me) % npes;
    const long round = ++lane->round;
    long data[WORDS];
    for (long i = 0; i < WORDS; i++)
        data[i] = round * 1000 + i + me;
    for (int i = 0; i < 40; i++)
        shmem_ctx_long_atomic_add(lane->ctx, &lane->sum, 1, next);
    const size_t head = round % 2 ? WORDS - 4 : 30;
    for (size_t i = head; i < head + 4; i++)
        shmem_ctx_long_p(lane->ctx, &lane->data[i], data[i], next);
    if (head + 4 < WORDS)
        shmem_ctx_long_iput(lane->ctx, &lane->data[head + 4], &data[head + 4], 1, 1,
                            WORDS - head - 4, next);
    shmem_ctx_fence(lane->ctx);
    shmem_ctx_long_put_signal_nbi(lane->ctx, lane->data, data, head, &lane->full, 1,
                                  SHMEM_SIGNAL_ADD, next);
    shmem_signal_wait_until(&lane->full, SHMEM_CMP_EQ, (uint64_t)round);
    CHECK_EQ(*(volatile long *)&lane->sum, 40 * round);
    for (long i = 0; i < WORDS; i++)
        CHECK_EQ(lane->data[i], round * 1000 + i + right);
    CHECK_EQ(shmem_ctx_long_g(lane->ctx, &lane->sum, previous) >= 40 * (round - 1), 1);

    shmem_set_lock(&lock);
    shmem_long_p(&guarded, shmem_long_g(&guarded, 0) + 1, 0);
    shmem_clear_lock(&lock);

    shmem_ctx_signal_set(lane->ctx, &lane->empty, (uint64_t)round, previous);
    shmem_signal_wait_until(&lane->empty, SHMEM_CMP_EQ, (uint64_t)round);
    shmem_ctx_quiet(lane->ctx);
    return NULL;
}

/* Blocks this large go back to the system, and their keys are dropped on every worker. */
static void churn_heap(long round, shmem_ctx_t ctx)
{
    const size_t words = ((size_t)260 << 20) / sizeof(long);
    long *block =
        round % 2 ? shmem_calloc(words, sizeof(long)) : shmem_malloc(words * sizeof(long));
    CHECK(block);
    const size_t at = (size_t)1 << 17;
    shmem_ctx_long_p(ctx, &block[at], round, right);
    shmem_ctx_quiet(ctx);
    shmem_barrier_all();
    CHECK_EQ(block[at], round);
    if (round % 3 == 0) {
        block = shmem_realloc(block, 64);
        CHECK(block);
    }
    shmem_free(block);
}

/* Each round has new threads, which take over the contexts, and the locks' bias, of the last. */
static void threads_work_while_heap_changes(void)
{
    shmem_team_t backwards;
    CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, npes - 1, -1, npes, NULL, 0, &backwards),
             0);
    shmem_ctx_t own;
    CHECK_EQ(shmem_ctx_create(0, &own), 0);
    CHECK_EQ(shmem_team_create_ctx(backwards, 0, &lanes[0].ctx), 0);
    lanes[1].ctx = lanes[0].ctx;
    for (long round = 1; round <= ROUNDS; round++) {
        pthread_t threads[THREADS];
        CHECK_EQ(shmem_team_create_ctx(backwards, SHMEM_CTX_SERIALIZED, &lanes[2].ctx), 0);
        for (int i = 0; i < THREADS; i++)
            CHECK_EQ(pthread_create(&threads[i], NULL, pass_on, &lanes[i]), 0);
        churn_heap(round, own);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
        shmem_ctx_destroy(lanes[2].ctx);
    }
    shmem_barrier_all();
    CHECK_EQ(shmem_long_g(&guarded, 0), (long)ROUNDS * THREADS * npes);
    shmem_ctx_destroy(own);
    shmem_team_destroy(backwards);
}

/* PE 1 pins the eight chunks that these fall in, and not the block. */
static void pins_what_is_used(void)
{
    char *const block = shmem_malloc(64 << 20);
    for (size_t i = 0; i < 8 && me == 0; i++)
        shmem_char_p(block + (i << 20), 1, 1);
    shmem_free(block);
}

int main(int argc, char **argv)
{
    static const test_case_t cases[] = {CASE(store_follows_atomic),
                                        CASE(threads_work_while_heap_changes),
                                        CASE(pins_what_is_used),
                                        {0}};
    int provided;
    CHECK_EQ(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided), 0);
    return run_cases(cases, argc, argv);
}
