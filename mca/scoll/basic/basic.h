/* scoll/basic: every collective over the group's messages, so over any transport.
 * In the algorithms' headers P is the group's size, n the bytes that the call names, and lg P the
 * base-2 logarithm rounded up. A cost in messages is what the busiest member sends. */
#ifndef MCA_SCOLL_BASIC_BASIC_H
#define MCA_SCOLL_BASIC_BASIC_H

#include <tessera/scoll.h>

#include <string.h>

typedef struct tsr_basic {
    unsigned unpaced; /* calls since tsr_basic_pace last synchronised */
    size_t *offsets;  /* for collect: P + 1 entries, made on first use */
} tsr_basic_t;

tsr_coll_fn_t tsr_basic_barrier_dissemination, tsr_basic_barrier_linear, tsr_basic_barrier_tree;
tsr_coll_fn_t tsr_basic_broadcast_knomial, tsr_basic_broadcast_scatter_allgather;
tsr_coll_fn_t tsr_basic_collect_adaptive, tsr_basic_collect_bruck, tsr_basic_collect_ring;
tsr_coll_fn_t tsr_basic_fcollect_bruck, tsr_basic_fcollect_ring;
tsr_coll_fn_t tsr_basic_alltoall_bruck, tsr_basic_alltoall_pairwise;
tsr_coll_fn_t tsr_basic_reduce_recursive_doubling, tsr_basic_reduce_rabenseifner,
    tsr_basic_reduce_ring;
tsr_coll_fn_t tsr_basic_scan_recursive_doubling, tsr_basic_scan_linear;
tsr_coll_fn_t tsr_basic_exchange_direct, tsr_basic_exchange_crystal;

extern size_t tsr_basic_exchange_piece;

/* The rank `distance` places round the ring from `rank`; |distance| is at most P. */
static inline int tsr_basic_around(const tsr_group_t *group, int rank, int distance)
{
    const int place = rank + distance;
    if (place < 0)
        return place + group->size;
    return place < group->size ? place : place - group->size;
}

static inline size_t tsr_basic_bytes(const tsr_coll_t *call)
{
    return call->count * call->width;
}

/* A copy that in-place and empty calls skip. */
static inline void tsr_basic_copy(void *dest, const void *source, size_t bytes)
{
    if (bytes && dest != source)
        memmove(dest, source, bytes);
}

/* Ends a call in which a member may only send. Without it the root of a loop of broadcasts would
 * fill its receivers' memory with eager messages. */
static inline void tsr_basic_pace(tsr_group_t *group, tsr_basic_t *basic, const tsr_coll_t *call)
{
    if (++basic->unpaced % 64 == 0)
        tsr_basic_barrier_dissemination(group, basic, call);
}

/* How a buffer divides into P blocks: at `offsets`, or else into `count` elements of `width` bytes
 * shared out as evenly as they go. */
typedef struct tsr_blocks {
    char *base;
    const size_t *offsets;
    size_t count;
    size_t width;
    int parts;
} tsr_blocks_t;

/* Where a block starts; block `parts` is the end. */
static inline size_t tsr_blocks_offset(const tsr_blocks_t *blocks, int block)
{
    const size_t index = (size_t)block;
    const size_t parts = (size_t)blocks->parts;
    if (blocks->offsets)
        return blocks->offsets[index];
    return (blocks->count / parts * index + tsr_min(index, blocks->count % parts)) * blocks->width;
}

/* The bytes in `count` blocks from `first` on, continuing with block 0 after the last. */
static inline size_t tsr_blocks_bytes(const tsr_blocks_t *blocks, int first, int count)
{
    const int wrapped = first + count > blocks->parts ? first + count - blocks->parts : 0;
    return tsr_blocks_offset(blocks, first + count - wrapped) - tsr_blocks_offset(blocks, first) +
           tsr_blocks_offset(blocks, wrapped);
}

static inline char *tsr_blocks_at(const tsr_blocks_t *blocks, int block)
{
    return blocks->base + tsr_blocks_offset(blocks, block);
}

/* Gives every member all blocks; block r comes from rank r's `own`. */
typedef void tsr_allgather_t(tsr_group_t *group, const tsr_blocks_t *blocks, const void *own);
tsr_allgather_t tsr_basic_allgather_bruck, tsr_basic_allgather_ring;

static inline bool tsr_basic_fcollect(tsr_group_t *group, const tsr_coll_t *call,
                                      tsr_allgather_t *allgather)
{
    const tsr_blocks_t blocks = {.base = call->dest,
                                 .count = call->count * (size_t)group->size,
                                 .width = call->width,
                                 .parts = group->size};
    if (call->count)
        allgather(group, &blocks, call->source);
    return true;
}

/* Whether Bruck's fewer steps beat the ring's fewer copies for a result of `total` bytes. */
static inline bool tsr_basic_prefers_bruck(const tsr_group_t *group, size_t total)
{
    return group->size > 3 && total / (size_t)group->size <= TSR_GROUP_EAGER;
}

/* Temporary memory, from the caller's stack if it is little. Algorithms work in pieces so as to
 * need no more than TSR_BASIC_SCRATCH bytes. */
#define TSR_BASIC_SCRATCH ((size_t)1 << 20)

typedef struct tsr_scratch {
    char *memory;
    bool borrowed;
    _Alignas(TSR_CACHE_LINE) char small[4096];
} tsr_scratch_t;

char *tsr_basic_scratch_take(tsr_scratch_t *scratch, size_t bytes);
void tsr_basic_scratch_return(tsr_scratch_t *scratch);

/* The large buffer is kept while any group is. */
void tsr_basic_scratch_retain(void);
void tsr_basic_scratch_release(void);

/* One piece of a reduction or scan. `incoming` has room for what one message brings. */
typedef struct tsr_piece {
    char *dest;
    const char *source;
    char *incoming;
    size_t count;
    size_t bytes;
    const tsr_coll_t *call;
} tsr_piece_t;

typedef void tsr_piece_fn_t(tsr_group_t *group, const tsr_piece_t *piece);

/* Runs `work` on each piece, at least once. A message is at most 1/`parts` of a piece. */
void tsr_basic_in_pieces(tsr_group_t *group, const tsr_coll_t *call, int parts,
                         tsr_piece_fn_t *work);

/* A power of two of the members, which do a reduction for all. The first `extra` of them stand for
 * two neighbouring ranks each, so the order of ranks is kept. */
typedef struct tsr_cube {
    int size;
    int extra;
    int corner; /* this member's number in the cube */
} tsr_cube_t;

static inline int tsr_cube_rank(const tsr_cube_t *cube, int corner)
{
    return corner < cube->extra ? 2 * corner : corner + cube->extra;
}

/* Reduces the corners' `partial`, which is the piece's source or dest, into every corner's dest. */
typedef void tsr_cube_fn_t(tsr_group_t *group, const tsr_cube_t *cube, const tsr_piece_t *piece,
                           const char *partial);

void tsr_basic_on_cube(tsr_group_t *group, const tsr_piece_t *piece, tsr_cube_fn_t *work);

/* Combines what came from a partner with this member's part. The lower rank is the left operand on
 * both sides, so that both get the same bits, of NaNs and signed zeros too. */
static inline void tsr_basic_combine(const tsr_piece_t *piece, bool partner_is_lower, void *out,
                                     const void *own, size_t bytes)
{
    piece->call->combine(out, partner_is_lower ? piece->incoming : own,
                         partner_is_lower ? own : piece->incoming, bytes / piece->call->width);
}

/* Alltoall: element `first` of the block for or from `rank`. */
static inline const char *tsr_basic_source_at(const tsr_coll_t *call, int rank, size_t first)
{
    const size_t element = (size_t)rank * call->count + first;
    return (const char *)call->source + element * (size_t)call->source_stride * call->width;
}

static inline char *tsr_basic_dest_at(const tsr_coll_t *call, int rank, size_t first)
{
    const size_t element = (size_t)rank * call->count + first;
    return (char *)call->dest + element * (size_t)call->dest_stride * call->width;
}

/* Copies `count` of the call's elements; the strides are in elements. */
static inline void tsr_basic_copy_elements(const tsr_coll_t *call, void *dest,
                                           ptrdiff_t dest_stride, const void *source,
                                           ptrdiff_t source_stride, size_t count)
{
    const ptrdiff_t width = (ptrdiff_t)call->width;
    if (count == 1 || (dest_stride == 1 && source_stride == 1))
        tsr_basic_copy(dest, source, count * call->width);
    else
        tsr_copy_strided(
            dest, source,
            &(tsr_strides_t){call->width, count, dest_stride * width, source_stride * width});
}

#endif
