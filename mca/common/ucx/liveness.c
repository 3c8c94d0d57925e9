/* Notices peers that are gone.
 *
 * A closed connection is reported after a moment, which lets the launcher name the first failure
 * and keep its status. A cut link closes nothing, so a peer that has been silent for half of the
 * time-out is pinged, and its progress thread answers. Time is counted in rounds, so that a job
 * which is suspended as a whole carries on. Each PE also watches the next one, so a cut is seen on
 * both of its sides whatever the program does. Of the other silent peers only so many are pinged in
 * a round, in rotation, or a large job that has been all to all would do little else. */
#include "private.h"

#include <event2/event.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    ROUNDS = 4,
    SUSPECTS_MAX = 256, /* new ones in a round */
    GRACE_MICROSECONDS = 500000,
    EXIT_GRACE_SECONDS = 5,
    ABORT_SECONDS = 3
};
enum {
    STRANGER,
    HEARD
}; /* above that: HEARD plus the rounds of silence */

static atomic_uchar *peers;
static atomic_int exited; /* a peer that has said that it exits, or -1 */
static atomic_int lost;   /* the first peer whose link broke, or -1 */
static atomic_int lost_status;
static int last_suspect;
static int alarm_fd = -1;
static struct event *round_timer;
static struct event *alarm_event;
static struct event *grace_timer;

void tsr_ucx_contacted(int pe)
{
    unsigned char stranger = STRANGER;
    atomic_compare_exchange_strong(&peers[pe], &stranger, HEARD);
}

void tsr_ucx_heard(int pe)
{
    if (atomic_load_explicit(&peers[pe], memory_order_relaxed) != HEARD)
        atomic_store_explicit(&peers[pe], HEARD, memory_order_relaxed);
}

void tsr_ucx_broken(tsr_ucx_link_t *link, ucs_status_t status)
{
    int none = -1;
    link->broken = true;
    if (!tsr_finalizing() && atomic_compare_exchange_strong(&lost, &none, link->pe)) {
        lost_status = status;
        eventfd_write(alarm_fd, 1);
    }
}

/* The launcher may be on the far side of the cut, and never answer the request to end the job. */
static const char *prepare_to_give_up(int pe)
{
    alarm(ABORT_SECONDS);
    const tsr_ucx_card_t *const card = tsr_lookup(pe, TSR_UCX_CARD, NULL);
    return card->host;
}

static void on_grace_over(evutil_socket_t fd, short what, void *unused)
{
    (void)fd;
    (void)what;
    (void)unused;
    static bool extended;
    if (exited < 0)
        tsr_fatal("spml/ucx",
                  "no connection to PE %d on %s: %s.\n"
                  "That PE has died, or cannot be reached: check UCX_NET_DEVICES and UCX_TLS.",
                  lost, prepare_to_give_up(lost), ucs_status_string(lost_status));
    /* Most launchers now end the job with that PE's status, but srun leaves the rest running. */
    if (extended)
        tsr_fatal(
            "spml/ucx",
            "PE %d on %s has exited without finalizing, and the launcher lets the job go on.\n"
            "With srun, --kill-on-bad-exit ends it at once.",
            exited, prepare_to_give_up(exited));
    extended = true;
    evtimer_add(grace_timer, (&(struct timeval){EXIT_GRACE_SECONDS, 0}));
}

static void on_alarm(evutil_socket_t fd, short what, void *unused)
{
    (void)fd;
    (void)what;
    (void)unused;
    evtimer_add(grace_timer, (&(struct timeval){0, GRACE_MICROSECONDS}));
}

static void on_round(evutil_socket_t fd, short what, void *unused)
{
    (void)fd;
    (void)what;
    (void)unused;
    tsr_ucx_worker_t *const worker = tsr_ucx.workers[0];
    const int npes = tsr_ucx.job->npes;
    const int first = last_suspect + 1;
    int suspects = 0;
    for (int step = 0; step < npes; step++) {
        const int pe = (first + step) % npes;
        if (peers[pe] == STRANGER || pe == tsr_ucx.job->pe)
            continue;
        if (peers[pe] == HEARD + 1 && pe != (tsr_ucx.job->pe + 1) % npes) {
            if (suspects == SUSPECTS_MAX)
                continue;
            suspects++;
            last_suspect = pe;
        }
        const int silent_rounds = peers[pe]++ - HEARD;
        if (silent_rounds == ROUNDS - 1)
            tsr_fatal(
                "spml/ucx",
                "PE %d on %s has not answered within the time-out of %d s.\n"
                "Its link or host is down, or it is stopped. spml_ucx_timeout sets the limit.",
                pe, prepare_to_give_up(pe), tsr_ucx.settings.timeout);
        if (silent_rounds == 0)
            continue;
        pthread_mutex_lock(&worker->lock);
        tsr_ucx_send_now(tsr_ucx_link_to(worker, pe), &(tsr_am_t){.handler = TSR_UCX_PING});
        tsr_ucx_leave(worker);
    }
}

static void on_ping(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    (void)message;
    tsr_ucx_reply(origin, &(tsr_am_t){.handler = TSR_UCX_PONG});
}

/* Its packet has already counted as a sign of life. */
static void on_pong(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    (void)message;
    (void)origin;
}

static void on_goodbye(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    (void)message;
    exited = origin->pe;
    eventfd_write(alarm_fd, 1);
}

/* Only where it can go at once: the process is exiting. */
void tsr_ucx_say_goodbye(tsr_ucx_worker_t *worker)
{
    exited = tsr_ucx.job->pe;
    for (tsr_ucx_link_t *link = worker->links; link; link = link->next)
        if (link->pe != tsr_ucx.job->pe)
            tsr_ucx_send_now(link, &(tsr_am_t){.handler = TSR_UCX_GOODBYE});
}

void tsr_ucx_liveness_start(void)
{
    const int next = (tsr_ucx.job->pe + 1) % tsr_ucx.job->npes;
    peers = tsr_calloc((size_t)tsr_ucx.job->npes, sizeof *peers);
    peers[next] = HEARD;
    for (int i = 0; i < tsr_ucx.job->local_count; i++)
        peers[tsr_ucx.job->local_pes[i]] = STRANGER;
    last_suspect = next;
    exited = -1;
    lost = -1;
    alarm_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    tsr_am_register(TSR_UCX_PING, on_ping);
    tsr_am_register(TSR_UCX_PONG, on_pong);
    tsr_am_register(TSR_UCX_GOODBYE, on_goodbye);
}

/* With NULL it stops watching. */
void tsr_ucx_liveness_watch(struct event_base *base)
{
    if (!base) {
        event_free(round_timer);
        event_free(alarm_event);
        event_free(grace_timer);
        return;
    }
    const int64_t period = (int64_t)tsr_ucx.settings.timeout * 1000000 / ROUNDS;
    round_timer = event_new(base, -1, EV_PERSIST, on_round, NULL);
    alarm_event = event_new(base, alarm_fd, EV_READ, on_alarm, NULL);
    grace_timer = evtimer_new(base, on_grace_over, NULL);
    event_add(alarm_event, NULL);
    if (period)
        event_add(round_timer, &(struct timeval){period / 1000000, period % 1000000});
}

void tsr_ucx_liveness_stop(void)
{
    close(alarm_fd);
    free(peers);
}
