/* Tessera's extensions to OpenSHMEM, which shmem(3) lists. Their types are in tessera/ext/. */
#ifndef TESSERA_SHMEMX_H
#define TESSERA_SHMEMX_H

#include "shmem.h"

#include "tessera/api/ext_routines.h"
#include "tessera/ext/am_const.h"

#if defined(__cplusplus)
extern "C++" {
#include "tessera/api/ext_overloads.h"
}
#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
#include "tessera/api/ext_generics.h"
#endif

#endif
