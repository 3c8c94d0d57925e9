/* Starts and stops the engine, and decides what goes by the device and what as messages. */
#include "private.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

enum {
    DEPARTURE_SECONDS = 1
};

tsr_net_state_t tsr_net;

static pid_t running_in;
static char contact_key[64];
static char secret_key[64];
static bool job_has_atomics;

tsr_net_contact_t *tsr_net_contact(int pe)
{
    return tsr_lookup(pe, contact_key, NULL);
}

/* Only the job's PEs can read the launcher's store. */
static void publish(void)
{
    size_t length;
    void *const address = tsr_driver_address(tsr_net_worker_create()->driver, &length);
    tsr_net_contact_t *const contact = tsr_calloc(1, sizeof *contact + length);
    contact->rma = tsr_driver.rma;
    contact->atomics = tsr_driver.atomics;
    gethostname(contact->host, sizeof contact->host - 1);
    memcpy(contact->address, address, length);
    tsr_publish(contact_key, contact, sizeof *contact + length);
    free(contact);
    free(address);

    if (tsr_net.job->pe != 0)
        return;
    if (getentropy(&tsr_net.secret, sizeof tsr_net.secret) != 0)
        tsr_fatal(tsr_driver.where, "the kernel gives no random bytes for the job's secret.");
    tsr_publish(secret_key, &tsr_net.secret, sizeof tsr_net.secret);
}

/* PE 0 decides for all. */
static void attach(void)
{
    tsr_net_secret_t *const secret = tsr_lookup(0, secret_key, NULL);
    tsr_net.secret = *secret;
    free(secret);

    tsr_net_contact_t *const first = tsr_net_contact(0);
    const int rma = tsr_net.settings.rma;
    const bool device = rma == TSR_NET_RMA_DEVICE || (rma == TSR_NET_RMA_AUTO && first->rma);
    if (device && !tsr_net.offers_memory)
        tsr_fatal(tsr_driver.where,
                  "PE 0, on %s, has an RDMA device, and this PE has none.\n"
                  "Use --mca spml_%s_rma messages, or %s.",
                  first->host, tsr_driver.name, tsr_driver.advice);
    job_has_atomics = device && first->atomics;
    free(first);

    if (device) {
        tsr_net.spml->put = tsr_net_put;
        tsr_net.spml->get = tsr_net_get;
        tsr_net.spml->peer = tsr_net_peer;
        tsr_net.spml->peer_p = tsr_net_peer_p;
        tsr_net.spml->peer_g = tsr_net_peer_g;
        tsr_net.spml->peer_get_nbi = tsr_net_peer_get_nbi;
    }
    if (tsr_verbosity("spml") >= 10)
        tsr_note(tsr_driver.where, "%s, transfers %s.", tsr_driver.version,
                 device ? "by the device" : "as packed messages");
    tsr_net.transport = tsr_spml_find(tsr_driver.name);
    tsr_net_thread_start();
    tsr_net.attached = true;
}

static const char *start(const tsr_net_settings_t *settings, tsr_spml_t *spml)
{
    tsr_net = (tsr_net_state_t){.settings = *settings, .job = tsr_job(), .spml = spml};
    if (settings->packet_size < TSR_AM_PAYLOAD_MIN || settings->packet_size > TSR_NET_PACKET_MAX)
        tsr_fatal(NULL, "spml_%s_packet_size: %zu is out of range.\nUse 16k to 16m.",
                  tsr_driver.name, settings->packet_size);
    tsr_net.settings.packet_size = tsr_round_up(settings->packet_size, TSR_CACHE_LINE);
    snprintf(contact_key, sizeof contact_key, "spml.%s", tsr_driver.name);
    snprintf(secret_key, sizeof secret_key, "spml.%s.secret", tsr_driver.name);

    const bool emulate =
        settings->rma == TSR_NET_RMA_DEVICE || tsr_atomic_is_named(tsr_driver.name);
    const char *const obstacle = tsr_driver_open(&tsr_net.settings, emulate);
    if (obstacle)
        return obstacle;
    tsr_net.offers_memory = emulate || tsr_driver.rma;

    *spml = (tsr_spml_t){.reach = spml->reach,
                         .publish = publish,
                         .attach = attach,
                         .ctx_create = tsr_net_ctx_create,
                         .ctx_destroy = tsr_net_ctx_destroy,
                         .max_payload = tsr_net.settings.packet_size,
                         .send = tsr_net_send,
                         .reply = tsr_net_reply,
                         .progress = tsr_net_progress,
                         .rest = tsr_net_rest,
                         .fence = tsr_net_fence,
                         .quiet = tsr_net_quiet,
                         .quiet_pes = tsr_net_quiet_pes,
                         .signal = tsr_net_signal,
                         .release = tsr_net_release};
    tsr_net_liveness_start();
    running_in = getpid();
    return NULL;
}

static void close_driver(bool abrupt)
{
    tsr_driver_prepare_to_close(abrupt);
    tsr_net_workers_close();
    tsr_net_regions_destroy();
    tsr_driver_close();
}

/* Every PE has finished, so all that can still be in flight is a ping, an acknowledgement, or a
 * packet whose arrival the driver has yet to notice. */
static bool drain(void)
{
    const uint64_t deadline = tsr_now() + 200000000;
    for (int i = 0; i < tsr_net.worker_count; i++)
        while (tsr_net.workers[i]->packets > 0) {
            if (tsr_now() > deadline)
                return false;
            tsr_net_drive(tsr_net.workers[i]);
        }
    return true;
}

static void stop(void)
{
    running_in = 0;
    tsr_net_thread_stop(NULL);
    tsr_net_thread_free();
    close_driver(!drain());
    tsr_net_workers_free();
    tsr_net_liveness_stop();
    tsr_net = (tsr_net_state_t){0};
}

/* The process exits without shmem_finalize. The network library's own destructors come next, and
 * must find none of its threads at work. The program's other threads are shut out for good. */
__attribute__((destructor)) static void on_unload(void)
{
    if (running_in != getpid() || !tsr_net.attached)
        return;
    tsr_unloading();
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += DEPARTURE_SECONDS;
    if (!tsr_net_thread_stop(&deadline) || !tsr_net_workers_seize(&deadline))
        return;
    if (!tsr_finalizing())
        tsr_net_depart(tsr_now() + DEPARTURE_SECONDS * UINT64_C(1000000000));
    close_driver(true);
}

static const char *query_atomics(void)
{
    if (job_has_atomics || (tsr_net.offers_memory && tsr_atomic_is_named(tsr_driver.name)))
        return NULL;
    return "no device does atomics here, and messages do them faster than an emulation";
}

/* A device's atomics and a processor's emulation of them do not exclude each other. */
static void open_atomics(tsr_atomic_t *table)
{
    if (job_has_atomics && !tsr_driver.atomics)
        tsr_fatal(tsr_driver.where, "PE 0's device does atomics, and this PE's does not.\n"
                                    "Use --mca atomic basic.");
    tsr_net.device_atomics = true;
    *table = (tsr_atomic_t){.post = tsr_net_amo_post,
                            .fetch = tsr_net_amo_fetch,
                            .fetch_nbi = tsr_net_amo_fetch_nbi,
                            .peer_post = tsr_net_peer_post,
                            .peer_fetch = tsr_net_peer_fetch};
}

const tsr_net_engine_t tsr_net_engine = {start, stop, query_atomics, open_atomics};
