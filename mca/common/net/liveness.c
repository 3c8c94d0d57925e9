/* Leaves in order, and notices peers that are gone.
 *
 * A PE that exits without finalizing says goodbye on every link, and stays until that is
 * acknowledged: all that it sent has then arrived, and nothing more is sent to it. Ending the job
 * is the launcher's business, which knows the first failure and its status. So a goodbye or a
 * closed connection is reported only if the job is still there some seconds later.
 *
 * A cut link closes nothing, so a peer that has been silent for half of the time-out is pinged, and
 * its progress thread answers. Time is counted in ticks, so that a job which is suspended as a
 * whole carries on. Each PE also watches the next one, so a cut is seen on both of its sides
 * whatever the program does. Of the other silent peers only so many are pinged in a tick, in
 * rotation, or a large job that has been all to all would do little else. */
#include "private.h"

#include <event2/event.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    TICKS = 4,
    SUSPECTS_MAX = 256, /* new ones in a tick */
    GRACE_SECONDS = 5,
    ABORT_SECONDS = 3
};
enum {
    STRANGER,
    HEARD
}; /* above that: HEARD plus the ticks of silence */

static atomic_uchar *peers;
static atomic_int exited; /* a peer that has said that it exits, or -1 */
static atomic_int lost;   /* the first peer whose link broke, or -1 */
static char lost_cause[400];
static int last_suspect;
static int alarm_fd = -1;
static struct event *tick_timer;
static struct event *alarm_event;
static struct event *grace_timer;

void tsr_net_contacted(int pe)
{
    unsigned char stranger = STRANGER;
    atomic_compare_exchange_strong(&peers[pe], &stranger, HEARD);
}

void tsr_net_heard(int pe)
{
    if (atomic_load_explicit(&peers[pe], memory_order_relaxed) != HEARD)
        atomic_store_explicit(&peers[pe], HEARD, memory_order_relaxed);
}

void tsr_net_broken(tsr_net_link_t *link, const char *cause)
{
    int none = -1;
    tsr_net_break(link);
    tsr_net_activate(link);
    if (!tsr_finalizing() && atomic_compare_exchange_strong(&lost, &none, link->pe)) {
        snprintf(lost_cause, sizeof lost_cause, "%s", cause);
        eventfd_write(alarm_fd, 1);
    }
}

/* A packet is over, and its sender goes on. An operation has no result, and its caller does not. */
void tsr_net_fail(tsr_net_request_t *request, const char *cause)
{
    tsr_net_broken(request->link, cause);
    if (tsr_net_is_packet(request))
        tsr_net_complete(request);
}

void tsr_net_on_goodbye(tsr_net_link_t *link, const tsr_am_t *message)
{
    int none = -1;
    link->departed = true;
    tsr_net_on_ping(link, message);
    if (atomic_compare_exchange_strong(&exited, &none, link->pe))
        eventfd_write(alarm_fd, 1);
}

/* A link may be new, since peers go on meanwhile. */
static bool all_know(tsr_net_worker_t *worker)
{
    bool all = true;
    for (tsr_net_link_t *link = worker->links; link; link = link->next) {
        if (link->broken || link->pe == tsr_net.job->pe)
            continue;
        if (!link->said_goodbye) {
            tsr_net_send_now(link, &(tsr_am_t){.handler = TSR_NET_GOODBYE});
            link->said_goodbye = true;
            link->goodbye = link->sent;
        }
        all &= tsr_net_is_acknowledged(link, link->goodbye);
    }
    return all;
}

void tsr_net_depart(uint64_t deadline)
{
    for (bool all = false; !all && tsr_now() < deadline; sched_yield()) {
        all = true;
        for (int i = 0; i < tsr_net.worker_count; i++) {
            tsr_net_drive(tsr_net.workers[i]);
            all &= all_know(tsr_net.workers[i]);
        }
    }
}

/* The launcher may be on the far side of the cut, and never answer the request to end the job. */
static const char *prepare_to_give_up(int pe)
{
    alarm(ABORT_SECONDS);
    return tsr_net_contact(pe)->host;
}

static void on_grace_over(evutil_socket_t fd, short what, void *unused)
{
    (void)fd;
    (void)what;
    (void)unused;
    if (exited < 0)
        tsr_fatal(tsr_driver.where,
                  "no connection to PE %d on %s: %s.\n"
                  "That PE has ended, or cannot be reached: %s.",
                  lost, prepare_to_give_up(lost), lost_cause, tsr_driver.advice);
    tsr_fatal(tsr_driver.where,
              "PE %d on %s has exited without finalizing, and the launcher lets the job go on.\n"
              "With srun, --kill-on-bad-exit ends it at once.",
              exited, prepare_to_give_up(exited));
}

static void on_alarm(evutil_socket_t fd, short what, void *unused)
{
    (void)fd;
    (void)what;
    (void)unused;
    evtimer_del(tick_timer);
    evtimer_add(grace_timer, (&(struct timeval){GRACE_SECONDS, 0}));
}

static void on_tick(evutil_socket_t fd, short what, void *unused)
{
    (void)fd;
    (void)what;
    (void)unused;
    tsr_net_worker_t *const worker = tsr_net.workers[0];
    const int npes = tsr_net.job->npes;
    const int first = last_suspect + 1;
    int suspects = 0;
    for (int step = 0; step < npes; step++) {
        const int pe = (first + step) % npes;
        if (peers[pe] == STRANGER || pe == tsr_net.job->pe)
            continue;
        if (peers[pe] == HEARD + 1 && pe != (tsr_net.job->pe + 1) % npes) {
            if (suspects == SUSPECTS_MAX)
                continue;
            suspects++;
            last_suspect = pe;
        }
        const int silent_ticks = peers[pe]++ - HEARD;
        if (silent_ticks == TICKS - 1)
            tsr_fatal(tsr_driver.where,
                      "PE %d on %s has not answered within the time-out of %d s.\n"
                      "Its link or host is down, or it is stopped. spml_%s_timeout sets the limit.",
                      pe, prepare_to_give_up(pe), tsr_net.settings.timeout, tsr_driver.name);
        if (silent_ticks == 0)
            continue;
        tsr_net_visit(worker);
        tsr_net_send_now(tsr_net_link_to(worker, pe), &(tsr_am_t){.handler = TSR_NET_PING});
        tsr_net_leave(worker);
    }
}

void tsr_net_liveness_start(void)
{
    const int next = (tsr_net.job->pe + 1) % tsr_net.job->npes;
    peers = tsr_calloc((size_t)tsr_net.job->npes, sizeof *peers);
    peers[next] = HEARD;
    for (int i = 0; i < tsr_net.job->local_count; i++)
        peers[tsr_net.job->local_pes[i]] = STRANGER;
    last_suspect = next;
    exited = -1;
    lost = -1;
    alarm_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

/* With NULL it stops watching. */
void tsr_net_liveness_watch(struct event_base *base)
{
    if (!base) {
        event_free(tick_timer);
        event_free(alarm_event);
        event_free(grace_timer);
        return;
    }
    const int64_t period = (int64_t)tsr_net.settings.timeout * 1000000 / TICKS;
    tick_timer = event_new(base, -1, EV_PERSIST, on_tick, NULL);
    alarm_event = event_new(base, alarm_fd, EV_READ, on_alarm, NULL);
    grace_timer = evtimer_new(base, on_grace_over, NULL);
    event_add(alarm_event, NULL);
    if (period)
        event_add(tick_timer, &(struct timeval){period / 1000000, period % 1000000});
}

void tsr_net_liveness_stop(void)
{
    close(alarm_fd);
    free(peers);
}
