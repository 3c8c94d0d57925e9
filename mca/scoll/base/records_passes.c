/* The two passes over a member's records: counting them, and sorting them by destination. */
#include "mca/scoll/base/records.h"

#include <string.h>

/* Bytes. The processor's own prefetching stops at the end of each page. */
#define AHEAD 2048

static inline unsigned rank_at(const char *place)
{
    unsigned rank;
    memcpy(&rank, place, sizeof rank);
    return rank;
}

/* The address may lie past the array, so it is not made by pointer arithmetic. */
static inline void prefetch(const char *place)
{
    __builtin_prefetch((const void *)((uintptr_t)place + AHEAD));
}

/* A stage's lines were last read by a peer. Fetching them for reading would leave a second trip to
 * make them ours, and on x86 the builtin does only that unless the whole build asks for more. */
static inline void prefetch_to_write(const char *place)
{
    const char *const ahead = (const char *)((uintptr_t)place + AHEAD);
#ifdef __x86_64__
    __asm__("prefetchw %0" : : "m"(*ahead));
#else
    __builtin_prefetch(ahead, 1);
#endif
}

void tsr_records_count(tsr_records_t *records, size_t first, size_t count, size_t *counts)
{
    const unsigned size = (unsigned)records->group->size;
    const char *const ranks = records->ranks;
    const size_t stride = records->rank_stride;
    tsr_transfer_t *const transfer = tsr_transfer_of(records);
    if (transfer->outcome & TSR_FAULT_RANK)
        return;
    for (size_t i = first; i < first + count; i++) {
        const unsigned rank = rank_at(ranks + i * stride);
        prefetch(ranks + i * stride);
        if (TSR_UNLIKELY(rank >= size)) {
            transfer->outcome |= TSR_FAULT_RANK;
            if (tsr_verbosity("scoll") > 0)
                tsr_note(transfer->routine, "record %zu is bound for PE %d, in a team of %u PEs", i,
                         (int)rank, size);
            return;
        }
        counts[rank]++;
    }
}

/* With a constant size, the copy is a few moves. */
static inline __attribute__((always_inline)) void scatter(const tsr_records_t *records,
                                                          size_t column, size_t first, size_t count,
                                                          char **cursors, size_t size)
{
    const char *const in = records->columns[column].in;
    const char *const ranks = records->ranks;
    const size_t stride = records->rank_stride;
    const ptrdiff_t origin_at = column == 0 ? records->origin_at : -1;
    const int origin = records->group->rank;
    for (size_t i = first; i < first + count; i++) {
        char **const cursor = &cursors[rank_at(ranks + i * stride)];
        char *const to = *cursor;
        *cursor = to + size;
        prefetch(in + i * size);
        prefetch_to_write(to);
        memcpy(to, in + i * size, size);
        if (origin_at >= 0)
            memcpy(to + origin_at, &origin, sizeof origin);
    }
}

void tsr_records_scatter(const tsr_records_t *records, size_t column, size_t first, size_t count,
                         char **cursors)
{
#define SIZED(size)                                                                                \
    case size:                                                                                     \
        scatter(records, column, first, count, cursors, size);                                     \
        break;
    switch (records->columns[column].size) {
        SIZED(4)
        SIZED(8)
        SIZED(12)
        SIZED(16)
        SIZED(24)
        SIZED(32)
        SIZED(40)
        SIZED(48)
        SIZED(56)
        SIZED(64)
    default:
        scatter(records, column, first, count, cursors, records->columns[column].size);
    }
}
