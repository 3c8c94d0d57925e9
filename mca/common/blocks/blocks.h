/* What the allocators share: records of blocks, kept outside the heap, with an index by offset and
 * free lists. Needs only the SDK. No result depends on a record's address, so PEs agree. */
#ifndef MCA_COMMON_BLOCKS_H
#define MCA_COMMON_BLOCKS_H

#include <tessera/memheap.h>

#include <stdlib.h>

typedef struct block {
    size_t offset;
    size_t size;
    struct block *chain;           /* in its bucket, or among the spare records */
    struct block *previous, *next; /* in its free list */
    struct block *below, *above;   /* its neighbours, for an allocator that tracks them */
    bool free;
} block_t;

enum {
    BLOCKS_PER_SLAB = 255,
    BLOCKS_FIRST_BITS = 6
};

typedef struct block_slab {
    block_t records[BLOCKS_PER_SLAB];
    struct block_slab *next;
} block_slab_t;

typedef struct blocks {
    block_t **buckets;
    unsigned bits; /* there are 2^bits buckets, and no fewer than indexed blocks */
    size_t indexed;
    block_t *spare;
    block_slab_t *slabs;
} blocks_t;

static inline unsigned floor_log2(size_t value)
{
    return 63U - (unsigned)__builtin_clzll(value);
}

static inline unsigned lowest_bit(uint64_t bits)
{
    return (unsigned)__builtin_ctzll(bits);
}

static inline void blocks_create(blocks_t *blocks)
{
    *blocks = (blocks_t){
        .buckets = (block_t **)tsr_calloc((size_t)1 << BLOCKS_FIRST_BITS, sizeof(block_t *)),
        .bits = BLOCKS_FIRST_BITS};
}

static inline void blocks_destroy(blocks_t *blocks)
{
    while (blocks->slabs) {
        block_slab_t *const slab = blocks->slabs;
        blocks->slabs = slab->next;
        free(slab);
    }
    free((void *)blocks->buckets);
}

static inline void blocks_recycle(blocks_t *blocks, block_t *block)
{
    block->chain = blocks->spare;
    blocks->spare = block;
}

/* A record that is not free, indexed or linked. */
static inline block_t *blocks_new(blocks_t *blocks, size_t offset, size_t size)
{
    if (TSR_UNLIKELY(!blocks->spare)) {
        block_slab_t *const slab = tsr_malloc(sizeof *slab);
        slab->next = blocks->slabs;
        blocks->slabs = slab;
        for (size_t i = BLOCKS_PER_SLAB; i-- > 0;)
            blocks_recycle(blocks, &slab->records[i]);
    }
    block_t *const block = blocks->spare;
    blocks->spare = block->chain;
    block->offset = offset;
    block->size = size;
    block->free = false;
    return block;
}

/* Fibonacci hashing: offsets are multiples of large powers of two, and it spreads those well. */
static inline block_t **blocks_bucket(const blocks_t *blocks, size_t offset)
{
    const uint64_t hash = (uint64_t)(offset / TSR_MEMHEAP_GRAIN) * UINT64_C(0x9E3779B97F4A7C15);
    return &blocks->buckets[hash >> (64 - blocks->bits)];
}

static inline void blocks_chain(blocks_t *blocks, block_t *block)
{
    block_t **const bucket = blocks_bucket(blocks, block->offset);
    block->chain = *bucket;
    *bucket = block;
}

static inline void blocks_double_index(blocks_t *blocks)
{
    block_t **const old = blocks->buckets;
    const size_t count = (size_t)1 << blocks->bits++;
    blocks->buckets = (block_t **)tsr_calloc(2 * count, sizeof(block_t *));
    for (size_t i = 0; i < count; i++) {
        while (old[i]) {
            block_t *const block = old[i];
            old[i] = block->chain;
            blocks_chain(blocks, block);
        }
    }
    free((void *)old);
}

/* Its offset must not change while it is indexed. */
static inline void blocks_index(blocks_t *blocks, block_t *block)
{
    if (TSR_UNLIKELY(blocks->indexed++ >> blocks->bits))
        blocks_double_index(blocks);
    blocks_chain(blocks, block);
}

static inline block_t *blocks_find(const blocks_t *blocks, size_t offset)
{
    block_t *block = *blocks_bucket(blocks, offset);
    while (block && block->offset != offset)
        block = block->chain;
    return block;
}

/* Takes the block at `offset`, which must be there, out of the index. */
static inline block_t *blocks_unindex(blocks_t *blocks, size_t offset)
{
    block_t **link = blocks_bucket(blocks, offset);
    while ((*link)->offset != offset)
        link = &(*link)->chain;
    block_t *const block = *link;
    *link = block->chain;
    blocks->indexed--;
    return block;
}

static inline size_t blocks_live_size(const blocks_t *blocks, size_t offset)
{
    const block_t *const block = blocks_find(blocks, offset);
    return block && !block->free ? block->size : 0;
}

/* Free lists are last in, first out: the block freed last is the likeliest to be in a cache. */
static inline void free_list_push(block_t **list, block_t *block)
{
    block->free = true;
    block->previous = NULL;
    block->next = *list;
    if (*list)
        (*list)->previous = block;
    *list = block;
}

/* Returns whether the list is now empty. */
static inline bool free_list_remove(block_t **list, block_t *block)
{
    block->free = false;
    *(block->previous ? &block->previous->next : list) = block->next;
    if (block->next)
        block->next->previous = block->previous;
    return !*list;
}

#endif
