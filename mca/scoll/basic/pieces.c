/* What reductions and scans share: cutting a call into pieces that fit the scratch memory, and
 * folding a group of any size into a power of two. */
#include "basic.h"

void tsr_basic_in_pieces(tsr_group_t *group, const tsr_coll_t *call, int parts,
                         tsr_piece_fn_t *work)
{
    const size_t share = (call->count + (size_t)parts - 1) / (size_t)parts;
    const size_t per_message = tsr_min(share, TSR_BASIC_SCRATCH / call->width);
    tsr_scratch_t scratch;
    char *const incoming = tsr_basic_scratch_take(&scratch, per_message * call->width);

    /* An empty call's pointers may be anything; it still sends its messages, to synchronise. */
    tsr_piece_t piece = {.dest = call->count ? call->dest : incoming,
                         .source = call->count ? call->source : incoming,
                         .incoming = incoming,
                         .call = call};
    size_t left = call->count;
    do {
        piece.count = tsr_min(left, per_message * (size_t)parts);
        piece.bytes = piece.count * call->width;
        work(group, &piece);
        piece.dest += piece.bytes;
        piece.source += piece.bytes;
        left -= piece.count;
    } while (left);
    tsr_basic_scratch_return(&scratch);
}

void tsr_basic_on_cube(tsr_group_t *group, const tsr_piece_t *piece, tsr_cube_fn_t *work)
{
    const int rank = group->rank;
    tsr_cube_t cube = {.size = 1};
    while (cube.size <= group->size / 2)
        cube.size *= 2;
    cube.extra = group->size - cube.size;

    if (group->size == 1) {
        tsr_basic_copy(piece->dest, piece->source, piece->bytes);
    } else if (rank >= 2 * cube.extra) {
        cube.corner = rank - cube.extra;
        work(group, &cube, piece, piece->source);
    } else if (rank % 2) {
        tsr_group_send(group, rank - 1, piece->source, piece->bytes);
        tsr_group_recv(group, rank - 1, piece->dest, piece->bytes);
    } else {
        cube.corner = rank / 2;
        tsr_group_recv(group, rank + 1, piece->incoming, piece->bytes);
        tsr_basic_combine(piece, false, piece->dest, piece->source, piece->bytes);
        work(group, &cube, piece, piece->dest);
        tsr_group_send(group, rank + 1, piece->dest, piece->bytes);
    }
}
