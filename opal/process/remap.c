#include "opal/process/remap.h"

#include "opal/process/area.h"
#include "opal/process/elf.h"
#include "opal/process/mapping.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CLOSED "the program closed their file"

static const char *obstacle;
static bool failed;

__attribute__((no_sanitize_address)) static bool is_zero(const char *page, size_t size)
{
    const volatile uint64_t *const words = (const volatile uint64_t *)page;
    for (size_t i = 0; i < size / sizeof *words; i++)
        if (words[i])
            return false;
    return true;
}

/* Copies what is not zero. Of the pages that began as zeros, the page map tells which were ever
 * touched (bit 63: present, bit 62: swapped), so a huge array is not scanned. */
static bool copy_to_file(const tsr_area_t *area, int page_map)
{
    enum {
        BATCH = 1024
    };
    const size_t page = (size_t)getpagesize();
    char *const base = area->base;
    const size_t size = area->size;
    if (!tsr_file_write(area->fd, base, area->loaded, area->offset))
        return false;

    for (size_t at = area->loaded; at < size;) {
        uint64_t entries[BATCH] = {0};
        const size_t count = tsr_min(BATCH, (size - at) / page);
        const size_t first = (uintptr_t)(base + at) / page;
        const bool known =
            tsr_file_read(page_map, entries, count * sizeof *entries, first * sizeof *entries);
        for (size_t i = 0; i < count; i++, at += page)
            if ((!known || entries[i] >> 62) && !is_zero(base + at, page) &&
                !tsr_file_write(area->fd, base + at, page, area->offset + at))
                return false;
    }
    return true;
}

/* The loader's mapping is kept aside for its initial values, which MADV_DONTNEED restores. In
 * between, the program has no globals, so nothing is called that it might define: not even its own
 * `syscall`, unless the C library comes before this one. */
static bool swap_in(tsr_area_t *area)
{
    void *const next = dlsym(RTLD_NEXT, "syscall");
    long (*const call)(long, ...) = next ? (long (*)(long, ...))next : syscall;
    const size_t loaded = area->loaded;
    char *const aside =
        loaded ? mmap(NULL, loaded, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : MAP_FAILED;
    const bool kept = aside != MAP_FAILED && call(SYS_mremap, area->base, loaded, loaded,
                                                  MREMAP_MAYMOVE | MREMAP_FIXED, aside) != -1;
    if (call(SYS_mmap, area->base, area->size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
             area->fd, area->offset) == -1) {
        const int error = errno;
        if (kept)
            call(SYS_mremap, aside, loaded, loaded, MREMAP_MAYMOVE | MREMAP_FIXED, area->base);
        errno = error;
        return false;
    }
    if (kept) {
        madvise(aside, loaded, MADV_DONTNEED);
        area->initial = aside;
    }
    return true;
}

/* Gives the area a place at the end of the file that the others are in. */
static const char *find_place(tsr_area_t *new)
{
    const tsr_area_t *last = NULL;
    for (const tsr_area_t *area = tsr_areas; area < tsr_areas + TSR_AREAS_MAX; area++)
        if (area->size && !area->is_heap)
            last = area;
    struct stat file = {0};
    if (last && !tsr_file_restat(last->fd, &last->identity, &file))
        return CLOSED;
    new->offset = (size_t)file.st_size;
    /* A huge page must be aligned both in the file and in memory. */
    if (new->size >= TSR_HUGE_PAGE)
        new->offset += ((uintptr_t) new->base - new->offset) % TSR_HUGE_PAGE;
    const size_t end = new->offset + new->size;
    new->fd = last ? last->fd : tsr_file_create(TSR_FILE_PREFIX "static", end);
    if (new->fd < 0 || (last && (end > tsr_file_limit() || ftruncate(new->fd, (off_t)end) != 0)))
        return "no file of their size could be made";
    return NULL;
}

static const char *move(const tsr_region_t *region)
{
    const size_t page = (size_t)getpagesize();
    const size_t size = tsr_round_up(region->size, page);
    tsr_area_t area = {.base = region->base,
                       .size = size,
                       .used = size,
                       .loaded = tsr_min(tsr_round_up(region->loaded, page), size)};
    const char *const failure = find_place(&area);
    if (failure)
        return failure;

    const int page_map = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (!copy_to_file(&area, page_map) || !swap_in(&area))
        tsr_fatal(NULL,
                  "cannot share %zu bytes of static data: %s.\n"
                  "Free some memory, or use --mca oshmem_remap_static 0.",
                  size, strerror(errno));
    tsr_area_add(&area);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (page_map >= 0)
        close(page_map);
    return NULL;
}

static void count_if_plain(const tsr_mapping_t *mapping, void *bytes)
{
    if (mapping->protection == (PROT_READ | PROT_WRITE))
        *(size_t *)bytes += mapping->size;
}

static const char *find_hazard(const tsr_region_t *region, bool loading)
{
    /* A thread's write between the copy and the swap would be lost. The folder has a link for each
     * thread, and two more. */
    struct stat tasks;
    if (stat("/proc/self/task", &tasks) != 0)
        return "/proc is not mounted";
    if (tasks.st_nlink != 3 && !(loading && region->starts_later))
        return "a thread was running before they could be moved";
    size_t plain = 0;
    if (!loading && (!tsr_maps_each(region->base, region->size, count_if_plain, &plain) ||
                     plain != region->size))
        return "the program changed their protection before they could be moved";
    return NULL;
}

static const char *find_objection(const tsr_region_t *region)
{
    const char *const preload = getenv("LD_PRELOAD");
    if (!region->in_library && !tsr_executable_links(&obstacle))
        return "the main program does not link the library";
    if (dlsym(RTLD_DEFAULT, "__tsan_init"))
        return "ThreadSanitizer is in use";
    if (preload && strstr(preload, "vgpreload"))
        return "valgrind is in use";
    return NULL;
}

static void note_presence(const tsr_mapping_t *mapping, void *present)
{
    (void)mapping;
    *(bool *)present = true;
}

/* A library may have been closed since it was moved. */
static void forget_unmapped(void)
{
    for (tsr_area_t *area = tsr_areas; area < tsr_areas + TSR_AREAS_MAX; area++) {
        bool present = !area->size;
        tsr_area_each_part(area->base, area->size, note_presence, &present);
        if (!present && area->size)
            tsr_area_remove(area);
    }
}

void tsr_remap(const char *objection, bool loading)
{
    const tsr_executable_t *const program = tsr_executable();
    obstacle = NULL;
    failed = false;
    if (!loading && program->regions[program->count - 1].in_library)
        forget_unmapped();
    for (int i = 0; i < program->count; i++) {
        const tsr_region_t *const region = &program->regions[i];
        if (region->kind != TSR_REGION_WRITABLE)
            continue;
        const tsr_area_t *const area = tsr_area_at(region->base);
        const char *failure = area && tsr_area_file(area) < 0 ? CLOSED : NULL;
        if (!area) {
            const char *const reason = objection ? objection : find_objection(region);
            if (reason) {
                obstacle = obstacle ? obstacle : reason;
                continue;
            }
            failure = find_hazard(region, loading);
            failure = failure ? failure : move(region);
        }
        if (failure) {
            obstacle = failure;
            failed = true;
        }
    }
}

const char *tsr_remap_obstacle(void)
{
    return obstacle;
}

bool tsr_remap_failed(void)
{
    return failed;
}
