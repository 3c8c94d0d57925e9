/* Runs the program's handlers, one at a time, and sends what they leave owing.
 *
 * Peers with work take turns. Any thread may be the one that gives them: a thread of the program
 * that waits in the library, or else the library's own. That one is woken only for work that a
 * waiting thread did not collect itself, so PEs that are both in the library make no system call.
 */
#include "opal/progress/wait.h"
#include "oshmem/core/rma/context.h"
#include "oshmem/ext/am/private.h"

#include <stdlib.h>

/* After this many, a flood is left to the thread, and a wait looks at its own condition. */
enum {
    TURNS_MAX = 8192
};

_Thread_local tsr_amx_thread_t tsr_amx_thread;

/* With tsr_amx.lock. The atomics are also read without it, as hints. */
static _Atomic(tsr_amx_peer_t *) first_ready;
static tsr_amx_peer_t *last_ready;
static atomic_bool dispatching;
static bool stopping;
static uintptr_t calls;
static pthread_cond_t work = PTHREAD_COND_INITIALIZER;

static pthread_t thread;

/* A handler cannot wait for the credit to reply: the peer's might be doing the same, and then
 * neither would take the replies that free it. So the request waits instead. */
static bool can_run_request(const tsr_amx_peer_t *peer)
{
    return peer->arrived[TSR_AMX_REQUEST].first && tsr_amx_has_credit(peer, TSR_AMX_REPLY);
}

static bool can_send_backlog(const tsr_amx_peer_t *peer)
{
    return peer->backlog.first && tsr_amx_has_credit(peer, TSR_AMX_REQUEST);
}

static bool can_leave_parent(const tsr_amx_peer_t *peer)
{
    return peer == tsr_amx.parent && tsr_amx.open[TSR_AMX_RELAYED] == 0;
}

/* A peer without credit has a whole window unacknowledged, so telling at half is enough. */
static bool owes_status(const tsr_amx_peer_t *peer)
{
    for (int lane = 0; lane < TSR_AMX_LANES; lane++)
        if (peer->ran[lane] - peer->told[lane] >= TSR_AMX_WINDOW / 2)
            return true;
    if (peer->told[TSR_AMX_REQUEST] < peer->asked && peer->asked <= peer->ran[TSR_AMX_REQUEST])
        return true;
    if (peer->told_congested && !tsr_amx.congested)
        return true;
    return (peer->reply_held && !can_run_request(peer)) || can_leave_parent(peer);
}

void tsr_amx_schedule(tsr_amx_peer_t *peer)
{
    if (peer->ready || !(peer->arrived[TSR_AMX_REPLY].first || can_run_request(peer) ||
                         can_send_backlog(peer) || owes_status(peer)))
        return;
    peer->ready = true;
    peer->next_ready = NULL;
    if (first_ready)
        last_ready->next_ready = peer;
    else
        atomic_store_explicit(&first_ready, peer, memory_order_relaxed);
    last_ready = peer;
    if (!dispatching && !tsr_amx_thread.collecting)
        pthread_cond_signal(&work);
}

/* Gives up the lock meanwhile, as do the next two. */
static void run(tsr_amx_peer_t *peer, tsr_amx_message_t *message)
{
    const tsr_amx_label_t label = message->label;
    const uint64_t follows = message->follows;
    const shmemx_am_handler_t handler = tsr_amx_find(label.id);
    /* A number and not an address, so that a token kept from an earlier call never matches. */
    tsr_amx_call_t call = {peer, label, (shmemx_am_token_t)++calls, false};
    pthread_mutex_unlock(&tsr_amx.lock);
    if (!handler)
        tsr_fatal(label.lane == TSR_AMX_REPLY ? "shmemx_am_reply" : "shmemx_am_request",
                  "PE %d sent a message for the handler id %d, which is not attached here.\n"
                  "Attach it on all PEs first, and detach it only after a barrier.",
                  peer->pe, label.id);

    tsr_amx_thread.call = &call;
    handler(message->payload, label.bytes, peer->pe, call.token);
    tsr_amx_thread.call = NULL;
    if (tsr_amx_thread.mutexes)
        tsr_fatal("shmemx_am_mutex_lock",
                  "the handler with id %d returned with a mutex locked.\nUnlock it first.",
                  label.id);
    free(message);

    pthread_mutex_lock(&tsr_amx.lock);
    peer->ran[label.lane] += tsr_amx_cost(&label);
    if (label.lane == TSR_AMX_REPLY)
        peer->answered = follows;
    /* Pairs with the release in tsr_spml_quiet_slow. */
    else if (!atomic_load_explicit(&tsr_default_context.routes.dirty, memory_order_acquire))
        peer->finished = peer->ran[TSR_AMX_REQUEST];
}

/* This PE may be in a barrier already, past its own quiet. So the puts that handlers made are
 * completed here, before the peer hears that it need wait no longer. */
static void report(tsr_amx_peer_t *peer)
{
    const bool leaving = can_leave_parent(peer);
    if (leaving || peer->finished != peer->ran[TSR_AMX_REQUEST]) {
        pthread_mutex_unlock(&tsr_amx.lock);
        tsr_spml_quiet(&tsr_default_context.routes);
        pthread_mutex_lock(&tsr_amx.lock);
        peer->finished = peer->ran[TSR_AMX_REQUEST];
    }
    if (leaving)
        tsr_amx.parent = NULL;
    pthread_mutex_unlock(&tsr_amx.lock);
    tsr_amx_send_status(peer);
    pthread_mutex_lock(&tsr_amx.lock);
}

/* Replies come first: their handlers need no credit, and they free the peer's. */
static void take_turn(tsr_amx_peer_t *peer)
{
    if (peer->arrived[TSR_AMX_REPLY].first)
        run(peer, tsr_amx_pop(&peer->arrived[TSR_AMX_REPLY]));
    if (can_run_request(peer))
        run(peer, tsr_amx_pop(&peer->arrived[TSR_AMX_REQUEST]));
    if (can_send_backlog(peer)) {
        pthread_mutex_unlock(&tsr_amx.lock);
        tsr_amx_send_backlog(peer);
        pthread_mutex_lock(&tsr_amx.lock);
    }
    if (owes_status(peer))
        report(peer);
}

/* With the lock. Returns whether it did anything. */
static bool dispatch(void)
{
    if (dispatching || !first_ready)
        return false;
    atomic_store_explicit(&dispatching, true, memory_order_relaxed);
    for (int turn = 0; turn < TURNS_MAX && first_ready; turn++) {
        tsr_amx_peer_t *const peer = first_ready;
        atomic_store_explicit(&first_ready, peer->next_ready, memory_order_relaxed);
        take_turn(peer);
        peer->ready = false;
        tsr_amx_review(peer);
        tsr_wake(tsr_state.job.pe);
    }
    atomic_store_explicit(&dispatching, false, memory_order_relaxed);
    if (first_ready)
        pthread_cond_signal(&work);
    return true;
}

bool tsr_amx_busy(void)
{
    return dispatching || first_ready;
}

void tsr_amx_exclude_thread(void)
{
    tsr_amx_thread.excluded = true;
}

/* If this thread makes a peer ready in its step, then it sees that here, or another has taken the
 * turn. */
static bool collect(tsr_wait_step_t *step, tsr_wait_t *wait)
{
    tsr_amx_thread.collecting =
        !tsr_amx_thread.call && !tsr_amx_thread.mutexes && !tsr_amx_thread.excluded;
    step(wait);
    if (!tsr_amx_thread.collecting)
        return false;
    tsr_amx_thread.collecting = false;
    if (!atomic_load_explicit(&first_ready, memory_order_relaxed))
        return false;
    pthread_mutex_lock(&tsr_amx.lock);
    const bool any = dispatch();
    pthread_mutex_unlock(&tsr_amx.lock);
    return any;
}

static void *serve(void *unused)
{
    pthread_mutex_lock(&tsr_amx.lock);
    while (!stopping)
        if (!dispatch())
            pthread_cond_wait(&work, &tsr_amx.lock);
    pthread_mutex_unlock(&tsr_amx.lock);
    return unused;
}

void tsr_amx_dispatch_start(void)
{
    first_ready = NULL;
    stopping = false;
    thread = tsr_thread_start("tessera-am", serve, NULL);
    tsr_wait_set_idle_callback(collect);
}

void tsr_amx_dispatch_stop(void)
{
    tsr_wait_set_idle_callback(NULL);
    pthread_mutex_lock(&tsr_amx.lock);
    stopping = true;
    pthread_cond_signal(&work);
    pthread_mutex_unlock(&tsr_amx.lock);
    pthread_join(thread, NULL);
}
