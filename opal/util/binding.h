/* The Fortran call that a thread is in. A Fortran routine calls a C one, and messages, the checker
 * and the profiler name the former and its caller. */
#ifndef OPAL_UTIL_BINDING_H
#define OPAL_UTIL_BINDING_H

#include <string.h>
#include <tessera/base.h>

typedef struct tsr_binding {
    const char *routine;   /* as the program spells it */
    const char *c_routine; /* what that calls; anything else is a handler's or a wrapper's call */
    void *site;            /* the return address in the program */
} tsr_binding_t;

TSR_EXPORT extern _Thread_local const tsr_binding_t *tsr_binding
    __attribute__((tls_model("initial-exec")));

static inline bool tsr_is_bound(const char *c_routine)
{
    return TSR_UNLIKELY(tsr_binding) && strcmp(tsr_binding->c_routine, c_routine) == 0;
}

static inline const char *tsr_program_routine(const char *c_routine)
{
    return tsr_is_bound(c_routine) ? tsr_binding->routine : c_routine;
}

static inline void *tsr_program_site(const char *c_routine, void *c_site)
{
    return tsr_is_bound(c_routine) ? tsr_binding->site : c_site;
}

#endif
