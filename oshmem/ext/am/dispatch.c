/* Runs the program's handlers, one at a time, and sends what they leave owing.
 *
 * Peers with work take turns. Any thread may be the dispatcher, who gives them: a thread of the
 * program that waits in the library, or else the library's own. That one is woken only for work
 * that a waiting thread did not collect itself, so PEs that are both in the library make no system
 * call.
 */
#include "opal/progress/wait.h"
#include "opal/util/clock.h"
#include "oshmem/core/rma/context.h"
#include "oshmem/ext/am/private.h"

#include <errno.h>
#include <stdlib.h>

/* After this many, a flood is left to the thread, and a wait looks at its own condition. */
enum {
    TURNS_MAX = 8192
};

/* Nanoseconds between the thread's looks at the rings. */
enum {
    TICK_MIN = 100000,
    TICK_MAX = 1000000
};

_Thread_local tsr_amx_thread_t tsr_amx_thread __attribute__((tls_model("initial-exec")));

/* With tsr_amx.lock. The first is also read without it. */
static _Atomic(tsr_amx_peer_t *) first_ready;
static tsr_amx_peer_t *last_ready;
static bool stopping;
static pthread_cond_t work = PTHREAD_COND_INITIALIZER;

static atomic_bool dispatching; /* whoever sets it is the dispatcher */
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
        first_ready = peer;
    last_ready = peer;
    if (!dispatching && !tsr_amx_thread.collecting)
        pthread_cond_signal(&work);
}

/* Gives up the lock meanwhile, as do the next four. */
static void drain(tsr_amx_peer_t *peer)
{
    if (!peer->watched || !tsr_amx_has_mail(peer))
        return;
    pthread_mutex_unlock(&tsr_amx.lock);
    tsr_amx_rings_drain(peer);
    pthread_mutex_lock(&tsr_amx.lock);
}

/* Returns whether the slots before a mark have run. One may lack credit, or be half written. */
static bool reach_mark(tsr_amx_peer_t *peer, const tsr_amx_message_t *mark)
{
    const tsr_amx_end_t *const end = &peer->in[mark->label.lane];
    uint64_t slots;
    memcpy(&slots, mark->payload, sizeof slots);
    if (slots > end->count + end->capacity)
        tsr_fatal("shmemx_am",
                  "PE %d has marked more messages than its ring holds.\n"
                  "Look for a stray store on either PE.",
                  peer->pe);
    if (end->count < slots)
        drain(peer);
    return end->count >= slots;
}

static void run_next(tsr_amx_peer_t *peer, int lane)
{
    const tsr_amx_label_t label = peer->arrived[lane].first->label;
    const bool is_mark = label.id == TSR_AMX_MARK && label.bytes == sizeof(uint64_t);
    if (is_mark && !reach_mark(peer, peer->arrived[lane].first))
        return;
    tsr_amx_message_t *const message = tsr_amx_pop(&peer->arrived[lane]);
    const uint64_t follows = message->follows;
    pthread_mutex_unlock(&tsr_amx.lock);
    if (!is_mark) {
        tsr_amx_call(peer, label, message->payload);
        peer->short_messages += tsr_amx_is_short(peer, label.bytes) && !tsr_amx_thread.excluded;
    }
    free(message);

    pthread_mutex_lock(&tsr_amx.lock);
    peer->ran[lane] += tsr_amx_cost(&label);
    if (lane == TSR_AMX_REPLY)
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
    if (!tsr_amx_send_mark(peer, TSR_AMX_REPLY, false))
        tsr_amx_send_status(peer);
    pthread_mutex_lock(&tsr_amx.lock);
}

/* Replies come first: their handlers need no credit, and they free the peer's. */
static void take_turn(tsr_amx_peer_t *peer)
{
    if (peer->arrived[TSR_AMX_REPLY].first)
        run_next(peer, TSR_AMX_REPLY);
    if (can_run_request(peer))
        run_next(peer, TSR_AMX_REQUEST);
    if (can_send_backlog(peer)) {
        pthread_mutex_unlock(&tsr_amx.lock);
        tsr_amx_send_backlog(peer);
        pthread_mutex_lock(&tsr_amx.lock);
    }
    if (owes_status(peer))
        report(peer);
    if (tsr_amx_rings_wanted(peer)) {
        const bool first = !tsr_amx.watched_count;
        pthread_mutex_unlock(&tsr_amx.lock);
        tsr_amx_rings_open(peer);
        pthread_mutex_lock(&tsr_amx.lock);
        if (first)
            pthread_cond_signal(&work);
    }
    drain(peer);
}

static bool become_dispatcher(void)
{
    return !dispatching && !atomic_exchange(&dispatching, true);
}

/* With the lock. Returns whether it did anything. */
static bool dispatch(void)
{
    if (!first_ready || !become_dispatcher())
        return false;
    for (int turn = 0; turn < TURNS_MAX && first_ready; turn++) {
        tsr_amx_peer_t *const peer = first_ready;
        atomic_store_explicit(&first_ready, peer->next_ready, memory_order_relaxed);
        take_turn(peer);
        peer->ready = false;
        tsr_amx_review(peer);
        tsr_wake(tsr_state.job.pe);
        if (tsr_amx.watched_count)
            drain(tsr_amx.watched[turn % tsr_amx.watched_count]);
    }
    atomic_store_explicit(&dispatching, false, memory_order_release);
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

static bool take_turns(void)
{
    if (!first_ready)
        return false;
    pthread_mutex_lock(&tsr_amx.lock);
    const bool any = dispatch();
    pthread_mutex_unlock(&tsr_amx.lock);
    return any;
}

/* With no lock. A peer that became ready meanwhile was left to this thread: the store and load here
 * are sequentially consistent, like their opposites in tsr_amx_schedule. */
static bool take_from_rings(void)
{
    int i = 0;
    while (i < tsr_amx.watched_count && !tsr_amx_has_mail(tsr_amx.watched[i]))
        i++;
    if (i >= tsr_amx.watched_count || !become_dispatcher())
        return false;
    bool any = false;
    for (; i < tsr_amx.watched_count; i++)
        any |= tsr_amx_rings_drain(tsr_amx.watched[i]);
    dispatching = false;
    return take_turns() || any;
}

static void brief_step(tsr_wait_t *unused)
{
    (void)unused;
    tsr_spml_progress(false);
}

/* If this thread makes a peer ready in its step, then it sees that here, or another has taken the
 * turn. */
static bool collect(tsr_wait_step_t *step, tsr_wait_t *wait)
{
    if (tsr_amx_thread.call || tsr_amx_thread.mutexes || tsr_amx_thread.excluded) {
        step(wait);
        return false;
    }
    const bool any = take_from_rings();
    tsr_amx_thread.collecting = true;
    (any ? brief_step : step)(wait);
    tsr_amx_thread.collecting = false;
    return take_turns() || any;
}

void tsr_amx_look(void)
{
    collect(brief_step, NULL);
}

/* With the lock. Nothing announces a message in a ring, so while any is watched, the thread wakes
 * on a timer, to take over from a program that has left the library. */
static void rest(uint64_t *tick, uint64_t *due)
{
    if (!tsr_amx.watched_count) {
        pthread_cond_wait(&work, &tsr_amx.lock);
        *tick = TICK_MIN;
        *due = tsr_now() + *tick;
        return;
    }
    const struct timespec until = tsr_timespec(*due);
    if (pthread_cond_clockwait(&work, &tsr_amx.lock, CLOCK_MONOTONIC, &until) != ETIMEDOUT)
        return;
    if (become_dispatcher()) {
        pthread_mutex_unlock(&tsr_amx.lock);
        tsr_amx_rings_retire();
        pthread_mutex_lock(&tsr_amx.lock);
        dispatching = false;
    }
    *tick = tsr_min(2 * *tick, TICK_MAX);
    *due = tsr_now() + *tick;
}

static void *serve(void *unused)
{
    tsr_amx_exclude_thread();
    pthread_mutex_lock(&tsr_amx.lock);
    for (uint64_t tick = TICK_MIN, due = 0; !stopping;)
        if (!dispatch())
            rest(&tick, &due);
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
