/* Waits and tests: every comparison on settled values, and then a wait for another PE's put. */
#include "typed.h"

#include <string.h>

enum {
    COUNT = 4,
    ROUNDS = 8
};

static const int comparisons[] = {SHMEM_CMP_EQ, SHMEM_CMP_NE, SHMEM_CMP_GT,
                                  SHMEM_CMP_GE, SHMEM_CMP_LT, SHMEM_CMP_LE};

static bool holds(const routine_t *routine, const void *variable, int cmp, const void *operand)
{
    const uint64_t left = load_integer(routine, variable);
    const uint64_t right = load_integer(routine, operand);
    if (left == right)
        return cmp == SHMEM_CMP_EQ || cmp == SHMEM_CMP_GE || cmp == SHMEM_CMP_LE;
    if (less(routine, left, right))
        return cmp == SHMEM_CMP_NE || cmp == SHMEM_CMP_LT || cmp == SHMEM_CMP_LE;
    return cmp == SHMEM_CMP_NE || cmp == SHMEM_CMP_GT || cmp == SHMEM_CMP_GE;
}

static bool on_many(const routine_t *routine)
{
    return is(routine, "_all") || is(routine, "_any") || is(routine, "_some");
}

/* shmem_wait has no choice of comparison. */
static int comparison(const routine_t *routine, int wanted)
{
    return strcmp(routine->operation, "wait") == 0 ? SHMEM_CMP_NE : wanted;
}

/* `watched` and `ready` have a bit for each variable. */
static void expect_answer(const routine_t *routine, const call_t *call, unsigned watched,
                          unsigned ready)
{
    if (is(routine, "_any")) {
        EXPECT(routine, ready ? call->answer < COUNT && ready >> call->answer & 1
                              : call->answer == SIZE_MAX);
    } else if (is(routine, "_some")) {
        unsigned reported = 0;
        EXPECT(routine, call->answer == (size_t)__builtin_popcount(ready));
        for (size_t i = 0; i < call->answer; i++)
            reported |= 1U << call->indices[i];
        EXPECT(routine, reported == ready);
    } else if (is(routine, "test")) {
        EXPECT(routine, call->answer == (ready == watched));
    }
}

static void check_settled(const routine_t *routine, call_t call, uint64_t random)
{
    /* These tell signed from unsigned, and a whole value from its low half. */
    const uint64_t values[] = {1, UINT64_MAX, 1 + ((uint64_t)1 << (8 * routine->width - 2))};
    int status[COUNT];
    unsigned watched = 0;
    unsigned ready = 0;
    for (size_t i = 0; i < (on_many(routine) ? COUNT : 1); i++) {
        char *const variable = at(routine, call.ivars, i);
        random = mix(random);
        store_integer(routine, variable, values[(random >> 8) % 3]);
        store_integer(routine, at(routine, world.local, i), values[(random >> 16) % 3]);
        status[i] = on_many(routine) && random % 3 == 0;
        if (status[i])
            continue;
        watched |= 1U << i;
        if (holds(routine, variable, call.cmp,
                  at(routine, world.local, is(routine, "vector") ? i : 0)))
            ready |= 1U << i;
    }
    const bool one_will_do = is(routine, "_any") || is(routine, "_some");
    if (is(routine, "wait") && ready != watched && !(one_will_do && ready))
        return;
    call.status = status;
    routine->call(&call);
    expect_answer(routine, &call, watched, ready);
}

/* A token goes round the ring, so nearly every PE really has to wait. */
static void check_blocking(const routine_t *routine, call_t call)
{
    char *const token = at(routine, world.local, COUNT);
    call.cmp = SHMEM_CMP_NE;
    call.nelems = 1;
    store_integer(routine, call.ivars, 0);
    store_integer(routine, world.local, 0);
    store_integer(routine, token, 1);
    shmem_barrier_all();
    if (world.me == 0)
        shmem_putmem(call.ivars, token, routine->width, world.right);
    shmem_quiet();
    routine->call(&call);
    EXPECT(routine, load_integer(routine, call.ivars) == 1);
    expect_answer(routine, &call, 1, 1);
    if (world.me != 0)
        shmem_putmem(call.ivars, token, routine->width, world.right);
    shmem_barrier_all();
}

void check_waits(const routine_t *routine)
{
    size_t indices[COUNT];
    call_t call = {.ivar = world.symmetric[0],
                   .ivars = world.symmetric[0],
                   .nelems = COUNT,
                   .indices = indices,
                   .cmp_value = world.local,
                   .cmp_values = world.local};
    for (size_t i = 0; i < sizeof comparisons / sizeof *comparisons; i++) {
        call.cmp = comparison(routine, comparisons[i]);
        for (uint64_t round = 0; round < ROUNDS; round++)
            check_settled(routine, call, seed(world.me, (int)i) + round);
    }
    if (is(routine, "wait"))
        check_blocking(routine, call);
}
