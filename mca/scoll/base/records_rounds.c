/* What the direct algorithms share. The counting pass keeps each round's counts, so that packing a
 * round reads its records only once. */
#include <string.h>
#include <tessera/framework/records.h>

static size_t rounds_for(size_t count, size_t length)
{
    return count / length + (count % length != 0);
}

static void count_rounds(tsr_rounds_t *rounds, tsr_records_t *records)
{
    const size_t size = (size_t)records->group->size;
    const size_t own = rounds_for(records->count, rounds->length);
    rounds->table = tsr_records_alloc(records, own, size * sizeof(size_t));
    for (size_t round = 0; rounds->table && round < own; round++) {
        const size_t first = round * rounds->length;
        size_t *const row = memset(rounds->table + round * size, 0, size * sizeof *row);
        tsr_records_count(records, first, tsr_min(rounds->length, records->count - first), row);
        for (size_t rank = 0; rank < size; rank++)
            rounds->leaving[rank] += row[rank];
    }
}

bool tsr_rounds_plan(tsr_rounds_t *rounds, const tsr_coll_t *call, size_t length)
{
    tsr_records_t *const records = call->records;
    const size_t size = (size_t)records->group->size;
    size_t *const words = tsr_records_words(records, 4 * size);
    *rounds = (tsr_rounds_t){.length = length,
                             .count = rounds_for(call->count, length),
                             .leaving = words,
                             .arriving = words + size,
                             .next = words + 2 * size,
                             .cursors = (char **)(words + 3 * size)};
    count_rounds(rounds, records);
    tsr_scoll_run(records->group, &(tsr_coll_t){.op = TSR_COLL_ALLTOALL,
                                                .routine = call->routine,
                                                .dest = rounds->arriving,
                                                .source = rounds->leaving,
                                                .count = 1,
                                                .width = sizeof(size_t),
                                                .dest_stride = 1,
                                                .source_stride = 1,
                                                .local_buffers = true});
    size_t arrivals = 0;
    for (size_t rank = 0; rank < size; rank++) {
        rounds->next[rank] = arrivals;
        arrivals += rounds->arriving[rank];
    }
    return tsr_records_commit(records, arrivals);
}

void tsr_rounds_pack(tsr_rounds_t *rounds, const tsr_records_t *records, size_t round, char *stage,
                     size_t *starts)
{
    const size_t size = (size_t)records->group->size;
    const size_t own = (size_t)records->group->rank;
    const size_t first = round * rounds->length;
    if (first >= records->count) {
        memset(starts, 0, (size + 1) * sizeof *starts);
        return;
    }
    const size_t *const row = rounds->table + round * size;
    size_t staged = 0;
    for (size_t rank = 0; rank < size; rank++) {
        starts[rank] = staged;
        staged += rank == own ? 0 : row[rank];
    }
    starts[size] = staged;

    for (size_t index = 0; index < records->column_count; index++) {
        const tsr_column_t *const column = &records->columns[index];
        for (size_t rank = 0; rank < size; rank++)
            rounds->cursors[rank] =
                stage + tsr_stage_column(column, staged) + starts[rank] * column->size;
        rounds->cursors[own] = column->out + rounds->next[own] * column->size;
        tsr_records_scatter(records, index, first, staged + row[own], rounds->cursors);
    }
    rounds->next[own] += row[own];
}
