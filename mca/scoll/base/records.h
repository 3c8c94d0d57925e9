/* One record exchange as the library holds it: the algorithm's view, and what the caller sees. */
#ifndef MCA_SCOLL_BASE_RECORDS_H
#define MCA_SCOLL_BASE_RECORDS_H

#include "mca/scoll/base/buffer_cache.h"

#include <tessera/framework/records.h>

enum {
    TSR_FAULT_RANK = 1,
    TSR_FAULT_MEMORY = 2,
    TSR_TRUNCATED = 4,
};

/* The program's array behind a column. */
typedef struct tsr_array {
    size_t capacity;        /* in records */
    bool fixed;             /* it must stay where it is */
    tsr_block_t *successor; /* set by the commit if the result is to take the array's place */
} tsr_array_t;

typedef struct tsr_transfer {
    tsr_records_t records;
    const char *routine;
    tsr_array_t *arrays; /* by column */
    tsr_held_t held;
    size_t arrivals;
    uint64_t outcome; /* this member's bits, and after the commit all members' */
    bool committed;
} tsr_transfer_t;

static inline tsr_transfer_t *tsr_transfer_of(tsr_records_t *records)
{
    return (tsr_transfer_t *)records;
}

static inline bool tsr_transfer_failed(const tsr_transfer_t *transfer)
{
    return transfer->outcome & (TSR_FAULT_RANK | TSR_FAULT_MEMORY);
}

#endif
