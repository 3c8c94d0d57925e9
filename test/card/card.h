/* The test card: a driver of the network engine that does the worst that its guarantees allow.
 *
 * It has a short queue, starts operations late and in any order, reports a put as complete before
 * it has arrived, keeps written data from memory until a read pushes it in, does atomics that do
 * not exclude the processor's, and has no wake-up event. It ends the job if anything uses memory
 * that is not registered, or takes away a page that is. This header is for test programs. */
#ifndef TEST_CARD_CARD_H
#define TEST_CARD_CARD_H

#include <dlfcn.h>
#include <stdatomic.h>
#include <stddef.h>

#define CARD_LIBRARY "mca_spml_card.so"

/* One PE's. The counts are of what the engine has started. */
typedef struct card_panel {
    atomic_size_t puts, gets, atomics, messages, flushes;
    atomic_size_t pinned; /* bytes */
    atomic_bool frozen;   /* set it, and nothing leaves: a call that waits for the network hangs */
} card_panel_t;

static inline void *card_symbol(const char *name)
{
    void *const library = dlopen(CARD_LIBRARY, RTLD_NOW | RTLD_NOLOAD);
    return library ? dlsym(library, name) : NULL;
}

#endif
