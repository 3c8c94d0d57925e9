/* Sandia's performance counters: see shmemx_pcntr(3). Include <shmemx.h>, not this file. */
#ifndef TESSERA_EXT_SANDIA_H
#define TESSERA_EXT_SANDIA_H

#include <stdint.h>

typedef struct {
    uint64_t pending_put; /* issued so far, whether complete or not */
    uint64_t pending_get;
    uint64_t completed_put;
    uint64_t completed_get;
    uint64_t target;
} shmemx_pcntr_t;

#endif
