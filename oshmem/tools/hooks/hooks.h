/* What the hooks' files share. Without the checker, the view stays all zeros. */
#ifndef OSHMEM_TOOLS_HOOKS_HOOKS_H
#define OSHMEM_TOOLS_HOOKS_HOOKS_H

#include "oshmem/tools/hooks/view.h"

extern __attribute__((visibility("hidden"))) tsr_hook_view_t tsr_hook_view;

/* The compiler and the linker choose the names. */
#define TSR_HOOK(result, name, ...)                                                                \
    result __tsan_##name(__VA_ARGS__);                                                             \
    result __tsan_##name(__VA_ARGS__)
#define TSR_WRAP(result, name, ...)                                                                \
    result __real_##name(__VA_ARGS__);                                                             \
    result __wrap_##name(__VA_ARGS__);                                                             \
    result __wrap_##name(__VA_ARGS__)

static inline void tsr_hook_release(const void *key)
{
    if (tsr_hook_view.filter)
        tsr_hook_view.release((uintptr_t)key);
}

static inline void tsr_hook_acquire(const void *key)
{
    if (tsr_hook_view.filter)
        tsr_hook_view.acquire((uintptr_t)key);
}

static inline void tsr_hook_merge_threads(void)
{
    if (tsr_hook_view.filter)
        tsr_hook_view.merge_threads();
}

#endif
