/* The state that the fast path reads, and address translation. For the core only. */
#ifndef OSHMEM_CORE_STATE_STATE_H
#define OSHMEM_CORE_STATE_STATE_H

#include <stdatomic.h>
#include <tessera/spml.h>

#define TSR_HIDDEN __attribute__((visibility("hidden")))
#define TSR_INLINE static inline __attribute__((always_inline))

#define TSR_SCALAR_MAX 16

/* Written only while the library starts and stops. The PE counts are 0 while it is stopped, so
 * the range check on a PE is also the check for initialisation. */
typedef struct tsr_state {
    unsigned npes;
    unsigned rma_npes; /* npes, or 0 while operations are counted */
    unsigned
        atomic_npes; /* rma_npes if atomics on mapped memory are the processor's, otherwise 0 */
    size_t scalar_limits[TSR_SEGMENT_STATIC + 1]; /* below this offset any scalar is mapped */
    int segment_count;
    tsr_segment_t segments[TSR_SEGMENTS_MAX];
    tsr_job_t job; /* pe and npes outlive finalize */
    bool forked;   /* from a process that had been a PE */
    atomic_bool finalizing;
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
    return offset < segment->size && bytes <= segment->size - offset;
}

/* A scalar takes one comparison. */
TSR_INLINE bool tsr_reaches(int index, const void *address, size_t bytes, size_t *offset)
{
    *offset = (uintptr_t)address - (uintptr_t)tsr_state.segments[index].base;
    if (__builtin_constant_p(bytes) && bytes <= TSR_SCALAR_MAX)
        return *offset < tsr_state.scalar_limits[index];
    return tsr_segment_holds(&tsr_state.segments[index], *offset, bytes);
}

/* The fast path: whether `pe` < `npes` and its copy of an extent of the heap or of the main static
 * segment is mapped here. Everything else, errors included, is for the caller's slow path. */
TSR_INLINE bool tsr_translate(const void *address, size_t bytes, int pe, unsigned npes, char **peer)
{
    if (TSR_UNLIKELY((unsigned)pe >= npes))
        return false;

    size_t offset;
    char *base;
    if (TSR_LIKELY(tsr_reaches(TSR_SEGMENT_HEAP, address, bytes, &offset)))
        base = tsr_state.segments[TSR_SEGMENT_HEAP].mapped[(unsigned)pe];
    else if (TSR_LIKELY(tsr_reaches(TSR_SEGMENT_STATIC, address, bytes, &offset)))
        base = tsr_state.segments[TSR_SEGMENT_STATIC].mapped[(unsigned)pe];
    else
        return false;
    if (TSR_UNLIKELY(!base))
        return false;
    *peer = base + offset;
    return true;
}

/* tsr_symm_check, for an extent of this PE's whose place is not needed. */
TSR_INLINE void tsr_check_symmetric(const char *routine, const char *argument, const void *address,
                                    size_t bytes, tsr_access_t access)
{
    size_t offset;
    if (bytes && !tsr_reaches(TSR_SEGMENT_HEAP, address, bytes, &offset) &&
        !tsr_reaches(TSR_SEGMENT_STATIC, address, bytes, &offset))
        tsr_symm_check(routine, argument, address, bytes, access);
}

/* count * width, or SIZE_MAX, which no segment holds. */
TSR_INLINE size_t tsr_bytes(size_t count, size_t width)
{
    size_t bytes;
    return __builtin_mul_overflow(count, width, &bytes) ? SIZE_MAX : bytes;
}

#endif
