/* What the generated wrappers and the rest of the checker tell the race detector. None of it does
 * anything while the detector is off, or for arguments that the library will refuse. */
#ifndef OSHMEM_TOOLS_CHECK_RACES_RACES_H
#define OSHMEM_TOOLS_CHECK_RACES_RACES_H

#include "oshmem/tools/check/check.h"

/* An atomic's type. Names for one width and representation count as one type. */
#define TSR_RACE_TYPE(type) (sizeof(type) | ((type)0.5 > 0) << 5 | ((type)-1 < 1) << 6)

/* Any put, get or atomic. Strides and counts are in elements. */
typedef struct tsr_operation {
    shmem_ctx_t ctx;
    int pe;
    const void *remote, *local; /* either may be NULL */
    const void *value;          /* of a put that has no source */
    const uint64_t *signal;
    size_t width, block, count;
    ptrdiff_t remote_stride, local_stride;
    unsigned type; /* not 0 for an atomic */
    bool writes;   /* the remote object */
    bool fetches;  /* its value */
    bool nonblocking;
} tsr_operation_t;

void tsr_race_operation(const tsr_call_t *call, const tsr_operation_t *operation);
void tsr_race_fetched(const tsr_operation_t *operation);
void tsr_race_counted(const tsr_call_t *call, void *dest, const void *source, size_t bytes,
                      long *counter);

/* After a wait or a test. If `found` is from 1 to `count`, only those `indices` ended it. */
void tsr_race_waited(const void *ivars, size_t width, size_t count, const int *status,
                     const size_t *indices, size_t found);
void tsr_race_fence(shmem_ctx_t ctx);
void tsr_race_quiet(shmem_ctx_t ctx);
void tsr_race_quiet_pes(shmem_ctx_t ctx, const int *pes, size_t count);
void tsr_race_awaited(void);
void tsr_race_locked(const void *lock);
void tsr_race_unlocking(const void *lock);
void tsr_race_pointer(const void *address, const void *pointer);
void tsr_race_handlers(void);
void tsr_race_message(int pe);
void tsr_race_reply(void);

#endif
