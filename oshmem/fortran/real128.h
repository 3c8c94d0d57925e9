/* Reductions of Fortran's REAL*16. For the generated routines. */
#ifndef OSHMEM_FORTRAN_REAL128_H
#define OSHMEM_FORTRAN_REAL128_H

#include "oshmem/core/group/collective.h"

void tsr_api_reduce_real128(const char *routine, const tsr_members_t *set, void *dest,
                            const void *source, int count, tsr_operator_t reduction);

#endif
