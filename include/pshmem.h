/* The profiling interface: every routine of <shmem.h> again, with a "p" before its name. A tool
 * defines the plain name, which is weak in the library, and calls this one. See pshmem(3). */
#ifndef TESSERA_PSHMEM_H
#define TESSERA_PSHMEM_H

#include "shmem.h"

#include "tessera/api/profiling.h"

#endif
