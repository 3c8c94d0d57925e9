/* One record exchange as the library holds it: the SDK's view, and what only this folder sees. */
#ifndef OSHMEM_EXT_EXCHANGE_TRANSFER_H
#define OSHMEM_EXT_EXCHANGE_TRANSFER_H

#include "mca/scoll/base/buffer_cache.h"

#include <tessera/ext/exchange.h>
#include <tessera/records.h>

enum {
    TSR_FAULT_RANK = 1,
    TSR_FAULT_MEMORY = 2,
    TSR_TRUNCATED = 4,
};

typedef struct tsr_transfer {
    tsr_records_t records;
    const char *routine;
    shmemx_array_t *arrays;
    tsr_block_t **successors; /* by column: the block that replaces the array, if one does */
    tsr_held_t held;
    size_t arrivals;
    uint64_t outcome; /* this member's bits, and after the commit all members' */
    bool committed;
} tsr_transfer_t;

static inline tsr_transfer_t *tsr_transfer_of(tsr_records_t *records)
{
    return (tsr_transfer_t *)records;
}

#endif
