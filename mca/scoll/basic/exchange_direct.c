/* Direct record exchange: an alltoall of counts, then rounds. In each, a member packs its next
 * records and in step k sends to the member k ranks ahead, straight into that one's result. Pairs
 * with nothing for each other send nothing.
 * Cost: one pass to count and one to pack; in each round a message for each array and destination.
 * Source: the pairwise exchange of alltoall_pairwise.c, with counts that vary. */
#include "basic.h"

#include <tessera/records.h>

size_t tsr_basic_exchange_piece;

typedef struct direct {
    tsr_records_t *records;
    tsr_rounds_t rounds;
    char *stage;
    size_t *starts;
} direct_t;

static void trade(direct_t *direct, int to, int from)
{
    const tsr_records_t *const records = direct->records;
    tsr_group_t *const group = records->group;
    tsr_rounds_t *const rounds = &direct->rounds;
    const size_t *const starts = direct->starts;
    const size_t leaving = starts[to + 1] - starts[to];
    size_t arriving = rounds->arriving[from];
    /* Both ends count down the totals, so they agree on when a pair has finished. */
    if (rounds->count > 1 && rounds->leaving[to])
        tsr_group_send(group, to, &leaving, sizeof leaving);
    if (rounds->count > 1 && arriving)
        tsr_group_recv(group, from, &arriving, sizeof arriving);

    for (size_t index = 0; index < records->column_count; index++) {
        const tsr_column_t *const column = &records->columns[index];
        const size_t size = column->size;
        const char *const out =
            direct->stage + tsr_stage_column(column, starts[group->size]) + starts[to] * size;
        char *const in = column->out + rounds->next[from] * size;
        if (leaving && arriving)
            tsr_group_sendrecv(group, to, out, leaving * size, from, in, arriving * size);
        else if (leaving)
            tsr_group_send(group, to, out, leaving * size);
        else if (arriving)
            tsr_group_recv(group, from, in, arriving * size);
    }
    rounds->leaving[to] -= leaving;
    rounds->arriving[from] -= arriving;
    rounds->next[from] += arriving;
}

bool tsr_basic_exchange_direct(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)state;
    tsr_records_t *const records = call->records;
    const size_t size = (size_t)group->size;
    const size_t each = tsr_min(tsr_basic_exchange_piece / call->width, call->count);
    const size_t length = tsr_max(each, 1) * size;
    direct_t direct = {.records = records,
                       .stage =
                           tsr_records_alloc(records, tsr_min(length, records->count), call->width),
                       .starts = tsr_records_words(records, size + 1)};
    if (!tsr_rounds_plan(&direct.rounds, call, length))
        return true;
    for (size_t round = 0; round < direct.rounds.count; round++) {
        tsr_rounds_pack(&direct.rounds, records, round, direct.stage, direct.starts);
        for (int step = 1; step < group->size; step++)
            trade(&direct, tsr_basic_around(group, group->rank, step),
                  tsr_basic_around(group, group->rank, -step));
    }
    return true;
}
