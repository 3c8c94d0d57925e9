/* Puts and gets. On mapped memory they end here. A word takes the shortcut to a device if that is
 * open, and the rest goes through rma.c to a transport. */
#ifndef OSHMEM_CORE_RMA_RMA_H
#define OSHMEM_CORE_RMA_RMA_H

#include "oshmem/core/rma/shortcut.h"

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
    return TSR_LIKELY(
        tsr_translate(address, bytes, tsr_context_pe(ctx, pe), tsr_state.rma_npes, peer));
}

/* A transfer of any count takes the shortcut if it has this many bytes. */
TSR_INLINE size_t tsr_word_size(size_t width)
{
    return width == sizeof(uint32_t) ? width : sizeof(uint64_t);
}

TSR_INLINE uint64_t tsr_word_bits(const void *value, size_t width)
{
    uint64_t bits = 0;
    memcpy(&bits, value, tsr_min(width, sizeof bits)); /* gcc -O0 overlooks the callers' tests */
    return bits;
}

TSR_INLINE void tsr_api_put(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                            size_t count, size_t width, int pe, bool nbi)
{
    const size_t bytes = tsr_bytes(count, width);
    const size_t word = tsr_word_size(width);
    char *peer;
    tsr_symm_t place;
    if (bytes == word && TSR_LIKELY(source)) {
        if (tsr_rma_mapped(ctx, dest, word, pe, &peer)) {
            tsr_copy(peer, source, word);
            return;
        }
        if ((peer = tsr_shortcut_find(ctx, false, dest, word, pe, &place))) {
            tsr_shortcut.spml.peer_p(peer, tsr_word_bits(source, word), word, place);
            return;
        }
    } else if (tsr_rma_mapped(ctx, dest, bytes, pe, &peer) && TSR_LIKELY(source)) {
        tsr_copy(peer, source, bytes);
        return;
    }
    tsr_put_slow(routine, ctx, dest, source, bytes, pe, nbi);
}

TSR_INLINE void tsr_api_get(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                            size_t count, size_t width, int pe, bool nbi)
{
    const size_t bytes = tsr_bytes(count, width);
    const size_t word = tsr_word_size(width);
    char *peer;
    tsr_symm_t place;
    if (nbi && bytes == word && TSR_LIKELY(dest)) {
        if (tsr_rma_mapped(ctx, source, word, pe, &peer)) {
            tsr_copy(dest, peer, word);
            tsr_got();
            return;
        }
        if ((peer = tsr_shortcut_find(ctx, false, source, word, pe, &place))) {
            tsr_shortcut.spml.peer_get_nbi(peer, dest, word, place);
            return;
        }
    } else if (tsr_rma_mapped(ctx, source, bytes, pe, &peer) && TSR_LIKELY(dest)) {
        tsr_copy(dest, peer, bytes);
        tsr_got();
        return;
    }
    tsr_get_slow(routine, ctx, dest, source, bytes, pe, nbi);
}

/* `value` points to the routine's own argument. */
TSR_INLINE void tsr_api_p(const char *routine, shmem_ctx_t ctx, void *dest, const void *value,
                          size_t width, int pe)
{
    char *peer;
    tsr_symm_t place;
    if (tsr_rma_mapped(ctx, dest, width, pe, &peer))
        memcpy(peer, value, width);
    else if (width > sizeof(uint64_t))
        tsr_put_slow(routine, ctx, dest, value, width, pe, false);
    else if ((peer = tsr_shortcut_find(ctx, false, dest, width, pe, &place)))
        tsr_shortcut.spml.peer_p(peer, tsr_word_bits(value, width), width, place);
    else
        tsr_p_slow(routine, ctx, dest, tsr_word_bits(value, width), width, pe);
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
        tsr_symm_t place;
        peer = tsr_shortcut_find(ctx, false, source, width, pe, &place);
        const uint64_t bits = peer ? tsr_shortcut.spml.peer_g(peer, place, width)
                                   : tsr_g_slow(routine, ctx, source, width, pe);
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
