/* Counted and repeated initialisation, and the thread levels. */
#include "../cases.h"

#include <pthread.h>

static int initialized(void)
{
    int answer = -1;
    shmem_query_initialized(&answer);
    return answer;
}

/* Uses the heap, a global, a lock, an active set, a team and a context, and frees none. */
static void *use_everything(void *unused)
{
    static long psync[SHMEM_SYNC_SIZE], lock, visits, calls, sum;
    shmem_team_t team;
    shmem_ctx_t ctx;
    long *const block = shmem_calloc(1, sizeof *block);
    CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes, &(shmem_team_config_t){1},
                                      SHMEM_TEAM_NUM_CONTEXTS, &team),
             0);
    CHECK_EQ(shmem_team_create_ctx(team, 0, &ctx), 0);
    shmem_ctx_long_atomic_add(ctx, block, me + 1, right);
    shmem_ctx_quiet(ctx);
    shmem_set_lock(&lock);
    shmem_long_atomic_inc(&visits, right);
    shmem_clear_lock(&lock);
    shmem_barrier(0, 0, npes, psync);
    CHECK_EQ(visits, ++calls);
    shmem_long_sum_reduce(team, &sum, block, 1);
    CHECK_EQ(sum, triangle(npes));
    return unused;
}

static void an_inner_finalize_is_a_barrier_and_frees_nothing(void)
{
    int *const block = shmem_calloc(1, sizeof *block);
    shmem_init();
    shmem_init();
    if (me == 0)
        nap(20);
    shmem_int_put_nbi(block, &npes, 1, right);
    shmem_finalize();
    CHECK_EQ(*block, npes);
    shmem_finalize();
    CHECK(initialized());
    CHECK_EQ(shmem_int_g(block, left), npes);
    shmem_free(block);
}

static void the_last_finalize_completes_puts_and_init_works_again(void)
{
    static int word;
    use_everything(NULL);
    if (me == 0)
        nap(20);
    shmem_int_put_nbi(&word, &npes, 1, right);
    shmem_finalize();
    CHECK(!initialized());
    CHECK_EQ(word, npes);
    shmem_init();
    CHECK(initialized() && shmem_my_pe() == me && shmem_n_pes() == npes);
    use_everything(NULL);
}

static void each_thread_level_is_provided(void)
{
    const int levels[] = {SHMEM_THREAD_MULTIPLE, SHMEM_THREAD_SERIALIZED, SHMEM_THREAD_FUNNELED,
                          SHMEM_THREAD_SINGLE};
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        int provided = -1, queried = -2;
        pthread_t thread;
        CHECK(i == 0 || levels[i] < levels[i - 1]);
        shmem_finalize();
        CHECK_EQ(shmem_init_thread(levels[i], &provided), 0);
        shmem_query_thread(&queried);
        CHECK(provided >= levels[i] && queried == provided);
        use_everything(NULL);
        if (levels[i] >= SHMEM_THREAD_SERIALIZED) {
            CHECK_EQ(pthread_create(&thread, NULL, use_everything, NULL), 0);
            CHECK_EQ(pthread_join(thread, NULL), 0);
        }
    }
}

static void an_inner_init_reports_the_level_in_force(void)
{
    int provided = -1, queried = -2;
    CHECK_EQ(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided), 0);
    shmem_init();
    shmem_query_thread(&queried);
    CHECK_EQ(queried, provided);
    use_everything(NULL);
    shmem_finalize();
    shmem_finalize();
}

int main(int argc, char **argv)
{
    static const test_case_t cases[] = {
        CASE(an_inner_finalize_is_a_barrier_and_frees_nothing),
        CASE(the_last_finalize_completes_puts_and_init_works_again),
        CASE(each_thread_level_is_provided),
        CASE(an_inner_init_reports_the_level_in_force),
        {0},
    };
    CHECK(!initialized());
    shmem_init();
    return run_cases(cases, argc, argv);
}
