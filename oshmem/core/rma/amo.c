/* Atomics off the fast path, and signals. */
#include "oshmem/core/rma/amo.h"

#include "mca/atomic/base/base.h"
#include "oshmem/core/rma/counting.h"

tsr_target_t tsr_check_word(const char *routine, shmem_ctx_t ctx, const char *argument,
                            const void *address, size_t width, int pe, tsr_access_t access)
{
    const tsr_target_t target =
        tsr_check_target(routine, ctx, argument, address, width, pe, access);
    if ((uintptr_t)address % width != 0)
        tsr_fatal(routine,
                  "%s %p is misaligned.\nAn atomic operation needs a multiple of its size, %zu.",
                  argument, address, width);
    return target;
}

uint64_t tsr_amo_run(tsr_ctx_t *routes, const tsr_amo_t *amo, int pe, tsr_amo_form_t form,
                     void *result)
{
    void *const mapped = tsr_symm_ptr(amo->target, pe);
    uint64_t earlier = 0;
    if (mapped && tsr_atomic->processor) {
        earlier = tsr_amo_apply(mapped, amo->width, amo->op, amo->value, amo->compare);
    } else if (tsr_state.segments[tsr_symm_segment(amo->target)].read_only) {
        /* A fetch of a constant, which no device need be able to reach. */
        uint64_t bytes = 0;
        tsr_get(&bytes, amo->target, amo->width, pe);
        earlier = tsr_amo_bits(&bytes, amo->width);
    } else if (form == TSR_AMO_BLOCKING || mapped) {
        /* Where stores reach the same peer, nothing may stay in flight for them to overtake. */
        tsr_amo_t fetching = *amo;
        fetching.op = amo->op == TSR_AMO_SET ? TSR_AMO_SWAP : amo->op;
        earlier = tsr_atomic->fetch(routes, &fetching, pe);
    } else if (form == TSR_AMO_NBI) {
        tsr_atomic->fetch_nbi(routes, amo, pe, result);
        return 0;
    } else {
        tsr_atomic->post(routes, amo, pe);
    }
    if (form == TSR_AMO_NBI)
        tsr_amo_store(result, amo->width, earlier);
    return earlier;
}

uint64_t tsr_amo_slow(const char *routine, shmem_ctx_t ctx, const void *target, int pe,
                      tsr_amo_op_t op, size_t width, uint64_t value, uint64_t compare,
                      tsr_amo_form_t form, void *result)
{
    const bool reads = op == TSR_AMO_FETCH;
    const tsr_target_t word = tsr_check_word(routine, ctx, reads ? "source" : "dest", target, width,
                                             pe, reads ? TSR_READ : TSR_WRITE);
    if (form == TSR_AMO_NBI && !result)
        tsr_fatal(routine, "fetch is NULL.\nPass the address of a variable for the earlier value.");
    const tsr_amo_t amo = {op, (uint32_t)width, word.place, value, compare, false};
    const uint64_t earlier = tsr_amo_run(word.routes, &amo, word.pe, form, result);
    tsr_count(ctx, word.pe, form == TSR_AMO_POSTED ? TSR_WRITE : TSR_READ);
    return earlier;
}

tsr_amo_op_t tsr_check_signal_op(const char *routine, int signal_op)
{
    if (signal_op != SHMEM_SIGNAL_SET && signal_op != SHMEM_SIGNAL_ADD)
        tsr_fatal(routine,
                  "%d is not a signal operator.\nUse SHMEM_SIGNAL_SET or SHMEM_SIGNAL_ADD.",
                  signal_op);
    return signal_op == SHMEM_SIGNAL_SET ? TSR_AMO_SET : TSR_AMO_ADD;
}

void tsr_api_signal(const char *routine, shmem_ctx_t ctx, uint64_t *address, uint64_t signal,
                    int signal_op, int pe)
{
    const tsr_amo_op_t op = tsr_check_signal_op(routine, signal_op);
    const int world_pe = tsr_context_pe(ctx, pe);
    char *peer;
    if (TSR_LIKELY((uintptr_t)address % sizeof signal == 0 &&
                   tsr_translate(address, sizeof signal, world_pe, tsr_state.atomic_npes, &peer))) {
        tsr_amo_apply(peer, sizeof signal, op, signal, 0);
    } else {
        const tsr_target_t word =
            tsr_check_word(routine, ctx, "sig_addr", address, sizeof signal, pe, TSR_WRITE);
        const tsr_amo_t amo = {op, sizeof signal, word.place, signal, 0, true};
        tsr_amo_run(word.routes, &amo, word.pe, TSR_AMO_POSTED, NULL);
        tsr_count(ctx, word.pe, TSR_WRITE);
    }
    tsr_wake(world_pe);
}
