/* Prints a line for each call of program.c that it sees. It takes the routines' own names, or with
 * -DWRAP those of the linker's --wrap.
 *
 * With -DUNSEEN too, the pshmem_ twins are wrapped by the same functions. The inline routines then
 * find no tool, and so it prints only the calls that they leave to the library. */
#include <pshmem.h>
#include <stdio.h>

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*,bugprone-macro-parentheses) */
#ifdef WRAP
#define TOOL(result, name, parameters, call)                                                       \
    result __real_##name parameters;                                                               \
    result __wrap_##name parameters                                                                \
    {                                                                                              \
        puts(#name);                                                                               \
        call(__real_##name);                                                                       \
    }                                                                                              \
    TWIN(name)
#else
#define TOOL(result, name, parameters, call)                                                       \
    result name parameters                                                                         \
    {                                                                                              \
        puts(#name);                                                                               \
        call(p##name);                                                                             \
    }
#endif

#ifdef UNSEEN
#define TWIN(name) __typeof__(name) __wrap_p##name __attribute__((alias("__wrap_" #name)));
#else
#define TWIN(name)
#endif

#define NOTHING(routine) routine()
#define PUT(routine) routine(dest, value, pe)
#define CTX_PUT(routine) routine(ctx, dest, value, pe)
#define GET(routine) return routine(source, pe)
#define FETCH_ADD(routine) return routine(dest, value, pe)

#ifdef __cplusplus
extern "C" {
#endif
TOOL(void, shmem_fence, (void), NOTHING)
TOOL(void, shmem_quiet, (void), NOTHING)
TOOL(void, shmem_long_p, (long *dest, long value, int pe), PUT)
TOOL(void, shmem_ctx_long_p, (shmem_ctx_t ctx, long *dest, long value, int pe), CTX_PUT)
TOOL(long, shmem_long_g, (const long *source, int pe), GET)
TOOL(long, shmem_long_atomic_fetch_add, (long *dest, long value, int pe), FETCH_ADD)
#ifdef __cplusplus
}
#endif
/* NOLINTEND(*-reserved-identifier,cert-dcl*,bugprone-macro-parentheses) */
