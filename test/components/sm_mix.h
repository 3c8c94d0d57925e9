/* A seeded stream of collectives with nothing between them. Each member checks its result and
 * spoils its buffers as soon as a call returns, and some dawdle before the next, so a module that
 * touches a buffer too early or too late, or reuses its own too soon, gives a wrong value. */
#ifndef TEST_SM_MIX_H
#define TEST_SM_MIX_H

#include "check.h"

#include <tessera/scoll.h>

#include <sched.h>

enum {
    MIX_WORDS = 1 << 14, /* in each buffer */
    MIX_UNTOUCHED = 0x5a5a5a5a,
    MIX_GUARD = 8
};

typedef struct mix {
    int rank;
    int size;
    uint32_t *dest;
    uint32_t *source;
    bool may_skip_root;
    uint64_t seed; /* equal on all members */
    uint32_t salt;
} mix_t;

/* The includer's. Returns false if the call was declined. */
static bool mix_run(const mix_t *mix, tsr_coll_t *call);

static size_t mix_draw(mix_t *mix, size_t below)
{
    mix->seed = mix->seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(mix->seed >> 33) % below;
}

/* Lengths of every magnitude, and those on either side of a power of two. */
static size_t mix_length(mix_t *mix, size_t most)
{
    const size_t scale = (size_t)1 << mix_draw(mix, 15);
    const size_t length =
        mix_draw(mix, 2) ? mix_draw(mix, scale + 1) : scale + mix_draw(mix, 3) - 1;
    return length % (most + 1);
}

static uint32_t mix_word(const mix_t *mix, int rank, size_t index)
{
    return mix->salt + (uint32_t)rank * 1000003U + (uint32_t)index * 7U;
}

/* The words that `rank` gives to a collect: often none, and sometimes many from one member. */
static size_t mix_share(const mix_t *mix, const tsr_coll_t *shape, int rank)
{
    if (shape->op != TSR_COLL_COLLECT || rank == shape->root)
        return shape->count;
    return shape->count * ((mix->salt + (uint32_t)rank) % 3) / 4;
}

static uint32_t mix_sum(const mix_t *mix, int ranks, size_t index)
{
    return (uint32_t)ranks * mix_word(mix, 0, index) +
           (uint32_t)(ranks * (ranks - 1) / 2) * 1000003U;
}

/* Checks and spoils the words that the call was to write. */
static void mix_check(const mix_t *mix, const tsr_coll_t *shape, uint32_t *dest)
{
    const size_t count = shape->count;
    const bool gathers = shape->op >= TSR_COLL_COLLECT && shape->op <= TSR_COLL_ALLTOALL;
    for (int from = 0; from < (gathers ? mix->size : 1); from++) {
        for (size_t i = 0; i < mix_share(mix, shape, from); i++, dest += shape->dest_stride) {
            uint32_t want = mix_word(mix, from, i);
            if (shape->op == TSR_COLL_BROADCAST)
                want = mix_word(mix, shape->root, i);
            else if (shape->op == TSR_COLL_ALLTOALL)
                want = mix_word(mix, from,
                                ((size_t)mix->rank * count + i) * (size_t)shape->source_stride);
            else if (shape->op == TSR_COLL_REDUCE)
                want = mix_sum(mix, mix->size, i);
            else if (shape->op == TSR_COLL_SCAN)
                want = mix_sum(mix, mix->rank + !shape->exclusive, i);
            if (*dest != want)
                fprintf(stderr, "rank %d of %d: operation %d, count %zu, word %zu from %d\n",
                        mix->rank, mix->size, shape->op, count, i, from);
            CHECK_EQ(*dest, want);
            *dest = MIX_UNTOUCHED;
        }
    }
}

static tsr_coll_t mix_choose(mix_t *mix, tsr_coll_op_t op)
{
    tsr_coll_t shape = {.op = op,
                        .routine = "mix",
                        .width = sizeof(uint32_t),
                        .dest_stride = 1,
                        .source_stride = 1,
                        .type = TSR_UINT32,
                        .reduction = TSR_SUM};
    size_t most = MIX_WORDS - 2 * MIX_GUARD;
    shape.dest = mix->dest + mix_draw(mix, MIX_GUARD);
    shape.source = mix->source + mix_draw(mix, MIX_GUARD);
    shape.root = (int)mix_draw(mix, (size_t)mix->size);
    shape.exclusive = mix_draw(mix, 2);
    shape.skip_root = op == TSR_COLL_BROADCAST && mix->may_skip_root && mix_draw(mix, 2);
    if (op >= TSR_COLL_COLLECT && op <= TSR_COLL_ALLTOALL)
        most /= (size_t)mix->size;
    else if (mix_draw(mix, 2))
        shape.source = shape.dest;
    if (op == TSR_COLL_ALLTOALL && mix_draw(mix, 2)) {
        shape.dest_stride += (ptrdiff_t)mix_draw(mix, 3);
        shape.source_stride += (ptrdiff_t)mix_draw(mix, 3);
        most /= 3;
    }
    shape.count = op == TSR_COLL_SYNC ? 0 : mix_length(mix, most);
    return shape;
}

static void mix_call(mix_t *mix, const tsr_coll_t *shape)
{
    mix->salt = (uint32_t)mix_draw(mix, INT32_MAX);
    void *const junk = (void *)(uintptr_t)(mix->rank * 8);
    const bool is_root = mix->rank == shape->root;
    tsr_coll_t call = *shape;
    call.count = mix_share(mix, shape, mix->rank);
    if (call.count == 0 || (call.op == TSR_COLL_BROADCAST && !is_root))
        call.source = junk;
    if (shape->count == 0 || (call.skip_root && is_root))
        call.dest = junk;

    uint32_t *source = (uint32_t *)shape->source;
    size_t words = call.count;
    if (call.op == TSR_COLL_ALLTOALL)
        words *= (size_t)mix->size * (size_t)call.source_stride;
    if (mix_draw(mix, 4 * (size_t)mix->size) == (size_t)mix->rank)
        sched_yield();
    for (size_t i = 0; i < words; i++)
        source[i] = mix_word(mix, mix->rank, i);
    if (mix_run(mix, &call) && call.dest != junk)
        mix_check(mix, shape, shape->dest);
    for (size_t i = 0; i < words; i++)
        source[i] = MIX_UNTOUCHED;
}

static void mix_collectives(mix_t *mix, int calls)
{
    for (size_t i = 0; i < MIX_WORDS; i++)
        mix->dest[i] = MIX_UNTOUCHED;
    for (int i = 0; i < calls; i++) {
        const tsr_coll_t shape = mix_choose(mix, (tsr_coll_op_t)mix_draw(mix, TSR_COLL_SCAN + 1));
        mix_call(mix, &shape);
    }

    /* Enough short broadcasts from one root to lap a ring, then from every root in turn. */
    for (int i = 0; i < 60; i++) {
        tsr_coll_t shape = mix_choose(mix, TSR_COLL_BROADCAST);
        shape.count = 1 + shape.count % 20;
        shape.root = i < 40 ? mix->size - 1 : shape.root;
        mix_call(mix, &shape);
    }
    for (size_t i = 0; i < MIX_WORDS; i++)
        CHECK_EQ(mix->dest[i], MIX_UNTOUCHED);
}

#endif
