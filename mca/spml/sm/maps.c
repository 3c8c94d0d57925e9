/* Lays the peers' files out in this process.
 *
 * Every PE maps every other, so this is the part of start-up that grows with the node. Each file is
 * one mapping, and they lie side by side, so that one call marks or removes them all. Addresses and
 * file offsets agree within a huge page, or the kernel could not map a peer's huge pages whole. */
#include "sm.h"

#include <stdlib.h>
#include <sys/mman.h>

typedef struct span {
    uintptr_t start;
    size_t size;
} span_t;

static span_t *runs; /* of adjacent mappings */
static size_t run_count;
static uintptr_t next; /* only a hint to the kernel */

/* What is needed of a file, in whole huge pages. The heap ends up as small as the smallest
 * reservation, so no more of a segment is mapped than this PE has. */
static span_t span_of(int file, const tsr_sm_extent_t *extents, int count)
{
    size_t start = SIZE_MAX;
    size_t end = 0;
    for (int i = 0; i < count && tsr_segment(i); i++) {
        if (extents[i].file != file)
            continue;
        start = tsr_min(start, extents[i].offset - extents[i].offset % TSR_HUGE_PAGE);
        end = tsr_max(end, extents[i].offset + tsr_min(extents[i].size, tsr_segment(i)->size));
    }
    return end ? (span_t){start, tsr_round_up(end - start, TSR_HUGE_PAGE)} : (span_t){0};
}

void tsr_sm_maps_begin(int peers, const tsr_sm_extent_t *own)
{
    runs = tsr_calloc((size_t)peers * TSR_SM_FILES_MAX, sizeof *runs);
    size_t room = TSR_HUGE_PAGE;
    for (int file = 0; file < TSR_SM_FILES_MAX; file++)
        room += (size_t)peers * span_of(file, own, TSR_SEGMENTS_MAX).size;
    void *const gap = mmap(NULL, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    next = 0;
    if (gap != MAP_FAILED) {
        munmap(gap, room);
        next = tsr_round_up((uintptr_t)gap, TSR_HUGE_PAGE);
    }
}

bool tsr_sm_map(int pe, int fd, int file, const tsr_sm_extent_t *extents, int count)
{
    const span_t span = span_of(file, extents, count);
    if (!span.size)
        return true;
    char *const base =
        mmap((void *)next, span.size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)span.start);
    if (base == MAP_FAILED)
        return false;
    for (int i = 0; i < count && tsr_segment(i); i++)
        if (extents[i].file == file)
            tsr_segment(i)->mapped[pe] = base + (extents[i].offset - span.start);

    if (!run_count || runs[run_count - 1].start + runs[run_count - 1].size != (uintptr_t)base)
        runs[run_count++] = (span_t){(uintptr_t)base, 0};
    runs[run_count - 1].size += span.size;
    if ((uintptr_t)base == next)
        next += span.size;
    return true;
}

void tsr_sm_maps_end(void)
{
    for (size_t i = 0; i < run_count; i++)
        madvise((void *)runs[i].start, runs[i].size, MADV_DONTDUMP);
}

void tsr_sm_unmap(void)
{
    for (size_t i = 0; i < run_count; i++)
        munmap((void *)runs[i].start, runs[i].size);
    free(runs);
    runs = NULL;
    run_count = 0;
}
