/* The sequential model of a record exchange, and checked calls against it.
 * A case describes every member's input, so each member can work out its own result. */
#ifndef TEST_API_EXCHANGE_H
#define TEST_API_EXCHANGE_H

#include "check.h"

#include <shmemx.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    ARRAYS_MAX = 3,
    GUARD = 64,
    GUARD_BYTE = 0xa5
};

typedef enum skew {
    UNIFORM,
    ALL_TO_ONE,
    ONE_TO_ALL,
    STAY,
    MIRROR,
    RUNS, /* long runs with one destination, so that some rounds bring nothing */
    SKEWS
} skew_t;

typedef struct scenario {
    shmem_team_t team;
    uint64_t seed;
    skew_t skew;
    size_t most; /* records on a member */
    size_t narrays;
    size_t sizes[ARRAYS_MAX];
    bool in_field;
    size_t offset; /* of the field */
    int stray_at;  /* 1 + the member whose last record is bound for `stray`, or 0 */
    int stray;
} scenario_t;

/* A member's arrays. */
typedef struct holding {
    shmemx_array_t arrays[ARRAYS_MAX];
    size_t count;
} holding_t;

static inline uint64_t mix(uint64_t a, uint64_t b)
{
    a = (a ^ a >> 31) * 0xd6e8feb86659fd93U + b + 1;
    a = (a ^ a >> 32) * 0xd6e8feb86659fd93U;
    return a ^ a >> 32;
}

static inline int chosen(const scenario_t *scenario)
{
    return (int)(scenario->seed % (uint64_t)shmem_team_n_pes(scenario->team));
}

static inline size_t count_on(const scenario_t *scenario, int pe)
{
    if (pe == chosen(scenario) || pe + 1 == scenario->stray_at || scenario->skew == MIRROR)
        return scenario->most;
    const uint64_t bits = mix(scenario->seed, (uint64_t)pe);
    return scenario->skew == ONE_TO_ALL || bits >> 62 == 0 ? 0 : bits % (scenario->most + 1);
}

static inline int bound_for(const scenario_t *scenario, int pe, size_t i)
{
    const int npes = shmem_team_n_pes(scenario->team);
    if (pe + 1 == scenario->stray_at && i + 1 == scenario->most)
        return scenario->stray;
    switch (scenario->skew) {
    case ALL_TO_ONE:
        return chosen(scenario);
    case STAY:
        return pe;
    case MIRROR:
        return npes - 1 - pe;
    default:
        i /= scenario->skew == RUNS ? scenario->most / 5 + 1 : 1;
        return (int)(mix(scenario->seed + (uint64_t)pe, i) % (uint64_t)npes);
    }
}

/* Record i of `pe` in one array, with `field` as its destination field. */
static inline void model(const scenario_t *scenario, size_t array, int pe, size_t i, int field,
                         char *record)
{
    const uint64_t bits = mix(mix(scenario->seed + array, (uint64_t)pe), i);
    for (size_t at = 0; at < scenario->sizes[array]; at++)
        record[at] = (char)((bits >> at % 8 * 8) + at / 8);
    if (array == 0 && scenario->in_field)
        memcpy(record + scenario->offset, &field, sizeof field);
}

static inline char *record_at(const holding_t *holding, size_t array, size_t place)
{
    return (char *)holding->arrays[array].data + place * holding->arrays[array].size;
}

/* This member's input, with `room` records more. A fixed array has guard bytes on both sides. */
static inline holding_t hold(const scenario_t *scenario, size_t room, unsigned fixed_arrays)
{
    const int me = shmem_team_my_pe(scenario->team);
    holding_t holding = {.count = count_on(scenario, me)};
    for (size_t a = 0; a < scenario->narrays; a++) {
        shmemx_array_t *const array = &holding.arrays[a];
        *array = (shmemx_array_t){.size = scenario->sizes[a], .capacity = holding.count + room};
        const size_t bytes = array->size * array->capacity;
        if (fixed_arrays >> a & 1) {
            array->flags = SHMEMX_ARRAY_FIXED;
            char *const block = malloc(bytes + GUARD + GUARD);
            CHECK(block);
            array->data = (char *)memset(block, GUARD_BYTE, bytes + GUARD + GUARD) + GUARD;
        } else if (bytes) {
            CHECK(array->data = malloc(bytes));
        }
        for (size_t i = 0; i < holding.count; i++)
            model(scenario, a, me, i, bound_for(scenario, me, i), record_at(&holding, a, i));
    }
    return holding;
}

static inline void drop(const scenario_t *scenario, holding_t *holding)
{
    for (size_t a = 0; a < scenario->narrays; a++) {
        const shmemx_array_t *const array = &holding->arrays[a];
        unsigned char *const data = array->data;
        for (size_t at = 0; array->flags && at < GUARD; at++) {
            CHECK_EQ((data - GUARD)[at], GUARD_BYTE);
            CHECK_EQ(data[array->capacity * array->size + at], GUARD_BYTE);
        }
        free(array->flags ? data - GUARD : data);
    }
}

static inline void expect(const scenario_t *scenario, const holding_t *holding, size_t place,
                          int pe, size_t i, int field)
{
    for (size_t a = 0; a < scenario->narrays; a++) {
        char record[scenario->sizes[a]];
        model(scenario, a, pe, i, field, record);
        if (place < holding->arrays[a].capacity)
            CHECK_EQ(memcmp(record_at(holding, a, place), record, sizeof record), 0);
        else
            CHECK(holding->arrays[a].flags);
    }
}

static inline void expect_input(const scenario_t *scenario, const holding_t *holding)
{
    const int me = shmem_team_my_pe(scenario->team);
    CHECK_EQ(holding->count, count_on(scenario, me));
    for (size_t i = 0; i < holding->count; i++)
        expect(scenario, holding, i, me, i, bound_for(scenario, me, i));
}

/* The number that arrive at `to`. With a holding, which is that member's, it checks them. */
static inline size_t arrivals(const scenario_t *scenario, int to, const holding_t *holding,
                              bool with_origin)
{
    size_t place = 0;
    for (int pe = 0; pe < shmem_team_n_pes(scenario->team); pe++) {
        const size_t count = count_on(scenario, pe);
        for (size_t i = 0; i < count; i++) {
            if (bound_for(scenario, pe, i) != to)
                continue;
            if (holding)
                expect(scenario, holding, place, pe, i, with_origin ? pe : to);
            place++;
        }
    }
    return place;
}

static inline void expect_result(const scenario_t *scenario, const holding_t *holding,
                                 bool with_origin)
{
    CHECK_EQ(holding->count,
             arrivals(scenario, shmem_team_my_pe(scenario->team), holding, with_origin));
}

/* Separate destinations have a stride of 1 to 3 ints, or none if they are all one. */
static inline int exchange(const scenario_t *scenario, holding_t *holding, long options)
{
    if (scenario->in_field)
        return shmemx_exchange(scenario->team, holding->arrays, scenario->narrays, &holding->count,
                               scenario->offset, options);
    const size_t stride =
        scenario->skew == MIRROR && !scenario->stray_at ? 0 : 1 + scenario->seed % 3;
    int *const pes = calloc(holding->count * stride + 1, sizeof *pes);
    CHECK(pes);
    for (size_t i = 0; i < holding->count; i++)
        pes[i * stride] = bound_for(scenario, shmem_team_my_pe(scenario->team), i);
    const int status =
        shmemx_exchange_to(scenario->team, holding->arrays, scenario->narrays, &holding->count,
                           holding->count ? pes : NULL, stride * sizeof *pes, options);
    free(pes);
    return status;
}

#endif
