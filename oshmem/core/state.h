/* The state that the fast path reads, and address translation. For the core only. */
#ifndef OSHMEM_CORE_STATE_H
#define OSHMEM_CORE_STATE_H

#include <tessera/spml.h>

#define TSR_HIDDEN __attribute__((visibility("hidden")))
#define TSR_INLINE static inline __attribute__((always_inline))

/* Written only while the library starts and stops. Both PE counts are 0 while it is stopped, so
 * the range check on a PE is also the check for initialisation. */
typedef struct tsr_state {
    unsigned npes;
    unsigned atomic_npes; /* npes if atomics on mapped memory are the processor's, otherwise 0 */
    int segment_count;
    tsr_segment_t segments[TSR_SEGMENTS_MAX];
    tsr_job_t job; /* pe and npes outlive finalize */
} tsr_state_t;

extern TSR_HIDDEN tsr_state_t tsr_state;

_Noreturn void tsr_not_running(const char *routine) __attribute__((cold));

TSR_INLINE void tsr_require_running(const char *routine)
{
    if (TSR_UNLIKELY(tsr_state.npes == 0))
        tsr_not_running(routine);
}

/* For a local array that is about to be used. */
TSR_INLINE void tsr_check_buffer(const char *routine, const char *argument, const void *buffer)
{
    if (TSR_UNLIKELY(!buffer))
        tsr_fatal(routine, "%s is NULL, which is legal only with a count of 0.", argument);
}

TSR_INLINE bool tsr_segment_holds(const tsr_segment_t *segment, size_t offset, size_t bytes)
{
    /* No segment is near 2^63, so a small constant cannot make a valid offset wrap. */
    if (__builtin_constant_p(bytes) && bytes <= 16)
        return offset < segment->size && offset + bytes <= segment->size;
    return offset < segment->size && bytes <= segment->size - offset;
}

/* The fast path: whether `pe` < `npes` and its copy of an extent of the heap or of the main static
 * segment is mapped here. Everything else, errors included, is for the caller's slow path. */
TSR_INLINE bool tsr_translate(const void *address, size_t bytes, int pe, unsigned npes, char **peer)
{
    if (TSR_UNLIKELY((unsigned)pe >= npes))
        return false;

    const tsr_segment_t *const heap = &tsr_state.segments[TSR_SEGMENT_HEAP];
    const tsr_segment_t *const data = &tsr_state.segments[TSR_SEGMENT_STATIC];
    size_t offset = (uintptr_t)address - (uintptr_t)heap->base;
    char *base;
    if (TSR_LIKELY(tsr_segment_holds(heap, offset, bytes))) {
        base = heap->mapped[(unsigned)pe];
    } else {
        offset = (uintptr_t)address - (uintptr_t)data->base;
        if (TSR_UNLIKELY(!tsr_segment_holds(data, offset, bytes)))
            return false;
        base = data->mapped[(unsigned)pe];
    }
    if (TSR_UNLIKELY(!base))
        return false;
    *peer = base + offset;
    return true;
}

/* count * width, or SIZE_MAX, which no segment holds. */
TSR_INLINE size_t tsr_bytes(size_t count, size_t width)
{
    size_t bytes;
    return __builtin_mul_overflow(count, width, &bytes) ? SIZE_MAX : bytes;
}

#endif
