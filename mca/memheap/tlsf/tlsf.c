/* Two-level segregated fit (Masmano, Ripoll, Crespo and Real, ECRTS 2004).
 *
 * Free blocks are listed by size class: a power of two, cut into 32 steps. Two levels of bitmaps
 * find a class that fits, and a freed block merges with its neighbours at once, both in O(1).
 *
 * The space above the highest live block is in no list and is used only when no hole serves, so
 * the heap stays low and touches few pages. Only a request that would otherwise fail searches
 * lists, and so it fails only if no free range can hold it. */
#include "../../common/blocks/blocks.h"

enum {
    STEP_BITS = 5,
    STEPS = 1 << STEP_BITS,
    LEVELS = 40,
    CLASSES = LEVELS * STEPS
};

/* Blocks tile [0, top). No two free ones touch, and the highest is live. Live ones are indexed. */
typedef struct heap {
    blocks_t blocks;
    size_t capacity;
    size_t top;
    block_t *highest;
    uint64_t levels_in_use;
    uint32_t steps_in_use[LEVELS];
    block_t *lists[CLASSES];
} heap_t;

static inline unsigned class_of(size_t bytes)
{
    const size_t grains = bytes / TSR_MEMHEAP_GRAIN;
    const unsigned shift = floor_log2(grains | STEPS) - STEP_BITS;
    return shift * STEPS + (unsigned)(grains >> shift);
}

static inline void list(heap_t *heap, block_t *block)
{
    const unsigned class = class_of(block->size);
    free_list_push(&heap->lists[class], block);
    heap->steps_in_use[class / STEPS] |= 1U << class % STEPS;
    heap->levels_in_use |= UINT64_C(1) << class / STEPS;
}

static inline void unlist(heap_t *heap, block_t *block)
{
    const unsigned class = class_of(block->size);
    if (!free_list_remove(&heap->lists[class], block))
        return;
    heap->steps_in_use[class / STEPS] &= ~(1U << class % STEPS);
    if (!heap->steps_in_use[class / STEPS])
        heap->levels_in_use &= ~(UINT64_C(1) << class / STEPS);
}

/* The first class from `class` up that has a block, or CLASSES. */
static inline unsigned next_class(const heap_t *heap, unsigned class)
{
    unsigned level = class / STEPS;
    uint32_t steps = heap->steps_in_use[level] & (~0U << class % STEPS);
    if (!steps) {
        const uint64_t levels = heap->levels_in_use & (~UINT64_C(1) << level);
        if (!levels)
            return CLASSES;
        level = lowest_bit(levels);
        steps = heap->steps_in_use[level];
    }
    return level * STEPS + lowest_bit(steps);
}

static inline bool fits(size_t start, size_t end, size_t bytes, size_t alignment)
{
    return tsr_round_up(start, alignment) + bytes <= end;
}

static inline bool holds(const block_t *block, size_t bytes, size_t alignment)
{
    return block && fits(block->offset, block->offset + block->size, bytes, alignment);
}

static inline block_t *find_hole(const heap_t *heap, size_t bytes, size_t alignment)
{
    /* The head of the request's own class is often the block that was just freed. */
    block_t *const same = heap->lists[class_of(bytes)];
    if (holds(same, bytes, alignment))
        return same;
    /* Every block of a class above this size's holds the request, wherever it starts. */
    const size_t too_small = bytes + alignment - 2 * (size_t)TSR_MEMHEAP_GRAIN;
    const unsigned class = next_class(heap, class_of(too_small) + 1);
    return class < CLASSES ? heap->lists[class] : NULL;
}

static block_t *search_holes(const heap_t *heap, size_t bytes, size_t alignment)
{
    for (unsigned class = class_of(bytes); (class = next_class(heap, class)) < CLASSES; class ++)
        for (block_t *block = heap->lists[class]; block; block = block->next)
            if (holds(block, bytes, alignment))
                return block;
    return NULL;
}

/* Makes `below` and `above` neighbours. NULL is the heap's bottom or its top. */
static inline void join(heap_t *heap, block_t *below, block_t *above)
{
    if (below)
        below->above = above;
    *(above ? &above->below : &heap->highest) = below;
}

/* Leaves `size` bytes in the block and returns the rest, unlisted. */
static inline block_t *split(heap_t *heap, block_t *block, size_t size)
{
    block_t *const rest = blocks_new(&heap->blocks, block->offset + size, block->size - size);
    block->size = size;
    join(heap, rest, block->above);
    join(heap, block, rest);
    return rest;
}

/* Both are unlisted. */
static inline void absorb_above(heap_t *heap, block_t *block)
{
    block_t *const above = block->above;
    block->size += above->size;
    join(heap, block, above->above);
    blocks_recycle(&heap->blocks, above);
}

static inline void release(heap_t *heap, block_t *block)
{
    if (block->below && block->below->free) {
        block = block->below;
        unlist(heap, block);
        absorb_above(heap, block);
    }
    if (!block->above) {
        heap->top = block->offset;
        join(heap, block->below, NULL);
        blocks_recycle(&heap->blocks, block);
        return;
    }
    if (block->above->free) {
        unlist(heap, block->above);
        absorb_above(heap, block);
    }
    list(heap, block);
}

/* A new block from the top up to `end`. */
static inline block_t *extend(heap_t *heap, size_t end)
{
    block_t *const block = blocks_new(&heap->blocks, heap->top, end - heap->top);
    join(heap, heap->highest, block);
    join(heap, block, NULL);
    heap->top = end;
    return block;
}

static bool tlsf_alloc(void *opaque, size_t bytes, size_t alignment, size_t *offset)
{
    heap_t *const heap = opaque;
    bytes = tsr_round_up(bytes, TSR_MEMHEAP_GRAIN);
    block_t *block = find_hole(heap, bytes, alignment);
    if (!block && fits(heap->top, heap->capacity, bytes, alignment))
        block = extend(heap, tsr_round_up(heap->top, alignment) + bytes);
    else if (block || (block = search_holes(heap, bytes, alignment)))
        unlist(heap, block);
    else
        return false;

    *offset = tsr_round_up(block->offset, alignment);
    if (*offset != block->offset) {
        block_t *const gap = block;
        block = split(heap, gap, *offset - gap->offset);
        list(heap, gap);
    }
    if (block->size > bytes)
        list(heap, split(heap, block, bytes));
    blocks_index(&heap->blocks, block);
    return true;
}

static bool tlsf_resize(void *opaque, size_t offset, size_t bytes)
{
    heap_t *const heap = opaque;
    if (bytes > heap->capacity - offset)
        return false;
    bytes = tsr_round_up(tsr_max(bytes, 1), TSR_MEMHEAP_GRAIN);
    block_t *const block = blocks_find(&heap->blocks, offset);
    if (!block->above) {
        block->size = bytes;
        heap->top = offset + bytes;
    } else if (bytes > block->size) {
        if (!block->above->free || block->size + block->above->size < bytes)
            return false;
        unlist(heap, block->above);
        absorb_above(heap, block);
    }
    if (block->size > bytes)
        release(heap, split(heap, block, bytes));
    return true;
}

static void tlsf_free(void *opaque, size_t offset)
{
    heap_t *const heap = opaque;
    release(heap, blocks_unindex(&heap->blocks, offset));
}

static size_t tlsf_size_of(void *opaque, size_t offset)
{
    return blocks_live_size(&((const heap_t *)opaque)->blocks, offset);
}

static void *tlsf_create(size_t capacity)
{
    heap_t *const heap = tsr_calloc(1, sizeof *heap);
    blocks_create(&heap->blocks);
    heap->capacity = capacity;
    return heap;
}

static void tlsf_destroy(void *opaque)
{
    blocks_destroy(&((heap_t *)opaque)->blocks);
    free(opaque);
}

static const tsr_memheap_t functions = {
    .create = tlsf_create,
    .destroy = tlsf_destroy,
    .alloc = tlsf_alloc,
    .size_of = tlsf_size_of,
    .resize = tlsf_resize,
    .free = tlsf_free,
};

const tsr_component_t tsr_component = {
    TSR_MEMHEAP_COMPONENT(functions),
    .name = "tlsf",
    .summary = "Two-level segregated fit: constant time, and sizes rounded only to 64 bytes",
    .priority = 50,
};
