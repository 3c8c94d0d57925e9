/* The profiling names of the extensions in <shmemx.h>. */
#ifndef TESSERA_PSHMEMX_H
#define TESSERA_PSHMEMX_H

#include "pshmem.h"
#include "shmemx.h"

#include "tessera/api/ext_profiling.h"

#endif
