/* The crystal router: records are forwarded in lg P stages, each member sending one message in
 * each. It runs on a ring rather than a hypercube, so P may be anything: slot d holds records that
 * travel d ranks in all, and in stage k the slots with bit k set move 2^k ranks ahead. A slot only
 * ever holds one origin's records, so they need no labels and no sorting.
 *
 * A rehearsal moves the counts alone. It tells each member what it will hold at every stage, so all
 * memory is taken before a record moves.
 * Cost: 2 lg P messages; a record is copied and sent up to lg P times.
 * Source: Fox and others, "Solving Problems on Concurrent Processors", 1988, for the router; see
 * alltoall_bruck.c for the ring. */
#include "basic.h"

#include <tessera/records.h>

enum {
    STAGES_MAX = 31
};

typedef struct router {
    tsr_group_t *group;
    tsr_records_t *records;
    size_t size;
    size_t width;
    size_t *counts; /* by slot */
    size_t *firsts; /* by slot: where its records begin in the result, once they are here */
    char **blocks;  /* by slot: its records, one array after another */
    size_t incoming[STAGES_MAX]; /* the records that each stage brings */
    size_t most;                 /* records that a stage holds and receives */
} router_t;

static inline size_t next_moving(size_t slot, size_t distance)
{
    return (slot + 1) | distance;
}

/* Writes the counts of the slots that move, and gives the bytes that they take. */
static size_t list_moving(const router_t *router, const size_t *counts, size_t distance, char *list)
{
    size_t bytes = 0;
    for (size_t slot = distance; slot < router->size; slot = next_moving(slot, distance)) {
        memcpy(list + bytes, &counts[slot], sizeof *counts);
        bytes += sizeof *counts;
    }
    return bytes;
}

/* The reverse; gives the sum of the counts. */
static size_t read_moving(const router_t *router, size_t *counts, size_t distance, const char *list)
{
    size_t sum = 0;
    for (size_t slot = distance; slot < router->size; slot = next_moving(slot, distance)) {
        memcpy(&counts[slot], list, sizeof *counts);
        list += sizeof *counts;
        sum += counts[slot];
    }
    return sum;
}

static void shift(tsr_group_t *group, size_t distance, const char *out, size_t out_bytes, char *in,
                  size_t in_bytes)
{
    tsr_group_sendrecv(group, tsr_basic_around(group, group->rank, (int)distance), out, out_bytes,
                       tsr_basic_around(group, group->rank, -(int)distance), in, in_bytes);
}

/* Gives the number of records that end here. */
static size_t rehearse(router_t *router)
{
    const size_t size = router->size;
    size_t *const counts = tsr_records_words(router->records, 2 * size);
    char *const out = (char *)(counts + size);
    memcpy(counts, router->counts, size * sizeof *counts);
    for (size_t stage = 0, distance = 1; distance < size; stage++, distance *= 2) {
        size_t held = 0;
        for (size_t slot = distance; slot < size; slot++)
            held += counts[slot];
        const size_t bytes = list_moving(router, counts, distance, out);
        shift(router->group, distance, out, bytes, out + bytes, bytes);
        router->incoming[stage] = read_moving(router, counts, distance, out + bytes);
        router->most = tsr_max(router->most, held + router->incoming[stage]);
    }
    size_t arrivals = 0;
    for (int origin = 0; origin < router->group->size; origin++) {
        const int slot = tsr_basic_around(router->group, router->group->rank, -origin);
        router->firsts[slot] = arrivals;
        arrivals += counts[slot];
    }
    return arrivals;
}

/* Sorts this member's records into their slots. Those that stay go straight to the result. */
static void load(router_t *router, char *buffer, char **cursors)
{
    const tsr_records_t *const records = router->records;
    const int rank = router->group->rank;
    for (size_t slot = 1; slot < router->size; slot++) {
        router->blocks[slot] = buffer;
        buffer += router->counts[slot] * router->width;
    }
    for (size_t index = 0; index < records->column_count; index++) {
        const tsr_column_t *const column = &records->columns[index];
        cursors[rank] = column->out + router->firsts[0] * column->size;
        for (size_t slot = 1; slot < router->size; slot++)
            cursors[tsr_basic_around(router->group, rank, (int)slot)] =
                router->blocks[slot] + tsr_stage_column(column, router->counts[slot]);
        tsr_records_scatter(records, index, 0, records->count, cursors);
    }
}

static void unload(const router_t *router, size_t slot)
{
    const size_t count = router->counts[slot];
    for (size_t index = 0; index < router->records->column_count; index++) {
        const tsr_column_t *const column = &router->records->columns[index];
        tsr_basic_copy(column->out + router->firsts[slot] * column->size,
                       router->blocks[slot] + tsr_stage_column(column, count),
                       count * column->size);
    }
}

/* Copies to `end` the slots whose bit `distance` is `bit`, and gives the new end. */
static char *gather(router_t *router, size_t distance, size_t bit, char *end)
{
    for (size_t slot = distance; slot < router->size; slot++) {
        if ((slot & distance) != bit)
            continue;
        const size_t bytes = router->counts[slot] * router->width;
        tsr_basic_copy(end, router->blocks[slot], bytes);
        router->blocks[slot] = end;
        end += bytes;
    }
    return end;
}

/* `buffer` gets the slots that stay, the message that leaves and the one that arrives. A message is
 * its slots' counts and then their records. Slots below `distance` have been unloaded. */
static void forward(router_t *router, size_t distance, size_t incoming, char *buffer)
{
    char *const out = gather(router, distance, 0, buffer);
    const size_t list_bytes = list_moving(router, router->counts, distance, out);
    char *const in = gather(router, distance, distance, out + list_bytes);
    shift(router->group, distance, out, (size_t)(in - out), in,
          list_bytes + incoming * router->width);
    read_moving(router, router->counts, distance, in);
    char *block = in + list_bytes;
    for (size_t slot = distance; slot < router->size; slot = next_moving(slot, distance)) {
        router->blocks[slot] = block;
        block += router->counts[slot] * router->width;
        if (slot < 2 * distance)
            unload(router, slot);
    }
}

bool tsr_basic_exchange_crystal(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)state;
    tsr_records_t *const records = call->records;
    const size_t size = (size_t)group->size;
    size_t *const words = tsr_records_words(records, 5 * size);
    size_t *const by_rank = words + 3 * size;
    router_t router = {.group = group,
                       .records = records,
                       .size = size,
                       .width = call->width,
                       .counts = words,
                       .firsts = words + size,
                       .blocks = (char **)(words + 2 * size)};
    tsr_records_count(records, 0, records->count, by_rank);
    for (int slot = 0; slot < group->size; slot++)
        router.counts[slot] = by_rank[tsr_basic_around(group, group->rank, slot)];
    const size_t arrivals = rehearse(&router);

    /* At most half of the slots move at once, so the two lists of counts take P words. */
    const size_t room = router.most + size * sizeof(size_t) / call->width + 1;
    char *const buffers[2] = {tsr_records_alloc(records, room, call->width),
                              tsr_records_alloc(records, room, call->width)};
    if (!tsr_records_commit(records, arrivals))
        return true;
    load(&router, buffers[1], (char **)(words + 4 * size));
    for (size_t stage = 0, distance = 1; distance < size; stage++, distance *= 2)
        forward(&router, distance, router.incoming[stage], buffers[stage % 2]);
    return true;
}
