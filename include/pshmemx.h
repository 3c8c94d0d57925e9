/* The profiling names of the extensions in <shmemx.h>. */
#ifndef TESSERA_PSHMEMX_H
#define TESSERA_PSHMEMX_H

#include "pshmem.h"
#include "shmemx.h"

#include "tessera/api/ext_profiling.h"

/* A tool defines these, and ISO C matches a definition only with their own prototypes. */
#ifndef __cplusplus
#undef shmemx_am_request
#undef shmemx_am_reply
#endif

#endif
