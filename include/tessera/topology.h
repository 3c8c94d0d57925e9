/* Tessera SDK: where this PE sits among its node's packages, NUMA nodes and caches. */
#ifndef TESSERA_TOPOLOGY_H
#define TESSERA_TOPOLOGY_H

#include <tessera/base.h>

#define TSR_LOCALITY_LEVELS 4

/* The parts of the machine that hold a PE, largest first, drawn from its package, NUMA node and
 * level 3 and 2 caches. Two PEs of one node share a part if their entries are equal up to it. An
 * entry is -1 if the machine has no such part, or the PE may run in more than one. */
typedef struct tsr_locality {
    int32_t parts[TSR_LOCALITY_LEVELS];
} tsr_locality_t;

typedef enum tsr_part_kind {
    TSR_PART_PACKAGE,
    TSR_PART_NUMA_NODE,
    TSR_PART_L3_CACHE,
    TSR_PART_L2_CACHE
} tsr_part_kind_t;

/* The entry of that kind, or -1. */
static inline int32_t tsr_locality_part(const tsr_locality_t *locality, tsr_part_kind_t kind)
{
    for (int level = 0; level < TSR_LOCALITY_LEVELS; level++)
        if (locality->parts[level] % TSR_LOCALITY_LEVELS == (int32_t)kind)
            return locality->parts[level];
    return -1;
}

/* Names the PE's domain: the smallest of its package, NUMA node and level 3 cache, or -1. A cache
 * line takes several times as long to pass between domains as within one. */
static inline int32_t tsr_locality_domain(const tsr_locality_t *locality)
{
    int32_t domain = -1;
    for (int level = 0; level < TSR_LOCALITY_LEVELS && locality->parts[level] >= 0; level++)
        if (locality->parts[level] % TSR_LOCALITY_LEVELS != TSR_PART_L2_CACHE)
            domain = locality->parts[level];
    return domain;
}

/* Of the calling process, by its binding. The first call reads the machine's layout with hwloc,
 * which takes milliseconds. Any thread may call. */
TSR_EXPORT tsr_locality_t tsr_locality_bound(void);

/* Of a processor, counted in hwloc's logical order and wrapping around. */
TSR_EXPORT tsr_locality_t tsr_locality_of(unsigned processor);

#endif
