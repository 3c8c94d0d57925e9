/* Recursive-doubling scan: in step k each member passes its partial result 2^k ranks ahead, so that
 * it covers twice as many ranks. An exclusive scan first moves the sources one rank ahead.
 * Cost: lg P steps and at most lg P messages of n bytes; one more of each if exclusive.
 * Source: Hillis and Steele, "Data parallel algorithms", 1986. */
#include "basic.h"

/* Among the ranks from `lowest` up. Returns whether something came in. */
static bool shift(tsr_group_t *group, const tsr_piece_t *piece, const char *data, int lowest,
                  int distance)
{
    const int to = group->rank + distance;
    const int from = group->rank - distance;
    if (to < group->size && from >= lowest)
        tsr_group_sendrecv(group, to, data, piece->bytes, from, piece->incoming, piece->bytes);
    else if (to < group->size)
        tsr_group_send(group, to, data, piece->bytes);
    else if (from >= lowest)
        tsr_group_recv(group, from, piece->incoming, piece->bytes);
    return from >= lowest;
}

static void scan(tsr_group_t *group, const tsr_piece_t *piece)
{
    const int lowest = piece->call->exclusive ? 1 : 0;
    const char *partial = piece->source;
    if (piece->call->exclusive) {
        if (!shift(group, piece, partial, 0, 1)) {
            memset(piece->dest, 0, piece->bytes);
            return;
        }
        tsr_basic_copy(piece->dest, piece->incoming, piece->bytes);
        partial = piece->dest;
    }
    for (int distance = 1; distance < group->size - lowest; distance *= 2) {
        if (shift(group, piece, partial, lowest, distance)) {
            tsr_basic_combine(piece, true, piece->dest, partial, piece->bytes);
            partial = piece->dest;
        }
    }
    tsr_basic_copy(piece->dest, partial, piece->bytes);
}

bool tsr_basic_scan_recursive_doubling(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    tsr_basic_in_pieces(group, call, 1, scan);
    tsr_basic_pace(group, state, call);
    return true;
}
