/* The heap's blocks. They lie alike on all PEs, so a PE checks remote accesses against its own. */
#include "oshmem/tools/check/private.h"

enum {
    GAP = 64,       /* after a block, so that a small overrun does not land in the next */
    GAP_SHARE = 16, /* a block above this part of the heap gets none */
    REMEMBERED = 4, /* blocks that a thread finds with no lock */
    PSYNC_BYTES = SHMEM_SYNC_SIZE * sizeof(long),
    UNSET_BYTE = 0xa5
};

static tsr_registry_t blocks = {.lock = PTHREAD_RWLOCK_INITIALIZER};
static uintptr_t heap_base;
static size_t heap_size;
static bool gaps;

/* The calls that have no barrier are in order among themselves, but not with other collectives. */
static tsr_stream_t unsynchronised;

static TSR_PER_THREAD struct {
    uint64_t removals;
    unsigned next;
    struct {
        uintptr_t start;
        size_t size;
    } blocks[REMEMBERED];
} recent;

void tsr_chk_heap_start(void)
{
    const tsr_segment_t *const heap = tsr_segment(TSR_SEGMENT_HEAP);
    heap_base = (uintptr_t)heap->base;
    heap_size = heap->size;
    /* A program that sets the heap's size may need every byte. */
    gaps = !getenv("SHMEM_SYMMETRIC_SIZE") && !getenv("SHMEM_SYMMETRIC_HEAP_SIZE") &&
           !getenv("SMA_SYMMETRIC_SIZE");
    unsynchronised =
        (tsr_stream_t){.id = UINT64_MAX, .rank = tsr_job()->pe, .size = tsr_job()->npes};
    tsr_registry_clear(&blocks);
}

size_t tsr_chk_room(const void *address)
{
    const uint64_t removals = blocks.removals;
    if (TSR_UNLIKELY(recent.removals != removals)) {
        memset(&recent, 0, sizeof recent);
        recent.removals = removals;
    }
    for (int i = 0; i < REMEMBERED; i++) {
        const size_t offset = (uintptr_t)address - recent.blocks[i].start;
        if (offset < recent.blocks[i].size)
            return recent.blocks[i].size - offset;
    }
    const tsr_object_t *const block = tsr_registry_find(&blocks, address);
    if (!block)
        return SIZE_MAX;
    const unsigned slot = recent.next++ % REMEMBERED;
    recent.blocks[slot].start = block->start;
    recent.blocks[slot].size = block->size;
    return block->start + block->size - (uintptr_t)address;
}

bool tsr_chk_block_at(const void *address, tsr_object_t *block)
{
    return tsr_registry_copy(&blocks, address, block);
}

static tsr_object_t block_at_or_before(uintptr_t address)
{
    tsr_object_t nearest = {0};
    pthread_rwlock_rdlock(&blocks.lock);
    for (const tsr_object_t *block = blocks.first; block; block = block->next)
        if (block->start <= address && block->start > nearest.start)
            nearest = *block;
    pthread_rwlock_unlock(&blocks.lock);
    return nearest;
}

static __attribute__((cold, noinline)) void judge_stray(const tsr_call_t *call, const void *address,
                                                        size_t bytes, int pe)
{
    tsr_object_t grave;
    const bool freed = tsr_registry_grave(&blocks, address, &grave);
    if (freed && grave.lingers && pe != TSR_OWN_PE &&
        bytes <= grave.start + grave.size - (uintptr_t)address)
        return;
    if (pe == TSR_OWN_PE)
        pe = tsr_job()->pe;
    const tsr_object_t block = block_at_or_before((uintptr_t)address);
    const size_t offset = (uintptr_t)address - block.start;
    if (freed && offset >= block.size + (gaps ? GAP : 0))
        tsr_chk_fail(call,
                     "the access to %zu bytes at %p on PE %d is in a freed block.\n"
                     "It was allocated in %s, and freed in %s.",
                     bytes, address, pe, tsr_chk_where(grave.made).text,
                     tsr_chk_where(grave.ended).text);
    if (!block.start)
        tsr_chk_fail(call, "the access to %zu bytes at %p on PE %d is in no allocated heap block.",
                     bytes, address, pe);
    tsr_chk_fail(call,
                 "the access to %zu bytes at offset %zu on PE %d goes past the end of its heap "
                 "block.\nThe block has %zu bytes, and was allocated in %s.",
                 bytes, offset, pe, block.size, tsr_chk_where(block.made).text);
}

void tsr_chk_remote(const tsr_call_t *call, const void *address, size_t bytes, int pe)
{
    if ((uintptr_t)address - heap_base >= heap_size || bytes == 0)
        return;
    const size_t room = tsr_chk_room(address);
    if (TSR_UNLIKELY(room == SIZE_MAX || bytes > room))
        judge_stray(call, address, bytes, pe);
}

static void check_live(const tsr_call_t *call, const void *ptr)
{
    tsr_object_t grave;
    if (!tsr_registry_find(&blocks, ptr) && tsr_registry_grave(&blocks, ptr, &grave))
        tsr_chk_fail(call, "%p is in a block that was already freed in %s.", ptr,
                     tsr_chk_where(grave.ended).text);
}

size_t tsr_chk_allocating(const tsr_call_t *call, const tsr_allocation_t *allocation)
{
    const size_t bytes = tsr_chk_bytes(allocation->count, allocation->size);
    if (!bytes && !allocation->ptr)
        return 0;
    char text[TSR_TEXT] = "";
    int length = 0;
    if (allocation->ptr) {
        check_live(call, allocation->ptr);
        length = sprintf(text, "the block at heap+%#zx%s", (uintptr_t)allocation->ptr - heap_base,
                         bytes ? ", " : "");
    }
    if (bytes)
        length += sprintf(text + length, "size %zu", bytes);
    if (allocation->alignment)
        sprintf(text + length, ", alignment %zu", allocation->alignment);

    if (!allocation->nonblocking || allocation->ptr)
        tsr_chk_quiet(call, SHMEM_CTX_DEFAULT);
    if (allocation->nonblocking)
        tsr_chk_post(call, &unsynchronised, &(tsr_meeting_t){allocation->identity, text, "", 0}, 0);
    else
        tsr_chk_meet_world(call, allocation->identity, text, 0);
    /* After a resize, a peer may use the block before this PE has returned. */
    tsr_object_t old;
    if (tsr_chk_block_at(allocation->ptr, &old))
        tsr_race_block(&old, false);
    return gaps && bytes && bytes < heap_size / GAP_SHARE ? bytes + GAP : bytes;
}

void tsr_chk_allocated(const tsr_call_t *call, const tsr_allocation_t *allocation, void *block)
{
    const size_t bytes = tsr_chk_bytes(allocation->count, allocation->size);
    tsr_object_t *const old = tsr_registry_find(&blocks, allocation->ptr);
    if (old && (block || !bytes)) {
        old->lingers = allocation->nonblocking;
        tsr_registry_remove(&blocks, old, call->site);
        free(old);
    }
    if (!block)
        return;
    tsr_object_t *const made = tsr_malloc(sizeof *made);
    *made = (tsr_object_t){.start = (uintptr_t)block, .size = bytes, .made = call->site};
    tsr_registry_add(&blocks, made);
    tsr_race_block(made, true);

    /* Fresh memory happens to hold SHMEM_SYNC_VALUE, which would hide that a pSync was never set.
     * No peer may write to the block before this has. */
    if (bytes == PSYNC_BYTES && !allocation->ptr && !allocation->zeroed &&
        !allocation->nonblocking) {
        ((unsigned char *)block)[bytes - 1] = UNSET_BYTE;
        TSR_REAL(pshmem_sync_all)();
    }
}
