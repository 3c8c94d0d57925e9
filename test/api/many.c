/* Every collective on a job of many PEs: on the world, on split teams and on active sets, with a
 * short payload and with one that is too long for a single message or slot. */
#include "cases.h"

#include <shmemx.h>

enum {
    LONG = 2100, /* elements of a broadcast, reduction or scan */
    BLOCK = 17,  /* elements for each member, of the collectives that have blocks */
    RECORDS = 300
};

/* The PEs start, start + stride, ... An active set has no team. */
typedef struct group {
    shmem_team_t team;
    int start, stride, size, rank;
} group_t;

static long *source, *dest;
static size_t room;
static long psync[SHMEM_SYNC_SIZE];
static long work[LONG / 2 + SHMEM_REDUCE_MIN_WRKDATA_SIZE];
static long round_number; /* equal on a group's members; no result is left from an earlier call */

#define ACTIVE_SET(g) (g)->start, __builtin_ctz((unsigned)(g)->stride), (g)->size

static long value(int rank, size_t i)
{
    return round_number * 1000000007 + rank * 100003L + (long)i;
}

/* Of the ranks below `ranks`. */
static long sum(int ranks, size_t i)
{
    return ranks * value(0, i) + triangle(ranks - 1) * 100003;
}

static void synchronise(const group_t *g)
{
    if (g->team != SHMEM_TEAM_INVALID)
        CHECK_EQ(shmem_team_sync(g->team), 0);
    else
        shmem_sync(ACTIVE_SET(g), psync);
}

static void begin(const group_t *g, size_t count)
{
    CHECK(count <= room);
    round_number++;
    for (size_t i = 0; i < count; i++)
        source[i] = value(g->rank, i);
}

/* Element i of dest is `expected`. */
#define EXPECT(count, expected)                                                                    \
    for (size_t i = 0; i < (count); i++)                                                           \
    CHECK_EQ(dest[i], expected)

static void barrier(const group_t *g)
{
    static long mark;
    const int next = g->start + (g->rank + 1) % g->size * g->stride;
    shmem_long_p(&mark, ++round_number, next);
    if (g->team != SHMEM_TEAM_INVALID) {
        shmem_quiet();
        synchronise(g);
    } else {
        shmem_barrier(ACTIVE_SET(g), psync);
    }
    CHECK_EQ(mark, round_number);
    synchronise(g);
}

static void vectors(const group_t *g, size_t count)
{
    const int root = g->size * 2 / 3;
    const int has_team = g->team != SHMEM_TEAM_INVALID;
    begin(g, count);
    if (has_team)
        CHECK_EQ(shmem_long_broadcast(g->team, dest, source, count, root), 0);
    else
        shmem_broadcast64(dest, source, count, root, ACTIVE_SET(g), psync);
    EXPECT(has_team || g->rank != root ? count : 0, value(root, i));

    begin(g, count);
    if (has_team)
        CHECK_EQ(shmem_long_sum_reduce(g->team, dest, source, count), 0);
    else
        shmem_long_sum_to_all(dest, source, (int)count, ACTIVE_SET(g), work, psync);
    EXPECT(count, sum(g->size, i));
    if (!has_team)
        return;

    begin(g, count);
    CHECK_EQ(shmem_long_sum_inscan(g->team, dest, source, count), 0);
    EXPECT(count, sum(g->rank + 1, i));
    begin(g, count);
    CHECK_EQ(shmem_long_sum_exscan(g->team, dest, source, count), 0);
    EXPECT(count, sum(g->rank, i));
}

static void gathers(const group_t *g, size_t count)
{
    begin(g, count);
    if (g->team != SHMEM_TEAM_INVALID)
        CHECK_EQ(shmem_long_fcollect(g->team, dest, source, count), 0);
    else
        shmem_fcollect64(dest, source, count, ACTIVE_SET(g), psync);
    EXPECT(count * (size_t)g->size, value((int)(i / count), i % count));

    const size_t own = (size_t)(g->rank % 3) * count;
    begin(g, own);
    if (g->team != SHMEM_TEAM_INVALID)
        CHECK_EQ(shmem_long_collect(g->team, dest, source, own), 0);
    else
        shmem_collect64(dest, source, own, ACTIVE_SET(g), psync);
    const long *next = dest;
    for (int rank = 0; rank < g->size; rank++)
        for (size_t i = 0; i < (size_t)(rank % 3) * count; i++)
            CHECK_EQ(*next++, value(rank, i));
}

static void alltoalls(const group_t *g, size_t count)
{
    const size_t total = count * (size_t)g->size;
    const size_t own = count * (size_t)g->rank;
    begin(g, total);
    if (g->team != SHMEM_TEAM_INVALID)
        CHECK_EQ(shmem_long_alltoall(g->team, dest, source, count), 0);
    else
        shmem_alltoall64(dest, source, count, ACTIVE_SET(g), psync);
    EXPECT(total, value((int)(i / count), own + i % count));

    begin(g, 2 * total);
    if (g->team != SHMEM_TEAM_INVALID)
        CHECK_EQ(shmem_long_alltoalls(g->team, dest, source, 1, 2, count), 0);
    else
        shmem_alltoalls64(dest, source, 1, 2, count, ACTIVE_SET(g), psync);
    EXPECT(total, value((int)(i / count), 2 * (own + i % count)));
}

/* Non-members come too, so that all PEs count the same rounds afterwards. */
static void every_collective(shmem_team_t team, int start, int stride, int size)
{
    const int rank = (me - start) / stride;
    const long first_round = round_number;
    if ((me - start) % stride == 0 && rank >= 0 && rank < size) {
        const group_t g = {team, start, stride, size, rank};
        barrier(&g);
        vectors(&g, 1);
        vectors(&g, LONG);
        gathers(&g, 1);
        gathers(&g, BLOCK);
        alltoalls(&g, 1);
        alltoalls(&g, BLOCK);
    }
    round_number = first_round + 100;
    shmem_barrier_all();
}

static void the_world(void)
{
    every_collective(SHMEM_TEAM_WORLD, 0, 1, npes);
}

static void active_sets(void)
{
    every_collective(SHMEM_TEAM_INVALID, 0, 1, npes);
    every_collective(SHMEM_TEAM_INVALID, 1, 2, npes / 2 - 3);
}

static void a_reversed_team(void)
{
    shmem_team_t team;
    CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, npes - 1, -3, npes / 3, NULL, 0, &team), 0);
    every_collective(team, npes - 1, -3, npes / 3);
    shmem_team_destroy(team);
}

static void rows_and_columns(void)
{
    const int width = 24;
    const int row_start = me - me % width;
    shmem_team_t row, column;
    CHECK_EQ(shmem_team_split_2d(SHMEM_TEAM_WORLD, width, NULL, 0, &row, NULL, 0, &column), 0);
    every_collective(row, row_start, 1, npes - row_start < width ? npes - row_start : width);
    every_collective(column, me % width, width, (npes - me % width + width - 1) / width);
    shmem_team_destroy(row);
    shmem_team_destroy(column);
}

static void one_lock_for_all(void)
{
    static long lock, holders;
    shmem_set_lock(&lock);
    shmem_long_p(&holders, shmem_long_g(&holders, 0) + 1, 0);
    shmem_clear_lock(&lock);
    shmem_sync_all();
    CHECK_EQ(shmem_long_g(&holders, 0), npes);
}

static void allocation(void)
{
    int *const zeros = shmem_calloc((size_t)npes, sizeof *zeros);
    int *const aligned = shmem_align(4096, sizeof *aligned);
    CHECK(zeros && aligned && (uintptr_t)aligned % 4096 == 0);
    shmem_int_atomic_add(&zeros[me], me + 1, right);
    shmem_int_p(aligned, me, left);
    int *const moved = shmem_realloc(zeros, 1 << 20);
    CHECK(moved);
    for (int pe = 0; pe < npes; pe++)
        CHECK_EQ(moved[pe], pe == left ? pe + 1 : 0);
    CHECK_EQ(*aligned, right);
    shmem_free(moved);
    shmem_free(aligned);
}

static void without_blocking(void)
{
    shmem_team_t world = SHMEM_TEAM_WORLD;
    const size_t size = (size_t)npes;
    shmemx_request_handle_t requests[5];
    begin(&(group_t){.rank = me}, size);
    CHECK_EQ(shmemx_long_alltoall_nb(world, dest, source, 1, &requests[0]), 0);
    CHECK_EQ(shmemx_long_fcollect_nb(world, dest + size, source, 1, &requests[1]), 0);
    CHECK_EQ(shmemx_long_broadcast_nb(world, dest + 2 * size, source, size, 5, &requests[2]), 0);
    CHECK_EQ(shmemx_long_sum_reduce_nb(world, dest + 3 * size, source, size, &requests[3]), 0);
    CHECK_EQ(shmemx_team_sync_nb(world, &requests[4]), 0);
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        shmemx_wait_req(requests[i]);
    for (size_t i = 0; i < size; i++) {
        CHECK_EQ(dest[i], value((int)i, (size_t)me));
        CHECK_EQ(dest[size + i], value((int)i, 0));
        CHECK_EQ(dest[2 * size + i], value(5, i));
        CHECK_EQ(dest[3 * size + i], sum(npes, i));
    }
}

static int bound_for(int origin, int index)
{
    return (origin * 7 + index * index) % npes;
}

static void record_exchange(void)
{
    typedef struct record {
        int pe, index;
    } record_t;
    size_t count = RECORDS;
    shmemx_array_t array = {calloc(count, sizeof(record_t)), sizeof(record_t), count, 0};
    CHECK(array.data);
    for (int i = 0; i < RECORDS; i++)
        ((record_t *)array.data)[i] = (record_t){bound_for(me, i), i};
    CHECK_EQ(shmemx_exchange(SHMEM_TEAM_WORLD, &array, 1, &count, 0, SHMEMX_EXCHANGE_ORIGIN), 0);
    const record_t *const records = array.data;
    size_t seen = 0;
    for (int origin = 0; origin < npes; origin++)
        for (int i = 0; i < RECORDS; i++)
            if (bound_for(origin, i) == me) {
                CHECK(seen < count && records[seen].pe == origin && records[seen].index == i);
                seen++;
            }
    CHECK_EQ(count, seen);
    free(array.data);
}

int main(int argc, char **argv)
{
    static const test_case_t cases[] = {
        CASE(the_world),        CASE(active_sets),      CASE(a_reversed_team),
        CASE(rows_and_columns), CASE(one_lock_for_all), CASE(allocation),
        CASE(without_blocking), CASE(record_exchange),  {0},
    };
    shmem_init();
    room = LONG + (size_t)shmem_n_pes() * 2 * BLOCK;
    source = shmem_calloc(room, sizeof *source);
    dest = shmem_calloc(room, sizeof *dest);
    CHECK(source && dest);
    return run_cases(cases, argc, argv);
}
