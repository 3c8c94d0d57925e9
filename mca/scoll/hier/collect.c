/* Collect and fcollect. Each node gathers its own blocks at the start of dest. The leaders trade
 * these bundles, sort the blocks into rank order, and broadcast the whole inside their nodes. A
 * block crosses to each node once. Collect first gathers the lengths in the same way. */
#include "hier.h"

#include <stdlib.h>
#include <string.h>

/* One call's blocks: `lengths` by rank, or if that is NULL, `each` bytes from every member. */
typedef struct blocks {
    const uint64_t *lengths;
    size_t each;
    size_t total;
} blocks_t;

/* Padding that costs less than the steps in which the leaders would learn each other's lengths. */
enum {
    FREE_PADDING = 4096
};

static size_t length_of(const blocks_t *blocks, int rank)
{
    return blocks->lengths ? blocks->lengths[rank] : blocks->each;
}

/* For leaders: dest holds this node's bundle before, and the result after. */
static void trade(const tsr_group_t *group, const tsr_hier_t *hier, const tsr_coll_t *call,
                  const blocks_t *blocks)
{
    const size_t nodes = (size_t)hier->node_count;
    size_t *sizes = tsr_calloc(2 * nodes, sizeof *sizes);
    size_t *cursors = sizes + nodes;
    size_t widest = 0;
    for (int rank = 0; rank < group->size; rank++) {
        size_t *size = &sizes[tsr_hier_member(hier, rank).node];
        *size += length_of(blocks, rank);
        widest = tsr_max(widest, *size);
    }
    const bool padded = widest * nodes <= blocks->total + blocks->total / 2 + FREE_PADDING;
    for (size_t node = 1; node < nodes; node++)
        cursors[node] = cursors[node - 1] + (padded ? widest : sizes[node - 1]);

    /* dest holds at least `widest` bytes, so whatever follows the bundle there can pad it. */
    char *bundles = tsr_malloc(padded ? widest * nodes : blocks->total);
    tsr_coll_t across = tsr_hier_private_fcollect(call->routine, bundles, call->dest, widest);
    if (!padded) {
        across.op = TSR_COLL_COLLECT;
        across.count = sizes[hier->leaders->rank];
    }
    tsr_scoll_run(hier->leaders, &across);

    char *end = call->dest;
    for (int rank = 0; rank < group->size; rank++) {
        size_t *cursor = &cursors[tsr_hier_member(hier, rank).node];
        const size_t length = length_of(blocks, rank);
        memcpy(end, bundles + *cursor, length);
        *cursor += length;
        end += length;
    }
    free(bundles);
    free(sizes);
}

static void gather(const tsr_group_t *group, const tsr_hier_t *hier, const tsr_coll_t *call,
                   const blocks_t *blocks)
{
    /* Programs pass their own block of dest as the source, where the bundle is about to go. */
    const size_t bytes = call->count * call->width;
    const uintptr_t offset = (uintptr_t)call->source - (uintptr_t)call->dest;
    void *saved = NULL;
    tsr_coll_t inside = *call;
    if (bytes != 0 && offset < blocks->total)
        inside.source = saved = memcpy(tsr_malloc(bytes), call->source, bytes);
    tsr_scoll_run(hier->node, &inside);
    free(saved);

    if (hier->leaders)
        trade(group, hier, call, blocks);
    tsr_hier_spread(hier, call, blocks->total);
}

bool tsr_hier_fcollect(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    const tsr_hier_t *hier = state;
    const size_t bytes = call->count * call->width;
    const blocks_t blocks = {.each = bytes, .total = bytes * (size_t)group->size};
    if (bytes == 0)
        return tsr_hier_sync(group, state, call);
    if (blocks.total > hier->fcollect_limit)
        return false;
    gather(group, hier, call, &blocks);
    return true;
}

bool tsr_hier_collect(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    const tsr_hier_t *hier = state;
    const size_t size = (size_t)group->size;
    const uint64_t bytes = call->count * call->width;
    uint64_t *lengths = tsr_calloc(size, sizeof *lengths);
    const tsr_coll_t ask = tsr_hier_private_fcollect(call->routine, lengths, &bytes, sizeof bytes);
    gather(group, hier, &ask, &(blocks_t){.each = sizeof bytes, .total = size * sizeof bytes});

    blocks_t blocks = {.lengths = lengths};
    for (size_t rank = 0; rank < size; rank++)
        blocks.total += lengths[rank];
    /* All members have finished with the lengths and know the total, so they may still decline. */
    const bool fits = blocks.total <= hier->fcollect_limit;
    if (fits && blocks.total != 0) {
        if (!call->local_buffers)
            tsr_symm_check(call->routine, "dest", call->dest, blocks.total, TSR_WRITE);
        gather(group, hier, call, &blocks);
    }
    free(lengths);
    return fits;
}
