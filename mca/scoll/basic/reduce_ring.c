/* Ring reduction: each of P blocks goes round the ring once, taking in every member's part, and
 * once more as a result. One member finishes a block, so all get the same bits.
 * Cost: 2 (P - 1) steps and messages of n / P bytes, whatever P is.
 * Source: Patarasuk and Yuan, "Bandwidth optimal all-reduce algorithms for clusters of
 * workstations", 2009. */
#include "basic.h"

static void reduce(tsr_group_t *group, const tsr_piece_t *piece)
{
    const int next = tsr_basic_around(group, group->rank, 1);
    const int previous = tsr_basic_around(group, group->rank, -1);
    const tsr_blocks_t blocks = {.base = piece->dest,
                                 .count = piece->count,
                                 .width = piece->call->width,
                                 .parts = group->size};
    int block = previous;
    const char *partial = piece->source + tsr_blocks_offset(&blocks, block);
    for (int step = 1; step < group->size; step++) {
        const size_t out_bytes = tsr_blocks_bytes(&blocks, block, 1);
        block = tsr_basic_around(group, block, -1);
        const size_t bytes = tsr_blocks_bytes(&blocks, block, 1);
        tsr_group_sendrecv(group, next, partial, out_bytes, previous, piece->incoming, bytes);
        tsr_basic_combine(piece, true, tsr_blocks_at(&blocks, block),
                          piece->source + tsr_blocks_offset(&blocks, block), bytes);
        partial = tsr_blocks_at(&blocks, block);
    }
    tsr_basic_allgather_ring(group, &blocks, partial);
}

bool tsr_basic_reduce_ring(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)state;
    tsr_basic_in_pieces(group, call, group->size, reduce);
    return true;
}
