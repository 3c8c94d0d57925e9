/* The program's madvise. On private memory MADV_DONTNEED gives pages back, and they then read as
 * they did when the program began; allocators rely on that. On a shared file it changes nothing,
 * and MADV_FREE is refused. So this definition comes before the C library's, and does the rest. */
#include "opal/process/area.h"
#include "opal/process/mapping.h"
#include "opal/process/pinned.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Linux 5.18 has it, and the C library's headers may not. */
enum {
    DONTNEED_LOCKED = 24
};

static int ask_kernel(void *base, size_t size, int advice)
{
    return (int)syscall(SYS_madvise, base, size, advice);
}

/* Libraries that cache registrations watch the C library's, so calls go on to it. An allocator may
 * call before it has been looked up. */
static int (*next)(void *base, size_t size, int advice) = ask_kernel;

__attribute__((constructor)) static void find_next(void)
{
    void *const symbol = dlsym(RTLD_NEXT, "madvise");
    if (symbol)
        next = (int (*)(void *, size_t, int))symbol;
}

static void reset(const tsr_mapping_t *part, void *argument)
{
    const tsr_area_t *const area = argument;
    const size_t at = (size_t)(part->base - area->base);
    const size_t loaded = tsr_min(area->loaded - tsr_min(at, area->loaded), part->size);
    const bool is_protected = !(part->protection & PROT_WRITE);
    if (is_protected)
        mprotect(part->base, part->size, part->protection | PROT_READ | PROT_WRITE);
    if (!tsr_pages_discard(part->base, part->size))
        memset(part->base, 0, part->size);
    if (loaded && area->initial)
        tsr_copy_unchecked(part->base, area->initial + at, loaded);
    if (is_protected)
        mprotect(part->base, part->size, part->protection);
}

TSR_EXPORT int madvise(void *addr, size_t len, int advice)
{
    /* The kernel may act on MADV_FREE at once. */
    if (advice == MADV_FREE && tsr_area_at(addr))
        advice = MADV_DONTNEED;
    const int result = next(addr, len, advice);
    if (result != 0 || (advice != MADV_DONTNEED && advice != DONTNEED_LOCKED))
        return result;

    const int error = errno;
    const uintptr_t limit = (uintptr_t)addr + tsr_round_up(len, (size_t)getpagesize());
    for (tsr_area_t *area = tsr_areas; area < tsr_areas + TSR_AREAS_MAX; area++) {
        const size_t size = area->size;
        const uintptr_t start = tsr_max((uintptr_t)addr, (uintptr_t)area->base);
        const uintptr_t end = tsr_min(limit, (uintptr_t)area->base + size);
        if (start < end)
            tsr_area_each_part((char *)start, end - start, reset, area);
    }
    errno = error;
    return 0;
}
