/* One file holds a PE's work memory, a copy of its relocated constants, and last its heap. The
 * executable's writable data has had a file of its own since the library was loaded. Nothing needs
 * equal addresses: PEs speak of segments and offsets. */
#include "oshmem/core/memory/segment.h"

#include "opal/process/area.h"
#include "opal/process/elf.h"
#include "opal/process/huge.h"
#include "opal/process/mapping.h"
#include "opal/process/remap.h"
#include "opal/runtime/launcher.h"
#include "oshmem/core/state/parameters.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define PROGRAM_KEY "program"

enum {
    HUGE_PAGE = TSR_HUGE_PAGE,
    ALIGNMENT_MAX = 1 << 30
};
enum {
    UNKNOWN,
    SAME,
    OTHER
};

_Static_assert(TSR_SEGMENT_STATIC + TSR_REGIONS_MAX <= TSR_SEGMENTS_MAX, "regions must fit");

static size_t heap_reserved;
static atomic_uchar *programs; /* by PE; NULL if all are the same */

size_t tsr_heap_alignment(size_t size)
{
    size_t alignment = HUGE_PAGE;
    while (alignment < size && alignment < ALIGNMENT_MAX)
        alignment *= 2;
    return alignment;
}

/* Every local PE's heap is mapped here, and the program is left as much again. Before that, this
 * PE's own needs room to be aligned. */
static size_t address_space_for(size_t heap_size, size_t before_heap)
{
    return tsr_max((size_t)tsr_state.job.local_count * (2 * heap_size + before_heap),
                   before_heap + heap_size + tsr_heap_alignment(heap_size));
}

static size_t automatic_heap_size(size_t before_heap)
{
    struct sysinfo node;
    sysinfo(&node);
    size_t size = ((size_t)node.totalram + node.totalswap) * node.mem_unit;
    size = tsr_min(size, tsr_file_limit() - tsr_min(tsr_file_limit(), before_heap));
    while (size > HUGE_PAGE && !tsr_address_space_fits(address_space_for(size, before_heap)))
        size -= size / 4;
    return tsr_max(size - size % HUGE_PAGE, HUGE_PAGE);
}

static void add_segment(char *base, size_t size, int fd, size_t offset, bool read_only)
{
    tsr_segment_t *const segment = &tsr_state.segments[tsr_state.segment_count++];
    *segment = (tsr_segment_t){base, size, NULL, fd, offset, read_only};
    segment->mapped = tsr_calloc((size_t)tsr_state.job.npes, sizeof *segment->mapped);
    segment->mapped[tsr_state.job.pe] = base;
}

static _Noreturn void no_room(size_t heap_size)
{
    const char *remedy = "Raise `ulimit -v`, or lower SHMEM_SYMMETRIC_SIZE or oshmem_work_size.";
    if (errno == EMFILE || errno == ENFILE)
        remedy = "Raise `ulimit -n`.";
    else if (errno == EAGAIN)
        remedy = "Raise `ulimit -l`, or call mlockall after shmem_init.";
    else if (errno == EFBIG)
        remedy = "Raise `ulimit -f`, or lower SHMEM_SYMMETRIC_SIZE or oshmem_work_size.";
    tsr_fatal(NULL, "cannot reserve a symmetric heap of %zu bytes: %s.\n%s", heap_size,
              strerror(errno), remedy);
}

void tsr_segments_share(bool loading)
{
    const char *objection = NULL;
    if (!tsr_settings.remap_static)
        objection = "oshmem_remap_static is off";
    else if (tsr_launcher_alone())
        objection = "the job has no other PE";
    tsr_executable_include("oshmem_symmetric_libraries", tsr_settings.symmetric_libraries,
                           !loading);
    tsr_remap(objection, loading);
}

void tsr_segments_create(size_t heap_size)
{
    const tsr_executable_t *const program = tsr_executable();
    const size_t page = (size_t)getpagesize();
    const size_t work_size = tsr_round_up(tsr_max(tsr_settings.work_size, 1), HUGE_PAGE);
    size_t heap_offset = work_size;
    for (int i = 0; i < program->count; i++)
        if (program->regions[i].kind == TSR_REGION_RELOCATED)
            heap_offset += tsr_round_up(program->regions[i].size, HUGE_PAGE);
    heap_reserved = heap_size ? tsr_round_up(heap_size, page) : automatic_heap_size(heap_offset);

    const int fd = tsr_file_create(TSR_FILE_PREFIX "heap", heap_offset + heap_reserved);
    char *const work = fd < 0 ? NULL : tsr_file_map(fd, 0, work_size, page);
    char *const heap =
        work ? tsr_file_map(fd, heap_offset, heap_reserved, tsr_heap_alignment(heap_reserved))
             : NULL;
    if (!heap)
        no_room(heap_reserved);
    madvise(work, work_size, MADV_DONTDUMP);
    madvise(heap, heap_reserved, MADV_DONTDUMP);
    tsr_area_add(&(tsr_area_t){
        .base = heap, .size = heap_reserved, .is_heap = true, .fd = fd, .offset = heap_offset});
    add_segment(heap, heap_reserved, fd, heap_offset, false);
    add_segment(work, work_size, fd, 0, false);

    size_t copy_offset = work_size;
    for (int i = 0; i < program->count; i++) {
        const tsr_region_t *const region = &program->regions[i];
        size_t offset = 0;
        int file = -1;
        if (region->kind == TSR_REGION_WRITABLE) {
            const tsr_area_t *const area = tsr_area_at(region->base);
            file = area ? tsr_area_file(area) : -1;
            offset = area ? area->offset : 0;
            tsr_huge_expect(
                tsr_huge_add(region->base, region->size, file, offset, tsr_settings.huge_pages),
                region->base + region->size);
        } else if (region->kind == TSR_REGION_RELOCATED) {
            /* It never changes again, so the peers can read a copy. */
            file = fd;
            offset = copy_offset;
            copy_offset += tsr_round_up(region->size, HUGE_PAGE);
            if (!tsr_file_write(fd, region->base, region->size, offset))
                no_room(heap_reserved);
        }
        add_segment(region->base, region->size, file, offset, region->kind != TSR_REGION_WRITABLE);
    }
    tsr_publish(PROGRAM_KEY, &program->id, sizeof program->id);
}

void tsr_segments_settle(size_t heap_size)
{
    /* Handlers may be reading it: see tsr_am_place. */
    __atomic_store_n(&tsr_state.segments[TSR_SEGMENT_HEAP].size, heap_size, __ATOMIC_RELAXED);
    tsr_state.scalar_limits[TSR_SEGMENT_HEAP] = heap_size - TSR_SCALAR_MAX;
    /* The program's last variable is as likely as any to be in use, so a scalar need only
     * begin in the data, and end in its last page. */
    const size_t data = tsr_state.segments[TSR_SEGMENT_STATIC].size;
    tsr_state.scalar_limits[TSR_SEGMENT_STATIC] =
        tsr_min(data, tsr_round_up(data, (size_t)getpagesize()) - TSR_SCALAR_MAX + 1);
}

void tsr_segments_destroy(void)
{
    const tsr_segment_t *const segments = tsr_state.segments;
    tsr_huge_stop();
    tsr_area_remove(tsr_area_at(segments[TSR_SEGMENT_HEAP].base));
    munmap(segments[TSR_SEGMENT_HEAP].base, heap_reserved);
    munmap(segments[TSR_SEGMENT_WORK].base, segments[TSR_SEGMENT_WORK].size);
    close(segments[TSR_SEGMENT_HEAP].fd);
    for (int i = 0; i < tsr_state.segment_count; i++)
        free(segments[i].mapped);
    memset(tsr_state.segments, 0, sizeof tsr_state.segments);
    tsr_state.segment_count = 0;
    memset(tsr_state.scalar_limits, 0, sizeof tsr_state.scalar_limits);
    free(programs);
    programs = NULL;
}

uint64_t tsr_executable_id(void)
{
    return tsr_executable()->id;
}

bool tsr_segments_statics_mapped(void)
{
    for (int i = 0; i < tsr_state.job.local_count; i++) {
        const int pe = tsr_state.job.local_pes[i];
        if (!tsr_state.segments[TSR_SEGMENT_HEAP].mapped[pe])
            continue;
        for (int segment = TSR_SEGMENT_STATIC; segment < tsr_state.segment_count; segment++)
            if (!tsr_symm_ptr(tsr_symm_make(segment, 0), pe))
                return false;
    }
    return true;
}

void tsr_segments_expect_other_programs(void)
{
    programs = tsr_calloc((size_t)tsr_state.job.npes, sizeof *programs);
}

bool tsr_same_program(int pe)
{
    if (!programs)
        return true;
    if (programs[pe] == UNKNOWN) {
        uint64_t *const id = tsr_lookup(pe, PROGRAM_KEY, NULL);
        programs[pe] = *id == tsr_executable_id() ? SAME : OTHER;
        free(id);
    }
    return programs[pe] == SAME;
}
