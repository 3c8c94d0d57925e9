/* Rabenseifner's reduction: partners halve the range that each is in charge of until everyone has
 * one block of the result, then retrace their steps to gather the blocks.
 * Cost: 2 lg P steps and messages, of under 2 n bytes together, and under n bytes combined. If P is
 * not a power of two, some members also send and combine a whole vector.
 * Source: Rabenseifner, "Optimization of collective reduction operations", 2004. */
#include "basic.h"

static void halve_and_double(tsr_group_t *group, const tsr_cube_t *cube, const tsr_piece_t *piece,
                             const char *partial)
{
    const tsr_blocks_t blocks = {.base = piece->dest,
                                 .count = piece->count,
                                 .width = piece->call->width,
                                 .parts = cube->size};
    int own = 0; /* the first of this member's `span` blocks */
    int span = cube->size;
    for (int bit = 1; bit < cube->size; bit *= 2) {
        const int partner = tsr_cube_rank(cube, cube->corner ^ bit);
        span /= 2;
        own += cube->corner & bit ? span : 0;
        const size_t bytes = tsr_blocks_bytes(&blocks, own, span);
        tsr_group_sendrecv(group, partner, partial + tsr_blocks_offset(&blocks, own ^ span),
                           tsr_blocks_bytes(&blocks, own ^ span, span), partner, piece->incoming,
                           bytes);
        tsr_basic_combine(piece, partner < group->rank, tsr_blocks_at(&blocks, own),
                          partial + tsr_blocks_offset(&blocks, own), bytes);
        partial = piece->dest;
    }
    for (int bit = cube->size / 2; span < blocks.parts; bit /= 2) {
        const int partner = tsr_cube_rank(cube, cube->corner ^ bit);
        tsr_group_sendrecv(group, partner, tsr_blocks_at(&blocks, own),
                           tsr_blocks_bytes(&blocks, own, span), partner,
                           tsr_blocks_at(&blocks, own ^ span),
                           tsr_blocks_bytes(&blocks, own ^ span, span));
        own &= ~span;
        span *= 2;
    }
}

static void reduce(tsr_group_t *group, const tsr_piece_t *piece)
{
    tsr_basic_on_cube(group, piece, halve_and_double);
}

bool tsr_basic_reduce_rabenseifner(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)state;
    tsr_basic_in_pieces(group, call, 1, reduce);
    return true;
}
