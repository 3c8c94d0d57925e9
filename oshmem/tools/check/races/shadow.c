/* The accesses to this process's memory that a later one could still race with. Memory is cut into
 * cells, each with a list of intervals. An access displaces those that it makes needless, so a byte
 * has at most one for each thread, context and kind of access, however long the program runs. */
#include "oshmem/tools/check/races/private.h"

enum {
    CELL_BYTES = 512,
    LEAF_CELLS = 512,
    LEAF_BYTES = LEAF_CELLS * CELL_BYTES,
    BUCKETS = 16384
};

typedef struct record {
    tsr_event_t event;
    size_t references;
} record_t;

typedef struct interval {
    record_t *record;
    uint16_t start, end; /* in the cell */
} interval_t;

typedef struct cell {
    uint32_t count, room;
    interval_t intervals[];
} cell_t;

typedef struct leaf {
    struct leaf *next;
    uintptr_t number;
    cell_t *cells[LEAF_CELLS];
} leaf_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static leaf_t *buckets[BUCKETS];

static void drop(record_t *record)
{
    if (record && --record->references == 0) {
        tsr_clock_drop(record->event.clock);
        free(record);
    }
}

/* NULL if there is none, and none is to be made. */
static cell_t **cell_at(uintptr_t address, bool make)
{
    const uintptr_t number = address / LEAF_BYTES;
    leaf_t **link = &buckets[number % BUCKETS];
    while (*link && (*link)->number != number)
        link = &(*link)->next;
    if (!*link && make) {
        *link = tsr_calloc(1, sizeof **link);
        (*link)->number = number;
    }
    return *link ? &(*link)->cells[address / CELL_BYTES % LEAF_CELLS] : NULL;
}

static void append(cell_t **place, interval_t interval)
{
    cell_t *cell = *place;
    const uint32_t count = cell ? cell->count : 0;
    if (!cell || count == cell->room) {
        const uint32_t room = 2 * count + 1;
        cell = realloc(cell, sizeof *cell + room * sizeof interval);
        if (!cell)
            tsr_fatal("check", "out of memory.");
        *cell = (cell_t){count, room};
        *place = cell;
    }
    interval.record->references++;
    cell->intervals[cell->count++] = interval;
}

/* Takes [start, end) out of an interval that overlaps it. Only intervals from `index` on move. */
static void cut(cell_t **place, uint32_t index, uint16_t start, uint16_t end)
{
    interval_t *const interval = &(*place)->intervals[index];
    const interval_t old = *interval;
    if (old.start < start) {
        interval->end = start;
        if (old.end > end)
            append(place, (interval_t){old.record, end, old.end});
    } else if (old.end > end) {
        interval->start = end;
    } else {
        *interval = (*place)->intervals[--(*place)->count];
        drop(old.record);
    }
}

/* Whatever shows that one of two such acts is over shows it of the earlier too. */
static bool same_kind(const tsr_act_t *a, const tsr_act_t *b)
{
    return a->pe == b->pe && a->thread == b->thread && a->context == b->context &&
           a->target == b->target && a->flags == b->flags && a->type == b->type &&
           a->lane == b->lane;
}

/* Whether all that conflicts with `old` conflicts with `act` too. */
static bool covers(const tsr_act_t *act, const tsr_act_t *old)
{
    const unsigned kind = TSR_WRITES | TSR_ATOMIC | TSR_SILENT;
    const unsigned telling = kind | (act->flags & TSR_ATOMIC ? TSR_BY_CPU | TSR_COMPUTES : 0);
    return (act->flags & kind) == TSR_WRITES ||
           (!((act->flags ^ old->flags) & telling) && act->type == old->type);
}

/* Reports a race, and returns whether `old` is needless from now on. */
static bool compare(const tsr_event_t *old, const tsr_event_t *event, uintptr_t start,
                    uintptr_t end)
{
    const bool ordered = tsr_race_precedes(old, event, start, end);
    /* Acts need not arrive in their order. */
    if (!ordered && tsr_race_conflict(&old->act, &event->act) &&
        !tsr_race_precedes(event, old, start, end))
        tsr_race_found(old, event, start);
    return (ordered && covers(&event->act, &old->act)) ||
           (same_kind(&old->act, &event->act) && old->act.time <= event->act.time);
}

static void access_cell(cell_t **place, uintptr_t base, const tsr_event_t *event, interval_t own)
{
    for (uint32_t i = *place ? (*place)->count : 0; i-- > 0;) {
        const interval_t old = (*place)->intervals[i];
        if (old.end > own.start && old.start < own.end &&
            compare(&old.record->event, event, base + tsr_max(old.start, own.start),
                    base + tsr_min(old.end, own.end)) &&
            own.record)
            cut(place, i, own.start, own.end);
    }
    if (!own.record)
        return;
    for (uint32_t i = *place ? (*place)->count : 0; i-- > 0;) {
        interval_t *const old = &(*place)->intervals[i];
        if (old->record == own.record && (old->end == own.start || old->start == own.end)) {
            old->start = (uint16_t)tsr_min(old->start, own.start);
            old->end = (uint16_t)tsr_max(old->end, own.end);
            return;
        }
    }
    append(place, own);
}

/* A loop's loads or stores share one record. */
static record_t *record_of(const tsr_event_t *event)
{
    static record_t *recent[64];
    record_t **const slot = &recent[tsr_chk_mix(0, (uintptr_t)event->act.site) % 64];
    const tsr_event_t *const last = *slot ? &(*slot)->event : NULL;
    if (!last || last->clock != event->clock || last->act.time != event->act.time ||
        last->act.site != event->act.site || !same_kind(&last->act, &event->act)) {
        drop(*slot);
        *slot = tsr_malloc(sizeof **slot);
        **slot = (record_t){{event->act, tsr_clock_keep(event->clock)}, 1};
    }
    return *slot;
}

/* The part of [start, end) in one cell, or in one leaf that does not exist. */
typedef struct piece {
    cell_t **place;
    uintptr_t base, next;
    uint16_t start, end;
} piece_t;

static piece_t piece_at(uintptr_t start, uintptr_t end, bool make)
{
    const uintptr_t base = start - start % CELL_BYTES;
    cell_t **const place = cell_at(start, make);
    return (piece_t){place, base, place ? base + CELL_BYTES : tsr_round_up(start + 1, LEAF_BYTES),
                     (uint16_t)(start - base), (uint16_t)tsr_min(end - base, CELL_BYTES)};
}

void tsr_shadow_access(const tsr_event_t *event, tsr_extent_t extent, bool keep)
{
    if (extent.stride == extent.bytes)
        extent = tsr_span(extent.start, extent.bytes * extent.count);
    pthread_mutex_lock(&lock);
    record_t *const record = keep ? record_of(event) : NULL;
    for (size_t i = 0; i < extent.count; i++) {
        uintptr_t at = extent.start + i * extent.stride;
        for (const uintptr_t end = at + extent.bytes; at < end;) {
            const piece_t piece = piece_at(at, end, keep);
            if (piece.place)
                access_cell(piece.place, piece.base, event,
                            (interval_t){record, piece.start, piece.end});
            at = piece.next;
        }
    }
    pthread_mutex_unlock(&lock);
}

/* Calls `visit` for each interval that overlaps the bytes. It may cut that one. */
static void each(uintptr_t start, size_t bytes, void (*visit)(const piece_t *, uint32_t, void *),
                 void *argument)
{
    pthread_mutex_lock(&lock);
    for (const uintptr_t end = start + bytes; start < end;) {
        const piece_t piece = piece_at(start, end, false);
        for (uint32_t i = piece.place && *piece.place ? (*piece.place)->count : 0; i-- > 0;) {
            const interval_t *const interval = &(*piece.place)->intervals[i];
            if (interval->end > piece.start && interval->start < piece.end)
                visit(&piece, i, argument);
        }
        if (piece.place && *piece.place && (*piece.place)->count == 0) {
            free(*piece.place);
            *piece.place = NULL;
        }
        start = piece.next;
    }
    pthread_mutex_unlock(&lock);
}

static void observe(const piece_t *piece, uint32_t index, void *clock)
{
    const interval_t *const interval = &(*piece->place)->intervals[index];
    if (interval->record->event.act.flags & TSR_WRITES)
        tsr_race_observe((tsr_clock_t **)clock, &interval->record->event,
                         piece->base + tsr_max(interval->start, piece->start),
                         piece->base + tsr_min(interval->end, piece->end));
}

tsr_clock_t *tsr_shadow_observe(uintptr_t start, size_t bytes)
{
    tsr_clock_t *clock = NULL;
    each(start, bytes, observe, (void *)&clock);
    return clock;
}

static void forget(const piece_t *piece, uint32_t index, void *unused)
{
    (void)unused;
    cut(piece->place, index, piece->start, piece->end);
}

void tsr_shadow_forget(uintptr_t start, size_t bytes)
{
    each(start, bytes, forget, NULL);
}
