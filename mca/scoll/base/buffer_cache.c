#include "mca/scoll/base/buffer_cache.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

/* A thread takes or leaves the whole list with one exchange, which orders the blocks' use. */
static _Atomic(tsr_block_t *) cache;

static void free_all(tsr_block_t *list)
{
    while (list) {
        tsr_block_t *const next = list->next;
        free(list->memory);
        free(list);
        list = next;
    }
}

static tsr_block_t *reuse(tsr_held_t *held, size_t bytes, size_t alignment)
{
    if (!held->cached)
        held->cached = atomic_exchange(&cache, NULL);
    tsr_block_t **best = NULL;
    for (tsr_block_t **link = &held->cached; *link; link = &(*link)->next) {
        const tsr_block_t *const block = *link;
        if (block->bytes >= bytes && block->bytes / 2 <= bytes &&
            (uintptr_t)block->memory % alignment == 0 && (!best || block->bytes < (*best)->bytes))
            best = link;
    }
    if (best) {
        tsr_block_t *const block = *best;
        *best = block->next;
        return block;
    }
    /* So that what is kept never adds to the peak. */
    free_all(held->cached);
    held->cached = NULL;
    return NULL;
}

static tsr_block_t *make(size_t bytes)
{
    tsr_block_t *const block = malloc(sizeof *block);
    if (!block || posix_memalign(&block->memory, TSR_CACHE_LINE, tsr_max(bytes, 1)) != 0) {
        free(block);
        return NULL;
    }
    block->bytes = bytes;
    if (bytes / 2 >= TSR_HUGE_PAGE) {
        const size_t skipped = -(uintptr_t)block->memory % TSR_HUGE_PAGE;
        madvise((char *)block->memory + skipped, (bytes - skipped) / TSR_HUGE_PAGE * TSR_HUGE_PAGE,
                MADV_HUGEPAGE);
    }
    return block;
}

tsr_block_t *tsr_buffer_cache_take(tsr_held_t *held, size_t bytes, size_t alignment)
{
    tsr_block_t *block = bytes >= TSR_BUFFER_CACHE_MIN ? reuse(held, bytes, alignment) : NULL;
    if (!block)
        block = make(bytes);
    if (block) {
        block->next = held->used;
        held->used = block;
    }
    return block;
}

void tsr_buffer_cache_return(tsr_held_t *held, bool keep)
{
    tsr_block_t *kept = NULL;
    while (held->used) {
        tsr_block_t *const block = held->used;
        tsr_block_t **const list =
            keep && block->bytes >= TSR_BUFFER_CACHE_MIN ? &kept : &held->cached;
        held->used = block->next;
        block->next = *list;
        *list = block;
    }
    if (kept || !keep)
        free_all(atomic_exchange(&cache, kept));
    free_all(held->cached);
    held->cached = NULL;
}
