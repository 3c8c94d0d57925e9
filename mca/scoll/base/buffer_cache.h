/* Large private blocks that one record exchange leaves for the next, which then meets no page
 * fault. A PE keeps only those of the last call that had any. */
#ifndef MCA_SCOLL_BASE_BUFFER_CACHE_H
#define MCA_SCOLL_BASE_BUFFER_CACHE_H

#include <tessera/base.h>

/* malloc itself recycles smaller blocks. */
#define TSR_BUFFER_CACHE_MIN ((size_t)128 << 10)

typedef struct tsr_block {
    struct tsr_block *next;
    void *memory; /* for free() */
    size_t bytes;
} tsr_block_t;

/* One call's blocks. Start from zeros. */
typedef struct tsr_held {
    tsr_block_t *used;
    tsr_block_t *cached;
} tsr_held_t;

/* A block of `bytes` or somewhat more, or NULL. `alignment` is at most TSR_CACHE_LINE. The caller
 * may swap its memory for other memory from malloc. */
tsr_block_t *tsr_buffer_cache_take(tsr_held_t *held, size_t bytes, size_t alignment);

/* Ends a call: its large blocks become the cached ones. Without `keep`, none is left. */
void tsr_buffer_cache_return(tsr_held_t *held, bool keep);

#endif
