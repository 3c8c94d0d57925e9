/* Tessera's extensions to OpenSHMEM. The specification requires this header even if it adds none.
 */
#ifndef TESSERA_SHMEMX_H
#define TESSERA_SHMEMX_H

#include "shmem.h"

#endif
