/* Handlers by id, and peers by PE. */
#include "oshmem/ext/am/private.h"

#include <stdlib.h>
#include <string.h>

typedef struct binding {
    int id;
    shmemx_am_handler_t handler;
} binding_t;

tsr_amx_t tsr_amx = {.lock = PTHREAD_MUTEX_INITIALIZER};

static binding_t *bindings; /* by ascending id */
static size_t binding_count;

/* Of the first binding whose id is not lower. */
static size_t position(int id)
{
    size_t low = 0;
    for (size_t high = binding_count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (bindings[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

shmemx_am_handler_t tsr_amx_find(int id)
{
    const size_t at = position(id);
    return at < binding_count && bindings[at].id == id ? bindings[at].handler : NULL;
}

void tsr_amx_bind(int id, shmemx_am_handler_t handler)
{
    const size_t at = position(id);
    if (!handler) {
        binding_count--;
        memmove(bindings + at, bindings + at + 1, (binding_count - at) * sizeof *bindings);
        return;
    }
    binding_t *const grown = realloc(bindings, (binding_count + 1) * sizeof *bindings);
    if (!grown)
        tsr_fatal(NULL, "out of memory for %zu handlers.", binding_count + 1);
    bindings = grown;
    memmove(bindings + at + 1, bindings + at, (binding_count++ - at) * sizeof *bindings);
    bindings[at] = (binding_t){id, handler};
}

tsr_amx_peer_t *tsr_amx_peer(int pe)
{
    tsr_amx_peer_t *peer = tsr_amx.peers[pe];
    if (TSR_LIKELY(peer))
        return peer;
    pthread_mutex_lock(&tsr_amx.lock);
    peer = tsr_amx.peers[pe];
    if (!peer) {
        peer = tsr_malloc(sizeof *peer);
        *peer = (tsr_amx_peer_t){.pe = pe, .older = tsr_amx.newest, .child_of = TSR_AMX_NO_ACCOUNT};
        pthread_mutex_init(&peer->wire, NULL);
        tsr_amx.newest = peer;
        tsr_amx.peers[pe] = peer;
    }
    pthread_mutex_unlock(&tsr_amx.lock);
    return peer;
}

/* Every PE has settled, so the queues are empty. */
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
    free(bindings);
    bindings = NULL;
    binding_count = 0;
}
