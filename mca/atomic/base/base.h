/* The atomic framework's base: the one component that serves the job. For the core. */
#ifndef MCA_ATOMIC_BASE_BASE_H
#define MCA_ATOMIC_BASE_BASE_H

#include "opal/mca/mca.h"

#include <tessera/framework/atomic.h>

extern tsr_framework_t tsr_atomic_framework;

/* The chosen component's table, from tsr_atomic_open on. */
extern const tsr_atomic_t *tsr_atomic;

/* After the transports are attached, since the choice depends on their devices. */
void tsr_atomic_open(void);

#endif
