/* This PE's symmetric memory: the heap, work memory and the executable's data. */
#ifndef OSHMEM_CORE_MEMORY_SEGMENT_H
#define OSHMEM_CORE_MEMORY_SEGMENT_H

#include "oshmem/core/state/state.h"

/* Moves the globals to where the node's other PEs can map them: as the library is loaded, and
 * before it starts a thread, those that have come since. */
void tsr_segments_share(bool loading);

/* `heap_size` 0 asks for as much as the node could fill and the address space can take. */
void tsr_segments_create(size_t heap_size);
void tsr_segments_destroy(void);

/* Once the world has agreed on the heap's size. */
void tsr_segments_settle(size_t heap_size);

/* The largest alignment that offsets in a heap of this size share with their addresses. */
size_t tsr_heap_alignment(size_t size);

/* Whether every peer whose heap is mapped here has its static data mapped too. */
bool tsr_segments_statics_mapped(void);

/* Call once the world knows that its PEs do not all run one executable. */
void tsr_segments_expect_other_programs(void);
bool tsr_same_program(int pe);

#endif
