/* Record exchange. In each round a member sorts its next records into a stage in work memory, and
 * after one sync copies those bound for it from every peer's stage into its result. The stages
 * stay in the cache, so memory sees two reads of the input and one write of the result.
 *
 * A member has two stages, which are used and ordered as the slots are: see barrier.h. */
#include "barrier.h"

#include <tessera/records.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    ROUND_MIN = 8, /* records; with fewer, syncs and counts would outweigh them */
    STAGE_MAX = 1 << 30,
    AHEAD = 2048, /* bytes; a peer's cache is further away than the processor looks by itself */
    STREAM_MIN = 8 << 20, /* bytes of a result that would leave the cache anyway */
};

size_t tsr_sm_exchange_piece;

static size_t piece_bytes(void)
{
    return tsr_round_up(tsr_min(tsr_sm_exchange_piece, STAGE_MAX), SM_APART);
}

/* A stage is its starts, and then its records. */
static size_t starts_bytes(const tsr_sm_t *sm)
{
    return tsr_round_up(((size_t)sm->size + 1) * sizeof(size_t), SM_APART);
}

static size_t stage_bytes(const tsr_sm_t *sm)
{
    return starts_bytes(sm) + piece_bytes();
}

void tsr_sm_stages_free(tsr_sm_t *sm)
{
    tsr_work_free(sm->members[sm->rank].stages, 2 * stage_bytes(sm));
    sm->members[sm->rank].stages = NULL;
}

/* Collective, in a group's first exchange. If one member finds no work memory, none keeps any. */
static bool find_stages(tsr_sm_t *sm)
{
    char *const own = tsr_work_alloc(2 * stage_bytes(sm));
    const tsr_symm_t none = UINT64_MAX;
    tsr_symm_t place = none;
    if (own)
        tsr_symm_find(own, 1, &place);
    tsr_sm_gather(sm, &place, sizeof place);
    bool complete = true;
    for (int rank = 0; rank < sm->size; rank++) {
        memcpy(&place, tsr_sm_gathered(sm, rank, sizeof place), sizeof place);
        sm->members[rank].stages = place == none ? NULL : tsr_sm_at(sm, place, rank);
        complete = complete && place != none;
    }
    if (!complete)
        tsr_sm_stages_free(sm);
    return complete;
}

static char *stage_of(const tsr_sm_t *sm, int rank)
{
    return sm->members[rank].stages + sm->turn % 2 * stage_bytes(sm);
}

/* A copy that does not first read the lines that it overwrites. Arm's cores notice that alone. */
static void stream(char *dest, const char *source, size_t bytes)
{
    size_t done = 0;
#ifdef __SSE2__
    done = tsr_min(-(uintptr_t)dest % TSR_CACHE_LINE, bytes);
    memcpy(dest, source, done);
    const size_t end = bytes - (bytes - done) % TSR_CACHE_LINE;
    for (; done < end; done += TSR_CACHE_LINE) {
        __builtin_prefetch(source + tsr_min(done + AHEAD, bytes));
#pragma GCC unroll 4
        for (size_t at = 0; at < TSR_CACHE_LINE; at += sizeof(__m128i))
            _mm_stream_si128((__m128i *)(dest + done + at),
                             _mm_loadu_si128((const __m128i *)(source + done + at)));
    }
    /* Releases do not order such stores. */
    _mm_sfence();
#endif
    memcpy(dest + done, source + done, bytes - done);
}

static void unpack(const tsr_sm_t *sm, const tsr_records_t *records, int from, size_t *next,
                   bool streams)
{
    const size_t *const starts = (const size_t *)stage_of(sm, from);
    const char *const stage = stage_of(sm, from) + starts_bytes(sm);
    const size_t first = starts[sm->rank];
    const size_t count = starts[sm->rank + 1] - first;
    for (size_t index = 0; count && index < records->column_count; index++) {
        const tsr_column_t *const column = &records->columns[index];
        char *const dest = column->out + *next * column->size;
        const char *const source =
            stage + tsr_stage_column(column, starts[sm->size]) + first * column->size;
        const size_t bytes = count * column->size;
        if (streams && bytes >= SM_BLOCK_BYTES)
            stream(dest, source, bytes);
        else
            memcpy(dest, source, bytes);
    }
    *next += count;
}

bool tsr_sm_records_staged(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)group;
    tsr_sm_t *const sm = state;
    const size_t length = piece_bytes() / call->width;
    /* All members leave find_stages together and with one answer, so they may still decline. */
    if (length < ROUND_MIN || (!sm->members[sm->rank].stages && !find_stages(sm)))
        return false;

    tsr_rounds_t rounds;
    if (!tsr_rounds_plan(&rounds, call, length))
        return true;
    const size_t arrivals = rounds.next[sm->size - 1] + rounds.arriving[sm->size - 1];
    const bool streams = arrivals * call->width >= STREAM_MIN;
    for (size_t round = 0; round < rounds.count; round++) {
        tsr_sm_begin(sm);
        char *const stage = stage_of(sm, sm->rank);
        tsr_rounds_pack(&rounds, call->records, round, stage + starts_bytes(sm), (size_t *)stage);
        tsr_sm_barrier(sm, 0);
        for (int step = 1; step < sm->size; step++) {
            const int from = tsr_sm_after(sm, step);
            if (rounds.arriving[from])
                unpack(sm, call->records, from, &rounds.next[from], streams);
        }
    }
    return true;
}
