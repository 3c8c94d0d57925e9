/* Starts and stops UCX, and decides whether transfers go by the device or as messages. */
#include "private.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

tsr_ucx_state_t tsr_ucx;

static pid_t running_in;
static bool has_device;

/* UCX has no query for the transports that it has opened, only this listing. For free(). */
static char *list_resources(void)
{
    char *text = NULL;
    size_t length = 0;
    FILE *const stream = open_memstream(&text, &length);
    if (!stream)
        tsr_fatal("spml/ucx", "out of memory.");
    ucp_context_print_info(tsr_ucx.context, stream);
    fclose(stream);
    return text;
}

/* Read whenever a worker is made. The user's own values win. UCX warns of settings for a transport
 * that is not in use. */
static void tune_tcp(void)
{
    /* A blocking connect to a host that is cut off would hold the worker's lock for minutes. */
    setenv("UCX_TCP_CONN_NB", "y", 0);
    /* With it, newer versions make even a small put wait for its target. */
    setenv("UCX_TCP_PUT_ENABLE", "n", 0);
    /* A packet in one segment is neither cut up nor put together again. */
    if (!getenv("UCX_TCP_TX_SEG_SIZE") && !getenv("UCX_TCP_RX_SEG_SIZE")) {
        char size[32];
        snprintf(size, sizeof size, "%zu", tsr_ucx.settings.packet_size + 256);
        setenv("UCX_TCP_TX_SEG_SIZE", size, 0);
        setenv("UCX_TCP_RX_SEG_SIZE", size, 0);
    }
}

static void publish(void)
{
    ucp_worker_h worker = tsr_ucx_worker_create()->handle;
    ucp_address_t *address;
    size_t length;
    tsr_ucx_require(ucp_worker_get_address(worker, &address, &length), "get the worker's address");
    tsr_ucx_card_t *const card = tsr_calloc(1, sizeof *card + length);
    card->has_device = has_device;
    gethostname(card->host, sizeof card->host - 1);
    memcpy(card->address, address, length);
    tsr_publish(TSR_UCX_CARD, card, sizeof *card + length);
    free(card);
    ucp_worker_release_address(worker, address);
}

/* Either way works on any transport, so PE 0 decides for all. */
static void attach(void)
{
    tsr_ucx_card_t *const first = tsr_lookup(0, TSR_UCX_CARD, NULL);
    tsr_ucx.device = tsr_ucx.settings.rma == TSR_UCX_RMA_AUTO
                         ? first->has_device
                         : tsr_ucx.settings.rma == TSR_UCX_RMA_DEVICE;
    free(first);
    if (tsr_ucx.device) {
        tsr_ucx.spml->put = tsr_ucx_put;
        tsr_ucx.spml->get = tsr_ucx_get;
    }
    if (tsr_verbosity("spml") >= 10)
        tsr_note("spml/ucx", "UCX %s, transfers %s.", ucp_get_version_string(),
                 tsr_ucx.device ? "by the device" : "as packed messages");
    tsr_ucx_thread_start();
}

static const char *start(const tsr_ucx_settings_t *settings, tsr_spml_t *spml)
{
    static char reason[160];
    tsr_ucx = (tsr_ucx_state_t){.settings = *settings, .job = tsr_job(), .spml = spml};
    const ucp_params_t params = {.field_mask = UCP_PARAM_FIELD_FEATURES |
                                               UCP_PARAM_FIELD_MT_WORKERS_SHARED |
                                               UCP_PARAM_FIELD_ESTIMATED_NUM_EPS,
                                 .features = UCP_FEATURE_AM | UCP_FEATURE_RMA | UCP_FEATURE_AMO32 |
                                             UCP_FEATURE_AMO64 | UCP_FEATURE_WAKEUP,
                                 .mt_workers_shared = 1,
                                 .estimated_num_eps = (size_t)tsr_ucx.job->npes};
    const ucs_status_t status = ucp_init(&params, NULL, &tsr_ucx.context);
    if (status != UCS_OK) {
        snprintf(reason, sizeof reason, "UCX did not start (%s); check UCX_TLS and UCX_NET_DEVICES",
                 ucs_status_string(status));
        return reason;
    }

    char *const resources = list_resources();
    has_device =
        strstr(resources, " rc_") || strstr(resources, " dc_") || strstr(resources, " ugni_rdma/");
    if (strstr(resources, " tcp/"))
        tune_tcp();
    free(resources);

    *spml = (tsr_spml_t){.reach = spml->reach,
                         .publish = publish,
                         .attach = attach,
                         .ctx_create = tsr_ucx_ctx_create,
                         .ctx_destroy = tsr_ucx_ctx_destroy,
                         .max_payload = tsr_ucx_max_payload(),
                         .send = tsr_ucx_send,
                         .reply = tsr_ucx_reply,
                         .progress = tsr_ucx_progress,
                         .rest = tsr_ucx_rest,
                         .fence = tsr_ucx_quiet,
                         .quiet = tsr_ucx_quiet};
    tsr_ucx_keys_start();
    tsr_ucx_liveness_start();
    running_in = getpid();
    return NULL;
}

static void stop(void)
{
    running_in = 0;
    tsr_ucx_thread_stop();
    tsr_ucx_workers_destroy();
    tsr_ucx_liveness_stop();
    tsr_ucx_keys_stop();
    ucp_cleanup(tsr_ucx.context);
    tsr_ucx = (tsr_ucx_state_t){0};
}

/* The process exits without shmem_finalize. UCX's own destructors come next, so every other thread
 * is shut out of it for good. */
__attribute__((destructor)) static void on_unload(void)
{
    if (running_in != getpid())
        return;
    tsr_unloading();
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    for (int i = 0; i < tsr_ucx.worker_count; i++)
        if (pthread_mutex_timedlock(&tsr_ucx.workers[i]->lock, &deadline) == 0 && !tsr_finalizing())
            tsr_ucx_say_goodbye(tsr_ucx.workers[i]);
}

static bool uses_device(void)
{
    return tsr_ucx.device;
}

TSR_EXPORT const tsr_ucx_interface_t tsr_ucx_interface = {
    start, stop, uses_device, {false, tsr_ucx_amo_post, tsr_ucx_amo_fetch, tsr_ucx_amo_fetch_nbi}};
