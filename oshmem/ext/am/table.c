/* Handlers by id, and peers by PE. */
#include "oshmem/ext/am/private.h"

#include <stdlib.h>

tsr_amx_t tsr_amx = {.lock = PTHREAD_MUTEX_INITIALIZER};

static tsr_amx_binding_t *free_binding(_Atomic(tsr_amx_binding_t *) *bucket)
{
    for (tsr_amx_binding_t *binding = *bucket; binding; binding = binding->next)
        if (!binding->handler)
            return binding;
    tsr_amx_binding_t *const binding = tsr_malloc(sizeof *binding);
    *binding = (tsr_amx_binding_t){.id = -1, .next = *bucket};
    *bucket = binding;
    return binding;
}

void tsr_amx_bind(int id, shmemx_am_handler_t handler)
{
    tsr_amx_binding_t *binding = tsr_amx_binding(id);
    if (!binding)
        binding = free_binding(&tsr_amx.bindings[(unsigned)id % TSR_AMX_BUCKETS]);
    binding->id = id;
    binding->handler = handler;
}

tsr_amx_peer_t *tsr_amx_meet(int pe)
{
    pthread_mutex_lock(&tsr_amx.lock);
    tsr_amx_peer_t *peer = tsr_amx.peers[pe];
    if (!peer) {
        peer = tsr_malloc(sizeof *peer);
        *peer = (tsr_amx_peer_t){.pe = pe,
                                 .mapped = tsr_state.segments[TSR_SEGMENT_WORK].mapped[pe] != NULL,
                                 .stuck_at = UINT64_MAX,
                                 .older = tsr_amx.newest,
                                 .child_of = TSR_AMX_NO_ACCOUNT};
        pthread_mutex_init(&peer->wire, NULL);
        tsr_amx.newest = peer;
        tsr_amx.peers[pe] = peer;
    }
    pthread_mutex_unlock(&tsr_amx.lock);
    return peer;
}

/* Every PE has settled, so the queues are empty. The rings go with the work memory. */
void tsr_amx_tables_free(void)
{
    while (tsr_amx.newest) {
        tsr_amx_peer_t *const peer = tsr_amx.newest;
        tsr_amx.newest = peer->older;
        pthread_mutex_destroy(&peer->wire);
        free(peer);
    }
    free((void *)tsr_amx.peers);
    tsr_amx.peers = NULL;
    free((void *)tsr_amx.watched);
    tsr_amx.watched = NULL;
    tsr_amx.watched_count = 0;
    for (size_t i = 0; i < TSR_AMX_BUCKETS; i++)
        for (tsr_amx_binding_t *binding; (binding = tsr_amx.bindings[i]);) {
            tsr_amx.bindings[i] = binding->next;
            free(binding);
        }
}
