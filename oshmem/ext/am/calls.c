/* The routines that a program calls: their checks, and every wait for a peer's handlers. */
#include "opal/progress/wait.h"
#include "oshmem/core/diagnosis/checker.h"
#include "oshmem/core/group/collective.h"
#include "oshmem/core/rma/context.h"
#include "oshmem/core/state/events.h"
#include "oshmem/ext/am/private.h"

#include <sched.h>

/* From the first attach until finalize. Outside that time there is no thread and no memory. */
static atomic_bool in_use;

static void refuse_handler(const char *routine)
{
    if (tsr_amx_thread.call)
        tsr_fatal(routine,
                  "called inside the active-message handler with id %d.\n"
                  "A handler may not call a collective or wait for other handlers. Set a flag "
                  "there, and make the call in the program.",
                  tsr_amx_thread.call->label.id);
}

static void settle(const char *routine);

static void stop(void)
{
    tsr_amx_dispatch_stop();
    in_use = false;
    pthread_mutex_lock(&tsr_amx.lock);
    tsr_amx_tables_free();
    pthread_mutex_unlock(&tsr_amx.lock);
}

static void on_event(tsr_event_t event, const char *routine, tsr_group_t *team)
{
    (void)team;
    if (event == TSR_EVENT_COLLECTIVE)
        refuse_handler(routine);
    else if (event == TSR_EVENT_BARRIER)
        settle(routine);
    else if (event == TSR_EVENT_STOP)
        stop();
}

static void start(void)
{
    static tsr_listener_t listener = {.notify = on_event};
    tsr_amx.peers = tsr_calloc(tsr_state.npes, sizeof *tsr_amx.peers);
    tsr_amx.watched = tsr_calloc((size_t)tsr_state.job.local_count, sizeof *tsr_amx.watched);
    tsr_amx_listen();
    tsr_amx_dispatch_start();
    tsr_spml_serve();
    in_use = true;
    tsr_listen(&listener);
}

TSR_INLINE void check_id(const char *routine, int id)
{
    tsr_require_running(routine);
    if (id < 0)
        tsr_fatal(routine, "the handler id %d is negative.\nUse an id from 0 up.", id);
}

TSR_INLINE void check_message(const char *routine, int id, const void *payload, size_t bytes)
{
    check_id(routine, id);
    if (bytes > TSR_AMX_PAYLOAD_MAX)
        tsr_fatal(routine, "nbytes is %td, which is no object's size.", (ptrdiff_t)bytes);
    if (bytes)
        tsr_check_buffer(routine, "payload", payload);
}

void tsr_api_am_attach(const char *routine, int id, shmemx_am_handler_t handler)
{
    check_id(routine, id);
    refuse_handler(routine);
    if (!handler)
        tsr_fatal(routine, "the handler for id %d is NULL.", id);
    if (!in_use)
        start();
    pthread_mutex_lock(&tsr_amx.lock);
    const bool taken = tsr_amx_find(id);
    if (!taken)
        tsr_amx_bind(id, handler);
    pthread_mutex_unlock(&tsr_amx.lock);
    if (taken)
        tsr_fatal(routine,
                  "the handler id %d is already attached.\n"
                  "Use another id, or call shmemx_am_detach first.",
                  id);
    tsr_api_barrier(routine, TSR_TEAM(SHMEM_TEAM_WORLD));
}

void tsr_api_am_detach(const char *routine, int id)
{
    check_id(routine, id);
    pthread_mutex_lock(&tsr_amx.lock);
    const bool attached = tsr_amx_find(id);
    if (attached)
        tsr_amx_bind(id, NULL);
    pthread_mutex_unlock(&tsr_amx.lock);
    if (!attached)
        tsr_fatal(routine, "the handler id %d is not attached.\nDetach each id once.", id);
}

/* The backlog counts, so a program cannot add to it faster than it drains. */
static bool must_wait(const tsr_amx_peer_t *peer, uint64_t issued)
{
    return peer->acknowledged[TSR_AMX_REQUEST] + TSR_AMX_WINDOW <= issued || peer->congested;
}

static void await_credit(const tsr_amx_peer_t *peer)
{
    const uint64_t issued = peer->issued;
    for (tsr_wait_t wait = {0}; must_wait(peer, issued);)
        tsr_wait_idle(&wait);
}

void tsr_amx_repay(void)
{
    tsr_amx_thread.overdrawn = false;
    for (const tsr_amx_peer_t *peer = tsr_amx.newest; peer; peer = peer->older)
        await_credit(peer);
}

static __attribute__((noinline)) void request(tsr_amx_peer_t *peer, int id, const void *payload,
                                              size_t bytes)
{
    /* A handler's request is on an account, which needs its position. */
    if (!tsr_amx_thread.call && tsr_amx_is_short(peer, bytes) &&
        tsr_amx_rings_request(peer, id, payload, bytes))
        return;
    /* A handler, or a thread that keeps handlers out, must not wait for the peer's handlers: they
     * may be waiting for ours in the same way. */
    if (!tsr_amx_thread.call && !tsr_amx_thread.mutexes)
        await_credit(peer);
    else if (!tsr_amx_thread.call)
        tsr_amx_thread.overdrawn |= must_wait(peer, peer->issued);
    tsr_amx_send_request(peer, id, payload, bytes);
}

void tsr_api_am_request(const char *routine, int pe, int id, const void *payload, size_t bytes)
{
    check_message(routine, id, payload, bytes);
    if (TSR_UNLIKELY((unsigned)pe >= tsr_state.npes))
        tsr_check_pe(routine, SHMEM_CTX_DEFAULT, pe);
    if (!in_use)
        tsr_fatal(routine,
                  "the handler id %d is not attached, nor is any other.\n"
                  "Call shmemx_am_attach on all PEs first.",
                  id);
    tsr_amx_peer_t *const peer = tsr_amx_peer(pe);
    if (TSR_UNLIKELY(tsr_amx_thread.call || !tsr_amx_rings_try(peer, id, payload, bytes)))
        request(peer, id, payload, bytes);
}

int tsr_check_sender(void)
{
    return tsr_amx_thread.call ? tsr_amx_thread.call->peer->pe : -1;
}

void tsr_api_am_reply(const char *routine, int id, const void *payload, size_t bytes,
                      shmemx_am_token_t token)
{
    check_message(routine, id, payload, bytes);
    tsr_amx_call_t *const call = tsr_amx_thread.call;
    if (!call)
        tsr_fatal(routine, "called outside a handler.\n"
                           "To answer after the handler has returned, use shmemx_am_request.");
    if (token != call->token)
        tsr_fatal(routine,
                  "the token is not the one that the handler with id %d was called with.\n"
                  "A token is valid only until its handler returns.",
                  call->label.id);
    if (call->label.lane == TSR_AMX_REPLY)
        tsr_fatal(routine,
                  "the handler with id %d is handling a reply from PE %d, which cannot be replied "
                  "to.\nUse shmemx_am_request.",
                  call->label.id, call->peer->pe);
    if (call->replied)
        tsr_fatal(routine,
                  "a second reply from the handler with id %d to PE %d.\n"
                  "A request has at most one. Send more with shmemx_am_request.",
                  call->label.id, call->peer->pe);
    call->replied = true;
    if (!tsr_amx_is_short(call->peer, bytes) || !tsr_amx_rings_reply(call, id, payload, bytes))
        tsr_amx_send_reply(call, id, payload, bytes);
}

/* Peers acknowledge only when they are asked or credit runs low, so ask them all and then wait.
 * The goals are fixed positions, which other threads' floods cannot keep out of reach. */
static void quiet(const char *routine)
{
    refuse_handler(routine);
    tsr_amx_peer_t *const newest = tsr_amx.newest;
    for (tsr_amx_peer_t *peer = newest; peer; peer = peer->older) {
        if (tsr_amx_send_mark(peer, TSR_AMX_REQUEST, true) || peer->issued == peer->asking)
            continue;
        pthread_mutex_lock(&tsr_amx.lock);
        peer->asking = peer->issued;
        const bool unheard = peer->acknowledged[TSR_AMX_REQUEST] < peer->asking;
        pthread_mutex_unlock(&tsr_amx.lock);
        if (unheard)
            tsr_amx_send_status(peer);
    }
    for (const tsr_amx_peer_t *peer = newest; peer; peer = peer->older) {
        const uint64_t goal = peer->asking;
        for (tsr_wait_t wait = {0}; peer->complete < goal;)
            tsr_wait_idle(&wait);
    }
}

void tsr_api_am_quiet(const char *routine)
{
    tsr_require_running(routine);
    if (in_use)
        quiet(routine);
}

/* A quiet that also waits for whatever handlers sent on account of this PE's requests. */
static void settle(const char *routine)
{
    tsr_require_running(routine);
    quiet(routine);
    for (tsr_wait_t wait = {0}; tsr_amx.open[TSR_AMX_OWN];)
        tsr_wait_idle(&wait);
}

/* If another thread has the work, it may need this processor to do it. */
void tsr_api_am_poll(const char *routine)
{
    tsr_require_running(routine);
    tsr_wait_poll();
    if (in_use && !tsr_amx_thread.call && tsr_amx_busy())
        sched_yield();
}
