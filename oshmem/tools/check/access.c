/* The operands of transfers, atomics and waits. */
#include "oshmem/tools/check/private.h"

void tsr_chk_apart(const tsr_call_t *call, const char *names, const void *first, size_t first_bytes,
                   const void *second, size_t second_bytes)
{
    const uintptr_t a = (uintptr_t)first;
    const uintptr_t b = (uintptr_t)second;
    /* The library explains NULL, and counts that no memory holds. */
    if (!a || !b || first_bytes - 1 >= PTRDIFF_MAX || second_bytes - 1 >= PTRDIFF_MAX)
        return;
    if (b - a < first_bytes || a - b < second_bytes)
        tsr_chk_fail(call, "%s overlap: %zu bytes at %p, and %zu at %p.\nUse separate buffers.",
                     names, first_bytes, first, second_bytes, second);
}

static void check_alignment(const tsr_call_t *call, const void *address, size_t width, int pe)
{
    if ((uintptr_t)address & (width - 1))
        tsr_chk_fail(call,
                     "the atomic operand %p on PE %d is misaligned.\n"
                     "It must be aligned to its size, %zu bytes.",
                     address, pe, width);
}

void tsr_chk_atomic(const tsr_call_t *call, const void *address, size_t width, int pe)
{
    check_alignment(call, address, width, pe);
    tsr_chk_remote(call, address, width, pe);
}

/* A loop over all PEs often copies the caller's own part onto itself, which harms nothing. */
void tsr_chk_transfer(const tsr_call_t *call, shmem_ctx_t ctx, tsr_direction_t direction,
                      const void *dest, const void *source, size_t count, size_t width, int pe)
{
    const size_t bytes = tsr_chk_bytes(count, width);
    tsr_chk_remote(call, direction == TSR_PUT ? dest : source, bytes, pe);
    const tsr_context_record_t *const context = tsr_chk_find_context(ctx);
    if (context && pe == context->self && dest != source)
        tsr_chk_apart(call, "dest and source", dest, bytes, source, bytes);
}

/* 0 if the library refuses the stride. */
size_t tsr_chk_extent(ptrdiff_t stride, size_t block, size_t count, size_t width)
{
    if (count == 0 || block == 0 || stride < 1)
        return 0;
    const size_t last = tsr_chk_bytes(count - 1, (size_t)stride);
    return last > SIZE_MAX - block ? SIZE_MAX : tsr_chk_bytes(last + block, width);
}

void tsr_chk_strided(const tsr_call_t *call, const void *address, ptrdiff_t stride, size_t block,
                     size_t count, size_t width, int pe)
{
    tsr_chk_remote(call, address, tsr_chk_extent(stride, block, count, width), pe);
}

void tsr_chk_signal(const tsr_call_t *call, const void *dest, size_t count, size_t width,
                    const uint64_t *signal, int pe)
{
    tsr_chk_atomic(call, signal, sizeof *signal, pe);
    tsr_chk_apart(call, "dest and sig_addr", dest, tsr_chk_bytes(count, width), signal,
                  sizeof *signal);
}

void tsr_chk_watch(const tsr_call_t *call, const void *ivars, size_t count, size_t width,
                   const int *status, const size_t *indices, bool blocks)
{
    const size_t bytes = tsr_chk_bytes(count, width);
    const size_t status_bytes = tsr_chk_bytes(count, sizeof *status);
    const size_t index_bytes = tsr_chk_bytes(count, sizeof *indices);
    tsr_chk_remote(call, ivars, bytes, TSR_OWN_PE);
    tsr_chk_apart(call, "ivars and status", ivars, bytes, status, status_bytes);
    tsr_chk_apart(call, "ivars and indices", ivars, bytes, indices, index_bytes);
    tsr_chk_apart(call, "indices and status", indices, index_bytes, status, status_bytes);
    tsr_chk_listening(call);
    /* The library explains an address that is not symmetric. */
    tsr_blockage_t blockage = {.text = "", .claim = TSR_WATCHES};
    if (blocks && tsr_symm_find(ivars, bytes, &blockage.place))
        tsr_chk_block(&blockage);
}
