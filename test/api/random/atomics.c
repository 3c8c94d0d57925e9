/* Steps in which all members of a group work on the same words of one member. The operations are
 * chosen so that every order of them ends in the same state, and a lost or repeated one does not.
 */
#include "random.h"

enum {
    MAX_ROUNDS = 6
};

struct words {
    struct group group;
    struct extent extent;
    size_t width;
    int owner, pe; /* in the world, and in the group's context */
    size_t rounds;
};

/* Calls an atomic routine of the words' type. */
#define AMO(w, name, ...)                                                                          \
    ((w)->width == 4 ? ON(&(w)->group, uint32_atomic_##name, __VA_ARGS__, (w)->pe)                 \
                     : ON(&(w)->group, uint64_atomic_##name, __VA_ARGS__, (w)->pe))

static struct words draw_words(const char *purpose)
{
    struct words w = {.group = draw_group()};
    const int rank = (int)draw((size_t)w.group.size);
    w.owner = w.group.pes[rank];
    w.pe = target(&w.group, rank);
    w.width = draw(2) ? 4 : 8;
    w.rounds = 1 + draw(MAX_ROUNDS);
    w.extent = claim((2 + w.rounds * (size_t)w.group.size) * w.width, w.width, SYMMETRIC, purpose);
    return w;
}

static void *word(const struct words *w, size_t index)
{
    return (char *)w->extent.real + index * w->width;
}

static uint64_t wrap(const struct words *w, uint64_t value)
{
    return w->width == 4 ? (uint32_t)value : value;
}

static uint64_t modelled(const struct words *w, size_t index)
{
    const void *const words = model(w->extent, w->owner);
    return w->width == 4 ? ((const uint32_t *)words)[index] : ((const uint64_t *)words)[index];
}

static void model_set(const struct words *w, size_t index, uint64_t value)
{
    void *const words = model(w->extent, w->owner);
    if (w->width == 4)
        ((uint32_t *)words)[index] = (uint32_t)value;
    else
        ((uint64_t *)words)[index] = value;
}

/* Adds one to the first word, in one of four ways, and returns what it held. */
static uint64_t take_ticket(const struct words *w, size_t way)
{
    if (way == 0)
        return AMO(w, fetch_inc, word(w, 0));
    if (way == 1)
        return AMO(w, fetch_add, word(w, 0), 1);
    if (way == 2) {
        union {
            uint32_t narrow;
            uint64_t wide;
        } fetched;
        AMO(w, fetch_add_nbi, (void *)&fetched, word(w, 0), 1);
        shmem_ctx_quiet(w->group.ctx);
        return w->width == 4 ? fetched.narrow : fetched.wide;
    }
    for (uint64_t guess = AMO(w, fetch, word(w, 0));;) {
        const uint64_t seen = AMO(w, compare_swap, word(w, 0), guess, guess + 1);
        if (seen == guess)
            return seen;
        guess = seen;
    }
}

/* Each ticket is given once: its holder adds one to the word of that number. */
static void tickets(const struct words *w)
{
    const uint64_t first = modelled(w, 0);
    const size_t count = w->rounds * (size_t)w->group.size;
    for (size_t i = 0; i < count; i++) {
        const size_t way = draw(4);
        model_set(w, 1 + i, modelled(w, 1 + i) + 1);
        if (i % (size_t)w->group.size == (size_t)w->group.rank) {
            const uint64_t ticket = wrap(w, take_ticket(w, way) - first);
            REQUIRE(ticket < count);
            AMO(w, inc, word(w, 1 + ticket));
        }
    }
    model_set(w, 0, first + count);
}

/* Each value swapped in comes out once, and is added to the second word. */
static void swaps(const struct words *w)
{
    uint64_t sum = modelled(w, 0) + modelled(w, 1);
    for (size_t i = 0; i < w->rounds * (size_t)w->group.size; i++) {
        const uint64_t value = draw(SIZE_MAX);
        sum += value;
        if (i % (size_t)w->group.size == (size_t)w->group.rank) {
            const uint64_t old = AMO(w, swap, word(w, 0), value);
            AMO(w, add, word(w, 1), old);
        }
    }
    model_set(w, 0, 0);
    model_set(w, 1, sum);
    if (w->group.rank >= 0)
        group_sync(&w->group);
    if (w->group.rank == 0) {
        const uint64_t last = AMO(w, swap, word(w, 0), 0);
        AMO(w, add, word(w, 1), last);
    }
}

/* One operation from everyone, fetching or not, on one bit at a time so that each leaves a mark. */
static void bitwise(const struct words *w)
{
    const size_t op = draw(3);
    for (size_t i = 0; i < w->rounds * (size_t)w->group.size; i++) {
        const uint64_t bit = (uint64_t)1 << draw(8 * w->width);
        const uint64_t old = modelled(w, 0);
        const bool fetching = draw(2);
        model_set(w, 0, op == 0 ? old & ~bit : op == 1 ? old | bit : old ^ bit);
        if (i % (size_t)w->group.size != (size_t)w->group.rank)
            continue;
        if (op == 0)
            fetching ? (void)AMO(w, fetch_and, word(w, 0), ~bit) : AMO(w, and, word(w, 0), ~bit);
        else if (op == 1)
            fetching ? (void)AMO(w, fetch_or, word(w, 0), bit) : AMO(w, or, word(w, 0), bit);
        else
            fetching ? (void)AMO(w, fetch_xor, word(w, 0), bit) : AMO(w, xor, word(w, 0), bit);
    }
}

void atomic_step(void)
{
    static void (*const kinds[])(const struct words *) = {tickets, tickets, swaps, bitwise};
    const struct words w = draw_words("atomic words");
    kinds[draw(sizeof kinds / sizeof *kinds)](&w);
}

/* A counter that only the lock protects. PEs at different steps may want the same lock. */
void lock_step(void)
{
    static long global_locks[2];
    const struct group group = draw_group();
    const struct extent counter = claim(8, 8, SYMMETRIC, "locked counter");
    const int owner = (int)draw((size_t)npes);
    const size_t rounds = 1 + draw(3);
    const bool polling = draw(4) == 0;
    long *const heap_lock = draw(4) == 0 ? shmem_calloc(1, sizeof(long)) : NULL;
    long *const lock = heap_lock ? heap_lock : &global_locks[draw(2)];

    *(uint64_t *)model(counter, owner) += rounds * (size_t)group.size;
    for (size_t i = 0; i < rounds && group.rank >= 0; i++) {
        if (!polling || shmem_test_lock(lock) != 0)
            shmem_set_lock(lock);
        const uint64_t value = shmem_uint64_g(counter.real, owner);
        delay();
        shmem_uint64_p(counter.real, value + 1, owner);
        shmem_clear_lock(lock);
    }
    shmem_free(heap_lock);
}

/* Back-to-back syncs or barriers. On leaving one, all have counted themselves in for it, and at
 * least this PE has not for the next. */
void sync_step(void)
{
    const struct words w = draw_words("sync's counter");
    const uint64_t first = modelled(&w, 0);
    const size_t size = (size_t)w.group.size;
    const bool barrier = draw(2) && w.group.active_set;

    model_set(&w, 0, first + w.rounds * size);
    for (size_t round = 1; round <= w.rounds && w.group.rank >= 0; round++) {
        delay();
        AMO(&w, inc, word(&w, 0));
        if (barrier) {
            shmem_barrier(SET(&w.group), w.group.psync);
        } else {
            shmem_ctx_quiet(w.group.ctx);
            group_sync(&w.group);
        }
        const uint64_t arrivals = wrap(&w, AMO(&w, fetch, word(&w, 0)) - first);
        REQUIRE(arrivals >= round * size && arrivals < (round + 1) * size);
    }
}
