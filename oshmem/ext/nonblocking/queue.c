/* A team's non-blocking collectives wait in a queue, and run in order through the ordinary chain of
 * a shadow group. That has the team's members but messages and modules of its own, so blocking
 * calls on the team may run at the same time.
 *
 * PEs may start work on different teams in different orders, so no queue may wait for another: each
 * that has work gets a thread from a pool. A program's thread that waits for a queue before a
 * pool's thread has taken it runs the calls itself.
 *
 * One lock guards everything here. It also hands the buffers and the shadow from thread to thread.
 */
#include "oshmem/ext/nonblocking/queue.h"

#include "mca/scoll/base/base.h"
#include "opal/util/clock.h"
#include "oshmem/core/group/group.h"
#include "oshmem/core/state/events.h"
#include "oshmem/ext/am/am.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/queue.h>

enum {
    /* An idle thread sleeps this long before it ends, so loops reuse it. */
    LINGER = TSR_NS_PER_SECOND / 20,
    SHADOW_DETAIL = 1, /* a team's own key has 0 */
};

typedef struct entry {
    tsr_coll_t call;
    STAILQ_ENTRY(entry) link;
} entry_t;

/* A queue outlives its team, and serves a later one, so that old handles still find their tally. */
typedef struct tsr_queue {
    uint32_t index;
    tsr_tally_t tally;
    tsr_group_t *shadow;
    STAILQ_HEAD(, entry) entries; /* those that have not begun */
    bool running;
    pthread_cond_t advanced;
    TAILQ_ENTRY(tsr_queue) link; /* in `ready` or `unused` */
} queue_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static queue_t **queues;
static uint32_t queue_count;
static uint32_t queues_in_use;
static bool listening;
static TAILQ_HEAD(, tsr_queue) unused = TAILQ_HEAD_INITIALIZER(unused);

/* The queues that have entries and are not running. There are never fewer idle threads. */
static TAILQ_HEAD(, tsr_queue) ready = TAILQ_HEAD_INITIALIZER(ready);
static unsigned ready_count;

static struct {
    unsigned threads;
    unsigned idle;
    pthread_cond_t wanted;
    pthread_cond_t shrunk;
    bool has_ended;
    pthread_t ended; /* the last to end, which has joined the one before */
} pool = {.wanted = PTHREAD_COND_INITIALIZER, .shrunk = PTHREAD_COND_INITIALIZER};

static void take(queue_t *queue)
{
    TAILQ_REMOVE(&ready, queue, link);
    ready_count--;
    queue->running = true;
}

/* Gives up the lock meanwhile. Attaching communicates, so it is part of the first call. */
static void run_next(queue_t *queue)
{
    entry_t *const entry = STAILQ_FIRST(&queue->entries);
    STAILQ_REMOVE_HEAD(&queue->entries, link);
    pthread_mutex_unlock(&lock);
    tsr_activity_collective(entry->call.routine, queue->shadow);
    if (!queue->shadow->chain)
        tsr_scoll_attach(queue->shadow);
    tsr_scoll_run(queue->shadow, &entry->call);
    tsr_activity_end();
    free(entry);
    pthread_mutex_lock(&lock);
    /* Pairs with tsr_tally_pending. */
    atomic_fetch_add_explicit(&queue->tally.ended, 1, memory_order_release);
    pthread_cond_broadcast(&queue->advanced);
}

/* Returns NULL when the thread is to end. */
static queue_t *await_work(void)
{
    const uint64_t end = tsr_now() + LINGER;
    const struct timespec deadline = tsr_timespec(end);
    while (TAILQ_EMPTY(&ready) && queues_in_use > 0 &&
           pthread_cond_clockwait(&pool.wanted, &lock, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    pool.idle--;
    return TAILQ_FIRST(&ready);
}

/* A thread that has ended needs the lock no more. */
static void join_ended(void)
{
    if (pool.has_ended)
        pthread_join(pool.ended, NULL);
    pool.has_ended = false;
}

static void *serve(void *nothing)
{
    tsr_amx_exclude_thread();
    pthread_mutex_lock(&lock);
    for (queue_t *queue; (queue = await_work()); pool.idle++) {
        take(queue);
        while (!STAILQ_EMPTY(&queue->entries))
            run_next(queue);
        queue->running = false;
    }
    join_ended();
    pool.ended = pthread_self();
    pool.has_ended = true;
    pool.threads--;
    pthread_cond_broadcast(&pool.shrunk);
    pthread_mutex_unlock(&lock);
    return nothing;
}

static void offer(queue_t *queue)
{
    TAILQ_INSERT_TAIL(&ready, queue, link);
    if (++ready_count <= pool.idle) {
        pthread_cond_signal(&pool.wanted);
        return;
    }
    pool.idle++;
    pool.threads++;
    tsr_thread_start("tessera-coll", serve, NULL);
}

/* The thread that runs a queue also drives the transports, so others can simply sleep. */
static void wait_for(queue_t *queue, uint32_t number)
{
    while (queue->running && tsr_tally_pending(&queue->tally, number))
        pthread_cond_wait(&queue->advanced, &lock);
    if (!tsr_tally_pending(&queue->tally, number))
        return;
    take(queue);
    while (tsr_tally_pending(&queue->tally, number))
        run_next(queue);
    queue->running = false;
    if (!STAILQ_EMPTY(&queue->entries))
        offer(queue);
}

/* Collective, and with the lock. The threads go with the last queue, and so before the library
 * stops. */
static void release(queue_t *queue)
{
    pthread_mutex_unlock(&lock);
    tsr_group_free(queue->shadow);
    pthread_mutex_lock(&lock);
    queue->shadow = NULL;
    TAILQ_INSERT_TAIL(&unused, queue, link);
    if (--queues_in_use == 0)
        pthread_cond_broadcast(&pool.wanted);
    while (queues_in_use == 0 && pool.threads > 0)
        pthread_cond_wait(&pool.shrunk, &lock);
    join_ended();
}

/* A team's end, and the PE's, end the calls that were started. */
static void on_event(tsr_event_t event, const char *routine, tsr_group_t *team)
{
    if (event == TSR_EVENT_COLLECTIVE || event == TSR_EVENT_BARRIER)
        return;
    pthread_mutex_lock(&lock);
    if (event == TSR_EVENT_LEAVE) {
        for (uint32_t i = 0; i < queue_count; i++)
            wait_for(queues[i], queues[i]->tally.begun);
    } else if (event == TSR_EVENT_STOP) {
        for (uint32_t i = 0; i < queue_count; i++)
            if (queues[i]->shadow)
                release(queues[i]);
        listening = false;
    } else if (tsr_core_group(team)->queue) {
        queue_t *const queue = tsr_core_group(team)->queue;
        wait_for(queue, queue->tally.begun);
        tsr_activity_collective(routine, queue->shadow);
        release(queue);
    }
    pthread_mutex_unlock(&lock);
}

static queue_t *new_queue(void)
{
    queue_t **const longer = reallocarray(queues, queue_count + 1, sizeof(queue_t *));
    if (!longer)
        tsr_fatal(NULL, "out of memory for a team's non-blocking collectives.");
    queues = longer;
    queue_t *const queue = tsr_calloc(1, sizeof *queue);
    queue->index = queue_count;
    STAILQ_INIT(&queue->entries);
    pthread_cond_init(&queue->advanced, NULL);
    queues[queue_count++] = queue;
    return queue;
}

static queue_t *queue_of(tsr_group_t *team)
{
    tsr_core_group_t *const core = tsr_core_group(team);
    if (core->queue)
        return core->queue;
    static tsr_listener_t listener = {.notify = on_event};
    if (!listening)
        tsr_listen(&listener);
    listening = true;
    queue_t *queue = TAILQ_FIRST(&unused);
    if (queue)
        TAILQ_REMOVE(&unused, queue, link);
    else
        queue = new_queue();
    queue->shadow =
        tsr_group_of_ranks((tsr_group_key_t){core->key.id, SHADOW_DETAIL}, team, 0, 1, team->size);
    core->queue = queue;
    /* A release that waits for the pool to empty must not wait for this team's work. */
    if (queues_in_use++ == 0)
        pthread_cond_broadcast(&pool.shrunk);
    return queue;
}

void tsr_queue_add(tsr_group_t *team, const tsr_coll_t *call, void **request)
{
    if (!request)
        tsr_fatal(call->routine,
                  "request is NULL.\nPass the address of a "
                  "shmemx_request_handle_t: a quiet does not complete a collective.");
    entry_t *const entry = tsr_malloc(sizeof *entry);
    entry->call = *call;
    pthread_mutex_lock(&lock);
    queue_t *const queue = queue_of(team);
    const bool was_idle = !queue->running && STAILQ_EMPTY(&queue->entries);
    STAILQ_INSERT_TAIL(&queue->entries, entry, link);
    *request = tsr_request_pack(
        (tsr_request_t){TSR_REQUEST_COLLECTIVE, queue->index, tsr_tally_begin(&queue->tally)});
    if (was_idle)
        offer(queue);
    pthread_mutex_unlock(&lock);
}

bool tsr_queue_complete(const char *routine, tsr_request_t request, bool block)
{
    if (block)
        tsr_announce(TSR_EVENT_COLLECTIVE, routine, NULL);
    pthread_mutex_lock(&lock);
    queue_t *const queue = request.stream < queue_count ? queues[request.stream] : NULL;
    if (queue && block)
        wait_for(queue, request.number);
    pthread_mutex_unlock(&lock);
    if (!queue)
        tsr_request_unknown(routine, request);
    /* Programs test in loops, and the queue's thread may share the caller's processor. */
    if (tsr_tally_pending(&queue->tally, request.number))
        sched_yield();
    return !tsr_tally_pending(&queue->tally, request.number);
}
