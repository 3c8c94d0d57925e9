/* The binary buddy system (Knowlton, CACM 1965).
 *
 * A block's size is a power of two and its offset a multiple of its size. A block is made by
 * halving a larger one, and merges with its other half when both are free: O(log capacity) at
 * worst, for up to half of each block wasted.
 *
 * The space above the highest live block is not cut up until it is needed. That keeps the heap
 * low, and lets the capacity be any size. */
#include "../../common/blocks/blocks.h"

/* Blocks tile [0, top), and all are indexed. No two buddies are free, and the highest is live. */
typedef struct buddies {
    blocks_t blocks;
    size_t capacity;
    size_t top;
    uint64_t free_sizes; /* the sum of the sizes whose lists have a block */
    block_t *lists[64];  /* by log2 of the size */
} buddies_t;

static inline size_t buddy_size(size_t bytes)
{
    if (bytes <= TSR_MEMHEAP_GRAIN)
        return TSR_MEMHEAP_GRAIN;
    /* Past the last power of two, any size that cannot be met will do. */
    return bytes > SIZE_MAX / 2 ? bytes : (size_t)2 << floor_log2(bytes - 1);
}

static inline void list(buddies_t *heap, block_t *block)
{
    free_list_push(&heap->lists[lowest_bit(block->size)], block);
    heap->free_sizes |= block->size;
}

static inline void unlist(buddies_t *heap, block_t *block)
{
    if (free_list_remove(&heap->lists[lowest_bit(block->size)], block))
        heap->free_sizes &= ~(uint64_t)block->size;
}

static inline block_t *add(buddies_t *heap, size_t offset, size_t size)
{
    block_t *const block = blocks_new(&heap->blocks, offset, size);
    blocks_index(&heap->blocks, block);
    return block;
}

static inline void drop(buddies_t *heap, block_t *block)
{
    if (block->free)
        unlist(heap, block);
    blocks_recycle(&heap->blocks, blocks_unindex(&heap->blocks, block->offset));
}

static inline block_t *find_free(const buddies_t *heap, size_t offset, size_t size)
{
    block_t *const block = heap->free_sizes & size ? blocks_find(&heap->blocks, offset) : NULL;
    return block && block->free && block->size == size ? block : NULL;
}

/* Frees [start, end) as blocks that grow in size, and so are not buddies of one another. `start` is
 * the end of a live block, and `end` the next multiple of some power of two. */
static inline void free_range(buddies_t *heap, size_t start, size_t end)
{
    while (start < end) {
        const size_t size = (size_t)1 << lowest_bit(start);
        list(heap, add(heap, start, size));
        start += size;
    }
}

static inline void shrink(buddies_t *heap, block_t *block, size_t size)
{
    const size_t end = block->offset + block->size;
    block->size = size;
    if (end == heap->top)
        heap->top = block->offset + size;
    else
        free_range(heap, block->offset + size, end);
}

/* A free block that is smaller than the alignment may still happen to be aligned. */
static block_t *search_aligned(const buddies_t *heap, size_t size, size_t alignment)
{
    for (; size < alignment; size *= 2)
        for (block_t *block = heap->lists[lowest_bit(size)]; block; block = block->next)
            if (block->offset % alignment == 0)
                return block;
    return NULL;
}

static bool buddy_alloc(void *opaque, size_t bytes, size_t alignment, size_t *offset)
{
    buddies_t *const heap = opaque;
    const size_t size = buddy_size(bytes);
    alignment = tsr_max(alignment, size);
    const uint64_t large_enough = heap->free_sizes & ~(uint64_t)(alignment - 1);
    const size_t start = tsr_round_up(heap->top, alignment);
    if (!large_enough && start + size <= heap->capacity) {
        free_range(heap, heap->top, start);
        add(heap, start, size);
        heap->top = start + size;
        *offset = start;
        return true;
    }
    block_t *const block = large_enough ? heap->lists[lowest_bit(large_enough)]
                                        : search_aligned(heap, size, alignment);
    if (!block)
        return false;
    unlist(heap, block);
    shrink(heap, block, size);
    *offset = block->offset;
    return true;
}

/* The free block that ends at the top, if there is one. */
static inline block_t *find_free_at_top(const buddies_t *heap)
{
    /* Its size divides the top. */
    uint64_t sizes = heap->free_sizes & (heap->top ^ (heap->top - 1));
    block_t *block = NULL;
    for (; sizes && !block; sizes &= sizes - 1) {
        const size_t size = (size_t)1 << lowest_bit(sizes);
        block = find_free(heap, heap->top - size, size);
    }
    return block;
}

static void buddy_free(void *opaque, size_t offset)
{
    buddies_t *const heap = opaque;
    block_t *block = blocks_find(&heap->blocks, offset);
    if (offset + block->size == heap->top) {
        for (; block; block = find_free_at_top(heap)) {
            heap->top = block->offset;
            drop(heap, block);
        }
        return;
    }
    for (block_t *buddy; (buddy = find_free(heap, block->offset ^ block->size, block->size));) {
        unlist(heap, buddy);
        const bool buddy_is_lower = buddy->offset < block->offset;
        drop(heap, buddy_is_lower ? block : buddy);
        block = buddy_is_lower ? buddy : block;
        block->size *= 2;
    }
    list(heap, block);
}

static bool buddy_resize(void *opaque, size_t offset, size_t bytes)
{
    buddies_t *const heap = opaque;
    block_t *const block = blocks_find(&heap->blocks, offset);
    const size_t size = buddy_size(bytes);
    if (size <= block->size) {
        shrink(heap, block, size);
        return true;
    }
    if (size > heap->capacity - offset || offset % size != 0)
        return false;
    if (offset + block->size == heap->top) {
        heap->top = offset + size;
    } else {
        for (size_t half = block->size; half < size; half *= 2)
            if (!find_free(heap, offset + half, half))
                return false;
        for (size_t half = block->size; half < size; half *= 2)
            drop(heap, blocks_find(&heap->blocks, offset + half));
    }
    block->size = size;
    return true;
}

static size_t buddy_size_of(void *opaque, size_t offset)
{
    return blocks_live_size(&((const buddies_t *)opaque)->blocks, offset);
}

static void *buddy_create(size_t capacity)
{
    buddies_t *const heap = tsr_malloc(sizeof *heap);
    *heap = (buddies_t){.capacity = capacity};
    blocks_create(&heap->blocks);
    return heap;
}

static void buddy_destroy(void *opaque)
{
    blocks_destroy(&((buddies_t *)opaque)->blocks);
    free(opaque);
}

static const tsr_memheap_t functions = {
    .capacity_for = buddy_size,
    .create = buddy_create,
    .destroy = buddy_destroy,
    .alloc = buddy_alloc,
    .size_of = buddy_size_of,
    .resize = buddy_resize,
    .free = buddy_free,
};

const tsr_component_t tsr_component = {
    TSR_MEMHEAP_COMPONENT(functions),
    .name = "buddy",
    .summary = "Binary buddies: sizes rounded to powers of two, each block aligned to its size",
    .priority = 10,
};
