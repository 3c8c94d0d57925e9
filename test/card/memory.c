/* The card's registrations. A real card keeps the pages that it pinned, and puts to them vanish
 * once the process has others there. When this library is preloaded, it ends the job at that point.
 */
#include "private.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

struct tsr_driver_region {
    uint64_t key;
    char *base;
    size_t bytes;
    tsr_driver_region_t *next;
};

struct tsr_driver_key {
    uint64_t value;
};

static tsr_driver_region_t *regions;
static _Atomic pid_t owner; /* of the registrations */

static char *page_of(char *address)
{
    return address - (uintptr_t)address % (uintptr_t)getpagesize();
}

static void advise(const tsr_driver_region_t *region, int advice)
{
    char *const start = page_of(region->base);
    madvise(start, (size_t)(region->base - start) + region->bytes, advice);
}

/* As verbs does, it makes every page resident and writable, and keeps it from a forked child. */
const char *tsr_driver_register(void *base, size_t bytes, bool for_peers,
                                tsr_driver_region_t **region)
{
    static uint64_t keys;
    struct rlimit limit;
    (void)for_peers;
    if (card.memlock && getrlimit(RLIMIT_MEMLOCK, &limit) == 0 &&
        card_panel.pinned + bytes > limit.rlim_cur)
        return "Cannot allocate memory";
    for (char *page = page_of(base); page < (char *)base + bytes; page += getpagesize())
        __atomic_fetch_add(page < (char *)base ? (char *)base : page, 0, __ATOMIC_RELAXED);

    *region = tsr_malloc(sizeof **region);
    mtx_lock(&card.lock);
    **region = (tsr_driver_region_t){++keys, base, bytes, regions};
    regions = *region;
    mtx_unlock(&card.lock);
    advise(*region, MADV_DONTFORK);
    card_panel.pinned += bytes;
    owner = getpid();
    return NULL;
}

void tsr_driver_deregister(tsr_driver_region_t *region)
{
    mtx_lock(&card.lock);
    card_settle(UINT64_MAX);
    tsr_driver_region_t **at = &regions;
    while (*at != region)
        at = &(*at)->next;
    *at = region->next;
    mtx_unlock(&card.lock);
    advise(region, MADV_DOFORK);
    card_panel.pinned -= region->bytes;
    free(region);
}

const void *tsr_driver_pack_key(tsr_driver_region_t *region, size_t *bytes)
{
    *bytes = sizeof region->key;
    return &region->key;
}

tsr_driver_key_t *tsr_driver_unpack_key(tsr_driver_endpoint_t *endpoint, const void *packed,
                                        size_t bytes)
{
    (void)endpoint;
    return bytes == sizeof(tsr_driver_key_t) ? memcpy(tsr_malloc(bytes), packed, bytes) : NULL;
}

void tsr_driver_destroy_key(tsr_driver_key_t *key)
{
    free(key);
}

uint64_t card_key_of(const tsr_driver_region_t *region)
{
    return region ? region->key : 0;
}

uint64_t card_key_value(const tsr_driver_key_t *key)
{
    return key->value;
}

void card_require_registered(uint64_t key, uint64_t address, size_t bytes, const char *what)
{
    const tsr_driver_region_t *region = regions;
    while (region && region->key != key)
        region = region->next;
    if (!region || address < (uintptr_t)region->base ||
        address + bytes > (uintptr_t)region->base + region->bytes)
        tsr_fatal("card",
                  "%s, %zu bytes at %#" PRIx64 ", is not registered with the key %" PRIu64 ".",
                  what, bytes, address, key);
}

static void require_unpinned(const char *call, const char *start, size_t bytes)
{
    if (!card_panel.pinned || owner != getpid())
        return;
    mtx_lock(&card.lock);
    const tsr_driver_region_t *region = regions;
    while (region && (region->base >= start + bytes || start >= region->base + region->bytes))
        region = region->next;
    mtx_unlock(&card.lock);
    if (region)
        tsr_fatal("card", "%s of %zu bytes at %p takes away pages that are registered.", call,
                  bytes, (const void *)start);
}

TSR_EXPORT int madvise(void *addr, size_t len, int advice)
{
    const int collapse = 25;
    /* On a shared file these two take nothing away. The library's madvise then does, by this one.
     */
    tsr_symm_t place;
    if ((advice == MADV_DONTNEED || advice == MADV_FREE) && tsr_symm_find(addr, 1, &place) &&
        tsr_segment(tsr_symm_segment(place))->fd >= 0)
        return ((int (*)(void *, size_t, int))dlsym(RTLD_NEXT, "madvise"))(addr, len, advice);
    if (advice == MADV_DONTNEED || advice == MADV_REMOVE || advice == MADV_FREE ||
        advice == collapse)
        require_unpinned("madvise", addr, len);
    return (int)syscall(SYS_madvise, addr, len, advice);
}

TSR_EXPORT int munmap(void *addr, size_t len)
{
    require_unpinned("munmap", addr, len);
    return (int)syscall(SYS_munmap, addr, len);
}

TSR_EXPORT void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    if (flags & MAP_FIXED)
        require_unpinned("mmap", addr, len);
    return (void *)syscall(SYS_mmap, addr, len, prot, flags, fd, offset);
}
