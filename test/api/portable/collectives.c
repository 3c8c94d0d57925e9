/* The rules of collectives, and what existing programs do with pSync and pWrk. */
#include "../cases.h"

enum {
    ROUNDS = 60,
    LONG_ARRAY = 20000
};

static const size_t lengths[] = {1, 100, LONG_ARRAY};
static long psync[SHMEM_SYNC_SIZE];
static long pwrk[LONG_ARRAY / 2 + SHMEM_REDUCE_MIN_WRKDATA_SIZE];
static long source[LONG_ARRAY], dest[LONG_ARRAY];

static void fill(long *array, size_t count, long value)
{
    for (size_t i = 0; i < count; i++)
        array[i] = value;
}

static void expect(const long *array, size_t count, long value)
{
    for (size_t i = 0; i < count; i++)
        CHECK_EQ(array[i], value);
}

static void barrier_and_sync_reuse_a_psync_at_once(void)
{
    static long arrivals;
    const int size = (npes + 1) / 2;
    for (long round = 1; me % 2 == 0 && round <= ROUNDS; round++) {
        shmem_long_atomic_inc(&arrivals, 0);
        shmem_barrier(0, 1, size, psync);
        CHECK_EQ(shmem_long_atomic_fetch(&arrivals, 0), round * size);
        shmem_sync(0, 1, size, psync);
    }
    expect(psync, SHMEM_SYNC_SIZE, SHMEM_SYNC_VALUE);
}

static void one_zeroed_psync_serves_every_collective_with_no_barrier_between(void)
{
    long *const sync = shmem_calloc(SHMEM_BARRIER_SYNC_SIZE, sizeof *sync);
    for (long round = 0; round < ROUNDS; round++) {
        const int root = (int)(round % npes);
        fill(source, (size_t)npes, round + me);
        shmem_broadcast64(dest, source, 1, root, 0, 0, npes, sync);
        CHECK(me == root || dest[0] == round + root);
        shmem_long_max_to_all(dest, source, 1, 0, 0, npes, pwrk, sync);
        CHECK_EQ(dest[0], round + npes - 1);
        shmem_collect64(dest, source, 1, 0, 0, npes, sync);
        CHECK_EQ(dest[left], round + left);
        shmem_alltoall64(dest, source, 1, 0, 0, npes, sync);
        CHECK_EQ(dest[right], round + right);
        expect(sync, SHMEM_BARRIER_SYNC_SIZE, SHMEM_SYNC_VALUE);
    }
    shmem_free(sync);
}

static void a_pwrk_that_is_too_small_is_not_overrun(void)
{
    fill(pwrk, COUNT_OF(pwrk), 77);
    fill(source, LONG_ARRAY, me + 1);
    shmem_long_sum_to_all(dest, source, LONG_ARRAY, 0, 0, npes, pwrk, psync);
    expect(dest, LONG_ARRAY, triangle(npes));
    expect(pwrk + 1, COUNT_OF(pwrk) - 1, 77);
}

static void team_collectives_follow_each_other_at_once(void)
{
    for (long round = 0; round < ROUNDS; round++) {
        const size_t count = lengths[round % 20 ? round % 2 : 2];
        fill(source, count, round + me);
        shmem_long_broadcast(SHMEM_TEAM_WORLD, dest, source, count, npes - 1);
        expect(dest, count, round + npes - 1);
        fill(source, count, me + 1);
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, dest, source, count);
        expect(dest, count, triangle(npes));
    }
}

static void a_late_pes_buffers_are_left_alone_until_it_arrives(void)
{
    const size_t per_pe = LONG_ARRAY / (size_t)npes;
    for (int round = 0; round < 8; round++) {
        const size_t count = round < 4 ? 1 : per_pe;
        fill(source, LONG_ARRAY, -1);
        fill(dest, LONG_ARRAY, -2);
        shmem_barrier_all();
        if (me == npes - 1)
            nap(10);
        expect(dest, LONG_ARRAY, -2);
        fill(source, LONG_ARRAY, 5);
        if (round % 4 == 0)
            shmem_long_broadcast(SHMEM_TEAM_WORLD, dest, source, count, 0);
        else if (round % 4 == 1)
            shmem_long_min_reduce(SHMEM_TEAM_WORLD, dest, source, count);
        else if (round % 4 == 2)
            shmem_long_collect(SHMEM_TEAM_WORLD, dest, source, count);
        else
            shmem_long_alltoall(SHMEM_TEAM_WORLD, dest, source, count);
        expect(dest, round % 4 < 2 ? count : count * (size_t)npes, 5);
    }
}

static void only_the_team_broadcast_writes_the_roots_dest(void)
{
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        fill(source, lengths[i], me);
        fill(dest, lengths[i], -1);
        shmem_broadcast64(dest, source, lengths[i], npes - 1, 0, 0, npes, psync);
        expect(dest, lengths[i], me == npes - 1 ? -1 : npes - 1);
        shmem_long_broadcast(SHMEM_TEAM_WORLD, dest, source, lengths[i], npes - 1);
        expect(dest, lengths[i], npes - 1);
    }
}

static void the_root_is_counted_in_the_set_and_dest_may_be_source(void)
{
    const int size = npes / 2;
    for (size_t i = 0; me % 2 && i < COUNT_OF(lengths); i++) {
        fill(dest, lengths[i], me);
        shmem_broadcast64(dest, dest, lengths[i], size - 1, 1, 1, size, psync);
        expect(dest, lengths[i], 2 * size - 1);
    }
    fill(dest, LONG_ARRAY, me);
    shmem_long_broadcast(SHMEM_TEAM_WORLD, dest, dest, LONG_ARRAY, npes / 2);
    expect(dest, LONG_ARRAY, npes / 2);
}

static void reductions_and_scans_work_in_place(void)
{
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        fill(dest, lengths[i], me + 1);
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, dest, dest, lengths[i]);
        expect(dest, lengths[i], triangle(npes));
        fill(dest, lengths[i], me + 1);
        shmem_long_sum_inscan(SHMEM_TEAM_WORLD, dest, dest, lengths[i]);
        expect(dest, lengths[i], triangle(me + 1));
        fill(dest, lengths[i], me + 1);
        shmem_long_sum_exscan(SHMEM_TEAM_WORLD, dest, dest, lengths[i]);
        expect(dest, lengths[i], triangle(me));
    }
}

static void null_is_legal_with_a_count_of_zero(void)
{
    CHECK_EQ(shmem_long_broadcast(SHMEM_TEAM_WORLD, NULL, NULL, 0, 0), 0);
    CHECK_EQ(shmem_long_collect(SHMEM_TEAM_WORLD, NULL, NULL, 0), 0);
    CHECK_EQ(shmem_long_fcollect(SHMEM_TEAM_WORLD, NULL, NULL, 0), 0);
    CHECK_EQ(shmem_long_alltoall(SHMEM_TEAM_WORLD, NULL, NULL, 0), 0);
    CHECK_EQ(shmem_long_alltoalls(SHMEM_TEAM_WORLD, NULL, NULL, 1, 1, 0), 0);
    CHECK_EQ(shmem_long_sum_reduce(SHMEM_TEAM_WORLD, NULL, NULL, 0), 0);
    CHECK_EQ(shmem_long_sum_exscan(SHMEM_TEAM_WORLD, NULL, NULL, 0), 0);
    shmem_long_sum_to_all(NULL, NULL, 0, 0, 0, npes, NULL, psync);
    shmem_collect64(NULL, NULL, 0, 0, 0, npes, psync);
}

static void a_pe_that_gives_nothing_still_collects(void)
{
    fill(source, (size_t)me, me);
    shmem_long_collect(SHMEM_TEAM_WORLD, dest, me % 2 ? source : NULL, me % 2 ? (size_t)me : 0);
    const long *part = dest;
    for (int pe = 1; pe < npes; part += pe, pe += 2)
        expect(part, (size_t)pe, pe);
}

static void a_reduction_of_nothing_still_synchronises(void)
{
    static int arrived;
    if (me == npes - 1)
        nap(20);
    shmem_int_atomic_set(&arrived, 1, me);
    shmem_quiet();
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, NULL, NULL, 0);
    CHECK_EQ(shmem_int_atomic_fetch(&arrived, npes - 1), 1);
}

int main(int argc, char **argv)
{
    static const test_case_t cases[] = {
        CASE(barrier_and_sync_reuse_a_psync_at_once),
        CASE(one_zeroed_psync_serves_every_collective_with_no_barrier_between),
        CASE(a_pwrk_that_is_too_small_is_not_overrun),
        CASE(team_collectives_follow_each_other_at_once),
        CASE(a_late_pes_buffers_are_left_alone_until_it_arrives),
        CASE(only_the_team_broadcast_writes_the_roots_dest),
        CASE(the_root_is_counted_in_the_set_and_dest_may_be_source),
        CASE(reductions_and_scans_work_in_place),
        CASE(null_is_legal_with_a_count_of_zero),
        CASE(a_pe_that_gives_nothing_still_collects),
        CASE(a_reduction_of_nothing_still_synchronises),
        {0},
    };
    shmem_init();
    return run_cases(cases, argc, argv);
}
