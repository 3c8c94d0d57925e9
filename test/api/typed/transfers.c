/* Puts and gets around a ring. The whole array is compared, so a stray element shows. */
#include "typed.h"

#include <string.h>

enum {
    LENGTH = 20,
    SOURCE = 0,
    BACKGROUND
};

/* Gives the call a shape, in the terms of the most general routine too. */
static call_t shaped(const routine_t *routine)
{
    call_t call = call_to_right(routine);
    const bool scalar = strlen(routine->operation) == 1;
    const bool strided = routine->operation[0] == 'i';
    call.nelems = call.nblocks = scalar ? 1 : 4;
    call.bsize = is(routine, "ib") ? 2 : 1;
    call.dst = strided ? 5 : 1;
    call.sst = strided ? 3 : 1;
    return call;
}

static void expect_arrival(const routine_t *routine, const call_t *call, char *dest, int from)
{
    fill(routine, world.expected, LENGTH, seed(world.me, BACKGROUND));
    for (size_t block = 0; block < call->nblocks; block++)
        for (size_t i = 0; i < call->bsize; i++)
            sample(routine, at(routine, world.expected, 1 + block * (size_t)call->dst + i),
                   seed(from, SOURCE), block * (size_t)call->sst + i);
    EXPECT(routine, same(routine, dest, world.expected, LENGTH));
}

static void start_put(const routine_t *routine, call_t *call)
{
    fill(routine, world.symmetric[0], LENGTH, seed(world.me, BACKGROUND));
    fill(routine, world.local, LENGTH, seed(world.me, SOURCE));
    call->dest = at(routine, world.symmetric[0], 1);
    call->source = call->value = world.local;
    shmem_barrier_all();
    routine->call(call);
    if (!routine->nbi)
        memset(world.local, 0, LENGTH * routine->width);
}

void check_put(const routine_t *routine)
{
    call_t call = shaped(routine);
    start_put(routine, &call);
    shmem_ctx_quiet(call.ctx);
    shmem_barrier_all();
    expect_arrival(routine, &call, world.symmetric[0], world.left);
}

/* The signal alone says that the data is there. */
void check_signals(const routine_t *routine)
{
    static uint64_t flag;
    const bool add = seed(0, SOURCE) & 1;
    call_t call = shaped(routine);
    call.sig_addr = &flag;
    call.signal = world.turn << 33;
    call.sig_op = add ? SHMEM_SIGNAL_ADD : SHMEM_SIGNAL_SET;
    flag = 1;
    start_put(routine, &call);
    if (routine->nbi)
        shmem_ctx_quiet(call.ctx);
    EXPECT(routine, shmem_signal_wait_until(&flag, SHMEM_CMP_NE, 1) == call.signal + add);
    expect_arrival(routine, &call, world.symmetric[0], world.left);
    shmem_ctx_quiet(call.ctx);
}

void check_get(const routine_t *routine)
{
    call_t call = shaped(routine);
    fill(routine, world.symmetric[0], LENGTH, seed(world.me, SOURCE));
    fill(routine, world.local, LENGTH, seed(world.me, BACKGROUND));
    call.dest = call.fetch = at(routine, world.local, 1);
    call.source = world.symmetric[0];
    shmem_barrier_all();
    routine->call(&call);
    if (routine->nbi)
        shmem_ctx_quiet(call.ctx);
    expect_arrival(routine, &call, world.local, world.right);
    shmem_barrier_all();
}
