/* Each PE works on the middle one of three elements on its right-hand neighbour. */
#include "typed.h"

#include <string.h>

enum {
    TARGET,
    OPERAND,
    BACKGROUND
};

static void apply(const routine_t *routine, void *target, const void *operand)
{
    if (is(routine, "set") || is(routine, "swap")) {
        memcpy(target, operand, routine->width);
        return;
    }
    const uint64_t old = load_integer(routine, target);
    const uint64_t value = load_integer(routine, operand);
    store_integer(routine, target,
                  is(routine, "add")   ? old + value
                  : is(routine, "inc") ? old + 1
                  : is(routine, "and") ? old & value
                  : is(routine, "xor") ? old ^ value
                  : is(routine, "or")  ? old | value
                                       : old);
}

static void call_and_check_fetched(const routine_t *routine, call_t *call)
{
    fill(routine, world.local, 3, seed(world.me, BACKGROUND));
    fill(routine, world.expected, 3, seed(world.me, BACKGROUND));
    if (routine->fetches)
        sample(routine, at(routine, world.expected, 1), seed(world.right, TARGET), 1);
    call->fetch = at(routine, world.local, 1);
    routine->call(call);
    if (routine->nbi || !routine->fetches)
        shmem_ctx_quiet(call->ctx);
    EXPECT(routine, same(routine, world.local, world.expected, 3));
}

void check_atomics(const routine_t *routine)
{
    char *const value = at(routine, world.local, 4);
    char *const cond = at(routine, world.local, 5);
    call_t call = call_to_right(routine);
    call.source = call.dest = at(routine, world.symmetric[0], 1);
    call.value = value;
    call.cond = cond;
    fill(routine, world.symmetric[0], 3, seed(world.me, TARGET));
    sample(routine, value, seed(world.me, OPERAND), 0);
    sample(routine, cond, seed(world.right, TARGET), 1);
    shmem_barrier_all();

    /* A condition that is wrong in its top bit alone must change nothing. */
    if (is(routine, "compare_swap") || is(routine, "cswap")) {
        const uint64_t right = load_integer(routine, cond);
        store_integer(routine, cond, right ^ (uint64_t)1 << (8 * routine->width - 1));
        call_and_check_fetched(routine, &call);
        store_integer(routine, cond, right);
    }
    call_and_check_fetched(routine, &call);
    shmem_barrier_all();

    fill(routine, world.expected, 3, seed(world.me, TARGET));
    sample(routine, value, seed(world.left, OPERAND), 0);
    apply(routine, at(routine, world.expected, 1), value);
    EXPECT(routine, same(routine, world.symmetric[0], world.expected, 3));
}
