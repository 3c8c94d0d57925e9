/* Atomics, alone and in contention, and the locks that are made of them. */
#include "checks.h"
#include "harness.h"

#include <string.h>

enum {
    TURNS = 20 /* of each PE, at a contended word or lock */
};

/* One PE applies each atomic in turn to words[1] of another, and follows the value in `model`. So a
 * wrong update shows in the result of the next. The operands have high bits set, and carry. */
#define FETCHING(bits, op, update, ...)                                                            \
    x = (uint##bits##_t)datum(serial, ring.me, ++operands);                                        \
    expect_value("shmem_uint" #bits "_atomic_" #op,                                                \
                 shmem_uint##bits##_atomic_##op(__VA_ARGS__, ring.to), model, ring.to);            \
    model = update;                                                                                \
    x = (uint##bits##_t)datum(serial, ring.me, ++operands);                                        \
    shmem_uint##bits##_atomic_##op##_nbi(&fetched, __VA_ARGS__, ring.to);                          \
    shmem_quiet();                                                                                 \
    expect_value("shmem_uint" #bits "_atomic_" #op "_nbi", fetched, model, ring.to);               \
    model = update

#define POSTED(bits, op, update, ...)                                                              \
    x = (uint##bits##_t)datum(serial, ring.me, ++operands);                                        \
    shmem_uint##bits##_atomic_##op(__VA_ARGS__, ring.to);                                          \
    shmem_quiet();                                                                                 \
    model = update;                                                                                \
    expect_value("after shmem_uint" #bits "_atomic_" #op,                                          \
                 shmem_uint##bits##_atomic_fetch(word, ring.to), model, ring.to)

#define EVERY_ATOMIC(bits)                                                                         \
    static void every_atomic_##bits(uint##bits##_t *words)                                         \
    {                                                                                              \
        const uint64_t serial = new_serial();                                                      \
        uint##bits##_t *const word = &words[1], model = 0, x, fetched;                             \
        size_t operands = 0;                                                                       \
        memset(words, 0, 4 * sizeof *words);                                                       \
        shmem_barrier_all();                                                                       \
        POSTED(bits, set, x, word, x);                                                             \
        POSTED(bits, add, model + x, word, x);                                                     \
        POSTED(bits, inc, model + 1, word);                                                        \
        POSTED(bits, and, (model & x), word, x);                                                   \
        POSTED(bits, or, model | x, word, x);                                                      \
        POSTED(bits, xor, model ^ x, word, x);                                                     \
        FETCHING(bits, swap, x, word, x);                                                          \
        FETCHING(bits, fetch_add, model + x, word, x);                                             \
        FETCHING(bits, fetch_inc, model + 1, word);                                                \
        FETCHING(bits, fetch_and, (model & x), word, x);                                           \
        FETCHING(bits, fetch_or, model | x, word, x);                                              \
        FETCHING(bits, fetch_xor, model ^ x, word, x);                                             \
        FETCHING(bits, compare_swap, x, word, model, x);                                           \
        FETCHING(bits, compare_swap, model, word, ~model, x);                                      \
        FETCHING(bits, fetch, model, word);                                                        \
        shmem_uint##bits##_p(&words[3], model, ring.to);                                           \
        shmem_barrier_all();                                                                       \
        expect_value("the target's own view of " #bits " bits", *word, words[3], ring.from);       \
        expect_value("beside " #bits " bits", words[0] | words[2], 0, ring.from);                  \
    }
/* NOLINTBEGIN(clang-analyzer-deadcode.DeadStores): some atomics take no operand */
EVERY_ATOMIC(32)
EVERY_ATOMIC(64)
/* NOLINTEND(clang-analyzer-deadcode.DeadStores) */

static void every_atomic(void *area, const char *memory)
{
    step("on %s", memory);
    every_atomic_32(area);
    every_atomic_64(area);
}

void check_atomics(void)
{
    on_heap_and_statics(every_atomic);
}

/* All PEs, the owner too, draw tickets from words[0], and count in words[1] by inc and by
 * compare_swap. The tickets are 0 to n - 1 once each only if their sum is right. The owner's own
 * turns would be over at once, so it goes on adding 0 until the others have finished. */
#define CONTEND(bits)                                                                              \
    static void contend_##bits(uint##bits##_t *words)                                              \
    {                                                                                              \
        static uint64_t mine, sum;                                                                 \
        const int owner = ring.target;                                                             \
        words[0] = words[1] = words[2] = 0;                                                        \
        mine = 0;                                                                                  \
        shmem_barrier_all();                                                                       \
        for (int turn = 0; turn < TURNS; turn++) {                                                 \
            mine += shmem_uint##bits##_atomic_fetch_add(&words[0], 1, owner);                      \
            shmem_uint##bits##_atomic_inc(&words[1], owner);                                       \
            const uint##bits##_t seen = shmem_uint##bits##_atomic_fetch(&words[1], owner);         \
            if (shmem_uint##bits##_atomic_compare_swap(&words[1], seen, seen + 1, owner) != seen)  \
                shmem_uint##bits##_atomic_add(&words[1], 1, owner);                                \
        }                                                                                          \
        shmem_uint##bits##_atomic_inc(&words[2], owner);                                           \
        while (ring.me == owner &&                                                                 \
               !shmem_uint##bits##_test(&words[2], SHMEM_CMP_GE, (uint##bits##_t)ring.size))       \
            shmem_uint##bits##_atomic_fetch_add(&words[0], 0, owner);                              \
        shmem_barrier_all();                                                                       \
        shmem_uint64_sum_reduce(SHMEM_TEAM_WORLD, &sum, &mine, 1);                                 \
        const uint64_t n = (uint64_t)TURNS * (uint64_t)ring.size;                                  \
        if (ring.me == owner) {                                                                    \
            expect_value(#bits "-bit count by fetch_add", words[0], n, owner);                     \
            expect_value(#bits "-bit count by inc and compare_swap", words[1], 2 * n, owner);      \
            expect_value("sum of " #bits "-bit tickets", sum, (n - 1) * n / 2, owner);             \
        }                                                                                          \
    }
CONTEND(32)
CONTEND(64)

static void contend(void *area, const char *memory)
{
    step("on %s", memory);
    contend_32(area);
    contend_64(area);
}

void check_contention(void)
{
    on_heap_and_statics(contend);
}

/* The count is kept by get and put, so it is right only if clearing the lock completes the put. */
static void count_under_lock(void *area, const char *memory)
{
    long *const lock = area, *const count = lock + 1;
    step("on %s", memory);
    *lock = *count = 0;
    shmem_barrier_all();
    for (int turn = 0; turn < TURNS; turn++) {
        step("on %s, turn %d", memory, turn);
        if (turn % 2 || shmem_test_lock(lock))
            shmem_set_lock(lock);
        shmem_long_p(count, shmem_long_g(count, ring.target) + 1, ring.target);
        shmem_clear_lock(lock);
    }
    step("on %s", memory);
    shmem_barrier_all();
    if (ring.me == ring.target)
        expect_value("the count under the lock", (uint64_t)*count,
                     (uint64_t)TURNS * (uint64_t)ring.size, ring.target);
}

void check_locks(void)
{
    on_heap_and_statics(count_under_lock);
}
