/* What the tools share that are preloaded in front of the library: the checker, the hostile
 * network. */
#ifndef OSHMEM_TOOLS_INTERPOSE_INTERPOSE_H
#define OSHMEM_TOOLS_INTERPOSE_INTERPOSE_H

#include <pshmemx.h>
#include <stdatomic.h>
#include <sys/types.h>
#include <tessera/base.h>

/* A tool defines the profiling names too, so that it sees what a program's own wrappers pass
 * on. This is the next tool's routine of a name, or the library's. */
#define TSR_REAL(name)                                                                             \
    __extension__({                                                                                \
        static void *_Atomic found;                                                                \
        void *const known = atomic_load_explicit(&found, memory_order_relaxed);                    \
        (__typeof__(&name))(known ? known : tsr_resolve(&found, #name));                           \
    })
#define TSR_ALIAS(name) extern __typeof__(p##name) name __attribute__((weak, alias("p" #name)))

/* A tool is loaded with the program, so its thread-local data needs no call to find. */
#define TSR_PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))
#define TSR_MILLISECOND UINT64_C(1000000)

void *tsr_resolve(void *_Atomic *found, const char *name);
/* Whether a thread of this process is one of the library's. */
bool tsr_named_as_ours(pid_t id);

/* count * width, or SIZE_MAX. */
static inline size_t tsr_chk_bytes(size_t count, size_t width)
{
    size_t bytes;
    return __builtin_mul_overflow(count, width, &bytes) ? SIZE_MAX : bytes;
}

static inline uint64_t tsr_chk_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

#endif
