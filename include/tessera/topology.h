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

/* Of the calling process, by its binding. The first call reads the machine's layout with hwloc,
 * which takes milliseconds. Any thread may call. */
TSR_EXPORT tsr_locality_t tsr_locality_bound(void);

/* Of a processor, counted in hwloc's logical order and wrapping around. */
TSR_EXPORT tsr_locality_t tsr_locality_of(unsigned processor);

#endif
