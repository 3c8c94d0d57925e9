/* Atomics and signal updates. On mapped memory they end here if the job's atomics are the
 * processor's; the rest takes the shortcut to a device, or goes through amo.c to the atomic
 * component. */
#ifndef OSHMEM_CORE_RMA_AMO_H
#define OSHMEM_CORE_RMA_AMO_H

#include "oshmem/core/rma/shortcut.h"

#include <string.h>
#include <tessera/atomic.h>

typedef enum tsr_amo_form {
    TSR_AMO_POSTED,
    TSR_AMO_BLOCKING,
    TSR_AMO_NBI,
} tsr_amo_form_t;

uint64_t tsr_amo_slow(const char *routine, shmem_ctx_t ctx, const void *target, int pe,
                      tsr_amo_op_t op, size_t width, uint64_t value, uint64_t compare,
                      tsr_amo_form_t form, void *result);

/* The checks of an atomic's operand, alignment among them. */
tsr_target_t tsr_check_word(const char *routine, shmem_ctx_t ctx, const char *argument,
                            const void *address, size_t width, int pe, tsr_access_t access);

/* One checked operation, by the job's route. Returns the earlier value if it is blocking. */
uint64_t tsr_amo_run(tsr_ctx_t *routes, const tsr_amo_t *amo, int pe, tsr_amo_form_t form,
                     void *result);

/* An operand's bits. NULL, for one that the operation lacks, gives 0. */
TSR_INLINE uint64_t tsr_amo_bits(const void *operand, size_t width)
{
    uint32_t half = 0;
    uint64_t whole = 0;
    if (operand && width == 4)
        memcpy(&half, operand, 4);
    else if (operand)
        memcpy(&whole, operand, 8);
    return whole | half;
}

/* `value` and `compare` point to the routine's own arguments, or are NULL. `result` is NULL when
 * posted, the program's buffer for nbi, and otherwise returned filled, so a blocking body is:
 * return *(T *)tsr_api_amo(..., TSR_AMO_BLOCKING, &(T){0}). */
TSR_INLINE void *tsr_api_amo(const char *routine, shmem_ctx_t ctx, const void *target, int pe,
                             tsr_amo_op_t op, size_t width, const void *value, const void *compare,
                             tsr_amo_form_t form, void *result)
{
    const uint64_t operand = tsr_amo_bits(value, width);
    const uint64_t expected = tsr_amo_bits(compare, width);
    uint64_t earlier;
    const bool aligned = (uintptr_t)target % width == 0;
    const bool has_shortcut =
        form == TSR_AMO_BLOCKING || (form == TSR_AMO_POSTED && op >= TSR_AMO_ADD);
    char *peer;
    tsr_symm_t place;
    if (TSR_LIKELY(
            aligned && (form != TSR_AMO_NBI || result) &&
            tsr_translate(target, width, tsr_context_pe(ctx, pe), tsr_state.atomic_npes, &peer))) {
        earlier = tsr_amo_apply(peer, width, op, operand, expected);
    } else if (aligned && has_shortcut &&
               (peer = tsr_shortcut_find(ctx, true, target, width, pe, &place))) {
        if (form == TSR_AMO_POSTED) {
            tsr_shortcut.atomic.peer_post(peer, place, operand, op, (uint32_t)width);
            return NULL;
        }
        earlier =
            tsr_shortcut.atomic.peer_fetch(peer, place, operand, expected, op, (uint32_t)width);
    } else {
        earlier = tsr_amo_slow(routine, ctx, target, pe, op, width, operand, expected, form,
                               form == TSR_AMO_NBI ? result : NULL);
        if (form == TSR_AMO_NBI)
            return result;
    }
    if (form != TSR_AMO_POSTED)
        tsr_amo_store(result, width, earlier);
    return result;
}

/* `signal_op` must be SHMEM_SIGNAL_SET or SHMEM_SIGNAL_ADD. */
tsr_amo_op_t tsr_check_signal_op(const char *routine, int signal_op);
void tsr_api_signal(const char *routine, shmem_ctx_t ctx, uint64_t *address, uint64_t signal,
                    int signal_op, int pe);

#endif
