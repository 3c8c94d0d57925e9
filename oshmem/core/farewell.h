/* Turns a wait for a PE that has finalized into an error. */
#ifndef OSHMEM_CORE_FAREWELL_H
#define OSHMEM_CORE_FAREWELL_H

#include "oshmem/core/state.h"

#include <stdatomic.h>

/* The program's collectives on the world: how many this PE has begun, and the one that it is in. */
typedef struct tsr_world_calls {
    _Atomic uint64_t begun;
    _Atomic(const char *) routine;
} tsr_world_calls_t;

extern TSR_HIDDEN tsr_world_calls_t tsr_world_calls;

/* Only one thread at a time makes those calls. */
TSR_INLINE void tsr_world_call_begins(const char *routine)
{
    const uint64_t begun = atomic_load_explicit(&tsr_world_calls.begun, memory_order_relaxed);
    atomic_store_explicit(&tsr_world_calls.routine, routine, memory_order_relaxed);
    atomic_store_explicit(&tsr_world_calls.begun, begun + 1, memory_order_relaxed);
}

/* The same for an active set of all PEs in a threaded job, where threads may make them at once. */
void tsr_set_call_begins(const char *routine);

void tsr_farewell_start(void);

/* This PE begins its last wait. */
void tsr_farewell_begin(void);

/* For a wait that has slept. */
void tsr_farewell_check(void);

#endif
