/* What the checker offers the hooks in a program. Programs outlive an installation, so a change to
 * this needs a new number in the function's name. */
#ifndef OSHMEM_TOOLS_HOOKS_VIEW_H
#define OSHMEM_TOOLS_HOOKS_VIEW_H

#include <stdatomic.h>
#include <tessera/base.h>

enum {
    TSR_FILTER_SHIFT = 16,
    TSR_FILTER_BYTES = 1 << 20
};

typedef struct tsr_hook_view {
    const _Atomic uint8_t *filter; /* by address: 0 where no access can matter */
    void (*access)(const void *address, size_t bytes, bool stores, void *site);
    /* Unless it only loads. It `computes` if it is arithmetic that changes the word, and so no
     * poll. */
    void (*before_atomic)(const void *address, size_t bytes, bool computes, void *site);
    void (*after_atomic)(const void *address, size_t bytes);

    /* What a thread did before a release precedes what another does after acquiring that key. A
     * thread that ends releases its pthread_t. */
    void (*release)(uintptr_t key);
    void (*acquire)(uintptr_t key);
    void (*thread_begins)(void); /* from the new thread, and first from the one that makes it */
    /* The threads synchronise in some way that is not followed. */
    void (*merge_threads)(void);
} tsr_hook_view_t;

TSR_EXPORT const tsr_hook_view_t *tsr_hook_attach_2(void);

#endif
