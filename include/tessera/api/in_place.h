/* What the inline routines are made of. Include <shmem.h>, not this file.
 *
 * Each does its operation in place if the view leads to the target, and otherwise calls the routine
 * of its own name, which also reports every error. Under gnu_inline a definition serves only for
 * inlining: the name still means the library's routine, and a program may define it again. None is
 * always_inline, so a compiler that cannot inline one just calls it. */
#ifndef TESSERA_API_IN_PLACE_H
#define TESSERA_API_IN_PLACE_H

#include "view.h"

/* A program's warnings are not meant for this code. */
#pragma GCC system_header

#define TSR_INLINE_ONLY                                                                            \
    __extension__ extern __inline                                                                  \
        __attribute__((__gnu_inline__, __artificial__, __no_instrument_function__))
#define TSR_INLINE_STEP TSR_INLINE_ONLY __attribute__((__always_inline__))

/* clang++ allows no second definition. There the inline form is an overload that wins every call
 * and has no address, which takes a pointer parameter to mark: so its fence and quiet stay calls.
 */
#if defined(__clang__) && defined(__cplusplus)
#define TSR_INLINE_BY_OVERLOAD
#define TSR_INLINE_ROUTINE                                                                         \
    extern "C++" inline __attribute__((__artificial__, __no_instrument_function__))
#define TSR_TARGET(name) const name __attribute__((__pass_object_size__(0)))
#else
#define TSR_INLINE_ROUTINE TSR_INLINE_ONLY
#define TSR_TARGET(name) name
#endif

/* As with a call, no access to memory moves across this, so none is hoisted, merged or dropped. */
#define TSR_AS_A_CALL() __asm__ __volatile__("" : : : "memory")

#define TSR_USUALLY(condition) __builtin_expect(!!(condition), 1)

/* Not 0 if a tool has taken a routine's name, by linking, preloading or --wrap: the name then has
 * another address than its pshmem_ twin. The asm keeps a compiler from deciding that by itself. */
#define TSR_WRAPPED(routine)                                                                       \
    ({                                                                                             \
        uintptr_t tsr_difference = (uintptr_t)routine ^ (uintptr_t)tsr_p##routine;                 \
        __asm__("" : "+r"(tsr_difference));                                                        \
        tsr_difference;                                                                            \
    })

/* The routine as the linker finds it, which the compiler would take for a recursion. */
#define TSR_LINKED(routine)                                                                        \
    ({                                                                                             \
        __typeof__(&routine) tsr_linked = &routine;                                                \
        __asm__ __volatile__("" : "+r"(tsr_linked));                                               \
        tsr_linked;                                                                                \
    })

#ifdef __cplusplus
extern "C" {
#endif

/* The world PE that a PE of a context is, or -1. */
TSR_INLINE_STEP int tsr_view_pe(shmem_ctx_t tsr_ctx, int tsr_pe)
{
    const tsr_view_context_t *const tsr_team = (const tsr_view_context_t *)(const void *)tsr_ctx;
    if (tsr_ctx == SHMEM_CTX_DEFAULT)
        return tsr_pe;
    if (__builtin_expect(tsr_ctx == SHMEM_CTX_INVALID || (unsigned)tsr_pe >= tsr_team->tsr_size, 0))
        return -1;
    return tsr_team->tsr_start + tsr_pe * tsr_team->tsr_stride;
}

/* Finds a PE's copy of a scalar. A PE that is not mapped fails at once, as it has the longest way
 * to go. The heap is tried first, unless the compiler knows the variable. */
TSR_INLINE_STEP int tsr_view_find(const void *tsr_address, int tsr_pe, void **tsr_copy)
{
    const int tsr_known = __builtin_object_size(tsr_address, 0) != (size_t)-1;
    const tsr_view_segment_t *const tsr_first =
        tsr_known ? &tsr_view_1->tsr_data : &tsr_view_1->tsr_heap;
    const tsr_view_segment_t *const tsr_other =
        tsr_known ? &tsr_view_1->tsr_heap : &tsr_view_1->tsr_data;
    char *const *const tsr_table = tsr_first->tsr_mapped;
    size_t tsr_index = (unsigned)tsr_pe;
    size_t tsr_offset;
    char *tsr_mapped;
    TSR_AS_A_CALL();
    if (!TSR_USUALLY(tsr_index < TSR_VIEW_PES) ||
        !TSR_USUALLY(tsr_mapped = *(tsr_table + tsr_index)))
        return 0;
    tsr_offset = (uintptr_t)tsr_address - tsr_first->tsr_base;
    if (!TSR_USUALLY(tsr_offset < tsr_first->tsr_limit)) {
        __asm__("" : "+r"(tsr_index)); /* or gcc scales it beforehand, for both tables */
        tsr_mapped = tsr_other->tsr_mapped[tsr_index];
        tsr_offset = (uintptr_t)tsr_address - tsr_other->tsr_base;
        if (!TSR_USUALLY(tsr_offset < tsr_other->tsr_limit) || !TSR_USUALLY(tsr_mapped))
            return 0;
    }
    *tsr_copy = tsr_mapped + tsr_offset;
    return 1;
}

/* The same for an atomic's operand. */
TSR_INLINE_STEP int tsr_view_find_word(const void *tsr_address, size_t tsr_width, int tsr_pe,
                                       void **tsr_copy)
{
    return tsr_view_find(tsr_address, tsr_pe, tsr_copy) && TSR_USUALLY(tsr_view_1->tsr_atomics) &&
           TSR_USUALLY((uintptr_t)tsr_address % tsr_width == 0);
}

/* Whether the default context has only loads and stores to order. The acquire pairs with the
 * release by which another thread's quiet has cleared the word. */
TSR_INLINE_STEP int tsr_view_settled(void)
{
    TSR_AS_A_CALL();
    return TSR_USUALLY(tsr_view_1->tsr_pending) &&
           TSR_USUALLY(!__atomic_load_n(tsr_view_1->tsr_pending, __ATOMIC_ACQUIRE));
}

/* On x86, clang and older gcc would make it mfence, which is slower than a locked instruction. */
TSR_INLINE_STEP void tsr_full_fence(void)
{
#ifdef __x86_64__
    int tsr_word;
    __asm__ __volatile__("lock or{l $0, %0| %0, 0}" : "=m"(tsr_word) : : "memory", "cc");
#else
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
}

#ifdef __cplusplus
}
#endif

#endif
