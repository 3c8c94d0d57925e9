/* A record exchange from outside, made of the SDK's basic parts: it sorts a whole array, and passes
 * it on pair by pair. With scoll_pairs_backwards it wrongly puts the last origin first. */
#include <tessera/records.h>

static bool backwards;

static bool pairs(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)state;
    tsr_records_t *const records = call->records;
    const int size = group->size;
    size_t *const leaving = tsr_records_words(records, (size_t)size);
    size_t *const arriving = tsr_records_words(records, (size_t)size);
    size_t *const firsts = tsr_records_words(records, (size_t)size);
    char **const cursors = (char **)tsr_records_words(records, (size_t)size);
    char *const sorted = tsr_records_alloc(records, records->count, call->width);
    tsr_records_count(records, 0, records->count, leaving);
    for (int step = 0; step < size; step++) {
        const int peer = (step + size - group->rank) % size;
        tsr_group_sendrecv(group, peer, &leaving[peer], sizeof *leaving, peer, &arriving[peer],
                           sizeof *arriving);
    }
    size_t arrivals = 0;
    for (int i = 0; i < size; i++) {
        const int origin = backwards ? size - 1 - i : i;
        firsts[origin] = arrivals;
        arrivals += arriving[origin];
    }
    if (!tsr_records_commit(records, arrivals))
        return true;

    for (size_t index = 0; index < records->column_count; index++) {
        const tsr_column_t *const column = &records->columns[index];
        cursors[0] = sorted;
        for (int rank = 1; rank < size; rank++)
            cursors[rank] = cursors[rank - 1] + leaving[rank - 1] * column->size;
        tsr_records_scatter(records, index, 0, records->count, cursors);
        for (int step = 0; step < size; step++) {
            const int peer = (step + size - group->rank) % size;
            const size_t bytes = leaving[peer] * column->size;
            tsr_group_sendrecv(group, peer, cursors[peer] - bytes, bytes, peer,
                               column->out + firsts[peer] * column->size,
                               arriving[peer] * column->size);
        }
    }
    return true;
}

static const tsr_param_t params[] = {
    {"backwards", TSR_PARAM_BOOL, &backwards, "0", "Get the order wrong", .job_wide = true},
    {0},
};

static const tsr_scoll_t functions = {.exchange = pairs};

const tsr_component_t tsr_component = {
    TSR_SCOLL_COMPONENT(functions),
    .name = "pairs",
    .summary = "A record exchange, pair by pair",
    .priority = 60,
    .params = params,
};
