/* Recursive-doubling reduction: in step k, members whose numbers differ in bit k swap their partial
 * results and both combine them.
 * Cost: lg P steps and lg P messages of n bytes; a step more if P is not a power of two.
 * Source: Thakur, Rabenseifner and Gropp, "Optimization of collective communication operations in
 * MPICH", 2005. */
#include "basic.h"

static void double_up(tsr_group_t *group, const tsr_cube_t *cube, const tsr_piece_t *piece,
                      const char *partial)
{
    for (int bit = 1; bit < cube->size; bit *= 2) {
        const int partner = tsr_cube_rank(cube, cube->corner ^ bit);
        tsr_group_sendrecv(group, partner, partial, piece->bytes, partner, piece->incoming,
                           piece->bytes);
        tsr_basic_combine(piece, partner < group->rank, piece->dest, partial, piece->bytes);
        partial = piece->dest;
    }
}

static void reduce(tsr_group_t *group, const tsr_piece_t *piece)
{
    tsr_basic_on_cube(group, piece, double_up);
}

bool tsr_basic_reduce_recursive_doubling(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)state;
    tsr_basic_in_pieces(group, call, 1, reduce);
    return true;
}
