/* Each collective runs on all PEs in order, and then on the reversed team or the odd PEs. No
 * barrier comes between calls: Tessera touches a PE's buffers only while it is in the call. */
#include "typed.h"

enum {
    COUNT = 3,
    SOURCE = 0,
    BACKGROUND
};

typedef struct group {
    int rank, size;
} group_t;

static void expect_from(const routine_t *routine, size_t index, int rank, size_t source_index)
{
    sample(routine, at(routine, world.expected, index), seed(rank, SOURCE), source_index);
}

static void plan_broadcast(const routine_t *routine, call_t *call, group_t group)
{
    call->PE_root = (int)(world.turn % (uint64_t)group.size);
    if (routine->active_set && group.rank == call->PE_root)
        return;
    for (size_t i = 0; i < COUNT; i++)
        expect_from(routine, i, call->PE_root, i);
}

static void plan_collect(const routine_t *routine, call_t *call, group_t group)
{
    size_t next = 0;
    for (int rank = 0; rank < group.size; rank++) {
        const size_t count = is(routine, "fcollect") ? COUNT : (size_t)(rank + 2) % 4;
        if (rank == group.rank)
            call->nelems = count;
        for (size_t i = 0; i < count; i++)
            expect_from(routine, next++, rank, i);
    }
}

static void plan_alltoall(const routine_t *routine, call_t *call, group_t group)
{
    call->dst = is(routine, "alltoalls") ? 2 : 1;
    call->sst = is(routine, "alltoalls") ? 3 : 1;
    for (int rank = 0; rank < group.size; rank++)
        for (size_t i = 0; i < COUNT; i++)
            expect_from(routine, ((size_t)rank * COUNT + i) * (size_t)call->dst, rank,
                        ((size_t)group.rank * COUNT + i) * (size_t)call->sst);
}

static uint64_t combine_integers(const routine_t *routine, uint64_t left, uint64_t right)
{
    return is(routine, "and_")    ? left & right
           : is(routine, "xor_")  ? left ^ right
           : is(routine, "or_")   ? left | right
           : is(routine, "max_")  ? (less(routine, left, right) ? right : left)
           : is(routine, "min_")  ? (less(routine, left, right) ? left : right)
           : is(routine, "prod_") ? left * right
                                  : left + right;
}

static void fold_integers(const routine_t *routine, size_t index, int ranks)
{
    char *const result = at(routine, world.expected, index);
    uint64_t total = 0;
    for (int rank = 0; rank < ranks; rank++) {
        expect_from(routine, index, rank, index);
        const uint64_t value = load_integer(routine, result);
        total = rank ? combine_integers(routine, total, value) : value;
    }
    store_integer(routine, result, total);
}

typedef struct number {
    double real, imaginary;
} number_t;

/* Parts of one size, a power of two, keep sums and products exact in any order. */
static number_t operand(const routine_t *routine, int rank, size_t index)
{
    const uint64_t bits = mix(seed(rank, SOURCE) + index);
    const double size = bits & 1 ? 2 : 0.5;
    const double imaginary = bits & 2 ? size : -size;
    return (number_t){bits & 4 ? size : -size, routine->kind == COMPLEX ? imaginary : 0};
}

static number_t combine_numbers(const routine_t *routine, number_t a, number_t b)
{
    if (is(routine, "sum_"))
        return (number_t){a.real + b.real, a.imaginary + b.imaginary};
    if (is(routine, "prod_"))
        return (number_t){a.real * b.real - a.imaginary * b.imaginary,
                          a.real * b.imaginary + a.imaginary * b.real};
    return (a.real < b.real) == is(routine, "max_") ? b : a;
}

static void fold_numbers(const routine_t *routine, size_t index, int ranks, int own_rank)
{
    number_t total = {0, 0};
    for (int rank = 0; rank < ranks; rank++) {
        const number_t value = operand(routine, rank, index);
        total = rank ? combine_numbers(routine, total, value) : value;
    }
    const number_t own = operand(routine, own_rank, index);
    store_number(routine, at(routine, world.symmetric[1], index), own.real, own.imaginary);
    store_number(routine, at(routine, world.expected, index), total.real, total.imaginary);
}

static void plan_reduction(const routine_t *routine, group_t group)
{
    const int ranks = is(routine, "scan") ? group.rank + is(routine, "inscan") : group.size;
    for (size_t i = 0; i < COUNT; i++) {
        if (routine->kind == REAL || routine->kind == COMPLEX)
            fold_numbers(routine, i, ranks, group.rank);
        else
            fold_integers(routine, i, ranks);
    }
}

static void check_on(const routine_t *routine, call_t call, group_t group)
{
    static _Alignas(WIDEST) char work[SHMEM_REDUCE_MIN_WRKDATA_SIZE * WIDEST];
    call.dest = world.symmetric[0];
    call.source = world.symmetric[1];
    call.nelems = call.nreduce = COUNT;
    call.PE_size = group.size;
    call.pWrk = work;
    call.answer = !routine->active_set;
    fill(routine, world.symmetric[1], world.capacity, seed(group.rank, SOURCE));
    fill(routine, call.dest, world.capacity, seed(group.rank, BACKGROUND));
    fill(routine, world.expected, world.capacity, seed(group.rank, BACKGROUND));
    if (is(routine, "broadcast"))
        plan_broadcast(routine, &call, group);
    else if (is(routine, "collect"))
        plan_collect(routine, &call, group);
    else if (is(routine, "alltoall"))
        plan_alltoall(routine, &call, group);
    else
        plan_reduction(routine, group);

    routine->call(&call);
    EXPECT(routine, call.answer == 0);
    EXPECT(routine, same(routine, call.dest, world.expected, world.capacity));
}

void check_collectives(const routine_t *routine)
{
    static long all_sync[SHMEM_SYNC_SIZE];
    static long odd_sync[SHMEM_SYNC_SIZE];
    check_on(routine, (call_t){.team = SHMEM_TEAM_WORLD, .pSync = all_sync},
             (group_t){world.me, world.npes});
    if (!routine->active_set)
        check_on(routine, (call_t){.team = world.reversed},
                 (group_t){world.npes - 1 - world.me, world.npes});
    else if (world.me % 2)
        check_on(routine, (call_t){.PE_start = 1, .logPE_stride = 1, .pSync = odd_sync},
                 (group_t){world.me / 2, world.npes / 2});
}
