#include "opal/process/memlock.h"

#include "opal/process/area.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool deferred;

static int lock_all(int flags)
{
    return (int)syscall(SYS_mlockall, flags);
}

/* No call tells, so this tries it. msync refuses to invalidate a locked page. */
static bool new_mappings_are_filled(void)
{
    const size_t page = (size_t)getpagesize();
    void *const trial = mmap(NULL, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (trial == MAP_FAILED)
        return false;
    unsigned char resident = 0;
    if (msync(trial, page, MS_INVALIDATE) != 0 && errno == EBUSY)
        mincore(trial, page, &resident);
    munmap(trial, page);
    return resident & 1;
}

void tsr_memlock_defer(void)
{
    deferred = new_mappings_are_filled() && lock_all(MCL_FUTURE | MCL_ONFAULT) == 0;
}

void tsr_memlock_resume(void)
{
    if (deferred)
        lock_all(MCL_FUTURE);
}

void tsr_memlock_as_new(char *base, size_t size)
{
    if (new_mappings_are_filled())
        mlock(base, size);
}

static void count(const tsr_mapping_t *mapping, void *total)
{
    *(size_t *)total += mapping->size;
}

/* As in mlockall, a mapping that cannot be filled is no error. */
static void lock(const tsr_mapping_t *mapping, void *unused)
{
    (void)unused;
    mlock(mapping->base, mapping->size);
}

static void count_if_not_ours(const tsr_mapping_t *mapping, void *total)
{
    if (!mapping->ours)
        count(mapping, total);
}

static void lock_if_not_ours(const tsr_mapping_t *mapping, void *unused)
{
    if (!mapping->ours)
        lock(mapping, unused);
}

static void each_part_in_use(tsr_mapping_visit_t *visit, void *argument)
{
    for (const tsr_area_t *area = tsr_areas; area < tsr_areas + TSR_AREAS_MAX; area++)
        if (area->size)
            tsr_area_each_part(area->base, area->used, visit, argument);
}

/* The kernel holds the whole address space against the limit, reservations included. */
static bool fits_limit(void)
{
    struct rlimit limit;
    size_t total = 0;
    each_part_in_use(count, &total);
    const bool fits = tsr_maps_each(NULL, SIZE_MAX, count_if_not_ours, &total) &&
                      getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && total <= limit.rlim_cur;
    errno = ENOMEM;
    return fits;
}

/* The program's mlockall: this definition comes before the C library's. */
TSR_EXPORT int mlockall(int flags)
{
    if (!(flags & MCL_CURRENT) || (flags & MCL_ONFAULT))
        return lock_all(flags);
    const int error = errno;
    if (lock_all(flags | MCL_ONFAULT) != 0 && (errno != ENOMEM || !fits_limit()))
        return -1;
    tsr_maps_each(NULL, SIZE_MAX, lock_if_not_ours, NULL);
    each_part_in_use(lock, NULL);
    errno = error;
    return flags & MCL_FUTURE ? lock_all(MCL_FUTURE) : 0;
}
