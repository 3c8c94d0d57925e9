/* The pool of workers, and their links to peers, which are made on first use. */
#include "private.h"

#include <stdlib.h>

/* Bounds the packets and requests that a program can pile up behind a slow peer. */
enum {
    IN_FLIGHT_MAX = 128
};

static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;

void tsr_ucx_require(ucs_status_t status, const char *action)
{
    if (status != UCS_OK)
        tsr_fatal("spml/ucx", "cannot %s: %s.\nUCX_LOG_LEVEL=info shows more.", action,
                  ucs_status_string(status));
}

tsr_ucx_worker_t *tsr_ucx_worker_create(void)
{
    const size_t npes = (size_t)tsr_ucx.job->npes;
    const ucp_worker_params_t params = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                        .thread_mode = UCS_THREAD_MODE_SERIALIZED};
    tsr_ucx_worker_t *const worker = tsr_calloc(1, sizeof *worker);
    const sigset_t mask = tsr_ucx_block_signals();
    const ucs_status_t status = ucp_worker_create(tsr_ucx.context, &params, &worker->handle);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    tsr_ucx_require(status, "make a worker");
    pthread_mutex_init(&worker->lock, NULL);
    worker->number = (unsigned)tsr_ucx.worker_count;
    worker->to = tsr_calloc(npes, sizeof(tsr_ucx_link_t *));
    if (worker->number == 0)
        worker->from = tsr_calloc(npes, sizeof *worker->from);
    tsr_ucx_packets_start(worker);
    tsr_ucx.workers[worker->number] = worker;
    tsr_ucx.worker_count++;
    return worker;
}

/* A worker costs milliseconds and several sockets, so one is kept for later contexts, and past the
 * limit contexts share. Without threads a second worker would gain nothing. */
void *tsr_ucx_ctx_create(bool is_default)
{
    pthread_mutex_lock(&pool_lock);
    tsr_ucx_worker_t *chosen = tsr_ucx.workers[0];
    if (!is_default && tsr_ucx.job->threaded) {
        for (int i = 1; i < tsr_ucx.worker_count; i++)
            if (i == 1 || tsr_ucx.workers[i]->users < chosen->users)
                chosen = tsr_ucx.workers[i];
        if ((chosen->number == 0 || chosen->users > 0) &&
            tsr_ucx.worker_count < tsr_ucx.settings.max_workers)
            chosen = tsr_ucx_worker_create();
        if (tsr_verbosity("spml") >= 20)
            tsr_note("spml/ucx", "a context uses worker %u.", chosen->number);
    }
    chosen->users++;
    pthread_mutex_unlock(&pool_lock);
    return chosen;
}

void tsr_ucx_ctx_destroy(void *ctx)
{
    pthread_mutex_lock(&pool_lock);
    ((tsr_ucx_worker_t *)ctx)->users--;
    pthread_mutex_unlock(&pool_lock);
}

static tsr_ucx_link_t *add_link(tsr_ucx_worker_t *worker, int pe, unsigned client, bool serving)
{
    tsr_ucx_link_t *const link = tsr_malloc(sizeof *link);
    *link = (tsr_ucx_link_t){
        .next = worker->links, .worker = worker, .pe = pe, .client = client, .serving = serving};
    worker->links = link;
    tsr_ucx_contacted(pe);
    return link;
}

static void on_error(void *link, ucp_ep_h endpoint, ucs_status_t status)
{
    (void)endpoint;
    tsr_ucx_broken(link, status);
}

tsr_ucx_link_t *tsr_ucx_link_to(tsr_ucx_worker_t *worker, int pe)
{
    if (TSR_LIKELY(worker->to[pe]))
        return worker->to[pe];
    tsr_ucx_link_t *const link = add_link(worker, pe, worker->number, false);
    tsr_ucx_card_t *const card = tsr_lookup(pe, TSR_UCX_CARD, NULL);
    /* UCX's mode for surviving a peer is not asked for: it rules out some transports, the job ends
     * anyway, and the handler is called without it. */
    const ucp_ep_params_t params = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS |
                                                  UCP_EP_PARAM_FIELD_ERR_HANDLER,
                                    .address = (const ucp_address_t *)card->address,
                                    .err_handler = {on_error, link}};
    const ucs_status_t status = ucp_ep_create(worker->handle, &params, &link->endpoint);
    if (status != UCS_OK)
        tsr_ucx_broken(link, status);
    else if (tsr_verbosity("spml") >= 20)
        tsr_note("spml/ucx", "worker %u connects to PE %d on %s.", worker->number, pe, card->host);
    free(card);
    return worker->to[pe] = link;
}

tsr_ucx_link_t *tsr_ucx_link_from(int pe, unsigned client)
{
    tsr_ucx_worker_t *const worker = tsr_ucx.workers[0];
    if (!worker->from[pe])
        worker->from[pe] =
            tsr_calloc((size_t)tsr_ucx.settings.max_workers, sizeof(tsr_ucx_link_t *));
    if (!worker->from[pe][client])
        worker->from[pe][client] = add_link(worker, pe, client, true);
    return worker->from[pe][client];
}

void tsr_ucx_enter(tsr_ucx_worker_t *worker)
{
    for (tsr_wait_t wait = {0};
         atomic_load_explicit(&worker->in_flight, memory_order_relaxed) > IN_FLIGHT_MAX;) {
        tsr_ucx_note_use(worker);
        tsr_wait_step(&wait);
    }
    pthread_mutex_lock(&worker->lock);
}

void tsr_ucx_leave(tsr_ucx_worker_t *worker)
{
    pthread_mutex_unlock(&worker->lock);
    tsr_ucx_note_use(worker);
}

/* Every PE has finished, so all that can still be in flight is a ping, or a packet whose arrival
 * UCX has yet to notice. Destroying a worker closes its endpoints. */
void tsr_ucx_workers_destroy(void)
{
    const uint64_t deadline = tsr_now() + 200000000;
    for (int i = 0; i < tsr_ucx.worker_count; i++)
        while (tsr_ucx.workers[i]->in_flight > 0 && tsr_now() < deadline)
            ucp_worker_progress(tsr_ucx.workers[i]->handle);

    for (int i = tsr_ucx.worker_count - 1; i >= 0; i--) {
        tsr_ucx_worker_t *const worker = tsr_ucx.workers[i];
        for (tsr_ucx_link_t *link = worker->links; link; link = link->next)
            tsr_ucx_keys_forget(link);
        ucp_worker_destroy(worker->handle);
        tsr_ucx_packets_stop(worker);
        for (tsr_ucx_link_t *link = worker->links, *next; link; link = next) {
            next = link->next;
            free(link);
        }
        for (int pe = 0; worker->from && pe < tsr_ucx.job->npes; pe++)
            free(worker->from[pe]);
        free(worker->from);
        free(worker->to);
        pthread_mutex_destroy(&worker->lock);
        free(worker);
    }
}
