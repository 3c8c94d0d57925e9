/* What Fortran's entry points are made of, both the generated ones and those of special.c. */
#ifndef OSHMEM_FORTRAN_ENTRY_H
#define OSHMEM_FORTRAN_ENTRY_H

#include "opal/util/binding.h"

#include <pshmemx.h>

/* NAME_ calls C's shmem_ routine and pNAME_ its twin, so a tool sees a call once, whichever of the
 * two languages it wraps. */
#define TSR_FORTRAN TSR_EXPORT __attribute__((weak))
#define TSR_FORTRAN_TWIN TSR_EXPORT

static inline void tsr_binding_restore(const tsr_binding_t *const *outer)
{
    tsr_binding = *outer;
}

/* Until the end of the block, calls of the routine `c_name` are the program's calls of `name`. */
#define TSR_BINDING(name, c_name)                                                                  \
    const tsr_binding_t binding = {name, c_name, __builtin_return_address(0)};                     \
    __attribute__((cleanup(tsr_binding_restore), unused)) const tsr_binding_t *const outer =       \
        tsr_binding;                                                                               \
    tsr_binding = &binding

#endif
