/* Tessera SDK: what an algorithm for the record exchange works with.
 *
 * An algorithm counts its member's records, learns how many will arrive, takes all the memory that
 * it needs, and commits. If that succeeds it fills each column's `out`, ordered by origin and then
 * as at the origin. It never changes the input: the library puts the result in its place.
 *
 * A bad destination or a failed allocation is a *fault*. A member with one goes on to the commit
 * with whatever counts it has, and there all members learn of it. */
#ifndef TESSERA_FRAMEWORK_RECORDS_H
#define TESSERA_FRAMEWORK_RECORDS_H

#include <tessera/framework/scoll.h>

/* One of the parallel arrays. */
typedef struct tsr_column {
    const char *in;
    char *out;     /* set by tsr_records_commit */
    size_t size;   /* bytes in a record; equal on all members */
    size_t before; /* the sum of the earlier columns' sizes */
} tsr_column_t;

/* Made by the library only; read-only. */
typedef struct tsr_records {
    tsr_group_t *group;
    size_t count; /* this member's records */
    size_t column_count;
    tsr_column_t *columns;
    const char *ranks; /* record i goes to the int, maybe unaligned, at ranks + i * rank_stride */
    size_t rank_stride;
    ptrdiff_t origin_at; /* where the first column's copies get the sender's rank, or -1 */
} tsr_records_t;

/* Adds one to counts[rank] for each of `count` records from `first` on. A rank out of range is a
 * fault, and ends the counting. */
TSR_EXPORT void tsr_records_count(tsr_records_t *records, size_t first, size_t count,
                                  size_t *counts);

/* Memory that lasts until the call ends, not zeroed. NULL is a fault. */
TSR_EXPORT void *tsr_records_alloc(tsr_records_t *records, size_t count, size_t size);

/* The same, zeroed, for the few words for each member that it takes to reach the commit. As with
 * tsr_calloc, running out is fatal. */
TSR_EXPORT size_t *tsr_records_words(tsr_records_t *records, size_t count);

/* Collective, once in each call: makes room for `arrivals` records. If any member has had a fault
 * it is false on all, and the algorithm returns true with nothing more to do. */
TSR_EXPORT bool tsr_records_commit(tsr_records_t *records, size_t arrivals);

/* After the commit: copies `count` of a column's records from `first` on, each to cursors[rank],
 * which advances. It also writes the origin. */
TSR_EXPORT void tsr_records_scatter(const tsr_records_t *records, size_t column, size_t first,
                                    size_t count, char **cursors);

/* The rest builds on those, for algorithms that send records straight to their destinations.
 * In each round a member sorts its next `length` records by rank into a *stage*, which is small
 * enough to stay in the cache. Its own go straight to `out`. */
typedef struct tsr_rounds {
    size_t length;
    size_t count;     /* of rounds; equal on all members */
    size_t *leaving;  /* by rank: the records for it in all */
    size_t *arriving; /* by rank: the records from it in all */
    size_t *next;  /* by rank: the place in `out` of its next record; the algorithm advances it */
    size_t *table; /* the library's own, as is the next */
    char **cursors;
} tsr_rounds_t;

/* Collective: counts, tells each member what to expect, and commits, with that result. */
TSR_EXPORT bool tsr_rounds_plan(tsr_rounds_t *rounds, const tsr_coll_t *call, size_t length);

/* Fills `stage`, which has room for a round's records, and P + 1 `starts`. Rank r's records of a
 * column are those from starts[r] up to starts[r + 1] in tsr_stage_column. */
TSR_EXPORT void tsr_rounds_pack(tsr_rounds_t *rounds, const tsr_records_t *records, size_t round,
                                char *stage, size_t *starts);

/* The offset of a column in a stage that holds `staged` records, which is starts[P]. */
static inline size_t tsr_stage_column(const tsr_column_t *column, size_t staged)
{
    return column->before * staged;
}

#endif
