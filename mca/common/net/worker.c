/* The pool of workers, and their links to peers, which are made on first use. */
#include "private.h"

#include <stdlib.h>
#include <string.h>

static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;

tsr_net_worker_t *tsr_net_worker_create(void)
{
    const size_t npes = (size_t)tsr_net.job->npes;
    tsr_net_worker_t *const worker = tsr_calloc(1, sizeof *worker);
    tsr_bias_init(&worker->lock);
    worker->driver = tsr_driver_worker_create(worker);
    worker->descriptor = tsr_driver_descriptor(worker->driver);
    worker->number = (unsigned)tsr_net.worker_count;
    worker->to = tsr_calloc(npes, sizeof(tsr_net_link_t *));
    if (worker->number == 0)
        worker->from = tsr_calloc(npes, sizeof *worker->from);
    tsr_net.workers[worker->number] = worker;
    tsr_net.worker_count++; /* releases the worker to those who read the count */
    return worker;
}

/* A worker costs milliseconds and several sockets, so one is kept for later contexts, and past the
 * limit contexts share. Without threads a second worker would gain nothing. */
void *tsr_net_ctx_create(bool is_default)
{
    pthread_mutex_lock(&pool_lock);
    tsr_net_worker_t *chosen = tsr_net.workers[0];
    if (!is_default && tsr_net.job->threaded && !tsr_driver.one_worker) {
        for (int i = 1; i < tsr_net.worker_count; i++)
            if (i == 1 || tsr_net.workers[i]->users < chosen->users)
                chosen = tsr_net.workers[i];
        if ((chosen->number == 0 || chosen->users > 0) &&
            tsr_net.worker_count < tsr_net.settings.max_workers)
            chosen = tsr_net_worker_create();
        if (tsr_verbosity("spml") >= 20)
            tsr_note(tsr_driver.where, "a context uses worker %u.", chosen->number);
    }
    chosen->users++;
    pthread_mutex_unlock(&pool_lock);
    return chosen;
}

void tsr_net_ctx_destroy(void *ctx)
{
    pthread_mutex_lock(&pool_lock);
    ((tsr_net_worker_t *)ctx)->users--;
    pthread_mutex_unlock(&pool_lock);
}

static tsr_net_link_t *add_link(tsr_net_worker_t *worker, int pe)
{
    tsr_net_link_t *const link = tsr_calloc(1, sizeof *link);
    link->next = worker->links;
    link->worker = worker;
    link->pe = pe;
    worker->links = link;
    tsr_net_contacted(pe);
    return link;
}

static void set_address(tsr_net_link_t *link, const void *address, size_t bytes)
{
    if (!link->address && !link->endpoint)
        link->address = memcpy(tsr_malloc(bytes), address, bytes);
}

/* The greeting spares the peer a look-up, and is the only way to find a worker other than 0. */
tsr_net_link_t *tsr_net_link_to(tsr_net_worker_t *worker, int pe)
{
    if (TSR_LIKELY(worker->to[pe]))
        return worker->to[pe];
    tsr_net_link_t *const link = add_link(worker, pe);
    worker->to[pe] = link;
    tsr_am_t hello = {.handler = TSR_NET_HELLO};
    void *const own = tsr_driver_address(worker->driver, &hello.payload_bytes);
    hello.payload = own;
    tsr_net_append(link, &hello);
    free(own);

    tsr_net_contact_t *const contact = tsr_net_contact(pe);
    if (tsr_verbosity("spml") >= 20)
        tsr_note(tsr_driver.where, "worker %u connects to PE %d on %s.", worker->number, pe,
                 contact->host);
    link->endpoint = tsr_driver_connect(worker->driver, contact->address, link);
    free(contact);
    return link;
}

void *tsr_net_peer(void *ctx, int pe)
{
    tsr_net_enter(ctx);
    tsr_net_link_t *const link = tsr_net_link_to(ctx, pe);
    tsr_net_leave(ctx);
    return link;
}

/* NULL if that worker has no business with this one. */
tsr_net_link_t *tsr_net_link_from(tsr_net_worker_t *worker, int pe, unsigned its_worker)
{
    if (worker->number != 0)
        return its_worker == 0 ? worker->to[pe] : NULL;
    if (its_worker != 0 && !worker->from[pe])
        worker->from[pe] =
            tsr_calloc((size_t)tsr_net.settings.max_workers, sizeof(tsr_net_link_t *));
    tsr_net_link_t **const link = its_worker == 0 ? &worker->to[pe] : &worker->from[pe][its_worker];
    if (!*link)
        *link = add_link(worker, pe);
    return *link;
}

void tsr_net_on_hello(tsr_net_link_t *link, const tsr_am_t *message)
{
    if (message->payload_bytes == 0)
        tsr_net_refuse(link, "an address of length", 0);
    set_address(link, message->payload, message->payload_bytes);
    if (link->queue)
        tsr_net_activate(link);
}

/* False while the greeting of a peer that spoke first has yet to arrive. */
bool tsr_net_connect(tsr_net_link_t *link)
{
    if (link->address) {
        link->endpoint = tsr_driver_connect(link->worker->driver, link->address, link);
        free(link->address);
        link->address = NULL;
    }
    return link->endpoint != NULL;
}

void tsr_net_activate(tsr_net_link_t *link)
{
    if (link->active)
        return;
    link->active = true;
    link->next_active = link->worker->active;
    link->worker->active = link;
}

bool tsr_net_workers_seize(const struct timespec *deadline)
{
    bool seized = pthread_mutex_timedlock(&pool_lock, deadline) == 0;
    for (int i = 0; seized && i < tsr_net.worker_count; i++)
        seized = tsr_bias_timedlock(&tsr_net.workers[i]->lock, deadline);
    return seized;
}

void tsr_net_workers_close(void)
{
    for (int i = tsr_net.worker_count - 1; i >= 0; i--) {
        tsr_net_worker_t *const worker = tsr_net.workers[i];
        for (tsr_net_link_t *link = worker->links; link; link = link->next)
            tsr_net_keys_free(link);
        tsr_driver_worker_destroy(worker->driver);
        tsr_net_buffers_destroy(&worker->short_buffers);
        tsr_net_buffers_destroy(&worker->bounce_buffers);
    }
}

void tsr_net_workers_free(void)
{
    for (int i = 0; i < tsr_net.worker_count; i++) {
        tsr_net_worker_t *const worker = tsr_net.workers[i];
        tsr_net_packets_free(worker);
        for (tsr_net_link_t *link = worker->links, *next; link; link = next) {
            next = link->next;
            tsr_net_early_free(link);
            free(link->address);
            free(link);
        }
        for (int pe = 0; worker->from && pe < tsr_net.job->npes; pe++)
            free(worker->from[pe]);
        free(worker->from);
        free(worker->to);
        free(worker->operations);
        pthread_mutex_destroy(&worker->lock.mutex);
        free(worker);
    }
}
