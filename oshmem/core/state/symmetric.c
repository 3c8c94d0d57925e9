/* From addresses to symmetric places and back, and what to say of an address that is neither. */
#include "oshmem/core/state/state.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

bool tsr_symm_find(const void *address, size_t bytes, tsr_symm_t *place)
{
    for (int i = 0; i < tsr_state.segment_count; i++) {
        const size_t offset = (uintptr_t)address - (uintptr_t)tsr_state.segments[i].base;
        if (tsr_segment_holds(&tsr_state.segments[i], offset, bytes)) {
            *place = tsr_symm_make(i, offset);
            return true;
        }
    }
    return false;
}

void *tsr_symm_ptr(tsr_symm_t place, int pe)
{
    const tsr_segment_t *const segment = &tsr_state.segments[tsr_symm_segment(place)];
    char *base = segment->mapped[pe];
    /* Constants that the loader did not touch are the same everywhere. */
    if (!base && segment->read_only && segment->fd < 0)
        base = segment->base;
    return base ? base + tsr_symm_offset(place) : NULL;
}

static bool on_stack(const void *address)
{
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
    }
    return (uintptr_t)address - (uintptr_t)low < size;
}

static _Noreturn __attribute__((cold)) void explain(const char *routine, const char *argument,
                                                    const void *address, size_t bytes)
{
    static const char remedy[] = "Use a global, a static, or memory from shmem_malloc.";
    tsr_symm_t place;
    Dl_info library;
    if (tsr_symm_find(address, 1, &place)) {
        const size_t left =
            tsr_state.segments[tsr_symm_segment(place)].size - tsr_symm_offset(place);
        const char *const what =
            tsr_symm_segment(place) == TSR_SEGMENT_HEAP ? "the symmetric heap" : "the static data";
        if (bytes > PTRDIFF_MAX)
            tsr_fatal(routine,
                      "%s %p is symmetric, but the extent is larger than any memory.\n"
                      "Check the count and the strides for a negative or uninitialised value.",
                      argument, address);
        tsr_fatal(routine,
                  "%s %p with an extent of %zu bytes leaves symmetric memory: %s ends after %zu.\n"
                  "Check the count and the strides, which are in elements.",
                  argument, address, bytes, what, left);
    }
    if (!address)
        tsr_fatal(routine, "%s is NULL, not symmetric.\nCheck what shmem_malloc returned.",
                  argument);
    if (on_stack(address))
        tsr_fatal(routine, "%s %p is on the stack, not symmetric.\n%s", argument, address, remedy);
    if (dladdr(address, &library))
        tsr_fatal(routine,
                  "%s %p belongs to the shared library %s, not symmetric.\n"
                  "Use --mca oshmem_symmetric_libraries %s, a variable of the executable, or "
                  "memory from shmem_malloc.",
                  argument, address, library.dli_fname, basename(library.dli_fname));
    tsr_fatal(routine, "%s %p is not symmetric: it may come from malloc, new or shmem_ptr.\n%s",
              argument, address, remedy);
}

tsr_symm_t tsr_symm_check(const char *routine, const char *argument, const void *address,
                          size_t bytes, tsr_access_t access)
{
    tsr_symm_t place;
    if (TSR_UNLIKELY(!tsr_symm_find(address, bytes, &place)))
        explain(routine, argument, address, bytes);
    if (TSR_UNLIKELY(access == TSR_WRITE && tsr_state.segments[tsr_symm_segment(place)].read_only))
        tsr_fatal(routine, "%s %p is read-only.\nA const object can be read but not written.",
                  argument, address);
    return place;
}
