/* Transfers off the fast path: the full checks, then mapped memory or a transport. */
#include "oshmem/core/rma/rma.h"

#include "oshmem/core/rma/amo.h"
#include "oshmem/core/rma/counting.h"

static void put(const tsr_target_t *dest, const void *source, size_t bytes, bool nbi)
{
    if (dest->mapped)
        tsr_copy(dest->mapped, source, bytes);
    else
        tsr_spml_put(dest->routes, dest->place, source, bytes, dest->pe, nbi);
}

static void get(void *dest, const tsr_target_t *source, size_t bytes, bool nbi)
{
    if (source->mapped)
        tsr_copy(dest, source->mapped, bytes);
    else
        tsr_spml_get(source->routes, dest, source->place, bytes, source->pe, nbi);
    tsr_got();
}

void tsr_put_slow(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                  size_t bytes, int pe, bool nbi)
{
    if (bytes == 0) {
        tsr_check_pe(routine, ctx, pe);
        return;
    }
    const tsr_target_t target = tsr_check_target(routine, ctx, "dest", dest, bytes, pe, TSR_WRITE);
    tsr_check_buffer(routine, "source", source);
    put(&target, source, bytes, nbi);
    tsr_count(ctx, target.pe, TSR_WRITE);
}

void tsr_get_slow(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                  size_t bytes, int pe, bool nbi)
{
    if (bytes == 0) {
        tsr_check_pe(routine, ctx, pe);
        return;
    }
    tsr_symm_t place;
    void *const peer = tsr_shortcut_find(ctx, false, source, bytes, pe, &place);
    if (peer && bytes <= sizeof(uint64_t) && dest) {
        const uint64_t bits = tsr_shortcut.spml.peer_g(peer, place, bytes);
        tsr_copy(dest, &bits, bytes);
        return;
    }
    const tsr_target_t target =
        tsr_check_target(routine, ctx, "source", source, bytes, pe, TSR_READ);
    tsr_check_buffer(routine, "dest", dest);
    get(dest, &target, bytes, nbi);
    tsr_count(ctx, target.pe, TSR_READ);
}

void tsr_p_slow(const char *routine, shmem_ctx_t ctx, void *dest, uint64_t bits, size_t width,
                int pe)
{
    tsr_put_slow(routine, ctx, dest, &bits, width, pe, false);
}

uint64_t tsr_g_slow(const char *routine, shmem_ctx_t ctx, const void *source, size_t width, int pe)
{
    uint64_t bits = 0;
    tsr_get_slow(routine, ctx, &bits, source, width, pe, false);
    return bits;
}

static tsr_target_t default_target(tsr_symm_t place, int pe)
{
    return (tsr_target_t){&tsr_default_context.routes, place, pe, tsr_symm_ptr(place, pe)};
}

void tsr_put(tsr_symm_t dest, const void *source, size_t bytes, int pe)
{
    const tsr_target_t target = default_target(dest, pe);
    if (bytes)
        put(&target, source, bytes, false);
}

void tsr_get(void *dest, tsr_symm_t source, size_t bytes, int pe)
{
    const tsr_target_t target = default_target(source, pe);
    if (bytes)
        get(dest, &target, bytes, false);
}

void tsr_quiet(void)
{
    tsr_spml_quiet(&tsr_default_context.routes);
}

size_t tsr_strided_extent(size_t count, size_t stride, size_t block, size_t width)
{
    size_t elements;
    if (__builtin_add_overflow(tsr_bytes(count - 1, stride), block, &elements))
        return SIZE_MAX;
    return tsr_bytes(elements, width);
}

void tsr_check_strides(const char *routine, ptrdiff_t dest_stride, ptrdiff_t source_stride,
                       size_t block)
{
    const bool dest_is_bad = dest_stride < 1 || (size_t)dest_stride < block;
    if (dest_is_bad || source_stride < 1 || (size_t)source_stride < block)
        tsr_fatal(
            routine, "the %s stride is %td.\nStrides count elements and must be at least %zu.",
            dest_is_bad ? "dest" : "source", dest_is_bad ? dest_stride : source_stride, block);
}

/* Checks both sides of a strided transfer that moves something, and scales it to bytes. */
static tsr_strides_t scale(const char *routine, ptrdiff_t dest_stride, ptrdiff_t source_stride,
                           size_t block, size_t count, size_t width)
{
    tsr_check_strides(routine, dest_stride, source_stride, block);
    if (tsr_strided_extent(count, tsr_max((size_t)dest_stride, (size_t)source_stride), block,
                           width) > PTRDIFF_MAX)
        tsr_fatal(routine,
                  "%zu blocks with strides of %td and %td leave symmetric memory, and any other.\n"
                  "Check the count and the strides for a negative or uninitialised value.",
                  count, dest_stride, source_stride);
    if (count == 1)
        dest_stride = source_stride = (ptrdiff_t)block;
    return (tsr_strides_t){block * width, count, dest_stride * (ptrdiff_t)width,
                           source_stride * (ptrdiff_t)width};
}

static size_t extent(const tsr_strides_t *strides, ptrdiff_t stride)
{
    return (strides->count - 1) * (size_t)stride + strides->block;
}

static bool contiguous(const tsr_strides_t *strides)
{
    return strides->dest_stride == strides->source_stride &&
           strides->dest_stride == (ptrdiff_t)strides->block;
}

void tsr_api_ibput(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                   ptrdiff_t dest_stride, ptrdiff_t source_stride, size_t block, size_t count,
                   size_t width, int pe)
{
    tsr_check_pe(routine, ctx, pe);
    if (count == 0 || block == 0)
        return;
    const tsr_strides_t strides = scale(routine, dest_stride, source_stride, block, count, width);
    const size_t bytes = extent(&strides, strides.dest_stride);
    const tsr_target_t target = tsr_check_target(routine, ctx, "dest", dest, bytes, pe, TSR_WRITE);
    tsr_check_buffer(routine, "source", source);
    if (contiguous(&strides))
        put(&target, source, bytes, false);
    else if (target.mapped)
        tsr_copy_strided(target.mapped, source, &strides);
    else
        tsr_spml_put_strided(target.routes, target.place, source, &strides, target.pe);
    tsr_count(ctx, target.pe, TSR_WRITE);
}

void tsr_api_ibget(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                   ptrdiff_t dest_stride, ptrdiff_t source_stride, size_t block, size_t count,
                   size_t width, int pe)
{
    tsr_check_pe(routine, ctx, pe);
    if (count == 0 || block == 0)
        return;
    const tsr_strides_t strides = scale(routine, dest_stride, source_stride, block, count, width);
    const size_t bytes = extent(&strides, strides.source_stride);
    const tsr_target_t target =
        tsr_check_target(routine, ctx, "source", source, bytes, pe, TSR_READ);
    tsr_check_buffer(routine, "dest", dest);
    if (contiguous(&strides))
        get(dest, &target, bytes, false);
    else if (target.mapped)
        tsr_copy_strided(dest, target.mapped, &strides);
    else
        tsr_spml_get_strided(target.routes, dest, target.place, &strides, target.pe);
    tsr_got();
    tsr_count(ctx, target.pe, TSR_READ);
}

/* Returns whether it has sent the signal too. */
static bool put_signal_slow(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                            size_t bytes, uint64_t *signal_address, uint64_t signal, int signal_op,
                            int pe, bool nbi)
{
    const tsr_target_t target = tsr_check_target(routine, ctx, "dest", dest, bytes, pe, TSR_WRITE);
    tsr_check_buffer(routine, "source", source);
    const tsr_amo_op_t op = tsr_check_signal_op(routine, signal_op);
    const tsr_target_t word =
        tsr_check_word(routine, ctx, "sig_addr", signal_address, sizeof signal, pe, TSR_WRITE);
    const tsr_amo_t amo = {op, sizeof signal, word.place, signal, 0, true};
    if (!target.mapped && !word.mapped && !tsr_counting)
        return tsr_spml_put_signal(target.routes, target.place, source, bytes, &amo, target.pe,
                                   nbi);
    put(&target, source, bytes, nbi);
    tsr_count(ctx, target.pe, TSR_WRITE);
    return false;
}

void tsr_api_put_signal(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                        size_t count, size_t width, uint64_t *signal_address, uint64_t signal,
                        int signal_op, int pe, bool nbi)
{
    const size_t bytes = tsr_bytes(count, width);
    char *peer;
    if (tsr_rma_mapped(ctx, dest, bytes, pe, &peer) && TSR_LIKELY(source)) {
        /* Nothing to a mapped peer is ever in flight, so this is all that a fence would do for it.
         */
        tsr_copy(peer, source, bytes);
        atomic_thread_fence(memory_order_release);
    } else if (bytes && put_signal_slow(routine, ctx, dest, source, bytes, signal_address, signal,
                                        signal_op, pe, nbi)) {
        return;
    } else {
        tsr_api_fence(routine, ctx);
    }
    tsr_api_signal(routine, ctx, signal_address, signal, signal_op, pe);
}
