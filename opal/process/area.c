#include "opal/process/area.h"

#include "opal/process/mapping.h"
#include "opal/process/pinned.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SPARSE_COPY_FROM = 256 << 10 /* below this, looking for holes costs more than it can save */
};

tsr_area_t tsr_areas[TSR_AREAS_MAX];

tsr_area_t *tsr_area_add(const tsr_area_t *model)
{
    tsr_pages_hold();
    tsr_area_t *area = tsr_areas;
    while (area->size)
        if (++area == tsr_areas + TSR_AREAS_MAX)
            tsr_fatal(NULL, "more than %d ranges of memory are shared.", TSR_AREAS_MAX);
    area->base = model->base;
    area->used = model->used;
    area->is_heap = model->is_heap;
    area->fd = model->fd;
    area->offset = model->offset;
    area->initial = model->initial;
    area->loaded = model->loaded;
    fstat(area->fd, &area->identity);
    area->size = model->size;
    tsr_pages_resume();
    return area;
}

void tsr_area_remove(tsr_area_t *area)
{
    tsr_pages_hold();
    area->size = 0;
    tsr_pages_resume();
}

tsr_area_t *tsr_area_at(const void *address)
{
    for (tsr_area_t *area = tsr_areas; area < tsr_areas + TSR_AREAS_MAX; area++) {
        const size_t size = area->size;
        if ((uintptr_t)address - (uintptr_t)area->base < size)
            return area;
    }
    return NULL;
}

int tsr_area_file(const tsr_area_t *area)
{
    return tsr_file_restat(area->fd, &area->identity, &(struct stat){0}) ? area->fd : -1;
}

typedef struct filter {
    tsr_mapping_visit_t *visit;
    void *argument;
} filter_t;

static void visit_if_ours(const tsr_mapping_t *mapping, void *argument)
{
    const filter_t *const filter = argument;
    if (mapping->ours)
        filter->visit(mapping, filter->argument);
}

/* A process that has no descriptor left is taken to have changed nothing. */
void tsr_area_each_part(char *base, size_t size, tsr_mapping_visit_t *visit, void *argument)
{
    if (size && !tsr_maps_each(base, size, visit_if_ours, &(filter_t){visit, argument}))
        visit(&(tsr_mapping_t){base, size, PROT_READ | PROT_WRITE, true}, argument);
}

/* The first page from `start` that is not in memory, or `end`. Unlike SEEK_HOLE, it looks no
 * further than that. */
static uintptr_t end_of_resident(uintptr_t start, uintptr_t end)
{
    const size_t page = (size_t)getpagesize();
    unsigned char resident[2048];
    for (size_t batch = 16; start < end; batch = tsr_min(2 * batch, sizeof resident)) {
        const size_t count = tsr_min(batch, (end - start + page - 1) / page);
        if (mincore((void *)start, count * page, resident) != 0)
            break;
        for (size_t i = 0; i < count; i++, start += page)
            if (!(resident[i] & 1))
                return start;
    }
    return end;
}

/* A page that is not in memory may be in swap, so only the file can say that it is a hole. */
size_t tsr_area_next_data(const tsr_area_t *area, char **start, const char *end)
{
    const size_t left = (size_t)(end - *start);
    if (!left || tsr_area_file(area) < 0)
        return left;
    const size_t from = area->offset + (size_t)(*start - area->base);
    const off_t data = lseek(area->fd, (off_t)from, SEEK_DATA);
    if (data < 0 && errno != ENXIO)
        return left;
    *start += data < 0 ? left : tsr_min((size_t)data - from, left);
    const uintptr_t second_page = tsr_round_up((uintptr_t)*start + 1, (size_t)getpagesize());
    return end_of_resident(second_page, (uintptr_t)end) - (uintptr_t)*start;
}

static size_t find_data(const tsr_area_t *area, char **start, const char *end)
{
    tsr_pages_hold();
    const size_t bytes = tsr_area_next_data(area, start, end);
    tsr_pages_resume();
    return bytes;
}

static void clear(const tsr_area_t *area, char *start, const char *end)
{
    for (size_t bytes; (bytes = find_data(area, &start, end)); start += bytes)
        memset(start, 0, bytes);
}

void tsr_area_copy(const tsr_area_t *area, char *dest, char *source, size_t size)
{
    for (size_t done = 0; done < size;) {
        char *data = source + done;
        const size_t bytes = size < SPARSE_COPY_FROM ? size : find_data(area, &data, source + size);
        const size_t at = (size_t)(data - source);
        clear(area, dest + done, dest + at);
        memcpy(dest + at, data, bytes);
        done = at + bytes;
    }
}

static void omit_holes(const tsr_area_t *area, const tsr_mapping_t *part, size_t least)
{
    const char *const end = part->base + part->size;
    for (char *hole = part->base; hole < end;) {
        char *data = hole;
        const size_t bytes = tsr_area_next_data(area, &data, end);
        if ((size_t)(data - hole) >= least)
            madvise(hole, (size_t)(data - hole), MADV_DONTDUMP);
        hole = data + bytes;
    }
}

static void omit_holes_of_part(const tsr_mapping_t *part, void *least)
{
    const tsr_area_t *const area = tsr_area_at(part->base);
    if (area)
        omit_holes(area, part, *(const size_t *)least);
}

/* Each hole takes two of the mappings that a process may have, so the large ones go first. The
 * thread may have crashed under tsr_pages_hold, so this does without. */
void tsr_areas_omit_holes(void)
{
    for (size_t least = 8 << 20; least >= 32 << 10; least /= 16)
        for (const tsr_area_t *area = tsr_areas; area < tsr_areas + TSR_AREAS_MAX; area++)
            if (area->size)
                tsr_area_each_part(area->base, area->used, omit_holes_of_part, &least);
}
