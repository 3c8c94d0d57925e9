/* What a program may ask about the job and the library. */
#include "oshmem/core/memory/segment.h"
#include "oshmem/core/runtime/init.h"

#include <shmem.h>
#include <string.h>

/* Programs print these after they have finalized. */
int tsr_api_my_pe(const char *routine)
{
    if (TSR_UNLIKELY(tsr_state.job.npes == 0))
        tsr_not_running(routine);
    return tsr_state.job.pe;
}

int tsr_api_n_pes(const char *routine)
{
    if (TSR_UNLIKELY(tsr_state.job.npes == 0))
        tsr_not_running(routine);
    return tsr_state.job.npes;
}

void tsr_api_info_get_version(int *major, int *minor)
{
    *major = SHMEM_MAJOR_VERSION;
    *minor = SHMEM_MINOR_VERSION;
}

void tsr_api_info_get_name(char *name)
{
    memcpy(name, SHMEM_VENDOR_STRING, sizeof SHMEM_VENDOR_STRING);
}

int tsr_api_pe_accessible(const char *routine, int pe)
{
    tsr_require_running(routine);
    return (unsigned)pe < tsr_state.npes && tsr_same_program(pe);
}

int tsr_api_addr_accessible(const char *routine, const void *address, int pe)
{
    tsr_symm_t place;
    tsr_require_running(routine);
    return (unsigned)pe < tsr_state.npes && tsr_symm_find(address, 1, &place) &&
           (tsr_symm_segment(place) == TSR_SEGMENT_HEAP || tsr_same_program(pe));
}
