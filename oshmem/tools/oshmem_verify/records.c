/* A record is a label, which says where it goes and which it is, and in a second array some bytes
 * that follow from the label. Each member works out every member's labels from the seed. */
#include "records.h"

#include <shmemx.h>
#include <stdlib.h>

typedef enum pattern {
    SCATTERED,
    TO_ONE,
    TO_NEXT,
    FROM_ONE,
    STRAY, /* the last record of one member has no valid destination */
    PATTERNS
} pattern_t;

typedef struct label {
    uint32_t index;
    int rank;
} label_t;

typedef struct shuffle {
    const scene_t *scene;
    trial_t trial; /* its root is the one member that the pattern singles out */
    pattern_t pattern;
    shmemx_array_t arrays[2];
    size_t count;
} shuffle_t;

static size_t count_of(const shuffle_t *shuffle, int origin)
{
    const call_t *const call = &shuffle->trial.call;
    if (origin == call->root)
        return call->count;
    return shuffle->pattern == FROM_ONE
               ? 0
               : model_hash(shuffle->trial.seed, (uint64_t)origin) % (call->count + 1);
}

static uint64_t bits_of(const shuffle_t *shuffle, int origin, size_t index)
{
    return model_hash(shuffle->trial.seed, (uint64_t)(origin + 1) << 32 | index);
}

static int destination(const shuffle_t *shuffle, int origin, size_t index)
{
    const call_t *const call = &shuffle->trial.call;
    const int size = shuffle->scene->members.size;
    if (shuffle->pattern == TO_ONE)
        return call->root;
    if (shuffle->pattern == TO_NEXT)
        return (origin + 1) % size;
    if (shuffle->pattern == STRAY && origin == call->root && index + 1 == call->count)
        return size;
    return (int)(bits_of(shuffle, origin, index) % (uint64_t)size);
}

static unsigned char byte_of(uint64_t bits, size_t at)
{
    return (unsigned char)((bits >> at % 57) + at);
}

static void fill(shuffle_t *shuffle, size_t size)
{
    const int rank = shuffle->scene->members.rank;
    const size_t count = shuffle->count = count_of(shuffle, rank);
    label_t *const labels = tsr_calloc(count + 1, sizeof *labels);
    unsigned char *const bytes = tsr_calloc(count + 1, size);
    for (size_t i = 0; i < count; i++) {
        const uint64_t bits = bits_of(shuffle, rank, i);
        labels[i] = (label_t){(uint32_t)i, destination(shuffle, rank, i)};
        for (size_t at = 0; at < size; at++)
            bytes[i * size + at] = byte_of(bits, at);
    }
    shuffle->arrays[0] = (shmemx_array_t){labels, sizeof *labels, count, 0};
    shuffle->arrays[1] = (shmemx_array_t){bytes, size, count, 0};
}

static void expect(const shuffle_t *shuffle, size_t place, int origin, size_t index, int field)
{
    if (place >= shuffle->count)
        return;
    const label_t label = ((const label_t *)shuffle->arrays[0].data)[place];
    const size_t size = shuffle->arrays[1].size;
    const unsigned char *const bytes = (unsigned char *)shuffle->arrays[1].data + place * size;
    const uint64_t bits = bits_of(shuffle, origin, index);
    if (label.index != index || label.rank != field)
        trial_fail(shuffle->scene, &shuffle->trial,
                   "record %zu has index %u and PE %d, expected index %zu and PE %d.", place,
                   label.index, label.rank, index, field);
    for (size_t at = 0; at < size; at++)
        if (bytes[at] != byte_of(bits, at))
            trial_fail(shuffle->scene, &shuffle->trial,
                       "byte %zu of record %zu in the second array is %d, expected %d.", at, place,
                       bytes[at], byte_of(bits, at));
}

static void check(shuffle_t *shuffle, bool with_origin)
{
    const members_t *const members = &shuffle->scene->members;
    const bool fails = shuffle->pattern == STRAY && shuffle->trial.call.count;
    const int right = fails ? SHMEMX_EXCHANGE_BAD_PE : 0;
    const int status =
        shmemx_exchange(members->team, shuffle->arrays, 2, &shuffle->count, offsetof(label_t, rank),
                        with_origin ? SHMEMX_EXCHANGE_ORIGIN : 0);
    if (status != right)
        trial_fail(shuffle->scene, &shuffle->trial, "the call returned %d, expected %d.", status,
                   right);
    size_t place = 0;
    for (int origin = 0; origin < members->size; origin++) {
        const size_t count = count_of(shuffle, origin);
        for (size_t i = 0; i < count; i++) {
            const int to = destination(shuffle, origin, i);
            if ((fails ? origin : to) == members->rank)
                expect(shuffle, place++, origin, i, with_origin && !fails ? origin : to);
        }
    }
    if (place != shuffle->count)
        trial_fail(shuffle->scene, &shuffle->trial, "the count is %zu, expected %zu.",
                   shuffle->count, place);
}

uint64_t records_run(const plan_t *plan, const scene_t *scene)
{
    static const size_t sizes[] = {1, 4, 7, 8, 12, 16, 24, 32, 40, 48, 56, 64, 100, 1001};
    const size_t members = (size_t)scene->members.size;
    uint64_t calls = 0;
    for (size_t bytes = plan->max_bytes / members, left = 1; left; bytes /= plan->quick ? 32 : 8) {
        left = bytes;
        for (pattern_t pattern = 0; pattern < PATTERNS; pattern++) {
            const uint64_t seed = model_hash(model_hash(plan->seed, scene->number), calls++);
            const size_t size = sizes[seed % (sizeof sizes / sizeof *sizes)];
            const call_t call = {.op = TSR_COLL_EXCHANGE,
                                 .count = bytes ? bytes / (size + sizeof(label_t)) + 1 : 0,
                                 .root = (int)((seed >> 32) % members)};
            shuffle_t shuffle = {
                .scene = scene, .trial = {.call = call, .seed = seed}, .pattern = pattern};
            fill(&shuffle, size);
            check(&shuffle, seed >> 63);
            free(shuffle.arrays[0].data);
            free(shuffle.arrays[1].data);
        }
    }
    return calls;
}
