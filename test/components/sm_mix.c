/* Collectives back to back in a real job, for scoll/sm and scoll/hier. The argument is how many
 * calls each group makes. */
#include "sm_mix.h"

#include <shmem.h>
#include <string.h>

static uint32_t static_dest[MIX_WORDS], static_source[MIX_WORDS];
static long psync[SHMEM_SYNC_SIZE];
static shmem_team_t team;

static bool mix_run(const mix_t *mix, tsr_coll_t *call)
{
    void *dest = call->dest;
    const void *source = call->source;
    const size_t count = call->count;
    int status = 0;
    if (call->op == TSR_COLL_SYNC)
        status = shmem_team_sync(team);
    else if (call->op == TSR_COLL_BROADCAST && call->skip_root)
        shmem_broadcast32(dest, source, count, call->root, 0, 0, mix->size, psync);
    else if (call->op == TSR_COLL_BROADCAST)
        status = shmem_uint32_broadcast(team, dest, source, count, call->root);
    else if (call->op == TSR_COLL_COLLECT)
        status = shmem_uint32_collect(team, dest, source, count);
    else if (call->op == TSR_COLL_FCOLLECT)
        status = shmem_uint32_fcollect(team, dest, source, count);
    else if (call->op == TSR_COLL_ALLTOALL)
        status = shmem_uint32_alltoalls(team, dest, source, call->dest_stride, call->source_stride,
                                        count);
    else if (call->op == TSR_COLL_REDUCE)
        status = shmem_uint32_sum_reduce(team, dest, source, count);
    else if (call->exclusive)
        status = shmem_uint32_sum_exscan(team, dest, source, count);
    else
        status = shmem_uint32_sum_inscan(team, dest, source, count);
    CHECK_EQ(status, 0);
    return true;
}

static void mix_on(shmem_team_t members, uint32_t *dest, uint32_t *source, int calls)
{
    static uint64_t seed;
    seed++;
    if (members == SHMEM_TEAM_INVALID)
        return;
    team = members;
    mix_t mix = {shmem_team_my_pe(team),
                 shmem_team_n_pes(team),
                 dest,
                 source,
                 team == SHMEM_TEAM_WORLD,
                 seed,
                 0};
    mix_collectives(&mix, calls);
    if (team != SHMEM_TEAM_WORLD)
        shmem_team_destroy(team);
}

static shmem_team_t split(int start, int stride, int size)
{
    shmem_team_t made;
    CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, start, stride, size, NULL, 0, &made), 0);
    return made;
}

/* Sums whose rounding depends on their order must still agree. */
static void same_bits(double *sums, double *copy)
{
    for (size_t count = 1; count <= MIX_WORDS / 2; count *= 20) {
        for (size_t i = 0; i < count; i++)
            sums[i] = 1.0 / (double)(1 + i + 37 * (size_t)shmem_my_pe());
        shmem_double_sum_reduce(SHMEM_TEAM_WORLD, sums, sums, count);
        shmem_double_broadcast(SHMEM_TEAM_WORLD, copy, sums, count, shmem_n_pes() - 1);
        for (size_t i = 0; i < count; i++)
            CHECK(copy[i] == sums[i]);
    }
}

static void constant_source(uint32_t *dest)
{
    enum {
        WORDS = 12000
    };
    static const uint32_t constant[WORDS] = {[0] = 3, [WORDS - 1] = 5};
    shmem_uint32_sum_reduce(SHMEM_TEAM_WORLD, dest, constant, WORDS);
    CHECK_EQ(dest[0] + dest[WORDS - 1], 8 * shmem_n_pes());
    shmem_uint32_broadcast(SHMEM_TEAM_WORLD, dest, constant, WORDS, 1);
    CHECK_EQ(memcmp(dest, constant, sizeof constant), 0);
}

static void sync_orders_stores(uint32_t *word)
{
    const int next = (shmem_my_pe() + 1) % shmem_n_pes();
    for (uint32_t round = 0; round < 50; round++) {
        word[round % 2] = round;
        shmem_sync_all();
        CHECK_EQ(shmem_uint32_g(&word[round % 2], next), round);
    }
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 2);
    const int calls = (int)strtol(argv[1], NULL, 10);
    shmem_init();
    const int npes = shmem_n_pes();
    void *dest = shmem_malloc(sizeof static_dest);
    void *source = shmem_malloc(sizeof static_source);
    CHECK(dest && source);

    mix_on(SHMEM_TEAM_WORLD, dest, source, calls);
    mix_on(SHMEM_TEAM_WORLD, static_dest, static_source, calls);
    mix_on(split(npes - 1, -1, npes), static_dest, source, calls);
    mix_on(split(0, 2, (npes + 1) / 2), dest, static_source, calls);
    same_bits(dest, source);
    constant_source(dest);
    sync_orders_stores(dest);
    shmem_finalize();
    return 0;
}
