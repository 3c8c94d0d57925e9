/* Who drives the workers: the program while it waits in the library, and otherwise a thread.
 *
 * The thread sleeps on a worker's descriptor only while the program leaves that worker alone;
 * otherwise every message that the program is about to take would wake it too. While the program
 * uses the network, the thread instead looks in on a timer: it sends what has been held, and takes
 * over a worker that was not polled since its last look. When all are idle the timer stops, unless
 * the network has no descriptor: then it only slows down. */
#include "private.h"

#include <event2/event.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Microseconds. The timer slows down for as long as the thread finds nothing to do. */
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

_Thread_local unsigned tsr_net_last_used;

static void ring(void)
{
    eventfd_write(doorbell_fd, 1);
}

/* Sequentially consistent, like their opposites in `look`: either this sees that the timer has
 * stopped, or the thread sees the flag and goes on. */
static inline void raise_flag(atomic_bool *flag)
{
    if (!atomic_load(flag))
        atomic_store(flag, true);
    if (!atomic_load(&ticking) && !atomic_exchange(&ticking, true))
        ring();
}

/* The owner of a worker's lock raises no flag. It became the owner here or in a poll, and the timer
 * runs until the thread has taken the worker back. */
void tsr_net_enter_slowly(tsr_net_worker_t *worker)
{
    tsr_bias_lock(&worker->lock, false);
    raise_flag(&worker->used);
}

void tsr_net_visit(tsr_net_worker_t *worker)
{
    tsr_bias_lock(&worker->lock, true);
    raise_flag(&worker->used);
}

void tsr_net_complete(tsr_net_request_t *request)
{
    tsr_net_worker_t *const worker = request->link->worker;
    request->next_complete = worker->complete;
    worker->complete = request;
}

/* Does what follows from the driver's callbacks. */
static bool follow_up(tsr_net_worker_t *worker, bool progressed)
{
    const bool any = progressed || worker->complete;
    while (worker->complete) {
        tsr_net_request_t *const request = worker->complete;
        worker->complete = request->next_complete;
        request->finish(request);
    }
    /* A link that meets a busy driver joins the list again, for the next time. */
    tsr_net_link_t *link = worker->active;
    worker->active = NULL;
    for (tsr_net_link_t *next; link; link = next) {
        next = link->next_active;
        link->active = false;
        if (link->queue || link->urgent || link->owes_label)
            tsr_net_transmit(link);
        tsr_net_advance_rounds(link);
    }
    if (any)
        tsr_wake(tsr_net.job->pe);
    return any;
}

bool tsr_net_drive(tsr_net_worker_t *worker)
{
    return follow_up(worker, tsr_driver_progress(worker->driver));
}

/* The wait's first steps are spent here, however much else arrives meanwhile. */
void tsr_net_pause(tsr_net_worker_t *worker, tsr_wait_t *wait)
{
    const unsigned polls = tsr_net_polls(worker);
    if (wait->steps < polls && !worker->held) {
        raise_flag(&worker->polled);
        const unsigned most = worker->active ? 1 : polls - wait->steps;
        const unsigned idle = tsr_net_poll(worker, most);
        wait->steps += idle + 1;
        follow_up(worker, idle < most);
        return;
    }
    tsr_net_last_used = worker->number;
    tsr_net_leave(worker);
    tsr_wait_step(wait);
    tsr_net_enter(worker);
}

static bool poll_worker(tsr_net_worker_t *worker)
{
    if (!tsr_bias_enter(&worker->lock) && !tsr_bias_trylock(&worker->lock))
        return false;
    raise_flag(&worker->polled);
    tsr_net_send_held(worker, false);
    const bool any = tsr_net_drive(worker);
    tsr_net_leave(worker);
    return any;
}

/* NULL if that is worker 0, or was before the library last started. */
static tsr_net_worker_t *own_worker(void)
{
    const unsigned number = tsr_net_last_used;
    return number && (int)number < tsr_net.worker_count ? tsr_net.workers[number] : NULL;
}

/* What arrives before this PE knows the secret stays with the driver. */
bool tsr_net_progress(void)
{
    if (TSR_UNLIKELY(!tsr_net.attached))
        return false;
    tsr_net_worker_t *const own = own_worker();
    const bool any = own && poll_worker(own);
    return poll_worker(tsr_net.workers[0]) || any;
}

void tsr_net_rest(void)
{
    if (!tsr_net.attached)
        return;
    tsr_net_worker_t *const own = own_worker();
    if (own)
        own->polled = false;
    tsr_net.workers[0]->polled = false;
    ring();
}

static void on_arrival(evutil_socket_t fd, short what, void *argument);

static void watch(tsr_net_worker_t *worker, bool wanted)
{
    if (wanted && !worker->arrival)
        worker->arrival =
            event_new(base, worker->descriptor, EV_READ | EV_PERSIST, on_arrival, worker);
    if (wanted && !worker->watched)
        event_add(worker->arrival, NULL);
    else if (!wanted && worker->watched)
        event_del(worker->arrival);
    worker->watched = wanted;
}

/* Returns whether there was anything to do. A flood does not keep the lock from the program, nor
 * the thread from its timers. What is unfinished may end without an event, and needs another look.
 */
static bool take_over(tsr_net_worker_t *worker, bool send_held)
{
    enum {
        ROUNDS = 64
    };
    bool any = false;
    bool drained = false;
    for (int round = 0; round < ROUNDS && !drained; round++) {
        tsr_bias_lock(&worker->lock, true);
        any |= send_held && round == 0 && tsr_net_send_held(worker, true);
        bool happened = tsr_net_drive(worker);
        drained = !happened && (worker->descriptor < 0 || tsr_driver_arm(worker->driver));
        /* What came between that look and the arming raises no event. */
        if (drained && worker->descriptor >= 0) {
            happened = tsr_net_drive(worker);
            drained = !happened;
        }
        any |= happened;
        if (drained && (worker->held || worker->active || worker->complete || worker->packets ||
                        worker->operations_in_use))
            raise_flag(&worker->used);
        tsr_net_leave(worker);
    }
    watch(worker, drained && worker->descriptor >= 0);
    if (!drained)
        ring();
    return any && (send_held || worker->descriptor < 0);
}

static void on_arrival(evutil_socket_t fd, short what, void *argument)
{
    (void)fd;
    (void)what;
    tsr_net_worker_t *const worker = argument;
    if (worker->polled)
        watch(worker, false);
    else
        take_over(worker, false);
}

static bool needs_timer(const tsr_net_worker_t *worker)
{
    return worker->polled || worker->used || !worker->watched || tsr_bias_is_owned(&worker->lock);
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
    for (int i = 0; i < tsr_net.worker_count; i++) {
        tsr_net_worker_t *const worker = tsr_net.workers[i];
        const bool polled = timed ? atomic_exchange(&worker->polled, false) : worker->polled;
        const bool used = (timed ? atomic_exchange(&worker->used, false) : worker->used) ||
                          tsr_bias_is_owned(&worker->lock);
        if (polled)
            watch(worker, false);
        else if ((used || !worker->watched) && take_over(worker, timed))
            slower = false;
        busy |= polled || used || !worker->watched;
    }

    if (!busy) {
        ticking = false;
        for (int i = 0; i < tsr_net.worker_count; i++)
            busy |= needs_timer(tsr_net.workers[i]);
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
void tsr_net_thread_start(void)
{
    struct event_config *const config = event_config_new();
    event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_PRECISE_TIMER |
                                      EVENT_BASE_FLAG_IGNORE_ENV);
    base = event_base_new_with_config(config);
    event_config_free(config);
    doorbell_fd = eventfd(1, EFD_CLOEXEC | EFD_NONBLOCK);
    if (!base || doorbell_fd < 0)
        tsr_fatal(tsr_driver.where, "out of file descriptors.\nRaise `ulimit -n`.");
    timer = evtimer_new(base, look, NULL);
    doorbell = event_new(base, doorbell_fd, EV_READ | EV_PERSIST, look, NULL);
    event_add(doorbell, NULL);
    tsr_net_liveness_watch(base);
    stopping = false;
    ticking = true;
    char name[16];
    snprintf(name, sizeof name, "tessera-%s", tsr_driver.name);
    thread = tsr_thread_start(name, run, NULL);
}

/* Returns whether it has ended by the deadline, which may be NULL. */
bool tsr_net_thread_stop(const struct timespec *deadline)
{
    stopping = true;
    ring();
    return pthread_timedjoin_np(thread, NULL, deadline) == 0;
}

void tsr_net_thread_free(void)
{
    tsr_net_liveness_watch(NULL);
    for (int i = 0; i < tsr_net.worker_count; i++)
        if (tsr_net.workers[i]->arrival)
            event_free(tsr_net.workers[i]->arrival);
    event_free(timer);
    event_free(doorbell);
    event_base_free(base);
    close(doorbell_fd);
}
