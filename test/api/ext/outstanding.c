/* Non-blocking collectives together: with each other, with blocking ones, and with a team's end. */
#include "ext.h"

#include <glob.h>

static shmem_team_t reversed_world(void)
{
    shmem_team_t team;
    CHECK_EQ(shmem_team_split_strided(WORLD, npes - 1, -1, npes, NULL, 0, &team), 0);
    return team;
}

static long triangle(void)
{
    return (long)npes * (npes - 1) / 2;
}

static int pool_threads(void)
{
    glob_t names;
    int count = 0;
    CHECK_EQ(glob("/proc/self/task/*/comm", 0, NULL, &names), 0);
    for (size_t i = 0; i < names.gl_pathc; i++) {
        char name[32];
        FILE *file = fopen(names.gl_pathv[i], "r");
        count += file && fgets(name, sizeof name, file) && !strcmp(name, "tessera-coll\n");
        if (file)
            fclose(file);
    }
    globfree(&names);
    return count;
}

/* PE 0 starts only after a barrier that the others reach with their calls outstanding. */
static void starting_waits_for_nobody(void)
{
    shmemx_request_handle_t request = NULL;
    if (me != 0) {
        CHECK_EQ(shmemx_team_sync_nb(WORLD, &request), 0);
        CHECK(!is_done(request));
    }
    shmem_barrier_all();
    if (me == 0)
        shmemx_team_sync_nb(WORLD, &request);
    finish(request);
}

/* Each PE in turn makes no call until its neighbour has the result. */
static void they_advance_alone(void)
{
    static long word, told;
    for (int busy = 0; busy < npes && npes > 1; busy++) {
        shmemx_request_handle_t request;
        word = me + busy;
        shmemx_long_sum_reduce_nb(WORLD, &word, &word, 1, &request);
        while (me == busy && !__atomic_exchange_n(&told, 0, __ATOMIC_ACQUIRE))
            usleep(100);
        finish(request);
        CHECK_EQ(word, triangle() + (long)busy * npes);
        if (left == busy)
            shmem_long_atomic_set(&told, 1, busy);
    }
}

/* Each reduction reads the broadcast before it. */
static void many_run_in_order(size_t count, int rounds)
{
    long *data = shmem_calloc(2 * count * (size_t)rounds, sizeof *data);
    shmemx_request_handle_t *requests = calloc(2 * (size_t)rounds, sizeof *requests);
    CHECK(data && requests);
    for (int round = 0; round < rounds; round++) {
        static long mine, total;
        long *const sent = data + 2 * count * (size_t)round, *const sum = sent + count;
        for (size_t i = 0; i < count; i++)
            sent[i] = (long)i + me;
        shmemx_long_broadcast_nb(WORLD, sent, sent, count, round % npes, &requests[round]);
        shmemx_long_sum_reduce_nb(WORLD, sum, sent, count, &requests[rounds + round]);
        mine = me + round;
        shmem_long_sum_reduce(WORLD, &total, &mine, 1);
        CHECK_EQ(total, triangle() + (long)round * npes);
    }
    for (int step = 0; step < rounds; step++) {
        const int round = me % 2 ? step : rounds - 1 - step;
        const long *const sum = data + 2 * count * (size_t)round + count;
        finish(requests[rounds + round]);
        CHECK(is_done(requests[round]));
        for (size_t i = 0; i < count; i++)
            CHECK_EQ(sum[i], ((long)i + round % npes) * npes);
    }
    shmem_free(data);
    free(requests);
}

/* Each PE starts, and waits for, the teams' calls in an order of its own. */
static void teams_do_not_wait_for_each_other(void)
{
    enum {
        TEAMS = 6
    };
    static long words[TEAMS];
    shmem_team_t teams[TEAMS];
    shmemx_request_handle_t requests[TEAMS];
    for (int i = 0; i < TEAMS; i++)
        teams[i] = reversed_world();
    for (int step = 0; step < TEAMS; step++) {
        const int i = (step + me) % TEAMS;
        words[i] = me * 10 + i;
        shmemx_long_broadcast_nb(teams[i], &words[i], &words[i], 1, 0, &requests[i]);
    }
    for (int step = TEAMS; step-- > 0;)
        shmemx_wait_req(requests[(step + 2 * me) % TEAMS]);
    for (int i = 0; i < TEAMS; i++) {
        CHECK_EQ(words[i], (npes - 1) * 10 + i);
        shmem_team_destroy(teams[i]);
    }
}

static void destroying_a_team_completes_them(void)
{
    static long word;
    shmemx_request_handle_t old = NULL, request;
    for (int round = 0; round < 3; round++) {
        shmem_team_t row, column;
        CHECK_EQ(shmem_team_split_2d(WORLD, 2, NULL, 0, &row, NULL, 0, &column), 0);
        word = me;
        shmemx_long_min_reduce_nb(column, &word, &word, 1, &request);
        CHECK(is_done(old));
        shmem_team_destroy(column);
        shmem_team_destroy(row);
        CHECK(word == me % 2 && is_done(request));
        old = request;
    }
}

static shmem_team_t own_teams[THREADS];
static shmemx_request_handle_t common;

static void *reduce_on_own_team(void *thread)
{
    static long words[THREADS];
    const int index = *(int *)thread;
    shmemx_wait_req(common);
    for (long round = 0; round < 20; round++) {
        shmemx_request_handle_t request;
        words[index] = me + round * index;
        shmemx_long_sum_reduce_nb(own_teams[index], &words[index], &words[index], 1, &request);
        finish(request);
        CHECK_EQ(words[index], triangle() + round * index * npes);
    }
    shmem_team_destroy(own_teams[index]);
    return NULL;
}

int main(void)
{
    static long last;
    shmemx_request_handle_t request;
    start(SHMEM_THREAD_SINGLE);
    CHECK_EQ(pool_threads(), 0);
    starting_waits_for_nobody();
    they_advance_alone();
    many_run_in_order(1, 40);
    many_run_in_order(50000, 4);
    teams_do_not_wait_for_each_other();
    destroying_a_team_completes_them();
    while (pool_threads() > 0)
        usleep(10000);
    last = me;
    shmemx_long_sum_reduce_nb(WORLD, &last, &last, 1, &request);
    shmem_finalize();
    CHECK_EQ(last, triangle());

    start(SHMEM_THREAD_MULTIPLE);
    CHECK(is_done(request));
    they_advance_alone();
    for (int i = 0; i < THREADS; i++)
        own_teams[i] = reversed_world();
    shmemx_team_sync_nb(SHMEM_TEAM_SHARED, &common);
    in_threads(reduce_on_own_team);
    /* The finalize at exit completes this one. */
    shmemx_team_sync_nb(WORLD, &request);
    return 0;
}
