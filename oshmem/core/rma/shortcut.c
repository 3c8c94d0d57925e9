#include "oshmem/core/rma/shortcut.h"

#include "mca/atomic/base/base.h"
#include "oshmem/core/memory/segment.h"

#include <stdlib.h>

tsr_shortcut_t tsr_shortcut;

static int transport;         /* the only one that has a shortcut, or -1 */
static _Atomic(void *) *none; /* by PE; it spares the fast path a test */

void tsr_shortcuts_start(void)
{
    transport = tsr_spml_find_shortcut(&tsr_shortcut.spml);
    tsr_shortcut.atomic = *tsr_atomic;
    none = tsr_calloc((size_t)tsr_state.job.npes, sizeof *none);
    tsr_shortcuts_init(&tsr_default_context);
}

void tsr_shortcuts_stop(void)
{
    tsr_shortcuts_free(&tsr_default_context);
    free((void *)none);
    tsr_shortcut = (tsr_shortcut_t){0};
}

void tsr_shortcuts_init(tsr_context_t *context)
{
    context->peers = none;
    context->atomic_peers = none;
}

void tsr_shortcuts_free(tsr_context_t *context)
{
    if (context->peers != none)
        free((void *)context->peers);
}

/* A handle stands for the checks that the fast path does not make. */
void tsr_shortcut_open(tsr_context_t *context, int pe)
{
    _Atomic(void *) *peers = context->peers;
    if (peers[pe] || !tsr_spml_of(pe)->peer || !tsr_same_program(pe))
        return;
    if (peers == none) {
        _Atomic(void *) *const own = tsr_calloc((size_t)tsr_state.job.npes, sizeof *own);
        if (atomic_compare_exchange_strong(&context->peers, &peers, own))
            peers = own;
        else
            free((void *)own);
        if (tsr_shortcut.atomic.peer_post)
            context->atomic_peers = peers;
    }
    void *const state = tsr_ctx_transport(&context->routes, transport);
    tsr_ctx_touch(&context->routes, transport);
    peers[pe] = tsr_shortcut.spml.peer(state, pe);
}
