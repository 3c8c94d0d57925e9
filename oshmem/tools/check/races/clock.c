#include "oshmem/tools/check/races/clock.h"

#include <stdlib.h>

tsr_clock_t *tsr_clock_keep(tsr_clock_t *clock)
{
    if (clock)
        clock->references++;
    return clock;
}

void tsr_clock_drop(tsr_clock_t *clock)
{
    if (clock && --clock->references == 0)
        free(clock);
}

size_t tsr_clock_find(const tsr_clock_t *clock, uint64_t key)
{
    size_t low = 0;
    for (size_t high = clock ? clock->count : 0; low < high;) {
        const size_t middle = (low + high) / 2;
        if (clock->stamps[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t tsr_clock_time(const tsr_clock_t *clock, uint64_t key)
{
    const size_t i = tsr_clock_find(clock, key);
    return clock && i < clock->count && clock->stamps[i].key == key ? clock->stamps[i].time : 0;
}

/* Stamps come in the order of their keys, so each follows those that may imply it: the context's
 * quiet, and then the target's quiet or delivery. */
typedef struct floors {
    tsr_stamp_t context, target;
} floors_t;

static bool is_implied(floors_t *floors, tsr_stamp_t stamp)
{
    const uint64_t context = stamp.key >> TSR_KEY_CONTEXT << TSR_KEY_CONTEXT;
    const uint64_t target = stamp.key >> TSR_KEY_TARGET << TSR_KEY_TARGET;
    if ((floors->context.key == context && floors->context.time >= stamp.time) ||
        (floors->target.key == target && floors->target.time >= stamp.time))
        return true;
    if (stamp.key == context)
        floors->context = stamp;
    else if (target != context && stamp.key - target < TSR_FIRST_LANE)
        floors->target = (tsr_stamp_t){target, stamp.time};
    return false;
}

static void merge(tsr_clock_t **clock, const tsr_stamp_t *stamps, size_t count)
{
    tsr_clock_t *const old = *clock;
    const size_t had = old ? old->count : 0;
    tsr_clock_t *const sum = tsr_malloc(sizeof *sum + (had + count) * sizeof *stamps);
    atomic_init(&sum->references, 1);
    sum->count = 0;
    floors_t floors = {0};
    bool learnt = false;
    for (size_t i = 0, j = 0; i < had || j < count;) {
        const bool own = j == count || (i < had && old->stamps[i].key <= stamps[j].key);
        tsr_stamp_t next = own ? old->stamps[i++] : stamps[j++];
        bool news = !own;
        for (; j < count && stamps[j].key == next.key; j++) {
            news |= stamps[j].time > next.time;
            next.time = tsr_max(next.time, stamps[j].time);
        }
        if (!is_implied(&floors, next)) {
            sum->stamps[sum->count++] = next;
            learnt |= news;
        }
    }
    *clock = learnt ? sum : old;
    tsr_clock_drop(learnt ? old : sum);
}

static int by_key(const void *left, const void *right)
{
    const tsr_stamp_t *const a = left;
    const tsr_stamp_t *const b = right;
    return (a->key > b->key) - (a->key < b->key);
}

void tsr_clock_add(tsr_clock_t **clock, tsr_stamp_t *stamps, size_t count)
{
    size_t sorted = 1;
    while (sorted < count && stamps[sorted - 1].key <= stamps[sorted].key)
        sorted++;
    if (sorted < count)
        qsort(stamps, count, sizeof *stamps, by_key);
    merge(clock, stamps, count);
}

void tsr_clock_join(tsr_clock_t **clock, tsr_clock_t *other)
{
    if (!*clock)
        *clock = tsr_clock_keep(other);
    else if (other && other != *clock)
        merge(clock, other->stamps, other->count);
}
