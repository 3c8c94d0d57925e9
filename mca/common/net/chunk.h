/* A device pins what is registered, and the heap is a large reservation. So segments are cut into
 * chunks, which are registered one by one. A chunk is 256 KiB, or a quarter at most of all that
 * lies before it, and never more than 16 MiB. */
#ifndef MCA_COMMON_NET_CHUNK_H
#define MCA_COMMON_NET_CHUNK_H

#include <tessera/types.h>

typedef struct tsr_net_chunk {
    size_t index; /* in its segment */
    tsr_symm_t start;
    size_t size;
} tsr_net_chunk_t;

/* Chunks are the same on all PEs, though the last one may reach beyond a segment. */
static inline tsr_net_chunk_t tsr_net_chunk_at(tsr_symm_t place)
{
    enum {
        SMALLEST_BITS = 18,
        LARGEST_BITS = 24,
        STEP_BITS = 2 /* chunks of each size in between: 4 */
    };
    const size_t offset = tsr_symm_offset(place);
    const size_t top = 63 - (size_t)__builtin_clzll(offset | 1U << (SMALLEST_BITS + STEP_BITS));
    const size_t bits = tsr_min(top - STEP_BITS, LARGEST_BITS);
    return (tsr_net_chunk_t){(offset >> bits) + ((bits - SMALLEST_BITS) << STEP_BITS),
                             place >> bits << bits, (size_t)1 << bits};
}

#endif
