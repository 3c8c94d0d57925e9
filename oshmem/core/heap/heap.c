#include "oshmem/core/heap/heap.h"

#include "mca/memheap/base/base.h"
#include "opal/process/area.h"
#include "opal/process/huge.h"
#include "opal/process/memlock.h"
#include "opal/process/pinned.h"
#include "oshmem/core/group/collective.h"
#include "oshmem/core/memory/segment.h"
#include "oshmem/core/rma/context.h"
#include "oshmem/core/state/parameters.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SPARSE_FROM = 256 << 20, /* blocks this large get their zeros, and give back their memory, by
                                holes in the file; smaller ones are cheaper to keep mapped */
};

/* These calls are collectives on the world, so one thread at a time makes them. */
static void *allocator;
static tsr_area_t *area; /* no block has gone beyond its `used`, so core dumps end there */
static tsr_huge_area_t *pages;

/* A block that was freed with no barrier is the allocator's at once, so offsets depend only on the
 * order of the calls. But slower PEs may still be using it, so the library does not clear or punch
 * it until `settle` has had a barrier. */
typedef struct hole {
    size_t start, end;
    struct hole *next;
} hole_t;

static pthread_mutex_t unsynchronised_lock = PTHREAD_MUTEX_INITIALIZER;
static bool unsettled;
static hole_t *holes; /* the large ones, less what has been allocated again */

static const tsr_segment_t *const heap = &tsr_state.segments[TSR_SEGMENT_HEAP];

void tsr_heap_start(size_t capacity)
{
    allocator = tsr_memheap->create(capacity);
    area = tsr_area_at(heap->base);
    pages = tsr_huge_add(heap->base, capacity, heap->fd, heap->offset, tsr_settings.huge_pages);
}

/* Keeps the holes that are still worth punching after [start, end) is taken out of them. */
static void trim_holes(size_t start, size_t end)
{
    for (hole_t **link = &holes; *link;) {
        hole_t *const hole = *link;
        if (start < hole->end && end > hole->start)
            hole->start = tsr_min(end, hole->end);
        if (hole->end - hole->start >= SPARSE_FROM) {
            link = &hole->next;
        } else {
            *link = hole->next;
            free(hole);
        }
    }
}

static void forget_holes(void)
{
    trim_holes(0, SIZE_MAX);
    unsettled = false;
}

void tsr_heap_stop(void)
{
    forget_holes();
    tsr_memheap->destroy(allocator);
    allocator = NULL;
}

static void barrier(const char *routine)
{
    tsr_api_barrier(routine, TSR_TEAM(SHMEM_TEAM_WORLD));
}

static void *use(size_t offset, size_t size)
{
    const size_t reached = area->used;
    const bool further = offset + size > reached;
    if (further) {
        area->used = tsr_min(tsr_round_up(offset + size, TSR_HUGE_PAGE), heap->size);
        madvise(heap->base + reached, area->used - reached, MADV_DODUMP);
        tsr_memlock_as_new(heap->base + reached, area->used - reached);
    }
    if (further || size >= SPARSE_FROM)
        tsr_huge_expect(pages, heap->base + area->used);
    return heap->base + offset;
}

static void *take(size_t size, size_t alignment)
{
    size_t offset;
    if (size > heap->size || !tsr_memheap->alloc(allocator, size, alignment, &offset))
        return NULL;
    return use(offset, size);
}

/* Every PE does this for the same bytes, at a point where none uses them. */
static void release(const char *block, size_t size)
{
    tsr_spml_release_memory(tsr_symm_make(TSR_SEGMENT_HEAP, (size_t)(block - heap->base)), size);
}

/* Returns whether the block is now zeros. */
static bool punch(char *block, size_t size)
{
    if (size < SPARSE_FROM)
        return false;
    const size_t page = (size_t)getpagesize();
    const size_t head = tsr_round_up((uintptr_t)block, page) - (uintptr_t)block;
    const size_t tail = (size - head) % page;
    release(block, size);
    memset(block, 0, head);
    memset(block + size - tail, 0, tail);
    const bool punched = tsr_pages_discard(block + head, size - head - tail);
    tsr_huge_emptied(pages, block, size);
    return punched;
}

static void give_back(char *block, size_t size)
{
    punch(block, size);
    tsr_memheap->free(allocator, (size_t)(block - heap->base));
}

/* A large block goes back to the system as it is copied, so that it is not in memory twice. */
static void move(char *dest, char *block, size_t size)
{
    if (size >= SPARSE_FROM)
        release(block, size);
    for (; size >= 2 * (size_t)SPARSE_FROM; size -= SPARSE_FROM) {
        const size_t at = size - SPARSE_FROM;
        tsr_area_copy(area, dest + at, block + at, SPARSE_FROM);
        punch(block + at, SPARSE_FROM);
    }
    tsr_area_copy(area, dest, block, size);
    give_back(block, size);
}

/* The caller's own barrier follows, so no PE uses the memory again before it is punched. */
static void settle(const char *routine)
{
    if (TSR_LIKELY(!unsettled))
        return;
    barrier(routine);
    for (const hole_t *hole = holes; hole; hole = hole->next)
        punch(heap->base + hole->start, hole->end - hole->start);
    forget_holes();
}

static size_t size_of_live_block(const char *routine, const void *block)
{
    const size_t offset = (uintptr_t)block - (uintptr_t)heap->base;
    if (offset >= heap->size)
        tsr_fatal(routine,
                  "%p is not on the symmetric heap.\n"
                  "Pass a block from shmem_malloc, shmem_calloc, shmem_align or shmem_realloc.",
                  block);
    const size_t size = tsr_memheap->size_of(allocator, offset);
    if (!size)
        tsr_fatal(routine,
                  "%p is not an allocated block: a double free, or a pointer into a block.\n"
                  "Free each block once, by the address that its allocation returned.",
                  block);
    return size;
}

tsr_heap_address_t tsr_heap_classify(const char *routine, const void *address)
{
    tsr_require_running(routine);
    const size_t offset = (uintptr_t)address - (uintptr_t)heap->base;
    if (offset >= heap->size)
        return TSR_HEAP_OUTSIDE;
    for (size_t grains = offset < area->used ? offset / TSR_MEMHEAP_GRAIN + 1 : 0; grains--;) {
        const size_t start = grains * TSR_MEMHEAP_GRAIN;
        const size_t size = tsr_memheap->size_of(allocator, start);
        if (size && start == offset)
            return TSR_HEAP_BLOCK;
        if (size)
            return offset - start < size ? TSR_HEAP_INSIDE : TSR_HEAP_FREE;
    }
    return TSR_HEAP_FREE;
}

void *tsr_api_align(const char *routine, size_t alignment, size_t size)
{
    tsr_require_running(routine);
    if (size == 0)
        return NULL;
    if (alignment == 0 || (alignment & (alignment - 1)))
        tsr_fatal(routine, "the alignment %zu is not a power of two.", alignment);
    settle(routine);
    void *const block = alignment <= tsr_heap_alignment(heap->size)
                            ? take(size, tsr_max(alignment, TSR_MEMHEAP_GRAIN))
                            : NULL;
    barrier(routine);
    return block;
}

void *tsr_api_malloc(const char *routine, size_t size)
{
    return tsr_api_align(routine, TSR_MEMHEAP_GRAIN, size);
}

void *tsr_api_calloc(const char *routine, size_t count, size_t size)
{
    tsr_require_running(routine);
    const size_t bytes = tsr_bytes(count, size);
    if (bytes == 0)
        return NULL;
    settle(routine);
    void *const block = take(bytes, TSR_MEMHEAP_GRAIN);
    if (block && !punch(block, bytes))
        memset(block, 0, bytes);
    barrier(routine);
    return block;
}

void tsr_api_free(const char *routine, void *block)
{
    if (!block)
        return;
    tsr_require_running(routine);
    const size_t size = size_of_live_block(routine, block);
    settle(routine);
    barrier(routine);
    give_back(block, size);
}

void *tsr_api_realloc(const char *routine, void *block, size_t size)
{
    if (!block)
        return tsr_api_malloc(routine, size);
    if (size == 0) {
        tsr_api_free(routine, block);
        return NULL;
    }
    tsr_require_running(routine);
    const size_t old_size = size_of_live_block(routine, block);
    const size_t offset = (size_t)((char *)block - heap->base);
    settle(routine);
    barrier(routine);

    void *result;
    if (size <= heap->size && tsr_memheap->resize(allocator, offset, size)) {
        result = use(offset, size);
        if (size < old_size)
            punch((char *)block + size, old_size - size);
    } else if (size <= old_size) {
        result = block;
    } else {
        result = take(size, TSR_MEMHEAP_GRAIN);
        if (result)
            move(result, block, old_size);
    }
    barrier(routine);
    return result;
}

void *tsr_api_malloc_nb(const char *routine, size_t size)
{
    tsr_require_running(routine);
    if (size == 0)
        return NULL;
    pthread_mutex_lock(&unsynchronised_lock);
    char *const block = take(size, TSR_MEMHEAP_GRAIN);
    if (block)
        trim_holes((size_t)(block - heap->base), (size_t)(block - heap->base) + size);
    pthread_mutex_unlock(&unsynchronised_lock);
    return block;
}

void tsr_api_free_nb(const char *routine, void *block)
{
    if (!block)
        return;
    /* This PE's puts to the block must not land in whatever takes its place. */
    tsr_api_quiet(routine, SHMEM_CTX_DEFAULT);
    pthread_mutex_lock(&unsynchronised_lock);
    const size_t size = size_of_live_block(routine, block);
    const size_t offset = (size_t)((char *)block - heap->base);
    tsr_memheap->free(allocator, offset);
    unsettled = true;
    if (size >= SPARSE_FROM) {
        hole_t *const hole = tsr_malloc(sizeof *hole);
        *hole = (hole_t){offset, offset + size, holes};
        holes = hole;
    }
    pthread_mutex_unlock(&unsynchronised_lock);
}
