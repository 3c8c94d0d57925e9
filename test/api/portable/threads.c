/* SHMEM_THREAD_MULTIPLE. */
#include "../cases.h"

#include <pthread.h>

enum {
    THREADS = 3,
    ROUNDS = 30,
    WORDS = 2000
};

typedef struct task {
    void (*run)(int thread);
    int thread;
} task_t;

static shmem_team_t teams[THREADS];

static void *start(void *argument)
{
    const task_t *const task = argument;
    task->run(task->thread);
    return NULL;
}

static void in_threads(void (*run)(int thread))
{
    pthread_t threads[THREADS];
    task_t tasks[THREADS];
    for (int i = 0; i < THREADS; i++) {
        tasks[i] = (task_t){run, i};
        CHECK_EQ(pthread_create(&threads[i], NULL, start, &tasks[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        CHECK_EQ(pthread_join(threads[i], NULL), 0);
}

static void in_threads_with_teams(void (*run)(int thread))
{
    for (int i = 0; i < THREADS; i++)
        CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes, NULL, 0, &teams[i]), 0);
    in_threads(run);
    for (int i = 0; i < THREADS; i++)
        shmem_team_destroy(teams[i]);
}

static long count;

/* A thread's quiet must cover its own put, whatever other threads' quiets are doing. */
static void traffic(shmem_ctx_t ctx, int thread)
{
    static long slots[THREADS];
    for (long round = 1; round <= 4 * ROUNDS; round++) {
        long got = 0;
        shmem_ctx_long_put_nbi(ctx, &slots[thread], &round, 1, right);
        shmem_ctx_long_atomic_inc(ctx, &count, 0);
        shmem_ctx_quiet(ctx);
        shmem_ctx_long_get_nbi(ctx, &got, &slots[thread], 1, right);
        shmem_ctx_quiet(ctx);
        CHECK_EQ(got, round);
    }
}

static void count_traffic(void (*run)(int thread))
{
    count = 0;
    shmem_barrier_all();
    in_threads(run);
    shmem_sync_all();
    CHECK_EQ(shmem_long_atomic_fetch(&count, 0), 4L * ROUNDS * THREADS * npes);
}

static void on_default_context(int thread)
{
    traffic(SHMEM_CTX_DEFAULT, thread);
}

static void on_own_context(int thread)
{
    shmem_ctx_t ctx;
    CHECK_EQ(shmem_ctx_create(thread % 2 ? SHMEM_CTX_PRIVATE : SHMEM_CTX_SERIALIZED, &ctx), 0);
    traffic(ctx, thread);
    shmem_ctx_destroy(ctx);
}

static void threads_share_the_default_context(void)
{
    count_traffic(on_default_context);
}

static void threads_make_and_use_their_own_contexts(void)
{
    count_traffic(on_own_context);
}

static void team_collectives(int thread)
{
    static long sources[THREADS][WORDS], dests[THREADS][WORDS];
    long *const source = sources[thread], *const dest = dests[thread];
    for (long round = 0; round < ROUNDS; round++) {
        const size_t words = round % 5 ? 1 : WORDS;
        const long tag = round * THREADS + thread;
        source[0] = source[words - 1] = tag + me + 1;
        shmem_long_sum_reduce(teams[thread], dest, source, words);
        CHECK_EQ(dest[words - 1], tag * npes + triangle(npes));
        shmem_long_broadcast(teams[thread], dest, source, words, thread % npes);
        CHECK_EQ(dest[words - 1], tag + thread % npes + 1);
        shmem_long_collect(teams[thread], dest, source, 1);
        CHECK_EQ(dest[left], tag + left + 1);
        shmem_team_sync(teams[thread]);
    }
}

static void collectives_run_on_different_teams_at_once(void)
{
    in_threads_with_teams(team_collectives);
}

static void splits(int thread)
{
    static long words[THREADS];
    for (long round = 0; round < ROUNDS / 2; round++) {
        shmem_team_t child;
        CHECK_EQ(shmem_team_split_strided(teams[thread], npes - 1, -1, npes, NULL, 0, &child), 0);
        words[thread] = (round * THREADS + thread) * npes + me;
        shmem_long_broadcast(child, &words[thread], &words[thread], 1, 0);
        CHECK_EQ(words[thread], (round * THREADS + thread + 1) * npes - 1);
        shmem_team_destroy(child);
    }
}

static void different_parents_split_at_once(void)
{
    in_threads_with_teams(splits);
}

static void active_set_collectives(int thread)
{
    static long psyncs[THREADS][2][SHMEM_SYNC_SIZE], pwrks[THREADS][SHMEM_REDUCE_MIN_WRKDATA_SIZE];
    static long words[THREADS];
    nap((me + thread) % THREADS * 5L); /* the PEs' threads arrive in different orders */
    for (long round = 0; round < ROUNDS; round++) {
        const long tag = round * THREADS + thread;
        words[thread] = tag + me + 1;
        shmem_long_sum_to_all(&words[thread], &words[thread], 1, 0, 0, npes, pwrks[thread],
                              psyncs[thread][0]);
        CHECK_EQ(words[thread], tag * npes + triangle(npes));
        shmem_barrier(0, 0, npes, psyncs[thread][1]);
    }
}

static void one_active_set_runs_with_different_psyncs_at_once(void)
{
    in_threads(active_set_collectives);
}

/* Each PE's blocked calls can end only through what its last thread does meanwhile. */
static void block_or_release(int thread)
{
    static long flag, released, lock;
    if (thread == 0) {
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
    } else if (thread == 1) {
        if (me == 0)
            shmem_long_wait_until(&released, SHMEM_CMP_EQ, npes);
        shmem_free(shmem_malloc(8));
    } else {
        nap(20);
        shmem_ctx_t ctx;
        CHECK_EQ(shmem_ctx_create(0, &ctx), 0);
        shmem_set_lock(&lock);
        CHECK_EQ(shmem_ctx_long_atomic_swap(ctx, &flag, 1, right), 0);
        shmem_clear_lock(&lock);
        shmem_ctx_destroy(ctx);
        shmem_team_sync(teams[thread]);
        shmem_long_atomic_inc(&released, 0);
        shmem_quiet();
    }
}

static void a_blocked_call_does_not_block_other_threads(void)
{
    in_threads_with_teams(block_or_release);
}

static long guarded[THREADS];

static void locking(int thread)
{
    static long locks[THREADS];
    for (int round = 0; round < ROUNDS; round++) {
        shmem_set_lock(&locks[thread]);
        shmem_long_p(&guarded[thread], shmem_long_g(&guarded[thread], 0) + 1, 0);
        shmem_clear_lock(&locks[thread]);
    }
}

static void threads_hold_different_locks_at_once(void)
{
    in_threads(locking);
    shmem_sync_all();
    for (int i = 0; i < THREADS; i++)
        CHECK_EQ(shmem_long_g(&guarded[i], 0), ROUNDS * npes);
}

int main(int argc, char **argv)
{
    static const test_case_t cases[] = {
        CASE(threads_share_the_default_context),
        CASE(threads_make_and_use_their_own_contexts),
        CASE(collectives_run_on_different_teams_at_once),
        CASE(different_parents_split_at_once),
        CASE(one_active_set_runs_with_different_psyncs_at_once),
        CASE(a_blocked_call_does_not_block_other_threads),
        CASE(threads_hold_different_locks_at_once),
        {0},
    };
    int provided = -1;
    CHECK_EQ(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided), 0);
    CHECK_EQ(provided, SHMEM_THREAD_MULTIPLE);
    return run_cases(cases, argc, argv);
}
