/* The inlined bodies of some routines, as functions whose code order.test reads. */
#include "oshmem/core/rma/amo.h"
#include "oshmem/core/rma/rma.h"
#include "oshmem/ext/am/ring.h"

void fence(void)
{
    tsr_api_fence("", SHMEM_CTX_DEFAULT);
}

void quiet(void)
{
    tsr_api_quiet("", SHMEM_CTX_DEFAULT);
}

void g(long *value, const long *source, int pe)
{
    tsr_api_g("", SHMEM_CTX_DEFAULT, value, source, sizeof *value, pe);
}

void get(long *dest, const long *source, int pe)
{
    tsr_api_get("", SHMEM_CTX_DEFAULT, dest, source, 1, sizeof *dest, pe, false);
}

#define ATOMIC(op)                                                                                 \
    uint64_t atomic_##op(void *word, uint64_t value, uint64_t compare)                             \
    {                                                                                              \
        return tsr_amo_apply(word, sizeof value, TSR_AMO_##op, value, compare);                    \
    }
ATOMIC(FETCH)
ATOMIC(SET)
ATOMIC(SWAP)
ATOMIC(COMPARE_SWAP)
ATOMIC(ADD)
ATOMIC(AND)
ATOMIC(OR)
ATOMIC(XOR)

void ring_write(tsr_amx_end_t *end, const _Atomic uint64_t *position, const char *payload)
{
    tsr_amx_ring_write(end, position, 0, 0, payload, 8);
}

void ring_read(tsr_amx_end_t *end, char *payload)
{
    if (tsr_amx_ring_peek(end))
        tsr_amx_ring_read(end, payload, 8);
}
