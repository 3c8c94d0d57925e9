/* The memheap framework's base: the one allocator that serves the job. For the core. */
#ifndef MCA_MEMHEAP_BASE_BASE_H
#define MCA_MEMHEAP_BASE_BASE_H

#include "opal/mca/mca.h"

#include <tessera/memheap.h>

extern tsr_framework_t tsr_memheap_framework;

/* The chosen component's table, from tsr_memheap_open on. */
extern const tsr_memheap_t *tsr_memheap;

void tsr_memheap_open(void);

/* The heap that it takes to hold `bytes`, with room for a program's small blocks to be rounded up.
 */
size_t tsr_memheap_capacity_for(size_t bytes);

#endif
