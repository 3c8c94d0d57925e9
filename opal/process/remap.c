#include "opal/process/remap.h"

#include "opal/process/elf.h"
#include "opal/process/huge.h"
#include "opal/process/mapping.h"
#include "opal/process/pinned.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *obstacle = "oshmem_remap_static is off";
static int file = -1;
static struct stat file_identity;
static size_t file_size;
static size_t offsets[TSR_REGIONS_MAX];
static size_t sizes[TSR_REGIONS_MAX]; /* 0 for a region that is not writable */

/* Between the handlers of one fork. */
static _Thread_local char *snapshot;

static bool file_is_open(void)
{
    return tsr_file_restat(file, &file_identity, &(struct stat){0});
}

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
static bool copy_region(const tsr_region_t *region, size_t offset, size_t size, int page_map)
{
    enum {
        BATCH = 1024
    };
    const size_t page = (size_t)getpagesize();
    const size_t loaded = tsr_min(tsr_round_up(region->loaded, page), size);
    if (!tsr_file_write(file, region->base, loaded, offset))
        return false;

    for (size_t at = loaded; at < size;) {
        uint64_t entries[BATCH] = {0};
        const size_t count = tsr_min(BATCH, (size - at) / page);
        const size_t first = (uintptr_t)(region->base + at) / page;
        const bool known =
            tsr_file_read(page_map, entries, count * sizeof *entries, first * sizeof *entries);
        for (size_t i = 0; i < count; i++, at += page)
            if ((!known || entries[i] >> 62) && !is_zero(region->base + at, page) &&
                !tsr_file_write(file, region->base + at, page, offset + at))
                return false;
    }
    return true;
}

__attribute__((no_sanitize_address)) static void copy_words(char *dest, const char *source,
                                                            size_t size)
{
    for (size_t i = 0; i < size / sizeof(uint64_t); i++)
        ((uint64_t *)dest)[i] = ((const volatile uint64_t *)source)[i];
}

/* The child must see the data as it was at the fork, and the parent goes on at once, so the copy
 * is taken before. Reading through the file skips its holes. */
static void before_fork(void)
{
    if (obstacle)
        return;
    const int saved_errno = errno;
    const tsr_executable_t *const program = tsr_executable();
    snapshot = mmap(NULL, file_size, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (snapshot != MAP_FAILED && file_is_open()) {
        tsr_pages_hold();
        for (off_t end = 0, start; (start = lseek(file, end, SEEK_DATA)) >= 0;) {
            end = lseek(file, start, SEEK_HOLE);
            tsr_file_read(file, snapshot + start, (size_t)(end - start), (size_t)start);
        }
        tsr_pages_resume();
    } else if (snapshot != MAP_FAILED) {
        for (int i = 0; i < program->count; i++)
            copy_words(snapshot + offsets[i], program->regions[i].base, sizes[i]);
    }
    errno = saved_errno;
}

static void after_fork_in_parent(void)
{
    if (!obstacle && snapshot != MAP_FAILED)
        munmap(snapshot, file_size);
}

/* UCX 1.13's hook for the C library's mremap drops the new address. */
static void after_fork_in_child(void)
{
    if (obstacle)
        return;
    const tsr_executable_t *const program = tsr_executable();
    for (int i = 0; i < program->count; i++) {
        const size_t size = sizes[i];
        if (size && (snapshot == MAP_FAILED ||
                     syscall(SYS_mremap, snapshot + offsets[i], size, size,
                             MREMAP_MAYMOVE | MREMAP_FIXED, program->regions[i].base) == -1)) {
            tsr_note("fork", "no room for the child's own copy of the program's static data.\n"
                             "Raise `ulimit -v`, or use --mca oshmem_remap_static 0.");
            _exit(127);
        }
    }
    if (file_is_open())
        close(file);
    obstacle = "this process was forked";
}

static const char *find_obstacle(void)
{
    const char *const preload = getenv("LD_PRELOAD");
    struct stat tasks;
    if (!tsr_executable_links(&obstacle))
        return "the main program does not link the library";
    if (dlsym(RTLD_DEFAULT, "__tsan_init"))
        return "ThreadSanitizer is in use";
    if (preload && strstr(preload, "vgpreload"))
        return "valgrind is in use";
    /* A thread's write between the copy and the swap would be lost. The folder has a link for each
     * thread, and two more. */
    if (stat("/proc/self/task", &tasks) != 0 || tasks.st_nlink != 3)
        return "a thread was started before the library was loaded";
    return NULL;
}

void tsr_remap(void)
{
    obstacle = find_obstacle();
    if (obstacle)
        return;

    const tsr_executable_t *const program = tsr_executable();
    for (int i = 0; i < program->count; i++) {
        const tsr_region_t *const region = &program->regions[i];
        if (region->kind == TSR_REGION_WRITABLE)
            sizes[i] = tsr_round_up(region->size, (size_t)getpagesize());
        /* A huge page must be aligned both in the file and in memory. */
        if (sizes[i] >= TSR_HUGE_PAGE)
            file_size += ((uintptr_t)region->base - file_size) % TSR_HUGE_PAGE;
        offsets[i] = file_size;
        file_size += sizes[i];
    }
    file = tsr_file_create("tessera-static", file_size);
    if (file < 0 || fstat(file, &file_identity) != 0) {
        obstacle = "no file of its size could be made";
        return;
    }

    const int page_map = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    for (int i = 0; i < program->count; i++) {
        const tsr_region_t *const region = &program->regions[i];
        const size_t size = sizes[i];
        if (size && (!copy_region(region, offsets[i], size, page_map) ||
                     mmap(region->base, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
                          (off_t)offsets[i]) == MAP_FAILED))
            tsr_fatal(NULL,
                      "cannot share %zu bytes of static data: %s.\n"
                      "Free some memory, or use --mca oshmem_remap_static 0.",
                      size, strerror(errno));
    }
    if (page_map >= 0)
        close(page_map);

    /* Registered before the program's handlers, ours copy last and restore first. */
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

const char *tsr_remap_obstacle(void)
{
    return obstacle || file_is_open() ? obstacle : "the program closed its file";
}

int tsr_remap_file(int region, size_t *offset)
{
    *offset = offsets[region];
    return tsr_remap_obstacle() ? -1 : file;
}
