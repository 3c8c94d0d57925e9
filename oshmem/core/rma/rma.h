/* Puts and gets. On mapped memory they end here; the rest goes through rma.c to a transport. */
#ifndef OSHMEM_CORE_RMA_RMA_H
#define OSHMEM_CORE_RMA_RMA_H

#include "oshmem/core/rma/context.h"

#include <string.h>

void tsr_put_slow(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                  size_t bytes, int pe, bool nbi);
void tsr_get_slow(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                  size_t bytes, int pe, bool nbi);

/* Scalars of up to 8 bytes go by value, which keeps the fast path free of a stack frame. */
void tsr_p_slow(const char *routine, shmem_ctx_t ctx, void *dest, uint64_t bits, size_t width,
                int pe);
uint64_t tsr_g_slow(const char *routine, shmem_ctx_t ctx, const void *source, size_t width, int pe);

TSR_INLINE bool tsr_rma_mapped(shmem_ctx_t ctx, const void *address, size_t bytes, int pe,
                               char **peer)
{
    return TSR_LIKELY(tsr_translate(address, bytes, tsr_context_pe(ctx, pe), tsr_state.npes, peer));
}

TSR_INLINE void tsr_api_put(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                            size_t count, size_t width, int pe, bool nbi)
{
    const size_t bytes = tsr_bytes(count, width);
    char *peer;
    if (tsr_rma_mapped(ctx, dest, bytes, pe, &peer) && TSR_LIKELY(source))
        tsr_copy(peer, source, bytes);
    else
        tsr_put_slow(routine, ctx, dest, source, bytes, pe, nbi);
}

TSR_INLINE void tsr_api_get(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                            size_t count, size_t width, int pe, bool nbi)
{
    const size_t bytes = tsr_bytes(count, width);
    char *peer;
    if (tsr_rma_mapped(ctx, source, bytes, pe, &peer) && TSR_LIKELY(dest)) {
        tsr_copy(dest, peer, bytes);
        tsr_got();
    } else {
        tsr_get_slow(routine, ctx, dest, source, bytes, pe, nbi);
    }
}

/* `value` points to the routine's own argument. */
TSR_INLINE void tsr_api_p(const char *routine, shmem_ctx_t ctx, void *dest, const void *value,
                          size_t width, int pe)
{
    char *peer;
    if (tsr_rma_mapped(ctx, dest, width, pe, &peer)) {
        memcpy(peer, value, width);
    } else if (width <= sizeof(uint64_t)) {
        uint64_t bits = 0;
        memcpy(&bits, value, tsr_min(width, sizeof bits)); /* gcc -O0 overlooks the test above */
        tsr_p_slow(routine, ctx, dest, bits, width, pe);
    } else {
        tsr_put_slow(routine, ctx, dest, value, width, pe, false);
    }
}

/* Fills `value` and returns it, so a body is: return *(T *)tsr_api_g(..., &(T){0}, ...). */
TSR_INLINE void *tsr_api_g(const char *routine, shmem_ctx_t ctx, void *value, const void *source,
                           size_t width, int pe)
{
    char *peer;
    if (tsr_rma_mapped(ctx, source, width, pe, &peer)) {
        memcpy(value, peer, width);
        tsr_got();
    } else if (width <= sizeof(uint64_t)) {
        const uint64_t bits = tsr_g_slow(routine, ctx, source, width, pe);
        memcpy(value, &bits, tsr_min(width, sizeof bits));
    } else {
        tsr_get_slow(routine, ctx, value, source, width, pe, false);
    }
    return value;
}

/* `count` blocks of `block` elements; iput and iget pass a block of 1. */
void tsr_api_ibput(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                   ptrdiff_t dest_stride, ptrdiff_t source_stride, size_t block, size_t count,
                   size_t width, int pe);
void tsr_api_ibget(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                   ptrdiff_t dest_stride, ptrdiff_t source_stride, size_t block, size_t count,
                   size_t width, int pe);

void tsr_api_put_signal(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                        size_t count, size_t width, uint64_t *signal_address, uint64_t signal,
                        int signal_op, int pe, bool nbi);

/* Ends the job unless both strides are at least `block`, which is not 0. */
void tsr_check_strides(const char *routine, ptrdiff_t dest_stride, ptrdiff_t source_stride,
                       size_t block);

/* The bytes from the first element to the end of the last, or SIZE_MAX. */
size_t tsr_strided_extent(size_t count, size_t stride, size_t block, size_t width);

#endif
