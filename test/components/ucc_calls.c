/* Usage: ucc_calls [TEAMS]   What oshmem_verify does not ask of scoll/ucc: sums that depend on
 * their order, constant sources, and many teams whose first calls come from threads at once. */
#include "check.h"

#include <pthread.h>
#include <shmem.h>
#include <string.h>

enum {
    COUNT = 64,
    TEAMS_MAX = 100
};

static const long constants[4096] = {7, 8, 9};
static long totals[TEAMS_MAX], ones[TEAMS_MAX];
static shmem_team_t teams[TEAMS_MAX];
static int team_count;

static void add_in_any_order(int me)
{
    static double terms[COUNT], sums[COUNT];
    double first[COUNT];
    for (int i = 0; i < COUNT; i++)
        terms[i] = (me % 2 ? -1.0 : 1.0) / (me + i + 3);
    shmem_double_sum_reduce(SHMEM_TEAM_WORLD, sums, terms, COUNT);
    shmem_barrier_all();
    shmem_double_get(first, sums, COUNT, 0);
    for (int i = 0; i < COUNT; i++)
        CHECK(first[i] == sums[i]);
}

static void *use_teams(void *parity)
{
    for (int i = *(int *)parity; i < team_count; i += 2) {
        ones[i] = 1;
        shmem_long_sum_reduce(teams[i], &totals[i], &ones[i], 1);
        CHECK_EQ(totals[i], shmem_n_pes());
    }
    return NULL;
}

int main(int argc, char **argv)
{
    static long dest[4096];
    int provided;
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    const int me = shmem_my_pe();
    const int npes = shmem_n_pes();
    add_in_any_order(me);
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, dest, constants, 4096);
    CHECK_EQ(dest[2], 9L * npes);
    shmem_long_sum_inscan(SHMEM_TEAM_WORLD, dest, constants, 3);
    CHECK_EQ(dest[1], 8L * (me + 1));

    team_count = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 6;
    CHECK(team_count <= TEAMS_MAX);
    for (int i = 0; i < team_count; i++)
        CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, i % 2 ? npes - 1 : 0, i % 2 ? -1 : 1,
                                          npes, NULL, 0, &teams[i]),
                 0);
    int parities[] = {me % 2, 1 - me % 2};
    pthread_t other;
    CHECK_EQ(pthread_create(&other, NULL, use_teams, &parities[0]), 0);
    use_teams(&parities[1]);
    pthread_join(other, NULL);
    for (int i = 0; i < team_count; i++)
        shmem_team_destroy(teams[i]);
    shmem_finalize();
    return 0;
}
