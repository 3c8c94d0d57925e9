/* Linear scan: each member adds its part to what the rank before it sends, and passes that on. The
 * pieces of a long vector follow each other down the line.
 * Cost: P - 1 steps, but only 1 message of n bytes from a member.
 * Source: the linear pipeline in Sanders and Traeff, "Parallel prefix (scan) algorithms for MPI",
 * 2006. */
#include "basic.h"

static void scan(tsr_group_t *group, const tsr_piece_t *piece)
{
    const int rank = group->rank;
    const char *through_own = piece->source;
    if (rank > 0) {
        tsr_group_recv(group, rank - 1, piece->incoming, piece->bytes);
        tsr_basic_combine(piece, true, piece->dest, piece->source, piece->bytes);
        through_own = piece->dest;
    }
    if (rank + 1 < group->size)
        tsr_group_send(group, rank + 1, through_own, piece->bytes);

    if (!piece->call->exclusive)
        tsr_basic_copy(piece->dest, through_own, piece->bytes);
    else if (rank > 0)
        tsr_basic_copy(piece->dest, piece->incoming, piece->bytes);
    else
        memset(piece->dest, 0, piece->bytes);
}

bool tsr_basic_scan_linear(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    tsr_basic_in_pieces(group, call, 1, scan);
    tsr_basic_pace(group, state, call);
    return true;
}
