/* Shared by the files of the spml base. */
#ifndef MCA_SPML_BASE_PRIVATE_H
#define MCA_SPML_BASE_PRIVATE_H

#include "mca/spml/base/base.h"

typedef struct tsr_spml_base {
    const tsr_job_t *job;
    const tsr_segment_t *segments;
    int count;
    tsr_mca_entry_t *entries[TSR_SPML_MAX]; /* the open ones */
    const tsr_spml_t *tables[TSR_SPML_MAX];
    uint8_t *owner; /* by PE: an index into those */
    bool device_atomics;
} tsr_spml_base_t;

extern tsr_spml_base_t tsr_spml_base;

/* A mark stands for a PE's unfinished active messages. */
typedef struct tsr_ctx_routes {
    _Atomic(void *) transports[TSR_SPML_MAX];
    _Atomic uint64_t *marks;    /* a bit for each PE */
    pthread_mutex_t quiet_lock; /* held by whoever clears marks, until they are complete */
    atomic_size_t requested;    /* bytes of gets that have not arrived */
} tsr_ctx_routes_t;

tsr_ctx_routes_t *tsr_ctx_routes(tsr_ctx_t *ctx);

/* The parts of `dirty` in a context. */
enum {
    TSR_DIRTY_DEVICE = 1 << 27, /* shifted by a transport's number */
    TSR_DIRTY_MARKS = TSR_DIRTY_DEVICE - 1
};

void tsr_spml_register_completion(void);
void tsr_spml_register_transfers(void);
void tsr_am_unregister_all(void);

/* Enough small gets to fill a network's packets, with more on their way. */
enum {
    TSR_TICKETS = 16384
};

/* `count` is a power of two. */
void tsr_tickets_open(uint32_t count);
void tsr_tickets_close(void);

#endif
