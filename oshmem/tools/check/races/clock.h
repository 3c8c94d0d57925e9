/* Sparse vector clocks. A stamp states a fact about all that one thread did up to a time. Clocks
 * never change once made, so they are shared by counting references. NULL is the empty clock. */
#ifndef OSHMEM_TOOLS_CHECK_RACES_CLOCK_H
#define OSHMEM_TOOLS_CHECK_RACES_CLOCK_H

#include <stdatomic.h>
#include <tessera/base.h>

enum {
    TSR_RACE_THREADS = 64,
    TSR_RACE_CONTEXTS = 256,
    TSR_RACE_LANES = 1024,
    TSR_LANE_BYTES = 4,
    TSR_ALL_TARGETS = -1
};

/* Facts about a thread's operations on one context. Context 0 has none: there, COMPLETE says that
 * the thread itself has got so far. */
enum {
    TSR_COMPLETE,  /* by a quiet, for one target or all */
    TSR_IN_ORDER,  /* for all targets, a fence follows them; for one, they have been delivered */
    TSR_FIRST_LANE /* and up: those that update or signal a word of the lane have been delivered */
};

typedef struct tsr_stamp {
    uint64_t key, time;
} tsr_stamp_t;

typedef struct tsr_clock {
    atomic_size_t references;
    size_t count;
    tsr_stamp_t stamps[]; /* by key, less those that a stronger one implies */
} tsr_clock_t;

enum {
    TSR_KEY_TARGET = 11,
    TSR_KEY_CONTEXT = 30,
    TSR_KEY_THREAD = 38,
    TSR_KEY_PE = 44
};

static inline uint64_t tsr_key(int pe, unsigned thread, unsigned context, int target, unsigned fact)
{
    return (uint64_t)pe << TSR_KEY_PE | (uint64_t)thread << TSR_KEY_THREAD |
           (uint64_t)context << TSR_KEY_CONTEXT | (uint64_t)(target + 1) << TSR_KEY_TARGET | fact;
}

/* Words share lanes, which bounds a clock, and can hide a race but not invent one. A symmetric
 * object has the same place in a page on every PE, and so the same lane. */
static inline unsigned tsr_lane(uintptr_t address)
{
    return TSR_FIRST_LANE + (unsigned)(address / TSR_LANE_BYTES % TSR_RACE_LANES);
}

tsr_clock_t *tsr_clock_keep(tsr_clock_t *clock);
void tsr_clock_drop(tsr_clock_t *clock);
/* The index of the first stamp whose key is not below `key`. */
size_t tsr_clock_find(const tsr_clock_t *clock, uint64_t key);
/* 0 if there is no such stamp. */
uint64_t tsr_clock_time(const tsr_clock_t *clock, uint64_t key);
/* These replace *clock, unless it has nothing to learn. The first may sort `stamps`. */
void tsr_clock_add(tsr_clock_t **clock, tsr_stamp_t *stamps, size_t count);
void tsr_clock_join(tsr_clock_t **clock, tsr_clock_t *other);

#endif
