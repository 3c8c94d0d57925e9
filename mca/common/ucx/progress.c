/* Who drives the workers: the program while it waits in the library, and otherwise a thread.
 *
 * The thread sleeps on a worker's descriptor only while the program leaves that worker alone;
 * otherwise every message that the program is about to take would wake it too. While the program
 * uses UCX, the thread instead looks in on a timer: it sends what has been held, and takes over a
 * worker that was not polled since its last look. When all are idle the timer stops. */
#include "private.h"

#include <event2/event.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Microseconds. The timer slows down for as long as the program does the work. */
enum {
    TICK_MIN = 100,
    TICK_MAX = 1600
};

static struct event_base *base;
static struct event *timer;
static struct event *doorbell;
static int doorbell_fd;
static pthread_t thread;
static atomic_bool ticking;
static atomic_bool stopping;
static int tick;

/* The worker whose replies this thread is most likely to want. */
static _Thread_local unsigned last_used;

static void ring(void)
{
    eventfd_write(doorbell_fd, 1);
}

/* Sequentially consistent, like their opposites in `look`: either this sees that the timer has
 * stopped, or the thread sees the flag and goes on. */
static void raise_flag(atomic_bool *flag)
{
    if (!atomic_load(flag))
        atomic_store(flag, true);
    if (!atomic_load(&ticking) && !atomic_exchange(&ticking, true))
        ring();
}

void tsr_ucx_note_use(tsr_ucx_worker_t *worker)
{
    last_used = worker->number;
    raise_flag(&worker->used);
}

static bool poll_worker(tsr_ucx_worker_t *worker)
{
    if (pthread_mutex_trylock(&worker->lock) != 0)
        return false;
    tsr_ucx_send_held(worker, false);
    const bool any = ucp_worker_progress(worker->handle) != 0;
    pthread_mutex_unlock(&worker->lock);
    raise_flag(&worker->polled);
    return any;
}

/* NULL if that is worker 0, or was before the library last started. */
static tsr_ucx_worker_t *own_worker(void)
{
    return last_used && (int)last_used < tsr_ucx.worker_count ? tsr_ucx.workers[last_used] : NULL;
}

bool tsr_ucx_progress(void)
{
    tsr_ucx_worker_t *const own = own_worker();
    const bool any = own && poll_worker(own);
    return poll_worker(tsr_ucx.workers[0]) || any;
}

void tsr_ucx_rest(void)
{
    tsr_ucx_worker_t *const own = own_worker();
    if (own)
        own->polled = false;
    tsr_ucx.workers[0]->polled = false;
    ring();
}

/* Returns whether the worker is armed. A flood does not keep the lock from the program, nor the
 * thread from its timers. */
static bool serve(tsr_ucx_worker_t *worker)
{
    enum {
        ROUNDS = 64
    };
    ucs_status_t status = UCS_ERR_BUSY;
    for (int round = 0; round < ROUNDS && status == UCS_ERR_BUSY; round++) {
        pthread_mutex_lock(&worker->lock);
        if (ucp_worker_progress(worker->handle))
            tsr_wake(tsr_ucx.job->pe);
        else
            status = ucp_worker_arm(worker->handle);
        pthread_mutex_unlock(&worker->lock);
    }
    if (status != UCS_ERR_BUSY)
        tsr_ucx_require(status, "wait for messages");
    return status == UCS_OK;
}

static void on_arrival(evutil_socket_t fd, short what, void *argument);

static void watch(tsr_ucx_worker_t *worker, bool wanted)
{
    if (!worker->arrival) {
        int fd;
        tsr_ucx_require(ucp_worker_get_efd(worker->handle, &fd), "wait for messages");
        worker->arrival = event_new(base, fd, EV_READ | EV_PERSIST, on_arrival, worker);
    }
    if (wanted && !worker->watched)
        event_add(worker->arrival, NULL);
    else if (!wanted && worker->watched)
        event_del(worker->arrival);
    worker->watched = wanted;
}

/* A worker that is not armed yet, or has sends to finish, needs another look. */
static void take_over(tsr_ucx_worker_t *worker)
{
    const bool armed = serve(worker);
    watch(worker, armed);
    if (!armed)
        ring();
    else if (worker->in_flight)
        raise_flag(&worker->used);
}

static void on_arrival(evutil_socket_t fd, short what, void *argument)
{
    (void)fd;
    (void)what;
    tsr_ucx_worker_t *const worker = argument;
    if (worker->polled)
        watch(worker, false);
    else
        take_over(worker);
}

/* One look at every worker: on the timer, or at once if the doorbell rang. */
static void look(evutil_socket_t fd, short what, void *unused)
{
    (void)unused;
    const bool timed = what & EV_TIMEOUT;
    eventfd_t rings;
    if (!timed)
        eventfd_read(fd, &rings);
    if (stopping) {
        event_base_loopbreak(base);
        return;
    }

    bool busy = false;
    bool slower = timed;
    for (int i = 0; i < tsr_ucx.worker_count; i++) {
        tsr_ucx_worker_t *const worker = tsr_ucx.workers[i];
        const bool polled = timed ? atomic_exchange(&worker->polled, false) : worker->polled;
        const bool used = timed ? atomic_exchange(&worker->used, false) : worker->used;
        if (timed && !polled && worker->held_count > 0) {
            pthread_mutex_lock(&worker->lock);
            tsr_ucx_send_held(worker, true);
            pthread_mutex_unlock(&worker->lock);
            slower = false;
        }
        if (polled)
            watch(worker, false);
        else if (used || !worker->watched)
            take_over(worker);
        busy |= polled || used;
    }

    if (!busy) {
        ticking = false;
        for (int i = 0; i < tsr_ucx.worker_count; i++)
            busy |= tsr_ucx.workers[i]->polled || tsr_ucx.workers[i]->used;
    }
    tick = slower && busy ? (int)tsr_min(2 * (size_t)tick, TICK_MAX) : TICK_MIN;
    if (busy) {
        ticking = true;
        if (timed || !evtimer_pending(timer, NULL))
            evtimer_add(timer, (&(struct timeval){0, tick}));
    }
}

static void *run(void *unused)
{
    event_base_dispatch(base);
    return unused;
}

/* Only the thread touches libevent while it runs, so libevent needs no locks. */
void tsr_ucx_thread_start(void)
{
    struct event_config *const config = event_config_new();
    event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_PRECISE_TIMER |
                                      EVENT_BASE_FLAG_IGNORE_ENV);
    base = event_base_new_with_config(config);
    event_config_free(config);
    doorbell_fd = eventfd(1, EFD_CLOEXEC | EFD_NONBLOCK);
    if (!base || doorbell_fd < 0)
        tsr_fatal("spml/ucx", "out of file descriptors.\nRaise `ulimit -n`.");
    timer = evtimer_new(base, look, NULL);
    doorbell = event_new(base, doorbell_fd, EV_READ | EV_PERSIST, look, NULL);
    event_add(doorbell, NULL);
    tsr_ucx_liveness_watch(base);
    stopping = false;
    ticking = true;
    thread = tsr_thread_start("tessera-ucx", run, NULL);
}

void tsr_ucx_thread_stop(void)
{
    stopping = true;
    ring();
    pthread_join(thread, NULL);
    tsr_ucx_liveness_watch(NULL);
    for (int i = 0; i < tsr_ucx.worker_count; i++)
        if (tsr_ucx.workers[i]->arrival)
            event_free(tsr_ucx.workers[i]->arrival);
    event_free(timer);
    event_free(doorbell);
    event_base_free(base);
    close(doorbell_fd);
}
