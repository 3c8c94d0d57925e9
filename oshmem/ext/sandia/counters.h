/* Sandia's view of oshmem/core/rma/counting.h. For the generated routines. */
#ifndef OSHMEM_EXT_SANDIA_COUNTERS_H
#define OSHMEM_EXT_SANDIA_COUNTERS_H

#include <shmem.h>
#include <stdbool.h>
#include <tessera/ext/sandia.h>

/* The completed counts are 0 unless it `completes` the context. */
shmemx_pcntr_t tsr_api_counters(const char *routine, shmem_ctx_t ctx, bool completes);

#endif
