#include "oshmem/core/rma/view.h"

#include "oshmem/core/rma/context.h"

#include <dlfcn.h>
#include <string.h>
#include <tessera/api/view.h>

/* No other data shares its first cache lines, which every thread reads all the time. */
static _Alignas(128) tsr_view_t view;

const tsr_view_t *const tsr_view_1 = &view;

/* The linker's name for the library's first byte. Its code lies between that and `view`. */
extern TSR_HIDDEN const char __ehdr_start[]; /* NOLINT(*-reserved-identifier,cert-dcl*) */

/* An inline routine finds a tool by comparing its own address with its pshmem_ twin's. That misses
 * one that takes both names, as the checker does. */
static bool twin_is_taken(void)
{
    static const char names[] =
#include "oshmem/core/rma/twins.inc"
        ;
    for (const char *name = names; name < names + sizeof names - 1; name += strlen(name) + 1) {
        const uintptr_t found = (uintptr_t)dlsym(RTLD_DEFAULT, name);
        if (found < (uintptr_t)__ehdr_start || found > (uintptr_t)&view)
            return true;
    }
    return false;
}

static void show(tsr_view_segment_t *shown, int index, bool open)
{
    const tsr_segment_t *const segment = &tsr_state.segments[index];
    shown->tsr_base = (uintptr_t)segment->base;
    shown->tsr_limit = open ? tsr_state.scalar_limits[index] : 0;
    for (int i = 0; i < tsr_state.job.local_count; i++) {
        const int pe = tsr_state.job.local_pes[i];
        if (pe < TSR_VIEW_PES)
            shown->tsr_mapped[pe] = open ? segment->mapped[pe] : NULL;
    }
}

void tsr_view_update(void)
{
    const bool open = tsr_state.rma_npes > 0 && !twin_is_taken();
    view.tsr_pending = open ? (const unsigned *)&tsr_default_context.routes.dirty : NULL;
    view.tsr_atomics = tsr_state.atomic_npes > 0;
    show(&view.tsr_heap, TSR_SEGMENT_HEAP, open);
    show(&view.tsr_data, TSR_SEGMENT_STATIC, open);
}
