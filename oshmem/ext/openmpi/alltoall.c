/* A put with a signal to every PE. Each starts with its neighbour, which spreads the load. */
#include "oshmem/ext/openmpi/alltoall.h"

#include "oshmem/core/rma/amo.h"
#include "oshmem/core/rma/rma.h"

_Static_assert(sizeof(long) == sizeof(uint64_t), "the counter is a signal");

void tsr_api_alltoall_global(const char *routine, void *dest, const void *source, size_t bytes,
                             long *counter)
{
    const int me = tsr_state.job.pe;
    const int npes = tsr_state.job.npes;
    tsr_check_word(routine, SHMEM_CTX_DEFAULT, "counter", counter, sizeof *counter, me, TSR_WRITE);
    if (bytes) {
        tsr_symm_check(routine, "dest", dest, tsr_bytes(bytes, (size_t)npes), TSR_WRITE);
        tsr_check_buffer(routine, "source", source);
    }
    char *const slot = bytes ? (char *)dest + (size_t)me * bytes : NULL;
    for (int step = 1; step <= npes; step++) {
        const int pe = (me + step) % npes;
        const char *const block = bytes ? (const char *)source + (size_t)pe * bytes : NULL;
        tsr_api_put_signal(routine, SHMEM_CTX_DEFAULT, slot, block, bytes, 1, (uint64_t *)counter,
                           1, SHMEM_SIGNAL_ADD, pe, true);
    }
}
